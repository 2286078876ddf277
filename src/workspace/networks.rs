//! Whether pretrained networks may be used, and getting them.

use std::path::Path;
use std::sync::Arc;

use super::{Job, Jobs};
use crate::outline::Outliner;
use crate::pretrained::Source;
use crate::propose::Encoder;
use crate::support::Progress;
use crate::train::Backbone;
use crate::{Error, Result};

/// Networks that are asked for and downloaded together.
pub trait Networks: Sized + Send + Sync + 'static {
    /// What the status line calls getting them.
    const JOB: &str;

    fn missing_megabytes(source: &Source) -> u64;

    fn get(source: &Source, cache_folder: &Path, progress: &Progress) -> Result<Self>;

    /// Why they have turned out to be of no use since.
    fn failure(&self) -> Option<Error> {
        None
    }
}

impl Networks for Encoder {
    const JOB: &str = "Getting the pretrained models";

    fn missing_megabytes(source: &Source) -> u64 {
        source.missing_megabytes() + backbone(source).map_or(0, |backbone| backbone.missing_megabytes())
    }

    fn get(source: &Source, cache_folder: &Path, progress: &Progress) -> Result<Self> {
        let files = source.fetch(progress)?;
        // One question covers the small detector too. Should this fail, training asks for itself.
        backbone(source).map(|backbone| backbone.fetch(progress));
        Self::in_background(files, cache_folder)
    }

    fn failure(&self) -> Option<Error> {
        Encoder::failure(self)
    }
}

impl Networks for Outliner {
    const JOB: &str = "Getting the model for outlines";

    fn missing_megabytes(source: &Source) -> u64 {
        source.missing_sam_megabytes()
    }

    fn get(source: &Source, _: &Path, progress: &Progress) -> Result<Self> {
        Self::in_background(&source.fetch_sam(progress)?)
    }
}

/// It outlasts every dataset.
pub struct Pretrained<N> {
    /// Without one, nothing is offered.
    source: Option<Source>,
    answer: Option<bool>,
    megabytes: u64,
    state: State<N>,
}

enum State<N> {
    Off,
    Due,
    Fetching(Job<N>),
    Failed(Error),
    Ready(Arc<N>),
}

impl<N> Default for Pretrained<N> {
    fn default() -> Self {
        Self { source: None, answer: None, megabytes: 0, state: State::Off }
    }
}

impl<N: Networks> Pretrained<N> {
    pub fn is_offered(&self) -> bool {
        self.source.is_some()
    }

    /// What the user has said to using them, if they have been asked.
    pub fn answer(&self) -> Option<bool> {
        self.answer
    }

    /// Whether the user has yet to say if they may be used.
    pub fn is_asking(&self) -> bool {
        self.is_offered() && self.answer.is_none()
    }

    /// The size of the download that using them would take.
    pub fn megabytes(&self) -> u64 {
        self.megabytes
    }

    /// Whether they are in use or on their way.
    pub fn is_on(&self) -> bool {
        matches!(self.state, State::Due | State::Fetching(_) | State::Ready(_))
    }

    pub fn failure(&self) -> Option<&Error> {
        if let State::Failed(error) = &self.state { Some(error) } else { None }
    }

    pub fn ready(&self) -> Option<&Arc<N>> {
        if let State::Ready(networks) = &self.state { Some(networks) } else { None }
    }

    pub(super) fn offer(&mut self, source: Source) {
        (self.megabytes, self.source) = (N::missing_megabytes(&source), Some(source));
    }

    pub(super) fn set_answer(&mut self, uses: bool) {
        self.answer = Some(uses);
        if uses != self.is_on() || !uses {
            self.state = if uses && self.is_offered() { State::Due } else { State::Off };
        }
    }

    pub(super) fn poll(&mut self, jobs: &Jobs, cache_folder: &Path) {
        self.state = match (&self.state, &self.source) {
            (State::Due, Some(source)) => {
                let (source, cache_folder) = (source.clone(), cache_folder.to_owned());
                State::Fetching(jobs.spawn(N::JOB, move |progress| N::get(&source, &cache_folder, progress)))
            }
            (State::Fetching(job), _) => match job.poll() {
                None => return,
                Some(Ok(networks)) => {
                    self.megabytes = 0;
                    State::Ready(networks.into())
                }
                Some(Err(Error::Cancelled)) => return self.set_answer(false),
                Some(Err(error)) => State::Failed(error),
            },
            (State::Ready(networks), _) if let Some(error) = networks.failure() => State::Failed(error),
            _ => return,
        };
    }
}

fn backbone(source: &Source) -> Option<Backbone> {
    (*source == Source::Hub).then(Backbone::default)
}
