//! Replacing a file all at once.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use tempfile::NamedTempFile;

use super::{AtPath, Result, access, rename};

/// Like [`write_atomically`](super::write_atomically), with the content that `write` gives. If that fails, nothing changes.
pub fn write_atomically_with(path: &Path, write: impl FnOnce(&mut File) -> Result<()>) -> Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path)).at(path)?;
    replace_file(path, write)
}

/// Like [`write_atomically_with`], but makes no folder.
pub fn replace_file(path: &Path, write: impl FnOnce(&mut File) -> Result<()>) -> Result<()> {
    let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path)).at(path)?;
    let folder = target.parent().unwrap_or(&target);
    let mut new = temporary_file(folder).at(path)?;
    let needs_old_file = access::copy(&target, new.as_file()).at(path)?;
    write(new.as_file_mut())?;
    new.as_file().sync_data().at(path)?;
    let old = needs_old_file.then(|| second_name(&target, folder));
    put_in_place(new, &target).at(path)?;
    if let Some(Ok(old)) = old {
        // The content is safe by now, and failing here only leaves the file with its new owner.
        let _ = refill(old, &target);
    }
    Ok(())
}

/// On Windows, `NamedTempFile::persist` fails on a long path and while anybody reads the target.
fn put_in_place(file: NamedTempFile, target: &Path) -> io::Result<()> {
    let mut name = file.into_temp_path();
    rename(&name, target)?;
    name.disable_cleanup(true);
    Ok(())
}

/// A hidden file that goes away unless it is given another name.
pub fn temporary_file(folder: &Path) -> io::Result<NamedTempFile> {
    with_temporary_name(folder, |name| File::create_new(name))
}

fn with_temporary_name(folder: &Path, make: impl FnMut(&Path) -> io::Result<File>) -> io::Result<NamedTempFile> {
    tempfile::Builder::new().prefix(".lookonce-").suffix(".tmp").make_in(folder, make)
}

fn second_name(file: &Path, folder: &Path) -> io::Result<NamedTempFile> {
    with_temporary_name(folder, |name| {
        let opened = File::options().write(true).open(file)?;
        fs::hard_link(file, name).map(|()| opened)
    })
}

/// Only the superuser can give a file away. So a colleague's file takes the new content while it is out of sight,
/// and then returns to its place.
fn refill(mut old: NamedTempFile, target: &Path) -> io::Result<()> {
    let length = io::copy(&mut File::open(target)?, old.as_file_mut())?;
    old.as_file().set_len(length)?;
    old.as_file().sync_data()?;
    put_in_place(old, target)
}
