//! From a mask's logits to a few clean polygons.

use super::Prompt;
use crate::geometry::{PixelSize, Point, Rect, Transform, polygon};
use crate::pretrained::Logits;

/// Pieces and holes under this share of the largest piece are specks, unless they were clicked.
const LEAST_SHARE: f64 = 0.02;
/// How far an edge may be from the mask's: this share of the object's diagonal, or of a cell if that is more.
const DIAGONAL_TOLERANCE: f64 = 0.0075;
const CELL_TOLERANCE: f64 = 0.3;
/// What is said of the places that a grid does not cover.
const FAR_OUTSIDE: f32 = -16.0;

/// A mask over a region of an image.
#[derive(Debug, PartialEq)]
pub struct Grid {
    pub logits: Logits,
    pub region: Rect,
}

impl Grid {
    /// The longer one, in pixels.
    pub fn cell_side(&self) -> f64 {
        self.region.longer_side() / self.logits.side as f64
    }

    pub fn surest_point(&self) -> Point {
        let values = &self.logits.values;
        self.middle(&self.region, (0..values.len()).max_by(|&a, &b| values[a].total_cmp(&values[b])).unwrap_or(0))
    }

    /// The same mask over another region.
    pub fn over(&self, region: &Rect) -> Logits {
        let (side, cells_from_image) = (self.logits.side, self.image_from_cells(&self.region).inverse());
        let value = |cell: usize| {
            let point = self.middle(region, cell);
            let Point { x, y } = cells_from_image.point(point);
            let [column, row] = [x, y].map(|place| (place as usize).min(side - 1));
            if self.region.contains(point) { self.logits.values[row * side + column] } else { FAR_OUTSIDE }
        };
        Logits { values: (0..side * side).map(value).collect(), ..self.logits }
    }

    /// The largest first, in tenths of a pixel, and within the prompt's box.
    pub fn polygons(&self, prompt: &Prompt) -> Vec<Vec<Point>> {
        let bounds = prompt.rect.map_or(self.region, |rect| rect.clipped(&self.region));
        let mut rings: Vec<_> =
            self.rings(&bounds).into_iter().map(|ring| (polygon::signed_area(&ring), ring)).collect();
        rings.sort_by(|a, b| b.0.abs().total_cmp(&a.0.abs()));
        let least_area = rings.first().map_or(0.0, |(area, _)| area.abs() * LEAST_SHARE);
        rings.retain(|(area, ring)| {
            let clicks = if *area > 0.0 { &prompt.inside } else { &prompt.outside };
            area.abs() > least_area || clicks.iter().any(|click| polygon::contains(ring, *click))
        });
        let extent = Rect::enclosing(rings.iter().flat_map(|(_, ring)| ring).copied()).unwrap_or_default();
        let tolerance = (extent.diagonal() * DIAGONAL_TOLERANCE).max(self.cell_side() * CELL_TOLERANCE);
        let tidied = |ring: &[Point]| {
            let rounded = |point: Point| bounds.nearest(point.to_tenths());
            polygon::simplify(&Vec::from_iter(ring.iter().copied().map(rounded)), tolerance)
        };
        let mut pieces: Vec<(&[Point], Vec<Vec<Point>>)> = Vec::new();
        for (area, ring) in &rings {
            if *area > 0.0 {
                pieces.push((ring, Vec::new()));
            } else if let Some((_, holes)) = pieces.iter_mut().rfind(|(piece, _)| polygon::contains(piece, ring[0])) {
                holes.push(tidied(ring));
            }
        }
        let joined = pieces.iter().map(|(piece, holes)| polygon::join(&tidied(piece), holes));
        joined.filter(|piece| polygon::signed_area(piece) > 0.0).collect()
    }

    /// Only the cells around those that are inside, and within `bounds`, are traced.
    fn rings(&self, bounds: &Rect) -> Vec<Vec<Point>> {
        let (Logits { side, values, .. }, image_from_cells) = (&self.logits, self.image_from_cells(&self.region));
        let inside = (0..values.len()).filter(|&cell| values[cell] >= 0.0);
        let corners = inside.map(|cell| Point::new((cell % side) as f64, (cell / side) as f64));
        let Some(used) = Rect::enclosing(corners) else { return Vec::new() };
        let used = Rect::new(used.x1 - 1.0, used.y1 - 1.0, used.x2 + 2.0, used.y2 + 2.0);
        let Rect { x1, y1, x2, y2 } = used.clipped(&image_from_cells.inverse().rect(bounds));
        let [left, top, right, bottom] =
            [x1.floor(), y1.floor(), x2.ceil(), y2.ceil()].map(|edge| (edge as usize).min(*side));
        let part = Vec::from_iter(
            (top..bottom).flat_map(|row| &values[row * side..][left..right]).map(|&value| f64::from(value)),
        );
        let placed = |point: &Point| image_from_cells.point(Point::new(point.x + left as f64, point.y + top as f64));
        let rings = polygon::trace_rings(&part, PixelSize::new((right - left) as u32, (bottom - top) as u32), 0.0);
        rings.iter().map(|ring| ring.iter().map(placed).collect()).collect()
    }

    fn image_from_cells(&self, region: &Rect) -> Transform {
        Transform::between(&Rect::new(0.0, 0.0, self.logits.side as f64, self.logits.side as f64), region)
    }

    /// Of a cell, were the grid laid over `region`.
    fn middle(&self, region: &Rect, cell: usize) -> Point {
        let [x, y] = [cell % self.logits.side, cell / self.logits.side].map(|place| place as f64 + 0.5);
        self.image_from_cells(region).point(Point::new(x, y))
    }
}
