//! COCO's summary: AP and AR over ten thresholds and four sizes of object.
//!
//! Each pair of a size and a threshold is a *criterion*, one bit of a `u64`: a detection is ranked once for all.

use std::array;

use rayon::prelude::*;

use super::matching::within_cap;
use super::overlap::{Target, detected_area};
use super::targets::Targets;
use super::{Case, Protocol, Rules, mean, ranking, set_bits};

/// As numpy spaces them, the ninth included.
pub(super) const THRESHOLDS: [f64; 10] = [0.5, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.8999999999999999, 0.95];
const AT_50: Option<usize> = Some(0);
const AT_75: Option<usize> = Some(5);

/// Ranges of area, both ends included.
const SIZES: [(f64, f64); 4] = [(0.0, 1e10), (0.0, 1024.0), (1024.0, 9216.0), (9216.0, 1e10)];
const ALL: usize = 0;
const SMALL: usize = 1;
const MEDIUM: usize = 2;
const LARGE: usize = 3;

const CRITERIA: usize = SIZES.len() * THRESHOLDS.len();
const IMAGES_PER_TASK: usize = 512;

/// The figures that pycocotools prints. One that no label bears on is `None`, where pycocotools has −1.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Summary {
    /// Twelve for boxes and ten for landmarks, by name, starting with "AP".
    pub figures: Vec<(String, Option<f64>)>,
    /// `None` for a class without labels.
    pub classes: Vec<Option<ClassSummary>>,
    /// How many detections the cap per image and class left unscored.
    pub over_cap: usize,
}

/// One class's share of a [`Summary`], over objects of all sizes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ClassSummary {
    /// AP, averaged over the ten thresholds.
    pub ap: f64,
    /// AP at the threshold 0.5.
    pub ap50: f64,
    /// AP at the threshold 0.75.
    pub ap75: f64,
    /// The recall with every scored detection, averaged over the ten thresholds.
    pub ar: f64,
}

impl Summary {
    /// By the rules' protocol, or by COCO's for boxes if that is one of VOC's.
    pub fn of(cases: &[Case], classes: usize, rules: &Rules) -> Self {
        let keypoints = rules.protocol == Protocol::CocoKeypoints;
        let rules = &rules.for_summary();
        let match_images = |cases: &[Case]| {
            let mut tallies = vec![Tally::default(); classes];
            for case in cases {
                match_image(case, rules, &mut tallies);
            }
            tallies
        };
        let parts: Vec<_> = cases.par_chunks(IMAGES_PER_TASK).map(match_images).collect();
        let score_class = |class: usize| ClassScores::new(parts.iter().map(|part| &part[class]));
        let scores: Vec<_> = (0..classes).into_par_iter().with_max_len(1).map(score_class).collect();

        let over = |figure: &dyn Fn(&ClassScores) -> Option<f64>| mean(scores.iter().filter_map(figure));
        let ap = |size, threshold| over(&|class| class.average(&class.precision, size, threshold));
        let ar = |size, threshold| over(&|class| class.average(&class.recall, size, threshold));
        let ar_at_cap = rules.detections_per_class().map_or("AR".to_owned(), |cap| format!("AR{cap}"));
        let mut figures = vec![("AP", ap(ALL, None)), ("AP50", ap(ALL, AT_50)), ("AP75", ap(ALL, AT_75))];
        figures.extend((!keypoints).then(|| ("AP_small", ap(SMALL, None))));
        figures.extend([("AP_medium", ap(MEDIUM, None)), ("AP_large", ap(LARGE, None))]);
        if keypoints {
            figures.extend([("AR", ar(ALL, None)), ("AR50", ar(ALL, AT_50)), ("AR75", ar(ALL, AT_75))]);
        } else {
            figures.extend([("AR1", over(&|class| class.recall_of_best[0])), ("AR10", over(&|c| c.recall_of_best[1]))]);
            figures.extend([(ar_at_cap.as_str(), ar(ALL, None)), ("AR_small", ar(SMALL, None))]);
        }
        figures.extend([("AR_medium", ar(MEDIUM, None)), ("AR_large", ar(LARGE, None))]);
        let detections: usize = cases.iter().map(|case| case.detections.len()).sum();
        Self {
            figures: figures.into_iter().map(|(name, value)| (name.to_owned(), value)).collect(),
            classes: scores.iter().map(ClassScores::summary).collect(),
            over_cap: detections - parts.iter().flatten().map(|tally| tally.entries.len()).sum::<usize>(),
        }
    }

