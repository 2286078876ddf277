//! Reading a dataset's files, and remembering what each held.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::File;
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};

use encoding_rs::{Encoding, UTF_8};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::journal::{self, Entry};
use crate::dataset::problems::{Problem, ProblemKind};
use crate::support::AtPath;
use crate::support::text::{decode, encoding_of};
use crate::{Error, Result};

const LARGEST_FILE: u64 = 2 << 30;

/// The length and CRC-32 of a file's content.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fingerprint(pub u64, pub u32);

impl Fingerprint {
    pub fn of<T: AsRef<[u8]>>(parts: impl IntoIterator<Item = T>) -> Self {
        let (mut length, mut hasher) = (0, crc32fast::Hasher::new());
        for part in parts {
            length += part.as_ref().len() as u64;
            hasher.update(part.as_ref());
        }
        Self(length, hasher.finalize())
    }

    /// `None` if there is no such file.
    pub fn on_disk(path: &Path) -> Result<Option<Self>> {
        Ok(read_bytes(path)?.map(|bytes| Self::of([bytes])))
    }
}

/// `None` if there is no such file.
pub fn read_bytes(path: &Path) -> Result<Option<Vec<u8>>> {
    let file = match File::open(path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => return Ok(None),
        other => other.at(path)?,
    };
    let length = file.metadata().at(path)?.len();
    let mut bytes = Vec::new();
    if length <= LARGEST_FILE {
        bytes.reserve_exact(length as usize + 1);
        file.take(LARGEST_FILE + 1).read_to_end(&mut bytes).at(path)?;
    }
    if length.max(bytes.len() as u64) > LARGEST_FILE {
        return Err(Error::file(path, "is larger than 2 GiB, the limit for one label file"));
    }
    Ok(Some(bytes))
}

/// The files of one dataset, as they would be had the last save finished. Paths are relative to the root.
pub struct Files {
    root: PathBuf,
    pub journal: FxHashMap<PathBuf, Entry>,
    /// Whether the journal is about files that have since been put back from a copy. They are then read as they are.
    pub is_restored: bool,
    pub log: Mutex<Log>,
}

/// What was found in the files that were read.
#[derive(Default)]
pub struct Log {
    pub seen: FxHashMap<OsString, Fingerprint>,
    /// Of the files that are not UTF-8.
    pub encodings: FxHashMap<OsString, &'static Encoding>,
    /// Files that the journal has newer content for.
    pub behind: BTreeSet<PathBuf>,
    /// Files that were changed by another program after the journal was written.
    pub diverged: BTreeSet<PathBuf>,
}

impl Files {
    pub fn new(root: &Path) -> Result<Self> {
        let journal = journal::read(root)?;
        let is_restored = journal.values().any(|entry| entry.is_for_replaced_file(root));
        Ok(Self { root: root.to_owned(), journal, is_restored, log: Mutex::default() })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The text of a file; `None` if there is no such file.
    pub fn read(&self, file: &Path) -> Result<Option<String>> {
        let Some(bytes) = self.read_raw(file)? else { return Ok(None) };
        let encoding = encoding_of(&bytes);
        if encoding != UTF_8 {
            self.log.lock().encodings.insert(file.into(), encoding);
        }
        decode(&self.root.join(file), bytes).map(Some)
    }

    /// Whether a file is there, or is one that the journal is about.
    pub fn has(&self, file: &Path) -> bool {
        self.journal.contains_key(file) || self.root.join(file).exists()
    }

    /// As [`read`](Self::read), for a file that is not text.
    pub fn read_raw(&self, file: &Path) -> Result<Option<Vec<u8>>> {
        let mut bytes = read_bytes(&self.root.join(file))?;
        let mut fingerprint = bytes.as_ref().map(|bytes| Fingerprint::of([bytes]));
        if let Some(entry) = self.journal.get(file).filter(|entry| entry.after != fingerprint) {
            let newer = entry.replay(bytes.as_deref());
            let mut log = self.log.lock();
            let list = if newer.is_some() { &mut log.behind } else { &mut log.diverged };
            list.insert(file.to_owned());
            if let Some(newer) = newer.filter(|_| !self.is_restored) {
                (bytes, fingerprint) = (newer, entry.after);
            }
        }
        if let Some(fingerprint) = fingerprint {
            self.log.lock().seen.insert(file.into(), fingerprint);
        }
        Ok(bytes)
    }

    /// The files that so far exist only in the journal.
    pub fn unwritten(&self) -> impl Iterator<Item = &Path> {
        let created = self.journal.values().filter(|entry| entry.before.is_none() && entry.after.is_some());
        created.map(|entry| entry.file.as_path()).filter(|file| !self.root.join(file).exists())
    }

    pub fn problems(&self) -> Vec<Problem> {
        let log = self.log.lock();
        let message = "was changed by another program after an interrupted save, whose edits are kept in .lookonce/";
        let mut problems: Vec<_> =
            log.diverged.iter().map(|file| Problem::new(ProblemKind::OddRecord, file, message)).collect();
        if !log.behind.is_empty() {
            let fate = match self.is_restored {
                true => "Files have been restored or touched since, so its edits are left out here",
                false => "Its edits are counted here, but other tools do not see them",
            };
            let message = format!(
                "an interrupted save is pending in this journal (files not yet written: {}). {fate}; \
                 `lookonce recover` finishes or discards it",
                log.behind.len()
            );
            problems.insert(0, Problem::new(ProblemKind::InterruptedSave, journal::path(), message));
        }
        problems
    }
}
