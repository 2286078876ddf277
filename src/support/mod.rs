//! Plumbing that every layer shares: errors, progress and cancelling, safe writes, downloads.

mod atomic;
mod download;
mod error;
mod hub;
mod progress;

pub use atomic::{write_atomically, write_atomically_with};
#[doc(hidden)]
pub use download::Download;
pub(crate) use download::hexadecimal;
pub use error::{AtPath, Error, Result};
pub use hub::HubFile;
pub use progress::Progress;

/// This user's folders for lookonce's settings and caches, if there is a home folder.
pub(crate) fn user_folders() -> Option<directories::ProjectDirs> {
    directories::ProjectDirs::from("", "", "lookonce")
}

/// Where this user's copies of things that can be made again go.
pub(crate) fn cache_folder() -> Option<std::path::PathBuf> {
    user_folders().map(|folders| folders.cache_dir().to_owned())
}
