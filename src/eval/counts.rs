use std::iter::Sum;

use serde::Serialize;

/// True positives, false positives and misses at one confidence threshold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Counts {
    /// Detections that found a label.
    #[serde(rename = "tp")]
    pub true_positives: usize,
    /// Detections that found none, or one that was already found.
    #[serde(rename = "fp")]
    pub false_positives: usize,
    /// Labels that nothing found.
    #[serde(rename = "fn")]
    pub false_negatives: usize,
}

impl Counts {
    pub(super) fn new(true_positives: usize, false_positives: usize, labels: usize) -> Self {
        Self { true_positives, false_positives, false_negatives: labels - true_positives }
    }

    /// The labels that count, found or not.
    pub fn labels(&self) -> usize {
        self.true_positives + self.false_negatives
    }

    /// The detections that count, right or not.
    pub fn detections(&self) -> usize {
        self.true_positives + self.false_positives
    }

    /// The false positives and the misses together.
    pub fn mistakes(&self) -> usize {
        self.false_positives + self.false_negatives
    }

    /// Undefined without detections.
    pub fn precision(&self) -> Option<f64> {
        share(self.true_positives, self.detections())
    }

    /// Undefined without labels.
    pub fn recall(&self) -> Option<f64> {
        share(self.true_positives, self.labels())
    }

    /// The harmonic mean of precision and recall. Undefined with neither labels nor detections.
    pub fn f1(&self) -> Option<f64> {
        share(2 * self.true_positives, self.labels() + self.detections())
    }
}

impl Sum for Counts {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), |a, b| Self {
            true_positives: a.true_positives + b.true_positives,
            false_positives: a.false_positives + b.false_positives,
            false_negatives: a.false_negatives + b.false_negatives,
        })
    }
}

fn share(part: usize, whole: usize) -> Option<f64> {
    (whole > 0).then(|| part as f64 / whole as f64)
}
