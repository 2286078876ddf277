//! Autosave: gets every edit to disk without making the window wait.

mod worker;

use std::path::PathBuf;
use std::sync::Arc;
use std::thread::JoinHandle;

use parking_lot::{Condvar, Mutex};

use crate::dataset::{Change, Dataset, Edit, ImageEntry, ImageIndex};
use crate::formats::{EditRules, EditsSoFar, Refusal, Store, Version};
use crate::{Error, Result};

/// How the dataset on disk stands to the last one given to [`Saver::save`].
#[derive(Clone, Debug, Default, PartialEq)]
pub enum SaveState {
    /// Every edit would outlive a crash.
    #[default]
    Saved,
    Saving,
    /// The edits are kept, and saving them is tried again every few seconds.
    Failed(Error),
    /// Another program has changed these files. Both versions are kept until [`Saver::settle`].
    Conflict(Vec<PathBuf>),
    /// The edits would change files in these folders, which lie outside the dataset's own. See [`Saver::allow`].
    Outside(Vec<PathBuf>),
    /// This many files lack the edits of an earlier save, and may have been restored since. See [`Saver::recover`].
    Interrupted(usize),
    /// Another window is editing the dataset, so this one may only look.
    Locked,
}

impl SaveState {
    /// Whether quitting now could lose an edit.
    pub fn has_unsaved_edits(&self) -> bool {
        !matches!(self, Self::Saved | Self::Locked | Self::Interrupted(_))
    }
}

/// What to do with an interrupted save.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recovery {
    Finish,
    Discard,
}

/// Saves one dataset on a thread of its own. Dropping it finishes the saving.
pub struct Saver {
    rules: EditRules,
    shared: Arc<Shared>,
    thread: Mutex<Option<JoinHandle<()>>>,
}

#[derive(Default)]
struct Shared {
    mailbox: Mutex<Mailbox>,
    changed: Condvar,
}

/// What the window and the saving thread leave for each other.
#[derive(Default)]
struct Mailbox {
    orders: Orders,
    state: SaveState,
    is_working: bool,
    is_closed: bool,
    changed_elsewhere: Vec<PathBuf>,
    restored: Option<Result<usize>>,
    edits_so_far: Option<EditsSoFar>,
    /// Images whose photos have been moved back.
    returned: Vec<ImageIndex>,
    classes: usize,
    /// Whether the adding of a class has been undone since everything was last saved.
    has_dropped_class: bool,
}

#[derive(Default)]
struct Orders {
    /// Only the newest matters.
    dataset: Option<Dataset>,
    /// What `dataset` has because another program has added or deleted photos.
    arrivals: Vec<(ImageIndex, Arc<ImageEntry>)>,
    /// Label files without a photo, and whether they are to be set aside or brought back.
    orphans: Vec<(Vec<PathBuf>, bool)>,
    settle: Option<Version>,
    recover: Option<Recovery>,
    allow: Vec<PathBuf>,
    /// Write even the large files now.
    complete: bool,
    look: bool,
    count_edits: bool,
    restore: bool,
    close: bool,
}

impl Orders {
    fn is_empty(&self) -> bool {
        let has_news = self.dataset.is_some() || self.settle.is_some() || self.recover.is_some();
        self.allow.is_empty()
            && self.orphans.is_empty()
            && !(has_news || self.complete || self.look || self.count_edits || self.restore || self.close)
    }
}

impl Saver {
    /// Claims the dataset and starts saving it. `wake` is called whenever the state changes.
    pub fn start(mut store: Store, wake: impl Fn() + Send + Sync + 'static) -> Self {
        let (rules, shared) = (store.rules().clone(), Arc::new(Shared::default()));
        let thread = if store.lock() {
            let in_doubt = store.interrupted_save().filter(|save| save.is_in_doubt);
            let state = in_doubt.map_or(SaveState::Saved, |save| SaveState::Interrupted(save.files));
            *shared.mailbox.lock() = Mailbox { state, is_working: true, ..Mailbox::default() };
            let shared = shared.clone();
            Some(std::thread::spawn(move || worker::run(store, &shared, &wake)))
        } else {
            *shared.mailbox.lock() = Mailbox { state: SaveState::Locked, is_closed: true, ..Mailbox::default() };
            None
        };
        Self { rules, shared, thread: Mutex::new(thread) }
    }

    /// Whether an edit could be saved. To be asked before it is made.
    pub fn check(&self, dataset: &Dataset, edit: &Edit) -> Result<(), Refusal> {
        let mailbox = self.shared.mailbox.lock();
        let adds_class = |change: &Change| matches!(change, Change::Classes(new) if new.len() > dataset.classes.len());
        let obstacle = match mailbox.state {
            SaveState::Locked => "This dataset is being edited in another window.",
            SaveState::Conflict(_) => {
                "First click “Not saved” below, and choose which version of the changed files to keep."
            }
            SaveState::Interrupted(_) => "First click “Interrupted save” below, and finish or discard it.",
            // Saved together, the new class would pass for the old one under another name.
            _ if mailbox.has_dropped_class && edit.changes.iter().any(adds_class) => {
                "The last change of classes is not saved yet."
            }
            _ if mailbox.is_closed || mailbox.orders.close => "The dataset is being opened again.",
            _ => return self.rules.check(dataset, edit),
        };
        Err(Refusal::new(obstacle))
    }

