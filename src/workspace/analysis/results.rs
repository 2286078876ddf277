//! The scores of one predictor over the whole dataset: a snapshot that is replaced, never changed.

use std::collections::BTreeSet;
use std::sync::Arc;

use rayon::prelude::*;

use crate::dataset::{Dataset, Detection, ImageIndex};
use crate::detect::pairing::Pairing;
use crate::eval::{self, Case, ConfusionMatrix, Counts, Presence, Scoreboard};
use crate::report::{LabelGaps, Settings};
use crate::train::Score;

/// An image's candidates, best first and in the model's classes.
pub type Candidates = Arc<[Detection]>;

/// Which of the labelled images are scored.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(default)]
pub struct Scope {
    pub split: Option<Arc<str>>,
    /// Whether images that the model learned from count even when there are others.
    pub with_trained: bool,
}

/// Why the scored images are not all of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Coverage {
    pub scored: usize,
    pub gaps: LabelGaps,
    /// Left out, since a model's boxes are in the picture's own pixels and the labels state another size.
    pub wrong_size: usize,
    /// Labelled, but without candidates so far.
    pub waiting: usize,
    pub trained_left_out: usize,
    pub trained_scored: usize,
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
        self.gaps.unlabelled + self.gaps.unfinished + self.wrong_size + self.trained_left_out
    }

    /// What there is to say besides the [`LabelGaps::notes`].
    pub fn notes(&self) -> Vec<String> {
        let mut notes = Vec::from_iter(self.training_note());
        if self.wrong_size > 0 {
            notes.push(format!("Images left out because their labels state another size: {}.", self.wrong_size));
        }
        if self.waiting > 0 {
            notes.push(format!("Images left out because the model was not run on them: {}.", self.waiting));
        }
        notes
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
    /// The images to score, in the order that breaks ties. `is_trained` is asked about labelled ones only.
    pub fn select(&self, dataset: &Dataset, is_trained: impl Fn(ImageIndex) -> bool) -> (Vec<ImageIndex>, Coverage) {
        let mut images = eval::tie_order(dataset);
        images.retain(|image| self.split.is_none() || dataset.images[*image].split == self.split);
        let mut coverage = Coverage { gaps: LabelGaps::of(dataset, images.clone(), &[]), ..Coverage::default() };
        images.retain(|image| dataset.images[*image].is_scorable());
        let held_out: Vec<_> = images.iter().copied().filter(|image| !is_trained(*image)).collect();
        if self.with_trained || held_out.is_empty() {
            coverage.trained_scored = images.len() - held_out.len();
        } else {
            coverage.trained_left_out = images.len() - held_out.len();
            images = held_out;
        }
        coverage.count_scored(dataset, &images);
        (images, coverage)
    }
}

/// Differs between two results if their labels, candidates, classes or images do, whatever their thresholds.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ResultsKey {
    pub dataset_revision: u64,
    pub predictor_revision: u64,
    pub scope: Scope,
}

/// All that the results depend on.
#[derive(Clone)]
pub struct Inputs {
    pub key: ResultsKey,
    pub dataset: Dataset,
    pub candidates: Vec<Option<Candidates>>,
    /// Whether the candidates come from the pictures themselves, and not from a predictions file.
    pub is_model: bool,
    /// For each image, whether the model learned from it. May be empty.
    pub trained: Arc<[bool]>,
    pub pairing: Arc<Pairing>,
    pub settings: Settings,
}

pub struct Results {
    pub key: ResultsKey,
    pub dataset: Dataset,
    pub pairing: Arc<Pairing>,
    pub settings: Settings,
    /// The scored images, in the order that breaks ties. Studies number their cases by it.
    pub images: Vec<ImageIndex>,
    pub coverage: Coverage,
    /// The names of all the dataset's splits.
    pub splits: Vec<Arc<str>>,
    /// Indexed by image, and over the joint classes.
    pub board: Scoreboard,
    pub matrix: ConfusionMatrix,
    pub presence: Vec<Presence>,
    /// Over the dataset's classes.
    pub totals: Counts,
    /// Those of the scored images only.
    candidates: Vec<Option<Candidates>>,
    /// For each detection on the board, its position among the image's candidates.
    kept: Vec<Arc<[usize]>>,
    /// For each image whose header has been read, whether its labels state another size.
    wrong_sizes: Vec<Option<bool>>,
}

