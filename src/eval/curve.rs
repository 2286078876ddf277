//! The precision/recall curve and the area under it.

use super::{Counts, Outcomes, set_bits};

/// How the area under the precision envelope is measured.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interpolation {
    /// Exactly.
    AllPoints,
    /// As the mean of its height at this many evenly spaced recalls, 0 and 1 included.
    Sampled(u32),
}

impl Interpolation {
    /// The AP of a ranking, from the precision at each of its true positives.
    pub(super) fn average_precision(self, precisions: Vec<f64>, labels: usize) -> f64 {
        let envelope = envelope(precisions);
        match self {
            Self::AllPoints => envelope.iter().fold(0.0, |sum, precision| sum + precision) / labels as f64,
            Self::Sampled(points) => {
                // The reference tools multiply by the step, and 70 × 0.01 is a little more than 0.7.
                let step = 1.0 / f64::from(points - 1);
                mean_height(&envelope, labels, (0..points).map(|point| f64::from(point) * step))
            }
        }
    }
}

/// Raises each precision to the highest at any greater recall.
pub(super) fn envelope(mut precisions: Vec<f64>) -> Vec<f64> {
    let mut highest = 0.0;
    for precision in precisions.iter_mut().rev() {
        highest = precision.max(highest);
        *precision = highest;
    }
    precisions
}

/// The envelope's mean height at rising `recalls`. It is 0 past the last recall reached.
pub(super) fn mean_height(envelope: &[f64], labels: usize, recalls: impl Iterator<Item = f64>) -> f64 {
    let heights = recalls.map(|recall| {
        let near = ((recall * labels as f64) as usize).max(1);
        let hits = (near..).find(|hits| *hits as f64 / labels as f64 >= recall).unwrap_or(near);
        envelope.get(hits - 1).copied().unwrap_or(0.0)
    });
    super::mean(heights).unwrap_or(0.0)
}

/// One detection in a class's ranking.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ranked {
    /// Its score after NMS.
    pub score: f64,
    /// Its image's position on the [`Scoreboard`](super::Scoreboard).
    pub image: u32,
    /// Its position among the image's detections.
    pub detection: u32,
    /// Whether it is a true positive.
    pub hit: bool,
    /// The same at every threshold that AP is averaged over.
    pub outcomes: Outcomes,
}

/// Where a curve stands once the detections down to some score are counted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CurvePoint {
    /// The share of the labels that they find.
    pub recall: f64,
    /// The share of them that are right.
    pub precision: f64,
    /// The confidence threshold that leads to this point.
    pub score: f64,
}

/// One class's detections, best first, and all that follows from their order.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Curve {
    ranked: Vec<Ranked>,
    /// The positions in `ranked` of the true positives. There are few, and they fix the whole curve.
    hits: Vec<u32>,
    /// Those that count only at stricter thresholds, each with the position in `ranked` that it comes before.
    excused: Vec<(usize, Ranked)>,
    labels: usize,
    average_precision: Option<f64>,
}

impl Curve {
    /// `ranked` must be sorted by falling score, and hold at most `labels` hits.
    pub fn new(mut ranked: Vec<Ranked>, labels: usize, interpolation: Interpolation) -> Self {
        let (mut hits, mut excused, mut rank) = (Vec::new(), Vec::new(), 0);
        ranked.retain(|entry| {
            let counts = (entry.outcomes.hits | entry.outcomes.misses) & 1 == 1;
            if !counts {
                excused.push((rank, *entry));
            } else if entry.hit {
                hits.push(rank as u32);
            }
            rank += usize::from(counts);
            counts
        });
        let mut curve = Self { ranked, hits, excused, labels, average_precision: None };
        curve.average_precision = (labels > 0).then(|| interpolation.average_precision(curve.precisions(), labels));
        curve
    }

    /// The detections that count, best first.
    pub fn ranked(&self) -> &[Ranked] {
        &self.ranked
    }

    /// How many labels there are to find.
    pub fn labels(&self) -> usize {
        self.labels
    }

