//! The open dataset with its history, autosave and background jobs.
//!
//! The window reads a [`Workspace`], and changes it only by [`WorkspaceCommand`]s.

pub mod analysis;
pub mod learning;
pub mod live_training;
pub mod outlining;
pub mod placing;
pub mod proposals;
pub mod saving;
pub mod tracking;
pub mod training;

mod arrivals;
mod checks;
mod command;
mod completeness;
mod decisions;
mod derived;
mod editing;
mod history;
mod jobs;
mod messages;
mod networks;
mod on_demand;
mod open_dataset;
mod opening;
mod photo_sizes;
mod photos;
mod selection;

pub use checks::{Checks, FindingsKey};
pub use command::{Event, WorkspaceCommand};
pub(crate) use decisions::Decisions;
pub use derived::{Derived, Pool, Same};
pub use history::History;
pub use jobs::{Job, Jobs, Outbox, RunningJob, SlicedWork};
pub use messages::{Level, Message, Messages};
pub use networks::Pretrained;
pub use on_demand::OnDemand;
pub use open_dataset::{OpenDataset, Services};
pub use opening::DatasetFiles;
pub use photos::{Photo, PhotoVersions, Photos};
pub use selection::Selection;

use std::ops::Deref;
use std::path::PathBuf;

use crate::dataset::{Dataset, ImageEntry};
use crate::outline::Outliner;
use crate::platform::IS_BROWSER;
use crate::propose::Encoder;

/// Everything that is open. It reads as its [`OpenDataset`] too.
pub struct Workspace {
    services: Services,
    open: OpenDataset,
    opening: Option<opening::Opening>,
    events: Vec<Event>,
}

impl Deref for Workspace {
    type Target = OpenDataset;

    fn deref(&self) -> &OpenDataset {
        &self.open
    }
}

impl Workspace {
    /// A workspace with nothing open.
    pub fn new(jobs: Jobs, cache_folder: PathBuf) -> Self {
        let (pretrained, sam) = Default::default();
        let services = Services { jobs, messages: Messages::default(), cache_folder, pretrained, sam };
        Self { open: OpenDataset::default(), services, opening: None, events: Vec::new() }
    }

    pub fn jobs(&self) -> &Jobs {
        &self.services.jobs
    }

    pub fn messages(&self) -> &Messages {
        &self.services.messages
    }

    /// The networks for proposals.
    pub fn pretrained(&self) -> &Pretrained<Encoder> {
        &self.services.pretrained
    }

    /// The network for outlines.
    pub fn sam(&self) -> &Pretrained<Outliner> {
        &self.services.sam
    }

    /// What has happened since the last call.
    pub fn take_events(&mut self) -> Vec<Event> {
        std::mem::take(&mut self.events)
    }

    /// Shows a dataset that is only in memory, in place of whatever is open or being opened.
    pub fn set_dataset(&mut self, mut dataset: Dataset) {
        for entry in &mut dataset.images {
            ImageEntry::give_ids(entry);
        }
        self.opening = None;
        self.show(dataset);
        self.open.checks.set_found_on_reading(Vec::new());
    }

    fn show(&mut self, dataset: Dataset) {
        self.open = std::mem::take(&mut self.open).replaced_by(dataset, &self.services);
        self.events.push(Event::DatasetReplaced);
    }

    /// Collects what background jobs have finished and starts what is due. Called once a frame.
    pub fn poll(&mut self) {
        if IS_BROWSER {
            return self.follow_edits();
        }
        self.poll_opening();
        if self.opening.is_none() {
            self.open.follow_photos(&self.services.jobs);
            self.follow_arrivals();
            self.follow_proposals();
            self.follow_outlines();
        }
        self.services.pretrained.poll(&self.services.jobs, &self.services.cache_folder);
        self.services.sam.poll(&self.services.jobs, &self.services.cache_folder);
        self.follow_edits();
    }

    /// The part of [`poll`](Self::poll) that leaves the dataset as it is, and so is safe in the middle of a frame.
    pub fn follow_edits(&mut self) {
        self.open.poll(&self.services);
    }

    /// Finishes saving, and waits for it.
    pub fn close(&mut self) {
        self.open.close(&self.services);
    }
}

impl Drop for Workspace {
    fn drop(&mut self) {
        self.close();
    }
}
