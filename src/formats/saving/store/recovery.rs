//! Finishing a save that was interrupted, and going back to the original files.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::pictures::owner_of;
use crate::Result;
use crate::dataset::Class;
use crate::formats::paths::boxes_file_of_mask;
use crate::formats::saving::Store;
use crate::formats::storage::backups::{self, SetAside};
use crate::formats::storage::journal::{self, Entry};
use crate::formats::storage::removed;
use crate::formats::storage::{Content, folder, in_parallel, read_bytes};
use crate::support::has_extension;

/// A save that a crash or a failure kept from some of its files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InterruptedSave {
    /// How many files lack its edits.
    pub files: usize,
    /// Whether they may have been restored from a backup since. Nothing is saved until the user has decided.
    pub is_in_doubt: bool,
}

/// What lookonce has done to a dataset's files.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct EditsSoFar {
    /// How many it has changed or made.
    pub files: usize,
    /// The labelled images and the objects in the files that it has changed.
    pub in_changed_files: [usize; 2],
    /// The same in those that it has made.
    pub in_new_files: [usize; 2],
    /// How many photos and label files the user has removed.
    pub removed: usize,
    /// When the first was changed, if the file system tells.
    pub since: Option<std::time::SystemTime>,
}

impl Store {
    /// The one that was found on opening, until it is finished or discarded.
    pub fn interrupted_save(&self) -> Option<InterruptedSave> {
        let files = self.interrupted.as_ref()?;
        let behind = &files.log.lock().behind;
        let is_undated = |file: &PathBuf| files.journal[file].before.is_some() && files.journal[file].touched.is_none();
        let is_in_doubt = files.is_restored || behind.iter().any(is_undated);
        (!behind.is_empty()).then_some(InterruptedSave { files: behind.len(), is_in_doubt })
    }

    /// Writes the edits of the interrupted save. If that was in doubt, the dataset must then be opened again.
    pub fn finish_interrupted_save(&mut self) -> Result<()> {
        // Only files that a reader asked for are written, so a journal cannot reach anything but labels.
        let Some(behind) = self.interrupted.as_ref().map(|files| files.log.lock().behind.clone()) else {
            return Ok(());
        };
        let behind: Vec<_> = behind.iter().map(PathBuf::as_path).collect();
        self.claim()?;
        self.check_allowed(&behind)?;
        let (Some(files), root, class_lists) = (&self.interrupted, self.root(), self.class_lists()) else {
            return Ok(());
        };
        let recover = |file: &&Path| match files.journal[*file].replay(read_bytes(&root.join(file))?.as_deref()) {
            Some(newer) => Content::of_bytes(newer).write(root, file, &|| false),
            None => Ok(()),
        };
        let (lists, labels): (Vec<_>, Vec<_>) =
            behind.iter().partition(|file| class_lists.contains(&file.to_path_buf()));
        let (pictures, labels): (Vec<&Path>, Vec<_>) =
            labels.into_iter().partition(|file: &&Path| boxes_file_of_mask(file).is_some());
        // In the order of any save, so that a second crash does no harm either.
        for picture in &pictures {
            Content::default().write(root, picture, &|| false)?;
        }
        for turn in [lists, labels, pictures] {
            in_parallel(&turn, recover).into_iter().collect::<Result<()>>()?;
        }
        for folder in folder::folders_of(&behind) {
            backups::remove_temporary_files(&root.join(folder));
        }
        let has_lost_edits = !files.log.lock().diverged.is_empty();
        if !class_lists.is_empty() && self.saved.classes.iter().any(Class::is_removed) {
            self.untidy_classes = Some(self.saved.classes.len());
        }
        self.end_interrupted_save(has_lost_edits)
    }

    /// Leaves the files as they are, and sets the journal aside. The dataset must then be opened again.
    pub fn discard_interrupted_save(&mut self) -> Result<()> {
        self.claim()?;
        self.check_allowed(&[])?;
        self.end_interrupted_save(true)
    }

