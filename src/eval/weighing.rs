//! AP on many samples of the images at once. A sample counts each image some number of times, and is one lane of
//! the arrays here, so that a ranking is walked once for all and the compiler uses vectors.

use std::array::from_fn;

use super::{Interpolation, Outcomes, Scoreboard, set_bits};
use crate::dataset::ImageIndex;
use crate::nn::with_wide_vectors;

pub const LANES: usize = 32;

/// A value for each sample.
pub type Lanes<T = f64> = [T; LANES];

/// For each image, how many times each sample has it.
pub struct Samples(Vec<Lanes<u8>>);

impl Samples {
    /// The lane of [`halves`](Self::halves) that has every image.
    pub const WHOLE: usize = 0;
    /// Their other lanes. Lane `half ^ 1` has the images that `half` lacks.
    pub const HALVES: std::ops::Range<usize> = 2..LANES;

    /// Each sample draws as many of the images as there are, with replacement.
    pub fn drawn(images: &[ImageIndex], seed: u64) -> Self {
        let (mut samples, mut random) = (Self::without(images), fastrand::Rng::with_seed(seed));
        for lane in 0..LANES {
            for _ in images {
                let times = &mut samples.0[images[random.u32(..images.len() as u32) as usize]][lane];
                *times = times.saturating_add(1);
            }
        }
        samples
    }

    /// The images, and several ways of splitting them in two at random.
    pub fn halves(images: &[ImageIndex]) -> Self {
        let (mut samples, mut random, mut order) =
            (Self::without(images), fastrand::Rng::with_seed(0), images.to_vec());
        for half in Self::HALVES.step_by(2) {
            // `Rng::shuffle` would deal otherwise where a `usize` has 32 bits, as in a browser.
            for place in 1..order.len() {
                order.swap(place, random.u64(..=place as u64) as usize);
            }
            for (place, &image) in order.iter().enumerate() {
                (samples.0[image][Self::WHOLE], samples.0[image][half + place % 2]) = (1, 1);
            }
        }
        samples
    }

    fn without(images: &[ImageIndex]) -> Self {
        Self(vec![[0; LANES]; images.iter().max().map_or(0, |last| last + 1)])
    }

    #[inline(always)]
    pub fn of(&self, image: u32) -> Lanes<i32> {
        let (times, mut wide) = (self.0.get(image as usize).unwrap_or(&[0; LANES]), [0; LANES]);
        for lane in 0..LANES {
            wide[lane] = times[lane].into();
        }
        wide
    }

    /// How many of these each sample has.
    pub fn count(&self, images: &[u32]) -> Lanes<i32> {
        let mut count = [0; LANES];
        for image in images {
            add(&mut count, &self.of(*image), 1);
        }
        count
    }
}

#[inline(always)]
pub fn add(sums: &mut Lanes<i32>, terms: &Lanes<i32>, sign: i32) {
    for lane in 0..LANES {
        sums[lane] += sign * terms[lane];
    }
}

/// One class's detections and labels, each by its image.
#[derive(Clone, Default)]
pub struct Ranking {
    /// Best first.
    pub detections: Vec<(u32, Outcomes)>,
    pub labels: Vec<u32>,
}

