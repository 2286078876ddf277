//! Keeps two windows from editing one dataset. The system releases the lock however the process ends.

use std::fs::{File, TryLockError};
use std::io;
use std::path::Path;

pub struct Lock(Option<File>);

impl Lock {
    /// `None` if somebody else holds it. Where locks do not work, the check for changed files still guards each save.
    pub fn take(root: &Path) -> Option<Self> {
        let file = lockable(root).ok();
        let is_taken = matches!(file.as_ref().map(File::try_lock), Some(Err(TryLockError::WouldBlock)));
        (!is_taken).then(|| Self(file))
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // A child process that is just starting shares the handle, so closing it may not be enough.
        if let Some(file) = &self.0 {
            let _ = file.unlock();
        }
    }
}

/// The folder itself, since browsing must write nothing there.
#[cfg(unix)]
fn lockable(root: &Path) -> io::Result<File> {
    File::open(root)
}

#[cfg(not(unix))]
fn lockable(root: &Path) -> io::Result<File> {
    let name = format!("lookonce-{:08x}.lock", crc32fast::hash(root.as_os_str().as_encoded_bytes()));
    File::options().create(true).append(true).read(true).open(std::env::temp_dir().join(name))
}
