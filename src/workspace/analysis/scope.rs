//! Which images are scored, and why the others are not.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::dataset::query::Filter;
use crate::dataset::{Dataset, ImageEntry, ImageIndex, frames_of_learned_clips};
use crate::eval;
use crate::report::{Figures, LabelGaps};
use crate::train::Score;

/// Which of the labelled images are scored.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(default)]
pub struct Scope {
    pub split: Option<Arc<str>>,
    /// Whether images that the model learned from count even when there are others.
    pub with_trained: bool,
    /// The image list's filter, while the scores follow it. Like that, it is not remembered.
    #[serde(skip)]
    pub only: Option<Only>,
}

/// The default lets all images through.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Only {
    pub filter: Filter,
    /// The images that it is applied to, if not all.
    pub picked: Option<Arc<[ImageIndex]>>,
}

/// Why the scored images are not all of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Coverage {
    pub scored: usize,
    pub gaps: LabelGaps,
    /// Images of the split that do not pass the filter.
    pub filtered_out: usize,
    /// Left out, since a model's boxes are in the picture's own pixels and the labels state another size.
    pub wrong_size: usize,
    /// Labelled, but without candidates so far.
    pub waiting: usize,
    pub trained_left_out: usize,
    pub trained_scored: usize,
    /// Scored frames that the model was not trained on, of a video that it was.
    pub in_trained_clips: usize,
    /// How many of the scored images are in a test split, on which no threshold is tried.
    pub test: usize,
}

impl Coverage {
    /// Counts what follows from the images that are scored in the end.
    pub fn count_scored(&mut self, dataset: &Dataset, images: &[ImageIndex]) {
        self.scored = images.len();
        self.test = images.iter().filter(|&&image| dataset.images[image].is_test()).count();
        self.gaps.assumed_empty = LabelGaps::of(dataset, [], images).assumed_empty;
    }

    /// How many images of the split are not scored, and will not be.
    pub fn left_out(&self) -> usize {
        self.gaps.unlabelled + self.gaps.unfinished + self.gaps.excluded + self.wrong_size + self.trained_left_out
    }

    /// What there is to say besides the [`LabelGaps::notes`].
    pub fn notes(&self) -> Vec<String> {
        let mut notes = Vec::from_iter(self.training_note());
        if self.in_trained_clips > 0 {
            let frames = self.in_trained_clips;
            notes.push(format!("Frames of a video that the model was trained on, which flatter it: {frames}."));
        }
        if self.filtered_out > 0 {
            notes.push(format!("Images left out by the filter: {}.", self.filtered_out));
        }
        if self.wrong_size > 0 {
            notes.push(format!("Images left out because their labels state another size: {}.", self.wrong_size));
        }
        if self.waiting > 0 {
            notes.push(format!("Images left out because the model was not run on them: {}.", self.waiting));
        }
        notes
    }

    /// Adds what there is to say of the images that had no part in the figures, or in tuning if that was wanted.
    pub fn annotate(&self, figures: &mut Figures, wants_tuning: bool) {
        figures.gaps = self.gaps;
        figures.notes.extend(self.notes().into_iter().chain(self.tuning_note().filter(|_| wants_tuning)));
    }

    /// Whether the model has learned from all but so few images that its score on those is mostly chance.
    pub fn is_too_few(&self) -> bool {
        self.trained_left_out > 0 && self.scored + self.waiting < Score::FEWEST_IMAGES
    }

    /// Whether any scored image may be used to choose thresholds.
    pub fn can_tune(&self) -> bool {
        self.scored > self.test
    }

    /// What to say of the best thresholds, if some images had no part in them.
    pub fn tuning_note(&self) -> Option<String> {
        (self.test > 0).then(|| format!("Test images, on which no thresholds are tried: {}.", self.test))
    }

    /// What to say of the images that the model learned from, if there are any.
    pub fn training_note(&self) -> Option<String> {
        match (self.trained_scored, self.trained_left_out) {
            (0, 0) => None,
            (0, left_out) if self.is_too_few() => Some(format!(
                "Images left out because the model was trained on them: {left_out}. The rest are too few to judge it by."
            )),
            (0, left_out) => Some(format!("Images left out because the model was trained on them: {left_out}.")),
            (scored, _) => {
                Some(format!("The model was trained on {scored} of these images, so the scores flatter it."))
            }
        }
    }
}

impl Scope {
    /// The images to score, in the order that breaks ties.
    pub fn select(&self, dataset: &Dataset, is_trained: impl Fn(ImageIndex) -> bool) -> (Vec<ImageIndex>, Coverage) {
        let mut images = eval::tie_order(dataset);
        let is_in_split =
            |entry: &ImageEntry| !entry.is_removed() && (self.split.is_none() || entry.split == self.split);
        images.retain(|image| is_in_split(&dataset.images[*image]));
        let in_split = images.len();
        if let Some(Only { filter, picked }) = &self.only {
            let picked: Option<FxHashSet<_>> = picked.as_ref().map(|picked| picked.iter().collect());
            images.retain(|image| picked.as_ref().is_none_or(|picked| picked.contains(image)));
            images = filter.apply(dataset, images, |_| true);
        }
        let (gaps, filtered_out) = (LabelGaps::of(dataset, images.clone(), &[]), in_split - images.len());
        let mut coverage = Coverage { gaps, filtered_out, ..Coverage::default() };
        images.retain(|image| dataset.images[*image].is_scorable());
        let held_out: Vec<_> = images.iter().copied().filter(|image| !is_trained(*image)).collect();
        if self.with_trained || held_out.is_empty() {
            coverage.trained_scored = images.len() - held_out.len();
        } else {
            coverage.trained_left_out = images.len() - held_out.len();
            images = held_out;
        }
        if coverage.trained_left_out > 0 {
            coverage.in_trained_clips = frames_of_learned_clips(dataset, &images, is_trained);
        }
        coverage.count_scored(dataset, &images);
        (images, coverage)
    }
}
