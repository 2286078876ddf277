//! What each file held when the dataset was opened, and what it should hold now.

use std::ffi::OsString;
use std::fs;
use std::io::{BufWriter, Write};
use std::mem;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use rustc_hash::{FxHashMap, FxHashSet};

use super::backups;
use super::files::{Fingerprint, decode, read_bytes};
use super::journal::{Entry, remove_if_there};
use super::threads::in_parallel;
use crate::formats::syntax::Draft;
use crate::support::{AtPath, write_atomically_with};
use crate::{Error, Result};

/// A file of this size is too slow to read or write after every edit.
pub const LARGE_FILE: u64 = 4 << 20;
/// The coarsest clock of a common file system.
const CLOCK_STEP: Duration = Duration::from_secs(2);

/// The content of a file, or its absence.
#[derive(Clone, Default)]
pub struct Content {
    pub draft: Option<Draft>,
    pub fingerprint: Option<Fingerprint>,
}

impl Content {
    pub fn new(draft: Option<Draft>) -> Self {
        Self { fingerprint: draft.as_ref().map(|draft| Fingerprint::of(draft.parts())), draft }
    }

    pub fn is_large(&self) -> bool {
        self.fingerprint.is_some_and(|Fingerprint(length, _)| length >= LARGE_FILE)
    }

    /// Replaces a file. A large one is given up, with [`Error::Cancelled`], as soon as `is_interrupted`.
    pub fn write(&self, root: &Path, file: &Path, is_interrupted: &dyn Fn() -> bool) -> Result<()> {
        let path = root.join(file);
        if fs::metadata(&path).is_ok_and(|metadata| metadata.permissions().readonly()) {
            return Err(Error::file(path, "is read-only"));
        }
        backups::keep_original(root, file)?;
        let Some(draft) = &self.draft else { return remove_if_there(&path) };
        write_atomically_with(&path, |output| {
            let (mut output, mut unsynced) = (BufWriter::new(output), 0);
            for chunk in draft.parts().flat_map(|part| part.as_bytes().chunks(LARGE_FILE as usize)) {
                output.write_all(chunk).at(&path)?;
                unsynced += chunk.len() as u64;
                // Syncing as it goes keeps the last sync, which cannot be interrupted, short.
                if unsynced >= LARGE_FILE {
                    output.get_ref().sync_data().at(&path)?;
                    unsynced = 0;
                    if is_interrupted() {
                        return Err(Error::Cancelled);
                    }
                }
            }
            output.flush().at(&path)
        })
    }
}

type Stamp = (u64, SystemTime);

fn stamp(path: &Path) -> Option<Stamp> {
    fs::metadata(path).ok().and_then(|metadata| Some((metadata.len(), metadata.modified().ok()?)))
}

/// The files of a dataset as lookonce last saw or left them. Paths are relative to the root.
pub struct Baselines {
    root: PathBuf,
    opened_at: SystemTime,
    /// A file that is not here should not exist.
    expected: FxHashMap<OsString, Fingerprint>,
    opened_with: FxHashMap<OsString, Option<Arc<String>>>,
    on_disk: FxHashMap<OsString, Draft>,
    /// Large files that need not be read again while their length and date stay the same.
    verified: FxHashMap<PathBuf, Stamp>,
    /// Files that the present save relies on without changing them.
    watched: Vec<PathBuf>,
    /// Files that the present save has just found to be as expected.
    just_read: FxHashSet<OsString>,
}

impl Baselines {
    pub(super) fn new(root: &Path, expected: FxHashMap<OsString, Fingerprint>) -> Self {
        let (opened_with, on_disk, verified, watched, just_read) = Default::default();
        Self {
            root: root.to_owned(),
            opened_at: SystemTime::now(),
            expected,
            opened_with,
            on_disk,
            verified,
            watched,
            just_read,
        }
    }

