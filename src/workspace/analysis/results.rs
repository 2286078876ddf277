//! The scores of one predictor over the whole dataset: a snapshot that is replaced, never changed.

use std::collections::BTreeSet;
use std::sync::Arc;

use rayon::prelude::*;

use super::prepared::Prepared;
use super::{Coverage, Scope};
use crate::dataset::{Dataset, Detection, ImageIndex};
use crate::detect::pairing::Pairing;
use crate::eval::{self, Case, ConfusionMatrix, Counts, Presence, Scoreboard};
use crate::report::{Evaluation, Settings};

/// An image's candidates, best first and in the model's classes.
pub type Candidates = Arc<[Detection]>;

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
    /// It may be of other labels, candidates or settings, and is used as far as it fits.
    pub prepared: Option<Arc<Prepared>>,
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
    /// For each of the dataset's images, its counts if it is scored.
    pub by_image: Vec<Option<Counts>>,
    /// Those of the scored images only.
    candidates: Vec<Option<Candidates>>,
    /// For each detection on the board, its position among the image's candidates.
    kept: Vec<Arc<Vec<u32>>>,
    /// For each image whose header has been read, whether its labels state another size.
    wrong_sizes: Vec<Option<bool>>,
}

impl Results {
    /// Scores only those images whose labels or candidates differ from `earlier`'s, if its thresholds were the same.
    /// It must be of the same dataset.
    pub fn new(inputs: Inputs, earlier: Option<&Self>) -> Self {
        let Inputs { key, dataset, candidates: mut offered, is_model, trained, pairing, settings, prepared } = inputs;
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
        let shortcut = prepared.as_ref().and_then(|prepared| prepared.shortcut(&pairing, &settings));
        let rescore = |(image, kept): (ImageIndex, &mut Arc<Vec<u32>>)| {
            let scored = candidates[image].as_ref().map(|candidates| {
                let entry = &dataset.images[image];
                shortcut.as_ref().and_then(|shortcut| shortcut.score(image, entry, candidates)).unwrap_or_else(|| {
                    let (kept, score) =
                        settings.score(Case { objects: &entry.objects, detections: candidates }, &pairing);
                    (kept.iter().map(|position| *position as u32).collect(), score)
                })
            });
            let (positions, score) = scored.unzip();
            *kept = positions.unwrap_or_default().into();
            (image, score)
        };
        board.update(changed.into_par_iter().map(rescore).collect());

        let classes = pairing.dataset_classes();
        let of_image = |image: ImageIndex| Some(board.image(image)?.counts(&settings, classes));
        let (matrix, (presence, by_image)) = rayon::join(
            || ConfusionMatrix::new(&board, &settings),
            || (Presence::of_classes(&board, &settings), (0..dataset.images.len()).map(of_image).collect()),
        );
        let totals = board.counts(0..classes, &settings);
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
            by_image,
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
        Detection { score, ..self.candidate(image, self.kept[image][position] as usize) }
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

    /// The scored images that thresholds may be chosen on.
    pub fn tuning_images(&self) -> Vec<ImageIndex> {
        self.images.iter().copied().filter(|image| !self.dataset.images[*image].is_test()).collect()
    }

    /// The [`raw_cases`](Self::raw_cases) of those.
    pub fn tuning_cases(&self) -> Vec<Case<'_>> {
        let cases = self.raw_cases().into_iter().zip(&self.images);
        cases.filter(|(_, image)| !self.dataset.images[**image].is_test()).map(|(case, _)| case).collect()
    }

    /// `detections` must be these results' [own](Self::detections).
    pub fn evaluation<'a>(&'a self, source: &'a str, detections: &'a [Vec<Detection>]) -> Evaluation<'a> {
        let Self { dataset, pairing, settings, images, .. } = self;
        Evaluation { source, dataset, pairing, settings, images, detections }
    }

    /// Whether the other results are of the same labels and rules, as they are once both have caught up.
    pub fn is_comparable(&self, other: &Self) -> bool {
        let terms = |of: &Self| (of.key.dataset_revision, of.pairing.dataset_classes());
        terms(self) == terms(other)
            && (&self.settings.rules, &self.key.scope) == (&other.settings.rules, &other.key.scope)
    }

    /// The mAP and the counts that other thresholds would give.
    pub fn under(&self, settings: &Settings) -> (Option<f64>, Counts) {
        let mut board = Scoreboard::empty(&eval::tie_order(&self.dataset), self.pairing.names().len(), &settings.rules);
        let score = |(raw, image): (Case, &ImageIndex)| (*image, Some(settings.score(raw, &self.pairing).1));
        board.update(self.raw_cases().into_par_iter().zip(&self.images).map(score).collect());
        (board.mean_average_precision(), board.counts(0..self.pairing.dataset_classes(), settings))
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
