//! What was taken for what.

use rustc_hash::FxHashMap;

use super::{Confidence, ImageScore, Scoreboard, Verdict};
use crate::dataset::ClassIndex;

impl ImageScore {
    /// Calls `visit(label, detection)` so that each label, and each detection scoring at least `confidence`, is named
    /// once: paired one to one by plain IoU, same-class pairs first and then by falling IoU, or else alone.
    /// Ignored labels and the detections on them are left out.
    pub(crate) fn for_each_pair(
        &self,
        confidence: impl Confidence,
        mut visit: impl FnMut(Option<usize>, Option<usize>),
    ) {
        let mut label_is_free: Vec<_> = self.labels.iter().map(|label| !label.ignored).collect();
        let mut detection_is_free = vec![false; self.detections.len()];
        for (position, detection) in self.confident(confidence) {
            detection_is_free[position] = detection.verdict != Verdict::Ignored;
        }
        for (label, detection) in self.overlapping.iter().map(|pair| (pair.0 as usize, pair.1 as usize)) {
            if detection_is_free[detection] && label_is_free[label] {
                (label_is_free[label], detection_is_free[detection]) = (false, false);
                visit(Some(label), Some(detection));
            }
        }
        for label in (0..self.labels.len()).filter(|l| label_is_free[*l]) {
            visit(Some(label), None);
        }
        for (alone, _) in self.confident(confidence).filter(|(position, _)| detection_is_free[*position]) {
            visit(None, Some(alone));
        }
    }
}

/// Counts of labels (rows) against predictions (columns). `None` stands for the background, which comes last.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ConfusionMatrix {
    classes: usize,
    /// The row, column and count of those that are not 0, in reading order.
    cells: Vec<((usize, usize), u32)>,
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
    pub fn new(scores: &Scoreboard, confidence: impl Confidence) -> Self {
        let (classes, mut found) = (scores.curves().len(), FxHashMap::default());
        for (_, image) in scores.images() {
            image.for_each_pair(confidence, |label, detection| {
                let detection = detection.map(|detection| image.detections[detection]);
                let cell = (label.map_or(classes, |l| image.labels[l].class), detection.map_or(classes, |d| d.class));
                let (count, top_score) = found.entry(cell).or_insert((0, f64::NEG_INFINITY));
                (*count, *top_score) = (*count + 1, detection.map_or(0.0, |d| d.score.max(*top_score)));
            });
        }
        let mut found = Vec::from_iter(found);
        found.sort_unstable_by_key(|(cell, _)| *cell);
        let mut confusions = Vec::new();
        for &((labelled, predicted), (count, top_score)) in &found {
            if labelled != predicted && labelled.max(predicted) < classes {
                confusions.push(Confusion { labelled, predicted, count, top_score });
            }
        }
        confusions.sort_by(|a, b| b.count.cmp(&a.count).then(b.top_score.total_cmp(&a.top_score)));
        Self { classes, cells: found.into_iter().map(|(cell, (count, _))| (cell, count)).collect(), confusions }
    }

    /// How many classes there are, without the background.
    pub fn classes(&self) -> usize {
        self.classes
    }

    /// One cell.
    pub fn count(&self, labelled: Option<ClassIndex>, predicted: Option<ClassIndex>) -> u32 {
        let cell = (labelled.unwrap_or(self.classes), predicted.unwrap_or(self.classes));
        self.cells.binary_search_by_key(&cell, |(cell, _)| *cell).map_or(0, |at| self.cells[at].1)
    }

    /// The labelled class, the predicted one and the count of each cell that is not 0, in reading order.
    pub fn cells(&self) -> impl Iterator<Item = (Option<ClassIndex>, Option<ClassIndex>, u32)> {
        let class = |index: usize| (index < self.classes).then_some(index);
        self.cells.iter().map(move |&((row, column), count)| (class(row), class(column), count))
    }

    /// One row for each class and a last one for the background, with the columns in the same order.
    pub fn rows(&self) -> impl Iterator<Item = Vec<u32>> {
        let axis = || (0..self.classes).map(Some).chain([None]);
        axis().map(move |labelled| axis().map(|predicted| self.count(labelled, predicted)).collect())
    }

    /// The classes that have a count in their row or their column.
    pub fn classes_in_use(&self) -> Vec<ClassIndex> {
        let mut in_use = vec![false; self.classes + 1];
        for &((labelled, predicted), _) in &self.cells {
            (in_use[labelled], in_use[predicted]) = (true, true);
        }
        (0..self.classes).filter(|class| in_use[*class]).collect()
    }

    /// Every pair of classes that was confused: the commonest first, and of equally common ones the surest.
    pub fn confusions(&self) -> &[Confusion] {
        &self.confusions
    }
}
