//! Matching the same candidates again and again, as a slider needs, without measuring any overlap twice.

use super::matching::{Cap, Matcher, Pair, overlapping};
use super::targets::{Targets, reaching};
use super::{Case, ImageScore, Rules};
use crate::dataset::{ClassIndex, Detection, Object};

/// Lower thresholds are rare, and would take several times the memory.
const LEAST: f64 = 0.25;

/// How one image's candidates overlap its labels, whatever the thresholds and the slice.
pub struct Overlaps {
    candidates: Vec<Candidate>,
    near: Vec<(usize, f64)>,
    pairs: Vec<Pair>,
}

struct Candidate {
    score: f64,
    class: u32,
    /// Where the labels near it end in `near`. They start where those of the one before end.
    near_end: u32,
}

impl Overlaps {
    /// The detections must be best first, and in the labels' classes.
    pub fn new(case: Case, rules: &Rules) -> Self {
        let rules = &Rules { slice: None, ..rules.clone() };
        let (targets, mut near, mut own) = (Targets::new(case.objects, rules), Vec::new(), Vec::new());
        let measure = |detection: &Detection| {
            targets.find_near(&mut own, detection, LEAST);
            near.extend(&own);
            Candidate { score: detection.score, class: detection.class as u32, near_end: near.len() as u32 }
        };
        let candidates = case.detections.iter().map(measure).collect();
        Self { candidates, near, pairs: overlapping(&targets, case.detections, LEAST) }
    }

    /// Whether overlaps that were measured by the `measured` rules will do for the `wanted` ones.
    pub fn suit(measured: &Rules, wanted: &Rules) -> bool {
        (measured.protocol, &measured.sigmas) == (wanted.protocol, &wanted.sigmas) && wanted.iou >= LEAST
    }

    pub fn class(&self, candidate: usize) -> ClassIndex {
        self.candidates[candidate].class as usize
    }

    /// What [`ImageScore::new`] gives for the candidates at the rising positions `kept`.
    pub fn score(&self, objects: &[Object], candidates: &[Detection], kept: &[u32], rules: &Rules) -> ImageScore {
        const DROPPED: u32 = u32::MAX;
        let (targets, mut positions) = (Targets::new(objects, rules), vec![DROPPED; candidates.len()]);
        let detections = kept.iter().map(|&at| (self.class(at as usize), self.candidates[at as usize].score));
        let mut matcher = Matcher::new(&targets, rules, detections);
        let mut cap = Cap::for_detections(kept.len(), rules);
        for (position, at) in kept.iter().map(|at| *at as usize).enumerate() {
            positions[at] = position as u32;
            if cap.as_mut().is_none_or(|cap| cap.admit(self.class(at)).is_some()) {
                let start = at.checked_sub(1).map_or(0, |before| self.candidates[before].near_end);
                let near = &self.near[start as usize..self.candidates[at].near_end as usize];
                matcher.take(position, reaching(near, rules.iou), targets.excuses(&candidates[at]));
            }
        }
        // Without a branch, since which pairs stay cannot be predicted.
        let (mut pairs, mut count) = (vec![(0, 0); self.pairs.len()], 0);
        for pair in &self.pairs {
            let position = positions[pair.detection as usize];
            pairs[count] = (pair.label, position);
            count +=
                usize::from((position != DROPPED) & (pair.iou >= rules.iou) & !targets[pair.label as usize].ignored);
        }
        pairs.truncate(count);
        matcher.finish(pairs)
    }
}
