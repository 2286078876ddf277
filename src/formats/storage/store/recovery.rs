//! Finishing a save that was interrupted, and going back to the original files.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Store;
use crate::Result;
use crate::formats::Format;
use crate::formats::discovery::names::{folder_of, has_extension};
use crate::formats::storage::backups::{self, SetAside};
use crate::formats::storage::files::{decode, read_bytes};
use crate::formats::storage::journal::{self, Entry};
use crate::formats::storage::threads::in_parallel;
use crate::formats::storage::tracking::Content;
use crate::formats::syntax::Draft;

impl Store {
    pub(super) fn finish_interrupted_save(&mut self) -> Result<()> {
        let Some(files) = &self.unfinished else { return Ok(()) };
        let (root, log) = (files.root(), files.log.lock());
        // Only files that a reader asked for are written, so a journal cannot reach anything but labels.
        let recover = |file: &PathBuf| {
            let path = root.join(file);
            let Some(newer) = files.journal[file].replay(read_bytes(&path)?.as_deref()) else { return Ok(()) };
            let draft = newer.map(|bytes| decode(&path, bytes)).transpose()?.map(Draft::from);
            Content::new(draft).write(root, file, &|| false)
        };
        in_parallel(&log.behind, recover).into_iter().collect::<Result<()>>()?;
        let touched: BTreeSet<_> = log.behind.iter().map(|file| root.join(folder_of(file))).collect();
        touched.iter().for_each(|folder| backups::remove_temporary_files(folder));
        if !log.diverged.is_empty() {
            let text = read_bytes(&root.join(journal::path()))?.unwrap_or_default();
            SetAside::new(root).keep(Path::new("journal.jsonl"), "mine", &text)?;
        }
        let is_foreign = |entry: &&Entry| self.baselines.expected(&entry.file).is_none() && entry.after.is_some();
        self.foreign = files.journal.values().filter(is_foreign).cloned().collect();
        journal::reset(root, &self.foreign)?;
        drop(log);
        self.unfinished = None;
        Ok(())
    }

    /// Puts each edited label file back as it was before its first edit, and sets its present content aside.
    /// Returns how many there were. The dataset must then be opened again.
    pub fn restore_originals(&mut self) -> Result<usize> {
        self.prepare()?;
        self.write_pending(true, &|| false)?;
        let root = self.root().to_owned();
        let mut originals = backups::list_originals(&root);
        // As with the journal, only this dataset's own files can be reached.
        let own: BTreeSet<_> = self.origin.label_files.iter().map(|file| &**file).collect();
        // YOLO's rows must go back together with its names, even those that no image here has.
        let is_rows = |file: &Path| {
            self.origin.format == Format::Yolo && has_extension(file, &["txt"]) && !file.starts_with("..")
        };
        originals.retain(|(file, _)| self.baselines.expected(file).is_some() || own.contains(&**file) || is_rows(file));
        self.clear_unfinished_marks(&originals.iter().map(|(file, _)| &**file).collect())?;
        let aside = SetAside::new(&root);
        let read = |(file, copy): &(PathBuf, Option<PathBuf>)| {
            if let Some(present) = read_bytes(&root.join(file))? {
                aside.keep(file, "mine", &present)?;
            }
            let text = copy.as_ref().map(|copy| decode(copy, read_bytes(copy)?.unwrap_or_default())).transpose()?;
            Ok((file.clone(), Content::new(text.map(Draft::from))))
        };
        let contents: BTreeMap<_, _> = in_parallel(&originals, read).into_iter().collect::<Result<_>>()?;
        contents.keys().try_for_each(|file| self.baselines.accept_disk(file))?;
        self.commit(contents)?;
        self.write_pending(true, &|| false)?;
        Ok(originals.len())
    }

    /// The marks were about the edits, not about the labels that come back.
    fn clear_unfinished_marks(&mut self, restored: &BTreeSet<&Path>) -> Result<()> {
        let mut dataset = self.saved.clone();
        for (image, file) in dataset.images.iter_mut().zip(&self.origin.label_files) {
            if image.unfinished && restored.contains(&**file) {
                Arc::make_mut(image).unfinished = false;
            }
        }
        self.record(&dataset)
    }
}
