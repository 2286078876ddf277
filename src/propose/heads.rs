//! What has been learned from the labels and the classes' names, and what that says of a box.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::fitting::{self, Taught, Weights};
use super::samples::{Lesson, Offsets, Samples, centred};
use super::traits::Layout;
use crate::dataset::ClassIndex;
use crate::detect::tiling::Tiling;
use crate::nn::{add_scaled, dot};

/// The logit of being an object: this much for each unit of predicted IoU above a half,
const IOU_SLOPE: f32 = 6.0;
/// for each unit of OWL-ViT's own rating above the usual,
const SHIFT_SLOPE: f32 = 6.0;
/// and for each unit of likeness to the class's name.
const NAME_SLOPE: f32 = 3.0;
/// The logit of a class: this much for each unit that its regression gives above [`UNKNOWN_LIKENESS`].
const CLASS_SLOPE: f32 = 9.0;
const UNKNOWN_LIKENESS: f32 = 0.3;
/// The most that a class's logit loses by a shape unlike its labels'.
const MOST_ASPECT_COST: f32 = 1.5;
/// How far below even odds a name must put all that is known not to be its class.
const NAME_MARGIN: f32 = 2.5;
/// From this IoU on, a box fits a label closely.
const CLOSE_FROM: f64 = 0.7;

/// The small classifiers on top of the pretrained networks. They take a moment to fit, so every edit gets new ones.
#[derive(Default)]
pub struct Heads {
    taught: Option<TaughtClasses>,
    named: Vec<NamedClass>,
    /// For each class of the dataset.
    pub(super) tallies: Vec<Tally>,
    /// The share of all labels that are [`loose`](Tally::loose).
    pub(super) loose_share: f64,
    /// The share of the finished images with labels that show a single class.
    pub(super) single_class_share: f64,
    /// The share of the classes seen in the examples' images that were seen in just one, which is about how often
    /// the next image will bring a new class.
    pub(super) novelty: f64,
    /// The share of the examples that had yet to be encoded.
    pub(super) unseen_share: f64,
    /// The tiles that the examples were seen in, as other images must be too.
    pub tiling: Option<Tiling>,
}

/// A class's labels that were learned from.
#[derive(Clone, Copy, Default)]
pub(super) struct Tally {
    pub labels: usize,
    /// Those that none of OWL-ViT's boxes fits closely, and those that none shows at all.
    pub loose: usize,
    pub missed: usize,
}

struct TaughtClasses {
    mean: Vec<f32>,
    weights: Weights,
    classes: Vec<Taught>,
}

/// A class that has only its name to go by.
struct NamedClass {
    class: ClassIndex,
    name: Arc<[f32]>,
    /// The logit that it has lost by being wrong.
    cost: f32,
}

/// What the heads make of one box.
pub(super) struct Verdict {
    /// The chance that it shows an object, of whatever class.
    pub object: f64,
    pub offsets: Offsets,
    pub classes: Vec<Chance>,
}

pub(super) struct Chance {
    pub class: ClassIndex,
    /// That the box shows an object of this class.
    pub score: f64,
    /// That it is of this class, if it shows an object.
    pub share: f64,
}

impl Heads {
    /// `names` has an embedding for each class of the dataset, or `None` for one that has been removed.
    pub(super) fn fit(images: &[Arc<Samples>], names: &[Option<Arc<[f32]>>]) -> Self {
        let (mut tallies, mut aspects) = (vec![Tally::default(); names.len()], vec![0.0; names.len()]);
        let (mut with_labels, mut single, mut images_of) = (0, 0, vec![0_usize; names.len()]);
        for image in images {
            // The labels are the first rows.
            for (&(class, iou), (traits, _)) in image.fits.iter().zip(&image.rows) {
                let Tally { labels, loose, missed } = &mut tallies[class];
                (*labels, *loose, *missed) =
                    (*labels + 1, *loose + usize::from(iou < CLOSE_FROM), *missed + usize::from(iou == 0.0));
                aspects[class] += traits[image.layout.aspect];
            }
            let classes = BTreeSet::from_iter(image.fits.iter().map(|(class, _)| *class));
            with_labels += usize::from(image.is_complete && !classes.is_empty());
            single += usize::from(image.is_complete && classes.len() == 1);
            for class in classes {
                images_of[class] += 1;
            }
        }
        let total = |count: fn(&Tally) -> usize| tallies.iter().map(count).sum::<usize>() as f64;
        let loose_share = total(|tally| tally.loose) / total(|tally| tally.labels).max(1.0);
        let novelty = (1 + images_of.iter().filter(|&&count| count == 1).count()) as f64
            / (1 + images_of.iter().sum::<usize>()) as f64;
        let (mut taught, mut named) = (Vec::new(), Vec::new());
        for (class, (name, &Tally { labels, .. })) in names.iter().zip(&tallies).enumerate() {
            match name.clone() {
                name if labels > 0 => {
                    taught.push(Taught {
                        class,
                        labels,
                        name: name.unwrap_or_default(),
                        aspect: aspects[class] / labels as f32,
                    });
                }
                Some(name) => named.push(NamedClass { class, cost: name_cost(images, &name), name }),
                None => {}
            }
        }
        let taught = (!taught.is_empty()).then(|| {
            let (layout, mut mean) = (&images[0].layout, vec![0.0; images[0].layout.len()]);
            for image in images {
                add_scaled(&mut mean, &image.mean, (images.len() as f32).recip());
            }
            TaughtClasses { weights: fitting::fit(images, layout, &mean, &taught), mean, classes: taught }
        });
        Self {
            taught,
            named,
            tallies,
            single_class_share: single as f64 / (with_labels + 1) as f64,
            loose_share,
            novelty,
            unseen_share: 0.0,
            tiling: None,
        }
    }