    /// Reads those of the files whose text is not known yet.
    pub fn load<'a>(&mut self, files: impl Iterator<Item = &'a Path>) -> Result<()> {
        let unread: Vec<_> = files.filter(|file| !self.opened_with.contains_key(file.as_os_str())).collect();
        let read = |file: &&Path| {
            let path = self.root.join(file);
            let bytes = read_bytes(&path)?;
            let is_as_expected = bytes.as_ref().map(|bytes| Fingerprint::of([bytes])) == self.expected(file);
            let text = bytes.filter(|_| is_as_expected).map(|bytes| decode(&path, bytes)).transpose()?;
            Ok((text.map(Arc::new), is_as_expected))
        };
        for (outcome, file) in in_parallel(&unread, read).into_iter().zip(unread) {
            let (text, is_as_expected) = outcome?;
            self.remember(file, text);
            self.just_read.extend(is_as_expected.then(|| file.into()));
        }
        Ok(())
    }

    /// The text that a loaded file was opened with; `None` if it had none, or if that text is gone.
    pub fn of(&self, file: &Path) -> Option<Arc<String>> {
        self.opened_with.get(file.as_os_str()).cloned().flatten()
    }

    /// As [`of`](Self::of), for a file that was not read when the dataset was opened.
    pub fn of_unread(&mut self, file: &Path) -> Result<Option<Arc<String>>> {
        if !self.opened_with.contains_key(file.as_os_str()) {
            self.accept_disk(file)?;
            self.load([file].into_iter())?;
        }
        Ok(self.of(file))
    }

    /// Makes it a conflict, for this save, if another program has changed a file that the save relies on.
    pub fn watch(&mut self, file: &Path) {
        self.watched.push(file.to_owned());
    }

    /// Takes the text of a file from a reader that kept it.
    pub fn remember(&mut self, file: &Path, text: Option<Arc<String>>) {
        if !self.opened_with.contains_key(file.as_os_str()) {
            self.on_disk.extend(text.clone().map(|text| (file.into(), Draft::unchanged(text))));
            self.opened_with.insert(file.into(), text);
        }
    }

    pub(super) fn expected(&self, file: &Path) -> Option<Fingerprint> {
        self.expected.get(file.as_os_str()).copied()
    }

    pub(super) fn last_written(&self, file: &Path) -> Option<Content> {
        self.on_disk.get(file.as_os_str()).map(|draft| Content::new(Some(draft.clone())))
    }

    /// Whether another program has changed, made or removed the file.
    pub(super) fn differs(&self, file: &Path) -> Result<bool> {
        let path = self.root.join(file);
        let is_verified = self.verified.get(file).is_some_and(|verified| stamp(&path) == Some(*verified));
        Ok(!is_verified && Fingerprint::on_disk(&path)? != self.expected(file))
    }

    /// Those of the files that a save changes or watches which another program has changed.
    pub(super) fn changed_among<'a>(&mut self, files: impl Iterator<Item = &'a Path>) -> Result<Vec<PathBuf>> {
        let just_read = mem::take(&mut self.just_read);
        let mut doubtful = mem::take(&mut self.watched);
        doubtful.extend(files.filter(|file| !just_read.contains(file.as_os_str())).map(Path::to_owned));
        let outcomes = in_parallel(&doubtful, |file| self.differs(file)).into_iter().collect::<Result<Vec<_>>>()?;
        Ok(doubtful.into_iter().zip(outcomes).filter_map(|(file, differs)| differs.then_some(file)).collect())
    }

    /// Every known file that another program has changed or removed.
    pub(super) fn changed_files(&mut self, is_interrupted: &dyn Fn() -> bool) -> Vec<PathBuf> {
        let is_suspect = |(file, Fingerprint(length, _)): &(&OsString, &Fingerprint)| {
            stamp(&self.root.join(file)).is_none_or(|(now, date)| now != *length || date + CLOCK_STEP >= self.opened_at)
        };
        let suspects = self.expected.iter().take_while(|_| !is_interrupted()).filter(is_suspect);
        let mut files: Vec<_> = suspects.map(|(file, _)| PathBuf::from(file)).collect();
        files.retain(|file| !is_interrupted() && self.differs(file).unwrap_or(false));
        files.sort();
        files
    }

    /// Reads the large files now, so that the first edit need not.
    pub(super) fn verify_large_files(&mut self) {
        let large = self.expected.iter().filter(|(_, Fingerprint(length, _))| *length >= LARGE_FILE);
        for file in large.map(|(file, _)| PathBuf::from(file)).collect::<Vec<_>>() {
            let stamp = stamp(&self.root.join(&file));
            // A file that cannot be read now is reported by the save that needs it.
            if self.differs(&file) == Ok(false) {
                self.verified.extend(stamp.map(|stamp| (file, stamp)));
            }
        }
    }

    /// Takes whatever the file holds now as what it should hold.
    pub(super) fn accept_disk(&mut self, file: &Path) -> Result<()> {
        let fingerprint = Fingerprint::on_disk(&self.root.join(file))?;
        self.set(file, Content { draft: None, fingerprint });
        Ok(())
    }

    /// Notes what a file holds now.
    pub(super) fn set(&mut self, file: &Path, content: Content) {
        self.verified.remove(file);
        if content.is_large() {
            self.verified.extend(stamp(&self.root.join(file)).map(|stamp| (file.to_owned(), stamp)));
        }
        match content.fingerprint {
            Some(fingerprint) => self.expected.insert(file.into(), fingerprint),
            None => self.expected.remove(file.as_os_str()),
        };
        match content.draft {
            Some(draft) => self.on_disk.insert(file.into(), draft),
            None => self.on_disk.remove(file.as_os_str()),
        };
    }

    /// The journal entry that takes a file from what it holds to `content`.
    pub(super) fn entry(&self, file: &Path, content: &Content) -> Entry {
        let pieces = content
            .draft
            .as_ref()
            .map(|draft| draft.relative_to(self.on_disk.get(file.as_os_str())))
            .unwrap_or_default();
        Entry { file: file.to_owned(), before: self.expected(file), after: content.fingerprint, pieces }
    }
}
