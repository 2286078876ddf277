//! Parts of large photos, kept in memory to draw views from.
//!
//! Decoding such a photo takes as long as learning from a dozen views, and few of them fit in memory. So a run decodes
//! what it has time for once a *round*, and keeps each photo's objects with their surroundings, and some of the rest.

use std::time::Duration;

use fastrand::Rng;
use image::RgbImage;
use rayon::prelude::*;

use super::tiles::length;
use super::view::{CACHED_ZOOM, picture_bytes};
use super::{Budget, Example, Examples, Plan};
use crate::dataset::Object;
use crate::detect::tiling::{Tile, Tiling, longer_side};
use crate::geometry::{PixelSize, Rect, Transform};
use crate::imaging::{self, Resampling};
use crate::platform::Instant;
use crate::support::Progress;
use crate::{Error, Result};

const ROUND_SECONDS: f64 = 60.0;
/// For each second of a round. Two cores take about a tenth of it for so many pixels of JPEG.
const DECODED_PIXELS: f64 = 25e6;
/// In a run by the clock, no photo is begun after this share of a round.
const MOST_TIME_SHARE: f64 = 0.25;
const MOST_PIXELS_AT_ONCE: f64 = 200e6;
/// A cutting's side over a view's, which leaves room to zoom out and to move.
const ROOM: f64 = 1.5;
/// So many cuttings of each photo must fit in memory.
const FEWEST_CUTTINGS: usize = 2;
/// Objects may take up this share of a photo's cuttings.
const OBJECT_SHARE: f64 = 0.75;

/// How many times a run cuts the photos afresh.
pub fn rounds(budget: Budget) -> f64 {
    (budget.nominal_seconds() / ROUND_SECONDS).round().max(1.0)
}

/// Examples in pixels of the input, and the picture of each.
pub struct Cuttings {
    pub examples: Examples,
    pub pictures: Vec<RgbImage>,
}

impl Cuttings {
    pub fn of(examples: &Examples, plan: &Plan, budget: Budget, random: &mut Rng, progress: &Progress) -> Result<Self> {
        let (started, seconds) = (Instant::now(), budget.nominal_seconds() / rounds(budget));
        let cutter = Cutter { plan, class_counts: examples.class_counts() };
        let room = (picture_bytes(budget) as f64 / cutter.cutting_bytes(examples)).max(1.0) as usize;
        let mut photos = rare_classes_first(examples, random);
        photos.truncate((room / FEWEST_CUTTINGS).max(1));
        let mut left = DECODED_PIXELS * seconds.max(10.0);
        photos.retain(|photo| {
            left -= pixels(photo);
            left + pixels(photo) > 0.0
        });
        let quota = room / photos.len();
        let at_once = (MOST_PIXELS_AT_ONCE / photos.iter().map(|photo| pixels(photo)).fold(1.0, f64::max)).max(1.0);
        let (mut cuttings, mut failure) = (Vec::new(), None);
        for batch in photos.chunks((at_once as usize).min(4 * rayon::current_num_threads())) {
            let is_late = matches!(budget, Budget::Seconds(_))
                && started.elapsed() > Duration::from_secs_f64(MOST_TIME_SHARE * seconds);
            if !cuttings.is_empty() && (is_late || progress.is_cancelled()) {
                break;
            }
            let places: Vec<_> = batch.iter().map(|photo| cutter.places(photo, quota, random)).collect();
            for cut in
                batch.par_iter().zip(places).map(|(photo, places)| cutter.cut(photo, &places)).collect::<Vec<_>>()
            {
                // One damaged photo must not end the run.
                cuttings.extend(cut.inspect_err(|error| failure = Some(error.clone())).unwrap_or_default());
            }
        }
        if cuttings.is_empty() {
            return Err(failure.unwrap_or_else(|| Error::invalid("there is no photo to learn from")));
        }
        let (training, pictures) = cuttings.into_iter().unzip();
        let (held_out, unlabelled, unreadable) = Default::default();
        Ok(Self {
            examples: Examples { classes: examples.classes.clone(), training, held_out, unlabelled, unreadable },
            pictures,
        })
    }
}

fn pixels(photo: &Example) -> f64 {
    Rect::from(photo.size).area()
}

/// In a random order in which each class comes up about as often, and an empty photo a quarter as often.
fn rare_classes_first<'a>(examples: &'a Examples, random: &mut Rng) -> Vec<&'a Example> {
    let (counts, photos) = (examples.class_counts(), &examples.training);
    let empty = photos.iter().filter(|photo| photo.targets().next().is_none()).count();
    let mut draw = |photo: &Example| {
        let weight: f64 = photo.targets().map(|(object, _)| 1.0 / counts[object.class] as f64).sum();
        -random.f64().ln() / if weight > 0.0 { weight } else { 0.25 / empty as f64 }
    };
    let mut drawn: Vec<_> = photos.iter().map(|photo| (photo.targets().next().is_none(), draw(photo), photo)).collect();
    drawn.sort_by(|a, b| a.1.total_cmp(&b.1));
    // However few there is time for, one has a box.
    let first = drawn.iter().position(|(is_empty, ..)| !is_empty).unwrap_or(0);
    drawn.swap(0, first);
    drawn.into_iter().map(|(.., photo)| photo).collect()
}

