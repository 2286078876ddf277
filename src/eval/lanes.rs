//! Scoring many selections of the same detections at once, such as what NMS keeps at each of its thresholds.
//!
//! Each selection is a *lane*, one bit of a `u32`. A detection is compared with the labels and ranked once for all.

use std::array;

use super::matching::{find_near, judge};
use super::overlap::Target;
use super::{Counts, Rules, Verdict, ranking};
use crate::dataset::{ClassIndex, Detection, Object};

/// The most lanes. The counters of this many fill five 128-bit vectors.
pub const LANES: usize = 20;

/// What some images add to each class.
pub struct Tallies(Vec<Tally>);

#[derive(Clone, Default)]
struct Tally {
    entries: Vec<Entry>,
    labels: usize,
}

/// A detection, and the lanes in which it is a true positive and a false one.
#[derive(Clone, Copy)]
struct Entry {
    rank_key: u64,
    hits: u32,
    misses: u32,
}

/// One class's results in one lane.
#[derive(Clone, Debug, PartialEq)]
pub struct LaneScores {
    pub average_precision: Option<f64>,
    /// At each of the confidences asked for.
    pub counts: Vec<Counts>,
}

/// A count for each lane.
#[derive(Clone, Copy, Default)]
struct Counters([u32; LANES]);

impl Counters {
    fn add(&mut self, lanes: u32) {
        (0..LANES).for_each(|lane| self.0[lane] += u32::from(lanes & (1 << lane) != 0));
    }

    fn lanes_below(&self, limit: usize) -> u32 {
        (0..LANES).map(|lane| u32::from((self.0[lane] as usize) < limit) << lane).sum()
    }
}

impl Tallies {
    /// Detections of class `classes` or later are left out.
    pub fn new(classes: usize) -> Self {
        Self(vec![Tally::default(); classes])
    }

    /// Matches one image. Its detections must be best first, each with the lanes that it is in.
    pub fn add(&mut self, objects: &[Object], detections: &[(Detection, u32)], rules: &Rules) {
        let targets = Target::all(objects, rules.protocol);
        targets.iter().filter(|target| !target.ignored).for_each(|target| self.0[target.class].labels += 1);
        let cap = rules.detections_per_class().filter(|cap| detections.len() > *cap);
        let mut scored = vec![Counters::default(); cap.map_or(0, |_| self.0.len())];
        let (mut taken_in, mut near) = (vec![0_u32; targets.len()], Vec::new());
        for (detection, lanes) in detections {
            let Some(tally) = self.0.get_mut(detection.class) else { continue };
            let mut unjudged = *lanes;
            if let Some(cap) = cap {
                unjudged &= scored[detection.class].lanes_below(cap);
                scored[detection.class].add(unjudged);
            }
            find_near(&mut near, &targets, detection, rules, rules.iou);
            let mut entry = Entry { rank_key: ranking::key(detection.score), hits: 0, misses: 0 };
            while unjudged != 0 {
                // Lanes in which the same labels are taken come to the same verdict.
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

/// A class's results in every lane. `parts` are in the order that breaks ties, and `confidences` rise.
pub fn scores(parts: &[Tallies], class: ClassIndex, rules: &Rules, confidences: &[f64]) -> [LaneScores; LANES] {
    let labels = parts.iter().map(|part| part.0[class].labels).sum();
    let mut entries = parts.iter().map(|part| part.0[class].entries.as_slice()).collect::<Vec<_>>().concat();
    entries.sort_by_key(|entry| entry.rank_key);

    let (mut misses, mut precisions) = (Counters::default(), <[Vec<f64>; LANES]>::default());
    let (mut counts, mut rest) = (<[Vec<Counts>; LANES]>::default(), entries.as_slice());
    // The last stretch, which has no confidence, runs to the end of the ranking.
    for least in confidences.iter().rev().map(|confidence| Some(ranking::key(*confidence))).chain([None]) {
        let stretch;
        (stretch, rest) = rest.split_at(rest.partition_point(|entry| least.is_none_or(|key| entry.rank_key <= key)));
        for entry in stretch {
            misses.add(entry.misses);
            for lane in set_bits(entry.hits.into()) {
                let hits = precisions[lane].len() + 1;
                precisions[lane].push(hits as f64 / (hits + misses.0[lane] as usize) as f64);
            }
        }
        for (lane, counts) in counts.iter_mut().enumerate().filter(|_| least.is_some()) {
            counts.insert(0, Counts::new(precisions[lane].len(), misses.0[lane] as usize, labels));
        }
    }
    array::from_fn(|lane| {
        let (precisions, interpolation) = (std::mem::take(&mut precisions[lane]), rules.protocol.interpolation());
        LaneScores {
            average_precision: (labels > 0).then(|| interpolation.average_precision(precisions, labels)),
            counts: std::mem::take(&mut counts[lane]),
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
