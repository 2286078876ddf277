//! A tiny detector that learns from scratch while the class watches.

use std::sync::Arc;
use std::sync::mpsc::Receiver;

use super::{Job, Jobs, Pool};
use crate::detect::model::Detector;
use crate::support::{AtPath, Progress};
use crate::train::{self, Backbone, Budget, Checkpoint, Event, Loss, Settings};
use crate::{Result, scenes};

/// With the drawing of its scenes, this stays within half a minute.
pub const SECONDS: f64 = 25.0;
const SCENES: u32 = 200;
const SERIES: u32 = 8;
const INPUT_SIZE: u32 = 256;

pub struct LiveTraining {
    job: Option<Job<()>>,
    news: Receiver<News>,
    /// Of each step, after so many seconds.
    pub losses: Vec<(f64, Loss)>,
    pub latest: Option<Checkpoint>,
}

enum News {
    Loss(f64, Loss),
    Checkpoint(Checkpoint),
}

impl LiveTraining {
    pub fn start(jobs: &Jobs) -> Self {
        let (outbox, news) = jobs.channel();
        let learn = move |progress: &Progress| {
            let folder = tempfile::tempdir().at(std::env::temp_dir())?;
            let mut dataset = Pool::Study.run(|| scenes::write_dataset(folder.path(), SCENES, SERIES, progress))?;
            // Landmarks would take half of the time, for a second network that the lesson does not show.
            for object in dataset.images.iter_mut().flat_map(|image| &mut Arc::make_mut(image).objects) {
                object.landmarks.clear();
            }
            let (budget, input_size) = (Budget::Seconds(SECONDS), Some(INPUT_SIZE));
            let settings =
                Settings { budget, input_size, backbone: Backbone::None, mirror: true, ..Settings::default() };
            let observe = move |event: Event<'_>| match event {
                Event::Step { seconds, loss, .. } => outbox.send(News::Loss(seconds, loss)),
                Event::Checkpoint(checkpoint) => outbox.send_now(News::Checkpoint(checkpoint.clone())),
                _ => {}
            };
            train::train(&dataset, &settings, progress, observe).map(drop)
        };
        Self { job: Some(jobs.spawn("Training a tiny detector", learn)), news, losses: Vec::new(), latest: None }
    }

    pub fn poll(&mut self) -> Result<()> {
        let ending = Job::take_finished(&mut self.job);
        for news in self.news.try_iter() {
            match news {
                News::Loss(seconds, loss) => self.losses.push((seconds, loss)),
                News::Checkpoint(checkpoint) => self.latest = Some(checkpoint),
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