    fn end_interrupted_save(&mut self, sets_aside: bool) -> Result<()> {
        let Some(files) = &self.interrupted else { return Ok(()) };
        let (root, log) = (files.root(), files.log.lock());
        if sets_aside {
            let text = read_bytes(&root.join(journal::path()))?.unwrap_or_default();
            SetAside::new(root).keep(Path::new("journal.jsonl"), "mine", &text)?;
        }
        let is_own = |file: &Path| self.baselines.expected(file).is_some() || log.behind.contains(file);
        let is_foreign = |entry: &&Entry| !is_own(&entry.file) && entry.after.is_some();
        self.foreign = files.journal.values().filter(is_foreign).cloned().collect();
        journal::reset(root, &self.foreign)?;
        drop(log);
        self.interrupted = None;
        Ok(())
    }

    /// Puts each edited label file back as it was before its first edit, and sets its present content aside.
    /// Removed photos come back too.
    /// Returns how many there were. The dataset must then be opened again.
    pub fn restore_originals(&mut self) -> Result<usize> {
        self.prepare()?;
        self.write_pending(true, &|| false)?;
        self.check_names_are_free()?;
        let (root, class_lists, originals) = (self.root().to_owned(), self.class_lists(), self.originals());
        let restored: Vec<_> = originals.iter().map(|(file, _)| &**file).collect();
        self.check_allowed(&restored)?;
        let aside = SetAside::new(&root);
        let read = |(file, copy): &(PathBuf, Option<PathBuf>)| {
            if let Some(present) = read_bytes(&root.join(file))? {
                aside.keep(file, "mine", &present)?;
            }
            Ok((file.clone(), Content::of_bytes(copy.as_deref().map(read_bytes).transpose()?.flatten())))
        };
        let contents = in_parallel(&originals, read).into_iter().collect::<Result<Vec<_>>>()?;
        for file in &restored {
            self.baselines.accept_disk(file)?;
        }
        self.forget_edits(&restored.into_iter().collect())?;
        // Until the last row is back, the lists name both the classes that were removed and those that were added.
        let (lists, labels): (BTreeMap<_, _>, _) =
            contents.into_iter().partition(|(file, _)| class_lists.contains(file));
        for turn in [labels, lists] {
            self.commit(turn)?;
            self.write_pending(true, &|| false)?;
        }
        self.bring_back_all()?;
        Ok(originals.len())
    }

    /// Each file that has been edited, with the copy of its original if it had one.
    fn originals(&self) -> Vec<(PathBuf, Option<PathBuf>)> {
        let class_lists = self.class_lists();
        let mut originals = backups::list_originals(self.root());
        // As with the journal, only this dataset's own files can be reached.
        let own: BTreeSet<_> = self.opened.label_files.iter().map(|file| &**file).collect();
        // Rows must go back together with the lists that name their numbers, even those that no image here has.
        let is_rows = |file: &Path| !class_lists.is_empty() && has_extension(file, &["txt"]) && !file.starts_with("..");
        originals.retain(|(file, _)| {
            self.baselines.expected(file).is_some()
                || own.contains(&*owner_of(file))
                || is_rows(file)
                || self.opened.image_lists.contains(file)
        });
        originals
    }

    /// What [`restore_originals`](Self::restore_originals) would take back.
    pub(crate) fn edits_so_far(&self) -> EditsSoFar {
        let originals: BTreeMap<_, _> = self.originals().into_iter().collect();
        let since = self.root().join(backups::originals()).metadata().and_then(|folder| folder.created()).ok();
        let mut edits = EditsSoFar {
            files: originals.len(),
            removed: removed::list(self.root()).len(),
            since,
            ..Default::default()
        };
        for (entry, file) in
            self.saved.images.iter().zip(&self.opened.label_files).filter(|(entry, _)| entry.is_labelled())
        {
            let Some(original) = originals.get(&**file) else { continue };
            let [images, objects] =
                if original.is_some() { &mut edits.in_changed_files } else { &mut edits.in_new_files };
            (*images, *objects) = (*images + 1, *objects + entry.objects.len());
        }
        edits
    }

    /// Brings back the removed classes, and clears marks that were about the edits rather than the labels that return.
    fn forget_edits(&mut self, restored: &BTreeSet<&Path>) -> Result<()> {
        let mut dataset = self.saved.clone();
        for class in Arc::make_mut(&mut dataset.classes) {
            if let Some(removal) = class.removal.take() {
                class.name = removal.name;
            }
        }
        for (image, file) in dataset.images.iter_mut().zip(&self.opened.label_files) {
            if image.unfinished && restored.contains(&**file) {
                Arc::make_mut(image).unfinished = false;
            }
        }
        self.record(&dataset)?;
        self.write_pending(true, &|| false)
    }
}
