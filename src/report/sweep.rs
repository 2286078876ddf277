//! Scores over a range of NMS and confidence thresholds, and the best of them.

use rayon::prelude::*;
use serde::Serialize;

use super::Settings;
use crate::Result;
use crate::dataset::ClassIndex;
use crate::detect::nms::{self, NmsSettings, SoftTrials};
use crate::detect::pairing::Pairing;
use crate::eval::subsets::{self, SubsetScores};
use crate::eval::weighing::Samples;
use crate::eval::{Case, Counts, mean, rescored};
use crate::support::Progress;

/// How many values of each threshold are tried.
pub const STEPS: usize = 19;

/// The images are matched in at most this many parts, each of which keeps a tally for every class.
const MOST_PARTS: usize = 64;

/// Soft-NMS ranks the detections anew at each tolerance. This many rankings take about the memory that the detections do.
const SOFT_STEPS_PER_PASS: usize = 5;

/// 0.05, 0.10 … 0.95.
pub fn threshold(step: usize) -> f64 {
    (step + 1) as f64 / (STEPS + 1) as f64
}

/// AP at every NMS threshold, and F1 at every pair of that and the confidence.
///
/// Wherever a class is optional, `None` means all of the dataset's classes together. Those that have thresholds of
/// their own then keep them, as they do when the general one is set.
#[derive(Clone, Debug)]
pub struct Sweep {
    /// By NMS step and then class, with no class keeping its own NMS threshold.
    pub(super) free: Vec<Vec<SubsetScores>>,
    /// The same with each keeping it, if any has one.
    held: Option<Vec<Vec<SubsetScores>>>,
    /// By class, under the settings.
    pub(super) in_force: Vec<SubsetScores>,
    pub(super) settings: Settings,
    pub(super) images: usize,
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
        let (nms, steps) = (&settings.nms, Vec::from_iter((0..STEPS).map(threshold)));
        let per_pass = if nms.method.is_soft() { SOFT_STEPS_PER_PASS } else { STEPS };
        let has_own = !nms.class_iou.is_empty() && nms.method != nms::Method::SoftGaussian;
        let passes = 1 + STEPS.div_ceil(per_pass) * (1 + usize::from(has_own));
        progress.begin("Trying NMS thresholds", (passes * raw.len()) as u64);
        let trial = Trial { raw, pairing, settings, samples: Samples::halves(&Vec::from_iter(0..raw.len())), progress };
        let rows = |nms: &NmsSettings| -> Result<Vec<_>> {
            let passes = steps.chunks(per_pass).map(|tolerances| trial.run(tolerances, nms));
            Ok(passes.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
        };
        Ok(Self {
            free: rows(&nms.with_tolerance(0.0))?,
            held: has_own.then(|| rows(nms)).transpose()?,
            in_force: trial.run(&[nms.tolerance()], nms)?.remove(0),
            settings: settings.clone(),
            images: raw.len(),
        })
    }

    /// The AP of one class, or the mean over those that have labels, at an NMS [`threshold`].
    pub fn average_precision(&self, class: Option<ClassIndex>, nms_step: usize) -> Option<f64> {
        mean_ap(self.classes(class, nms_step), Samples::WHOLE)
    }

    /// Whether the settings differ from its own in no more than the thresholds that it tries.
    pub fn is_like(&self, other: &Settings) -> bool {
        self.settings.rules == other.rules && self.settings.nms.with_tolerance(0.0) == other.nms.with_tolerance(0.0)
    }

    /// Each NMS [`threshold`] with the AP there.
    pub(crate) fn ap_curve(&self, class: Option<ClassIndex>) -> Vec<[f64; 2]> {
        (0..STEPS).filter_map(|step| Some([threshold(step), self.average_precision(class, step)?])).collect()
    }

    /// The F1 at an NMS and a confidence [`threshold`].
    pub fn f1(&self, class: Option<ClassIndex>, nms_step: usize, confidence_step: usize) -> Option<f64> {
        let counts = self.classes(class, nms_step).iter().map(|scores| {
            *scores.counts.get(STEPS).filter(|_| class.is_none()).unwrap_or(&scores.counts[confidence_step])
        });
        counts.sum::<Counts>().f1()
    }

    /// The one in force is among those tried, and of equally good ones the nearest to it wins. `None` without labels.
    pub fn best_ap(&self, class: Option<ClassIndex>) -> Option<BestAp> {
        let at = |step| Some(BestAp { nms: threshold(step), ap: self.average_precision(class, step)? });
        let ap = mean_ap(only(&self.in_force, class), Samples::WHOLE)?;
        let in_force = BestAp { nms: self.settings.nms.tolerance_of(class), ap };
        self.steps_by_rising_preference(class).filter_map(at).chain([in_force]).max_by(|a, b| a.ap.total_cmp(&b.ap))
    }

