//! Pictures of the worst errors, cut from the images and embedded in the page.

use base64::prelude::{BASE64_STANDARD, Engine};
use image::codecs::jpeg::JpegEncoder;
use quick_xml::escape::escape;
use rayon::prelude::*;

use crate::Result;
use crate::dataset::{Detection, ImageIndex, Object};
use crate::eval::errors::{ErrorBreakdown, ErrorKind, Mistake};
use crate::geometry::{PixelSize, Rect, Size, Transform};
use crate::imaging::{self, Resampling};
use crate::report::Evaluation;
use crate::support::Progress;

const PER_KIND: usize = 12;
const SIDE: f64 = 200.0;

/// The square of an image that shows some boxes with a little of what is around them. It may pass the image's edge.
pub fn crop_frame(rects: impl IntoIterator<Item = Rect>) -> Rect {
    let all = rects.into_iter().reduce(|a, b| a.hull(&b)).unwrap_or_default();
    let side = (all.width().max(all.height()) * 1.3).max(40.0);
    Rect::from_center_size(all.center(), Size::new(side, side))
}

impl Evaluation<'_> {
    /// A gallery for each kind of error: the most confident false positives, and the largest misses.
    pub(super) fn worst_errors(&self, errors: &ErrorBreakdown, progress: &Progress) -> Result<Vec<String>> {
        progress
            .begin("Cutting out the worst errors", errors.counts.iter().map(|count| PER_KIND.min(*count) as u64).sum());
        let gallery = |kind: ErrorKind| {
            let of_kind = errors.mistakes.iter().filter(|mistake| mistake.kind == kind);
            let mut worst: Vec<_> = of_kind.map(|mistake| (self.gravity(mistake), mistake)).collect();
            worst.sort_by(|a, b| b.0.total_cmp(&a.0));
            worst.truncate(PER_KIND);
            let tiles = worst.par_iter().map(|(_, mistake)| progress.advance(1).map(|()| self.tile(mistake)));
            let tiles: String = tiles.collect::<Result<_>>()?;
            Ok(if tiles.is_empty() { tiles } else { format!("<div class=tiles>{tiles}</div>") })
        };
        ErrorKind::ALL.into_iter().map(gallery).collect()
    }

    fn parts(&self, mistake: &Mistake) -> (ImageIndex, Option<&Object>, Option<&Detection>) {
        let image = self.images[mistake.case as usize];
        let object = mistake.label.map(|label| &self.dataset.images[image].objects[label as usize]);
        (image, object, mistake.detection.map(|detection| &self.detections[image][detection as usize]))
    }

    fn gravity(&self, mistake: &Mistake) -> f64 {
        match self.parts(mistake) {
            (_, _, Some(detection)) => detection.score,
            (_, object, None) => object.and_then(Object::bounds).map_or(0.0, |rect| rect.area()),
        }
    }

    fn tile(&self, mistake: &Mistake) -> String {
        let (image, object, detection) = self.parts(mistake);
        let boxes = [
            object.and_then(Object::bounds).map(|rect| (rect, "stroke=\"#56d4ff\"")),
            detection.map(|detection| (detection.rect, "stroke=\"#ffb020\" stroke-dasharray=\"6 3\"")),
        ];
        let frame = crop_frame(boxes.iter().flatten().map(|(rect, _)| *rect));
        let tile_from_image = Transform::between(&frame, &Size::new(SIDE, SIDE).into());
        let outlines = boxes.iter().flatten().map(|(rect, stroke)| {
            format!("<rect {} {stroke} fill=\"none\" stroke-width=\"2\"/>", placed(&tile_from_image.rect(rect)))
        });
        let names = self.pairing.names();
        let caption = [
            object.map(|object| format!("labelled <b>{}</b><br>", escape(&names[object.class]))),
            detection.map(|found| format!("predicted <b>{}</b> {:.2}<br>", escape(&names[found.class]), found.score)),
        ];
        format!(
            "<figure><svg class=crop viewBox=\"0 0 {SIDE} {SIDE}\">{}{}</svg><figcaption>{}<small>{}</small></figcaption></figure>",
            self.photo(image, &frame, &tile_from_image).unwrap_or_default(),
            outlines.collect::<String>(),
            caption.into_iter().flatten().collect::<String>(),
            escape(self.dataset.images[image].path.file_name().unwrap_or_default().to_string_lossy()),
        )
    }

    /// `None` where the image is missing, as it may be when only labels are scored. The boxes are then drawn alone.
    fn photo(&self, image: ImageIndex, frame: &Rect, tile_from_image: &Transform) -> Option<String> {
        let pixels = |size: Size| PixelSize::new(size.width.ceil().max(1.0) as u32, size.height.ceil().max(1.0) as u32);
        let needed = |full: PixelSize| imaging::fit_within(full, pixels(tile_from_image.size(full.into())));
        let picture = imaging::load_at_least(&self.dataset.image_path(image), needed).ok()?;
        let full = Rect::from(picture.full_size);
        let visible = frame.clipped(&full);
        let region = Transform::between(&full, &PixelSize::from(picture.pixels.dimensions()).into()).rect(&visible);
        let target = tile_from_image.rect(&visible);
        let crop = imaging::resize_region(&picture.pixels, &region, pixels(target.size()), Resampling::Smooth);
        let mut jpeg = Vec::new();
        JpegEncoder::new_with_quality(&mut jpeg, 80).encode_image(&crop).ok()?;
        let data = BASE64_STANDARD.encode(jpeg);
        Some(format!(
            "<image {} preserveAspectRatio=\"none\" href=\"data:image/jpeg;base64,{data}\"/>",
            placed(&target)
        ))
    }
}

fn placed(rect: &Rect) -> String {
    format!("x=\"{:.1}\" y=\"{:.1}\" width=\"{:.1}\" height=\"{:.1}\"", rect.x1, rect.y1, rect.width(), rect.height())
}
