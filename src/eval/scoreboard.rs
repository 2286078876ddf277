use std::sync::Arc;

use rayon::prelude::*;

use super::{Case, Counts, Curve, ImageScore, Ranked, Rules, Verdict, ranking};
use crate::dataset::{ClassIndex, ImageIndex};

/// The matches of many images and the curve of each class. Cloning is cheap.
#[derive(Clone, Debug, Default)]
pub struct Scoreboard {
    rules: Rules,
    images: Vec<Option<Arc<ImageScore>>>,
    /// Where each image stands when scores tie.
    tie_ranks: Arc<[u32]>,
    curves: Vec<Arc<Curve>>,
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
        Self { rules: rules.clone(), images, tie_ranks: tie_ranks.into(), curves }
    }

    /// Replaces or removes the scores of some images, and redoes only the curves that this changes.
    pub fn update(&mut self, mut changes: Vec<(ImageIndex, Option<ImageScore>)>) {
        changes.sort_by_key(|(image, _)| self.tie_ranks[*image]);
        let mut is_changed = vec![false; self.images.len()];
        let old = self.by_class(changes.iter().map(|(image, _)| *image));
        let changed: Vec<_> = changes.iter().map(|(image, _)| *image).collect();
        for (image, score) in changes {
            is_changed[image] = true;
            self.images[image] = score.map(Arc::new);
        }
        let new = self.by_class(changed.iter().copied());
        let (tie_ranks, interpolation) = (&self.tie_ranks, self.rules.protocol.interpolation());
        let classes = self.curves.par_iter_mut().zip(old).zip(new).with_max_len(1);
        classes.filter(|((_, old), new)| old != new).for_each(|((curve, old), new)| {
            let mut ranked = new.ranked;
            ranked.sort_by_key(|entry| ranking::key(entry.score));
            if curve.ranked().len() > old.ranked.len() {
                ranked.extend(curve.ranked().iter().filter(|entry| !is_changed[entry.image as usize]));
                // Two sorted runs, which a stable sort merges in one pass.
                ranked.sort_by_key(|entry| (ranking::key(entry.score), tie_ranks[entry.image as usize]));
            }
            *curve = Arc::new(Curve::new(ranked, curve.labels() - old.labels + new.labels, interpolation));
        });
    }

    fn by_class(&self, images: impl Iterator<Item = ImageIndex>) -> Vec<ClassShare> {
        let mut shares = vec![ClassShare::default(); self.curves.len()];
        for (image, score) in images.filter_map(|image| Some((image as u32, self.image(image)?))) {
            for label in score.labels.iter().filter(|label| !label.ignored) {
                shares[label.class].labels += 1;
            }
            for (scored, detection) in score.detections.iter().zip(0..) {
                if let Some(hit) = scored.verdict.is_hit() {
                    shares[scored.class].ranked.push(Ranked { score: scored.score, image, detection, hit });
                }
            }
        }
        shares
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

    /// The mean over the classes that have labels, if any has.
    pub fn mean_average_precision(&self) -> Option<f64> {
        super::mean(self.curves.iter().filter_map(|curve| curve.average_precision()))
    }

    /// The totals over some classes.
    pub fn counts(&self, classes: impl IntoIterator<Item = ClassIndex>, confidence: f64) -> Counts {
        classes.into_iter().map(|class| self.curves[class].counts(confidence)).sum()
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
