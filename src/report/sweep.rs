//! Scores over a range of NMS and confidence thresholds, and the best of them.

use rayon::prelude::*;
use serde::Serialize;

use super::Settings;
use crate::Result;
use crate::dataset::ClassIndex;
use crate::detect::nms;
use crate::detect::pairing::Pairing;
use crate::eval::subsets::{self, SubsetScores, Tallies};
use crate::eval::{Case, Counts, mean};
use crate::support::Progress;

/// How many values of each threshold are tried.
pub const STEPS: usize = 19;

const IMAGES_PER_TASK: usize = 64;

/// 0.05, 0.10 … 0.95.
pub fn threshold(step: usize) -> f64 {
    (step + 1) as f64 / (STEPS + 1) as f64
}

/// AP at every NMS threshold, and F1 at every pair of that and the confidence.
///
/// Wherever a class is optional, `None` means all of the dataset's classes together.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sweep {
    /// By NMS step, then class.
    rows: Vec<Vec<SubsetScores>>,
    /// The NMS tolerance that was in force, which wins ties.
    current: f64,
}

/// The NMS tolerance with the highest AP.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct BestAp {
    /// The IoU threshold, or the sigma of Gaussian Soft-NMS.
    pub nms: f64,
    /// The AP there, or for all classes the mAP.
    pub ap: f64,
}

/// The pair of thresholds with the highest F1.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct BestF1 {
    /// The IoU threshold, or the sigma of Gaussian Soft-NMS.
    pub nms: f64,
    /// The least score that is counted.
    pub confidence: f64,
    /// The F1 there.
    pub f1: f64,
}

impl Sweep {
    /// The cases' detections are a model's candidates, in its own classes.
    pub fn of(raw: &[Case], pairing: &Pairing, settings: &Settings, progress: &Progress) -> Result<Self> {
        let (thresholds, classes) = (Vec::from_iter((0..STEPS).map(threshold)), pairing.dataset_classes());
        let passes = thresholds.chunks(if settings.nms.method.is_soft() { 1 } else { STEPS });
        progress.begin("Trying NMS thresholds", (passes.len() * raw.len()) as u64);
        let (mut rows, class_of) = (Vec::new(), |class| pairing.joint_class(class));
        for tolerances in passes {
            let match_images = |cases: &[Case]| {
                let mut tallies = Tallies::new(classes);
                for case in cases {
                    let kept = nms::survivors_at(tolerances, case.detections, class_of, &settings.nms);
                    tallies.add(case.objects, &kept, &settings.rules);
                }
                progress.advance(cases.len() as u64).map(|()| tallies)
            };
            let parts: Vec<_> = raw.par_chunks(IMAGES_PER_TASK).map(match_images).collect::<Result<_>>()?;
            let score_class = |class| subsets::scores(&parts, class, &settings.rules, &thresholds);
            let scores: Vec<_> = (0..classes).into_par_iter().with_max_len(1).map(score_class).collect();
            rows.extend((0..tolerances.len()).map(|subset| scores.iter().map(|class| class[subset].clone()).collect()));
        }
        Ok(Self { rows, current: settings.nms.tolerance() })
    }

    /// The AP of one class, or the mean over those that have labels, at an NMS [`threshold`].
    pub fn average_precision(&self, class: Option<ClassIndex>, nms_step: usize) -> Option<f64> {
        mean(self.classes(class, nms_step).iter().filter_map(|scores| scores.average_precision))
    }

    /// Each NMS [`threshold`] with the AP there.
    pub(crate) fn ap_curve(&self, class: Option<ClassIndex>) -> Vec<[f64; 2]> {
        (0..STEPS).filter_map(|step| Some([threshold(step), self.average_precision(class, step)?])).collect()
    }

    /// The F1 at an NMS and a confidence [`threshold`].
    pub fn f1(&self, class: Option<ClassIndex>, nms_step: usize, confidence_step: usize) -> Option<f64> {
        self.classes(class, nms_step).iter().map(|scores| scores.counts[confidence_step]).sum::<Counts>().f1()
    }

    /// Of equally good tolerances, the nearest to the one in force. `None` without labels.
    pub fn best_ap(&self, class: Option<ClassIndex>) -> Option<BestAp> {
        let at = |step| Some(BestAp { nms: threshold(step), ap: self.average_precision(class, step)? });
        self.steps_by_rising_preference().filter_map(at).max_by(|a, b| a.ap.total_cmp(&b.ap))
    }

    /// Ties go as in [`best_ap`](Self::best_ap). `None` if nothing is ever found.
    pub fn best_f1(&self, class: Option<ClassIndex>) -> Option<BestF1> {
        let cells =
            self.steps_by_rising_preference().flat_map(|nms| (0..STEPS).map(move |confidence| (nms, confidence)));
        let at = |(nms, confidence)| {
            self.f1(class, nms, confidence).map(|f1| BestF1 {
                nms: threshold(nms),
                confidence: threshold(confidence),
                f1,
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

    fn classes(&self, class: Option<ClassIndex>, nms_step: usize) -> &[SubsetScores] {
        let row = &self.rows[nms_step];
        class.map_or(row, |class| row.get(class..=class).unwrap_or_default())
    }
}
