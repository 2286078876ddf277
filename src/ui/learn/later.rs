//! The lessons' background work.

use std::sync::Arc;

use crate::Result;
use crate::support::Progress;
use crate::workspace::analysis::Lane;
use crate::workspace::{Job, Jobs};

/// Starts a lesson's job, on threads that opening and scoring a dataset do not wait for.
pub fn spawn<T: Send + 'static>(
    jobs: &Jobs,
    name: &str,
    work: impl FnOnce(&Progress) -> Result<T> + Send + 'static,
) -> Job<T> {
    jobs.spawn_unlisted(name, |progress| Lane::Study.run(|| work(progress)))
}

/// A value that a background job makes when it is first asked for.
pub struct Later<T> {
    job: Option<Job<T>>,
    value: Option<Result<Arc<T>>>,
}

impl<T> Default for Later<T> {
    fn default() -> Self {
        Self { job: None, value: None }
    }
}

impl<T> Later<T> {
    /// The value, or `None` while it is being made.
    pub fn get(&mut self, start: impl FnOnce() -> Job<T>) -> Option<Result<Arc<T>>> {
        if self.value.is_none() {
            self.job.get_or_insert_with(start);
            self.value = Job::take_finished(&mut self.job).map(|result| result.map(Arc::new));
        }
        self.value.clone()
    }
}
