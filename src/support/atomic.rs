use std::fs;
use std::io::Write;
use std::path::Path;

use super::{AtPath, Result};

/// Replaces the file's content all at once: a crash or a full disk leaves the old bytes.
///
/// Missing folders are made, a symbolic link is followed, and an existing file keeps its permissions.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    write_atomically_with(path, |file| file.write_all(bytes).at(path))
}

/// Like [`write_atomically`], with the content that `write` gives. If that fails, nothing changes.
pub fn write_atomically_with(path: &Path, write: impl FnOnce(&mut fs::File) -> Result<()>) -> Result<()> {
    let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path)).at(path)?;
    let folder = target.parent().unwrap_or(&target);
    fs::create_dir_all(folder).at(path)?;
    let mut file = tempfile::Builder::new()
        .prefix(".lookonce-")
        .suffix(".tmp")
        .make_in(folder, |temporary| fs::File::create_new(temporary))
        .at(path)?;
    if let Ok(existing) = fs::metadata(&target) {
        file.as_file().set_permissions(existing.permissions()).at(path)?;
    }
    write(file.as_file_mut())?;
    file.as_file().sync_data().at(path)?;
    file.persist(&target).map_err(|failure| failure.error).at(path)?;
    Ok(())
}
