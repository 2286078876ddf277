//! The saving thread.

use std::collections::VecDeque;
use std::mem;
use std::path::PathBuf;
use std::time::Duration;

use super::{Orders, Recovery, SaveState, Shared};
use crate::Result;
use crate::dataset::Dataset;
use crate::formats::Store;
use crate::workspace::jobs::guarded;

/// A large file is rewritten once there has been no edit for this long. Until then its edits are in the journal.
const PAUSE: Duration = Duration::from_secs(1);
const RETRY_AFTER: Duration = Duration::from_secs(3);

struct Worker<'a> {
    store: Store,
    shared: &'a Shared,
    wake: &'a (dyn Fn() + Sync),
    /// The newest dataset, until it is safe.
    unsaved: Option<Dataset>,
    /// What the user has decided about an interrupted save, until that is done.
    recovery: Option<Recovery>,
    /// The moves of label files that have yet to succeed.
    orphans: VecDeque<(Vec<PathBuf>, bool)>,
    has_failed: bool,
}

pub fn run(store: Store, shared: &Shared, wake: &(dyn Fn() + Sync)) {
    let mut worker =
        Worker { store, shared, wake, unsaved: None, recovery: None, orphans: VecDeque::new(), has_failed: false };
    let mut orders = Orders::default();
    loop {
        let is_last = orders.close;
        let outcome = guarded("Saving", || worker.carry_out(orders));
        worker.publish(outcome);
        if is_last {
            break;
        }
        orders = worker.next_orders();
    }
    drop(worker);
    shared.mailbox.lock().is_closed = true;
    shared.changed.notify_all();
}

impl Worker<'_> {
    fn next_orders(&self) -> Orders {
        let mut mailbox = self.shared.mailbox.lock();
        mailbox.is_working = false;
        self.shared.changed.notify_all();
        let is_idle = |mailbox: &mut super::Mailbox| mailbox.orders.is_empty();
        match self.has_failed.then_some(RETRY_AFTER).or(self.store.has_pending().then_some(PAUSE)) {
            Some(delay) => {
                mailbox.orders.complete |= self.shared.changed.wait_while_for(&mut mailbox, is_idle, delay).timed_out()
            }
            None => self.shared.changed.wait_while(&mut mailbox, is_idle),
        }
        mailbox.is_working = true;
        mem::take(&mut mailbox.orders)
    }

    fn carry_out(&mut self, orders: Orders) -> Result<()> {
        self.unsaved = orders.dataset.or(self.unsaved.take());
        self.store.take_in(orders.arrivals);
        self.orphans.extend(orders.orphans);
        for folder in &orders.allow {
            self.store.allow(folder);
        }
        self.recovery = orders.recover.or(self.recovery);
        match self.recovery {
            Some(Recovery::Finish) => self.store.finish_interrupted_save()?,
            Some(Recovery::Discard) => self.store.discard_interrupted_save()?,
            None => {}
        }
        self.store.prepare()?;
        if let Some(dataset) = &self.unsaved {
            self.store.record(dataset)?;
            self.unsaved = None;
        }
        if let Some(version) = orders.settle {
            self.store.settle(version)?;
            self.shared.mailbox.lock().changed_elsewhere.clear();
        }
        // A few files are written before anything is said; many or large ones are already safe and may take a while.
        if self.store.has_slow_pending() && !self.has_failed {
            self.publish(Ok(()));
        }
        let shared = self.shared;
        let has_new_edit = || !orders.close && shared.mailbox.lock().orders.dataset.is_some();
        self.store.write_pending(orders.complete || orders.close, &has_new_edit)?;
        while let Some((files, aside)) = self.orphans.front() {
            self.store.set_orphans_aside(files, *aside)?;
            self.orphans.pop_front();
        }
        let returned = self.store.take_returned();
        if !returned.is_empty() {
            shared.mailbox.lock().returned.extend(returned);
            (self.wake)();
        }
        if orders.count_edits {
            let edits = self.store.edits_so_far();
            shared.mailbox.lock().edits_so_far = Some(edits);
            (self.wake)();
        }
        if orders.look {
            let changed = self.store.changed_elsewhere(&has_new_edit);
            shared.mailbox.lock().changed_elsewhere = changed;
            (self.wake)();
        }
        if orders.restore {
            let restored = self.store.restore_originals();
            shared.mailbox.lock().restored = Some(restored);
            (self.wake)();
        }
        Ok(())
    }

    fn publish(&mut self, outcome: Result<()>) {
        let in_doubt = self.store.interrupted_save().filter(|save| save.is_in_doubt && self.recovery.is_none());
        let outside = Vec::from_iter(self.store.not_allowed().iter().cloned());
        self.has_failed = outcome.is_err() && in_doubt.is_none() && outside.is_empty();
        let mut mailbox = self.shared.mailbox.lock();
        let Orders { settle, recover, allow, .. } = &mailbox.orders;
        let state = match outcome {
            _ if settle.is_some() || recover.is_some() || !allow.is_empty() => SaveState::Saving,
            Err(_) if !outside.is_empty() => SaveState::Outside(outside),
            Err(error) => in_doubt.map_or(SaveState::Failed(error), |save| SaveState::Interrupted(save.files)),
            Ok(()) if !self.store.conflicts().is_empty() => {
                SaveState::Conflict(self.store.conflicts().iter().cloned().collect())
            }
            Ok(()) if mailbox.orders.dataset.is_some() => SaveState::Saving,
            Ok(()) => SaveState::Saved,
        };
        mailbox.has_dropped_class &= state != SaveState::Saved;
        let has_changed = mem::replace(&mut mailbox.state, state) != mailbox.state;
        drop(mailbox);
        if has_changed {
            (self.wake)();
        }
    }
}
