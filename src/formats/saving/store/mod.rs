//! Saves one open dataset.

mod conflicts;
mod photos;
mod pictures;
mod places;
mod recovery;

pub use conflicts::Version;
pub use recovery::{EditsSoFar, InterruptedSave};

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{EditRules, Picture, Revision, Rewrite, Writer, check_numbers};
use crate::dataset::problems::Problem;
use crate::dataset::{Dataset, ImageEntry, ImageIndex};
use crate::formats::Format;
use crate::formats::notes::Notes;
use crate::formats::paths::boxes_file_of_mask;
use crate::formats::storage::journal::{self, Entry};
use crate::formats::storage::{
    Baselines, Content, FILES_PER_WRITER, Files, Lock, WRITERS, folder, in_parallel, read_bytes,
};
use crate::formats::syntax::LineIndex;
use crate::support::text::decode;
use crate::{Error, Result};

/// A dataset as it was opened. Objects' records point into the text that its files had then.
pub struct OpenedState {
    pub format: Format,
    pub dataset: Dataset,
    pub label_files: Vec<Arc<Path>>,
    /// The files that name the images of a split, one to a row.
    pub image_lists: Vec<PathBuf>,
    /// Each image's split before the notes had their say.
    pub splits_in_files: Vec<Option<Arc<str>>>,
    pub notes: Notes,
}

/// Writes a dataset's edits to its own files, in their own format.
pub struct Store {
    opened: OpenedState,
    writer: Option<Box<dyn Writer>>,
    rules: EditRules,
    baselines: Baselines,
    lock: Option<Lock>,
    is_narrowed: bool,
    /// The journal that was found on opening, until it has been dealt with.
    interrupted: Option<Files>,
    /// Its entries for files of another dataset with the same root.
    foreign: Vec<Entry>,
    saved: Dataset,
    has_noted: bool,
    has_journal: bool,
    /// The most classes that the dataset has had, while its class lists may still name some that are gone.
    untidy_classes: Option<usize>,
    /// The folders beyond the root that the user has agreed to, and those that the last save lacked.
    allowed: Vec<PathBuf>,
    not_allowed: BTreeSet<PathBuf>,
    /// Whether a save is to fail before it begins, if it lacks the permission to finish.
    checks_permissions: bool,
    /// Safe in the journal, and waiting to be written.
    pending: BTreeMap<PathBuf, Content>,
    /// Not to be written until `conflicts` is settled.
    held: BTreeMap<PathBuf, Content>,
    conflicts: BTreeSet<PathBuf>,
    holds_class_change: bool,
    removed_photos: photos::RemovedPhotos,
}

impl Store {
    pub(in crate::formats) fn new(
        opened: OpenedState,
        writer: Option<Box<dyn Writer>>,
        rules: EditRules,
        mut files: Files,
    ) -> Self {
        Self {
            baselines: Baselines::new(&opened.dataset.root, files.log.get_mut()),
            interrupted: Some(files).filter(|files| !files.journal.is_empty()),
            saved: opened.dataset.clone(),
            opened,
            writer,
            rules,
            lock: None,
            is_narrowed: false,
            foreign: Vec::new(),
            has_noted: false,
            has_journal: false,
            untidy_classes: None,
            allowed: Vec::new(),
            not_allowed: BTreeSet::new(),
            checks_permissions: false,
            pending: BTreeMap::new(),
            held: BTreeMap::new(),
            conflicts: BTreeSet::new(),
            holds_class_change: false,
            removed_photos: Default::default(),
        }
    }

    pub(in crate::formats) fn narrow(&mut self, kept: &[ImageIndex]) {
        self.opened.label_files = kept.iter().map(|&image| self.opened.label_files[image].clone()).collect();
        self.is_narrowed = true;
    }

    fn root(&self) -> &Path {
        &self.opened.dataset.root
    }

    /// Tells whether the files can hold an edit. To be asked before it is made.
    pub fn rules(&self) -> &EditRules {
        &self.rules
    }

    /// Points problems with the objects of the dataset as it was opened to their label files and lines.
    pub(crate) fn place(&self, dataset: &Dataset, problems: &mut [Problem]) {
        let mut lines: FxHashMap<&Path, LineIndex> = FxHashMap::default();
        for problem in problems {
            let Some((image, object)) = problem.image.zip(problem.object) else { continue };
            let Some(file) = self.opened.label_files.get(image).map(|file| &**file) else { continue };
            let text = || decode(file, read_bytes(&self.root().join(file))?.unwrap_or_default());
            let lines = lines.entry(file).or_insert_with(|| LineIndex::new(text().unwrap_or_default().as_bytes()));
            problem.line = dataset.images[image].objects[object].record.map(|start| lines.line_at(start as usize));
            problem.file = file.to_owned();
        }
    }

    /// Claims the dataset for editing. Fails if another window has.
    pub(crate) fn lock(&mut self) -> bool {
        self.lock = self.lock.take().or_else(|| Lock::take(self.root()));
        self.lock.is_some()
    }

