//! The page around the window, of which the desktop has none.

use std::path::PathBuf;

use crate::Result;
use crate::platform::WorkApart;

/// Does the work if this is the program's second instance, which `run_apart` has started, and tells whether it is.
pub fn serve_if_worker(_work: WorkApart) -> bool {
    false
}

/// Where settings outlast the visit.
pub fn settings_folder() -> PathBuf {
    PathBuf::new()
}

/// The lesson that the address names.
pub fn linked_lesson() -> Option<usize> {
    None
}

/// Has the address name a lesson, or none.
pub fn link_lesson(_number: Option<usize>) {}

/// Asks the user for photos.
pub fn choose_photos() {}

pub fn has_photos() -> bool {
    false
}

/// The files that the user has chosen or dropped since the last call: each one's name, and its picture as a JPEG.
pub fn take_photos() -> Vec<(String, Result<Vec<u8>>)> {
    Vec::new()
}
