//! What each file held when the dataset was opened, and what it should hold now.

use std::ffi::OsString;
use std::fs;
use std::mem;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use base64::prelude::{BASE64_STANDARD, Engine};
use encoding_rs::Encoding;
use rustc_hash::{FxHashMap, FxHashSet};

use super::journal::{Entry, mark};
use super::{Body, Content, Fingerprint, LARGE_FILE, Log, in_parallel, read_bytes};
use crate::Result;
use crate::formats::syntax::PatchedText;
use crate::support::text::decode;

/// The coarsest clock of a common file system.
const CLOCK_STEP: Duration = Duration::from_secs(2);

type LengthAndDate = (u64, SystemTime);

fn length_and_date(path: &Path) -> Option<LengthAndDate> {
    fs::metadata(path).ok().and_then(|metadata| Some((metadata.len(), metadata.modified().ok()?)))
}

/// The files of a dataset as lookonce last saw or left them. Paths are relative to the root.
pub struct Baselines {
    root: PathBuf,
    opened_at: SystemTime,
    /// A file that is not here should not exist.
    expected: FxHashMap<OsString, Fingerprint>,
    /// Of the files that are not UTF-8, and are to stay as they are.
    encodings: FxHashMap<OsString, &'static Encoding>,
    opened_with: FxHashMap<OsString, Option<Arc<String>>>,
    on_disk: FxHashMap<OsString, PatchedText>,
    /// Large files that need not be read again while their length and date stay the same.
    verified: FxHashMap<PathBuf, LengthAndDate>,
    /// Files that the present save has just found to be as expected.
    just_read: FxHashSet<OsString>,
}

impl Baselines {
    /// Takes over what reading the dataset has found.
    pub fn new(root: &Path, log: &mut Log) -> Self {
        let (expected, encodings) = (mem::take(&mut log.seen), mem::take(&mut log.encodings));
        let (opened_with, on_disk, verified, just_read) = Default::default();
        let (root, opened_at) = (root.to_owned(), SystemTime::now());
        Self { root, opened_at, expected, encodings, opened_with, on_disk, verified, just_read }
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

    /// Takes the text of a file from a reader that kept it.
    pub fn remember(&mut self, file: &Path, text: Option<Arc<String>>) {
        if !self.opened_with.contains_key(file.as_os_str()) {
            if let Some(text) = &text {
                self.on_disk.insert(file.into(), PatchedText::unchanged(text.clone()));
            }
            self.opened_with.insert(file.into(), text);
        }
    }

    pub fn expected(&self, file: &Path) -> Option<Fingerprint> {
        self.expected.get(file.as_os_str()).copied()
    }

    /// Whether a file that has been read lies in this folder or under it.
    pub fn has_file_in(&self, folder: &Path) -> bool {
        self.expected.keys().any(|file| Path::new(file).starts_with(folder))
    }

    /// A file's new text, in the encoding that the file has.
    pub fn content(&self, file: &Path, patched: Option<PatchedText>) -> Content {
        Content::new(patched.map(|patched| Body::of(patched, self.encodings.get(file.as_os_str()).copied())))
    }

    /// Whether another program has changed, made or removed the file.
    pub fn differs(&self, file: &Path) -> Result<bool> {
        let path = self.root.join(file);
        let is_verified = self.verified.get(file).is_some_and(|verified| length_and_date(&path) == Some(*verified));
        Ok(!is_verified && Fingerprint::on_disk(&path)? != self.expected(file))
    }

    /// Those of the files that a save relies on which another program has changed.
    pub fn changed_among<'a>(&mut self, files: impl Iterator<Item = &'a Path>) -> Result<Vec<PathBuf>> {
        let just_read = mem::take(&mut self.just_read);
        let doubtful: Vec<_> = files.filter(|file| !just_read.contains(file.as_os_str())).map(Path::to_owned).collect();
        let outcomes = in_parallel(&doubtful, |file| self.differs(file)).into_iter().collect::<Result<Vec<_>>>()?;
        Ok(doubtful.into_iter().zip(outcomes).filter_map(|(file, differs)| differs.then_some(file)).collect())
    }

    /// Every known file that another program has changed or removed.
    pub fn changed_files(&mut self, is_interrupted: &dyn Fn() -> bool) -> Vec<PathBuf> {
        let is_suspect = |(file, Fingerprint(length, _)): &(&OsString, &Fingerprint)| {
            length_and_date(&self.root.join(file))
                .is_none_or(|(now, date)| now != *length || date + CLOCK_STEP >= self.opened_at)
        };
        let suspects = self.expected.iter().take_while(|_| !is_interrupted()).filter(is_suspect);
        let mut files: Vec<_> = suspects.map(|(file, _)| PathBuf::from(file)).collect();
        files.retain(|file| !is_interrupted() && self.differs(file).unwrap_or(false));
        files.sort();
        files
    }

    /// Reads the large files now, so that the first edit need not.
    pub fn verify_large_files(&mut self) {
        let large = self.expected.iter().filter(|(_, Fingerprint(length, _))| *length >= LARGE_FILE);
        for file in large.map(|(file, _)| PathBuf::from(file)).collect::<Vec<_>>() {
            let length_and_date = length_and_date(&self.root.join(&file));
            // A file that cannot be read now is reported by the save that needs it.
            if self.differs(&file) == Ok(false) {
                self.verified.extend(length_and_date.map(|length_and_date| (file, length_and_date)));
            }
        }
    }

    /// Takes whatever the file holds now as what it should hold.
    pub fn accept_disk(&mut self, file: &Path) -> Result<()> {
        let fingerprint = Fingerprint::on_disk(&self.root.join(file))?;
        self.set(file, Content { body: None, fingerprint });
        Ok(())
    }

    /// Notes what a file holds now.
    pub fn set(&mut self, file: &Path, content: Content) {
        self.verified.remove(file);
        if content.is_large() {
            self.verified.extend(length_and_date(&self.root.join(file)).map(|found| (file.to_owned(), found)));
        }
        match content.fingerprint {
            Some(fingerprint) => self.expected.insert(file.into(), fingerprint),
            None => self.expected.remove(file.as_os_str()),
        };
        match content.body {
            Some(Body::Utf8(patched)) => self.on_disk.insert(file.into(), patched),
            _ => self.on_disk.remove(file.as_os_str()),
        };
    }

    /// The journal entry that takes a file from what it holds to `content`.
    pub fn entry(&self, file: &Path, content: &Content) -> Entry {
        let (pieces, bytes) = match &content.body {
            Some(Body::Utf8(patched)) => (patched.relative_to(self.on_disk.get(file.as_os_str())), None),
            Some(Body::Bytes(bytes)) => (Vec::new(), Some(BASE64_STANDARD.encode(bytes))),
            None => (Vec::new(), None),
        };
        let (before, touched) = (self.expected(file), mark(&self.root.join(file)));
        Entry { file: file.to_owned(), before, after: content.fingerprint, pieces, bytes, touched }
    }
}
