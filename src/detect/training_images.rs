//! Which image files a model learned from, in a form that does not reveal them.

use std::collections::{BTreeSet, HashMap};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::SystemTime;

use parking_lot::Mutex;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::platform::{IS_BROWSER, files};
use crate::support::hexadecimal;

/// A file up to this length is hashed whole.
const SHORT_FILE: u64 = 64 << 10;
/// How much of a longer one is hashed, at its start, middle and end.
const SAMPLE: u64 = 4 << 10;
/// How BMP and TIFF files start. They may be uncompressed, and then two pictures can differ between the samples only.
const UNCOMPRESSED: [&[u8]; 3] = [b"BM", b"II", b"MM"];
/// One in this many wrong guesses at a name and length matches [`NameHashes`].
const GUESSES_PER_MATCH: u64 = 100_000;

/// The images that a model learned from. They are known by their content, so they may be moved, copied and renamed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "Stored", into = "Stored")]
pub struct TrainingImages {
    content_hashes: BTreeSet<String>,
    /// The `name:length` of each image, from a model file of version 1. They are saved as `name_hashes`.
    names: BTreeSet<String>,
    name_hashes: Option<NameHashes>,
}

impl TrainingImages {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Adds the files that can be read.
    pub fn add(&mut self, images: &[&Path]) {
        self.content_hashes.par_extend(images.par_iter().filter_map(|image| content_hash(image).ok()));
    }

    /// Reads from the file.
    pub fn contains(&self, image: &Path) -> bool {
        let has_content = || content_hash(image).is_ok_and(|hash| self.content_hashes.contains(&hash));
        (!self.content_hashes.is_empty() && has_content()) || self.has_name_of(image)
    }

    fn has_name_of(&self, image: &Path) -> bool {
        if self.names.is_empty() && self.name_hashes.is_none() {
            return false;
        }
        let (Some(name), Ok(file)) = (image.file_name(), image.metadata()) else { return false };
        let name = format!("{}:{}", name.display(), file.len());
        self.names.contains(&name) || self.name_hashes.as_ref().is_some_and(|hashes| hashes.contains(&name))
    }
}

/// Hashes so short that any name matches at many file lengths, so that trying names singles out none.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct NameHashes {
    modulus: u64,
    remainders: BTreeSet<u64>,
}

impl NameHashes {
    fn of(names: &BTreeSet<String>) -> Self {
        let modulus = names.len() as u64 * GUESSES_PER_MATCH;
        Self { modulus, remainders: names.iter().map(|name| name_hash(name) % modulus).collect() }
    }

    fn contains(&self, name: &str) -> bool {
        name_hash(name).checked_rem(self.modulus).is_some_and(|remainder| self.remainders.contains(&remainder))
    }
}

fn name_hash(name: &str) -> u64 {
    let hash = Sha256::digest(name);
    u64::from_be_bytes(std::array::from_fn(|index| hash[index]))
}

/// The fields in a model file.
#[derive(Serialize, Deserialize)]
struct Stored {
    trained_on: BTreeSet<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    trained_on_names: Option<NameHashes>,
}

impl From<Stored> for TrainingImages {
    fn from(stored: Stored) -> Self {
        let (names, content_hashes) = stored.trained_on.into_iter().partition(|entry| entry.contains(':'));
        Self { content_hashes, names, name_hashes: stored.trained_on_names }
    }
}

impl From<TrainingImages> for Stored {
    fn from(images: TrainingImages) -> Self {
        let hashed = (!images.names.is_empty()).then(|| NameHashes::of(&images.names));
        Self { trained_on: images.content_hashes, trained_on_names: hashed.or(images.name_hashes) }
    }
}

/// Remembered while the file is unchanged, as every round of training and every checkpoint asks again.
fn content_hash(image: &Path) -> io::Result<String> {
    type Version = (PathBuf, u64, SystemTime);
    static KNOWN: LazyLock<Mutex<HashMap<Version, String>>> = LazyLock::new(Mutex::default);

    if IS_BROWSER {
        // Its files have no dates.
        return files::read(image).and_then(|bytes| read_hash(io::Cursor::new(&bytes), bytes.len() as u64));
    }
    let file = image.metadata()?;
    let version = (image.to_owned(), file.len(), file.modified()?);
    if let Some(hash) = KNOWN.lock().get(&version) {
        return Ok(hash.clone());
    }
    let hash = read_hash(File::open(image)?, file.len())?;
    KNOWN.lock().insert(version, hash.clone());
    Ok(hash)
}

fn read_hash(mut file: impl Read + Seek, length: u64) -> io::Result<String> {
    let mut read = |start: u64, count: u64| {
        let mut bytes = vec![0; count.min(length - start) as usize];
        file.seek(SeekFrom::Start(start))?;
        file.read_exact(&mut bytes).map(|()| bytes)
    };
    let head = read(0, SAMPLE)?;
    let mut hash = Sha256::new_with_prefix(length.to_le_bytes()).chain_update(&head);
    if length <= SHORT_FILE || UNCOMPRESSED.iter().any(|start| head.starts_with(start)) {
        for start in (SAMPLE..length).step_by(SHORT_FILE as usize) {
            hash.update(read(start, SHORT_FILE)?);
        }
    } else {
        hash.update(read(length / 2, SAMPLE)?);
        hash.update(read(length - SAMPLE, SAMPLE)?);
    }
    Ok(hexadecimal(&hash.finalize()[..8]))
}
