//! How far an AP can be trusted: 95% intervals, from scoring many random samples of the images.
//!
//! Each of 1,024 samples draws as many images as there are, with replacement, and an interval spans the middle 95% of
//! their values. A sample without a class's labels leaves that class out. The draws are seeded, so results repeat.

use rayon::prelude::*;

use super::weighing::{LANES, Lanes, Ranking, Samples, mean_of};
use super::{Scoreboard, mean};
use crate::Result;
use crate::dataset::ClassIndex;
use crate::support::Progress;

/// With labels in fewer images than this, an interval is too narrow: no sample can hold what was never seen.
pub const FEWEST_IMAGES: usize = 10;

const BATCHES: u64 = 32;
const BAND_STEPS: usize = 100;

/// The low and the high end.
pub type Interval = [f64; 2];

/// The intervals of the APs on a [`Scoreboard`]. One without labels has none.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Intervals {
    /// Of the mAP.
    pub mean: Option<Interval>,
    /// Of the mAP at each of the [thresholds](super::Rules::thresholds).
    pub thresholds: Vec<Option<Interval>>,
    /// Of each class's AP.
    pub classes: Vec<Option<Interval>>,
}

impl Intervals {
    /// Fails only if it is cancelled.
    pub fn of(board: &Scoreboard, progress: &Progress) -> Result<Self> {
        let batches = Batch::all(board, progress)?;
        let over = |values: &dyn Fn(&Batch) -> Lanes| interval(batches.iter().flat_map(values));
        let of_class = |class: usize| interval(batches.iter().flat_map(|batch| batch.classes[class]));
        Ok(Self {
            mean: over(&|batch| mean_of(&batch.classes)),
            thresholds: (0..board.rules().thresholds().len()).map(|at| over(&|batch| batch.thresholds[at])).collect(),
            classes: (0..board.curves().len()).into_par_iter().map(of_class).collect(),
        })
    }

    /// That of one class, or with `None` of the mean.
    pub fn get(&self, class: Option<ClassIndex>) -> Option<Interval> {
        class.map_or(self.mean, |class| *self.classes.get(class)?)
    }
}

/// The intervals of the second's AP less the first's, from the same samples for both. They must be of the same images.
pub fn paired(first: &Scoreboard, second: &Scoreboard, progress: &Progress) -> Result<Intervals> {
    let (first, second) = (Batch::all(first, progress)?, Batch::all(second, progress)?);
    let over = |values: &(dyn Fn(&Batch) -> Lanes + Sync)| {
        let differences = |(first, second)| values(second).into_iter().zip(values(first)).map(|(b, a)| b - a);
        interval(first.iter().zip(&second).flat_map(differences))
    };
    let classes = first[0].classes.len().min(second[0].classes.len());
    Ok(Intervals {
        mean: over(&|batch| mean_of(&batch.classes)),
        thresholds: (0..first[0].thresholds.len()).map(|at| over(&|batch| batch.thresholds[at])).collect(),
        classes: (0..classes).into_par_iter().map(|class| over(&|batch| batch.classes[class])).collect(),
    })
}

/// For each class, in how many images it has labels.
pub fn images_of_classes(board: &Scoreboard) -> Vec<usize> {
    let mut classes = vec![(0, None); board.curves().len()];
    for (image, score) in board.images() {
        for label in score.labels.iter().filter(|label| !label.ignored) {
            let (count, last) = &mut classes[label.class];
            *count += usize::from(last.replace(image) != Some(image));
        }
    }
    classes.into_iter().map(|(count, _)| count).collect()
}

/// Each class's band, or with `None` that of their mean, from the rankings of one board.
pub struct Bands {
    rankings: Vec<Ranking>,
    samples: Vec<Samples>,
}

impl Bands {
    /// Draws the samples.
    pub fn of(board: &Scoreboard) -> Self {
        let images = board.tie_order();
        let samples = (0..BATCHES).into_par_iter().map(|seed| Samples::drawn(&images, seed)).collect();
        Self { rankings: Ranking::of_classes(board), samples }
    }

    /// Rising recalls, each with the interval of the monotone curve's height there.
    pub fn get(&self, class: Option<ClassIndex>) -> Vec<(f64, Interval)> {
        let rankings = class.map_or(&self.rankings[..], |class| self.rankings.get(class..=class).unwrap_or_default());
        let of_batch = |samples: &Samples| {
            let (mut heights, mut classes) = (vec![[0.0; LANES]; BAND_STEPS + 1], [0.0; LANES]);
            for ranking in rankings.iter().filter(|ranking| !ranking.labels.is_empty()) {
                let labels = samples.count(&ranking.labels);
                let steps_per_hit = labels.map(|labels| BAND_STEPS as f64 / f64::from(labels.max(1)));
                ranking.walk(samples, 1, |_, hits, rises| {
                    for lane in 0..LANES {
                        let step = (f64::from(hits[lane]) * steps_per_hit[lane] + 1e-9) as usize;
                        heights[step.min(BAND_STEPS)][lane] += rises[lane];
                    }
                });
                for lane in 0..LANES {
                    classes[lane] += f64::from(labels[lane].min(1));
                }
            }
            // A rise lifts the curve at every lower recall.
            let mut sums = [0.0; LANES];
            for heights in heights.iter_mut().rev() {
                for lane in 0..LANES {
                    sums[lane] += heights[lane];
                    heights[lane] = sums[lane] / classes[lane];
                }
            }
            heights
        };
        let batches: Vec<_> = self.samples.par_iter().map(of_batch).collect();
        let at = |step: usize| interval(batches.iter().flat_map(|heights| heights[step]));
        (0..=BAND_STEPS).filter_map(|step| Some((step as f64 / BAND_STEPS as f64, at(step)?))).collect()
    }
}

/// The APs in as many samples as there are lanes.
struct Batch {
    classes: Vec<Lanes>,
    /// The mean over the classes at each threshold.
    thresholds: Vec<Lanes>,
}

impl Batch {
    fn all(board: &Scoreboard, progress: &Progress) -> Result<Vec<Self>> {
        let (images, rankings, rules) = (board.tie_order(), Ranking::of_classes(board), board.rules());
        let (thresholds, interpolation) = (rules.thresholds().len(), rules.protocol.interpolation());
        progress.begin("Resampling the images", BATCHES);
        let batch = |seed: u64| {
            progress.advance(1)?;
            let samples = Samples::drawn(&images, seed);
            let of_class = |ranking: &Ranking| ranking.average_precisions(&samples, thresholds, interpolation);
            let classes: Vec<_> = rankings.iter().map(of_class).collect();
            Ok(Self {
                thresholds: (0..thresholds).map(|at| mean_of(classes.iter().map(|class| &class[at]))).collect(),
                classes: classes.iter().map(mean_of).collect(),
            })
        };
        (0..BATCHES).into_par_iter().map(batch).collect()
    }
}

/// The middle 95% of the values that are not NaN.
fn interval(values: impl Iterator<Item = f64>) -> Option<Interval> {
    let mut values: Vec<_> = values.filter(|value| !value.is_nan()).collect();
    values.sort_unstable_by(f64::total_cmp);
    let last = values.len().checked_sub(1)? as f64;
    let [low, high] = [0.025, 0.975].map(|share| {
        let around = [(share * last).floor(), (share * last).ceil()];
        // The last bits depend on the order of a sum, and would tell equal scores apart.
        mean(around.map(|place| values[place as usize])).map(|value| (value * 1e12).round() / 1e12 + 0.0)
    });
    Some([low?, high?])
}
