//! A dataset in rows has boxes, oriented boxes or polygons throughout, since a trainer takes all rows for one kind.
//!
//! A row of four corners can stand for a plain box, and a polygon for either. The other way round is refused, unless
//! the edit turns most of the dataset into the new kind.

use rustc_hash::FxHashMap;

use crate::dataset::{Change, Dataset, Edit, Object};
use crate::formats::shapes::four_corners;

/// The shapes that one edit brings.
#[derive(Default)]
pub(super) struct Reshaping {
    has_shapes: bool,
    /// Whether any has other than four corners.
    has_polygons: bool,
    /// How many objects that were there get one.
    outlined: usize,
}

fn is_four_cornered(object: &Object) -> bool {
    object.shape.is(|geometry| four_corners(geometry).is_some())
}

fn is_oriented(object: &Object) -> bool {
    object.shape.is_oriented_box()
}

impl Reshaping {
    pub fn add(&mut self, before: Option<&Object>, after: &Object) {
        self.has_shapes = true;
        self.has_polygons |= !is_four_cornered(after);
        self.outlined += usize::from(before.is_some());
    }

    /// What the dataset has no place for, if `edit` would mix the kinds.
    pub fn misfit(&self, dataset: &Dataset, edit: &Edit) -> Option<&'static str> {
        if !self.has_shapes {
            return None;
        }
        let mut shaped = dataset.images.iter().flat_map(|image| &image.objects).filter(|object| !object.shape.is_box());
        let left = |is_of_old_kind: fn(&Object) -> bool| {
            let mut images = FxHashMap::from_iter(dataset.images.iter().enumerate());
            for change in &edit.changes {
                if let Change::Image(image, entry) = change {
                    images.insert(*image, entry);
                }
            }
            images.into_values().flat_map(|image| &image.objects).filter(|object| is_of_old_kind(object)).count()
        };
        if shaped.clone().next().is_none() {
            let is_mixed = left(|object| object.shape.is_box()) >= self.outlined.max(1);
            return is_mixed.then_some("shapes among its plain boxes, unless all of them are outlined at once");
        }
        let is_oriented_set = self.has_polygons && shaped.clone().all(is_four_cornered) && shaped.any(is_oriented);
        (is_oriented_set && left(is_oriented) >= self.outlined.max(1)).then_some("polygons among its oriented boxes")
    }
}
