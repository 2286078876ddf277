//! The figures of one model, or one predictions file, on one dataset.

use rayon::prelude::*;

use super::misses::Misses;
use super::slices::Slices;
use super::sweep::Sweep;
use super::{Compared, Extras, LabelGaps, Settings, some_names};
use crate::dataset::{Dataset, Detection, ImageIndex};
use crate::detect::pairing::Pairing;
use crate::eval::coco::{ClassSummary, Summary};
use crate::eval::errors::ErrorBreakdown;
use crate::eval::intervals::{Bands, Interval, Intervals};
use crate::eval::operating::OperatingPoints;
use crate::eval::suspects::{self, Suspect};
use crate::eval::{Case, Confidence, ConfusionMatrix, Counts, ImageScore, Presence, Scoreboard, mean};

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
    /// With [`Extras::errors`].
    pub errors: Option<ErrorBreakdown>,
    /// With [`Extras::errors`], the likeliest first. Their cases are the dataset's images. Reviewed ones are left out.
    pub suspects: Vec<Suspect>,
    /// This and the next six are there if the [`Extras`] ask for them.
    pub sweep: Option<Sweep>,
    /// Of the mAP and each class's AP.
    pub intervals: Option<Intervals>,
    /// Of the APs in the summary.
    pub summary_intervals: Vec<(&'static str, Interval)>,
    /// With a second model, or other settings.
    pub compared: Option<Compared>,
    /// By size, shape and crowding.
    pub slices: Option<Slices>,
    /// Its cases are the scored images.
    pub misses: Option<Misses>,
    /// For a wanted precision or recall.
    pub operating_points: Option<OperatingPoints>,
    /// Whether each image's counts are to be listed.
    pub lists_images: bool,
    /// The images that were left out for their labels' sake.
    pub gaps: LabelGaps,
    /// What else a reader should know before trusting the figures.
    pub notes: Vec<String>,
    pub(super) board: Scoreboard,
    pub(super) bands: Option<Bands>,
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

impl Figures {
    /// What there is to say of the [`gaps`](Self::gaps), and then the [`notes`](Self::notes).
    pub fn all_notes(&self) -> Vec<String> {
        [self.gaps.notes(), self.notes.clone()].concat()
    }
}

impl<'a> Evaluation<'a> {
    pub(super) fn cases(&self) -> Vec<Case<'a>> {
        self.images.iter().map(|image| self.case(*image)).collect()
    }

    /// Those that need no more than one matching of the detections.
    pub(super) fn basic_figures(&self, extras: &Extras) -> Figures {
        let needs_curves = extras.errors || extras.intervals || extras.aim.is_some() || extras.compared.is_some();
        let (settings, rules) = (self.settings, &self.settings.rules);
        let (cases, joint, own) = (self.cases(), self.pairing.names().len(), self.pairing.dataset_classes());
        let summary = rules.protocol.is_coco().then(|| Summary::of(&cases, joint, rules));
        // The summary has the APs, and the counts and the matrix need only the few detections that are confident.
        let averaged = summary.as_ref().filter(|_| rules.is_averaged() && !needs_curves);
        let board = self.board(averaged.map(|_| settings.least()));
        let presence = Presence::of_classes(&board, settings);
        let class_figures = |class: usize| ClassFigures {
            average_precision: match averaged {
                Some(summary) => summary.classes[class].map(|class| class.ap),
                None => board.average_precision(Some(class)),
            },
            coco: summary.as_ref().and_then(|summary| summary.classes[class]),
            counts: board.counts([class], settings),
            presence: presence[class],
        };
        let classes: Vec<_> = (0..own).map(class_figures).collect();
        Figures {
            mean_average_precision: mean(classes.iter().filter_map(|class| class.average_precision)),
            measure: rules.describe(),
            classes,
            totals: board.counts(0..own, settings),
            matrix: ConfusionMatrix::new(&board, settings),
            errors: extras.errors.then(|| ErrorBreakdown::of(&cases, own, rules)),
            suspects: if extras.errors { self.suspects(&board) } else { Vec::new() },
            sweep: None,
            intervals: None,
            summary_intervals: Vec::new(),
            compared: None,
            slices: None,
            misses: None,
            operating_points: None,
            lists_images: extras.by_image,
            gaps: LabelGaps::of(self.dataset, 0..self.dataset.images.len(), self.images),
            notes: self.notes(&board, summary.as_ref().map_or(0, |summary| summary.over_cap)),
            summary,
            board,
            bands: None,
        }
    }

    pub(super) fn case(&self, image: ImageIndex) -> Case<'a> {
        Case { objects: &self.dataset.images[image].objects, detections: &self.detections[image] }
    }

    /// By the dataset's images, of the detections that score at least `least`.
    pub(super) fn board(&self, least: Option<f64>) -> Scoreboard {
        let rules = &self.settings.rules;
        let score = |&image: &ImageIndex| {
            let case = self.case(image);
            let some = least.map(|least| Vec::from_iter(case.detections.iter().filter(|d| d.score >= least).cloned()));
            (
                image,
                Some(ImageScore::new(Case { detections: some.as_deref().unwrap_or(case.detections), ..case }, rules)),
            )
        };
        let mut board = Scoreboard::empty(&crate::eval::tie_order(self.dataset), self.pairing.names().len(), rules);
        board.update(self.images.par_iter().map(score).collect());
        board
    }

    /// `board` must be of this evaluation.
    pub(crate) fn suspects(&self, board: &Scoreboard) -> Vec<Suspect> {
        let cases: Vec<_> = (0..self.dataset.images.len()).map(|image| self.case(image)).collect();
        let mut queue = suspects::rank(&cases, board, self.pairing.dataset_classes());
        // Marking an image as reviewed is how the user says that all its labels are right.
        queue.retain(|suspect| !self.dataset.images[suspect.case].reviewed);
        queue
    }

    fn notes(&self, board: &Scoreboard, over_cap: usize) -> Vec<String> {
        let mut notes = Vec::new();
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
        let mut labels = self.images.iter().flat_map(|&image| &self.dataset.images[image].objects);
        let protocol = self.settings.rules.protocol;
        match crate::eval::Protocol::for_shapes_of(self.detections.iter().flatten()) {
            Some(fitting) if !protocol.scores_shapes() && labels.any(|label| !label.shape.is_box()) => {
                notes.push(format!("This scores upright boxes. The protocol “{}” scores the shapes.", fitting.name()));
            }
            None if protocol.scores_shapes() => {
                notes.push("The detections have no shapes, so their boxes stand in.".into())
            }
            _ => {}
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
