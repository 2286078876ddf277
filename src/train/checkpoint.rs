//! A usable model from some point of a run, and how well it does.

use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;

use super::Example;
use crate::Result;
use crate::detect::model::{Detector, Model};
use crate::detect::nms;
use crate::eval::coco::Summary;
use crate::eval::{self, Case, Protocol, Rules};
use crate::support::Progress;

/// A model in training is scored on its better candidates only, which is far quicker while it is still unsure.
const LEAST_SCORE: f64 = 0.01;
/// Tiles have a hundred times as many, and look below this for pieces.
const LEAST_TILED_SCORE: f64 = 0.05;
/// A later checkpoint has seen more, so an earlier one is kept only if it is better by more than chance would explain.
const CLEAR_LEAD: f64 = 0.5;

/// The model at one point of a run.
#[derive(Clone)]
pub struct Checkpoint {
    pub detector: Arc<Detector>,
    pub step: u32,
    pub seconds: f64,
    /// `None` if no box is held out.
    pub score: Option<Score>,
}

/// Mean average precision on the held-out images, by the COCO protocol.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Score {
    /// At an IoU of 0.5.
    pub ap50: f64,
    /// Averaged over IoUs from 0.5 to 0.95.
    pub ap: f64,
    pub images: usize,
    /// How many labels those have, if they are run in tiles. One such photo may hold as much as many small ones.
    pub tiled_labels: usize,
}

impl Score {
    /// On fewer images than this, a score is mostly chance, and is not shown.
    pub const FEWEST_IMAGES: usize = 10;

    const FEWEST_TILED_LABELS: usize = 50;

    /// Whether it is of enough images to be shown.
    pub fn is_telling(&self) -> bool {
        self.images >= Self::FEWEST_IMAGES || self.tiled_labels >= Self::FEWEST_TILED_LABELS
    }
}

impl Checkpoint {
    pub(super) fn new(mut model: Model, step: u32, seconds: f64, held_out: &[&Example]) -> Result<Self> {
        let least = if model.info.tiling.is_some() { LEAST_TILED_SCORE } else { LEAST_SCORE };
        // Only boxes are scored, which the landmark stage would slow down.
        let landmark_stage = model.landmark_stage.take();
        let mut detector = Detector::new(model)?.with_least_score(least);
        let score = score(&detector, held_out)?;
        if let Some(model) = detector.model().filter(|_| landmark_stage.is_some()) {
            detector = Detector::new(Model { landmark_stage, ..model.clone() })?;
        }
        Ok(Self { detector: Arc::new(detector.with_least_score(0.0)), score, step, seconds })
    }

    pub fn model(&self) -> &Model {
        self.detector.model().expect("a trained detector is a native one")
    }

    /// The better of this checkpoint and a later one.
    pub(super) fn or_later(self, later: Self) -> Self {
        let lead = |(own, later): (Score, Score)| {
            (own.ap50 + own.ap - later.ap50 - later.ap) / 2.0 * (own.images as f64).sqrt()
        };
        if self.score.zip(later.score).map(lead).is_some_and(|lead| lead > CLEAR_LEAD) { self } else { later }
    }
}

fn score(detector: &Detector, held_out: &[&Example]) -> Result<Option<Score>> {
    let paths: Vec<PathBuf> = held_out.iter().map(|example| example.path.clone()).collect();
    let found = Mutex::new(vec![Vec::new(); paths.len()]);
    detector.detect_files(&paths, &Progress::default(), |index, result| {
        if let Ok((size, candidates)) = result {
            let mut kept = nms::survivors(&candidates, &detector.info().default_nms());
            for detection in &mut kept {
                detection.rect = detection.rect.clipped(&size.into());
            }
            found.lock()[index] = kept;
        }
    })?;
    let found = found.into_inner();
    let pairs = held_out.iter().zip(&found);
    let cases: Vec<_> = pairs.map(|(example, detections)| Case { objects: &example.objects, detections }).collect();
    // COCO's cap of 100 detections a class would hide most of what tiles find.
    let cap = detector.info().tiling.map(|_| detector.info().usual_limit());
    let tiled_labels = cap.map_or(0, |_| held_out.iter().map(|example| example.targets().count()).sum());
    let summary = Summary::of(&cases, detector.info().classes.len(), &Rules { cap, ..Protocol::Coco.into() });
    let ap50 = eval::mean(summary.classes.iter().flatten().map(|class| class.ap50));
    Ok(ap50.zip(summary.average_precision()).map(|(ap50, ap)| Score { ap50, ap, images: held_out.len(), tiled_labels }))
}
