//! Linux, Windows and macOS.

pub mod files;
pub mod page;
#[cfg(feature = "gui")]
pub mod window;

mod download;
mod tasks;

/// It keeps freed memory and asks for huge pages, which takes a fifth off scoring large files.
pub use mimalloc::MiMalloc as Allocator;
/// Runs sliced work to its end, off the window's thread.
pub use pollster::block_on as run_unpaused;
pub use tasks::{map_in_slices, pause, run_apart, spawn};
