//! Three ridge regressions on the same samples: is a box an object, of which class, and where do its edges belong.

use std::sync::Arc;

use rayon::prelude::*;

use super::samples::{Lesson, Samples, centred};
use super::traits::Layout;
use crate::dataset::ClassIndex;
use crate::nn::least_squares::Gram;
use crate::nn::{add_scaled, scale};

/// Objects are few among the boxes, so each counts this much in learning what an object is.
const OBJECT_WEIGHT: f32 = 3.0;
/// In telling classes apart, background counts this much divided by their number, since each is the others' foil.
const BACKGROUND_WEIGHT: f32 = 0.6;
/// A label brings its matches along, and a rejection must weigh as much as all of those.
const REJECTION_WEIGHT: f32 = 3.0;
/// A class's samples weigh as the inverse of their number, to this power.
const BALANCE: f32 = 0.7;
/// Before any label, a class's weights are its name's embedding times this.
const NAME_WEIGHT: f32 = 0.6;
/// One loose box is no habit yet. With this many labels, the edges are half as free to move as with very many.
const LABELS_FOR_A_HABIT: f32 = 6.0;
/// Each thread's sums take 16 MB, which pays from this many images on.
const IMAGES_PER_THREAD: usize = 24;

/// How large the weight of each trait is expected to be. The smaller, the more labels it takes to move it.
struct Spreads {
    embedding: f32,
    look: f32,
    colours: f32,
    shift: f32,
    contrasts: f32,
    /// Size and aspect.
    shape: f32,
    one: f32,
}

const OBJECT_SPREADS: Spreads =
    Spreads { embedding: 0.22, look: 0.22, colours: 0.09, shift: 0.55, contrasts: 0.33, shape: 0.07, one: 0.67 };
const CLASS_SPREADS: Spreads =
    Spreads { embedding: 0.7, look: 1.15, colours: 0.4, shift: 0.0, contrasts: 0.0, shape: 0.0, one: 0.0 };
const EDGE_SPREADS: Spreads =
    Spreads { embedding: 0.45, look: 0.32, colours: 0.0, shift: 0.0, contrasts: 0.0, shape: 0.05, one: 0.45 };

impl Spreads {
    fn for_each_trait(&self, layout: &Layout, factor: f32) -> Vec<f32> {
        let mut spreads = vec![0.0; layout.len()];
        for (traits, spread) in layout.directions().into_iter().zip([self.embedding, self.look, self.colours]) {
            spreads[traits].fill(spread);
        }
        spreads[layout.contrasts.clone()].fill(self.contrasts);
        (spreads[layout.size], spreads[layout.aspect]) = (self.shape, self.shape);
        (spreads[layout.shift], spreads[layout.one]) = (self.shift, self.one);
        scale(&mut spreads, factor);
        spreads
    }
}

/// Rows of weights for a box's [`centred`] traits.
pub struct Weights {
    /// Gives its IoU with an object, or 0 if it shows none.
    pub object: Vec<f32>,
    /// Give its [`Offsets`](super::samples::Offsets).
    pub edges: Vec<Vec<f32>>,
    /// Each gives 1 for its own class and 0 for anything else.
    pub classes: Vec<Vec<f32>>,
}

/// A class that has labels.
pub struct Taught {
    pub class: ClassIndex,
    pub labels: usize,
    /// Its name's embedding.
    pub name: Arc<[f32]>,
    /// Its labels' mean.
    pub aspect: f32,
}