impl Results {
    /// Scores only those images whose labels or candidates differ from `earlier`'s, if its thresholds were the same.
    /// It must be of the same dataset.
    pub fn new(inputs: Inputs, earlier: Option<&Self>) -> Self {
        let Inputs { key, dataset, candidates: mut offered, is_model, trained, pairing, settings } = inputs;
        let (mut images, mut coverage) = key.scope.select(&dataset, |image| trained.get(image) == Some(&true));
        images.retain(|image| offered[*image].is_some());
        coverage.waiting = coverage.scored - images.len();
        let mut wrong_sizes = Vec::new();
        if is_model {
            wrong_sizes = find_wrong_sizes(&dataset, &images, earlier);
            coverage.wrong_size = images.extract_if(.., |image| wrong_sizes[*image] == Some(true)).count();
        }
        coverage.count_scored(&dataset, &images);
        let mut candidates = vec![None; dataset.images.len()];
        for &image in &images {
            candidates[image] = offered[image].take();
        }

        let earlier = earlier.filter(|earlier| {
            let same_thresholds = (&earlier.settings.nms, &earlier.settings.rules) == (&settings.nms, &settings.rules);
            same_thresholds && earlier.pairing == pairing && earlier.candidates.len() == candidates.len()
        });
        let (mut board, mut kept) = match earlier {
            Some(earlier) => (earlier.board.clone(), earlier.kept.clone()),
            None => {
                let board = Scoreboard::empty(&eval::tie_order(&dataset), pairing.names().len(), &settings.rules);
                (board, vec![Arc::default(); dataset.images.len()])
            }
        };
        let before = |image: ImageIndex| earlier.zip(earlier?.candidates[image].as_ref());
        let is_changed = |image: ImageIndex| match (before(image), &candidates[image]) {
            (Some((earlier, old)), Some(new)) => {
                !Arc::ptr_eq(old, new) || !Arc::ptr_eq(&earlier.dataset.images[image], &dataset.images[image])
            }
            (old, new) => old.is_some() || new.is_some(),
        };
        let changed: Vec<_> = kept.iter_mut().enumerate().filter(|(image, _)| is_changed(*image)).collect();
        let rescore = |(image, kept): (ImageIndex, &mut Arc<[usize]>)| {
            let raw = candidates[image]
                .as_deref()
                .map(|detections| Case { objects: &dataset.images[image].objects, detections });
            let (positions, score) = raw.map(|raw| settings.score(raw, &pairing)).unzip();
            *kept = positions.unwrap_or_default().into();
            (image, score)
        };
        board.update(changed.into_par_iter().map(rescore).collect());

        let confidence = settings.confidence;
        let (matrix, presence) =
            rayon::join(|| ConfusionMatrix::new(&board, confidence), || Presence::of_classes(&board, confidence));
        let totals = board.counts(0..pairing.dataset_classes(), confidence);
        let splits: BTreeSet<_> = dataset.images.iter().filter_map(|entry| entry.split.as_ref()).collect();
        let splits = splits.into_iter().cloned().collect();
        Self {
            key,
            splits,
            dataset,
            pairing,
            settings,
            images,
            coverage,
            board,
            matrix,
            presence,
            totals,
            candidates,
            kept,
            wrong_sizes,
        }
    }

    /// A scored image's candidate, in the joint classes.
    pub fn candidate(&self, image: ImageIndex, position: usize) -> Detection {
        let candidate = &self.candidates[image].as_deref().unwrap_or_default()[position];
        Detection { class: self.pairing.joint_class(candidate.class), ..candidate.clone() }
    }

    /// A detection on the board, in the joint classes and with its score after NMS.
    pub fn detection(&self, image: ImageIndex, position: usize) -> Detection {
        let score = self.board.image(image).map_or(0.0, |scored| scored.detections[position].score);
        Detection { score, ..self.candidate(image, self.kept[image][position]) }
    }

    /// For each of the dataset's images, its detections on the board.
    pub fn detections(&self) -> Vec<Vec<Detection>> {
        let of_image = |image: ImageIndex| (0..self.kept[image].len()).map(|at| self.detection(image, at)).collect();
        (0..self.kept.len()).into_par_iter().map(of_image).collect()
    }

    /// Runs a study on the scored images' labels and detections.
    pub fn with_cases<T>(&self, study: impl FnOnce(&[Case]) -> T) -> T {
        let detections = self.detections();
        study(&self.cases(|image| &detections[image]))
    }

    /// The scored images' labels and candidates.
    pub fn raw_cases(&self) -> Vec<Case<'_>> {
        self.cases(|image| self.candidates[image].as_deref().unwrap_or_default())
    }

    /// The [`raw_cases`](Self::raw_cases) that thresholds may be chosen on.
    pub fn tuning_cases(&self) -> Vec<Case<'_>> {
        let cases = self.raw_cases().into_iter().zip(&self.images);
        cases.filter(|(_, image)| !self.dataset.images[**image].is_test()).map(|(case, _)| case).collect()
    }

    fn cases<'a>(&'a self, detections: impl Fn(ImageIndex) -> &'a [Detection]) -> Vec<Case<'a>> {
        let case =
            |image: &ImageIndex| Case { objects: &self.dataset.images[*image].objects, detections: detections(*image) };
        self.images.iter().map(case).collect()
    }
}

/// Reads the headers of those of `images` that `earlier` had not.
fn find_wrong_sizes(dataset: &Dataset, images: &[ImageIndex], earlier: Option<&Results>) -> Vec<Option<bool>> {
    let is_wrong = |&image: &ImageIndex| {
        let entry = &dataset.images[image];
        let known = earlier.and_then(|earlier| {
            let was_wrong = (*earlier.wrong_sizes.get(image)?)?;
            (earlier.dataset.images[image].size == entry.size).then_some(was_wrong)
        });
        (image, known.unwrap_or_else(|| entry.wrong_size(&dataset.root).is_some()))
    };
    let mut wrong_sizes = vec![None; dataset.images.len()];
    for (image, is_wrong) in images.par_iter().map(is_wrong).collect::<Vec<_>>() {
        wrong_sizes[image] = Some(is_wrong);
    }
    wrong_sizes
}
