//! The objects whose landmarks are learned, each cut out with its surroundings.

use fastrand::Rng;
use image::RgbImage;
use rayon::prelude::*;

use super::{SIDE, mirror};
use crate::Result;
use crate::dataset::{Class, ClassIndex, Landmark, Object};
use crate::geometry::{PixelSize, Rect, Size, Transform};
use crate::imaging::{self, Picture, Resampling};
use crate::support::Progress;
use crate::train::{Example, Plan, Settings, share_of_input};

/// A box is kept no larger than a square of this side, which is a little more than a crop shows of it.
const LARGEST_BOX: f64 = SIDE as f64;
/// How many objects are held at once. Each takes about 200 kB at most.
const MOST_SPECIMENS: usize = 1500;
/// For each second of a round: the pixels that may be decoded, and no fewer than for ten seconds.
const DECODED_PIXELS: f64 = 10e6;

/// What landmarks are learned from.
#[derive(Clone, Copy)]
pub struct Material<'a> {
    pub classes: &'a [Class],
    pub examples: &'a [Example],
    pub settings: &'a Settings,
    /// That of the first stage, if the crops are to be taken from its input and not from the photo itself.
    pub plan: Option<&'a Plan>,
}

/// A box with its surroundings.
pub struct Cutout {
    pub pixels: RgbImage,
    /// In its own pixels.
    pub rect: Rect,
    pub own_from_image: Transform,
}

pub struct Specimen {
    pub cutout: Cutout,
    pub class: ClassIndex,
    /// In pixels of the image, one for each name of the template.
    pub landmarks: Vec<Landmark>,
}

pub struct Specimens {
    /// Never empty.
    pub all: Vec<Specimen>,
    /// For each class that may be mirrored, the landmarks that then trade places.
    pub mirror_pairs: Vec<Option<Vec<(usize, usize)>>>,
    /// Whether there are more than these.
    pub are_a_sample: bool,
}

impl Cutout {
    /// It is `scale` times as large as in the photo, unless that is more than a crop can show.
    pub fn new(picture: &Picture, rect: &Rect, scale: f64) -> Self {
        let (width, height) = (rect.width(), rect.height());
        let scale = scale.min(LARGEST_BOX / rect.area().sqrt());
        // A thin box needs more room at its sides once it is turned.
        let room = Size::new(width + width.max(0.8 * height), height + height.max(0.8 * width));
        let region = Rect::from_center_size(rect.center(), room).clipped(&picture.full_size.into());
        let scaled = |len: f64| (len * scale).ceil().clamp(1.0, 4.0 * LARGEST_BOX) as u32;
        let size = PixelSize::new(scaled(region.width()), scaled(region.height()));
        let decoded = Rect::from(PixelSize::from(picture.pixels.dimensions()));
        let source = Transform::between(&picture.full_size.into(), &decoded).rect(&region);
        let own_from_image = Transform::between(&region, &size.into());
        let pixels = imaging::resize_region(&picture.pixels, &source, size, Resampling::Smooth);
        Self { pixels, rect: own_from_image.rect(rect), own_from_image }
    }
}

impl Material<'_> {
    fn taught<'a>(&self, example: &'a Example) -> impl Iterator<Item = (&'a Object, Rect)> {
        example.targets().filter(|(object, _)| has_landmarks(object, self.classes))
    }

    /// None of a photo that cannot be read.
    fn specimens(&self, example: &Example) -> Vec<Specimen> {
        let Ok(picture) = imaging::load(&example.path) else { return Vec::new() };
        let specimen = |(object, rect): (&Object, Rect)| {
            let in_input =
                |plan: &Plan| share_of_input(plan.tiling, &rect, example.size).width * f64::from(plan.input_size);
            let scale = self.plan.map_or(1.0, |plan| (in_input(plan) / rect.width()).min(1.0));
            let mut landmarks = object.landmarks.clone();
            landmarks.resize(self.classes[object.class].landmarks.names.len(), Landmark::default());
            Specimen { cutout: Cutout::new(&picture, &rect, scale), class: object.class, landmarks }
        };
        self.taught(example).take(MOST_SPECIMENS).map(specimen).collect()
    }
}

/// Whether any landmark that its class names is placed.
pub fn has_landmarks(object: &Object, classes: &[Class]) -> bool {
    let named = classes.get(object.class).map_or(0, |class| class.landmarks.names.len());
    object.landmarks.iter().take(named).any(Landmark::is_placed)
}

impl Specimens {
    /// Those of as many photos as time and memory allow. `None` if there are none.
    pub fn of(material: &Material<'_>, random: &mut Rng, progress: &Progress) -> Result<Option<Self>> {
        let Material { classes, examples, settings, .. } = material;
        let mut photos = Vec::from_iter(examples.iter().filter(|example| material.taught(example).next().is_some()));
        random.shuffle(&mut photos);
        let (mut pixels, mut count) = (DECODED_PIXELS * settings.budget.nominal_seconds().clamp(10.0, 60.0), 0);
        let fits = |example: &&&Example| {
            let has_room = pixels > 0.0 && count < MOST_SPECIMENS;
            (pixels, count) = (pixels - Size::from(example.size).area(), count + material.taught(example).count());
            has_room
        };
        let taken = photos.iter().take_while(fits).count();
        let cut = |example: &&Example| progress.check().map(|()| material.specimens(example));
        let all =
            Vec::from_iter(photos[..taken].par_iter().map(cut).collect::<Result<Vec<_>>>()?.into_iter().flatten());
        let pairs = |(index, class): (usize, &Class)| {
            let mut stated = class.landmarks.mirror_pairs.clone();
            stated.retain(|&(left, right)| left.max(right) < class.landmarks.names.len());
            if !stated.is_empty() {
                return Some(stated);
            }
            let own = all.iter().filter(|specimen| specimen.class == index);
            mirror::pairs(own.map(|specimen| &specimen.landmarks[..])).or(settings.mirror.then_some(stated))
        };
        let mirror_pairs = classes.iter().enumerate().map(pairs).collect();
        Ok((!all.is_empty()).then_some(Self { all, mirror_pairs, are_a_sample: taken < photos.len() }))
    }
}
