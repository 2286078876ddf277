//! The saving thread.

use std::mem;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use super::{Orders, SaveState, Shared};
use crate::dataset::Dataset;
use crate::formats::Store;
use crate::{Error, Result};

/// A large file is rewritten once there has been no edit for this long. Until then its edits are in the journal.
const PAUSE: Duration = Duration::from_secs(1);
const RETRY_AFTER: Duration = Duration::from_secs(3);

struct Worker<'a> {
    store: Store,
    shared: &'a Shared,
    wake: &'a (dyn Fn() + Sync),
    /// The newest dataset, until it is safe.
    unsaved: Option<Dataset>,
    has_failed: bool,
}

pub fn run(store: Store, shared: &Shared, wake: &(dyn Fn() + Sync)) {
    let mut worker = Worker { store, shared, wake, unsaved: None, has_failed: false };
    let mut orders = Orders::default();
    loop {
        let is_last = orders.close;
        let outcome = catch_unwind(AssertUnwindSafe(|| worker.carry_out(orders)));
        worker.publish(outcome.unwrap_or_else(|_| Err(Error::invalid("saving met an internal error"))));
        if is_last {
            break;
        }
        orders = worker.next_orders();
    }
    drop(worker);
    shared.desk.lock().is_closed = true;
    shared.changed.notify_all();
}

impl Worker<'_> {
    fn next_orders(&self) -> Orders {
        let mut desk = self.shared.desk.lock();
        desk.is_working = false;
        self.shared.changed.notify_all();
        let is_idle = |desk: &mut super::Desk| desk.orders.is_empty();
        match self.has_failed.then_some(RETRY_AFTER).or(self.store.has_pending().then_some(PAUSE)) {
            Some(delay) => {
                desk.orders.complete |= self.shared.changed.wait_while_for(&mut desk, is_idle, delay).timed_out()
            }
            None => self.shared.changed.wait_while(&mut desk, is_idle),
        }
        desk.is_working = true;
        mem::take(&mut desk.orders)
    }

    fn carry_out(&mut self, orders: Orders) -> Result<()> {
        self.unsaved = orders.dataset.or(self.unsaved.take());
        self.store.prepare()?;
        if let Some(dataset) = &self.unsaved {
            self.store.record(dataset)?;
            self.unsaved = None;
        }
        if let Some(version) = orders.settle {
            self.store.settle(version)?;
            self.shared.desk.lock().changed_elsewhere.clear();
        }
        // A few files are written before anything is said; many or large ones are already safe and may take a while.
        if self.store.has_slow_pending() && !self.has_failed {
            self.publish(Ok(()));
        }
        let shared = self.shared;
        let has_new_edit = || !orders.close && shared.desk.lock().orders.dataset.is_some();
        self.store.write_pending(orders.complete || orders.close, &has_new_edit)?;
        if orders.look {
            let changed = self.store.changed_elsewhere(&has_new_edit);
            shared.desk.lock().changed_elsewhere = changed;
            (self.wake)();
        }
        if orders.restore {
            let restored = self.store.restore_originals();
            shared.desk.lock().restored = Some(restored);
            (self.wake)();
        }
        Ok(())
    }

    fn publish(&mut self, outcome: Result<()>) {
        self.has_failed = outcome.is_err();
        let mut desk = self.shared.desk.lock();
        let state = match outcome {
            Err(error) => SaveState::Failed(error),
            Ok(()) if desk.orders.settle.is_some() => SaveState::Saving,
            Ok(()) if !self.store.conflicts().is_empty() => {
                SaveState::Conflict(self.store.conflicts().iter().cloned().collect())
            }
            Ok(()) if desk.orders.dataset.is_some() => SaveState::Saving,
            Ok(()) => SaveState::Saved,
        };
        let has_changed = mem::replace(&mut desk.state, state) != desk.state;
        drop(desk);
        if has_changed {
            (self.wake)();
        }
    }
}
