//! Pictures of the worst errors, cut from the images and embedded in the page.

use base64::prelude::{BASE64_STANDARD, Engine};
use image::codecs::jpeg::JpegEncoder;
use rayon::prelude::*;

use crate::Result;
use crate::dataset::{Detection, ImageIndex, Object};
use crate::geometry::{PixelSize, Rect, Size, Transform};
use crate::imaging::{self, Picture, Resampling};
use crate::report::Evaluation;
use crate::support::Progress;
use crate::support::text::escape;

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

/// A label, a detection or both, by their positions within an image.
pub(super) struct Tile {
    pub image: ImageIndex,
    pub label: Option<usize>,
    pub detection: Option<usize>,
}

impl Evaluation<'_> {
    pub(super) fn parts(&self, tile: &Tile) -> (ImageIndex, Option<&Object>, Option<&Detection>) {
        let image = tile.image;
        let object = tile.label.map(|label| &self.dataset.images[image].objects[label]);
        (image, object, tile.detection.map(|detection| &self.detections[image][detection]))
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
