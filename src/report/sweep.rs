//! Scores over a range of NMS and confidence thresholds, and the best of them.

use rayon::prelude::*;
use serde::Serialize;

use super::Settings;
use crate::Result;
use crate::dataset::ClassIndex;
use crate::detect::pairing::Pairing;
use crate::eval::{Case, Counts, Scoreboard, mean};
use crate::support::Progress;

/// How many values of each threshold are tried.
pub const STEPS: usize = 19;

/// 0.05, 0.10 … 0.95.
pub fn threshold(step: usize) -> f64 {
    (step + 1) as f64 / (STEPS + 1) as f64
}

/// Wherever a class is optional, `None` means all of the dataset's classes together.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sweep {
    /// By NMS step, then class.
    rows: Vec<Vec<ClassScores>>,
    /// The NMS tolerance that was in force, which wins ties.
    current: f64,
}

#[derive(Clone, Debug, PartialEq)]
struct ClassScores {
    average_precision: Option<f64>,
    by_confidence: [Counts; STEPS],
}

/// The NMS tolerance with the highest AP.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct BestAp {
    pub nms: f64,
    pub ap: f64,
}

/// The pair of thresholds with the highest F1.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct BestF1 {
    pub nms: f64,
    pub confidence: f64,
    pub f1: f64,
}

impl Sweep {
    /// The cases' detections are a model's candidates, in its own classes.
    pub fn of(raw: &[Case], pairing: &Pairing, settings: &Settings, progress: &Progress) -> Result<Self> {
        progress.begin("Trying NMS thresholds", STEPS as u64);
        let order = Vec::from_iter(0..raw.len());
        let row = |step: usize| {
            let trial = Settings { nms: settings.nms.with_tolerance(threshold(step)), ..settings.clone() };
            let mut board = Scoreboard::empty(&order, pairing.names().len(), &settings.rules);
            let score = |case: &Case| (!progress.is_cancelled()).then(|| trial.score(*case, pairing).1);
            board.update(raw.par_iter().map(score).enumerate().collect());
            progress.advance(1)?;
            let classes = board.curves()[..pairing.dataset_classes()].iter().map(|curve| ClassScores {
                average_precision: curve.average_precision(),
                by_confidence: std::array::from_fn(|step| curve.counts(threshold(step))),
            });
            Ok(classes.collect())
        };
        Ok(Self { rows: (0..STEPS).map(row).collect::<Result<_>>()?, current: settings.nms.tolerance() })
    }

    pub fn average_precision(&self, class: Option<ClassIndex>, nms_step: usize) -> Option<f64> {
        mean(self.classes(class, nms_step).iter().filter_map(|scores| scores.average_precision))
    }

    pub fn f1(&self, class: Option<ClassIndex>, nms_step: usize, confidence_step: usize) -> Option<f64> {
        self.classes(class, nms_step).iter().map(|scores| scores.by_confidence[confidence_step]).sum::<Counts>().f1()
    }

    pub fn best_ap(&self, class: Option<ClassIndex>) -> Option<BestAp> {
        let at = |step| Some(BestAp { nms: threshold(step), ap: self.average_precision(class, step)? });
        self.steps_by_rising_preference().filter_map(at).max_by(|a, b| a.ap.total_cmp(&b.ap))
    }

    pub fn best_f1(&self, class: Option<ClassIndex>) -> Option<BestF1> {
        let cells =
            self.steps_by_rising_preference().flat_map(|nms| (0..STEPS).map(move |confidence| (nms, confidence)));
        let at = |(nms, confidence)| {
            Some(BestF1 {
                nms: threshold(nms),
                confidence: threshold(confidence),
                f1: self.f1(class, nms, confidence)?,
            })
        };
        cells.filter_map(at).max_by(|a, b| a.f1.total_cmp(&b.f1)).filter(|best| best.f1 > 0.0)
    }

    fn steps_by_rising_preference(&self) -> impl Iterator<Item = usize> {
        let distance = |step: &usize| (threshold(*step) - self.current).abs();
        let mut steps = Vec::from_iter(0..self.rows.len());
        steps.sort_by(|a, b| distance(b).total_cmp(&distance(a)));
        steps.into_iter()
    }

    fn classes(&self, class: Option<ClassIndex>, nms_step: usize) -> &[ClassScores] {
        let row = &self.rows[nms_step];
        class.map_or(row, |class| row.get(class..=class).unwrap_or_default())
    }
}
