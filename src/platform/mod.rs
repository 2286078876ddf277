//! All that differs between the desktop and a browser. Each has a folder here, with the same names in it.
//!
//! A page has one thread, which also draws. So long work is `async`, and calls [`pause`] wherever the page may have a
//! turn. On the desktop it has a thread of its own, and never pauses.

#[cfg(target_family = "wasm")]
mod browser;
#[cfg(not(target_family = "wasm"))]
mod desktop;

#[cfg(target_family = "wasm")]
pub use browser::*;
#[cfg(not(target_family = "wasm"))]
pub use desktop::*;
/// The standard one panics in a browser.
pub use web_time::Instant;

use rayon::ThreadPool;

use crate::support::Progress;
use crate::{Error, Result};

/// There is then no disk, no download and no second thread, and the window offers only what needs none.
///
/// The compiler drops what lies behind a test of it, which keeps label formats, ONNX and labelling out of the page.
pub const IS_BROWSER: bool = cfg!(target_family = "wasm");

pub fn desktop_only() -> Error {
    Error::invalid("only the desktop program can do that")
}

/// A file to fetch.
pub struct Download<'a> {
    /// What the user is told is being downloaded.
    pub name: &'a str,
    /// HTTP or HTTPS.
    pub url: &'a str,
    /// In lower-case hexadecimal, where it is known.
    pub sha256: Option<&'a str>,
    /// Sent to the URL's own host only.
    pub bearer_token: Option<&'a str>,
}

/// Work that shares no memory with the window, and so reports in messages of bytes.
pub type WorkApart = fn(&Progress, &mut (dyn FnMut(&[u8]) + Send)) -> Result<()>;

/// What the system's file dialog asks for.
pub enum PathWanted {
    Folder,
    /// One that exists, with any of these extensions.
    File(&'static [&'static str]),
    NewFile {
        name: String,
        extension: String,
    },
}

/// Runs `work` with its parallel loops on `pool`. A browser can make none.
pub fn within<T: Send>(pool: Option<&ThreadPool>, work: impl FnOnce() -> T + Send) -> T {
    match pool {
        Some(pool) => pool.install(work),
        None => work(),
    }
}
