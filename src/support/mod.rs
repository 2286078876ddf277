//! Plumbing that every layer shares: errors, progress and cancelling, safe writes.

mod atomic;
mod error;
mod progress;

pub use atomic::{write_atomically, write_atomically_with};
pub use error::{AtPath, Error, Result};
pub use progress::Progress;
