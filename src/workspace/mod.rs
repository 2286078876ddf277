//! The open dataset with its history, autosave and background jobs.

pub mod analysis;
pub mod proposals;
pub mod saving;
pub mod training;

mod checks;
mod completeness;
mod editing;
mod history;
mod jobs;
mod messages;
mod on_demand;
mod opening;
mod photo_sizes;
mod photos;
mod selection;

pub use checks::Checks;
pub use history::History;
pub use jobs::{Job, Jobs, Outbox, RunningJob};
pub use messages::{Level, Message, Messages};
pub use on_demand::OnDemand;
pub use opening::Source;
pub use photos::{Photo, PhotoVersions, Photos};
pub use selection::Selection;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::dataset::query::Summary;
use crate::dataset::{Dataset, Edit, ImageEntry, ImageIndex};
use crate::formats::Refusal;

/// Everything that is open. Labels change only through [`apply`](Self::apply), undo and redo.
pub struct Workspace {
    pub jobs: Jobs,
    pub messages: Messages,
    pub analysis: analysis::Analysis,
    pub training: training::Training,
    pub proposals: proposals::Proposals,
    pub checks: Checks,
    pub photos: Photos,
    source: Option<Source>,
    opening: Option<opening::Opening>,
    refused: Option<(Refusal, Edit)>,
    dataset: Dataset,
    summary: Summary,
    generation: u64,
    revision: u64,
    current: ImageIndex,
    history: History,
    completeness: completeness::Completeness,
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
            photos: Photos::new(&Dataset::default(), 0, &jobs),
            jobs,
            messages: Messages::default(),
            analysis: analysis::Analysis::default(),
            training: training::Training::default(),
            proposals: proposals::Proposals::default(),
            checks: Checks::default(),
            source: None,
            opening: None,
            refused: None,
            dataset: Dataset::default(),
            summary: Summary::default(),
            generation: 0,
            revision: 0,
            current: 0,
            history: History::default(),
            completeness: completeness::Completeness::default(),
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

    /// Unknown until the labels have been read, and for a dataset that is only in memory.
    pub fn source(&self) -> Option<&Source> {
        self.source.as_ref()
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

    /// The key for whatever is made from an image's pixels.
    pub fn photo(&self, image: ImageIndex) -> Photo {
        self.photos.versions.at(&self.dataset.image_path(image))
    }

    pub fn go_to(&mut self, image: ImageIndex) {
        if image < self.dataset.images.len() {
            self.current = image;
        }
    }

    /// Shows a dataset that is only in memory, in place of whatever is open or being opened.
    pub fn set_dataset(&mut self, dataset: Dataset) {
        self.opening = None;
        self.show(dataset);
        self.checks.set_found_on_reading(Vec::new());
    }

    fn show(&mut self, dataset: Dataset) {
        self.source = None;
        self.checks = Checks::default();
        self.dataset = dataset;
        (self.history, self.completeness) = Default::default();
        self.current = 0;
        self.generation += 1;
        self.photos = Photos::new(&self.dataset, self.generation, &self.jobs);
        self.note_change();
    }

    fn note_change(&mut self) {
        self.revision += 1;
        // An undo may have brought back labels for a size that their photo no longer has.
        self.fit_fractions();
        self.summary.update(&self.dataset);
        if let Some(source) = &self.source {
            source.saver.save(&self.dataset);
        }
    }

    /// Collects what background jobs have finished and starts what is due. Called once a frame.
    pub fn poll(&mut self) {
        self.poll_opening();
        self.follow_photos();
        self.follow_edits();
    }

    /// Drops what the models and the user have said of photos that have since changed on disk.
    fn follow_photos(&mut self) {
        let Some(current) = self.current().filter(|_| !self.is_opening()) else { return };
        let changed = self.photos.poll(&self.dataset, current, &self.jobs);
        if !changed.is_empty() {
            self.analysis.main.forget(&changed);
            self.analysis.second.forget(&changed);
            self.proposals.forget(&changed);
            self.checks.look_again();
            self.fit_fractions();
        }
    }

    /// The part of [`poll`](Self::poll) that leaves the dataset as it is, and so is safe in the middle of a frame.
    pub fn follow_edits(&mut self) {
        let tick = Tick {
            dataset: &self.dataset,
            generation: self.generation,
            revision: self.revision,
            current: self.current(),
            jobs: &self.jobs,
            messages: &self.messages,
            cache_folder: &self.cache_folder,
        };
        self.analysis.poll(&tick);
        self.proposals.poll(&tick, &self.analysis, self.training.keep_training());
        self.training.poll(&tick, &mut self.analysis);
        self.checks.poll(&tick);
    }

    /// Finishes saving, and waits for it.
    pub fn close(&mut self) {
        self.source.iter().for_each(|source| source.saver.close());
    }
}
