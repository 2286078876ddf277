//! Looking at files and their names.

use std::fs::{self, DirEntry};
use std::path::Path;

/// Whether the name has one of these endings, in any case.
pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|found| extensions.iter().any(|extension| found.eq_ignore_ascii_case(extension)))
}

/// What can be listed of a folder, which is nothing if it is not there.
pub fn entries_of(folder: &Path) -> impl Iterator<Item = DirEntry> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}
