use std::mem;
use std::sync::Arc;

use super::{Class, ClassIndex, Dataset, ImageEntry, ImageIndex, LabelState, Object};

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
    /// A new entry for one image. An index past the last adds an image.
    Image(ImageIndex, Arc<ImageEntry>),
    /// A new list of classes, in which each keeps its place.
    Classes(Arc<Vec<Class>>),
}

/// What an edit did, for whatever refers to a class or an image.
#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    /// A class was added, or its removal was undone.
    ClassAdded(ClassIndex),
    /// A class that had this name has another.
    ClassRenamed(ClassIndex, String),
    /// A class was deleted or merged away.
    ClassRemoved(ClassIndex),
    /// The adding of a class was undone, so that the next class will have its number.
    ClassDropped(ClassIndex),
    /// An image that had this entry has another. It may have been added or removed.
    Image(ImageIndex, Arc<ImageEntry>),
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
    pub fn apply(self, dataset: &mut Dataset) -> Self {
        self.apply_and_report(dataset).0
    }

    /// Like [`apply`](Self::apply), and tells what changed. Each new object gets an id.
    pub fn apply_and_report(mut self, dataset: &mut Dataset) -> (Self, Vec<Effect>) {
        let mut effects = Vec::new();
        for change in &mut self.changes {
            match change {
                Change::Image(image, entry) => {
                    dataset.images.resize_with(dataset.images.len().max(*image + 1), || entry.removed().into());
                    ImageEntry::give_ids(entry);
                    mem::swap(entry, &mut dataset.images[*image]);
                    effects.push(Effect::Image(*image, entry.clone()));
                }
                Change::Classes(old) => {
                    mem::swap(old, &mut dataset.classes);
                    let count = old.len().max(dataset.classes.len());
                    effects.extend((0..count).filter_map(|at| class_effect(at, old.get(at), dataset.classes.get(at))));
                }
            }
        }
        self.changes.reverse();
        (self, effects)
    }
}

fn class_effect(class: ClassIndex, old: Option<&Class>, new: Option<&Class>) -> Option<Effect> {
    match (old.filter(|old| !old.is_removed()), new) {
        (_, None) => Some(Effect::ClassDropped(class)),
        (None, Some(new)) => (!new.is_removed()).then_some(Effect::ClassAdded(class)),
        (Some(_), Some(new)) if new.is_removed() => Some(Effect::ClassRemoved(class)),
        (Some(old), Some(new)) => (old.name != new.name).then(|| Effect::ClassRenamed(class, old.name.clone())),
    }
}