    /// The size of object that a figure is of, if it is not of all.
    pub fn slice_of(figure: &str) -> Option<super::Slice> {
        figure.split_once('_')?.1.parse().ok()
    }

    /// The headline figure, averaged over all ten thresholds.
    pub fn average_precision(&self) -> Option<f64> {
        self.figures.first()?.1
    }
}

/// One detection's results.
#[derive(Clone, Copy)]
struct Entry {
    rank_key: u64,
    /// The criteria in which it is a true positive.
    hits: u64,
    /// Those in which it is a false one. Bit `CRITERIA + size` stands for all ten of that size, the usual case.
    misses: u64,
}

/// What some images add to one class.
#[derive(Clone, Default)]
struct Tally {
    entries: Vec<Entry>,
    labels: [usize; SIZES.len()],
    /// Hits by each image's best detection, and by its best ten, summed over the thresholds.
    hits_of_best: [usize; 2],
}

/// The union of `bits(size)` over the sizes that an area fits.
fn of_fitting_sizes(area: f64, bits: impl Fn(usize) -> u64) -> u64 {
    let fits = |(least, most): (f64, f64)| (least <= area) & (area <= most);
    (0..SIZES.len()).map(|size| bits(size) * u64::from(fits(SIZES[size]))).sum()
}

fn criteria_of(size: usize) -> u64 {
    ((1 << THRESHOLDS.len()) - 1) << (size * THRESHOLDS.len())
}

/// The criteria whose threshold an overlap reaches.
fn criteria_reached(overlap: f64) -> u64 {
    let thresholds = (1 << THRESHOLDS.iter().filter(|threshold| overlap >= **threshold).count()) - 1;
    (0..SIZES.len()).map(|size| thresholds << (size * THRESHOLDS.len())).sum()
}

/// Lets a detection take one of the labels [near](Targets::find_near) it in each criterion: a free one that counts
/// before one that does not, then the closest, then the last. Gives the criteria in which it took any, and one that counts.
#[inline]
pub(super) fn take_labels(
    near: &[(usize, f64)],
    targets: &[Target],
    counts_in: impl Fn(usize) -> u64,
    taken_in: &mut [u64],
) -> (u64, u64) {
    let (mut matched, mut hits) = (0, 0);
    for counts in [true, false] {
        for &(label, overlap) in near.iter().rev() {
            let eligible = if counts { counts_in(label) } else { !counts_in(label) };
            let criteria = criteria_reached(overlap) & eligible & !taken_in[label] & !matched;
            taken_in[label] |= if targets[label].crowd { 0 } else { criteria };
            matched |= criteria;
            hits |= if counts { criteria } else { 0 };
        }
    }
    (matched, hits)
}

