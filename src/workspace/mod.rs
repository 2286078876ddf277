//! The open dataset with its history, autosave and background jobs.

pub mod analysis;
pub mod saving;
pub mod training;

mod history;
mod jobs;
mod messages;
mod on_demand;

pub use history::History;
pub use jobs::{Job, Jobs, Outbox, RunningJob};
pub use messages::{Level, Message, Messages};
pub use on_demand::OnDemand;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::dataset::query::Summary;
use crate::dataset::{Change, Dataset, Edit, ImageEntry, ImageIndex, LabelState};

/// Everything that is open. Labels change only through [`apply`](Self::apply), undo and redo.
pub struct Workspace {
    pub jobs: Jobs,
    pub messages: Messages,
    pub analysis: analysis::Analysis,
    pub training: training::Training,
    dataset: Dataset,
    summary: Summary,
    generation: u64,
    revision: u64,
    current: ImageIndex,
    history: History,
    cache_folder: PathBuf,
}

/// What the parts of a workspace that follow the dataset are told on every poll.
#[derive(Clone, Copy)]
pub struct Tick<'a> {
    pub dataset: &'a Dataset,
    /// Changes when another dataset is opened, which makes every image index stale.
    pub generation: u64,
    /// Changes whenever `dataset` does.
    pub revision: u64,
    /// The image on screen.
    pub current: Option<ImageIndex>,
    pub jobs: &'a Jobs,
    pub messages: &'a Messages,
    pub cache_folder: &'a Path,
}

impl Workspace {
    /// A workspace with nothing open.
    pub fn new(jobs: Jobs, cache_folder: PathBuf) -> Self {
        Self {
            jobs,
            messages: Messages::default(),
            analysis: analysis::Analysis::default(),
            training: training::Training::default(),
            dataset: Dataset::default(),
            summary: Summary::default(),
            generation: 0,
            revision: 0,
            current: 0,
            history: History::default(),
            cache_folder,
        }
    }

    pub fn dataset(&self) -> &Dataset {
        &self.dataset
    }

    /// Changes when another dataset is opened.
    pub fn generation(&self) -> u64 {
        self.generation
    }

    /// Changes whenever the dataset does.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    pub fn history(&self) -> &History {
        &self.history
    }

    pub fn cache_folder(&self) -> &Path {
        &self.cache_folder
    }

    /// The image on screen, unless the dataset has none.
    pub fn current(&self) -> Option<ImageIndex> {
        (self.current < self.dataset.images.len()).then_some(self.current)
    }

    pub fn current_entry(&self) -> Option<&Arc<ImageEntry>> {
        self.dataset.images.get(self.current)
    }

    pub fn go_to(&mut self, image: ImageIndex) {
        if image < self.dataset.images.len() {
            self.current = image;
        }
    }

    /// Shows a dataset in place of the open one.
    pub fn set_dataset(&mut self, dataset: Dataset) {
        self.dataset = dataset;
        self.history = History::default();
        self.current = 0;
        self.generation += 1;
        self.note_change();
    }

    fn note_change(&mut self) {
        self.revision += 1;
        self.summary.update(&self.dataset);
    }

    /// Collects what background jobs have finished and starts what is due. Called once a frame.
    pub fn poll(&mut self) {
        let tick = Tick {
            dataset: &self.dataset,
            generation: self.generation,
            revision: self.revision,
            current: self.current(),
            jobs: &self.jobs,
            messages: &self.messages,
            cache_folder: &self.cache_folder,
        };
        self.training.poll(&tick, &mut self.analysis);
        self.analysis.poll(&tick);
    }

    /// Makes an edit as one undoable step, or tells the user why it cannot be made.
    pub fn apply(&mut self, edit: Edit) {
        if let Some(inverse) = self.make(edit) {
            self.history.record(inverse);
        }
    }

    /// Like [`apply`](Self::apply), but a quick run of the same edit, such as nudges, is one step.
    pub fn apply_repeated(&mut self, edit: Edit) {
        if let Some(inverse) = self.make(edit) {
            self.history.record_repeat(inverse);
        }
    }

    fn make(&mut self, mut edit: Edit) -> Option<Edit> {
        edit.changes.retain(|change| match change {
            Change::Image(image, entry) => self.dataset.images.get(*image).is_some_and(|old| old != entry),
            Change::Classes(classes) => *classes != self.dataset.classes,
        });
        if edit.changes.is_empty() {
            return None;
        }
        if let Some(reason) = edit.changes.iter().find_map(|change| self.lock_on(change)) {
            self.messages.warn(reason);
            return None;
        }
        let inverse = edit.apply(&mut self.dataset);
        self.note_change();
        Some(inverse)
    }

    fn lock_on(&self, change: &Change) -> Option<String> {
        let Change::Image(image, _) = change else { return None };
        let entry = &self.dataset.images[*image];
        match entry.state {
            LabelState::Pending => Some("The labels are still being read. Try again in a moment.".into()),
            LabelState::Unreadable => {
                Some(format!("The label file of {} cannot be read, so it is left as it is.", entry.path.display()))
            }
            LabelState::Labelled | LabelState::Unlabelled => None,
        }
    }

    pub fn undo(&mut self) {
        if let Some(edit) = self.history.next_undo().cloned() {
            self.history.undo(|edit| edit.apply(&mut self.dataset));
            self.show_step("Undid", &edit);
        }
    }

    pub fn redo(&mut self) {
        if let Some(edit) = self.history.next_redo().cloned() {
            self.history.redo(|edit| edit.apply(&mut self.dataset));
            self.show_step("Redid", &edit);
        }
    }

    /// Says what an undo or redo did, and goes to its image if it has just one.
    fn show_step(&mut self, verb: &str, edit: &Edit) {
        self.note_change();
        let place = match edit.changes[..] {
            [Change::Image(image, ref entry)] if image != self.current => {
                self.current = image;
                format!(" on {}", entry.path.display())
            }
            _ => String::new(),
        };
        self.messages.info(format!("{verb} “{}”{place}", edit.description));
    }
}
