//! A web page. `host.js` makes the calls to the browser, and `packaging/web` has the page itself.

pub mod files;
pub mod page;
#[cfg(feature = "gui")]
pub mod window;

mod host;
mod tasks;

pub use std::alloc::System as Allocator;
use std::path::Path;

pub use tasks::{map_in_slices, pause, run_apart, run_unpaused, spawn};

use super::{Download, desktop_only};
use crate::Result;
use crate::support::Progress;

impl Download<'_> {
    /// The page asks no server for anything once it has loaded.
    pub fn save_as(&self, _target: &Path, _progress: &Progress) -> Result<()> {
        Err(desktop_only())
    }
}