fn match_image(case: &Case, rules: &Rules, tallies: &mut [Tally]) {
    let targets = Targets::new(case.objects, rules);
    let counts_in: Vec<_> =
        targets.iter().map(|t| if t.ignored { 0 } else { of_fitting_sizes(t.area, criteria_of) }).collect();
    for (target, criteria) in targets.iter().zip(&counts_in) {
        for (size, labels) in tallies[target.class].labels.iter_mut().enumerate() {
            *labels += usize::from(criteria & criteria_of(size) != 0);
        }
    }
    let (mut taken_in, mut near) = (vec![0_u64; targets.len()], Vec::new());
    for (position, rank) in within_cap(case.detections, rules) {
        let detection = &case.detections[position];
        let (tally, area) = (&mut tallies[detection.class], detected_area(detection, rules.protocol));
        let mut entry = Entry { rank_key: ranking::key(detection.score), hits: 0, misses: 0 };
        targets.find_near(&mut near, detection, THRESHOLDS[0]);
        let may_miss = if targets.excuses(detection) { 0 } else { u64::MAX };
        if near.is_empty() {
            entry.misses = of_fitting_sizes(area, |size| 1 << (CRITERIA + size)) & may_miss;
        } else {
            let matched;
            (matched, entry.hits) = take_labels(&near, &targets, |label| counts_in[label], &mut taken_in);
            entry.misses = of_fitting_sizes(area, criteria_of) & !matched & may_miss;
            let hits = (entry.hits & criteria_of(ALL)).count_ones() as usize;
            tally.hits_of_best[0] += if rank < 1 { hits } else { 0 };
            tally.hits_of_best[1] += if rank < 10 { hits } else { 0 };
        }
        tally.entries.push(entry);
    }
}

/// One class's AP and final recall in each criterion.
struct ClassScores {
    labels: [usize; SIZES.len()],
    precision: [f64; CRITERIA],
    recall: [f64; CRITERIA],
    recall_of_best: [Option<f64>; 2],
}

impl ClassScores {
    fn new<'a>(tallies: impl Iterator<Item = &'a Tally> + Clone) -> Self {
        let labels: [usize; SIZES.len()] = array::from_fn(|size| tallies.clone().map(|t| t.labels[size]).sum());
        let mut entries = tallies.clone().map(|tally| tally.entries.as_slice()).collect::<Vec<_>>().concat();
        entries.sort_by_key(|entry| entry.rank_key);
        let mut misses = [0; CRITERIA + SIZES.len()];
        let mut precisions: [Vec<f64>; CRITERIA] = array::from_fn(|_| Vec::new());
        for entry in entries {
            for criterion in set_bits(entry.misses) {
                misses[criterion] += 1;
            }
            for criterion in set_bits(entry.hits) {
                let hits = precisions[criterion].len() + 1;
                let detections = hits + misses[criterion] + misses[CRITERIA + criterion / THRESHOLDS.len()];
                precisions[criterion].push(hits as f64 / detections as f64);
            }
        }
        let labels_in = |criterion: usize| labels[criterion / THRESHOLDS.len()].max(1);
        let interpolation = Protocol::Coco.interpolation();
        Self {
            labels,
            recall: array::from_fn(|criterion| precisions[criterion].len() as f64 / labels_in(criterion) as f64),
            precision: array::from_fn(|criterion| {
                interpolation.average_precision(std::mem::take(&mut precisions[criterion]), labels_in(criterion))
            }),
            recall_of_best: array::from_fn(|limit| {
                let hits: usize = tallies.clone().map(|tally| tally.hits_of_best[limit]).sum();
                (labels[ALL] > 0).then(|| hits as f64 / (labels[ALL] * THRESHOLDS.len()) as f64)
            }),
        }
    }

    /// The value for one size at one threshold, or averaged over all ten.
    fn average(&self, criteria: &[f64; CRITERIA], size: usize, threshold: Option<usize>) -> Option<f64> {
        let values = &criteria[size * THRESHOLDS.len()..][..THRESHOLDS.len()];
        let value = threshold.map_or_else(|| mean(values.iter().copied()), |threshold| Some(values[threshold]));
        value.filter(|_| self.labels[size] > 0)
    }

    fn summary(&self) -> Option<ClassSummary> {
        let ap = |threshold| self.average(&self.precision, ALL, threshold);
        let ar = self.average(&self.recall, ALL, None)?;
        Some(ClassSummary { ap: ap(None)?, ap50: ap(AT_50)?, ap75: ap(AT_75)?, ar })
    }
}
