//! Training in the background while the user goes on working.

mod learned;
mod record;
mod run;
mod stored;
mod survey;

pub use record::Record;
pub use stored::{CopyFormat, write_copy};
pub use survey::{Census, Fit, Survey};

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::analysis::Analysis;
use super::open_dataset::Tick;
use super::{Job, Jobs};
use crate::Error;
use crate::dataset::query::Summary;
use crate::dataset::{Dataset, Effect, ImageIndex, LabelState};
use crate::detect::model::Detector;
use crate::support::Progress;
use crate::train::{Backbone, Budget, Settings};
use learned::Learned;
use run::{Order, Run, RunEnd};

/// The longest round of background training. Short rounds bring new labels into the proposals sooner.
const ROUND_SECONDS: f64 = 20.0;
/// The numbers of images with labels at which training may start by itself. With more, it is worth a proper run.
const JOINS_IN_AT: std::ops::Range<usize> = 4..200;
/// On up to this many images a model is run without being asked, so that its scores are there when looked for.
const QUICK_PASS_IMAGES: usize = 2000;

#[derive(Default)]
pub struct Training {
    /// What the next run uses, its `start_from` aside.
    pub settings: Settings,
    /// Whether a run that the user starts goes on from the dataset's model. Background rounds always do.
    pub continues: bool,
    /// The backbone that the user has agreed to download.
    agreed: Option<Backbone>,
    state: State,
}

/// What belongs to one dataset.
#[derive(Default)]
struct State {
    root: PathBuf,
    /// `None` until the user has said, or training has joined in by itself.
    keep_training: Option<bool>,
    wanted: Option<StartedBy>,
    question: Option<(Question, StartedBy)>,
    run: Option<Run>,
    record: Option<Record>,
    model: Option<Trained>,
    has_looked_for_model: bool,
    restoring: Option<Job<Option<Arc<Detector>>>>,
    learned: Learned,
    /// The old and new names of classes, the earliest first, that have yet to reach the stored model.
    renames: Vec<(String, String)>,
}

/// Who starts a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum StartedBy {
    User,
    Background,
}

/// What the user must decide before training can start.
#[derive(Clone, Debug, PartialEq)]
pub enum Question {
    /// Whether the backbone's weights may be downloaded.
    Download { megabytes: u64 },
    /// What to do now that they could not be.
    Offline(Error),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    Download,
    FromScratch,
    Cancel,
}

/// The model that was last trained on this dataset.
pub struct Trained {
    pub detector: Arc<Detector>,
    /// Where it is kept, or why it could not be.
    pub file: Result<PathBuf, Error>,
    started_by: StartedBy,
}

impl Training {
    /// Whether the model is trained again whenever enough labels have changed.
    pub fn keep_training(&self) -> bool {
        self.state.keep_training == Some(true)
    }

    pub(super) fn keep_training_choice(&self) -> Option<bool> {
        self.state.keep_training
    }

    /// Keeps training from the first few finished images on, unless the user has said otherwise or would have to be asked.
    pub(super) fn join_in(&mut self, summary: &Summary) {
        let is_free = self.state.keep_training.is_none() && self.model().is_none() && self.state.restoring.is_none();
        if is_free && JOINS_IN_AT.contains(&summary.examples()) && !self.is_running() {
            self.state.keep_training = Some(!self.settings.backbone.needs_download());
        }
    }

    pub(super) fn set_keep_training(&mut self, keep_training: bool) {
        self.state.keep_training = Some(keep_training);
        if !keep_training && self.state.run.as_ref().is_some_and(|run| run.started_by == StartedBy::Background) {
            self.stop();
        }
    }

    /// Trains for the whole budget, unless a run is under way.
    pub(super) fn start(&mut self) {
        if self.state.run.is_none() {
            self.state.wanted = Some(StartedBy::User);
        }
    }

    /// Ends the run, keeping its best model, and starts no other.
    pub(super) fn stop(&mut self) {
        (self.state.wanted, self.state.keep_training) = (None, Some(false));
        if let Some(progress) = self.progress() {
            progress.cancel();
        }
    }

