//! Plumbing that every layer shares: errors, progress and cancelling, safe writes, downloads.

mod atomic;
mod download;
mod error;
mod hub;
mod progress;

pub use atomic::{write_atomically, write_atomically_with};
pub(crate) use download::{Download, hexadecimal};
pub use error::{AtPath, Error, Result};
pub use hub::HubFile;
pub use progress::Progress;

/// Where this user's copies of things that can be made again go.
pub fn cache_folder() -> Option<std::path::PathBuf> {
    directories::ProjectDirs::from("", "", "lookonce").map(|folders| folders.cache_dir().to_owned())
}
