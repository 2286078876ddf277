//! Plumbing that every layer shares: errors, progress and cancelling, safe writes, downloads.
//!
//! ```
//! use lookonce::support::{Error, Progress};
//!
//! let progress = Progress::observed(|progress| {
//!     if progress.fraction() >= Some(0.5) {
//!         progress.cancel();
//!     }
//! });
//! progress.begin("Counting", 4);
//! assert_eq!(progress.advance(1), Ok(()));
//! assert_eq!(progress.advance(1), Err(Error::Cancelled));
//! ```

pub(crate) mod access;
pub(crate) mod text;
pub(crate) mod windows;
pub(crate) mod wording;

mod atomic;
mod disk_cache;
mod error;
mod files;
mod hub;
mod progress;
mod turns;

use std::path::{Path, PathBuf};

use directories::ProjectDirs;

pub(crate) use atomic::{replace_file, temporary_file, write_atomically_with};
pub(crate) use disk_cache::DiskCache;
pub(crate) use error::AtPath;
pub use error::{Error, Result};
pub(crate) use files::{canonical, entries_of, has_extension, rename, unused_path};
pub use hub::HubFile;
pub use progress::Progress;
pub(crate) use text::hexadecimal;
pub(crate) use turns::Turns;
pub use turns::Urgency;

#[doc(hidden)]
pub use crate::platform::{Download, files::write_atomically};

/// The folder that `variable` names, on any system, or else the system's usual one if there is a home folder.
fn user_folder(variable: &str, usual: fn(&ProjectDirs) -> &Path) -> Option<PathBuf> {
    let chosen = std::env::var_os(variable).map(PathBuf::from).filter(|folder| folder.is_absolute());
    chosen.map(|folder| folder.join("lookonce")).or_else(|| Some(usual(&ProjectDirs::from("", "", "lookonce")?).into()))
}

/// Where this user's settings go.
#[cfg(feature = "gui")]
pub(crate) fn settings_folder() -> Option<PathBuf> {
    user_folder("XDG_CONFIG_HOME", ProjectDirs::config_dir)
}

/// Where this user's copies of things that can be made again go.
pub(crate) fn cache_folder() -> Option<PathBuf> {
    user_folder("XDG_CACHE_HOME", ProjectDirs::cache_dir)
}

/// Has this thread, and those that it starts, give way to the window's. `steps` is Unix's niceness.
/// Only Linux sets that for one thread; elsewhere the window's thread is favoured without being asked.
#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
pub(crate) fn lower_thread_priority(steps: i32) {
    #[cfg(target_os = "linux")]
    let _ = rustix::process::nice(steps);
}

/// A thread for each core, all of which give way to the window's by so many steps.
pub(crate) fn yielding_pool(steps: i32) -> Result<rayon::ThreadPool> {
    rayon::ThreadPoolBuilder::new().start_handler(move |_| lower_thread_priority(steps)).build().map_err(Error::invalid)
}
