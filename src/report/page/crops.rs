//! Pictures of the worst errors, cut from the images and embedded in the page.

use base64::prelude::{BASE64_STANDARD, Engine};
use image::codecs::jpeg::JpegEncoder;
use rayon::prelude::*;

use crate::Result;
use crate::dataset::{Detection, ImageIndex, Object};
use crate::eval::errors::ErrorKind;
use crate::eval::suspects::Suspect;
use crate::geometry::{PixelSize, Rect, Size, Transform};
use crate::imaging::{self, Picture, Resampling};
use crate::report::misses::Reason;
use crate::report::{Evaluation, Figures};
use crate::support::Progress;
use crate::support::text::escape;

const PER_GALLERY: usize = 12;
const SIDE: f64 = 200.0;

/// The square that shows some boxes with a little of what is around them, and as little as can be of what is
/// outside an image of this size.
pub(crate) fn crop_frame(rects: impl IntoIterator<Item = Rect>, image: Option<PixelSize>) -> Rect {
    let all = rects.into_iter().reduce(|a, b| a.hull(&b)).unwrap_or_default();
    let side = (all.width().max(all.height()) * 1.3).max(40.0);
    let Some(image) = image.map(Size::from) else { return Rect::from_center_size(all.center(), Size::new(side, side)) };
    let side = side.min(image.width.max(image.height));
    let start = |middle: f64, length: f64| {
        if side < length { (middle - side / 2.0).clamp(0.0, length - side) } else { (length - side) / 2.0 }
    };
    Rect::from_xywh(start(all.center().x, image.width), start(all.center().y, image.height), side, side)
}

pub(super) struct Gallery {
    pub title: String,
    pub caption: &'static str,
    pub tiles: Vec<Tile>,
}

/// A label, a detection or both, by their positions within an image.
pub(super) struct Tile {
    image: ImageIndex,
    label: Option<usize>,
    detection: Option<usize>,
}

