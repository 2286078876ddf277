//! Labels that are for another size than their photo has.
//!
//! Labels in fractions follow the photo. Labels in pixels keep their numbers until the user scales them, because the
//! stated size may be all that is wrong.

use std::sync::Arc;

use super::{Messages, OpenDataset};
use crate::dataset::editing::{images, objects};
use crate::dataset::{Change, Edit, ImageIndex, Object};
use crate::geometry::PixelSize;

impl OpenDataset {
    /// The size of an image's photo, as far as it is known without reading it.
    pub fn photo_size(&self, image: ImageIndex) -> Option<PixelSize> {
        self.photos.sizes.get(&image).copied().or(self.dataset.images[image].size)
    }

    /// Takes note of the size that a photo was decoded at.
    pub(super) fn set_photo_size(&mut self, image: ImageIndex, size: PixelSize) {
        self.photos.sizes.insert(image, size);
        self.fit_fractions();
    }

    /// Puts labels that are saved in fractions into their photos' present pixels. It is no edit: no file changes.
    pub(super) fn fit_fractions(&mut self) {
        if self.files.as_ref().is_none_or(|files| !files.format.capabilities().is_in_fractions) {
            return;
        }
        for (&image, &size) in &self.photos.sizes {
            let entry = &mut self.dataset.images[image];
            if entry.size.is_some_and(|old| old != size) {
                images::scale_labels(Arc::make_mut(entry), size);
                self.revision += 1;
            }
        }
    }

    /// Makes an edit that places something on a photo state that photo's size, so that every tool finds it there.
    pub(super) fn state_photo_sizes(&self, edit: &mut Edit, messages: &Messages) {
        for change in &mut edit.changes {
            let Change::Image(image, new) = change else { continue };
            let Some(&size) = self.photos.sizes.get(image).filter(|&&size| new.size != Some(size)) else { continue };
            let old = &self.dataset.images[*image].objects;
            if new.objects.iter().all(|new| old.iter().any(|old| lies_within(new, old))) {
                continue;
            }
            if new.size.is_some() && !old.is_empty() {
                messages.note("The labels now state the photo's size, and stay where you see them.");
            }
            Arc::make_mut(new).size = Some(size);
        }
    }
}

/// Whether `new` has no box or point that `old` lacks. A change of class may reorder or drop points.
fn lies_within(new: &Object, old: &Object) -> bool {
    new.rect == old.rect && objects::placed(new).all(|(_, point)| old.landmarks.contains(&point))
}
