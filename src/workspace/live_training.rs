//! A tiny detector that learns from scratch while the class watches.

use std::sync::Arc;
use std::sync::mpsc::Receiver;

use serde::{Deserialize, Serialize};

use super::{Job, Jobs, Pool};
use crate::detect::model::{Detector, Model};
use crate::platform::{self, IS_BROWSER, files};
use crate::support::Progress;
use crate::train::{self, Backbone, Budget, Checkpoint, Event, Loss, Score, Settings};
use crate::{Error, Result, scenes};

/// With the drawing of its scenes, this stays within half a minute. A browser has one core, and narrow vectors.
pub const SECONDS: f64 = if IS_BROWSER { 60.0 } else { 25.0 };
const SCENES: u32 = if IS_BROWSER { 100 } else { 200 };
const SERIES: scenes::Series = scenes::Series::easy(8);
const INPUT_SIZE: u32 = 256;

pub struct LiveTraining {
    job: Option<Job<()>>,
    news: Receiver<Vec<u8>>,
    /// Of each step, after so many seconds.
    pub losses: Vec<(f64, Loss)>,
    pub latest: Option<Checkpoint>,
}

/// A message is one of these as a line of JSON. That of a checkpoint is followed by its model's file.
#[derive(Serialize, Deserialize)]
enum News {
    Loss(f64, Loss),
    Checkpoint { step: u32, seconds: f64, score: Option<Score> },
}

/// Draws scenes and learns from them, telling all that happens in messages.
pub fn learn(progress: &Progress, send: &mut (dyn FnMut(&[u8]) + Send)) -> Result<()> {
    let folder = files::scratch_folder()?;
    let path = folder.as_ref();
    let mut dataset = Pool::Study.run(|| scenes::write_dataset(path, SCENES, SERIES, progress))?;
    // Landmarks would take half of the time, for a second network that the lesson does not show.
    for object in dataset.images.iter_mut().flat_map(|image| &mut Arc::make_mut(image).objects) {
        object.landmarks.clear();
    }
    let (budget, input_size) = (Budget::Seconds(SECONDS), Some(INPUT_SIZE));
    let settings = Settings { budget, input_size, backbone: Backbone::None, mirror: true, ..Settings::default() };
    let observe = |event: Event<'_>| {
        let (news, model) = match event {
            Event::Step { seconds, loss, .. } => (News::Loss(seconds, loss), Vec::new()),
            Event::Checkpoint(checkpoint @ &Checkpoint { step, seconds, score, .. }) => {
                (News::Checkpoint { step, seconds, score }, checkpoint.model().to_bytes())
            }
            Event::Started { .. } => return,
        };
        send(&[serde_json::to_vec(&news).expect("the news is plain data"), model].join(&b'\n'));
    };
    train::train(&dataset, &settings, progress, observe).map(drop)
}

impl LiveTraining {
    pub fn start(jobs: &Jobs) -> Self {
        let (outbox, news) = jobs.channel();
        let run = async move |progress: &Progress| {
            platform::run_apart(learn, progress, |message| outbox.send(message.to_vec())).await
        };
        let job = Some(jobs.spawn_sliced("Training a tiny detector", Pool::Own, run));
        Self { job, news, losses: Vec::new(), latest: None }
    }

    pub fn poll(&mut self) -> Result<()> {
        let ending = Job::take_finished(&mut self.job);
        for message in self.news.try_iter() {
            let (line, model) = message.split_at(memchr::memchr(b'\n', &message).map_or(0, |end| end + 1));
            match serde_json::from_slice(line).map_err(Error::invalid)? {
                News::Loss(seconds, loss) => self.losses.push((seconds, loss)),
                News::Checkpoint { step, seconds, score } => {
                    let detector = Arc::new(Detector::new(Model::from_bytes(model)?)?);
                    self.latest = Some(Checkpoint { detector, step, seconds, score });
                }
            }
        }
        ending.unwrap_or(Ok(()))
    }

    pub fn is_learning(&self) -> bool {
        self.job.is_some()
    }

    /// Ends the training, keeping what has been learnt.
    pub fn stop(&self) {
        if let Some(job) = &self.job {
            job.progress().cancel();
        }
    }

    pub fn detector(&self) -> Option<&Arc<Detector>> {
        self.latest.as_ref().map(|checkpoint| &checkpoint.detector)
    }
}
