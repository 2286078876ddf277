//! Scoring many subsets of the same detections at once, such as what NMS keeps at each of its thresholds.
//!
//! Each subset is one bit of a `u32`. A detection is compared with the labels and ranked once for all.

use std::array;

use super::matching::{find_near, judge};
use super::overlap::Target;
use super::{Counts, Rules, Verdict, ranking};
use crate::dataset::{ClassIndex, Detection, Object};

/// The most subsets. The counters of this many fill five 128-bit vectors.
pub const MOST_SUBSETS: usize = 20;

/// What some images add to each class.
pub struct Tallies(Vec<Tally>);

#[derive(Clone, Default)]
struct Tally {
    entries: Vec<Entry>,
    labels: usize,
}

/// A detection, and the subsets in which it is a true positive and a false one.
#[derive(Clone, Copy)]
struct Entry {
    rank_key: u64,
    hits: u32,
    misses: u32,
}

/// One class's results in one subset.
#[derive(Clone, Debug, PartialEq)]
pub struct SubsetScores {
    pub average_precision: Option<f64>,
    /// At each of the confidences asked for.
    pub counts: Vec<Counts>,
}

/// A count for each subset.
#[derive(Clone, Copy, Default)]
struct Counters([u32; MOST_SUBSETS]);

impl Counters {
    fn add(&mut self, subsets: u32) {
        for subset in 0..MOST_SUBSETS {
            self.0[subset] += u32::from(subsets & (1 << subset) != 0);
        }
    }

    fn subsets_below(&self, limit: usize) -> u32 {
        (0..MOST_SUBSETS).map(|subset| u32::from((self.0[subset] as usize) < limit) << subset).sum()
    }
}

impl Tallies {
    /// Detections of class `classes` or later are left out.
    pub fn new(classes: usize) -> Self {
        Self(vec![Tally::default(); classes])
    }

    /// Matches one image. Its detections must be best first, each with the subsets that it is in.
    pub fn add(&mut self, objects: &[Object], detections: &[(Detection, u32)], rules: &Rules) {
        let targets = Target::all(objects, rules.protocol);
        for target in targets.iter().filter(|target| !target.ignored) {
            self.0[target.class].labels += 1;
        }
        let cap = rules.detections_per_class().filter(|cap| detections.len() > *cap);
        let mut scored = vec![Counters::default(); cap.map_or(0, |_| self.0.len())];
        let (mut taken_in, mut near) = (vec![0_u32; targets.len()], Vec::new());
        for (detection, subsets) in detections {
            let Some(tally) = self.0.get_mut(detection.class) else { continue };
            let mut unjudged = *subsets;
            if let Some(cap) = cap {
                unjudged &= scored[detection.class].subsets_below(cap);
                scored[detection.class].add(unjudged);
            }
            find_near(&mut near, &targets, detection, rules, rules.iou);
            let mut entry = Entry { rank_key: ranking::key(detection.score), hits: 0, misses: 0 };
            while unjudged != 0 {
                // Subsets in which the same labels are taken come to the same verdict.
                let is_taken = |label: usize| taken_in[label] >> unjudged.trailing_zeros() & 1 == 1;
                let agreeing = |label: usize| if is_taken(label) { taken_in[label] } else { !taken_in[label] };
                let alike = near.iter().fold(unjudged, |alike, (label, _)| alike & agreeing(*label));
                match judge(&near, &targets, rules, is_taken) {
                    Verdict::Found(label) => {
                        taken_in[label as usize] |= alike;
                        entry.hits |= if targets[label as usize].ignored { 0 } else { alike };
                    }
                    Verdict::Duplicate(_) | Verdict::Wrong => entry.misses |= alike,
                    Verdict::Ignored | Verdict::OverCap => {}
                }
                unjudged &= !alike;
            }
            tally.entries.push(entry);
        }
    }
}

/// A class's results in every subset. `parts` are in the order that breaks ties, and `confidences` rise.
pub fn scores(
    parts: &[Tallies],
    class: ClassIndex,
    rules: &Rules,
    confidences: &[f64],
) -> [SubsetScores; MOST_SUBSETS] {
    let labels = parts.iter().map(|part| part.0[class].labels).sum();
    let mut entries = parts.iter().map(|part| part.0[class].entries.as_slice()).collect::<Vec<_>>().concat();
    entries.sort_by_key(|entry| entry.rank_key);

    let (mut misses, mut precisions) = (Counters::default(), <[Vec<f64>; MOST_SUBSETS]>::default());
    let (mut counts, mut rest) = (<[Vec<Counts>; MOST_SUBSETS]>::default(), entries.as_slice());
    // The last stretch, which has no confidence, runs to the end of the ranking.
    for least in confidences.iter().rev().map(|confidence| Some(ranking::key(*confidence))).chain([None]) {
        let stretch;
        (stretch, rest) = rest.split_at(rest.partition_point(|entry| least.is_none_or(|key| entry.rank_key <= key)));
        for entry in stretch {
            misses.add(entry.misses);
            for subset in set_bits(entry.hits.into()) {
                let hits = precisions[subset].len() + 1;
                precisions[subset].push(hits as f64 / (hits + misses.0[subset] as usize) as f64);
            }
        }
        for (subset, counts) in counts.iter_mut().enumerate().filter(|_| least.is_some()) {
            counts.insert(0, Counts::new(precisions[subset].len(), misses.0[subset] as usize, labels));
        }
    }
    array::from_fn(|subset| {
        let (precisions, interpolation) = (std::mem::take(&mut precisions[subset]), rules.protocol.interpolation());
        SubsetScores {
            average_precision: (labels > 0).then(|| interpolation.average_precision(precisions, labels)),
            counts: std::mem::take(&mut counts[subset]),
        }
    })
}

/// The positions of the ones, from the lowest.
pub(super) fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        lowest
    })
}
