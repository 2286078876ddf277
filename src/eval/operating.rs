//! The confidence that gives a wanted precision or recall, and whether it does so on other images too.

use rayon::prelude::*;
use serde::Serialize;

use super::weighing::{LANES, Ranking, Samples, add};
use super::{Counts, Ranked, Scoreboard, ranking};
use crate::dataset::{ClassIndex, ImageIndex};

/// The least that is wanted of one measure. The other is then made as high as it can be.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Aim {
    /// The share of detections that are right.
    Precision(f64),
    /// The share of labels that are found.
    Recall(f64),
}

impl Default for Aim {
    fn default() -> Self {
        Self::Precision(0.9)
    }
}

impl Aim {
    /// "precision" or "recall".
    pub fn name(self) -> &'static str {
        if let Self::Precision(_) = self { "precision" } else { "recall" }
    }

    /// How much of it is wanted.
    pub fn value(self) -> f64 {
        let (Self::Precision(value) | Self::Recall(value)) = self;
        value
    }

    fn measure(self, counts: Counts) -> Option<f64> {
        if let Self::Precision(_) = self { counts.precision() } else { counts.recall() }
    }
}

/// A confidence that meets an [`Aim`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct OperatingPoint {
    /// With as few digits as give the counts.
    pub confidence: f64,
    /// On the images that it was found on.
    pub counts: Counts,
    /// What the aim's measure comes to on half of those when the confidence is found on the other half.
    pub held_out: Option<f64>,
}

/// `None` wherever no confidence meets the aim.
#[derive(Clone, Debug, PartialEq)]
pub struct OperatingPoints {
    /// What they meet.
    pub aim: Aim,
    /// One confidence for all classes together.
    pub all: Option<OperatingPoint>,
    /// One for each class.
    pub classes: Vec<Option<OperatingPoint>>,
}

impl OperatingPoints {
    /// Of the first `classes` classes, on some of the board's images.
    pub fn of(board: &Scoreboard, classes: usize, images: &[ImageIndex], aim: Aim) -> Self {
        let (samples, rankings) = (Samples::halves(images), Ranking::of_classes(board));
        let of = |classes: std::ops::Range<ClassIndex>| {
            let ranked = board.curves()[classes.clone()].iter().flat_map(|curve| curve.ranked());
            let mut ranked: Vec<_> =
                ranked.filter(|entry| samples.of(entry.image)[Samples::WHOLE] > 0).copied().collect();
            ranking::sort(&mut ranked, |entry| entry.score);
            let labels: Vec<_> = rankings[classes].iter().flat_map(|ranking| &ranking.labels).copied().collect();
            find(&ranked, &labels, &samples, aim)
        };
        Self { aim, all: of(0..classes), classes: (0..classes).into_par_iter().map(|at| of(at..at + 1)).collect() }
    }

    /// That of one class, or with `None` of all.
    pub fn get(&self, class: Option<ClassIndex>) -> Option<OperatingPoint> {
        class.map_or(self.all, |class| *self.classes.get(class)?)
    }
}

fn find(ranked: &[Ranked], labels: &[u32], samples: &Samples, aim: Aim) -> Option<OperatingPoint> {
    let (labels, mut hits, mut misses, mut counted) = (samples.count(labels), [0; LANES], [0; LANES], 0);
    // For each sample: how many detections are counted, and the counts in it and in the images that it lacks.
    let mut best: [Option<(usize, [Counts; 2])>; LANES] = [None; LANES];
    for equals in ranked.chunk_by(|a, b| a.score == b.score) {
        for entry in equals {
            add(if entry.hit { &mut hits } else { &mut misses }, &samples.of(entry.image), 1);
        }
        counted += equals.len();
        if !equals.iter().any(|entry| entry.hit) {
            continue;
        }
        let counts = |lane: usize| Counts::new(hits[lane] as usize, misses[lane] as usize, labels[lane] as usize);
        for (lane, best) in best.iter_mut().enumerate().filter(|(lane, _)| hits[*lane] > 0) {
            let is_better = best.is_none_or(|(_, [own, _])| {
                matches!(aim, Aim::Precision(_)) && own.true_positives < hits[lane] as usize
            });
            if is_better && aim.measure(counts(lane)) >= Some(aim.value()) {
                *best = Some((counted, [counts(lane), counts(lane ^ 1)]));
            }
        }
    }
    let (counted, [counts, _]) = best[Samples::WHOLE]?;
    let held_out = aim.measure(best[Samples::HALVES].iter().flatten().map(|(_, [_, other])| *other).sum());
    let (score, next) = (ranked[counted - 1].score, ranked.get(counted).map_or(f64::NEG_INFINITY, |next| next.score));
    let mut rounded = (2..10).map(|places| 10_f64.powi(places)).map(|scale| (score * scale).floor() / scale);
    let confidence = rounded.find(|rounded| next < *rounded && *rounded <= score).unwrap_or(score);
    Some(OperatingPoint { confidence, counts, held_out })
}
