//! Background work: typed, cancellable, and unable to bring the window down.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;

use parking_lot::Mutex;

use super::Pool;
use crate::support::Progress;
use crate::{Error, Result, platform};

/// How long progress and streamed results may wait to be shown, so that a busy job does not cost a frame per step.
const BATCH_DELAY: Duration = Duration::from_millis(200);

/// Starts jobs and knows which are running. Clones share one state.
#[derive(Clone)]
pub struct Jobs {
    wake: Arc<dyn Fn(Duration) + Send + Sync>,
    running: Arc<Mutex<Vec<Arc<RunningJob>>>>,
    has_started: Arc<AtomicBool>,
}

/// What a job does, on a thread of its own. In a browser the page stands still until it ends.
pub trait Work<T>: FnOnce(&Progress) -> Result<T> + Send + 'static {}

impl<T, F: FnOnce(&Progress) -> Result<T> + Send + 'static> Work<T> for F {}

/// Work that is too long for that, and so [pauses](platform::pause) between slices.
pub trait SlicedWork<T>: AsyncFnOnce(&Progress) -> Result<T> + Send + 'static {}

impl<T, F: AsyncFnOnce(&Progress) -> Result<T> + Send + 'static> SlicedWork<T> for F {}

/// Work as one slice.
pub(super) fn unsliced<T>(work: impl Work<T>) -> impl SlicedWork<T> {
    async move |progress: &Progress| work(progress)
}

/// A job as the status line shows it.
pub struct RunningJob {
    pub name: String,
    pub progress: Progress,
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Unlisted,
    Listed,
    Writing,
}

/// The claim on a job's result. Dropping it cancels the job.
pub struct Job<T> {
    progress: Progress,
    result: Receiver<Result<T>>,
}

/// The sending end of a channel that has the window poll soon after each message.
pub struct Outbox<M> {
    sender: Sender<M>,
    jobs: Jobs,
}

impl Jobs {
    /// `wake` asks for the workspace to be polled within the given time. It is called from any thread.
    pub fn new(wake: impl Fn(Duration) + Send + Sync + 'static) -> Self {
        Self { wake: Arc::new(wake), running: Arc::default(), has_started: Arc::default() }
    }

