//! Whether the pretrained networks may be used, and getting them.

use std::path::Path;
use std::sync::Arc;

use crate::Error;
use crate::pretrained::Source;
use crate::propose::Encoder;
use crate::train::Backbone;
use crate::workspace::{Job, Jobs};

/// It outlasts every dataset.
#[derive(Default)]
pub struct Pretrained {
    /// Without one, nothing is offered.
    source: Option<Source>,
    answer: Option<bool>,
    megabytes: u64,
    state: State,
}

#[derive(Default)]
enum State {
    #[default]
    Off,
    Due,
    Fetching(Job<Encoder>),
    Failed(Error),
    Ready(Arc<Encoder>),
}

impl Pretrained {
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

    pub fn encoder(&self) -> Option<&Arc<Encoder>> {
        if let State::Ready(encoder) = &self.state { Some(encoder) } else { None }
    }

    pub(in crate::workspace) fn offer(&mut self, source: Source) {
        let backbone = backbone(&source).filter(Backbone::needs_download).and_then(|backbone| backbone.download());
        self.megabytes = source.missing_megabytes() + backbone.map_or(0, |(_, megabytes)| megabytes.into());
        self.source = Some(source);
    }

    pub(in crate::workspace) fn set_answer(&mut self, uses: bool) {
        self.answer = Some(uses);
        if uses != self.is_on() || !uses {
            self.state = if uses && self.is_offered() { State::Due } else { State::Off };
        }
    }

    pub(in crate::workspace) fn poll(&mut self, jobs: &Jobs, cache_folder: &Path) {
        self.state = match (&self.state, &self.source) {
            (State::Due, Some(source)) => {
                let (source, cache_folder) = (source.clone(), cache_folder.to_owned());
                State::Fetching(jobs.spawn("Getting the pretrained models", move |progress| {
                    let files = source.fetch(progress)?;
                    // One question covers the small detector too. Should this fail, training asks for itself.
                    backbone(&source).map(|backbone| backbone.fetch(progress));
                    Encoder::in_background(files, &cache_folder)
                }))
            }
            (State::Fetching(job), _) => match job.poll() {
                None => return,
                Some(Ok(encoder)) => {
                    self.megabytes = 0;
                    State::Ready(encoder.into())
                }
                Some(Err(Error::Cancelled)) => return self.set_answer(false),
                Some(Err(error)) => State::Failed(error),
            },
            (State::Ready(encoder), _) if let Some(error) = encoder.failure() => State::Failed(error),
            _ => return,
        };
    }
}

fn backbone(source: &Source) -> Option<Backbone> {
    (*source == Source::Hub).then(Backbone::default)
}
