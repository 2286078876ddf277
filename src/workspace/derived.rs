//! Values that are worked out in the background from whatever is current.

use std::num::NonZero;
use std::sync::{Arc, OnceLock};

use rayon::{ThreadPool, ThreadPoolBuilder};

use super::jobs::{Job, Jobs, Kind, SlicedWork, Work, unsliced};
use crate::support::Progress;
use crate::{Result, platform};

/// Which threads a job's parallel loops run on. A loop over a whole dataset keeps its pool busy until it ends, so
/// quick work must not share one with it.
#[derive(Clone, Copy)]
pub enum Pool {
    /// Scores that follow a slider or an edit.
    Interactive,
    /// Running a model on the image on screen.
    OnScreen,
    /// Sweeps and other studies of the results.
    Study,
    /// Running a model over the dataset. It leaves a core for drawing.
    Dataset,
    /// None: the work may wait for other work, or has threads of its own.
    Own,
}

impl Pool {
    pub fn run<T: Send>(self, work: impl FnOnce() -> T + Send) -> T {
        platform::within(self.threads(), work)
    }

    pub(super) fn threads(self) -> Option<&'static ThreadPool> {
        static POOLS: [OnceLock<Option<ThreadPool>>; 4] = [const { OnceLock::new() }; 4];
        let start = || {
            let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
            let spare = usize::from(matches!(self, Self::Dataset));
            ThreadPoolBuilder::new().num_threads((cores - spare).max(1)).build().ok()
        };
        if matches!(self, Self::Own) { None } else { POOLS[self as usize].get_or_init(start).as_ref() }
    }
}

/// A key that is equal only to those that hold the very same value, which is far quicker to tell than equality.
pub struct Same<T: ?Sized>(pub Arc<T>);

impl<T: ?Sized> Clone for Same<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T: ?Sized> PartialEq for Same<T> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

/// A value that follows a key. One job runs at a time, and the last value stays on show until the next is ready.
pub struct Derived<K, V> {
    made: Option<(K, Result<Arc<V>>)>,
    making: Option<(K, Job<V>)>,
}

impl<K, V> Default for Derived<K, V> {
    fn default() -> Self {
        Self { made: None, making: None }
    }
}

impl<K: PartialEq, V: Send + 'static> Derived<K, V> {
    /// Collects a finished job and, unless one is running or the value is that of `key`, starts what `prepare` gives.
    pub fn follow<W: Work<V>>(&mut self, jobs: &Jobs, pool: Pool, key: K, prepare: impl FnOnce() -> W) -> &mut Self {
        self.collect();
        self.start(jobs, pool, key, prepare);
        self
    }

    /// The second half of [`follow`](Self::follow), for an owner that must see every value arrive.
    pub fn start<W: Work<V>>(&mut self, jobs: &Jobs, pool: Pool, key: K, prepare: impl FnOnce() -> W) {
        self.start_sliced(jobs, pool, key, || unsliced(prepare()));
    }

    /// [`follow`](Self::follow) for work that is long in a browser too.
    pub fn follow_sliced<W: SlicedWork<V>>(
        &mut self,
        jobs: &Jobs,
        pool: Pool,
        key: K,
        prepare: impl FnOnce() -> W,
    ) -> &mut Self {
        self.collect();
        self.start_sliced(jobs, pool, key, prepare);
        self
    }

    /// Likewise for [`start`](Self::start).
    pub fn start_sliced<W: SlicedWork<V>>(&mut self, jobs: &Jobs, pool: Pool, key: K, prepare: impl FnOnce() -> W) {
        if self.making.is_none() && self.key() != Some(&key) {
            self.making = Some((key, jobs.start("The analysis".into(), Kind::Unlisted, pool, prepare())));
        }
    }

    /// Takes the value of a finished job, and tells whether there was one.
    pub fn collect(&mut self) -> bool {
        let Some(value) = self.making.as_ref().and_then(|(_, job)| job.poll()) else { return false };
        self.made = self.making.take().map(|(key, _)| (key, value.map(Arc::new)));
        true
    }

    /// Cancels a running job unless it is for `key`. For work that is too long to wait out.
    pub fn abandon_unless(&mut self, key: &K) -> &mut Self {
        self.making.take_if(|(making, _)| making != key);
        self
    }

    /// Cancels a running job.
    pub fn abandon(&mut self) {
        self.making = None;
    }

    /// The last value, which may be that of an earlier key.
    pub fn latest(&self) -> Option<&Arc<V>> {
        self.made.as_ref()?.1.as_ref().ok()
    }

    /// The last value, or why there is none.
    pub fn outcome(&self) -> Option<Result<Arc<V>>> {
        self.made.as_ref().map(|(_, outcome)| outcome.clone())
    }

    /// The key of the last value.
    pub fn key(&self) -> Option<&K> {
        self.made.as_ref().map(|(key, _)| key)
    }

    pub fn error(&self) -> Option<&crate::Error> {
        self.made.as_ref()?.1.as_ref().err()
    }

    /// The key of the running job.
    pub fn making(&self) -> Option<&K> {
        self.making.as_ref().map(|(key, _)| key)
    }

    /// That of the running job.
    pub fn progress(&self) -> Option<&Progress> {
        self.making.as_ref().map(|(_, job)| job.progress())
    }
}