    /// Runs `work` on a thread of its own, shown in the status line with its progress and a cancel button.
    pub fn spawn<T: Send + 'static>(&self, name: impl Into<String>, work: impl Work<T>) -> Job<T> {
        self.start(name.into(), Kind::Listed, Pool::Own, unsliced(work))
    }

    /// Like [`spawn`](Self::spawn), for work that writes the user's files. Quitting waits for it.
    pub fn spawn_writing<T: Send + 'static>(&self, name: impl Into<String>, work: impl Work<T>) -> Job<T> {
        self.start(name.into(), Kind::Writing, Pool::Own, unsliced(work))
    }

    /// Like [`spawn`](Self::spawn), for work that the user need not know of. The name appears only if it panics.
    pub fn spawn_unlisted<T: Send + 'static>(&self, name: impl Into<String>, work: impl Work<T>) -> Job<T> {
        self.start(name.into(), Kind::Unlisted, Pool::Own, unsliced(work))
    }

    /// Like [`spawn`](Self::spawn), for work that is long in a browser too.
    pub fn spawn_sliced<T: Send + 'static>(
        &self,
        name: impl Into<String>,
        pool: Pool,
        work: impl SlicedWork<T>,
    ) -> Job<T> {
        self.start(name.into(), Kind::Listed, pool, work)
    }

    pub(super) fn start<T: Send + 'static>(
        &self,
        name: String,
        kind: Kind,
        pool: Pool,
        work: impl SlicedWork<T>,
    ) -> Job<T> {
        let (sender, result) = mpsc::channel();
        let (wake, is_listed) = (self.wake.clone(), kind != Kind::Unlisted);
        let progress = if is_listed { Progress::observed(move |_| wake(BATCH_DELAY)) } else { Progress::default() };
        let (jobs, job) = (self.clone(), Arc::new(RunningJob { name, progress: progress.clone(), kind }));
        if is_listed {
            self.wake_after(BATCH_DELAY);
        }
        self.running.lock().push(job.clone());
        self.has_started.store(true, Ordering::Relaxed);
        let own_progress = progress.clone();
        platform::spawn(
            pool.threads(),
            async move || work(&own_progress).await,
            move |outcome| {
                let wanted = sender.send(outcome.unwrap_or_else(|panic| Err(internal_error(&job.name, panic)))).is_ok();
                jobs.running.lock().retain(|other| !Arc::ptr_eq(other, &job));
                if wanted || is_listed {
                    jobs.wake();
                }
            },
        );
        Job { progress, result }
    }

    /// A channel for results that arrive while a job is still running.
    pub fn channel<M>(&self) -> (Outbox<M>, Receiver<M>) {
        let (sender, receiver) = mpsc::channel();
        (Outbox { sender, jobs: self.clone() }, receiver)
    }

    /// Has the workspace polled, and the window drawn, as soon as possible.
    pub fn wake(&self) {
        self.wake_after(Duration::ZERO);
    }

    pub fn wake_after(&self, delay: Duration) {
        (self.wake)(delay);
    }

    /// The jobs that the status line shows.
    pub fn listed(&self) -> Vec<Arc<RunningJob>> {
        let running = self.running.lock();
        running.iter().filter(|job| job.kind != Kind::Unlisted && !job.progress.is_cancelled()).cloned().collect()
    }

    /// Whether quitting now would leave files half written.
    pub fn is_writing(&self) -> bool {
        self.running.lock().iter().any(|job| job.kind == Kind::Writing)
    }

    /// Whether no job is running, and none has started since the last call: a quick one may yet lead to another.
    pub fn is_idle(&self) -> bool {
        !self.has_started.swap(false, Ordering::Relaxed) && self.running.lock().is_empty()
    }
}

/// Runs `work`, turning a panic into an error that names it.
pub(super) fn guarded<T>(name: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| Err(internal_error(name, panic)))
}

fn internal_error(name: &str, panic: Box<dyn Any + Send>) -> Error {
    let cause = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
    Error::invalid(format!("{name} stopped on an internal error: {}", cause.unwrap_or("unknown cause")))
}

impl<T> Job<T> {
    /// The result, once, when the job has ended.
    pub fn poll(&self) -> Option<Result<T>> {
        self.result.try_recv().ok()
    }

    /// Empties `slot` and yields its job's result, if that has ended.
    pub fn take_finished(slot: &mut Option<Self>) -> Option<Result<T>> {
        let result = slot.as_ref()?.poll()?;
        *slot = None;
        Some(result)
    }

    /// Blocks until the job ends. Not for the UI thread, unless the program is quitting.
    pub fn wait(self) -> Result<T> {
        self.result.recv().unwrap_or(Err(Error::Cancelled))
    }

    pub fn progress(&self) -> &Progress {
        &self.progress
    }
}

impl<T> Drop for Job<T> {
    fn drop(&mut self) {
        self.progress.cancel();
    }
}

impl<M> Outbox<M> {
    /// Sends a message that can wait a moment for others to join it. It is dropped if nobody listens any more.
    pub fn send(&self, message: M) {
        if self.sender.send(message).is_ok() {
            self.jobs.wake_after(BATCH_DELAY);
        }
    }

    /// Sends a message that the user is waiting for.
    pub fn send_now(&self, message: M) {
        if self.sender.send(message).is_ok() {
            self.jobs.wake();
        }
    }
}

impl<M> Clone for Outbox<M> {
    fn clone(&self) -> Self {
        Self { sender: self.sender.clone(), jobs: self.jobs.clone() }
    }
}
