//! A folder of things that were made from files and can be made again.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use sha2::{Digest, Sha256};

/// A cache that cannot be read or written only costs time, so nothing here fails.
pub struct DiskCache {
    pub folder: PathBuf,
}

impl DiskCache {
    /// Where what `maker` makes of the file belongs: a hash of both, and of the file's length and time of change.
    pub fn entry(&self, maker: &str, file: &Path) -> Option<PathBuf> {
        let metadata = fs::metadata(file).ok()?;
        let changed = metadata.modified().ok()?.duration_since(SystemTime::UNIX_EPOCH).ok()?;
        let key = Sha256::new()
            .chain_update(maker)
            .chain_update(metadata.len().to_le_bytes())
            .chain_update(changed.as_nanos().to_le_bytes())
            .chain_update(fs::canonicalize(file).ok()?.as_os_str().as_encoded_bytes());
        Some(self.folder.join(BASE64_URL_SAFE_NO_PAD.encode(key.finalize())))
    }

    pub fn read(&self, entry: &Path) -> Option<Vec<u8>> {
        let bytes = fs::read(entry).ok()?;
        // The time of change stands for the time of last use.
        fs::File::options().append(true).open(entry).and_then(|file| file.set_modified(SystemTime::now())).ok();
        Some(bytes)
    }

    /// The write is not atomic: whoever reads the bytes must notice if they are cut short.
    pub fn write(&self, entry: &Path, bytes: &[u8]) {
        fs::create_dir_all(&self.folder).and_then(|()| fs::write(entry, bytes)).ok();
    }

    /// Removes the least recently used files until the rest take no more than `bound` bytes.
    pub fn trim(&self, bound: u64) {
        let describe = |entry: fs::DirEntry| {
            let file = entry.metadata().ok()?;
            Some((file.modified().ok()?, file.len(), entry.path()))
        };
        let mut files: Vec<_> =
            fs::read_dir(&self.folder).into_iter().flatten().flatten().filter_map(describe).collect();
        files.sort_unstable();
        let mut total = 0;
        for (_, length, path) in files.into_iter().rev() {
            total += length;
            if total > bound {
                fs::remove_file(path).ok();
            }
        }
    }
}