    pub fn is_running(&self) -> bool {
        self.state.run.is_some() || self.state.wanted.is_some()
    }

    pub fn progress(&self) -> Option<&Progress> {
        self.state.run.as_ref().map(|run| run.job.progress())
    }

    /// The curves of the present run, or else of the last.
    pub fn record(&self) -> Option<&Record> {
        self.state.record.as_ref()
    }

    pub fn model(&self) -> Option<&Trained> {
        self.state.model.as_ref()
    }

    /// One line on what background training is doing.
    pub fn status(&self) -> Option<String> {
        match (self.record(), self.state.learned.awaited()) {
            (Some(Record { training: 1, .. }), _) if self.is_running() => Some("Learning from 1 image".into()),
            (Some(record), _) if self.is_running() => Some(format!("Learning from {} images", record.training)),
            _ if self.is_running() => Some("Starting to train".into()),
            _ if !self.keep_training() || self.question().is_some() => None,
            (_, 0 | 1) => Some("Trains when you finish another image".into()),
            (_, images) => Some(format!("Trains again after {images} more images")),
        }
    }

    pub fn question(&self) -> Option<&Question> {
        self.state.question.as_ref().map(|(question, _)| question)
    }

    pub(super) fn answer(&mut self, answer: Answer) {
        let Some((_, started_by)) = self.state.question.take() else { return };
        match answer {
            Answer::Download => self.agreed = Some(self.settings.backbone.clone()),
            Answer::FromScratch => self.settings.backbone = Backbone::None,
            Answer::Cancel => return self.stop(),
        }
        self.state.wanted = Some(started_by);
    }

    /// What goes on to the next dataset: the settings that do not depend on its labels, or all if it is the same.
    pub(super) fn carried_over(mut self, root: &Path, jobs: &Jobs) -> Self {
        if self.state.root == root {
            self.state.learned = Learned::default();
            return self;
        }
        drop(self.state.start_renaming(jobs));
        // A run that is dropped stops, and still saves its best model with its own dataset.
        let (input_size, tiles, tile_overlap, grids, anchors) = Default::default();
        let settings = Settings { input_size, tiles, tile_overlap, grids, anchors, ..self.settings };
        Self { settings, state: State { root: root.to_owned(), ..State::default() }, ..self }
    }

    /// A model finds its classes by name, so it must have a new name before the dataset is next opened.
    pub(super) fn follow(&mut self, effect: &Effect, dataset: &Dataset) {
        if let Effect::ClassRenamed(class, old) = effect {
            self.state.renames.push((old.clone(), dataset.classes[*class].name.clone()));
        }
    }

    /// Quitting is a way to stop, and keeps the best model too.
    pub(super) fn close(&mut self) {
        if let Some(run) = self.state.run.take() {
            run.finish_early();
        }
        // There is no window left to report a failure in, and the classes can still be paired by hand.
        drop(stored::rename_classes(&self.state.root, &std::mem::take(&mut self.state.renames)));
    }

    pub(super) fn poll(&mut self, tick: &Tick, analysis: &mut Analysis) {
        self.follow_run(tick, analysis);
        let state = &mut self.state;
        if state.restore(tick, analysis) && state.run.is_none() && state.question.is_none() {
            state.restoring = state.start_renaming(tick.jobs);
            if state.restoring.is_some() {
                return;
            }
            let is_due = state.keep_training == Some(true) && state.learned.is_outdated(tick);
            if let Some(started_by) = state.wanted.take().or(is_due.then_some(StartedBy::Background)) {
                self.begin(started_by, tick);
            }
        }
    }

    fn begin(&mut self, started_by: StartedBy, tick: &Tick) {
        let (mut settings, is_round) = (self.settings.clone(), started_by == StartedBy::Background);
        if let (true, Budget::Seconds(seconds)) = (is_round, &mut settings.budget) {
            *seconds = seconds.min(ROUND_SECONDS);
        }
        settings.start_from = self.model().filter(|_| is_round || self.continues).map(|model| model.detector.clone());
        let open = tick.current.filter(|_| is_round);
        let order = Order {
            dataset: with_unfinished(tick.dataset, open),
            may_download: self.agreed.as_ref() == Some(&settings.backbone),
            // One round of background training is not worth keeping beside the next.
            keeps_previous: !is_round || self.model().is_none_or(|model| model.started_by == StartedBy::User),
            learned: self.state.learned.after(tick, open),
            settings,
            started_by,
        };
        self.state.run = Some(Run::start(order, tick.jobs));
    }

