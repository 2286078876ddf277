//! Photos that come and go.
//!
//! To other tools a photo without its labels may be one that shows nothing. So a removed photo goes before its labels do,
//! and comes back after them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::Result;
use crate::dataset::{Dataset, ImageEntry, ImageIndex};
use crate::formats::paths::is_embedded;
use crate::formats::saving::image_lists::Namesakes;
use crate::formats::saving::{Rewrite, Store};
use crate::formats::storage::{Content, removed};
use crate::formats::syntax::PatchedText;

#[derive(Default)]
pub(super) struct RemovedPhotos {
    /// Where each lies now.
    places: BTreeMap<ImageIndex, PathBuf>,
    /// Those that have been moved back, until somebody asks.
    returned: Vec<ImageIndex>,
}

impl Store {
    /// Takes note of unlabelled photos that another program has added or deleted, so that saving has nothing to do for them.
    ///
    /// New ones must come in the order of their indices.
    pub(crate) fn take_in(&mut self, photos: Vec<(ImageIndex, Arc<ImageEntry>)>) {
        for (image, entry) in photos {
            match self.saved.images.get_mut(image) {
                Some(saved) => *saved = entry,
                None => {
                    self.opened.splits_in_files.push(entry.split.clone());
                    self.opened.dataset.images.push(entry.clone());
                    self.saved.images.push(entry);
                }
            }
        }
    }

    /// Moves away the photos of the images that `now` has removed, and returns the lists of images if they change.
    pub(super) fn follow_removals(&mut self, now: &Dataset) -> Result<Vec<Rewrite>> {
        let pairs = self.saved.images.iter().zip(&now.images).enumerate();
        let changed: Vec<_> =
            pairs.filter(|(_, (old, new))| old.is_removed() != new.is_removed()).map(|(image, _)| image).collect();
        if changed.is_empty() {
            return Ok(Vec::new());
        }
        let is_leaving = |&image: &ImageIndex| now.images[image].is_removed() && !is_embedded(&now.images[image].path);
        let leaving: Vec<_> =
            changed.into_iter().filter(is_leaving).map(|image| (image, &*now.images[image].path)).collect();
        self.check_movable(leaving.iter().map(|(_, photo)| *photo))?;
        for (image, photo) in leaving {
            if !self.removed_photos.places.contains_key(&image)
                && let Some(place) = removed::take_away(self.root(), photo)?
            {
                self.removed_photos.places.insert(image, place);
            }
        }
        let lists = &self.opened.image_lists;
        for list in lists {
            if self.baselines.expected(list).is_none() {
                self.baselines.accept_disk(list)?;
            }
        }
        self.baselines.load(lists.iter().map(PathBuf::as_path))?;
        let namesakes = Namesakes::of(now);
        let rewrite = |list: &PathBuf| {
            let text = self.baselines.of(list)?;
            Some((list.clone(), Some(PatchedText::new(text.clone(), namesakes.patch(&text)))))
        };
        Ok(lists.iter().filter_map(rewrite).collect())
    }

    /// Moves back the photos whose removal was undone, once their labels are in place.
    pub(super) fn bring_back_photos(&mut self) -> Result<()> {
        // A large file lists many photos, and says nothing of one that it does not list.
        if !self.conflicts.is_empty() || !self.pending.values().all(Content::is_large) {
            return Ok(());
        }
        let Self { saved, removed_photos, .. } = self;
        let due: Vec<_> =
            removed_photos.places.keys().copied().filter(|&image| !saved.images[image].is_removed()).collect();
        for image in due {
            removed::bring_back(&saved.root, &removed_photos.places[&image], &saved.images[image].path)?;
            removed_photos.places.remove(&image);
            removed_photos.returned.push(image);
        }
        Ok(())
    }

    /// The images whose photos have been moved back since the last call.
    pub(crate) fn take_returned(&mut self) -> Vec<ImageIndex> {
        std::mem::take(&mut self.removed_photos.returned)
    }

    /// Moves label files that have no photo to where removed photos go, or moves them back.
    pub(crate) fn set_orphans_aside(&mut self, files: &[PathBuf], aside: bool) -> Result<()> {
        self.prepare()?;
        self.check_movable(files.iter().map(PathBuf::as_path))?;
        let places: BTreeMap<_, _> =
            removed::list(self.root()).into_iter().map(|(place, file)| (file, place)).collect();
        for file in files {
            match places.get(file) {
                _ if aside => drop(removed::take_away(self.root(), file)?),
                Some(place) => removed::bring_back(self.root(), place, file)?,
                None => {}
            }
            self.baselines.accept_disk(file)?;
        }
        Ok(())
    }

    /// Moves back the photos of which the labels stay after all, because another program's version of them has won.
    pub(super) fn keep_disputed_photos(&mut self, keeps_all: bool) -> Result<bool> {
        let is_disputed =
            |image: &ImageIndex, _: &mut _| keeps_all || self.conflicts.contains(&*self.opened.label_files[*image]);
        let disputed: Vec<_> = self.removed_photos.places.extract_if(.., is_disputed).collect();
        for (image, place) in &disputed {
            removed::bring_back(self.root(), place, &self.saved.images[*image].path)?;
        }
        Ok(!disputed.is_empty())
    }

    /// Fails if another photo has the name of a removed one, whose original labels it would get.
    pub(super) fn check_names_are_free(&self) -> Result<()> {
        let content = |file: &Path| std::fs::read(self.root().join(file)).ok();
        for (place, file) in removed::list(self.root()) {
            if content(&file).is_some_and(|present| Some(present) != content(&place)) {
                return Err(crate::Error::file(
                    self.root().join(file),
                    "has the name of a file that was removed; rename it first",
                ));
            }
        }
        Ok(())
    }

    /// Moves back everything that was ever removed.
    pub(super) fn bring_back_all(&mut self) -> Result<()> {
        let all = removed::list(self.root());
        self.check_movable(all.iter().map(|(_, file)| &**file))?;
        all.iter().try_for_each(|(place, file)| removed::bring_back(self.root(), place, file))
    }

    /// Moving a link changes nothing where it leads, so only the folders matter.
    fn check_movable<'a>(&mut self, files: impl Iterator<Item = &'a Path>) -> Result<()> {
        let neighbours: Vec<_> =
            files.map(|file| file.with_added_extension("moved")).chain([removed::folder()]).collect();
        self.check_allowed(&Vec::from_iter(neighbours.iter().map(PathBuf::as_path)))
    }
}