struct Cutter<'a> {
    plan: &'a Plan,
    class_counts: Vec<usize>,
}

impl Cutter<'_> {
    /// Photos that go in whole are one tile each.
    fn tiling(&self) -> Tiling {
        self.plan.tiling.unwrap_or(Tiling { levels: 1, ..Tiling::new(u32::MAX) })
    }

    /// What the photo's pixels are multiplied by at a level.
    fn scale(&self, photo: &Example, level: u8) -> f64 {
        f64::from(self.plan.input_size) / self.tiling().frame(level, photo.size)
    }

    /// The same for the picture that is kept, which is never enlarged.
    fn kept_scale(&self, photo: &Example, level: u8) -> f64 {
        (self.scale(photo, level) * CACHED_ZOOM).min(1.0)
    }

    /// In pixels of the photo.
    fn side(&self, photo: &Example, level: u8) -> f64 {
        (ROOM * f64::from(self.plan.view_side) / self.scale(photo, level)).round().clamp(1.0, longer_side(photo.size))
    }

    /// The most that one cutting takes.
    fn cutting_bytes(&self, examples: &Examples) -> f64 {
        let side = |photo: &Example, level| self.side(photo, level) * self.kept_scale(photo, level);
        let sides = examples
            .training
            .iter()
            .flat_map(|photo| [0, self.tiling().last_level(photo.size)].map(|level| side(photo, level)));
        3.0 * sides.fold(1.0, f64::max).powi(2)
    }

    /// Around objects, those of rare classes first, until each is in one. Then anywhere else.
    fn places(&self, photo: &Example, quota: usize, random: &mut Rng) -> Vec<Tile> {
        let (tiling, image, mut places) = (self.tiling(), photo.size, Vec::<Tile>::new());
        let at = |level: u8, left: f64, top: f64| {
            let [width, height] = [image.width, image.height].map(|whole| self.side(photo, level).min(whole.into()));
            let left = left.round().clamp(0.0, f64::from(image.width) - width);
            let top = top.round().clamp(0.0, f64::from(image.height) - height);
            Tile {
                region: Rect::from_xywh(left, top, width, height),
                level,
                least_side: tiling.least_side(level),
                image,
            }
        };
        let draw =
            |(object, rect): (&Object, Rect)| (-random.f64().ln() * self.class_counts[object.class] as f64, rect);
        let mut objects: Vec<_> = photo.targets().map(draw).collect();
        objects.sort_by(|a, b| a.0.total_cmp(&b.0));
        for (_, rect) in objects {
            let level = tiling.level_for(length(&rect)).min(tiling.last_level(image));
            let is_held = places.iter().any(|place| place.level == level && place.cut_sides(&rect, 2.0) == 0);
            if !is_held && (places.len() as f64) < OBJECT_SHARE * quota as f64 {
                let side = self.side(photo, level);
                let mut start = |middle: f64, own: f64| middle - side / 2.0 + (random.f64() - 0.5) * (side - own) * 0.7;
                places.push(at(level, start(rect.center().x, rect.width()), start(rect.center().y, rect.height())));
            }
        }
        let mut others = Vec::new();
        for level in 0..=tiling.last_level(image) {
            let starts = |whole: u32| (0..whole).step_by(self.side(photo, level) as usize).map(f64::from);
            others
                .extend(starts(image.height).flat_map(|top| starts(image.width).map(move |left| at(level, left, top))));
        }
        others.retain(|other| {
            places.iter().all(|own| own.level != other.level || !own.region.contains(other.region.center()))
        });
        random.shuffle(&mut others);
        others.truncate(quota.saturating_sub(places.len()));
        [places, others].concat()
    }

    fn cut(&self, photo: &Example, places: &[Tile]) -> Result<Vec<(Example, RgbImage)>> {
        let scaled = |size: PixelSize, scale: f64| {
            let [width, height] =
                [size.width, size.height].map(|side| (f64::from(side) * scale).round().max(1.0) as u32);
            PixelSize::new(width, height)
        };
        let picture = imaging::load_at_least(&photo.path, |size| scaled(size, self.kept_scale(photo, 0)))?.pixels;
        let picture_from_image = Transform::between(&photo.size.into(), &PixelSize::from(picture.dimensions()).into());
        let cut = |place: &Tile| {
            let (size, kept) = (self.scale(photo, place.level), self.kept_scale(photo, place.level));
            let (size, kept) = (scaled(place.size(), size), scaled(place.size(), kept));
            let example = Example { path: photo.path.clone(), size, objects: place.labels(&photo.objects, size) };
            (
                example,
                imaging::resize_region(&picture, &picture_from_image.rect(&place.region), kept, Resampling::Smooth),
            )
        };
        Ok(places.iter().map(cut).collect())
    }
}
