//! `.lookonce/removed/`: the photos that the user has removed, and label files that had no photo.
//!
//! A file keeps its path below a numbered folder, and gets a further extension so that no tool takes it for data.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::backups::{confined, unconfined};
use super::folder;
use crate::Result;
use crate::formats::paths::{NOTES_FOLDER, folder_of};
use crate::support::{AtPath, has_extension, rename};

const EXTENSION: &str = "removed";

pub fn folder() -> PathBuf {
    Path::new(NOTES_FOLDER).join("removed")
}

/// Moves a file there, and returns its new path. `None` if there is no such file.
pub fn take_away(root: &Path, file: &Path) -> Result<Option<PathBuf>> {
    if !is_taken(&root.join(file)) {
        return Ok(None);
    }
    let mut places =
        (1..).map(|number: u32| folder().join(number.to_string()).join(confined(file)).with_added_extension(EXTENSION));
    let place = places.find(|place| !is_taken(&root.join(place))).unwrap_or_default();
    relocate(root, file, &place).map(|()| Some(place))
}

/// Moves it back, unless another file has taken its place.
pub fn bring_back(root: &Path, place: &Path, file: &Path) -> Result<()> {
    if is_taken(&root.join(file)) || !is_taken(&root.join(place)) { Ok(()) } else { relocate(root, place, file) }
}

/// Each file's place there and the path that it had, the earliest first.
pub fn list(root: &Path) -> Vec<(PathBuf, PathBuf)> {
    let all = root.join(folder());
    let places = WalkDir::new(&all).sort_by_file_name().into_iter().flatten().map(walkdir::DirEntry::into_path);
    let named = |place: PathBuf| {
        let place = place.strip_prefix(&all).ok()?;
        Some((folder().join(place), unconfined(&PathBuf::from_iter(place.with_extension("").iter().skip(1)))))
    };
    places.filter(|place| has_extension(place, &[EXTENSION]) && !place.is_dir()).filter_map(named).collect()
}

/// A link counts, whether or not it leads anywhere.
fn is_taken(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

fn relocate(root: &Path, from: &Path, to: &Path) -> Result<()> {
    folder::make_folder(root, folder_of(to))?;
    let source = root.join(from);
    match rename(&source, &root.join(to)) {
        // A linked folder of images may be on another disk.
        Err(error) if error.kind() == ErrorKind::CrossesDevices => {
            folder::write(root, to, &fs::read(&source).at(&source)?)?;
            folder::remove_if_there(&source)
        }
        outcome => outcome.at(&source),
    }
}
