//! Numbers for images and classes, in files that know them by ids.

use rustc_hash::FxHashSet;

use crate::dataset::{Class, Dataset};

/// Each one's own id, or the next free one from 1 where it has none or shares it with an earlier one.
fn distinct_ids(own: impl Iterator<Item = Option<i64>> + Clone) -> Vec<i64> {
    let (mut last, mut taken) = (own.clone().flatten().max().unwrap_or(0), FxHashSet::default());
    let next = |own: Option<i64>| {
        own.filter(|&id| taken.insert(id)).unwrap_or_else(|| {
            last = last.wrapping_add(1);
            last
        })
    };
    own.map(next).collect()
}

pub fn category_ids(classes: &[Class]) -> Vec<i64> {
    distinct_ids(classes.iter().map(|class| class.id))
}

pub fn image_ids(dataset: &Dataset) -> Vec<i64> {
    distinct_ids(dataset.images.iter().map(|image| image.id))
}
