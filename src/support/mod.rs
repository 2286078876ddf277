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

mod atomic;
mod disk_cache;
mod download;
mod error;
mod files;
mod hub;
mod progress;
mod turns;

#[doc(hidden)]
pub use atomic::write_atomically;
pub(crate) use atomic::{replace_file, temporary_file, write_atomically_with};
pub(crate) use disk_cache::DiskCache;
#[doc(hidden)]
pub use download::Download;
pub(crate) use download::hexadecimal;
pub(crate) use error::AtPath;
pub use error::{Error, Result};
pub(crate) use files::{entries_of, has_extension, unused_path};
pub use hub::HubFile;
pub use progress::Progress;
pub(crate) use turns::Turns;
pub use turns::Urgency;

/// This user's folders for lookonce's settings and caches, if there is a home folder.
pub(crate) fn user_folders() -> Option<directories::ProjectDirs> {
    directories::ProjectDirs::from("", "", "lookonce")
}

/// Where this user's copies of things that can be made again go.
pub(crate) fn cache_folder() -> Option<std::path::PathBuf> {
    user_folders().map(|folders| folders.cache_dir().to_owned())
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
