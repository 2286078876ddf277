//! Copies under `.lookonce/`: each label file as it was before its first edit, and versions that lost a conflict.
//!
//! Their names get a further extension, so that no tool takes them for labels.

use std::ffi::OsString;
use std::fs;
use std::path::{Component, Path, PathBuf};

use walkdir::WalkDir;

use crate::Result;
use crate::formats::discovery::names::{file_name, folder_of, has_extension};
use crate::formats::notes;
use crate::support::{AtPath, write_atomically};

const ORIGINAL: &str = "original";
/// Marks a file that did not exist before.
const ABSENT: &str = "absent";
/// Stands for `..` in the path of a copy.
const UP: &str = "(up)";

fn originals(root: &Path) -> PathBuf {
    root.join(notes::FOLDER).join("originals")
}

/// A relative path that stays below the folder it is joined to.
fn confined(file: &Path) -> PathBuf {
    let part = |component| match component {
        Component::Normal(name) => Some(OsString::from(name)),
        Component::ParentDir => Some(UP.into()),
        _ => None,
    };
    file.components().filter_map(part).collect()
}

/// Keeps the file's present content, unless an earlier one is kept.
pub fn keep_original(root: &Path, file: &Path) -> Result<()> {
    let place = originals(root).join(confined(file));
    let (copy, mark) = (place.with_added_extension(ORIGINAL), place.with_added_extension(ABSENT));
    if file.starts_with(notes::FOLDER) || copy.exists() || mark.exists() {
        return Ok(());
    }
    fs::create_dir_all(folder_of(&place)).at(&place)?;
    match fs::canonicalize(root.join(file)) {
        // The file is about to be replaced, not changed, so a link is as good as a copy and costs nothing.
        Ok(source) => {
            fs::hard_link(&source, &copy).or_else(|_| write_atomically(&copy, &fs::read(&source).at(&source)?))
        }
        Err(_) => fs::write(&mark, "").at(&mark),
    }
}

/// Each file that has been edited, with the copy of its original if it had one.
pub fn list_originals(root: &Path) -> Vec<(PathBuf, Option<PathBuf>)> {
    let folder = originals(root);
    let copies = WalkDir::new(&folder).into_iter().flatten().filter(|entry| entry.file_type().is_file());
    let original = |copy: PathBuf| {
        let file = copy.strip_prefix(&folder).ok()?.with_extension("");
        let file = file.iter().map(|part| if part == UP { "..".as_ref() } else { part }).collect();
        has_extension(&copy, &[ORIGINAL, ABSENT]).then(|| (file, has_extension(&copy, &[ORIGINAL]).then_some(copy)))
    };
    copies.filter_map(|entry| original(entry.into_path())).collect()
}

/// Clears away the half-written replacements that a crash left. They are hidden and harmless, so failing is too.
pub fn remove_temporary_files(folder: &Path) {
    let is_temporary = |path: &PathBuf| file_name(path).starts_with(".lookonce-") && has_extension(path, &["tmp"]);
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    paths.filter(is_temporary).for_each(|path| drop(fs::remove_file(path)));
}

/// A new folder for versions that would otherwise be lost.
pub struct SetAside(PathBuf);

impl SetAside {
    pub fn new(root: &Path) -> Self {
        let folder = root.join(notes::FOLDER).join("set-aside");
        let free = (1..).map(|number: u32| folder.join(number.to_string())).find(|folder| !folder.exists());
        Self(free.unwrap_or(folder))
    }

    /// `whose` becomes the copy's last extension.
    pub fn keep(&self, file: &Path, whose: &str, content: &[u8]) -> Result<()> {
        write_atomically(&self.0.join(confined(file)).with_added_extension(whose), content)
    }
}
