//! Zip files, which are read from an unpacked copy.

use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};
use zip::ZipArchive;

use super::paths::folder_of;
use crate::support::{
    AtPath, Progress, cache_folder, canonical, entries_of, has_extension, hexadecimal, rename, windows,
};
use crate::{Error, Result};

const MOST_ENTRIES: usize = 2_000_000;
/// Photos hardly shrink and labels about tenfold, so a zip file that grows by more than this is no dataset.
const MOST_GROWTH: u64 = 200;
/// Up to this size, any growth is harmless.
const HARMLESS_BYTES: u64 = 256 << 20;

/// Whether the name is a zip file's.
pub(crate) fn has_zip_name(path: &Path) -> bool {
    has_extension(path, &["zip"])
}

pub(super) fn is_zip(path: &Path) -> bool {
    has_zip_name(path) && path.is_file()
}

/// Makes the new folder `target` of a zip file's content: all of it, or after a failure nothing.
pub(crate) fn unpack(zip: &Path, target: &Path, progress: &Progress) -> Result<()> {
    let file = File::open(zip).at(zip)?;
    let most_bytes = HARMLESS_BYTES.max(file.metadata().at(zip)?.len().saturating_mul(MOST_GROWTH));
    let refused = |cause: &dyn std::fmt::Display| Error::file(zip, format!("cannot be unpacked: {cause}"));
    let mut archive = ZipArchive::new(BufReader::new(file)).map_err(|error| refused(&error))?;
    if archive.len() > MOST_ENTRIES {
        return Err(refused(&format!("it holds more than {MOST_ENTRIES} files")));
    }
    let (mut files, mut bytes) = (Vec::new(), 0u64);
    for index in 0..archive.len() {
        let entry = archive.by_index_raw(index).map_err(|error| refused(&error))?;
        let name = entry.name().unwrap_or_default();
        let is_allowed = |part: &str| matches!(part, "." | "..") || windows::is_file_name(part);
        if cfg!(windows) && !name.split(['/', '\\']).all(is_allowed) {
            return Err(refused(&format!("Windows allows no file called {name:?}")));
        }
        let path = entry.enclosed_name().ok_or_else(|| refused(&format!("{name:?} would lie outside its folder")))?;
        if entry.is_symlink() {
            return Err(refused(&format!("{name:?} is a link")));
        }
        bytes = bytes.saturating_add(entry.size());
        files.push((path, entry.is_dir(), entry.size()));
    }
    if bytes > most_bytes {
        return Err(refused(&format!("it would grow more than {MOST_GROWTH} times, to {} MB", bytes / 1_000_000)));
    }
    progress.begin("Unpacking", bytes);
    fs::create_dir_all(folder_of(target)).at(target)?;
    let scratch = tempfile::Builder::new().prefix(".lookonce-").tempdir_in(folder_of(target)).at(target)?;
    // Only its owner may enter the temporary folder itself.
    let content = scratch.path().join("content");
    fs::create_dir(&content).at(target)?;
    for (index, (name, is_folder, size)) in files.into_iter().enumerate() {
        let path = content.join(&name);
        let mut write = || {
            if is_folder {
                return fs::create_dir_all(&path);
            }
            fs::create_dir_all(folder_of(&path))?;
            // Reading to the end checks the checksum.
            let written = io::copy(&mut archive.by_index(index)?.take(size + 1), &mut File::create_new(&path)?)?;
            if written == size { Ok(()) } else { Err(io::Error::other("it has another size than it states")) }
        };
        write().map_err(|error| refused(&format!("{}: {error}", name.display())))?;
        progress.advance(size)?;
    }
    rename(&content, target).at(target)
}

fn copies_folder() -> Option<PathBuf> {
    cache_folder().map(|cache| cache.join("unpacked"))
}

/// The folder in the user's cache that holds a zip file's content. It is unpacked again when the file changes.
pub(super) fn cached_copy(zip: &Path) -> Result<PathBuf> {
    let key = |bytes: &[u8]| hexadecimal(&Sha256::digest(bytes)[..8]);
    let (place, metadata) = (fs::canonicalize(zip).at(zip)?, fs::metadata(zip).at(zip)?);
    let copies = copies_folder().ok_or_else(|| Error::file(zip, "there is no home folder to unpack it in"))?;
    let versions = copies.join(key(place.as_os_str().as_encoded_bytes()));
    let version = versions.join(key(format!("{} {:?}", metadata.len(), metadata.modified().ok()).as_bytes()));
    let copy = version.join(folder_name(zip));
    if !copy.is_dir() {
        for old in entries_of(&versions).filter(|old| old.path() != version) {
            // One that stays only takes up room.
            let _ = fs::remove_dir_all(old.path());
        }
        // Another command may have been quicker.
        unpack(zip, &copy, &Progress::default()).or_else(|error| if copy.is_dir() { Ok(()) } else { Err(error) })?;
    }
    Ok(copy)
}

/// The name for a folder of a zip file's content.
pub(crate) fn folder_name(zip: &Path) -> String {
    let stem = zip.file_stem().unwrap_or_default().to_string_lossy();
    Some(stem.trim_matches(['.', ' '])).filter(|name| !name.is_empty()).unwrap_or("unpacked").to_owned()
}

/// Whether a canonical path lies in a cached copy, where an edit would be lost.
pub(super) fn is_cached(path: &Path) -> bool {
    copies_folder().and_then(|copies| canonical(&copies).ok()).is_some_and(|copies| path.starts_with(copies))
}
