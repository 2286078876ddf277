use std::mem;
use std::sync::Arc;

use super::{Class, Dataset, ImageEntry, ImageIndex, LabelState, Object};

/// One undoable step. Applying it yields the edit that takes it back.
#[derive(Clone, Debug, PartialEq)]
pub struct Edit {
    /// What the step does, for "Undo …": "Move box".
    pub description: String,
    /// Made in this order.
    pub changes: Vec<Change>,
}

/// The replacement of one part of a dataset.
#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    /// A new entry for one image.
    Image(ImageIndex, Arc<ImageEntry>),
    /// A new list of classes, in which each keeps its place.
    Classes(Arc<Vec<Class>>),
}

impl Edit {
    /// The edit that `change` makes to one image's objects. The image counts as labelled afterwards.
    pub fn objects(
        description: impl Into<String>,
        dataset: &Dataset,
        image: ImageIndex,
        change: impl FnOnce(&mut Vec<Object>),
    ) -> Self {
        let mut entry = ImageEntry { state: LabelState::Labelled, ..ImageEntry::clone(&dataset.images[image]) };
        change(&mut entry.objects);
        Self { description: description.into(), changes: vec![Change::Image(image, Arc::new(entry))] }
    }

    /// Changes the dataset and returns the inverse edit.
    pub fn apply(mut self, dataset: &mut Dataset) -> Self {
        for change in &mut self.changes {
            match change {
                Change::Image(image, entry) => mem::swap(entry, &mut dataset.images[*image]),
                Change::Classes(classes) => mem::swap(classes, &mut dataset.classes),
            }
        }
        self.changes.reverse();
        self
    }
}
