//! A queue for the networks, in which what the user is waiting for goes first.

use std::collections::BTreeSet;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

use super::{Progress, Result};

/// How soon a thread that is waiting notices that its job has been cancelled.
const CANCEL_DELAY: Duration = Duration::from_millis(50);

/// How soon an image is needed, from the soonest on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Urgency {
    /// It is on screen.
    Now,
    /// It is likely to be soon.
    Next,
    /// It has labels to learn from.
    Example,
    /// It is one of many.
    Later,
}

pub struct Turns {
    state: Mutex<State>,
    changed: Condvar,
}

struct State {
    free: usize,
    /// Each with its ticket, which keeps equals in their order of arrival.
    waiting: BTreeSet<(Urgency, u64)>,
    tickets: u64,
}

/// Dropping it ends the turn.
pub struct Turn<'a>(&'a Turns);

impl Turns {
    pub fn new(at_once: usize) -> Self {
        Self {
            state: Mutex::new(State { free: at_once, waiting: BTreeSet::new(), tickets: 0 }),
            changed: Condvar::new(),
        }
    }

    pub fn wait(&self, urgency: Urgency, progress: &Progress) -> Result<Turn<'_>> {
        let mut state = self.state.lock();
        state.tickets += 1;
        let place = (urgency, state.tickets);
        state.waiting.insert(place);
        while (state.free == 0 || state.waiting.first() != Some(&place)) && !progress.is_cancelled() {
            self.changed.wait_for(&mut state, CANCEL_DELAY);
        }
        state.waiting.remove(&place);
        self.changed.notify_all();
        progress.check()?;
        state.free -= 1;
        Ok(Turn(self))
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.0.state.lock().free += 1;
        self.0.changed.notify_all();
    }
}
