//! The figures of one model, or one predictions file, on one dataset.

use rayon::prelude::*;

use super::sweep::Sweep;
use super::{LabelGaps, Settings, some_names};
use crate::dataset::{Dataset, Detection, ImageIndex};
use crate::detect::pairing::Pairing;
use crate::eval::coco::{ClassSummary, Summary};
use crate::eval::errors::ErrorBreakdown;
use crate::eval::{Case, ConfusionMatrix, Counts, Presence, Scoreboard, mean};

/// What is scored, and how.
#[derive(Clone, Copy)]
pub struct Evaluation<'a> {
    /// The name of the model or the predictions file.
    pub source: &'a str,
    /// The labels, and the images for the crops of a report.
    pub dataset: &'a Dataset,
    /// The source's classes, paired with the dataset's.
    pub pairing: &'a Pairing,
    /// The thresholds. NMS has been applied already, and is only reported.
    pub settings: &'a Settings,
    /// The images to score, in [`tie_order`](crate::eval::tie_order).
    pub images: &'a [ImageIndex],
    /// For each of the dataset's images, what NMS kept, in the joint classes.
    pub detections: &'a [Vec<Detection>],
}

/// How much to work out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// AP, the counts and the confusion matrix.
    Scores,
    /// Also the whole curves and the kinds of error.
    Errors,
}

/// All that an [`Evaluation`] finds.
pub struct Figures {
    /// The mean over the classes that have labels, if any has.
    pub mean_average_precision: Option<f64>,
    /// The protocol and thresholds that the APs belong to.
    pub measure: String,
    /// One for each of the dataset's classes.
    pub classes: Vec<ClassFigures>,
    /// The counts at the confidence threshold, over the dataset's classes.
    pub totals: Counts,
    /// Under the COCO protocols.
    pub summary: Option<Summary>,
    /// Over the joint classes.
    pub matrix: ConfusionMatrix,
    /// With [`Detail::Errors`].
    pub errors: Option<ErrorBreakdown>,
    /// Left for the caller to fill in, since it needs the candidates.
    pub sweep: Option<Sweep>,
    /// What a reader should know before trusting the figures.
    pub notes: Vec<String>,
    pub(super) board: Scoreboard,
}

/// One class's share of the [`Figures`].
#[derive(Clone, Debug, PartialEq)]
pub struct ClassFigures {
    /// `None` for a class without labels.
    pub average_precision: Option<f64>,
    /// Under the COCO protocols.
    pub coco: Option<ClassSummary>,
    /// Of boxes, at the confidence threshold.
    pub counts: Counts,
    /// Of images, at the confidence threshold.
    pub presence: Presence,
}

impl<'a> Evaluation<'a> {
    pub(super) fn cases(&self) -> Vec<Case<'a>> {
        let Self { dataset, detections, .. } = *self;
        self.images
            .iter()
            .map(|&at| Case { objects: &dataset.images[at].objects, detections: &detections[at] })
            .collect()
    }

    /// Under the COCO protocols the APs are averaged over ten thresholds, unless the rules name one other than 0.5.
    pub fn figures(&self, detail: Detail) -> Figures {
        let Settings { rules, confidence, .. } = self.settings;
        let (cases, joint, own) = (self.cases(), self.pairing.names().len(), self.pairing.dataset_classes());
        let summary = rules.protocol.is_coco().then(|| Summary::of(&cases, joint, rules));
        let averaged = summary.as_ref().filter(|_| rules.iou == 0.5);
        let board = if averaged.is_some() && detail == Detail::Scores {
            self.confident_board(&cases)
        } else {
            Scoreboard::of(&cases, joint, rules)
        };
        let presence = Presence::of_classes(&board, *confidence);
        let class_figures = |class: usize| ClassFigures {
            average_precision: match averaged {
                Some(summary) => summary.classes[class].map(|class| class.ap),
                None => board.curves()[class].average_precision(),
            },
            coco: summary.as_ref().and_then(|summary| summary.classes[class]),
            counts: board.curves()[class].counts(*confidence),
            presence: presence[class],
        };
        let classes: Vec<_> = (0..own).map(class_figures).collect();
        Figures {
            mean_average_precision: mean(classes.iter().filter_map(|class| class.average_precision)),
            measure: if averaged.is_some() { rules.describe_summary() } else { rules.describe() },
            classes,
            totals: board.counts(0..own, *confidence),
            matrix: ConfusionMatrix::new(&board, *confidence),
            errors: (detail == Detail::Errors).then(|| ErrorBreakdown::of(&cases, own, rules)),
            sweep: None,
            notes: self.notes(&board, summary.as_ref().map_or(0, |summary| summary.over_cap)),
            summary,
            board,
        }
    }

    /// Enough for the counts and the matrix, from the few detections that pass the confidence threshold.
    fn confident_board(&self, cases: &[Case]) -> Scoreboard {
        let confident =
            |case: &Case| case.detections.iter().filter(|d| d.score >= self.settings.confidence).cloned().collect();
        let detections: Vec<Vec<_>> = cases.par_iter().map(confident).collect();
        let cases: Vec<_> =
            cases.iter().zip(&detections).map(|(case, detections)| Case { detections, ..*case }).collect();
        Scoreboard::of(&cases, self.pairing.names().len(), &self.settings.rules)
    }

    pub(super) fn gaps(&self) -> LabelGaps {
        LabelGaps::of(self.dataset, 0..self.dataset.images.len(), self.images)
    }

    fn notes(&self, board: &Scoreboard, over_cap: usize) -> Vec<String> {
        let mut notes = self.gaps().notes();
        let names = self.pairing.names();
        let mut unreachable = self.pairing.only_in_dataset();
        unreachable.retain(|class| board.curves()[*class].labels() > 0);
        if !unreachable.is_empty() {
            let names = some_names(unreachable.iter().map(|class| names[*class].as_str()));
            notes.push(format!("Labelled but never predicted under that name, so AP is 0: {names}."));
        }
        if !self.pairing.only_in_model().is_empty() {
            let names = some_names(self.pairing.only_in_model().iter().map(String::as_str));
            notes.push(format!("Not among the dataset's classes, so not scored: {names}."));
        }
        if let Some(cap) = self.settings.rules.detections_per_class().filter(|_| over_cap > 0) {
            let note =
                format!("Detections past the protocol's cap of {cap} per image and class, not scored: {over_cap}.");
            notes.push(note);
        }
        if has_heavy_ties(board) {
            let note = "Many hits share their score with a false positive, so AP depends on the order of the files.";
            notes.push(note.into());
        }
        notes
    }
}

/// Whether over a fifth of the true positives could trade places with a false one.
fn has_heavy_ties(board: &Scoreboard) -> bool {
    let (mut tied, mut all) = (0, 0);
    for equals in board.curves().iter().flat_map(|curve| curve.ranked().chunk_by(|a, b| a.score == b.score)) {
        let hits = equals.iter().filter(|entry| entry.hit).count();
        tied += if hits < equals.len() { hits } else { 0 };
        all += hits;
    }
    tied * 5 > all
}
