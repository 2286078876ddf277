use std::sync::Arc;

use crate::Result;
use crate::workspace::Job;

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
