use std::sync::Arc;

use super::Filter;
use crate::dataset::{ClassIndex, Dataset, ImageIndex, Removal};

/// A copy with only those of `images` that pass the filter, and the classes that it `takes`: the rest are removed.
/// An image that is left without objects is empty of those classes.
pub fn subset(
    dataset: &Dataset,
    images: impl IntoIterator<Item = ImageIndex>,
    filter: &Filter,
    takes: impl Fn(ClassIndex) -> bool,
) -> Dataset {
    let (mut copy, mut is_kept) = (dataset.clone(), vec![false; dataset.images.len()]);
    for image in filter.apply(dataset, images, |_| false) {
        is_kept[image] = true;
    }
    let is_dropped = Vec::from_iter((0..).zip(&*dataset.classes).map(|(at, class)| !class.is_removed() && !takes(at)));
    for (place, class) in
        Arc::make_mut(&mut copy.classes).iter_mut().enumerate().filter(|(place, _)| is_dropped[*place])
    {
        class.remove(place, Removal { name: class.name.clone(), merged_into: None });
    }
    for (entry, is_kept) in copy.images.iter_mut().zip(is_kept) {
        if !is_kept {
            *entry = entry.removed().into();
        } else if entry.objects.iter().any(|object| is_dropped[object.class]) {
            Arc::make_mut(entry).objects.retain(|object| !is_dropped[object.class]);
        }
    }
    copy
}
