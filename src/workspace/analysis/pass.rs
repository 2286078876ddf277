//! Running a model over the whole dataset in the background.

use std::sync::Arc;
use std::sync::mpsc::Receiver;

use super::{CachedDetector, Candidates, Lane};
use crate::Result;
use crate::dataset::{Detection, ImageIndex};
use crate::detect::nms::{self, NmsSettings};
use crate::workspace::{Job, Tick};

/// How many candidates are held in memory for a whole dataset, besides those that the default NMS keeps: 290 MB.
const CANDIDATE_BUDGET: usize = 4_000_000;

/// How many of its best candidates each image may keep.
pub(super) fn candidate_allowance(images: usize) -> usize {
    CANDIDATE_BUDGET / images.max(1)
}

pub(super) fn best_first(mut candidates: Vec<Detection>) -> Vec<Detection> {
    candidates.sort_by(|a, b| b.score.total_cmp(&a.score));
    candidates
}

/// The best `allowance` candidates, and any others that the default NMS keeps, so that default scores stay exact.
pub(super) fn within_allowance(best_first: &[Detection], allowance: usize) -> Candidates {
    if best_first.len() <= allowance {
        return best_first.into();
    }
    let settings = NmsSettings::default();
    let others = nms::survivors_as(best_first, |class| class, &settings).filter(|(position, _)| *position >= allowance);
    best_first[..allowance].iter().cloned().chain(others.map(|(_, detection)| detection)).collect()
}

pub(super) struct Pass {
    pub job: Job<()>,
    pub arrivals: Receiver<(ImageIndex, Result<Candidates>)>,
}

impl Pass {
    /// Labelled images go first, since they are what the plots wait for.
    pub fn start(detector: Arc<CachedDetector>, mut images: Vec<ImageIndex>, tick: &Tick) -> Self {
        let (outbox, arrivals) = tick.jobs.channel();
        let (dataset, name) = (tick.dataset.clone(), format!("Running {}", detector.detector().info().name));
        let job = tick.jobs.spawn(name, move |progress| {
            images.sort_by_key(|image| !dataset.images[*image].is_labelled());
            let paths: Vec<_> = images.iter().map(|image| dataset.image_path(*image)).collect();
            let allowance = candidate_allowance(dataset.images.len());
            let deliver = |position: usize, candidates: Result<Vec<Detection>>| {
                outbox.send((images[position], candidates.map(|all| within_allowance(&best_first(all), allowance))));
            };
            Lane::Dataset.run(|| detector.detect_files(&paths, progress, deliver))
        });
        Self { job, arrivals }
    }
}