    /// Whether any label has been learned from.
    pub fn has_examples(&self) -> bool {
        self.taught.is_some()
    }

    pub(super) fn judge(&self, layout: &Layout, traits: &[f32]) -> Verdict {
        let mut verdict = match &self.taught {
            Some(taught) => taught.judge(layout, traits),
            None => {
                Verdict { object: sigmoid(SHIFT_SLOPE * traits[layout.shift]), offsets: [0.0; 4], classes: Vec::new() }
            }
        };
        // The names share what the taught classes have left.
        let (left, first) =
            (1.0 - verdict.classes.iter().map(|chance| chance.share).sum::<f64>(), verdict.classes.len());
        for NamedClass { class, name, cost } in &self.named {
            let score = sigmoid(name_logit(layout, traits, name) - cost);
            verdict.classes.push(Chance { class: *class, score, share: score });
            verdict.object = verdict.object.max(score);
        }
        let total = verdict.classes[first..].iter().map(|chance| chance.share).sum::<f64>() + sigmoid(-NAME_MARGIN);
        for chance in &mut verdict.classes[first..] {
            chance.share *= left / total;
        }
        verdict
    }
}

impl TaughtClasses {
    fn judge(&self, layout: &Layout, traits: &[f32]) -> Verdict {
        let (row, weights) = (centred(layout, traits, &self.mean), &self.weights);
        let logit = IOU_SLOPE * (dot(&row, &weights.object) - 0.5) + SHIFT_SLOPE * row[layout.shift];
        let chance = |(Taught { class, name, aspect, .. }, weights): (&Taught, &Vec<f32>)| {
            let cost = (traits[layout.aspect] - aspect).powi(2).min(MOST_ASPECT_COST);
            let odds = f64::from(CLASS_SLOPE * (dot(&row, weights) - UNKNOWN_LIKENESS) - cost).exp();
            Chance { class: *class, score: sigmoid(logit + NAME_SLOPE * dot(&row[..name.len()], name)), share: odds }
        };
        let mut classes: Vec<_> = self.classes.iter().zip(&weights.classes).map(chance).collect();
        let total = 1.0 + classes.iter().map(|chance| chance.share).sum::<f64>();
        for chance in &mut classes {
            chance.share /= total;
            chance.score *= chance.share;
        }
        Verdict {
            object: sigmoid(logit),
            offsets: std::array::from_fn(|side| dot(&row, &weights.edges[side])),
            classes,
        }
    }
}

/// OWL-ViT's own logit for a box and a text.
fn name_logit(layout: &Layout, traits: &[f32], name: &[f32]) -> f32 {
    (dot(&traits[layout.embedding.clone()], name) + traits[layout.shift]) * traits[layout.scale]
}

/// A class without labels is in no finished image, so whatever its name finds there is a mistake.
fn name_cost(images: &[Arc<Samples>], name: &[f32]) -> f32 {
    /// With thousands of classes, looking at every image would take longer than all else.
    const MOST_IMAGES: usize = 40;
    let mut cost: f32 = 0.0;
    for image in images.iter().take(MOST_IMAGES) {
        for (traits, lesson) in &image.rows {
            if image.is_complete || !matches!(lesson, Lesson::Background) {
                cost = cost.max(name_logit(&image.layout, traits, name) + NAME_MARGIN);
            }
        }
    }
    cost
}

fn sigmoid(logit: f32) -> f64 {
    1.0 / (1.0 + f64::from(-logit).exp())
}
