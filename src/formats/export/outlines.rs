//! Which outlines a format can hold. None is ever written in place of a box that was stated beside it.

use crate::dataset::{Object, Outline, Shape};
use crate::formats::Format;
use crate::formats::revision::placed;
use crate::geometry::PixelSize;

/// How far outside its image, as a fraction, Ultralytics lets a point be.
const YOLO_OVERHANG: f64 = 0.01;

/// Reduces the outlines of one image that the format cannot hold to their boxes. Returns how many those were.
pub fn fit(objects: &mut [Object], format: Format, size: Option<PixelSize>, set_has_landmarks: bool) -> usize {
    let is_held = |object: &Object| object.trace_outline().is_some_and(|outline| holds(format, object, &outline, size));
    let mut held: Vec<_> = objects.iter().map(is_held).collect();
    // Trainers skip a file that mixes polygons and boxes, and a row with landmarks has no room for a polygon.
    if format == Format::Yolo && (set_has_landmarks || held.contains(&false)) {
        held.fill(false);
    }
    let lost = objects.iter_mut().zip(held).filter(|(object, is_held)| object.shape != Shape::Box && !is_held);
    lost.fold(0, |count, (object, _)| {
        (object.shape, object.outline) = (Shape::Box, None);
        count + 1
    })
}

fn holds(format: Format, object: &Object, outline: &Outline, size: Option<PixelSize>) -> bool {
    let is_one_polygon = outline.only_polygon().is_some();
    let can_replace_box = is_one_polygon && outline.defines_box && placed(object).next().is_none();
    match format {
        _ if outline.text_in(format.title()).is_some() => true,
        Format::Coco => !outline.polygons.is_empty(),
        Format::Voc => is_one_polygon,
        Format::LabelMe | Format::Cvat => can_replace_box,
        Format::Yolo => {
            can_replace_box
                && object.rect.zip(size).is_some_and(|(rect, size)| rect.is_within(size.into(), YOLO_OVERHANG))
        }
        _ => false,
    }
}
