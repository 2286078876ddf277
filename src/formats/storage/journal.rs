//! `.lookonce/journal.jsonl`: changes that are safe but may not have reached their files yet.
//!
//! Each line is one save. A line that a crash cut short is not JSON, and so counts for nothing.

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{Fingerprint, folder, read_bytes};
use crate::formats::paths::{NOTES_FOLDER, boxes_file_of_mask};
use crate::formats::syntax::Piece;
use crate::support::{AtPath, access};
use crate::{Error, Result};

const VERSION: u32 = 2;

#[derive(Serialize, Deserialize)]
struct Save<Entries> {
    version: u32,
    #[serde(default)]
    files: Entries,
}

/// How to get from one content of a file to the next. No fingerprint means no file.
#[derive(Clone, Serialize, Deserialize)]
pub struct Entry {
    #[serde(with = "any_path")]
    pub file: PathBuf,
    pub before: Option<Fingerprint>,
    pub after: Option<Fingerprint>,
    pub pieces: Vec<Piece>,
    /// The whole new content in Base64, in place of `pieces`, if it is not UTF-8.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bytes: Option<String>,
    /// When the file was last touched before the save. Version 1 does not tell.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub touched: Option<[i64; 2]>,
}

/// A time, in seconds and nanoseconds, that changes when a file is put back from a copy, even with its old date.
fn last_touched(path: &Path) -> Option<[i64; 2]> {
    let metadata = fs::metadata(path).ok()?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        Some([metadata.ctime(), metadata.ctime_nsec()])
    }
    #[cfg(not(unix))]
    {
        let time = metadata.created().ok().max(metadata.modified().ok())?.duration_since(std::time::UNIX_EPOCH).ok()?;
        Some([time.as_secs() as i64, time.subsec_nanos().into()])
    }
}

/// That time, for a file that is about to be replaced. Windows does not give it, so there the file gets a date that no
/// backup has.
pub fn mark(path: &Path) -> Option<[i64; 2]> {
    if cfg!(windows)
        && let Ok(file) = fs::File::options().write(true).open(path)
    {
        let _ = file.set_modified(std::time::SystemTime::now());
    }
    last_touched(path)
}

impl Entry {
    /// Whether the file has its old content again, rather than still.
    pub fn is_for_replaced_file(&self, root: &Path) -> bool {
        let path = root.join(&self.file);
        self.before != self.after
            && self.touched.is_some_and(|touched| last_touched(&path) != Some(touched))
            && Fingerprint::on_disk(&path) == Ok(self.before)
    }

    /// The newer content, if `old` is the content that the entry was made for.
    pub fn replay(&self, old: Option<&[u8]>) -> Option<Option<Vec<u8>>> {
        // The picture of a mask is taken away while its boxes are written.
        let is_withdrawn = old.is_none() && boxes_file_of_mask(&self.file).is_some();
        if old.map(|old| Fingerprint::of([old])) != self.before && !is_withdrawn {
            return None;
        }
        let Some(after) = self.after else { return Some(None) };
        if let Some(bytes) = &self.bytes {
            return BASE64_STANDARD.decode(bytes).ok().filter(|bytes| Fingerprint::of([bytes]) == after).map(Some);
        }
        let mut done = 0;
        let parts = self.pieces.iter().map(|piece| match *piece {
            // Kept parts never repeat, so an entry cannot make a file much larger than the two together.
            Piece::Kept(start, end) => old?.get(start..end).filter(|_| std::mem::replace(&mut done, end) <= start),
            Piece::New(ref text) => Some(text.as_bytes()),
        });
        let parts: Vec<_> = parts.collect::<Option<_>>()?;
        (Fingerprint::of(&parts) == after).then(|| Some(parts.concat()))
    }
}

pub fn path() -> PathBuf {
    Path::new(NOTES_FOLDER).join("journal.jsonl")
}

/// The last entry for each file.
pub fn read(root: &Path) -> Result<FxHashMap<PathBuf, Entry>> {
    let path = root.join(path());
    let mut entries = FxHashMap::default();
    for line in read_bytes(&path)?.unwrap_or_default().split(|&byte| byte == b'\n') {
        if serde_json::from_slice::<Save<serde::de::IgnoredAny>>(line).is_ok_and(|save| save.version > VERSION) {
            return Err(Error::file(path, "was written by a newer lookonce; update to open this dataset"));
        }
        let save = serde_json::from_slice::<Save<Vec<Entry>>>(line).into_iter();
        entries.extend(save.flat_map(|save| save.files).map(|entry| (entry.file.clone(), entry)));
    }
    Ok(entries)
}

pub fn append(root: &Path, entries: &[Entry]) -> Result<()> {
    let path = root.join(path());
    folder::make_folder(root, NOTES_FOLDER.as_ref())?;
    let mut file = OpenOptions::new().create(true).append(true).open(&path).at(&path)?;
    access::inherit(&path);
    file.write_all(&line(entries)).and_then(|()| file.sync_data()).at(&path)
}

/// Empties the journal of all but these entries.
pub fn reset(root: &Path, entries: &[Entry]) -> Result<()> {
    if entries.is_empty() {
        folder::remove_if_there(&root.join(path()))
    } else {
        folder::write(root, &path(), &line(entries))
    }
}

fn line(entries: &[Entry]) -> Vec<u8> {
    // The leading line end closes a line that a full disk cut short.
    let mut line = vec![b'\n'];
    serde_json::to_writer(&mut line, &Save { version: VERSION, files: entries }).expect("every key is a string");
    line
}

/// A path as a string with `/` between its parts or, if it is not Unicode, in the system's own form.
mod any_path {
    use std::path::{MAIN_SEPARATOR_STR, Path, PathBuf};

    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use crate::formats::paths::with_slashes;
    use crate::platform::files::NativePath;

    #[derive(Serialize, Deserialize)]
    #[serde(untagged)]
    enum Form {
        Unicode(String),
        Native(NativePath),
    }

    pub fn serialize<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
        let form = if path.to_str().is_some() { Form::Unicode(with_slashes(path)) } else { Form::Native(path.into()) };
        form.serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<PathBuf, D::Error> {
        Ok(match Form::deserialize(deserializer)? {
            Form::Unicode(text) => text.replace('/', MAIN_SEPARATOR_STR).into(),
            Form::Native(native) => native.into(),
        })
    }
}
