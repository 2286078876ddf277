//! Training in the background while the user goes on working.

mod learned;
mod record;
mod renames;
mod run;
mod stored;
mod survey;

pub use record::Record;
pub use stored::{CopyFormat, write_copy};
pub use survey::{Census, Fit, Survey};

use std::path::PathBuf;
use std::sync::Arc;

use super::analysis::Analysis;
use super::{Job, Tick};
use crate::Error;
use crate::dataset::{Dataset, ImageIndex, LabelState};
use crate::detect::model::Detector;
use crate::support::Progress;
use crate::train::{Backbone, Budget, Settings};
use learned::Learned;
use renames::Renames;
use run::{Order, Outcome, Run};

/// The longest round of background training. Short rounds bring new labels into the proposals sooner.
const ROUND_SECONDS: f64 = 20.0;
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
    keep_training: bool,
    wanted: Option<Origin>,
    question: Option<(Question, Origin)>,
    run: Option<Run>,
    record: Option<Record>,
    model: Option<Trained>,
    has_looked_for_model: bool,
    restoring: Option<Job<Option<Arc<Detector>>>>,
    learned: Learned,
    renames: Renames,
}

/// Who starts a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Origin {
    User,
    Background,
}

/// What the user must decide before training can start.
#[derive(Clone, Debug, PartialEq)]
pub enum Question {
    /// Whether the backbone's weights may be downloaded.
    Download,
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
    origin: Origin,
}

impl Training {
    /// Whether the model is trained again whenever enough labels have changed.
    pub fn keep_training(&self) -> bool {
        self.state.keep_training
    }

    pub fn set_keep_training(&mut self, keep_training: bool) {
        self.state.keep_training = keep_training;
        if !keep_training && self.state.run.as_ref().is_some_and(|run| run.origin == Origin::Background) {
            self.stop();
        }
    }

    /// Trains for the whole budget, unless a run is under way.
    pub fn start(&mut self) {
        if self.state.run.is_none() {
            self.state.wanted = Some(Origin::User);
        }
    }

    /// Ends the run, keeping its best model, and starts no other.
    pub fn stop(&mut self) {
        (self.state.wanted, self.state.keep_training) = (None, false);
        self.progress().into_iter().for_each(Progress::cancel);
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

    pub fn answer(&mut self, answer: Answer) {
        let Some((_, origin)) = self.state.question.take() else { return };
        match answer {
            Answer::Download => self.agreed = Some(self.settings.backbone.clone()),
            Answer::FromScratch => self.settings.backbone = Backbone::None,
            Answer::Cancel => return self.stop(),
        }
        self.state.wanted = Some(origin);
    }

    pub fn poll(&mut self, tick: &Tick, analysis: &mut Analysis) {
        if self.state.root != tick.dataset.root {
            // A run that is dropped stops, and still saves its best model with its own dataset.
            self.state = State { root: tick.dataset.root.clone(), ..State::default() };
            self.settings =
                Settings { input_size: None, grids: Vec::new(), anchors: Vec::new(), ..self.settings.clone() };
        }
        self.follow_run(tick, analysis);
        let state = &mut self.state;
        state.renames.follow(tick);
        if state.restore(tick, analysis) && state.run.is_none() && state.question.is_none() {
            let is_stored = state.model.as_ref().is_some_and(|model| model.file.is_ok());
            if let Some(rename) = state.renames.take(&state.root).filter(|_| is_stored) {
                state.restoring = Some(tick.jobs.spawn_writing("Renaming the model's classes", move |_| rename()));
                return;
            }
            let is_due = state.keep_training && state.learned.is_outdated(tick);
            if let Some(origin) = state.wanted.take().or(is_due.then_some(Origin::Background)) {
                self.begin(origin, tick);
            }
        }
    }

    fn begin(&mut self, origin: Origin, tick: &Tick) {
        let (mut settings, is_round) = (self.settings.clone(), origin == Origin::Background);
        if let (true, Budget::Seconds(seconds)) = (is_round, &mut settings.budget) {
            *seconds = seconds.min(ROUND_SECONDS);
        }
        settings.start_from = self.model().filter(|_| is_round || self.continues).map(|model| model.detector.clone());
        let open = tick.current.filter(|_| is_round);
        let order = Order {
            dataset: with_unfinished(tick.dataset, open),
            may_download: self.agreed.as_ref() == Some(&settings.backbone),
            // One round of background training is not worth keeping beside the next.
            keeps_previous: !is_round || self.model().is_none_or(|model| model.origin == Origin::User),
            learned: self.state.learned.after(tick, open),
            settings,
            origin,
        };
        self.state.run = Some(Run::start(order, tick.jobs));
    }

    fn follow_run(&mut self, tick: &Tick, analysis: &mut Analysis) {
        let state = &mut self.state;
        let Some(run) = &state.run else { return };
        let outcome = run.job.poll();
        // While the user labels, a half-trained model must not take the place of a finished one.
        let is_watched = run.origin == Origin::User || state.model.is_none();
        if let Some(latest) = run.collect(&mut state.record).filter(|_| is_watched) {
            analysis.use_trained(latest, false);
        }
        let Some((outcome, run)) = outcome.and_then(|outcome| Some((outcome, state.run.take()?))) else { return };
        state.keep_training &= outcome.is_ok() && !run.job.progress().is_cancelled();
        match tick.messages.or_report(outcome) {
            Some(Outcome::Asks(question)) => state.question = Some((question, run.origin)),
            Some(Outcome::Finished { best, file, learned }) => {
                if let Err(error) = &file {
                    tick.messages
                        .error(format!("The model is not saved: {error}. Use Model › Save the trained model."));
                }
                let is_quick = run.origin == Origin::User && tick.dataset.images.len() <= QUICK_PASS_IMAGES;
                analysis.use_trained(best.detector.clone(), is_quick);
                state.record.iter_mut().for_each(|record| record.keep(&best));
                state.model = Some(Trained { detector: best.detector, file, origin: run.origin });
                state.learned = learned;
            }
            None => {}
        }
    }
}

impl Drop for Training {
    /// Quitting is a way to stop, and keeps the best model too.
    fn drop(&mut self) {
        if let Some(run) = self.state.run.take() {
            run.finish_early();
        }
        // There is no window left to report a failure in, and the classes can still be paired by hand.
        drop(self.state.renames.take(&self.state.root).map(|rename| rename()));
    }
}

impl State {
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
            if self.model.is_none() && analysis.main.source().is_none() && !analysis.main.is_loading() {
                analysis.use_trained(detector.clone(), images.len() <= QUICK_PASS_IMAGES);
            }
            let origin = self.model.as_ref().map_or(Origin::User, |model| model.origin);
            self.model = Some(Trained { detector, file: Ok(stored::file(&self.root)), origin });
        }
        self.restoring.is_none()
    }
}

/// The dataset as a run is to see it: the labels of the image being worked on may be only half drawn.
fn with_unfinished(dataset: &Dataset, open: Option<ImageIndex>) -> Dataset {
    let mut dataset = dataset.clone();
    open.into_iter().for_each(|image| Arc::make_mut(&mut dataset.images[image]).unfinished = true);
    dataset
}
