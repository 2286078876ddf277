//! What was taken for what, by box and by image.

use serde::Serialize;

use super::{ImageScore, Scoreboard, Verdict};
use crate::dataset::ClassIndex;

impl ImageScore {
    /// Calls `visit(label, detection)` so that each label, and each detection scoring at least `confidence`, is named
    /// once: paired one to one by plain IoU, same-class pairs first and then by falling IoU, or else alone.
    /// Ignored labels and the detections on them are left out.
    pub fn for_each_pair(&self, confidence: f64, mut visit: impl FnMut(Option<usize>, Option<usize>)) {
        let mut label_is_free: Vec<_> = self.labels.iter().map(|label| !label.ignored).collect();
        let mut detection_is_free: Vec<_> =
            self.detections.iter().map(|d| (d.score >= confidence) & (d.verdict != Verdict::Ignored)).collect();
        for (label, detection) in self.overlapping.iter().map(|pair| (pair.0 as usize, pair.1 as usize)) {
            if label_is_free[label] && detection_is_free[detection] {
                (label_is_free[label], detection_is_free[detection]) = (false, false);
                visit(Some(label), Some(detection));
            }
        }
        (0..self.labels.len()).filter(|l| label_is_free[*l]).for_each(|label| visit(Some(label), None));
        (0..self.detections.len()).filter(|d| detection_is_free[*d]).for_each(|alone| visit(None, Some(alone)));
    }

    /// Whether the class is labelled anywhere in the image, and whether it is detected anywhere.
    pub fn presence(&self, class: ClassIndex, confidence: f64) -> (bool, bool) {
        let labelled = self.labels.iter().any(|label| label.class == class);
        (labelled, self.detections.iter().any(|d| d.class == class && d.score >= confidence))
    }
}

/// Counts of labels (rows) against predictions (columns). `None` stands for the background, which comes last.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ConfusionMatrix {
    classes: usize,
    cells: Vec<u32>,
}

impl ConfusionMatrix {
    pub fn new(scores: &Scoreboard, confidence: f64) -> Self {
        let classes = scores.curves().len();
        let mut matrix = Self { classes, cells: vec![0; (classes + 1) * (classes + 1)] };
        for (_, image) in scores.images() {
            image.for_each_pair(confidence, |label, detection| {
                let cell =
                    matrix.cell(label.map(|l| image.labels[l].class), detection.map(|d| image.detections[d].class));
                matrix.cells[cell] += 1;
            });
        }
        matrix
    }

    pub fn classes(&self) -> usize {
        self.classes
    }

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

    /// The labelled class and the other class that it is most often taken for. The first wins a tie.
    pub fn most_confused(&self) -> Option<(ClassIndex, ClassIndex)> {
        let pairs =
            (0..self.classes).flat_map(|labelled| (0..self.classes).map(move |predicted| (labelled, predicted)));
        let count = |&(labelled, predicted): &(ClassIndex, ClassIndex)| self.count(Some(labelled), Some(predicted));
        pairs.filter(|pair| pair.0 != pair.1 && count(pair) > 0).min_by_key(|pair| std::cmp::Reverse(count(pair)))
    }

    fn cell(&self, labelled: Option<ClassIndex>, predicted: Option<ClassIndex>) -> usize {
        labelled.unwrap_or(self.classes) * (self.classes + 1) + predicted.unwrap_or(self.classes)
    }
}

/// Counts of images for the question "is this class anywhere in the picture?", which, unlike boxes, has true negatives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Presence {
    #[serde(rename = "tp")]
    pub true_positives: usize,
    #[serde(rename = "fp")]
    pub false_positives: usize,
    #[serde(rename = "fn")]
    pub false_negatives: usize,
    #[serde(rename = "tn")]
    pub true_negatives: usize,
}

impl Presence {
    /// One for each class.
    pub fn of_classes(scores: &Scoreboard, confidence: f64) -> Vec<Self> {
        let untouched = Self { true_negatives: scores.images().count(), ..Self::default() };
        let mut all = vec![untouched; scores.curves().len()];
        // The last image in which each class was labelled, and detected.
        let (mut labelled_in, mut detected_in) = (vec![None; all.len()], vec![None; all.len()]);
        for (image, score) in scores.images() {
            for label in &score.labels {
                if labelled_in[label.class].replace(image) != Some(image) {
                    all[label.class].true_negatives -= 1;
                    all[label.class].false_negatives += 1;
                }
            }
            for detection in score.detections.iter().filter(|detection| detection.score >= confidence) {
                if detected_in[detection.class].replace(image) == Some(image) {
                    continue;
                }
                let counts = &mut all[detection.class];
                if labelled_in[detection.class] == Some(image) {
                    counts.false_negatives -= 1;
                    counts.true_positives += 1;
                } else {
                    counts.true_negatives -= 1;
                    counts.false_positives += 1;
                }
            }
        }
        all
    }
}
