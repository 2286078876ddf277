//! Saves one open dataset.

mod recovery;

use std::collections::{BTreeMap, BTreeSet};
use std::mem;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::backups::SetAside;
use super::files::{Files, read_bytes};
use super::journal::{self, Entry};
use super::lock::Lock;
use super::threads::{FILES_PER_WRITER, WRITERS, in_parallel};
use super::tracking::{Baselines, Content};
use crate::dataset::problems::Problem;
use crate::dataset::{Dataset, ImageIndex};
use crate::formats::EditRules;
use crate::formats::notes::Notes;
use crate::formats::revision::{Origin, Revision, Rewrite, Writer};
use crate::formats::syntax::LineIndex;
use crate::{Error, Result};

/// Of a change that is held back by a conflict, at most this many further files are set aside.
const MOST_SET_ASIDE: usize = 100;

/// Which of two versions of a file to go on with. The other is kept under `.lookonce/set-aside/`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Version {
    /// The one edited here.
    Mine,
    /// The one that another program left. The dataset must then be opened again.
    Theirs,
}

/// Writes a dataset's edits to its own files, in their own format.
pub struct Store {
    origin: Origin,
    writer: Option<Box<dyn Writer>>,
    rules: EditRules,
    baselines: Baselines,
    lock: Option<Lock>,
    is_narrowed: bool,
    /// The journal that was found on opening, until it has been dealt with.
    unfinished: Option<Files>,
    /// Its entries for files of another dataset with the same root.
    foreign: Vec<Entry>,
    saved: Dataset,
    has_noted: bool,
    has_journal: bool,
    /// Safe in the journal, and waiting to be written.
    pending: BTreeMap<PathBuf, Content>,
    /// Not to be written until `conflicts` is settled.
    held: BTreeMap<PathBuf, Content>,
    conflicts: BTreeSet<PathBuf>,
    holds_class_change: bool,
}

impl Store {
    pub(in crate::formats) fn new(
        origin: Origin,
        writer: Option<Box<dyn Writer>>,
        rules: EditRules,
        mut files: Files,
    ) -> Self {
        Self {
            baselines: Baselines::new(&origin.dataset.root, mem::take(&mut files.log.get_mut().seen)),
            unfinished: Some(files).filter(|files| !files.journal.is_empty()),
            saved: origin.dataset.clone(),
            origin,
            writer,
            rules,
            lock: None,
            is_narrowed: false,
            foreign: Vec::new(),
            has_noted: false,
            has_journal: false,
            pending: BTreeMap::new(),
            held: BTreeMap::new(),
            conflicts: BTreeSet::new(),
            holds_class_change: false,
        }
    }

    pub(in crate::formats) fn narrow(&mut self, kept: &[ImageIndex]) {
        self.origin.label_files = kept.iter().map(|&image| self.origin.label_files[image].clone()).collect();
        self.is_narrowed = true;
    }

