//! Scoring many subsets of the same detections at once, such as what NMS keeps at each of its thresholds.
//!
//! Each subset is one bit of a `u32`. A detection is compared with the labels and ranked once for all.

use super::matching::judge;
use super::targets::{Targets, reaching};
use super::weighing::{Lanes, Ranking, Samples, mean_of};
use super::{Counts, Outcomes, Rules, Verdict, ranking};
use crate::dataset::{ClassIndex, Detection, Object};

/// The most subsets. The counters of this many fill five 128-bit vectors.
const MOST_SUBSETS: usize = 20;

/// What some images add to each class.
pub struct Tallies(Vec<Tally>);

#[derive(Clone, Default)]
struct Tally {
    entries: Vec<Entry>,
    /// For each entry that is near a label, one for each of the rules' thresholds.
    judged: Vec<Judged>,
    /// The image of each.
    labels: Vec<u32>,
}

#[derive(Clone, Copy)]
struct Entry {
    score: f64,
    image: u32,
    /// The subsets in which it is a false positive, if no label is near it.
    misses: u32,
    /// Otherwise, where its verdicts start in `judged`.
    judged: Option<u32>,
}

/// The subsets in which a detection is a true positive and a false one, at one threshold.
#[derive(Clone, Copy, Default)]
struct Judged {
    hits: u32,
    misses: u32,
}

/// One class's results in one subset.
#[derive(Clone, Debug)]
pub struct SubsetScores {
    /// In each sample of the images, and NaN in one without labels.
    pub average_precisions: Lanes,
    /// At each of the confidences asked for.
    pub counts: Vec<Counts>,
}

impl SubsetScores {
    /// Of detections that are best first, each a score, an image and its outcomes. They replace those of `ranking`.
    pub(super) fn of(
        ranked: impl IntoIterator<Item = (f64, u32, Outcomes)>,
        ranking: &mut Ranking,
        (rules, samples): (&Rules, &Samples),
        confidences: &[f64],
    ) -> Self {
        let (mut counts, mut found, labels) = (Vec::new(), [0, 0], ranking.labels.len());
        let mut unreached = confidences.iter().rev().peekable();
        ranking.detections.clear();
        for (score, image, outcomes) in ranked {
            while unreached.next_if(|least| score < **least).is_some() {
                counts.push(Counts::new(found[0], found[1], labels));
            }
            found = [found[0] + usize::from(outcomes.hits & 1), found[1] + usize::from(outcomes.misses & 1)];
            if outcomes.is_counted() {
                ranking.detections.push((image, outcomes));
            }
        }
        counts.resize(confidences.len(), Counts::new(found[0], found[1], labels));
        counts.reverse();
        let each = ranking.average_precisions(samples, rules.thresholds().len(), rules.protocol.interpolation());
        Self { average_precisions: mean_of(&each), counts }
    }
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
    pub fn add(&mut self, image: u32, objects: &[Object], detections: &[(Detection, u32)], rules: &Rules) {
        let targets = Targets::new(objects, rules);
        for target in targets.iter().filter(|target| !target.ignored) {
            self.0[target.class].labels.push(image);
        }
        let cap = rules.detections_per_class().filter(|cap| detections.len() > *cap);
        let mut scored = vec![Counters::default(); cap.map_or(0, |_| self.0.len())];
        let (mut taken_in, mut near) = (vec![vec![0; targets.len()]; rules.thresholds().len()], Vec::new());
        for (detection, subsets) in detections {
            let Some(tally) = self.0.get_mut(detection.class) else { continue };
            let mut subsets = *subsets;
            if let Some(cap) = cap {
                subsets &= scored[detection.class].subsets_below(cap);
                scored[detection.class].add(subsets);
            }
            targets.find_near(&mut near, detection, rules.iou);
            let misses = if targets.excuses(detection) { 0 } else { subsets };
            let judged = (!near.is_empty()).then_some(tally.judged.len() as u32);
            tally.entries.push(Entry { score: detection.score, image, misses, judged });
            for (threshold, taken_in) in rules.thresholds().iter().zip(&mut taken_in).filter(|_| judged.is_some()) {
                let judged = judge_in(subsets, reaching(&near, *threshold), &targets, rules, taken_in);
                tally.judged.push(Judged { misses: judged.misses & misses, ..judged });
            }
        }
    }
}

fn judge_in(mut subsets: u32, near: &[(usize, f64)], targets: &Targets, rules: &Rules, taken_in: &mut [u32]) -> Judged {
    let mut judged = Judged::default();
    while subsets != 0 {
        // Subsets in which the same labels are taken come to the same verdict.
        let is_taken = |label: usize| taken_in[label] >> subsets.trailing_zeros() & 1 == 1;
        let agreeing = |label: usize| if is_taken(label) { taken_in[label] } else { !taken_in[label] };
        let alike = near.iter().fold(subsets, |alike, (label, _)| alike & agreeing(*label));
        match judge(near, targets, rules, is_taken) {
            Verdict::Found(label) => {
                taken_in[label as usize] |= alike;
                judged.hits |= if targets[label as usize].ignored { 0 } else { alike };
            }
            Verdict::Duplicate(_) | Verdict::Wrong => judged.misses |= alike,
            Verdict::Ignored | Verdict::OverCap => {}
        }
        subsets &= !alike;
    }
    judged
}

/// A class's results in each of so many subsets. `parts` are in the order that breaks ties, and `confidences` rise.
pub fn scores(
    parts: &[Tallies],
    class: ClassIndex,
    subsets: usize,
    (rules, samples): (&Rules, &Samples),
    confidences: &[f64],
) -> Vec<SubsetScores> {
    let (thresholds, tallies) = (rules.thresholds().len(), parts.iter().map(|part| &part.0[class]));
    let mut entries = Vec::new();
    for tally in tallies.clone() {
        let judged = |entry: &Entry| entry.judged.map(|start| &tally.judged[start as usize..][..thresholds]);
        entries.extend(tally.entries.iter().map(|entry| (entry.score, entry.image, entry.misses, judged(entry))));
    }
    ranking::sort(&mut entries, |(score, ..)| *score);
    let mut ranking = Ranking::of_labels(tallies.flat_map(|tally| &tally.labels));
    let of_subset = |subset: usize| {
        let bit = |subsets: u32| (subsets >> subset & 1) as u16;
        let ranked = entries.iter().map(|&(score, image, misses, judged)| {
            let outcomes = match judged {
                None => Outcomes { hits: 0, misses: bit(misses) * ((1 << thresholds) - 1) },
                Some(judged) => judged.iter().rev().fold(Outcomes::default(), |stricter, own| Outcomes {
                    hits: stricter.hits << 1 | bit(own.hits),
                    misses: stricter.misses << 1 | bit(own.misses),
                }),
            };
            (score, image, outcomes)
        });
        SubsetScores::of(ranked, &mut ranking, (rules, samples), confidences)
    };
    (0..subsets).map(of_subset).collect()
}
