//! Reading the files that a model comes in.

use std::fs;
use std::path::Path;

use crate::support::{AtPath, text};
use crate::{Error, Result};

/// The largest model file.
const MOST_BYTES: u64 = 2 << 30;

/// Reads a model file, unless it is absurdly large.
pub fn read_file(path: &Path) -> Result<Vec<u8>> {
    checked_len(path)?;
    fs::read(path).at(path)
}

pub fn checked_len(path: &Path) -> Result<usize> {
    match fs::metadata(path).at(path)?.len() {
        len if len > MOST_BYTES => {
            Err(Error::file(path, format!("a model file may have {} GiB at most", MOST_BYTES >> 30)))
        }
        len => Ok(len as usize),
    }
}

pub fn read_text(path: &Path) -> Result<String> {
    let text = text::decode(path, read_file(path)?)?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}

pub fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

pub fn file_stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}