    fn root(&self) -> &Path {
        &self.origin.dataset.root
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
            let file = &*self.origin.label_files[image];
            let text = || read_bytes(&self.root().join(file)).ok().flatten().unwrap_or_default();
            let lines = lines.entry(file).or_insert_with(|| LineIndex::new(&text()));
            problem.line = dataset.images[image].objects[object].record.map(|start| lines.line_at(start as usize));
            problem.file = file.to_owned();
        }
    }

    /// Claims the dataset for editing. Fails if another window has.
    pub(crate) fn lock(&mut self) -> bool {
        self.lock = self.lock.take().or_else(|| Lock::take(self.root()));
        self.lock.is_some()
    }

    /// Gets ready to save: finishes a save that was interrupted, and looks at the large files.
    #[doc(hidden)]
    pub fn prepare(&mut self) -> Result<()> {
        if self.is_narrowed {
            return Err(Error::invalid("only a whole dataset can be saved, and this one is narrowed to a part"));
        }
        if !self.lock() {
            return Err(Error::file(self.root(), "is being edited in another window"));
        }
        self.finish_interrupted_save()?;
        self.baselines.verify_large_files();
        Ok(())
    }

    /// Saves the dataset completely. A file that another program has changed is an error, and is left as it is.
    pub fn save(&mut self, dataset: &Dataset) -> Result<()> {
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
        let Origin { format, dataset: opened, label_files, splits_in_files, notes } = &self.origin;
        let revision = Revision { label_files, opened, saved: &self.saved, now };
        let has_other_classes = self.saved.classes != now.classes;
        let has_other_labels = has_other_classes || !revision.changed_since(&self.saved).is_empty();
        let mut rewrites = match &self.writer {
            Some(writer) if has_other_labels => writer.rewrite(&revision, &mut self.baselines)?,
            _ => Vec::new(),
        };
        let mut pairs = self.saved.images.iter().zip(&now.images).filter(|(old, new)| !Arc::ptr_eq(old, new));
        let has_other_marks = pairs
            .any(|(old, new)| (old.reviewed, old.unfinished, &old.split) != (new.reviewed, new.unfinished, &new.split));
        let takes_notes = has_other_classes || has_other_marks || has_other_labels && !self.has_noted;
        if takes_notes {
            let mut notes = notes.clone();
            notes.format = Some(*format).filter(|format| format.is_writable()).or(notes.format);
            notes.update(now, &opened.classes, splits_in_files);
            rewrites.push((Notes::path(), Some(notes.into_text().into())));
        }
        self.submit(rewrites)?;
        self.holds_class_change |= has_other_classes && !self.conflicts.is_empty();
        self.has_noted |= takes_notes;
        self.saved = now.clone();
        Ok(())
    }

    fn submit(&mut self, rewrites: Vec<Rewrite>) -> Result<()> {
        let changed = self.baselines.changed_among(rewrites.iter().map(|(file, _)| &**file))?;
        self.conflicts.extend(changed);
        let contents = rewrites.into_iter().map(|(file, draft)| (file, Content::new(draft))).collect();
        if self.conflicts.is_empty() { self.commit(contents) } else { self.hold(contents) }
    }

    fn commit(&mut self, mut contents: BTreeMap<PathBuf, Content>) -> Result<()> {
        contents.retain(|file, content| {
            self.pending.contains_key(file) || content.fingerprint != self.baselines.expected(file)
        });
        if !contents.is_empty() {
            let entries: Vec<_> = contents.iter().map(|(file, content)| self.baselines.entry(file, content)).collect();
            self.has_journal = true;
            journal::append(self.root(), &entries)?;
            self.pending.append(&mut contents);
        }
        Ok(())
    }

    fn hold(&mut self, mut contents: BTreeMap<PathBuf, Content>) -> Result<()> {
        let aside = SetAside::new(self.root());
        let kept = contents
            .iter()
            .enumerate()
            .filter(|(index, (file, _))| *index < MOST_SET_ASIDE || self.conflicts.contains(*file));
        let mut drafts = kept.filter_map(|(_, (file, content))| Some((file, content.draft.as_ref()?)));
        let outcome =
            drafts.try_for_each(|(file, draft)| aside.keep(file, "mine", draft.parts().collect::<String>().as_bytes()));
        self.held.append(&mut contents);
        outcome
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
        let due = self.pending.iter().filter(|(_, content)| include_large || !content.is_large());
        let due: Vec<_> = due.map(|(file, _)| file.clone()).collect();
        let mut failure = Ok(());
        for batch in due.chunks(WRITERS * FILES_PER_WRITER) {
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
            let (root, pending) = (&self.origin.dataset.root, &self.pending);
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
        if self.has_journal && self.pending.is_empty() {
            journal::reset(self.root(), &self.foreign)?;
            self.has_journal = false;
        }
        failure
    }

    /// The files that were edited both here and by another program. Nothing more is written until that is settled.
    pub(crate) fn conflicts(&self) -> &BTreeSet<PathBuf> {
        &self.conflicts
    }

    pub(crate) fn settle(&mut self, version: Version) -> Result<()> {
        let aside = SetAside::new(self.root());
        let mut contents = self.held.clone();
        for file in &self.conflicts {
            if version == Version::Theirs {
                contents.remove(file);
                continue;
            }
            if let Some(theirs) = read_bytes(&self.origin.dataset.root.join(file))? {
                aside.keep(file, "theirs", &theirs)?;
            }
            if !contents.contains_key(file) {
                contents.extend(self.baselines.last_written(file).map(|content| (file.clone(), content)));
            }
            self.baselines.accept_disk(file)?;
        }
        // Labels that go with other classes than the files have would get a wrong meaning.
        let is_separable = !self.holds_class_change && self.conflicts.iter().all(|file| self.held.contains_key(file));
        if version == Version::Mine || is_separable {
            self.commit(contents)?;
        }
        (self.held, self.conflicts, self.holds_class_change) = Default::default();
        Ok(())
    }

    /// The files that another program has changed since they were read.
    pub(crate) fn changed_elsewhere(&mut self, is_interrupted: &dyn Fn() -> bool) -> Vec<PathBuf> {
        self.baselines.changed_files(is_interrupted)
    }
}
