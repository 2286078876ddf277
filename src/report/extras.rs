//! The figures that take longer, or more than one model's detections, and so are worked out only on request.

use std::collections::BTreeMap;

use super::comparison::Comparison;
use super::misses::Misses;
use super::slices::{Slices, summary_intervals};
use super::sweep::Sweep;
use super::{Evaluation, Figures, Settings};
use crate::Result;
use crate::dataset::ImageIndex;
use crate::eval::Case;
use crate::eval::errors::ErrorBreakdown;
use crate::eval::intervals::{self, Bands, FEWEST_IMAGES, Intervals};
use crate::eval::operating::{Aim, OperatingPoints};
use crate::eval::suspects::{Suspect, Suspicion};
use crate::support::Progress;

/// For each image, the suspicions that the user has dismissed.
pub type NotWrong = BTreeMap<ImageIndex, Vec<Suspicion>>;

/// What to add to the [`Figures`]. The default is nothing.
#[derive(Clone, Copy, Default)]
pub struct Extras<'a> {
    /// The kinds of error and the suspect labels, and with `candidates` why objects are missed.
    pub errors: bool,
    /// A 95% interval on every AP.
    pub intervals: bool,
    /// The scores by size, shape and crowding.
    pub slices: bool,
    /// Each image's counts.
    pub by_image: bool,
    /// The best thresholds, if there are `candidates` and images outside a test split.
    pub sweep: bool,
    /// The confidences that meet this, on the images outside a test split.
    pub aim: Option<Aim>,
    /// For each of the scored images, its labels and the source's candidates in its own classes.
    pub candidates: Option<&'a [Case<'a>]>,
    /// A second model, or the same under other thresholds, on the same dataset and by the same rules.
    pub compared: Option<Evaluation<'a>>,
    /// Suspects to leave out.
    pub not_wrong: Option<&'a NotWrong>,
}

impl Extras<'_> {
    /// These and all that a report always has.
    pub fn for_report(self) -> Self {
        Self {
            errors: true,
            intervals: true,
            slices: true,
            by_image: true,
            aim: Some(self.aim.unwrap_or_default()),
            ..self
        }
    }
}

/// The second of two models.
pub struct Compared {
    /// The name of the model or the predictions file.
    pub source: String,
    /// What it is scored under.
    pub settings: Settings,
    /// How it differs from the first.
    pub comparison: Comparison,
    /// Its kinds of error, if the first's were asked for and both have scored the same images.
    pub errors: Option<ErrorBreakdown>,
}

impl Evaluation<'_> {
    /// AP, the counts, the confusion matrix, and whatever `extras` ask for. Fails only if it is cancelled.
    pub fn figures(&self, extras: &Extras, progress: &Progress) -> Result<Figures> {
        let mut figures = self.basic_figures(extras);
        let Self { pairing, settings, .. } = *self;
        let (cases, joint, own) = (self.cases(), pairing.names().len(), pairing.dataset_classes());
        figures.suspects.retain(|suspect| !extras.not_wrong.is_some_and(|all| self.is_dismissed(suspect, all)));
        figures.misses = extras.candidates.filter(|_| extras.errors).map(|raw| Misses::of(raw, pairing, settings));
        if extras.intervals {
            figures.intervals = Some(Intervals::of(&figures.board, progress)?);
            figures.bands = extras.errors.then(|| Bands::of(&figures.board));
            figures.notes.extend(few_images_note(&figures));
            if figures.summary.is_some() {
                figures.summary_intervals = summary_intervals(&cases, joint, &settings.rules, progress)?;
            }
        }
        if extras.slices {
            figures.slices = Some(Slices::of(&cases, joint, settings, extras.intervals, progress)?);
        }
        if let Some(other) = extras.compared {
            let comparison = Comparison::of([(&figures.board, settings), (&other.board(None), other.settings)], own);
            let comparison = if extras.intervals { comparison.resample(progress)? } else { comparison };
            if comparison.images < self.images.len() {
                figures
                    .notes
                    .push(format!("The comparison is of the {} images that both have scored.", comparison.images));
            }
            let errors = (extras.errors && other.images == self.images)
                .then(|| ErrorBreakdown::of(&other.cases(), own, &settings.rules));
            let (source, settings) = (other.source.to_owned(), other.settings.clone());
            figures.compared = Some(Compared { source, settings, comparison, errors });
        }

        let may_tune = |image: &ImageIndex| !self.dataset.images[*image].is_test();
        let tuning: Vec<_> = self.images.iter().copied().filter(may_tune).collect();
        if let Some(aim) = extras.aim.filter(|_| !tuning.is_empty()) {
            figures.operating_points = Some(OperatingPoints::of(&figures.board, own, &tuning, aim));
        }
        if let Some(raw) = extras.candidates.filter(|_| extras.sweep && !tuning.is_empty()) {
            let raw: Vec<_> = raw.iter().zip(self.images).filter(|(_, at)| may_tune(at)).map(|(raw, _)| *raw).collect();
            figures.sweep = Some(Sweep::of(&raw, pairing, settings, progress)?);
        }
        Ok(figures)
    }

    pub(crate) fn is_dismissed(&self, suspect: &Suspect, not_wrong: &NotWrong) -> bool {
        let suspicion = suspect.suspicion(self.case(suspect.case));
        not_wrong.get(&suspect.case).is_some_and(|all| all.iter().any(|dismissed| dismissed.is_like(&suspicion)))
    }
}

fn few_images_note(figures: &Figures) -> Option<String> {
    let images = intervals::images_of_classes(&figures.board);
    let few = images.iter().filter(|images| (1..FEWEST_IMAGES).contains(images)).count();
    (few > 0).then(|| {
        format!("Classes labelled in fewer than {FEWEST_IMAGES} images, whose intervals are too narrow: {few}.")
    })
}