    /// Ties go as in [`best_ap`](Self::best_ap). `None` if nothing is ever found.
    pub fn best_f1(&self, class: Option<ClassIndex>) -> Option<BestF1> {
        let cells =
            self.steps_by_rising_preference(class).flat_map(|nms| (0..STEPS).map(move |confidence| (nms, confidence)));
        let at = |(nms, confidence)| {
            self.f1(class, nms, confidence).map(|f1| BestF1 {
                nms: threshold(nms),
                confidence: threshold(confidence),
                f1,
            })
        };
        cells.filter_map(at).max_by(|a, b| a.f1.total_cmp(&b.f1)).filter(|best| best.f1 > 0.0)
    }

    pub(super) fn steps_by_rising_preference(&self, class: Option<ClassIndex>) -> impl Iterator<Item = usize> {
        let distance = |step: &usize| (threshold(*step) - self.settings.nms.tolerance_of(class)).abs();
        let mut steps = Vec::from_iter(0..STEPS);
        steps.sort_by(|a, b| distance(b).total_cmp(&distance(a)));
        steps.into_iter()
    }

    pub(super) fn classes(&self, class: Option<ClassIndex>, nms_step: usize) -> &[SubsetScores] {
        only(&self.held.as_ref().filter(|_| class.is_none()).unwrap_or(&self.free)[nms_step], class)
    }
}

fn only(row: &[SubsetScores], class: Option<ClassIndex>) -> &[SubsetScores] {
    class.map_or(row, |class| row.get(class..=class).unwrap_or_default())
}

/// Over the classes that have labels in one sample of the images.
pub(super) fn mean_ap<'a>(classes: impl IntoIterator<Item = &'a SubsetScores>, sample: usize) -> Option<f64> {
    mean(classes.into_iter().map(|scores| scores.average_precisions[sample]).filter(|ap| !ap.is_nan()))
}

struct Trial<'a> {
    raw: &'a [Case<'a>],
    pairing: &'a Pairing,
    settings: &'a Settings,
    samples: Samples,
    progress: &'a Progress,
}

impl Trial<'_> {
    /// By tolerance and then class. The counts of a class with a confidence of its own end with those at that.
    fn run(&self, tolerances: &[f64], nms: &NmsSettings) -> Result<Vec<Vec<SubsetScores>>> {
        let class_of = |class| self.pairing.joint_class(class);
        let (count, scoring @ (rules, _)) = (tolerances.len(), (&self.settings.rules, &self.samples));
        if nms.method.is_soft() {
            let each = Vec::from_iter(tolerances.iter().map(|&tolerance| nms.with_general_tolerance(tolerance)));
            let parts = self.match_images(rescored::Tallies::new, |tallies, image, case| {
                let mut trials = SoftTrials::new(case.detections, class_of, nms);
                tallies.add(image, case, &Vec::from_iter(each.iter().map(|own| trials.survivors(own))), rules);
            })?;
            self.score_classes(count, |class, confidences| rescored::scores(&parts, class, count, scoring, confidences))
        } else {
            let parts = self.match_images(subsets::Tallies::new, |tallies, image, case| {
                tallies.add(image, case.objects, &nms::survivors_at(tolerances, case.detections, class_of, nms), rules);
            })?;
            self.score_classes(count, |class, confidences| subsets::scores(&parts, class, count, scoring, confidences))
        }
    }

    /// Adds each image to the tallies of its part.
    fn match_images<T: Send>(&self, new: fn(usize) -> T, add: impl Fn(&mut T, u32, &Case) + Sync) -> Result<Vec<T>> {
        let per_part = self.raw.len().div_ceil(MOST_PARTS).max(1);
        let match_part = |(part, cases): (usize, &[Case])| {
            let mut tallies = new(self.pairing.dataset_classes());
            for (case, image) in cases.iter().zip(part * per_part..) {
                add(&mut tallies, image as u32, case);
            }
            self.progress.advance(cases.len() as u64).map(|()| tallies)
        };
        self.raw.par_chunks(per_part).enumerate().map(match_part).collect()
    }

    /// `score` gives a class's results at each tolerance, with counts at these confidences.
    fn score_classes(
        &self,
        tolerances: usize,
        score: impl Fn(ClassIndex, &[f64]) -> Vec<SubsetScores> + Sync,
    ) -> Result<Vec<Vec<SubsetScores>>> {
        let score_class = |class: ClassIndex| {
            self.progress.check()?;
            let (mut confidences, own) =
                (Vec::from_iter((0..STEPS).map(threshold)), self.settings.class_confidence.get(&class));
            let place = own.map_or(STEPS, |own| confidences.partition_point(|step| step < own));
            confidences.splice(place..place, own.copied());
            let mut all = score(class, &confidences);
            for scores in all.iter_mut().filter(|_| own.is_some()) {
                scores.counts[place..].rotate_left(1);
            }
            Ok(all.into_iter())
        };
        let classes = (0..self.pairing.dataset_classes()).into_par_iter().with_max_len(1);
        let mut scores: Vec<_> = classes.map(score_class).collect::<Result<_>>()?;
        Ok((0..tolerances).map(|_| scores.iter_mut().filter_map(Iterator::next).collect()).collect())
    }
}
