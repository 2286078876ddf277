//! Writing in a dataset's folder, and nowhere else by accident.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use super::in_parallel;
use crate::formats::paths::folder_of;
use crate::support::windows::patiently;
use crate::support::{AtPath, access, canonical, replace_file, temporary_file};
use crate::{Error, Result};

/// Fails if the root has gone, or is only an empty folder of the same name.
pub fn check_root(root: &Path) -> Result<()> {
    match fs::read_dir(root).map(|mut entries| entries.next()) {
        Ok(Some(_)) => Ok(()),
        Err(error) if error.kind() != ErrorKind::NotFound => Err(Error::file(root, error)),
        _ => Err(gone(root)),
    }
}

pub fn gone(folder: &Path) -> Error {
    Error::file(folder, "has been renamed, moved or removed; put it back to go on saving")
}

/// Where a path leads once its links are followed. It need not exist.
pub fn real_path(path: &Path) -> PathBuf {
    let resolved = |start: &Path| Some(canonical(start).ok()?.join(path.strip_prefix(start).ok()?));
    path.ancestors().find_map(resolved).unwrap_or_else(|| path.to_owned()).components().collect()
}

/// The folders beyond the root that writing these files would change, by a link or by their paths.
pub fn outside(root: &Path, files: &[&Path]) -> BTreeSet<PathBuf> {
    let linked = in_parallel(files, |file| Ok(root.join(file).is_symlink().then(|| real_path(&root.join(file)))));
    let linked = linked.into_iter().flatten().flatten().map(|target| folder_of(&target).to_owned());
    let stated = folders_of(files).into_iter().map(|folder| real_path(&root.join(folder)));
    let root = real_path(root);
    stated.chain(linked).filter(|folder| !folder.starts_with(&root)).collect()
}

pub fn folders_of<'a>(files: &[&'a Path]) -> BTreeSet<&'a Path> {
    let mut folders: Vec<_> = files.iter().map(|file| folder_of(file)).collect();
    folders.dedup_by_key(|folder| folder.as_os_str());
    folders.into_iter().collect()
}

/// Fails as writing the files would for want of permission, but changes nothing.
pub fn check_permissions(root: &Path, files: &[&Path]) -> Result<()> {
    for folder in folders_of(files).into_iter().map(|folder| root.join(folder)).filter(|folder| folder.is_dir()) {
        temporary_file(&folder).map_err(|error| Error::file(&folder, error.kind()))?;
    }
    in_parallel(files, |file| check_writable(&root.join(file))).into_iter().collect()
}

/// Replacing a file takes only the right to write in its folder, but the file's own permissions say what is meant.
pub fn check_writable(path: &Path) -> Result<()> {
    match fs::metadata(path) {
        Ok(metadata) if metadata.permissions().readonly() => Err(Error::file(path, "is read-only")),
        Ok(_) => patiently(|| File::options().write(true).open(path)).map(drop).at(path),
        Err(_) => Ok(()),
    }
}

/// Makes a folder under the root, and those that lead to it. The root itself is never made.
pub fn make_folder(root: &Path, folder: &Path) -> Result<()> {
    let path = root.join(folder);
    if path.is_dir() {
        return Ok(());
    }
    make_folder(root, folder.parent().ok_or_else(|| gone(root))?)?;
    match fs::create_dir(&path) {
        Ok(()) => access::inherit(&path),
        Err(_) if path.is_dir() => {}
        Err(error) => return Err(Error::file(path, error)),
    }
    Ok(())
}

/// Replaces a file all at once. A new one is open to those who may use its folder.
pub fn write_with(root: &Path, file: &Path, write: impl FnOnce(&mut File) -> Result<()>) -> Result<()> {
    let path = root.join(file);
    let is_new = !path.exists();
    make_folder(root, folder_of(file))?;
    replace_file(&path, write)?;
    if is_new {
        access::inherit(&path);
    }
    Ok(())
}

pub fn write(root: &Path, file: &Path, bytes: &[u8]) -> Result<()> {
    write_with(root, file, |output| output.write_all(bytes).at(root.join(file)))
}

/// Writes a file that must lie in the dataset's own folder.
pub fn write_inside(root: &Path, file: &Path, bytes: &[u8]) -> Result<()> {
    check_inside(root, file)?;
    write(root, file, bytes)
}

pub fn remove_inside(root: &Path, file: &Path) -> Result<()> {
    check_inside(root, file)?;
    remove_if_there(&root.join(file))
}

fn check_inside(root: &Path, file: &Path) -> Result<()> {
    match outside(root, &[file]).first() {
        Some(folder) => {
            Err(Error::file(root.join(file), format!("leads to {}, outside the dataset", folder.display())))
        }
        None => Ok(()),
    }
}

pub fn remove_if_there(path: &Path) -> Result<()> {
    match patiently(|| fs::remove_file(path)) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        other => other.at(path),
    }
}
