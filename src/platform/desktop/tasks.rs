//! Background work, on threads.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::thread;

use rayon::ThreadPool;
use rayon::prelude::*;

use crate::Result;
use crate::platform::{WorkApart, within};
use crate::support::Progress;

/// Starts `work` with its parallel loops on `pool`, and gives `finish` its value or its panic.
pub fn spawn<T: Send + 'static>(
    pool: Option<&'static ThreadPool>,
    work: impl AsyncFnOnce() -> T + Send + 'static,
    finish: impl FnOnce(thread::Result<T>) + Send + 'static,
) {
    thread::spawn(move || finish(catch_unwind(AssertUnwindSafe(|| within(pool, || pollster::block_on(work()))))));
}

/// Lets the window draw, if that is waiting for this thread.
pub async fn pause() {}

/// Works on all cores, and keeps the order. In a browser each item is a slice, so none may take long.
pub async fn map_in_slices<I: Send, T: Send>(
    items: impl IntoIterator<Item = I>,
    work: impl Fn(I) -> Result<T> + Send + Sync,
) -> Result<Vec<T>> {
    Vec::from_iter(items).into_par_iter().map(work).collect()
}

/// Runs work that cannot pause, and passes on its messages.
pub async fn run_apart(work: WorkApart, progress: &Progress, mut receive: impl FnMut(&[u8]) + Send) -> Result<()> {
    work(progress, &mut receive)
}
