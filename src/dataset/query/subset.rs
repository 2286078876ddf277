use std::sync::Arc;

use crate::dataset::{ClassIndex, Dataset, ImageIndex, Removal};

/// A copy in which all but these images and classes are removed. An image that is left without objects is empty of those classes.
pub fn subset(dataset: &Dataset, images: &[ImageIndex], classes: &[ClassIndex]) -> Dataset {
    let (mut copy, mut is_kept) = (dataset.clone(), vec![false; dataset.images.len()]);
    for &image in images {
        is_kept[image] = true;
    }
    let mut is_dropped = vec![true; dataset.classes.len()];
    for &class in classes {
        is_dropped[class] = false;
    }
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