    fn claim(&mut self) -> Result<()> {
        self.not_allowed.clear();
        if self.is_narrowed {
            return Err(Error::invalid("only a whole dataset can be saved, and this one is narrowed to a part"));
        }
        folder::check_root(self.root())?;
        if self.lock() { Ok(()) } else { Err(Error::file(self.root(), "is being edited in another window")) }
    }

    /// Gets ready to save: finishes a save that was interrupted, if that is safe, and looks at the large files.
    #[doc(hidden)]
    pub fn prepare(&mut self) -> Result<()> {
        self.claim()?;
        if self.interrupted_save().is_some_and(|save| save.is_in_doubt) {
            let message = "has an interrupted save, and its files may have been restored since; \
                           `lookonce recover` finishes or discards it";
            return Err(Error::file(self.root(), message));
        }
        self.finish_interrupted_save()?;
        self.baselines.verify_large_files();
        Ok(())
    }

    /// Saves the dataset completely. Nothing is written if a file is read-only, has been changed by another program,
    /// or lies in an outside folder that has not been [allowed](Self::allow).
    pub fn save(&mut self, dataset: &Dataset) -> Result<()> {
        self.checks_permissions = true;
        self.record(dataset)?;
        self.write_pending(true, &|| false)?;
        match self.conflicts.first() {
            Some(file) => Err(Error::file(self.root().join(file), "was changed by another program")),
            None => Ok(()),
        }
    }

    /// Makes the dataset's edits safe, all at once, unless there are conflicts.
    #[doc(hidden)]
    pub fn record(&mut self, now: &Dataset) -> Result<()> {
        self.prepare()?;
        check_numbers(&self.saved.classes, &now.classes).map_err(Error::invalid)?;
        if now.images.len() > self.saved.images.len() {
            return Err(Error::invalid(
                "an edit cannot add images: put them in the folder, and open the dataset again",
            ));
        }
        let (old_count, new_count) = (self.saved.classes.len(), now.classes.len());
        if self.untidy_classes.is_some_and(|most| old_count < most.min(new_count)) {
            // A class whose adding was undone must be gone from every file before another gets its number.
            self.write_pending(true, &|| false)?;
        }
        self.name_label_files();
        let OpenedState { format, dataset: opened, label_files, splits_in_files, notes, .. } = &self.opened;
        let revision = Revision { label_files, opened, saved: &self.saved, now };
        let has_other_classes = self.saved.classes != now.classes;
        let has_other_labels = has_other_classes || !revision.changed_since(&self.saved).is_empty();
        let (mut rewrites, pictures) = match &mut self.writer {
            Some(writer) if has_other_labels => {
                (writer.rewrite(&revision, &mut self.baselines)?, writer.redraw(&revision, &self.baselines)?)
            }
            _ => Default::default(),
        };
        let mut pairs = self.saved.images.iter().zip(&now.images).filter(|(old, new)| !Arc::ptr_eq(old, new));
        let marks = |image: &ImageEntry| (image.reviewed, image.unfinished, image.excluded, image.split.clone());
        let has_other_marks = pairs.any(|(old, new)| marks(old) != marks(new));
        let takes_notes = has_other_classes || has_other_marks || has_other_labels && !self.has_noted;
        if takes_notes {
            let mut notes = notes.clone();
            notes.format = Some(*format).filter(|format| format.is_writable()).or(notes.format);
            notes.update(now, &opened.classes, splits_in_files);
            rewrites.push((Notes::path(), Some(notes.into_text().into())));
        }
        rewrites.extend(self.follow_removals(now)?);
        self.submit(rewrites, pictures)?;
        if has_other_classes && !self.class_lists().is_empty() {
            self.untidy_classes = self.untidy_classes.max(Some(old_count.max(new_count)));
        }
        self.holds_class_change |= has_other_classes && !self.conflicts.is_empty();
        self.has_noted |= takes_notes;
        self.saved = now.clone();
        Ok(())
    }

    /// Gives label files to the photos that have been [taken in](Self::take_in).
    fn name_label_files(&mut self) {
        let OpenedState { dataset, label_files, .. } = &mut self.opened;
        if let Some(writer) = self.writer.as_mut().filter(|_| label_files.len() < dataset.images.len()) {
            writer.add_images(dataset, label_files);
        }
    }

    fn class_lists(&self) -> Vec<PathBuf> {
        self.writer.as_ref().map(|writer| writer.class_lists()).unwrap_or_default()
    }

    fn submit(&mut self, rewrites: Vec<Rewrite>, pictures: Vec<Picture>) -> Result<()> {
        let files = rewrites.iter().map(|(file, _)| &**file);
        let files: Vec<_> = files.chain(pictures.iter().map(|(file, _)| &**file)).collect();
        self.check_folders(&files)?;
        let changed = self.baselines.changed_among(files.into_iter())?;
        self.conflicts.extend(changed);
        let content = |(file, patched): Rewrite| (file.clone(), self.baselines.content(&file, patched));
        let pictures = pictures.into_iter().map(|(file, bytes)| (file, Content::of_bytes(bytes)));
        let contents = rewrites.into_iter().map(content).chain(pictures).collect();
        if self.conflicts.is_empty() { self.commit(contents) } else { self.hold(contents) }
    }