    fn follow_run(&mut self, tick: &Tick, analysis: &mut Analysis) {
        let state = &mut self.state;
        let Some(run) = &mut state.run else { return };
        let outcome = run.job.poll();
        // While the user labels, a half-trained model must not take the place of a finished one.
        let is_watched = run.started_by == StartedBy::User || state.model.is_none();
        if let Some(latest) = run.collect(&mut state.record).filter(|_| is_watched) {
            analysis.use_trained(latest, false, tick.dataset, tick.current.unwrap_or(0));
        }
        let Some((outcome, run)) = outcome.and_then(|outcome| Some((outcome, state.run.take()?))) else { return };
        if outcome.is_err() || run.job.progress().is_cancelled() {
            state.keep_training = Some(false);
        }
        match tick.messages.or_report(outcome) {
            Some(RunEnd::Asks(question)) => state.question = Some((question, run.started_by)),
            Some(RunEnd::Finished { best, file, learned }) => {
                if let Err(error) = &file {
                    tick.messages
                        .error(format!("The model is not saved: {error}. Use Model › Save the trained model."));
                }
                let is_quick = run.started_by == StartedBy::User && tick.dataset.images.len() <= QUICK_PASS_IMAGES;
                analysis.use_trained(best.detector.clone(), is_quick, tick.dataset, tick.current.unwrap_or(0));
                if let Some(record) = &mut state.record {
                    record.keep(&best);
                }
                state.model = Some(Trained { detector: best.detector, file, started_by: run.started_by });
                state.learned = learned;
            }
            None => {}
        }
    }
}

impl State {
    fn start_renaming(&mut self, jobs: &Jobs) -> Option<Job<Option<Arc<Detector>>>> {
        let (renames, root) = (std::mem::take(&mut self.renames), self.root.clone());
        let is_due = !renames.is_empty() && self.model.as_ref().is_some_and(|model| model.file.is_ok());
        is_due.then(|| {
            jobs.spawn_writing("Renaming the model's classes", move |_| stored::rename_classes(&root, &renames))
        })
    }

    /// Brings back the dataset's model once its labels are read. Tells whether that is done.
    fn restore(&mut self, tick: &Tick, analysis: &mut Analysis) -> bool {
        let images = &tick.dataset.images;
        if !self.has_looked_for_model {
            if images.is_empty() || images.iter().any(|image| image.state == LabelState::Pending) {
                return false;
            }
            let root = self.root.clone();
            self.restoring =
                Some(tick.jobs.spawn_unlisted("Loading the model", move |progress| stored::load(&root, progress)));
            self.has_looked_for_model = true;
        }
        if let Some(detector) =
            Job::take_finished(&mut self.restoring).and_then(|found| tick.messages.or_report(found)?)
        {
            if self.model.is_none() && analysis.main.predictor().is_none() && !analysis.main.is_loading() {
                let is_quick = images.len() <= QUICK_PASS_IMAGES;
                analysis.use_trained(detector.clone(), is_quick, tick.dataset, tick.current.unwrap_or(0));
            }
            if self.model.is_none() && self.keep_training == Some(true) {
                // Training was left on last time, so this model has learned the labels as they are.
                self.learned = self.learned.after(tick, None);
            }
            let started_by = self.model.as_ref().map_or(StartedBy::User, |model| model.started_by);
            self.model = Some(Trained { detector, file: Ok(stored::file(&self.root)), started_by });
        }
        self.restoring.is_none()
    }
}

/// The dataset as a run is to see it: the labels of the image being worked on may be only half drawn.
fn with_unfinished(dataset: &Dataset, open: Option<ImageIndex>) -> Dataset {
    let mut dataset = dataset.clone();
    if let Some(image) = open {
        Arc::make_mut(&mut dataset.images[image]).unfinished = true;
    }
    dataset
}
