//! The edits that a user can make. Each function describes one undoable step and changes nothing itself.

pub mod classes;
pub mod images;
pub mod objects;
pub mod templates;

use std::sync::Arc;

use super::{Change, Dataset, ImageEntry, ImageIndex};

/// The changes that `change` makes to each of `images`.
fn change_images(
    dataset: &Dataset,
    images: impl IntoIterator<Item = ImageIndex>,
    mut change: impl FnMut(ImageIndex, &mut ImageEntry),
) -> Vec<Change> {
    let changed = |image: ImageIndex| {
        let mut entry = ImageEntry::clone(&dataset.images[image]);
        change(image, &mut entry);
        Change::Image(image, Arc::new(entry))
    };
    images.into_iter().map(changed).collect()
}
