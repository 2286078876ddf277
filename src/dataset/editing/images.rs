//! Edits to what is known of whole images.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

use super::{edit_images, objects};
use crate::dataset::{Change, Dataset, Edit, ImageEntry, ImageIndex, LabelState};
use crate::geometry::{PixelSize, Rect, Transform};

/// The splits that [`deal_splits`] fills.
pub const SPLITS: [&str; 3] = ["train", "val", "test"];

/// Adds unlabelled images, by their paths from the root. Those that the dataset has already are left out.
pub fn add(dataset: &Dataset, paths: impl IntoIterator<Item = PathBuf>) -> Edit {
    let mut known: HashMap<_, _> = dataset.images.iter().map(|entry| entry.path.clone()).zip(0..).collect();
    let mut added = BTreeMap::new();
    for path in paths {
        let next = added.last_key_value().map_or(0, |(last, _)| last + 1).max(dataset.images.len());
        let image = *known.entry(path.clone()).or_insert(next);
        if dataset.images.get(image).is_none_or(|entry| entry.is_removed()) {
            added.insert(image, Arc::new(ImageEntry { path, ..ImageEntry::default() }));
        }
    }
    let changes = added.into_iter().map(|(image, new)| Change::Image(image, new)).collect();
    Edit { description: "Add images".into(), changes }
}

/// Takes images out of the dataset, with their labels. Their own files stay.
pub fn remove(dataset: &Dataset, images: &[ImageIndex]) -> Edit {
    edit_images("Remove images", dataset, images.iter().copied(), |_, entry| *entry = entry.removed())
}

/// Says whether someone has checked an image's labels. A reviewed image is no longer unfinished.
pub fn set_reviewed(dataset: &Dataset, image: ImageIndex, reviewed: bool) -> Edit {
    let description = if reviewed { "Mark as reviewed" } else { "Mark as not reviewed" };
    edit_images(description, dataset, [image], |_, entry| {
        entry.reviewed = reviewed;
        entry.unfinished &= !reviewed;
    })
}

/// Says that nothing is missing from the labels of those of `images` that have any.
pub fn finish(dataset: &Dataset, images: &[ImageIndex]) -> Edit {
    let images = images.iter().copied().filter(|&image| !dataset.images[image].objects.is_empty());
    edit_images("Mark as finished", dataset, images, |_, entry| entry.unfinished = false)
}

/// Says of an image without objects whether it is known to be empty, or merely unlabelled.
pub fn set_empty(dataset: &Dataset, image: ImageIndex, empty: bool) -> Edit {
    edit_images(if empty { "Mark as empty" } else { "Mark as unlabelled" }, dataset, [image], |_, entry| {
        entry.state = if empty { LabelState::Labelled } else { LabelState::Unlabelled };
        entry.reviewed &= empty;
        // A file that lists the image will go on listing it, and only this mark then keeps it from counting as empty.
        entry.unfinished = !empty;
    })
}

/// Says that an image has this size. Its labels keep their pixels, unless it `scales` them along.
pub fn set_size(dataset: &Dataset, image: ImageIndex, size: PixelSize, scales: bool) -> Edit {
    edit_images(if scales { "Scale the labels" } else { "Correct the image's size" }, dataset, [image], |_, entry| {
        if scales {
            scale_labels(entry, size);
            // Many readers expect whole pixels, as drawing gives.
            let boxes = entry.objects.iter_mut().filter(|object| object.shape.is_box());
            for rect in boxes.filter_map(|object| object.rect.as_mut()) {
                let whole = Rect::new(rect.x1.round(), rect.y1.round(), rect.x2.round(), rect.y2.round());
                *rect = if whole.area() > 0.0 { whole } else { *rect };
            }
        }
        entry.size = Some(size);
    })
}

/// Gives an image another size, and takes its boxes, shapes and landmarks along.
pub(crate) fn scale_labels(entry: &mut ImageEntry, size: PixelSize) {
    let Some(old) = entry.size.replace(size) else { return };
    let new_from_old = Transform::between(&old.into(), &size.into());
    for object in &mut entry.objects {
        if let Some(rect) = object.rect {
            objects::set_rect(object, new_from_old.rect(&rect));
        }
        for point in &mut object.landmarks {
            point.position = new_from_old.point(point.position);
        }
    }
}

/// Puts all of `images` in one split, which may have any name.
pub fn set_split(dataset: &Dataset, images: &[ImageIndex], split: &str) -> Edit {
    let name = Arc::<str>::from(split);
    edit_images(format!("Move to {split}"), dataset, images.iter().copied(), |_, entry| {
        entry.split = Some(name.clone())
    })
}

/// How many of `count` images go to each of [`SPLITS`], given the percentages for the last two.
#[doc(hidden)]
pub fn split_sizes(count: usize, val_percent: usize, test_percent: usize) -> [usize; 3] {
    let val = ((count * val_percent + 50) / 100).min(count);
    let test = ((count * test_percent + 50) / 100).min(count - val);
    [count - val - test, val, test]
}

/// Deals `images` out to [`SPLITS`], always alike for the same input, and so that each class is spread in proportion.
pub fn deal_splits(dataset: &Dataset, images: &[ImageIndex], val_percent: usize, test_percent: usize) -> Edit {
    let mut frequency = vec![0_usize; dataset.classes.len()];
    for object in images.iter().flat_map(|&image| &dataset.images[image].objects) {
        frequency[object.class] += 1;
    }
    let mut order = images.to_vec();
    fastrand::Rng::with_seed(0).shuffle(&mut order);
    order.sort_by_cached_key(|&image| {
        let entry = &dataset.images[image];
        (entry.is_labelled(), entry.objects.iter().map(|object| (frequency[object.class], object.class)).min())
    });
    // Images are grouped by their rarest class, and each goes to the split that is furthest behind its share.
    let (sizes, names) = (split_sizes(images.len(), val_percent, test_percent), SPLITS.map(Arc::<str>::from));
    let mut dealt = [0_usize; 3];
    edit_images("Assign splits", dataset, order, |_, entry| {
        let fullness = |split: &usize| (dealt[*split] as f64 + 0.5) / sizes[*split] as f64;
        let split = (0..SPLITS.len()).min_by(|a, b| fullness(a).total_cmp(&fullness(b))).unwrap_or(0);
        dealt[split] += 1;
        entry.split = Some(names[split].clone());
    })
}
