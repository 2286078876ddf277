//! A worker whose list of requests is replaced as the user moves on.

use std::collections::VecDeque;
use std::sync::Arc;
use std::thread;

use parking_lot::{Condvar, Mutex};

use super::jobs::guarded;
use crate::Result;

/// Makes a value for each wanted key on one thread, most wanted first. What is no longer wanted is never made.
pub struct OnDemand<K, V>(Arc<Shared<K, V>>);

struct Shared<K, V> {
    state: Mutex<State<K, V>>,
    changed: Condvar,
}

struct State<K, V> {
    wanted: VecDeque<K>,
    in_hand: Option<K>,
    made: Vec<(K, Result<V>)>,
    closed: bool,
}

impl<K: Clone + PartialEq + Send + 'static, V: Send + 'static> OnDemand<K, V> {
    /// `on_made` is called on the worker's thread once a value can be collected, and told whether it was the last wanted.
    pub fn new(
        name: &'static str,
        mut make: impl FnMut(&K) -> Result<V> + Send + 'static,
        on_made: impl Fn(bool) + Send + 'static,
    ) -> Self {
        let state = State::<K, V> { wanted: VecDeque::new(), in_hand: None, made: Vec::new(), closed: false };
        let shared = Arc::new(Shared { state: Mutex::new(state), changed: Condvar::new() });
        let worker = shared.clone();
        thread::spawn(move || {
            while let Some(key) = worker.next() {
                let value = guarded(name, || make(&key));
                let mut state = worker.state.lock();
                state.made.push((key, value));
                state.in_hand = None;
                let was_last = state.wanted.is_empty();
                drop(state);
                on_made(was_last);
            }
        });
        Self(shared)
    }

    /// Replaces the waiting requests.
    pub fn want(&self, keys: impl IntoIterator<Item = K>) {
        let mut state = self.0.state.lock();
        let is_new = |key: &K| state.in_hand.as_ref() != Some(key) && state.made.iter().all(|(made, _)| made != key);
        state.wanted = keys.into_iter().filter(is_new).collect();
        if !state.wanted.is_empty() {
            self.0.changed.notify_one();
        }
    }

    /// What has been made since the last call.
    pub fn collect(&self) -> Vec<(K, Result<V>)> {
        std::mem::take(&mut self.0.state.lock().made)
    }

    /// Whether everything wanted has been made.
    pub fn is_idle(&self) -> bool {
        let state = self.0.state.lock();
        state.wanted.is_empty() && state.in_hand.is_none()
    }
}

impl<K: Clone, V> Shared<K, V> {
    fn next(&self) -> Option<K> {
        let mut state = self.state.lock();
        self.changed.wait_while(&mut state, |state| state.wanted.is_empty() && !state.closed);
        state.in_hand = state.wanted.pop_front().filter(|_| !state.closed);
        state.in_hand.clone()
    }
}

impl<K, V> Drop for OnDemand<K, V> {
    fn drop(&mut self) {
        self.0.state.lock().closed = true;
        self.0.changed.notify_one();
    }
}
