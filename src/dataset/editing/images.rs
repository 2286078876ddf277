//! Edits to what is known of whole images.

use std::sync::Arc;

use super::{edit_images, objects};
use crate::dataset::{Dataset, Edit, ImageEntry, ImageIndex, LabelState};
use crate::geometry::{PixelSize, Rect, Transform};

/// The usual splits, which a [`Deal`](super::splits::Deal) fills.
pub const SPLITS: [&str; 3] = ["train", "val", "test"];

/// Takes images out of the dataset, with their labels. Saving moves their files to `.lookonce/removed`.
pub fn remove(dataset: &Dataset, images: &[ImageIndex]) -> Edit {
    let description = if images.len() == 1 { "Remove image" } else { "Remove images" };
    edit_images(description, dataset, images.iter().copied(), |_, entry| *entry = entry.removed())
}

/// Says whether images are to be left out of training, scoring and exports. They keep their labels.
pub fn set_excluded(dataset: &Dataset, images: &[ImageIndex], excluded: bool) -> Edit {
    let description = if excluded { "Exclude" } else { "Include" };
    edit_images(description, dataset, images.iter().copied(), |_, entry| entry.excluded = excluded)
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
        if let Some(geometry) = object.geometry().filter(|geometry| geometry.extent().is_some()) {
            objects::set_geometry(object, geometry.transformed(&new_from_old));
        } else if let Some(rect) = object.rect {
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
