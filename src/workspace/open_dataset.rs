//! All that belongs to one open dataset. Opening another replaces it whole.

use std::path::PathBuf;
use std::sync::Arc;

use super::analysis::Analysis;
use super::arrivals::Arrivals;
use super::completeness::Completeness;
use super::decisions::{Decisions, DecisionsFile};
use super::learning::Learning;
use super::outlining::Outlining;
use super::placing::Placing;
use super::proposals::Proposals;
use super::tracking::Tracking;
use super::training::Training;
use super::{Checks, DatasetFiles, History, Jobs, Messages, Photo, Photos, Pretrained, Selection};
use crate::dataset::query::Summary;
use crate::dataset::{Dataset, Edit, ImageEntry, ImageIndex, ObjectId};
use crate::outline::Outliner;
use crate::platform::IS_BROWSER;
use crate::propose::Encoder;

/// What outlasts every dataset.
pub struct Services {
    pub jobs: Jobs,
    pub messages: Messages,
    pub cache_folder: PathBuf,
    pub pretrained: Pretrained<Encoder>,
    pub sam: Pretrained<Outliner>,
}

/// What the parts that follow the dataset are told on every poll.
#[derive(Clone, Copy)]
pub(super) struct Tick<'a> {
    pub dataset: &'a Dataset,
    pub summary: &'a Summary,
    /// Changes whenever `dataset` does.
    pub revision: u64,
    /// The image on screen.
    pub current: Option<ImageIndex>,
    pub jobs: &'a Jobs,
    pub messages: &'a Messages,
    pub cache_folder: &'a PathBuf,
}

#[derive(Default)]
pub struct OpenDataset {
    pub(super) dataset: Dataset,
    pub(super) files: Option<DatasetFiles>,
    pub(super) summary: Summary,
    pub(super) revision: u64,
    pub(super) current: ImageIndex,
    pub(super) selection: Selection<ObjectId>,
    pub(super) history: History,
    pub(super) completeness: Completeness,
    pub(super) checks: Checks,
    pub(super) photos: Photos,
    pub(super) arrivals: Arrivals,
    pub(super) analysis: Analysis,
    pub(super) learning: Learning,
    pub(super) outlining: Outlining,
    pub(super) placing: Placing,
    pub(super) tracking: Tracking,
    pub(super) proposals: Proposals,
    pub(super) training: Training,
    pub(super) decisions: DecisionsFile,
}

impl OpenDataset {
    pub fn dataset(&self) -> &Dataset {
        &self.dataset
    }

    /// Unknown until the labels have been read, and for a dataset that is only in memory.
    pub fn files(&self) -> Option<&DatasetFiles> {
        self.files.as_ref()
    }

    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    /// Changes whenever the dataset does, and never repeats.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// The image on screen, unless the dataset has none.
    pub fn current(&self) -> Option<ImageIndex> {
        self.current_entry().map(|_| self.current)
    }

    pub fn current_entry(&self) -> Option<&Arc<ImageEntry>> {
        self.dataset.images.get(self.current).filter(|entry| !entry.is_removed())
    }

    /// What is selected in the image on screen.
    pub fn selection(&self) -> Selection {
        self.selection.filter_map(|id| self.current_entry()?.position(id))
    }

    pub(super) fn select(&mut self, selection: &Selection) {
        self.selection = selection.filter_map(|position| Some(self.current_entry()?.objects.get(position)?.id));
    }

    pub fn history(&self) -> &History {
        &self.history
    }

    pub fn checks(&self) -> &Checks {
        &self.checks
    }

    pub fn photos(&self) -> &Photos {
        &self.photos
    }

    /// Whether photos have come or gone that it has yet to take in.
    pub fn is_looking_for_photos(&self) -> bool {
        self.arrivals.is_busy()
    }

    /// The key for whatever is made from an image's pixels.
    pub fn photo(&self, image: ImageIndex) -> Photo {
        self.photos.versions.at(&self.dataset.image_path(image))
    }

    pub fn analysis(&self) -> &Analysis {
        &self.analysis
    }

    pub fn learning(&self) -> &Learning {
        &self.learning
    }

    pub fn outlining(&self) -> &Outlining {
        &self.outlining
    }

    pub fn placing(&self) -> &Placing {
        &self.placing
    }

    pub fn tracking(&self) -> &Tracking {
        &self.tracking
    }

    /// Whether anything may propose labels.
    pub fn can_propose(&self) -> bool {
        self.learning.is_on() || self.analysis.main.predictor().is_some() || self.tracking.has_found()
    }

    pub fn proposals(&self) -> &Proposals {
        &self.proposals
    }

