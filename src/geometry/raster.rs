//! Which pixels a polygon covers, by the COCO rule.
//!
//! Vertices are rounded to fifths of a pixel, and each edge is walked on that finer grid, one step at a time along its
//! longer axis. Where a walk passes the middle of a column of pixels, that column changes between outside and inside.

use std::ops::Range;

use super::{Mask, PixelSize, Point, polygon};

const FINENESS: f64 = 5.0;

/// The stretches of columns that the polygon covers within an image of this size.
pub(super) fn spans(polygon: &[Point], size: PixelSize) -> Vec<(u32, Range<u32>)> {
    let fine = |point: Point| Point::new(on_grid(point.x * FINENESS), on_grid(point.y * FINENESS));
    let mut crossings = Vec::new();
    for (start, end) in polygon::edges(polygon) {
        let (start, end) = (fine(start), fine(end));
        // The middle of a column lies between its third fine column and its fourth.
        let column_after = |x: f64| (((x - 2.0) / FINENESS).ceil() as u32).min(size.width).min(Mask::LARGEST.width);
        for column in column_after(start.x.min(end.x))..column_after(start.x.max(end.x)) {
            let y = crossing(start, end, f64::from(column) * FINENESS + 2.0);
            crossings.push((column, (((y + 0.5) / FINENESS - 0.5).ceil() as u32).min(size.height)));
        }
    }
    crossings.sort_unstable();
    crossings.as_chunks().0.iter().map(|&[(column, top), (_, bottom)]| (column, top..bottom)).collect()
}

/// As C casts, which rounds towards zero.
fn on_grid(number: f64) -> f64 {
    f64::from((number + 0.5) as i32)
}

/// The upper of the two fine rows that the walk is in as it steps between the fine columns `x` and `x + 1`.
fn crossing(a: Point, b: Point, x: f64) -> f64 {
    if (b.x - a.x).abs() >= (b.y - a.y).abs() {
        let (left, right) = if a.x < b.x { (a, b) } else { (b, a) };
        let slope = (right.y - left.y) / (right.x - left.x);
        let row_at = |x: f64| on_grid(left.y + slope * (x - left.x));
        return row_at(x).min(row_at(x + 1.0));
    }
    let (top, bottom) = if a.y < b.y { (a, b) } else { (b, a) };
    let slope = (bottom.x - top.x) / (bottom.y - top.y);
    let has_crossed = |step: f64| (on_grid(top.x + slope * step) > x) == (slope > 0.0);
    // Rounding decides among the steps around the one that exact arithmetic gives.
    let exact = ((x + 0.5 - top.x) / slope).floor();
    let last_before = [exact + 1.0, exact].into_iter().find(|&step| !has_crossed(step));
    top.y + last_before.unwrap_or(exact - 1.0)
}