impl Ranking {
    /// One without detections.
    pub fn of_labels<'a>(images: impl Iterator<Item = &'a u32>) -> Self {
        Self { detections: Vec::new(), labels: images.copied().collect() }
    }

    /// One for each class.
    pub fn of_classes(board: &Scoreboard) -> Vec<Self> {
        let ranking = |curve: &std::sync::Arc<super::Curve>| Self {
            detections: curve.entries().map(|entry| (entry.image, entry.outcomes)).collect(),
            labels: Vec::new(),
        };
        let mut rankings: Vec<_> = board.curves().iter().map(ranking).collect();
        for (image, score) in board.images() {
            for label in score.labels.iter().filter(|label| !label.ignored) {
                rankings[label.class].labels.push(image as u32);
            }
        }
        rankings
    }

    /// The AP at each of so many thresholds. It is NaN in a sample without labels.
    pub fn average_precisions(&self, samples: &Samples, thresholds: usize, interpolation: Interpolation) -> Vec<Lanes> {
        let counts = samples.count(&self.labels);
        let labels: Lanes = from_fn(|lane| counts[lane].max(1).into());
        // By parts: the area is the sum, over the rises of the envelope, of each rise times the width to its left.
        let mut areas = vec![[0.0; LANES]; thresholds];
        with_wide_vectors(
            #[inline(always)]
            || {
                self.walk(
                    samples,
                    thresholds,
                    #[inline(always)]
                    |threshold, hits, rises| {
                        let (area, widths) = (&mut areas[threshold], widths(hits, &labels, interpolation));
                        for lane in 0..LANES {
                            area[lane] += rises[lane] * widths[lane];
                        }
                    },
                );
            },
        );
        areas.iter().map(|area| from_fn(|lane| if counts[lane] > 0 { area[lane] } else { f64::NAN })).collect()
    }

    /// Goes back from the last true positive. At each where the envelope rises in any sample, `visit` is told the
    /// threshold, the true positives so far and that rise.
    #[inline(always)]
    pub fn walk(&self, samples: &Samples, thresholds: usize, mut visit: impl FnMut(usize, &Lanes<i32>, &Lanes)) {
        let last_hit = self.detections.iter().rposition(|(_, outcomes)| outcomes.hits != 0);
        let detections = &self.detections[..last_hit.map_or(0, |last| last + 1)];
        let (mut tally, mut heights) = (Tally::new(thresholds), vec![[0.0; LANES]; thresholds]);
        for &(image, outcomes) in detections {
            tally.add(outcomes, &samples.of(image), 1);
        }
        // Precision only rises along a run of true positives, so it is looked at only at the end of each.
        let mut at_end_of_run = tally.all;
        for &(image, outcomes) in detections.iter().rev() {
            let due = outcomes.hits & at_end_of_run;
            at_end_of_run = (at_end_of_run & !outcomes.hits | outcomes.misses) & tally.all;
            for threshold in set_bits(due.into()) {
                let (hits, heights, mut rises) = (&tally.hits[threshold], &mut heights[threshold], [0.0; LANES]);
                let (misses, mut has_risen) = (&tally.misses[threshold], false);
                for lane in 0..LANES {
                    let found = hits[lane] + misses[lane] + tally.misses_at_all[lane];
                    let precision = f64::from(hits[lane]) / f64::from(found.max(1));
                    let height = if precision > heights[lane] { precision } else { heights[lane] };
                    (rises[lane], heights[lane]) = (height - heights[lane], height);
                    has_risen |= rises[lane] > 0.0;
                }
                if has_risen {
                    visit(threshold, hits, &rises);
                }
            }
            tally.add(outcomes, &samples.of(image), -1);
        }
    }
}

/// The share of the recall axis that so many true positives cover, as the interpolation measures it.
#[inline(always)]
fn widths(hits: &Lanes<i32>, labels: &Lanes, interpolation: Interpolation) -> Lanes {
    let mut widths = [0.0; LANES];
    for lane in 0..LANES {
        widths[lane] = f64::from(hits[lane]) / labels[lane];
    }
    let Interpolation::Sampled(points) = interpolation else { return widths };
    let (steps, share) = (f64::from(points - 1), 1.0 / f64::from(points));
    // Adding this leaves no bits for a fraction, which rounds without an instruction that older processors lack.
    const WHOLE: f64 = (1_u64 << 52) as f64;
    for width in &mut widths {
        let (recall, nearest) = (*width, (*width * steps + WHOLE) - WHOLE);
        *width = (nearest + if nearest * (1.0 / steps) > recall { 0.0 } else { 1.0 }) * share;
    }
    widths
}

/// The true and false positives at each threshold. Most detections are false at all, and are counted once.
struct Tally {
    all: u16,
    hits: Vec<Lanes<i32>>,
    misses: Vec<Lanes<i32>>,
    misses_at_all: Lanes<i32>,
}

impl Tally {
    fn new(thresholds: usize) -> Self {
        let zeros = vec![[0; LANES]; thresholds];
        Self { all: (1 << thresholds) - 1, hits: zeros.clone(), misses: zeros, misses_at_all: [0; LANES] }
    }

    #[inline(always)]
    fn add(&mut self, outcomes: Outcomes, times: &Lanes<i32>, sign: i32) {
        if outcomes.misses & self.all == self.all {
            return add(&mut self.misses_at_all, times, sign);
        }
        for threshold in set_bits((outcomes.hits & self.all).into()) {
            add(&mut self.hits[threshold], times, sign);
        }
        for threshold in set_bits((outcomes.misses & self.all).into()) {
            add(&mut self.misses[threshold], times, sign);
        }
    }
}

/// In each lane, the mean of the values that are not NaN, or else NaN.
pub fn mean_of<'a>(all: impl IntoIterator<Item = &'a Lanes>) -> Lanes {
    let (mut sums, mut counts) = ([0.0; LANES], [0.0; LANES]);
    for values in all {
        for lane in (0..LANES).filter(|lane| !values[*lane].is_nan()) {
            sums[lane] += values[lane];
            counts[lane] += 1.0;
        }
    }
    from_fn(|lane| sums[lane] / counts[lane])
}
