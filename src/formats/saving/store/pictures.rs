//! Saving masks that are pictures of their own, and that go with a label file's rows by their numbers.
//!
//! These files cannot change at once. So the pictures that are to change are taken away, then the rows are written, and
//! then the pictures. A box may lack its mask meanwhile, but never has another's, or one from another place.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::Result;
use crate::formats::paths::boxes_file_of_mask;
use crate::formats::saving::Store;
use crate::formats::storage::{Content, FILES_PER_WRITER, folder, in_parallel};

/// The label file that a file is, or that it is a mask of.
pub(super) fn owner_of(file: &Path) -> PathBuf {
    boxes_file_of_mask(file).unwrap_or_else(|| file.to_owned())
}

impl Store {
    /// Writes the pending pictures and their label files, a few photos at a time.
    pub(super) fn write_photos_with_masks(&mut self, is_interrupted: &dyn Fn() -> bool) -> Result<()> {
        let mut photos: BTreeMap<PathBuf, Vec<PathBuf>> = BTreeMap::new();
        for (file, owner) in self.pending.keys().filter_map(|file| Some((file, boxes_file_of_mask(file)?))) {
            photos.entry(owner).or_default().push(file.clone());
        }
        for batch in Vec::from_iter(photos).chunks(FILES_PER_WRITER) {
            let (mut rows, mut pictures, mut stale) = (Vec::new(), Vec::new(), Vec::new());
            for (owner, masks) in batch {
                let all: Vec<_> =
                    masks.iter().chain(Some(owner).filter(|file| self.pending.contains_key(*file))).collect();
                self.check_folders(&[owner])?;
                let changed = self.baselines.changed_among(all.iter().map(|file| file.as_path()))?;
                if !changed.is_empty() {
                    self.conflicts.extend(changed);
                    let contents = all.into_iter().filter_map(|file| self.pending.remove_entry(file)).collect();
                    self.hold(contents)?;
                    continue;
                }
                // A picture must not be taken away if the rest cannot follow.
                all.iter().try_for_each(|file| folder::check_writable(&self.root().join(file)))?;
                if self.pending.contains_key(owner) {
                    rows.push(owner.clone());
                    stale.extend(masks.iter().filter(|file| self.baselines.expected(file).is_some()));
                }
                pictures.extend(masks.iter().cloned());
            }
            let root = self.root();
            let outcomes = in_parallel(&stale, |file| Content::default().write(root, file, &|| false));
            for (file, _) in stale.into_iter().zip(&outcomes).filter(|(_, outcome)| outcome.is_ok()) {
                self.baselines.set(file, Content::default());
            }
            outcomes.into_iter().collect::<Result<()>>()?;
            self.write_files(&rows, &|| false)?;
            let (held, pictures): (Vec<_>, _) =
                pictures.into_iter().partition(|file| self.conflicts.contains(&owner_of(file)));
            let held = held.iter().filter_map(|file| self.pending.remove_entry(file)).collect();
            self.hold(held)?;
            self.write_files(&pictures, &|| false)?;
            if is_interrupted() {
                break;
            }
        }
        Ok(())
    }
}
