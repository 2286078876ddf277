//! Keeps images whose labels may be incomplete from passing for complete ones.

use std::collections::HashMap;
use std::sync::Arc;

use super::proposals::Proposals;
use crate::dataset::{Change, Class, Dataset, Edit, Effect, ImageEntry, ImageIndex, Object};

/// Adds to each edit what follows from it for an image's state and its [`unfinished`](ImageEntry::unfinished) mark,
/// so that these are saved and undone with it.
#[derive(Default)]
pub struct Completeness {
    before_first_object: HashMap<ImageIndex, Arc<ImageEntry>>,
}

impl Completeness {
    pub fn follow(&mut self, effect: &Effect, dataset: &Dataset) {
        if let Effect::Image(image, before) = effect
            && before.objects.is_empty()
            && !dataset.images[*image].objects.is_empty()
        {
            self.before_first_object.insert(*image, before.clone());
        }
    }

    /// An image that loses its last object goes back to what it was before its first. If the objects came from its
    /// label file, the file stays, and the image is unfinished until the user says that it is empty.
    pub fn follow_objects(&self, dataset: &Dataset, edit: &mut Edit) {
        // Whoever deletes a class is told how many images will then count as empty.
        let removed = |classes: &[Class]| classes.iter().filter(|class| class.is_removed()).count();
        let removes = |new: &[Class]| removed(new) > removed(&dataset.classes);
        if edit.changes.iter().any(|change| matches!(change, Change::Classes(new) if removes(new))) {
            return;
        }
        for change in &mut edit.changes {
            let Change::Image(image, new) = change else { continue };
            let Some(old) = dataset.images.get(*image).filter(|old| !new.is_removed() && !old.is_removed()) else {
                continue;
            };
            if old.objects.is_empty() && !new.objects.is_empty() {
                // The mark of an image that was waiting to be confirmed as empty goes. One that the edit sets stays.
                Arc::make_mut(new).unfinished &= !old.unfinished;
            } else if new.objects.is_empty() && !old.objects.is_empty() {
                let (before, new) = (self.before_first_object.get(image), Arc::make_mut(new));
                (new.state, new.reviewed, new.unfinished) = before
                    .map_or((new.state, false, true), |before| (before.state, before.reviewed, before.unfinished));
            }
        }
    }

    /// The image on screen is unfinished from when the user begins on its proposals until none is left open.
    pub fn follow_proposals(
        dataset: &Dataset,
        image: ImageIndex,
        edit: &mut Edit,
        proposals: &Proposals,
        rejected: &[Object],
    ) {
        let old = &dataset.images[image];
        let new = edit.changes.iter_mut().find_map(|change| match change {
            Change::Image(changed, new) if *changed == image => Some(new),
            _ => None,
        });
        let entry = new.as_deref().unwrap_or(old);
        let (before, after) = (proposals.count_open(image, old, &[]), proposals.count_open(image, entry, rejected));
        let has_begun = entry.objects.len() > old.objects.len() && (old.objects.is_empty() || after < before);
        let unfinished = if after == 0 { entry.unfinished && before == 0 } else { entry.unfinished || has_begun };
        if unfinished != entry.unfinished && !entry.objects.is_empty() {
            let marked = Arc::new(ImageEntry { unfinished, ..ImageEntry::clone(entry) });
            match new {
                Some(new) => *new = marked,
                None => edit.changes.push(Change::Image(image, marked)),
            }
        }
    }
}
