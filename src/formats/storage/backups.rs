//! Copies under `.lookonce/`: each label file as it was before its first edit, and versions that lost a conflict.
//!
//! Their names get a further extension, so that no tool takes them for labels.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::path::{Component, Path, PathBuf};

use walkdir::WalkDir;

use super::folder;
use crate::Result;
use crate::formats::paths::{NOTES_FOLDER, file_name};
use crate::support::{AtPath, entries_of, has_extension};

const ORIGINAL: &str = "original";
/// Marks a file that did not exist before.
const ABSENT: &str = "absent";
/// Stands for `..` in the path of a copy.
const UP: &str = "(up)";

pub fn originals() -> PathBuf {
    Path::new(NOTES_FOLDER).join("originals")
}

/// A relative path that stays below the folder it is joined to.
pub(super) fn confined(file: &Path) -> PathBuf {
    let part = |component| match component {
        Component::Normal(name) => Some(OsString::from(name)),
        Component::ParentDir => Some(UP.into()),
        _ => None,
    };
    file.components().filter_map(part).collect()
}

/// The path that was [`confined`].
pub(super) fn unconfined(file: &Path) -> PathBuf {
    file.iter().map(|part| if part == UP { "..".as_ref() } else { part }).collect()
}

/// Keeps the file's present content, unless an earlier one is kept.
pub fn keep_original(root: &Path, file: &Path) -> Result<()> {
    let place = originals().join(confined(file));
    let (copy, mark) = (place.with_added_extension(ORIGINAL), place.with_added_extension(ABSENT));
    if file.starts_with(NOTES_FOLDER) || root.join(&copy).exists() || root.join(&mark).exists() {
        return Ok(());
    }
    let path = root.join(file);
    if !path.exists() {
        return folder::write(root, &mark, b"");
    }
    // A hard link would be quicker, but another program that writes the file in place would change it too.
    let mut source = File::open(&path).at(&path)?;
    folder::write_with(root, &copy, |output| io::copy(&mut source, output).map(drop).at(root.join(&copy)))?;
    fs::set_permissions(root.join(&copy), source.metadata().at(&path)?.permissions()).at(root.join(copy))
}

/// Each file that has been edited, with the copy of its original if it had one.
pub fn list_originals(root: &Path) -> Vec<(PathBuf, Option<PathBuf>)> {
    let folder = root.join(originals());
    let copies = WalkDir::new(&folder).into_iter().flatten().filter(|entry| entry.file_type().is_file());
    let original = |copy: PathBuf| {
        let file = unconfined(&copy.strip_prefix(&folder).ok()?.with_extension(""));
        has_extension(&copy, &[ORIGINAL, ABSENT]).then(|| (file, has_extension(&copy, &[ORIGINAL]).then_some(copy)))
    };
    copies.filter_map(|entry| original(entry.into_path())).collect()
}

/// Clears away the half-written replacements that a crash left. They are hidden and harmless, so failing is too.
pub fn remove_temporary_files(folder: &Path) {
    let is_temporary = |path: &PathBuf| file_name(path).starts_with(".lookonce-") && has_extension(path, &["tmp"]);
    let paths = entries_of(folder).map(|entry| entry.path());
    for path in paths.filter(is_temporary) {
        let _ = fs::remove_file(path);
    }
}

/// A new folder for versions that would otherwise be lost.
pub struct SetAside<'a> {
    root: &'a Path,
    folder: PathBuf,
}

impl<'a> SetAside<'a> {
    pub fn new(root: &'a Path) -> Self {
        let all = Path::new(NOTES_FOLDER).join("set-aside");
        let free = (1..).map(|number: u32| all.join(number.to_string())).find(|folder| !root.join(folder).exists());
        Self { root, folder: free.unwrap_or(all) }
    }

    /// `whose` becomes the copy's last extension.
    pub fn keep(&self, file: &Path, whose: &str, content: &[u8]) -> Result<()> {
        folder::write(self.root, &self.folder.join(confined(file)).with_added_extension(whose), content)
    }
}
