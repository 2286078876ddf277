use std::sync::Arc;

use rayon::prelude::*;

use super::{Case, Confidence, Counts, Curve, ImageScore, Ranked, Rules, Verdict, ranking};
use crate::dataset::{ClassIndex, ImageIndex};

/// The matches of many images and the curve of each class. Cloning is cheap.
#[derive(Clone, Debug, Default)]
pub struct Scoreboard {
    rules: Rules,
    images: Vec<Option<Arc<ImageScore>>>,
    /// Where each image stands when scores tie.
    tie_ranks: Arc<[u32]>,
    curves: Vec<Arc<Curve>>,
    average_precisions: Vec<Option<f64>>,
}

impl Scoreboard {
    /// Scores the cases. Every class in them must be less than `classes`.
    pub fn of(cases: &[Case], classes: usize, rules: &Rules) -> Self {
        let mut board = Self::empty(&Vec::from_iter(0..cases.len()), classes, rules);
        board.update(cases.par_iter().map(|case| Some(ImageScore::new(*case, rules))).enumerate().collect());
        board
    }

    /// A board on which no image is scored yet. `tie_order` lists every image once.
    pub fn empty(tie_order: &[ImageIndex], classes: usize, rules: &Rules) -> Self {
        let mut tie_ranks = vec![0; tie_order.len()];
        for (image, rank) in tie_order.iter().zip(0..) {
            tie_ranks[*image] = rank;
        }
        let (images, curves) = (vec![None; tie_order.len()], vec![Arc::default(); classes]);
        Self {
            rules: rules.clone(),
            images,
            tie_ranks: tie_ranks.into(),
            curves,
            average_precisions: vec![None; classes],
        }
    }

    /// Replaces or removes the scores of some images, and redoes only the curves that this changes.
    pub fn update(&mut self, mut changes: Vec<(ImageIndex, Option<ImageScore>)>) {
        changes.sort_by_key(|(image, _)| self.tie_ranks[*image]);
        let mut is_changed = vec![false; self.images.len()];
        let changed: Vec<_> = changes.iter().map(|(image, _)| *image).collect();
        let old = self.by_class(&changed);
        for (image, score) in changes {
            is_changed[image] = true;
            self.images[image] = score.map(Arc::new);
        }
        let new = self.by_class(&changed);
        let (tie_ranks, interpolation) = (&self.tie_ranks, self.rules.protocol.interpolation());
        let thresholds = self.rules.thresholds().len();
        let classes = self.curves.par_iter_mut().zip(&mut self.average_precisions).enumerate().with_max_len(1);
        classes.for_each(|(class, (curve, average_precision))| {
            let [old, new] = [&old, &new].map(|parts| ClassShare::joined(parts, class));
            if old == new {
                return;
            }
            let mut ranked = new.ranked;
            ranking::sort(&mut ranked, |entry| entry.score);
            let new_entries = ranked.len();
            ranked.extend(curve.entries().filter(|entry| !is_changed[entry.image as usize]));
            if ranked.len() > new_entries {
                // Two sorted runs, which a stable sort merges in one pass.
                ranked.sort_by_key(|entry| (ranking::key(entry.score), tie_ranks[entry.image as usize]));
            }
            *curve = Arc::new(Curve::new(ranked, curve.labels() - old.labels + new.labels, interpolation));
            *average_precision = curve.averaged_precision(thresholds, interpolation);
        });
    }

    /// What the images add to each class, in parts that keep their order.
    fn by_class(&self, images: &[ImageIndex]) -> Vec<Vec<ClassShare>> {
        let of_part = |images: &[ImageIndex]| {
            let mut shares = vec![ClassShare::default(); self.curves.len()];
            for (image, score) in images.iter().filter_map(|&image| Some((image as u32, self.image(image)?))) {
                for label in score.labels.iter().filter(|label| !label.ignored) {
                    shares[label.class].labels += 1;
                }
                for (scored, detection) in score.detections.iter().zip(0..) {
                    let outcomes = score.outcomes(detection as usize);
                    if outcomes.is_counted() {
                        let entry =
                            Ranked { score: scored.score, image, detection, hit: outcomes.hits & 1 == 1, outcomes };
                        shares[scored.class].ranked.push(entry);
                    }
                }
            }
            shares
        };
        images.par_chunks(images.len().div_ceil(rayon::current_num_threads()).max(256)).map(of_part).collect()
    }

    /// The same board without the images that `other` has not scored.
    pub fn shared_with(&self, other: &Self) -> Self {
        let own = self.images().map(|(image, _)| image).filter(|image| other.image(*image).is_none());
        let mut shared = self.clone();
        shared.update(own.map(|image| (image, None)).collect());
        shared
    }

    /// The images that are scored, in the order that breaks ties.
    pub fn tie_order(&self) -> Vec<ImageIndex> {
        let mut images: Vec<_> = self.images().map(|(image, _)| image).collect();
        images.sort_by_key(|image| self.tie_ranks[*image]);
        images
    }

    /// The rules that its images are matched by.
    pub fn rules(&self) -> &Rules {
        &self.rules
    }

    /// The matches of one image, if it is scored.
    pub fn image(&self, image: ImageIndex) -> Option<&ImageScore> {
        self.images.get(image)?.as_deref()
    }

    /// The images that are scored.
    pub fn images(&self) -> impl Iterator<Item = (ImageIndex, &ImageScore)> {
        self.images.iter().enumerate().filter_map(|(image, score)| Some((image, score.as_deref()?)))
    }

    /// One for each class.
    pub fn curves(&self) -> &[Arc<Curve>] {
        &self.curves
    }

    /// The AP that [`Rules::describe`] names: of one class, or with `None` the mean over those that have labels.
    pub fn average_precision(&self, class: Option<ClassIndex>) -> Option<f64> {
        class.map_or_else(|| self.mean_average_precision(), |class| *self.average_precisions.get(class)?)
    }

    /// The mean over the classes that have labels, if any has.
    pub fn mean_average_precision(&self) -> Option<f64> {
        super::mean(self.average_precisions.iter().flatten().copied())
    }

    /// The totals over some classes.
    pub fn counts(&self, classes: impl IntoIterator<Item = ClassIndex>, confidence: impl Confidence) -> Counts {
        classes.into_iter().map(|class| self.curves[class].counts(confidence.of(class))).sum()
    }

    /// How many detections COCO's cap left unscored.
    pub fn over_cap(&self) -> usize {
        self.images().flat_map(|(_, score)| &score.detections).filter(|d| d.verdict == Verdict::OverCap).count()
    }
}

/// What some images add to one class's curve.
#[derive(Clone, Default, PartialEq)]
struct ClassShare {
    ranked: Vec<Ranked>,
    labels: usize,
}

impl ClassShare {
    fn joined(parts: &[Vec<Self>], class: ClassIndex) -> Self {
        let ranked = Vec::from_iter(parts.iter().map(|part| part[class].ranked.as_slice())).concat();
        Self { ranked, labels: parts.iter().map(|part| part[class].labels).sum() }
    }
}
