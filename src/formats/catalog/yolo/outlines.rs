//! Rows that list the corners of a polygon or an oriented box.

use super::rows::{DECIMALS, Pose, fractions};
use crate::formats::catalog::toolkit::*;

/// The object with these corners, in pixels.
pub fn read(mut points: Vec<Point>) -> Object {
    if matches!(points[..], [_, _, _, _, .., a, b] if a == b) {
        points.pop();
    }
    let rect = Rect::enclosing(points.iter().copied());
    Object { rect, shape: Shape::new(shapes::split(points)), ..Object::default() }
}

/// No row tells whether it is an oriented box. They all are, if all have four corners.
pub fn orient(images: &mut [ImageEntry]) {
    let mut shaped = images.iter().flat_map(|image| &image.objects).filter(|object| !object.shape.is_box());
    if shaped.all(|object| object.shape.is(|geometry| shapes::four_corners(geometry).is_some())) {
        for object in images.iter_mut().flat_map(|image| &mut image.objects) {
            if let Some(geometry) = object.geometry() {
                object.shape = Shape::new(shapes::oriented(geometry));
            }
        }
    }
}

/// The numbers of a row after its class. A plain box gives its four corners.
pub fn numbers(object: &Object, size: Size) -> Vec<f64> {
    let corners = || object.bounds().unwrap_or_default().turned_corners(0.0).to_vec();
    let mut numbers = fractions(object.geometry().as_ref().map_or_else(corners, shapes::joined), size);
    let written: Vec<_> = numbers.iter().map(|n| (n * 10f64.powi(DECIMALS)).round() / 10f64.powi(DECIMALS)).collect();
    // Corners on the image's edge can make a row look like one of landmarks; repeating the last one rules that out.
    if written.get(4..).and_then(Pose::guess).is_some() {
        numbers.extend_from_within(numbers.len() - 2..);
    }
    numbers
}

/// Makes a row say `numbers` after its class. If it had as many, those that are right keep their text.
pub fn rewrite(patch: &mut Patch, row: Row, numbers: &[f64]) {
    let (fields, text) = (row.fields(), |number: &f64| decimal(*number, DECIMALS));
    // A last number without a partner is a score.
    if (fields.len() - 1) / 2 != numbers.len() / 2 {
        let span = row.span_of(fields[1]).start..row.span_of(fields[fields.len() - 1]).end;
        return patch.replace(span, Vec::from_iter(numbers.iter().map(text)).join(" "));
    }
    for (field, new) in fields[1..].iter().zip(numbers) {
        if !number(field).is_ok_and(|old| is_same(old, *new)) {
            patch.replace(row.span_of(field), text(new));
        }
    }
}

/// Scaling to a resized photo leaves noise in the last digits.
pub fn is_same(a: f64, b: f64) -> bool {
    (a - b).abs() <= 1e-12
}