    /// The area under this curve, at its one threshold. Undefined for a class without labels.
    pub fn average_precision(&self) -> Option<f64> {
        self.average_precision
    }

    /// The detections that count at any threshold, best first.
    pub(super) fn entries(&self) -> impl Iterator<Item = &Ranked> {
        let starts = [0].into_iter().chain(self.excused.iter().map(|(rank, _)| *rank));
        let ends = self.excused.iter().map(|(rank, entry)| (*rank, Some(entry))).chain([(self.ranked.len(), None)]);
        starts.zip(ends).flat_map(|(start, (end, excused))| self.ranked[start..end].iter().chain(excused))
    }

    /// The mean AP over so many thresholds.
    pub(super) fn averaged_precision(&self, thresholds: usize, interpolation: Interpolation) -> Option<f64> {
        if thresholds == 1 || self.labels == 0 {
            return self.average_precision;
        }
        let (mut precisions, mut misses) = (vec![Vec::new(); thresholds], vec![0; thresholds]);
        let (all, mut misses_at_all) = ((1 << thresholds) - 1, 0);
        for Ranked { outcomes, .. } in self.entries() {
            if outcomes.misses == all {
                misses_at_all += 1;
                continue;
            }
            for threshold in set_bits(outcomes.misses.into()) {
                misses[threshold] += 1;
            }
            for threshold in set_bits(outcomes.hits.into()) {
                let hits = precisions[threshold].len() + 1;
                precisions[threshold].push(hits as f64 / (hits + misses[threshold] + misses_at_all) as f64);
            }
        }
        super::mean(precisions.into_iter().map(|precisions| interpolation.average_precision(precisions, self.labels)))
    }

    /// The counts over the detections that score at least `confidence`.
    pub fn counts(&self, confidence: f64) -> Counts {
        let shown = self.ranked.partition_point(|entry| entry.score >= confidence);
        let hits = self.hits.partition_point(|rank| (*rank as usize) < shown);
        Counts::new(hits, shown - hits, self.labels)
    }

    /// The point reached once the detection at `rank` has been counted.
    pub fn point(&self, rank: usize) -> CurvePoint {
        let hits = self.hits.partition_point(|hit| *hit as usize <= rank) as f64;
        let recall = hits / self.labels.max(1) as f64;
        CurvePoint { recall, precision: hits / (rank + 1) as f64, score: self.ranked[rank].score }
    }

    /// The corners of the raw, saw-toothed curve: each true positive, and the end of each run of false ones.
    pub fn corners(&self) -> Vec<CurvePoint> {
        let around_hits = self.hits.iter().flat_map(|hit| [hit.saturating_sub(1) as usize, *hit as usize]);
        let mut ranks: Vec<_> = around_hits.chain(self.ranked.len().checked_sub(1)).collect();
        ranks.dedup();
        ranks.into_iter().map(|rank| self.point(rank)).collect()
    }

    /// The [`corners`](Self::corners) as `[recall, precision]`.
    pub(crate) fn raw_outline(&self) -> Vec<[f64; 2]> {
        self.corners().iter().map(|point| [point.recall, point.precision]).collect()
    }

    /// The right-hand end of each step of the monotone curve. A step starts at the recall where the last ended.
    pub fn steps(&self) -> Vec<CurvePoint> {
        let heights = envelope(self.precisions());
        let ends = (0..heights.len()).filter(|hit| heights.get(hit + 1) != Some(&heights[*hit]));
        ends.map(|hit| self.point(self.hits[hit] as usize)).collect()
    }

    /// The monotone curve as `[recall, precision]` corners, from recall 0 until it drops to precision 0.
    pub fn outline(&self) -> Vec<[f64; 2]> {
        let (mut corners, mut recall) = (Vec::new(), 0.0);
        for step in self.steps() {
            corners.extend([[recall, step.precision], [step.recall, step.precision]]);
            recall = step.recall;
        }
        corners.push([recall, 0.0]);
        corners
    }

    fn precisions(&self) -> Vec<f64> {
        self.hits.iter().zip(1_u32..).map(|(rank, hits)| f64::from(hits) / f64::from(rank + 1)).collect()
    }
}