/// `taught` has every class of the samples, in their order.
pub fn fit(images: &[Arc<Samples>], layout: &Layout, mean: &[f32], taught: &[Taught]) -> Weights {
    let labels = taught.iter().map(|class| class.labels).sum::<usize>() as f32;
    let usual = labels / taught.len() as f32;
    let balances: Vec<_> = taught.iter().map(|class| (usual / class.labels as f32).powf(BALANCE)).collect();
    let has_background = images.iter().any(|image| image.is_complete);
    let sum = |share: &[Arc<Samples>]| {
        let mut sums = Sums::new(layout.len(), taught.len());
        for image in share {
            for (traits, lesson) in &image.rows {
                // An unfinished image's background is a guess, which is only better than none.
                if image.is_complete || !has_background || !matches!(lesson, Lesson::Background) {
                    sums.add(&centred(layout, traits, mean), *lesson, taught, &balances);
                }
            }
        }
        sums
    };
    let share = images.len().div_ceil(rayon::current_num_threads().min(4)).max(IMAGES_PER_THREAD);
    let mut shares: Vec<Sums> = images.par_chunks(share).map(sum).collect();

    // How much labels, matches, near misses and background count in each regression.
    let mixes = [
        [OBJECT_WEIGHT, OBJECT_WEIGHT, 1.0, 1.0],
        [0.0, 1.0, 0.0, 0.0],
        [1.0, 1.0, 0.0, BACKGROUND_WEIGHT / taught.len() as f32],
    ];
    let mut grams = mixes.map(|_| Gram::new(layout.len()));
    let mut moments = vec![vec![0.0; layout.len()]; FIRST_CLASS + taught.len()];
    for share in &mut shares {
        for (gram, mix) in grams.iter_mut().zip(mixes) {
            for (part, factor) in share.grams.iter_mut().zip(mix) {
                gram.add_all(part, factor);
            }
        }
        for (total, part) in moments.iter_mut().zip(&share.moments) {
            add_scaled(total, part, 1.0);
        }
    }
    let habit = (labels / (labels + LABELS_FOR_A_HABIT)).sqrt();
    let spreads = [(OBJECT_SPREADS, 1.0), (EDGE_SPREADS, habit), (CLASS_SPREADS, 1.0)];
    let spreads = spreads.map(|(spreads, factor)| spreads.for_each_trait(layout, factor));
    let ridges: Vec<_> = grams.into_par_iter().zip(spreads).map(|(gram, spreads)| gram.with_spreads(spreads)).collect();
    let solve_class = |(moments, class): (&Vec<f32>, &Taught)| {
        ridges[2].solve(moments, &Vec::from_iter(class.name.iter().map(|value| value * NAME_WEIGHT)))
    };
    Weights {
        object: ridges[0].solve(&moments[0], &[]),
        edges: moments[1..FIRST_CLASS].iter().map(|moments| ridges[1].solve(moments, &[])).collect(),
        classes: moments[FIRST_CLASS..].par_iter().zip(taught).map(solve_class).collect(),
    }
}

/// Among the moments, after those of the object and its four offsets.
const FIRST_CLASS: usize = 5;

struct Sums {
    /// Of labels and rejections, matches, near misses, and background.
    grams: [Gram; 4],
    moments: Vec<Vec<f32>>,
}

impl Sums {
    fn new(width: usize, classes: usize) -> Self {
        Self {
            grams: std::array::from_fn(|_| Gram::new(width)),
            moments: vec![vec![0.0; width]; FIRST_CLASS + classes],
        }
    }

    fn add(&mut self, row: &[f32], lesson: Lesson, taught: &[Taught], balances: &[f32]) {
        let (gram, class, iou, weight) = match lesson {
            Lesson::Label(class) => (0, class, 1.0, 1.0),
            Lesson::Match { class, iou, weight, .. } => (1, class, iou, weight),
            Lesson::Rejected => return self.grams[0].add(row, REJECTION_WEIGHT),
            Lesson::NearMiss => return self.grams[2].add(row, 1.0),
            Lesson::Background => return self.grams[3].add(row, 1.0),
        };
        let slot = taught.partition_point(|other| other.class < class);
        let weight = weight * balances[slot];
        self.grams[gram].add(row, weight);
        add_scaled(&mut self.moments[0], row, OBJECT_WEIGHT * weight * iou);
        add_scaled(&mut self.moments[FIRST_CLASS + slot], row, weight);
        if let Lesson::Match { to_label, .. } = lesson {
            for (moments, offset) in self.moments[1..].iter_mut().zip(to_label) {
                add_scaled(moments, row, weight * offset);
            }
        }
    }
}
