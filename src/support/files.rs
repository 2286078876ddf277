//! Looking at files and their names, and moving them.

use std::fs::{self, DirEntry};
use std::io;
use std::path::{Path, PathBuf};

use super::windows;

/// Whether the name has one of these endings, in any case.
pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|found| extensions.iter().any(|extension| found.eq_ignore_ascii_case(extension)))
}

/// A path in the folder that nothing has yet: the name, numbered if need be, and the ending.
pub fn unused_path(folder: &Path, name: &str, ending: &str) -> PathBuf {
    let numbered = (2_u64..).map(|number| format!("{name}-{number}{ending}"));
    let mut paths = [format!("{name}{ending}")].into_iter().chain(numbered).map(|name| folder.join(name));
    paths.find(|path| !crate::platform::files::exists(path)).expect("there are more numbers than files")
}

/// What can be listed of a folder, which is nothing if it is not there.
pub fn entries_of(folder: &Path) -> impl Iterator<Item = DirEntry> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}

/// The one path of an existing file, with its links followed. Only paths from here can be compared with a dataset's root.
pub fn canonical(path: &Path) -> io::Result<PathBuf> {
    fs::canonicalize(path).map(windows::without_prefix)
}

/// Moves a file or folder, over any file of that name, even if another program is just looking at either.
pub fn rename(from: &Path, to: &Path) -> io::Result<()> {
    windows::patiently(|| fs::rename(from, to))
}