    fn commit(&mut self, mut contents: BTreeMap<PathBuf, Content>) -> Result<()> {
        contents.retain(|file, content| {
            self.pending.contains_key(file) || content.fingerprint != self.baselines.expected(file)
        });
        if contents.is_empty() {
            return Ok(());
        }
        let files: Vec<_> = contents.keys().map(PathBuf::as_path).collect();
        self.check_allowed(&files)?;
        if self.checks_permissions {
            let lists = self.class_lists();
            let lists = lists.iter().map(PathBuf::as_path).filter(|_| contents.contains_key(&Notes::path()));
            folder::check_permissions(self.root(), &Vec::from_iter(lists.chain(files)))?;
        }
        let entries =
            in_parallel(&Vec::from_iter(&contents), |(file, content)| Ok(self.baselines.entry(file, content)));
        self.has_journal = true;
        journal::append(self.root(), &entries.into_iter().collect::<Result<Vec<_>>>()?)?;
        self.pending.append(&mut contents);
        Ok(())
    }

    /// Whether edits that are safe have yet to reach their files.
    pub(crate) fn has_pending(&self) -> bool {
        !self.pending.is_empty()
    }

    /// Whether writing them will take more than a moment.
    pub(crate) fn has_slow_pending(&self) -> bool {
        self.pending.len() > FILES_PER_WRITER || self.pending.values().any(Content::is_large)
    }

    /// Brings the files up to date with the journal, stopping early if `is_interrupted`.
    #[doc(hidden)]
    pub fn write_pending(&mut self, include_large: bool, is_interrupted: &(dyn Fn() -> bool + Sync)) -> Result<()> {
        // A row must never use a number that the lists do not yet name.
        let lists: Vec<_> = self.class_lists().into_iter().filter(|list| self.pending.contains_key(list)).collect();
        self.write_files(&lists, &|| false)?;
        if lists.iter().any(|list| self.conflicts.contains(list)) {
            let rows = std::mem::take(&mut self.pending);
            return self.hold(rows);
        }
        self.write_photos_with_masks(is_interrupted)?;
        let due = self.pending.iter().filter(|(_, content)| include_large || !content.is_large());
        let due: Vec<_> = due.map(|(file, _)| file.clone()).collect();
        // Masks that are left have had to give way to a new edit, and their boxes must wait with them.
        if !due.iter().any(|file| boxes_file_of_mask(file).is_some()) {
            self.write_files(&due, is_interrupted)?;
        }
        self.bring_back_photos()?;
        if !self.pending.is_empty() {
            return Ok(());
        }
        if self.has_journal {
            journal::reset(self.root(), &self.foreign)?;
            self.has_journal = false;
        }
        // And a name must not go while a row still uses its number.
        if let Some(writer) =
            self.writer.as_mut().filter(|_| self.untidy_classes.is_some() && self.conflicts.is_empty())
        {
            let lists = writer.tidy_class_lists(&self.saved, &self.opened.label_files)?;
            self.submit(lists, Vec::new())?;
            self.untidy_classes = None;
            return self.write_pending(include_large, is_interrupted);
        }
        Ok(())
    }

    fn write_files(&mut self, due: &[PathBuf], is_interrupted: &(dyn Fn() -> bool + Sync)) -> Result<()> {
        let mut failure = Ok(());
        for batch in due.chunks(WRITERS * FILES_PER_WRITER) {
            self.check_folders(&Vec::from_iter(batch.iter().map(PathBuf::as_path)))?;
            let mut files = Vec::new();
            for file in batch {
                if self.baselines.differs(file)? {
                    self.conflicts.insert(file.clone());
                    let content = self.pending.remove_entry(file);
                    self.hold(content.into_iter().collect())?;
                } else {
                    files.push(file);
                }
            }
            let (root, pending) = (&self.opened.dataset.root, &self.pending);
            let outcomes = in_parallel(&files, |file| pending[*file].write(root, file, is_interrupted));
            for (file, outcome) in files.into_iter().zip(outcomes) {
                match outcome {
                    Ok(()) => self.baselines.set(file, self.pending.remove(file).unwrap_or_default()),
                    Err(Error::Cancelled) => {}
                    Err(error) => failure = Err(error),
                }
            }
            if is_interrupted() {
                break;
            }
        }
        failure
    }

    /// The files that another program has changed since they were read.
    pub(crate) fn changed_elsewhere(&mut self, is_interrupted: &dyn Fn() -> bool) -> Vec<PathBuf> {
        self.baselines.changed_files(is_interrupted)
    }
}
