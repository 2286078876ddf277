//! Who may read and write a file. Saving must not change that, or a colleague is locked out.

use std::fs::{self, File};
use std::io;
#[cfg(unix)]
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, fchown};
use std::path::Path;

/// Gives `new` the owner, group and permissions of the file at `old`, if there is one.
///
/// Returns whether that fell short, and no other name shares the old file, so that it should itself be used again.
pub fn copy(old: &Path, new: &File) -> io::Result<bool> {
    let Ok(metadata) = fs::metadata(old) else { return Ok(false) };
    new.set_permissions(metadata.permissions())?;
    #[cfg(target_os = "linux")]
    copy_access_list(old, new)?;
    #[cfg(unix)]
    if fchown(new, None, Some(metadata.gid())).and(fchown(new, Some(metadata.uid()), None)).is_err() {
        return Ok(metadata.nlink() == 1);
    }
    Ok(false)
}

#[cfg(target_os = "linux")]
fn copy_access_list(old: &Path, new: &File) -> io::Result<()> {
    const NAME: &str = "system.posix_acl_access";
    let mut list = [0; 4096];
    if let Ok(length) = rustix::fs::getxattr(old, NAME, &mut list[..]) {
        rustix::fs::fsetxattr(new, NAME, &list[..length], rustix::fs::XattrFlags::empty())?;
    }
    Ok(())
}

/// Opens a new file or folder to those who may use the folder that it is in, as far as the system allows.
#[cfg(unix)]
pub fn inherit(path: &Path) {
    const STICKY: u32 = 0o1000;
    let (Some(Ok(folder)), Ok(own)) = (path.parent().map(fs::metadata), fs::metadata(path)) else { return };
    // A folder such as /tmp is open to all so that each can have files of their own.
    if folder.mode() & STICKY == 0 {
        let is_in_group = chown(path, None, Some(folder.gid())).is_ok();
        let shared = folder.mode() & if own.is_dir() { 0o2077 } else { 0o066 } & if is_in_group { !0 } else { 0o007 };
        let _ = fs::set_permissions(path, PermissionsExt::from_mode(own.mode() | shared));
        let _ = chown(path, Some(folder.uid()), None);
    }
}

/// Other systems hand a folder's permissions down by themselves.
#[cfg(not(unix))]
pub fn inherit(_: &Path) {}
