//! Finding the boxes around a place without looking at all of them.

use rstar::primitives::{GeomWithData, Rectangle};
use rstar::{AABB, RTree};

use super::Rect;

/// Boxes, each known by a number.
pub struct RectIndex(RTree<GeomWithData<Rectangle<[f64; 2]>, u32>>);

impl RectIndex {
    /// With fewer boxes than this, it is quicker to look at them all.
    pub const WORTH_FROM: usize = 96;

    pub fn new(boxes: impl Iterator<Item = (u32, Rect)>) -> Self {
        Self(RTree::bulk_load(boxes.map(|(number, rect)| GeomWithData::new(envelope(&rect).into(), number)).collect()))
    }

    pub fn insert(&mut self, number: u32, rect: &Rect) {
        self.0.insert(GeomWithData::new(envelope(rect).into(), number));
    }

    /// The numbers of those that overlap or touch `rect`, from the lowest.
    pub fn touching(&self, rect: &Rect) -> Vec<u32> {
        let mut found: Vec<_> = self.0.locate_in_envelope_intersecting(envelope(rect)).map(|own| own.data).collect();
        found.sort_unstable();
        found
    }
}

/// The tree compares areas, and panics if one is not a number.
fn envelope(rect: &Rect) -> AABB<[f64; 2]> {
    let [x1, y1, x2, y2] = rect.sides().map(|side| if side.is_nan() { 0.0 } else { side.clamp(-1e15, 1e15) });
    AABB::from_corners([x1, y1], [x2, y2])
}
