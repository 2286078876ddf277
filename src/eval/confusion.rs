//! What was taken for what.

use std::collections::BTreeMap;

use super::{ImageScore, Scoreboard, Verdict};
use crate::dataset::ClassIndex;

impl ImageScore {
    /// Calls `visit(label, detection)` so that each label, and each detection scoring at least `confidence`, is named
    /// once: paired one to one by plain IoU, same-class pairs first and then by falling IoU, or else alone.
    /// Ignored labels and the detections on them are left out.
    pub(crate) fn for_each_pair(&self, confidence: f64, mut visit: impl FnMut(Option<usize>, Option<usize>)) {
        let mut label_is_free: Vec<_> = self.labels.iter().map(|label| !label.ignored).collect();
        let mut detection_is_free: Vec<_> =
            self.detections.iter().map(|d| (d.score >= confidence) & (d.verdict != Verdict::Ignored)).collect();
        for (label, detection) in self.overlapping.iter().map(|pair| (pair.0 as usize, pair.1 as usize)) {
            if label_is_free[label] && detection_is_free[detection] {
                (label_is_free[label], detection_is_free[detection]) = (false, false);
                visit(Some(label), Some(detection));
            }
        }
        for label in (0..self.labels.len()).filter(|l| label_is_free[*l]) {
            visit(Some(label), None);
        }
        for alone in (0..self.detections.len()).filter(|d| detection_is_free[*d]) {
            visit(None, Some(alone));
        }
    }
}

/// Counts of labels (rows) against predictions (columns). `None` stands for the background, which comes last.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ConfusionMatrix {
    classes: usize,
    cells: Vec<u32>,
    confusions: Vec<Confusion>,
}

/// One class taken for another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Confusion {
    /// The class of the labels.
    pub labelled: ClassIndex,
    /// The class of the detections on them.
    pub predicted: ClassIndex,
    /// How often it happened.
    pub count: u32,
    /// The highest score among those detections.
    pub top_score: f64,
}

impl ConfusionMatrix {
    /// Counts the detections that score at least `confidence`, paired with labels by plain IoU at the rules' threshold.
    pub fn new(scores: &Scoreboard, confidence: f64) -> Self {
        let classes = scores.curves().len();
        let mut matrix = Self { classes, cells: vec![0; (classes + 1) * (classes + 1)], confusions: Vec::new() };
        let mut top_scores = BTreeMap::new();
        for (_, image) in scores.images() {
            image.for_each_pair(confidence, |label, detection| {
                let (labelled, detection) =
                    (label.map(|l| image.labels[l].class), detection.map(|d| image.detections[d]));
                let cell = matrix.cell(labelled, detection.map(|detection| detection.class));
                matrix.cells[cell] += 1;
                if let Some((labelled, detection)) = labelled.zip(detection).filter(|(class, d)| *class != d.class) {
                    let top = top_scores.entry((labelled, detection.class)).or_insert(detection.score);
                    *top = detection.score.max(*top);
                }
            });
        }
        for ((labelled, predicted), top_score) in top_scores {
            let count = matrix.count(Some(labelled), Some(predicted));
            matrix.confusions.push(Confusion { labelled, predicted, count, top_score });
        }
        matrix.confusions.sort_by(|a, b| b.count.cmp(&a.count).then(b.top_score.total_cmp(&a.top_score)));
        matrix
    }

    /// How many classes there are, without the background.
    pub fn classes(&self) -> usize {
        self.classes
    }

    /// One cell.
    pub fn count(&self, labelled: Option<ClassIndex>, predicted: Option<ClassIndex>) -> u32 {
        self.cells[self.cell(labelled, predicted)]
    }

    /// One row for each class and a last one for the background, with the columns in the same order.
    pub fn rows(&self) -> impl Iterator<Item = &[u32]> {
        self.cells.chunks(self.classes + 1)
    }

    /// The classes that have a count in their row or their column.
    pub fn classes_in_use(&self) -> Vec<ClassIndex> {
        let mut in_use = vec![false; self.classes + 1];
        for (labelled, row) in self.rows().enumerate() {
            for (predicted, _) in row.iter().enumerate().filter(|(_, count)| **count > 0) {
                (in_use[labelled], in_use[predicted]) = (true, true);
            }
        }
        (0..self.classes).filter(|class| in_use[*class]).collect()
    }

    /// Every pair of classes that was confused: the commonest first, and of equally common ones the surest.
    pub fn confusions(&self) -> &[Confusion] {
        &self.confusions
    }

    fn cell(&self, labelled: Option<ClassIndex>, predicted: Option<ClassIndex>) -> usize {
        labelled.unwrap_or(self.classes) * (self.classes + 1) + predicted.unwrap_or(self.classes)
    }
}
