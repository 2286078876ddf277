//! A worker whose list of requests is replaced as the user moves on.

use std::collections::VecDeque;
use std::future::poll_fn;
use std::sync::Arc;
use std::task::{Poll, Waker};

use parking_lot::Mutex;

use super::jobs::guarded;
use crate::{Result, platform};

/// Makes a value for each wanted key on one thread, most wanted first. What is no longer wanted is never made.
pub struct OnDemand<K, V>(Arc<Mutex<State<K, V>>>);

struct State<K, V> {
    wanted: VecDeque<K>,
    in_hand: Option<K>,
    made: Vec<(K, Result<V>)>,
    closed: bool,
    /// The worker, while it has nothing to do.
    waiting: Option<Waker>,
}

impl<K: Clone + PartialEq + Send + 'static, V: Send + 'static> OnDemand<K, V> {
    /// `on_made` is called on the worker's thread once a value can be collected, and told whether it was the last wanted.
    pub fn new(
        name: &'static str,
        mut make: impl FnMut(&K) -> Result<V> + Send + 'static,
        on_made: impl Fn(bool) + Send + 'static,
    ) -> Self {
        let state =
            State::<K, V> { wanted: VecDeque::new(), in_hand: None, made: Vec::new(), closed: false, waiting: None };
        let shared = Arc::new(Mutex::new(state));
        let worker = shared.clone();
        let work = async move || {
            while let Some(key) = poll_fn(|task| worker.lock().next(task.waker())).await {
                let value = guarded(name, || make(&key));
                let was_last = worker.lock().hand_in(key, value);
                on_made(was_last);
                platform::pause().await;
            }
        };
        platform::spawn(None, work, drop);
        Self(shared)
    }

    /// Replaces the waiting requests.
    pub fn want(&self, keys: impl IntoIterator<Item = K>) {
        let mut state = self.0.lock();
        let is_new = |key: &K| state.in_hand.as_ref() != Some(key) && state.made.iter().all(|(made, _)| made != key);
        state.wanted = keys.into_iter().filter(is_new).collect();
        if !state.wanted.is_empty() {
            state.wake();
        }
    }

    /// What has been made since the last call.
    pub fn collect(&self) -> Vec<(K, Result<V>)> {
        std::mem::take(&mut self.0.lock().made)
    }

    /// Whether everything wanted has been made.
    pub fn is_idle(&self) -> bool {
        let state = self.0.lock();
        state.wanted.is_empty() && state.in_hand.is_none()
    }
}

impl<K, V> State<K, V> {
    fn next(&mut self, worker: &Waker) -> Poll<Option<K>>
    where
        K: Clone,
    {
        if self.wanted.is_empty() && !self.closed {
            self.waiting = Some(worker.clone());
            return Poll::Pending;
        }
        self.in_hand = self.wanted.pop_front().filter(|_| !self.closed);
        Poll::Ready(self.in_hand.clone())
    }

    /// Tells whether it was the last wanted.
    fn hand_in(&mut self, key: K, value: Result<V>) -> bool {
        self.made.push((key, value));
        self.in_hand = None;
        self.wanted.is_empty()
    }

    fn wake(&mut self) {
        if let Some(worker) = self.waiting.take() {
            worker.wake();
        }
    }
}

impl<K, V> Drop for OnDemand<K, V> {
    fn drop(&mut self) {
        let mut state = self.0.lock();
        state.closed = true;
        state.wake();
    }
}