    pub fn training(&self) -> &Training {
        &self.training
    }

    /// The next dataset starts afresh but for what is named here: models that suit any dataset, and the user's habits.
    pub(super) fn replaced_by(mut self, dataset: Dataset, services: &Services) -> Self {
        self.write_decisions(services);
        let is_same_folder = self.dataset.root == dataset.root || self.dataset.root.as_os_str().is_empty();
        let mut next = Self {
            photos: Photos::new(self.revision + 1),
            analysis: self.analysis.carried_over(is_same_folder, &dataset),
            proposals: self.proposals.carried_over(),
            training: self.training.carried_over(&dataset.root, &services.jobs),
            revision: self.revision,
            dataset,
            ..Self::default()
        };
        next.note_change();
        next
    }

    pub(super) fn go_to(&mut self, image: ImageIndex) {
        if image != self.current && self.dataset.images.get(image).is_some_and(|entry| !entry.is_removed()) {
            (self.current, self.selection) = (image, Selection::default());
        }
    }

    pub(super) fn leave_removed_image(&mut self) {
        if self.current().is_none() {
            let mut others = (self.current..self.dataset.images.len()).chain((0..self.current).rev());
            self.go_to(others.find(|&other| !self.dataset.images[other].is_removed()).unwrap_or(0));
        }
    }

    /// Applies an edit and tells its effects to all that follows the dataset. Returns its inverse.
    pub(super) fn change(&mut self, edit: Edit) -> Edit {
        let (inverse, effects) = edit.apply_and_report(&mut self.dataset);
        for effect in &effects {
            self.checks.follow(effect, &self.dataset);
            self.completeness.follow(effect, &self.dataset);
            self.tracking.follow(effect);
            self.proposals.follow(effect);
            self.learning.follow(effect, self.dataset.images.len());
            self.training.follow(effect, &self.dataset);
        }
        self.analysis.follow(&effects, &self.dataset);
        inverse
    }

    pub(super) fn note_change(&mut self) {
        self.revision += 1;
        // An undo may have brought back labels for a size that their photo no longer has.
        self.fit_fractions();
        self.summary.update(&self.dataset);
        if let Some(files) = &self.files {
            files.saver.save(&self.dataset);
        }
    }

    /// Drops what the models and the user have said of photos that have since changed on disk.
    pub(super) fn follow_photos(&mut self, jobs: &Jobs) {
        let Some(current) = self.current() else { return };
        self.photos.note_returned(self.files.iter().flat_map(|files| files.saver.take_returned()));
        let changed = self.photos.poll(&self.dataset, current, jobs);
        if !changed.is_empty() {
            self.analysis.forget(&changed);
            self.learning.forget(&changed);
            self.tracking.forget(&changed);
            self.proposals.forget(&changed);
            self.checks.forget(&changed);
            self.fit_fractions();
        }
    }

    pub(super) fn poll(&mut self, services: &Services) {
        let Services { jobs, messages, cache_folder, pretrained, sam } = services;
        let (dataset, revision, current) = (&self.dataset, self.revision, self.current());
        let tick = Tick { dataset, summary: &self.summary, revision, current, jobs, messages, cache_folder };
        self.analysis.poll(&tick);
        if IS_BROWSER {
            // The rest is for labelling.
            return self.checks.poll(&tick);
        }
        let predictor = self.analysis.main.predictor();
        self.learning.poll(&tick, pretrained.ready(), &self.photos.versions, &self.proposals.rejected, predictor);
        self.tracking.poll(&tick, self.learning.interest());
        self.proposals.poll(&tick, &self.analysis, &self.learning, &self.tracking, self.training.keep_training());
        if self.learning.is_on() && self.learning.has_edits() && predictor.is_none() {
            self.training.join_in(&self.summary);
        }
        self.training.poll(&tick, &mut self.analysis);
        self.outlining.poll(&tick, sam, &self.photos.versions);
        let detector = self.analysis.main.predictor().and_then(|predictor| predictor.detector());
        let selection = if self.proposals.hidden { Selection::Nothing } else { self.selection() };
        self.placing.poll(&tick, &selection, detector, &self.photos.versions);
        self.checks.poll(&tick);
        if self.decisions.is_due(services) {
            self.write_decisions(services);
        }
    }

    fn write_decisions(&mut self, services: &Services) {
        let decisions = Decisions::of(self);
        self.decisions.write(decisions, &services.jobs);
    }

    pub(super) fn close(&mut self, services: &Services) {
        self.write_decisions(services);
        self.decisions.wait();
        self.training.close();
        if let Some(files) = &self.files {
            files.saver.close();
        }
    }
}