impl Evaluation<'_> {
    /// The suspect labels, and then for each kind of error the most confident false positives or the largest misses.
    pub(super) fn exhibits(&self, figures: &Figures) -> Vec<Gallery> {
        let Some(errors) = &figures.errors else { return Vec::new() };
        let tiles = figures.suspects.iter().map(|&Suspect { case, label, detection, .. }| Tile {
            image: case,
            label,
            detection,
        });
        let suspects = Gallery {
            title: "Labels worth a second look".to_owned(),
            caption: "Where the model confidently disagrees, in images that are not marked as reviewed",
            tiles: tiles.take(PER_GALLERY).collect(),
        };
        let mut worst = ErrorKind::ALL.map(|_| Vec::<(f64, Tile)>::new());
        for mistake in &errors.mistakes {
            let [label, detection] = [mistake.label, mistake.detection].map(|at| at.map(|at| at as usize));
            let tile = Tile { image: self.images[mistake.case as usize], label, detection };
            let (worst, gravity) = (&mut worst[mistake.kind as usize], self.gravity(&tile));
            if worst.get(PER_GALLERY - 1).is_none_or(|(least, _)| gravity > *least) {
                worst.insert(worst.partition_point(|(other, _)| *other >= gravity), (gravity, tile));
                worst.truncate(PER_GALLERY);
            }
        }
        let of_kind = |(kind, worst): (ErrorKind, Vec<(f64, Tile)>)| Gallery {
            title: format!("Worst errors: {}", kind.name().to_lowercase()),
            caption: kind.explanation(),
            tiles: worst.into_iter().map(|(_, tile)| tile).collect(),
        };
        let errors = ErrorKind::ALL.into_iter().zip(worst).map(of_kind);
        [suspects].into_iter().chain(errors).chain(self.label_galleries(figures)).collect()
    }

    /// The largest of the labels that are missed for each reason, and of those that only one model finds.
    fn label_galleries(&self, figures: &Figures) -> Vec<Gallery> {
        let gallery = |title: String, caption, labels: &[(ImageIndex, usize)]| {
            let tile = |&(image, label): &_| Tile { image, label: Some(label), detection: None };
            let mut tiles: Vec<_> = labels.iter().map(tile).collect();
            tiles.sort_by_cached_key(|tile| crate::eval::ranking::key(self.gravity(tile)));
            tiles.truncate(PER_GALLERY / 2);
            Gallery { title, caption, tiles }
        };
        let mut galleries = Vec::new();
        for reason in Reason::ALL {
            let misses = figures.misses.iter().flat_map(|misses| &misses.0).filter(|miss| miss.reason == reason);
            let labels: Vec<_> = misses.map(|miss| (self.images[miss.case], miss.label)).collect();
            galleries.push(gallery(format!("Missed: {}", reason.name().to_lowercase()), reason.explanation(), &labels));
        }
        if let Some(other) = &figures.compared {
            for (name, labels) in [self.source, &other.source].into_iter().zip(&other.comparison.only_found) {
                galleries.push(gallery(format!("Found only by {}", escape(name)), "The largest of them", labels));
            }
        }
        galleries
    }

    fn parts(&self, tile: &Tile) -> (ImageIndex, Option<&Object>, Option<&Detection>) {
        let image = tile.image;
        let object = tile.label.map(|label| &self.dataset.images[image].objects[label]);
        (image, object, tile.detection.map(|detection| &self.detections[image][detection]))
    }

    fn gravity(&self, tile: &Tile) -> f64 {
        match self.parts(tile) {
            (_, _, Some(detection)) => detection.score,
            (_, object, None) => object.and_then(Object::bounds).map_or(0.0, |rect| rect.area()),
        }
    }

    /// The HTML of each tile. An image is decoded once for all of its own.
    pub(super) fn tiles(&self, tiles: &[&Tile], progress: &Progress) -> Result<Vec<String>> {
        let mut by_image = Vec::from_iter(tiles.iter().enumerate());
        by_image.sort_by_key(|(_, tile)| tile.image);
        let of_image = |own: &[(usize, &&Tile)]| {
            progress.advance(own.len() as u64)?;
            let narrowest = own.iter().map(|(_, tile)| self.frame(tile).width()).fold(f64::INFINITY, f64::min);
            let scaled = |side: u32| f64::from(side) * SIDE / narrowest;
            let needed =
                |full: PixelSize| imaging::fit_within(full, pixels(Size::new(scaled(full.width), scaled(full.height))));
            // The image may be missing when only labels are scored. The boxes are then drawn alone.
            let picture = imaging::load_at_least(&self.dataset.image_path(own[0].1.image), needed).ok();
            Ok(Vec::from_iter(own.iter().map(|(place, tile)| (*place, self.tile(tile, picture.as_ref())))))
        };
        let made: Vec<_> = by_image.par_chunk_by(|a, b| a.1.image == b.1.image).map(of_image).collect::<Result<_>>()?;
        let mut made = made.concat();
        made.sort_by_key(|(place, _)| *place);
        Ok(made.into_iter().map(|(_, html)| html).collect())
    }

    /// Each of a tile's boxes, with how it is drawn.
    fn boxes(&self, tile: &Tile) -> impl Iterator<Item = (Rect, &'static str)> {
        let (_, object, detection) = self.parts(tile);
        let label = object.and_then(Object::bounds).map(|rect| (rect, "stroke=\"#56d4ff\""));
        label.into_iter().chain(detection.map(|found| (found.rect, "stroke=\"#ffb020\" stroke-dasharray=\"6 3\"")))
    }

    fn frame(&self, tile: &Tile) -> Rect {
        crop_frame(self.boxes(tile).map(|(rect, _)| rect), self.dataset.images[tile.image].size)
    }

    fn tile(&self, tile: &Tile, picture: Option<&Picture>) -> String {
        let ((image, object, detection), frame) = (self.parts(tile), self.frame(tile));
        let tile_from_image = Transform::between(&frame, &Size::new(SIDE, SIDE).into());
        let outlines = self.boxes(tile).map(|(rect, stroke)| {
            format!("<rect {} {stroke} fill=\"none\" stroke-width=\"2\"/>", placed(&tile_from_image.rect(&rect)))
        });
        let names = self.pairing.names();
        let caption = [
            object.map(|object| format!("labelled <b>{}</b><br>", escape(&names[object.class]))),
            detection.map(|found| format!("predicted <b>{}</b> {:.2}<br>", escape(&names[found.class]), found.score)),
        ];
        format!(
            "<figure><svg class=crop viewBox=\"0 0 {SIDE} {SIDE}\">{}{}</svg><figcaption>{}<small>{}</small></figcaption></figure>",
            picture.and_then(|picture| photo(picture, &frame, &tile_from_image)).unwrap_or_default(),
            outlines.collect::<String>(),
            caption.into_iter().flatten().collect::<String>(),
            escape(self.dataset.images[image].path.file_name().unwrap_or_default().to_string_lossy()),
        )
    }
}

fn pixels(size: Size) -> PixelSize {
    PixelSize::new(size.width.ceil().max(1.0) as u32, size.height.ceil().max(1.0) as u32)
}

fn photo(picture: &Picture, frame: &Rect, tile_from_image: &Transform) -> Option<String> {
    let full = Rect::from(picture.full_size);
    let visible = frame.clipped(&full);
    let region = Transform::between(&full, &PixelSize::from(picture.pixels.dimensions()).into()).rect(&visible);
    let target = tile_from_image.rect(&visible);
    let crop = imaging::resize_region(&picture.pixels, &region, pixels(target.size()), Resampling::Smooth);
    let mut jpeg = Vec::new();
    JpegEncoder::new_with_quality(&mut jpeg, 80).encode_image(&crop).ok()?;
    let (place, data) = (placed(&target), BASE64_STANDARD.encode(jpeg));
    Some(format!("<image {place} preserveAspectRatio=\"none\" href=\"data:image/jpeg;base64,{data}\"/>"))
}

fn placed(rect: &Rect) -> String {
    format!("x=\"{:.1}\" y=\"{:.1}\" width=\"{:.1}\" height=\"{:.1}\"", rect.x1, rect.y1, rect.width(), rect.height())
}