    pub fn save(&self, dataset: &Dataset) {
        let snapshot = dataset.clone();
        self.order(|mailbox| {
            mailbox.has_dropped_class |=
                std::mem::replace(&mut mailbox.classes, dataset.classes.len()) > mailbox.classes;
            mailbox.orders.dataset = Some(snapshot);
            if mailbox.state == SaveState::Saved {
                mailbox.state = SaveState::Saving;
            }
        });
    }

    /// Like [`save`](Self::save), where these images differ only because their photos have come or gone.
    pub fn take_in(&self, dataset: &Dataset, images: &[ImageIndex]) {
        self.order(|mailbox| {
            mailbox.orders.arrivals.extend(images.iter().map(|&image| (image, dataset.images[image].clone())));
            mailbox.orders.dataset = Some(dataset.clone());
        });
    }

    /// The images whose removed photos have been moved back since the last call.
    pub fn take_returned(&self) -> Vec<ImageIndex> {
        std::mem::take(&mut self.shared.mailbox.lock().returned)
    }

    /// Moves label files that have no photo out of the dataset, or back.
    pub fn set_orphans_aside(&self, files: Vec<PathBuf>, aside: bool) {
        self.order(|mailbox| mailbox.orders.orphans.push((files, aside)));
    }

    /// Starts finding out what restoring the originals would take back.
    pub fn count_edits(&self) {
        self.order(|mailbox| {
            (mailbox.orders.count_edits, mailbox.orders.complete, mailbox.edits_so_far) = (true, true, None)
        });
    }

    /// What that found, once it is done.
    pub fn edits_so_far(&self) -> Option<EditsSoFar> {
        self.shared.mailbox.lock().edits_so_far.clone()
    }

    pub fn state(&self) -> SaveState {
        self.shared.mailbox.lock().state.clone()
    }

    /// Has every file brought up to date now, and a failed save tried again.
    pub fn save_now(&self) {
        self.order(|mailbox| mailbox.orders.complete = true);
    }

    /// As [`save_now`](Self::save_now), and waits for the outcome.
    pub fn flush(&self) -> SaveState {
        self.save_now();
        let mut mailbox = self.shared.mailbox.lock();
        self.shared.changed.wait_while(&mut mailbox, |mailbox| {
            !mailbox.is_closed && (mailbox.is_working || !mailbox.orders.is_empty())
        });
        mailbox.state.clone()
    }

    /// Ends a conflict. After [`Version::Theirs`] the dataset must be opened again.
    pub fn settle(&self, version: Version) {
        self.order(|mailbox| (mailbox.orders.settle, mailbox.state) = (Some(version), SaveState::Saving));
    }

    /// Agrees to writing in folders outside the dataset's own, for as long as it is open.
    pub fn allow(&self, folders: Vec<PathBuf>) {
        self.order(|mailbox| (mailbox.orders.allow, mailbox.state) = (folders, SaveState::Saving));
    }

    /// Ends an interrupted save. The dataset must then be opened again.
    pub fn recover(&self, recovery: Recovery) {
        self.order(|mailbox| (mailbox.orders.recover, mailbox.state) = (Some(recovery), SaveState::Saving));
    }

    /// Starts looking for label files that another program has changed.
    pub fn look_for_changes(&self) {
        self.order(|mailbox| mailbox.orders.look = true);
    }

    /// What the last look found.
    pub fn changed_elsewhere(&self) -> Vec<PathBuf> {
        self.shared.mailbox.lock().changed_elsewhere.clone()
    }

    /// Starts putting back every label file as it was before its first edit. The dataset must then be opened again.
    pub fn restore_originals(&self) {
        self.order(|mailbox| mailbox.orders.restore = true);
    }

    /// How many files were put back, once that is done.
    pub fn take_restored(&self) -> Option<Result<usize>> {
        self.shared.mailbox.lock().restored.take()
    }

    /// Finishes saving and lets go of the dataset, so that it can be opened again.
    pub fn close(&self) {
        self.order(|mailbox| mailbox.orders.close = true);
        if let Some(thread) = self.thread.lock().take() {
            // A panic there has been turned into a failed state already.
            let _ = thread.join();
        }
    }

    fn order(&self, change: impl FnOnce(&mut Mailbox)) {
        let mut mailbox = self.shared.mailbox.lock();
        if !mailbox.is_closed {
            change(&mut mailbox);
            self.shared.changed.notify_all();
        }
    }
}

impl Drop for Saver {
    fn drop(&mut self) {
        self.close();
    }
}
