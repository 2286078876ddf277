//! Recommending NMS thresholds only where they hold on images that they were not tuned on.
//!
//! The best thresholds of a sweep always gain on the images that they were picked on, if only by fitting their noise. So
//! the way of picking is itself tried: on each of 30 random halves of the images, and scored on the other half.

use super::gain_text;
use super::sweep::{Sweep, mean_ap, threshold};
use crate::dataset::ClassIndex;
use crate::detect::nms::{Method, NmsSettings};
use crate::eval::intervals::FEWEST_IMAGES;
use crate::eval::mean;
use crate::eval::subsets::SubsetScores;
use crate::eval::weighing::Samples;

/// A smaller gain does not show in three places.
const LEAST_GAIN: f64 = 0.001;
/// The share of the halves that must gain.
const LEAST_SHARE: f64 = 0.75;
/// A class gets a threshold of its own only with this many labels to tune it on.
const FEWEST_LABELS: f64 = 20.0;
/// A gain must pass this over the root of the number of labels, which is how chance shrinks. The halves are all of the
/// same images, so they would agree on a smaller one that these images have by luck.
const MARGIN: f64 = 0.3;

/// What a [`Sweep`] recommends.
#[derive(Clone, Debug, PartialEq)]
pub struct Advice {
    /// `None` if nothing holds, and the settings are best left as they are.
    pub nms: Option<NmsSettings>,
    /// The mean gain in mAP on the images that had no part in the tuning. `None` if there are too few to try.
    pub gain: Option<f64>,
}

/// Steps of the sweep. `None` leaves a threshold as it is.
struct Choice {
    general: Option<usize>,
    classes: Vec<Option<usize>>,
}

impl Sweep {
    /// The general threshold alone, or with some classes' own if that gains more. No class loses one that it has.
    pub fn advice(&self) -> Advice {
        if self.images < FEWEST_IMAGES {
            return Advice { nms: None, gain: None };
        }
        let generals: Vec<_> = (0..Samples::HALVES.end).map(|sample| self.best_general(sample)).collect();
        let labels: usize = self.in_force.iter().map(|scores| scores.counts[0].labels()).sum();
        let least_gain = LEAST_GAIN.max(MARGIN / (labels as f64).sqrt());
        let trial = |by_class: bool| {
            let choose = |sample: usize| self.choose(sample, generals[sample], by_class);
            let gains: Vec<_> = Samples::HALVES.filter_map(|half| self.gain(&choose(half), half ^ 1)).collect();
            let (gain, gaining) = (mean(gains.iter().copied()), gains.iter().filter(|gain| **gain > 0.0).count());
            let holds = gain >= Some(least_gain) && gaining as f64 >= LEAST_SHARE * gains.len() as f64;
            let nms = Some(self.settings_of(&choose(Samples::WHOLE))).filter(|nms| holds && *nms != self.settings.nms);
            Advice { nms, gain }
        };
        let (general, by_class) = (trial(false), trial(self.settings.nms.method != Method::SoftGaussian));
        let adds = by_class.nms.is_some() && by_class.nms != general.nms;
        if adds && (general.nms.is_none() || by_class.gain > general.gain) { by_class } else { general }
    }

    fn best_general(&self, sample: usize) -> Option<usize> {
        self.best_step(None, sample).filter(|(_, ap)| Some(*ap) > mean_ap(&self.in_force, sample)).map(|(step, _)| step)
    }

    fn best_step(&self, class: Option<ClassIndex>, sample: usize) -> Option<(usize, f64)> {
        let at = |step: usize| Some((step, mean_ap(self.classes(class, step), sample)?));
        self.steps_by_rising_preference(class).filter_map(at).max_by(|a, b| a.1.total_cmp(&b.1))
    }

    fn choose(&self, sample: usize, general: Option<usize>, by_class: bool) -> Choice {
        let share = if sample == Samples::WHOLE { 1.0 } else { 0.5 };
        let own = |(class, scores): (ClassIndex, &SubsetScores)| {
            let labels = Some(scores.counts[0].labels() as f64 * share).filter(|n| by_class && *n >= FEWEST_LABELS)?;
            let (step, ap) = self.best_step(Some(class), sample)?;
            (ap - scores.average_precisions[sample] >= MARGIN / labels.sqrt()).then_some(step)
        };
        Choice { general, classes: self.under(general).iter().enumerate().map(own).collect() }
    }

    fn under(&self, general: Option<usize>) -> &[SubsetScores] {
        general.map_or(&self.in_force, |step| self.classes(None, step))
    }

    fn gain(&self, choice: &Choice, sample: usize) -> Option<f64> {
        let classes = choice.classes.iter().zip(self.under(choice.general)).enumerate();
        let scores = classes.map(|(class, (own, general))| own.map_or(general, |step| &self.free[step][class]));
        Some(mean_ap(scores, sample)? - mean_ap(&self.in_force, sample)?)
    }

    fn settings_of(&self, choice: &Choice) -> NmsSettings {
        let mut nms = self.settings.nms.clone();
        let classes = choice.classes.iter().enumerate().map(|(class, step)| (Some(class), *step));
        for (class, step) in classes.chain([(None, choice.general)]) {
            if let Some(step) = step {
                nms.set_tolerance(class, threshold(step));
            }
        }
        nms
    }
}

impl Advice {
    /// In a sentence or two. `names` are those of the classes, and `measure` that of the mAP.
    pub fn describe(&self, in_force: &NmsSettings, names: &[String], measure: &str) -> String {
        let gain = format!("{measure} {} on images that had no part in the tuning", gain_text(self.gain));
        let Some(nms) = &self.nms else {
            return match self.gain {
                Some(_) => format!("Keep the NMS thresholds. Tuning them gains no more than chance could: {gain}."),
                None => "There are too few images to tell whether other NMS thresholds would hold.".to_owned(),
            };
        };
        let changed = nms.class_iou.iter().filter(|(class, iou)| in_force.class_iou.get(class) != Some(iou));
        let own: Vec<_> = changed.map(|(class, iou)| format!("{} {iou:.2}", names[*class])).collect();
        let list = super::some_names(own.iter().map(String::as_str));
        let own = if own.is_empty() { String::new() } else { format!(", and for {list}") };
        format!("Recommended: {} {:.2}{own}. It gains {gain}.", nms.method.tolerance_name(), nms.tolerance())
    }
}
