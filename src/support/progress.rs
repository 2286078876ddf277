use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;

use super::{Error, Result};

type Observer = Box<dyn Fn(&Progress) + Send + Sync>;

/// How far a long job has come, and the way to cancel it. Clones share one state.
#[derive(Clone, Default)]
pub struct Progress(Arc<State>);

#[derive(Default)]
struct State {
    stage: Mutex<String>,
    done: AtomicU64,
    total: AtomicU64,
    cancelled: AtomicBool,
    observer: Option<Observer>,
}

impl Progress {
    /// A progress that calls `observer`, on the job's thread, after every change.
    pub fn observed(observer: impl Fn(&Progress) + Send + Sync + 'static) -> Self {
        Self(Arc::new(State { observer: Some(Box::new(observer)), ..State::default() }))
    }

    /// Starts a stage of `total` units; 0 means that its length is unknown.
    pub fn begin(&self, stage: impl Into<String>, total: u64) {
        *self.0.stage.lock() = stage.into();
        self.0.total.store(total, Relaxed);
        self.0.done.store(0, Relaxed);
        self.notify();
    }

    /// Counts finished units, and fails if the job has been cancelled.
    pub fn advance(&self, units: u64) -> Result<()> {
        self.0.done.fetch_add(units, Relaxed);
        self.notify();
        self.check()
    }

    /// Fails if the job has been cancelled.
    pub fn check(&self) -> Result<()> {
        if self.is_cancelled() { Err(Error::Cancelled) } else { Ok(()) }
    }

    /// Asks the job to stop, which it does with [`Error::Cancelled`].
    pub fn cancel(&self) {
        self.0.cancelled.store(true, Relaxed);
    }

    /// Whether [`cancel`](Self::cancel) has been called on any clone.
    pub fn is_cancelled(&self) -> bool {
        self.0.cancelled.load(Relaxed)
    }

    /// What the job is doing, such as "Reading labels".
    pub fn stage(&self) -> String {
        self.0.stage.lock().clone()
    }

    /// Units done and units in all.
    pub fn counts(&self) -> (u64, u64) {
        (self.0.done.load(Relaxed), self.0.total.load(Relaxed))
    }

    /// The finished share of the current stage, if its length is known.
    pub fn fraction(&self) -> Option<f64> {
        let (done, total) = self.counts();
        (total > 0).then(|| (done as f64 / total as f64).min(1.0))
    }

    fn notify(&self) {
        if let Some(observer) = &self.0.observer {
            observer(self);
        }
    }
}
