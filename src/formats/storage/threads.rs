//! Working on many files at once.

use rayon::prelude::*;

use crate::Result;

/// Writing a file is mostly waiting for the disk, and waits overlap.
pub const WRITERS: usize = 16;
pub const FILES_PER_WRITER: usize = 8;

/// Runs jobs that wait for the disk on threads of their own, where no detector can keep them queueing.
pub fn in_parallel<T: Sync, R: Send>(items: &[T], job: impl Fn(&T) -> Result<R> + Sync + Send) -> Vec<Result<R>> {
    let pool = (items.len() > FILES_PER_WRITER).then(|| rayon::ThreadPoolBuilder::new().num_threads(WRITERS).build());
    match pool {
        Some(Ok(pool)) => pool.install(|| items.par_iter().map(job).collect()),
        _ => items.iter().map(job).collect(),
    }
}
