//! The files that a browser has too: pictures, settings, and what is saved for the user.

pub use std::fs::{File, read};
use std::io::Write;
use std::path::Path;
use std::time::SystemTime;

use crate::Result;
use crate::support::{AtPath, write_atomically_with};

/// A path in a form that serde can write even if it is not Unicode.
pub type NativePath = std::ffi::OsString;

/// Where everything is saved without asking, if the user has no say.
pub const SAVING_FOLDER: Option<&str> = None;

/// Replaces the file's content all at once: a crash or a full disk leaves the old bytes.
///
/// Missing folders are made, a symbolic link is followed, and an existing file keeps its owner and permissions.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    write_atomically_with(path, |file| file.write_all(bytes).at(path))
}

pub fn exists(path: &Path) -> bool {
    path.exists()
}

/// A folder that goes away with the value.
pub fn scratch_folder() -> Result<impl AsRef<Path>> {
    tempfile::tempdir().at(std::env::temp_dir())
}

/// By the clock that dates files.
pub fn now() -> SystemTime {
    SystemTime::now()
}
