//! Running a model over the whole dataset in the background.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::Receiver;

use super::{CachedDetector, Candidates};
use crate::dataset::{Detection, ImageIndex};
use crate::detect::nms;
use crate::detect::{ModelInfo, Shapes};
use crate::platform::{IS_BROWSER, map_in_slices};
use crate::support::Progress;
use crate::workspace::open_dataset::Tick;
use crate::workspace::{Job, Messages, Pool};
use crate::{Error, Result};

/// How many candidates are held in memory for a whole dataset, besides those that the default NMS keeps: 320 MB.
const CANDIDATE_BUDGET: usize = 4_000_000;

/// How many of its best candidates each image may keep.
pub(crate) fn candidate_allowance(images: usize, model: &ModelInfo) -> usize {
    // About how many plain candidates would fit in the memory of one.
    let weight = match model.shapes {
        None => 1,
        Some(Shapes::OrientedBoxes) => 3,
        Some(Shapes::Masks) => 16,
    };
    CANDIDATE_BUDGET / weight / images.max(1)
}

pub(crate) fn best_first(mut candidates: Vec<Detection>) -> Vec<Detection> {
    candidates.sort_by(|a, b| b.score.total_cmp(&a.score));
    candidates
}

/// The best `allowance` candidates, and any others that the default NMS keeps, so that default scores stay exact.
pub(crate) fn within_allowance(best_first: &[Detection], allowance: usize, model: &ModelInfo) -> Candidates {
    if best_first.len() <= allowance {
        return best_first.into();
    }
    let settings = model.default_nms();
    let others = nms::survivors_as(best_first, |class| class, &settings).filter(|(position, _)| *position >= allowance);
    best_first[..allowance].iter().cloned().chain(others.map(|(_, detection)| detection)).collect()
}

/// How far a model has come with the images that have no candidates.
pub(super) enum Pass {
    Due,
    Running { job: Job<()>, arrivals: Receiver<(ImageIndex, Result<Candidates>)>, failures: Vec<Error> },
    Stopped,
    Complete,
}

impl Pass {
    /// Labelled images go first, since they are what the plots wait for.
    pub fn start(detector: &Arc<CachedDetector>, known: &[Option<Candidates>], tick: &Tick) -> Self {
        let is_missing = |image: &ImageIndex| known[*image].is_none() && !tick.dataset.images[*image].is_removed();
        let (mut images, detector) = (Vec::from_iter((0..known.len()).filter(is_missing)), detector.clone());
        if images.is_empty() {
            return Self::Complete;
        }
        let (outbox, arrivals) = tick.jobs.channel();
        let (dataset, name) = (tick.dataset.clone(), format!("Running {}", detector.detector().info().name));
        let job = tick.jobs.spawn_sliced(name, Pool::Dataset, async move |progress: &Progress| {
            images.sort_by_key(|image| !dataset.images[*image].is_labelled());
            let paths: Vec<_> = images.iter().map(|image| dataset.image_path(*image)).collect();
            let info = detector.detector().info();
            let allowance = candidate_allowance(dataset.images.len(), info);
            let deliver = |position: usize, candidates: Result<Vec<Detection>>| {
                outbox.send((
                    images[position],
                    candidates.map(|all| within_allowance(&best_first(all), allowance, info)),
                ));
            };
            if !IS_BROWSER {
                return detector.detect_files(&paths, progress, deliver);
            }
            // A batch would be too long a slice.
            progress.begin("Detecting", paths.len() as u64);
            let detect = |(position, path): (usize, &PathBuf)| {
                deliver(position, detector.detect_file(path));
                progress.advance(1)
            };
            map_in_slices(paths.iter().enumerate(), detect).await.map(drop)
        });
        Self::Running { job, arrivals, failures: Vec::new() }
    }

    /// Takes in the candidates that the model of this `name` has found, and tells whether there were any.
    pub fn collect(&mut self, known: &mut [Option<Candidates>], name: &str, messages: &Messages) -> bool {
        let Self::Running { job, arrivals, failures } = self else { return false };
        let (end, mut has_news) = (job.poll(), false);
        for (image, candidates) in arrivals.try_iter() {
            match candidates {
                Ok(candidates) => (_, has_news) = (known[image].get_or_insert(candidates), true),
                Err(error) => failures.push(error),
            }
        }
        if let Some(end) = end {
            if let Some(first) = failures.first() {
                messages
                    .warn(format!("Images that {name} could not be run on: {}. The first: {first}", failures.len()));
            }
            *self = if messages.or_report(end).is_some() { Self::Complete } else { Self::Stopped };
        }
        has_news
    }
}
