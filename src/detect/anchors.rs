//! Anchor shapes by k-means, with 1 − IoU as the distance.

use rayon::prelude::*;

use crate::dataset::{Dataset, ImageEntry};
use crate::geometry::{PixelSize, Size, Transform};
use crate::imaging;

/// Anchors are fitted to at most this many boxes, drawn at random. More would move them by under a percent.
const SAMPLE_LIMIT: usize = 20_000;
const RESTARTS: u64 = 6;
const MAX_ROUNDS: usize = 60;

/// The result of [`find`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Anchors {
    /// Smallest area first.
    pub shapes: Vec<Size>,
    /// The mean, over all boxes, of the IoU with the best anchor.
    pub mean_iou: f64,
}

/// The `k` anchors that fit the shapes best, or fewer if there are not that many different shapes.
///
/// Shapes without an area are left out. The same shapes and seed give the same anchors.
pub fn find(shapes: &[Size], k: usize, seed: u64) -> Anchors {
    let usable: Vec<Size> = shapes.iter().copied().filter(|shape| has_area(*shape)).collect();
    let sample = if usable.len() > SAMPLE_LIMIT {
        let mut random = fastrand::Rng::with_seed(seed);
        &(0..SAMPLE_LIMIT).map(|_| usable[random.usize(..usable.len())]).collect()
    } else {
        &usable
    };
    let runs: Vec<Anchors> = (0..RESTARTS)
        .into_par_iter()
        .map(|restart| converge(sample, spread_out(sample, k, seed.wrapping_mul(RESTARTS).wrapping_add(restart))))
        .collect();
    let mut best = runs.into_iter().max_by(|a, b| a.mean_iou.total_cmp(&b.mean_iou)).unwrap_or_default().shapes;
    best.sort_by(|a, b| a.area().total_cmp(&b.area()));
    Anchors { mean_iou: mean_iou(&usable, &best), shapes: best }
}

/// The position of the anchor most like `shape`, and their IoU. The first wins a tie.
pub fn nearest(anchors: &[Size], shape: Size) -> Option<(usize, f64)> {
    let ious = anchors.iter().map(|anchor| anchor.iou(shape)).enumerate();
    ious.reduce(|best, other| if other.1 > best.1 { other } else { best })
}

/// The mean, over the shapes, of the IoU with the nearest anchor; 0 without either.
pub fn mean_iou(shapes: &[Size], anchors: &[Size]) -> f64 {
    let total: f64 = shapes.iter().filter_map(|&shape| nearest(anchors, shape)).map(|(_, iou)| iou).sum();
    if total > 0.0 { total / shapes.len() as f64 } else { 0.0 }
}

/// One round of k-means: each anchor moves to the mean of the shapes nearest to it.
///
/// The mean is geometric, because IoU depends on ratios: a few huge boxes must not drag an anchor away.
/// Returns the moved anchors, and the mean IoU of those given.
pub fn step(shapes: &[Size], anchors: &[Size]) -> (Vec<Size>, f64) {
    step_with_logarithms(shapes, &logarithms(shapes), anchors)
}

/// The shapes of a dataset's boxes, each scaled by its image's `target_from_image`. Crowds, unfinished images and a
/// test split are left out.
///
/// An image whose size is unknown has its header read, and is left out if that fails.
pub fn shapes_of(dataset: &Dataset, target_from_image: impl Fn(PixelSize) -> Transform + Sync) -> Vec<Size> {
    let scaled = |image: &ImageEntry| {
        let size = image.size.or_else(|| imaging::upright_size(&dataset.root.join(&image.path)).ok())?;
        let target_from_image = target_from_image(size);
        let rects = image.objects.iter().filter(|object| !object.flags.crowd).filter_map(|object| object.bounds());
        Some(rects.map(|rect| target_from_image.size(rect.size())).filter(|&shape| has_area(shape)).collect::<Vec<_>>())
    };
    let images =
        dataset.images.par_iter().filter(|image| image.is_complete() && !image.is_test() && !image.objects.is_empty());
    images.filter_map(|image| scaled(image)).flatten_iter().collect()
}

fn has_area(shape: Size) -> bool {
    shape.width > 0.0 && shape.area() > 0.0 && shape.area().is_finite()
}

fn logarithms(shapes: &[Size]) -> Vec<[f64; 2]> {
    shapes.iter().map(|shape| [shape.width.ln(), shape.height.ln()]).collect()
}

fn step_with_logarithms(shapes: &[Size], logarithms: &[[f64; 2]], anchors: &[Size]) -> (Vec<Size>, f64) {
    let (mut sums, mut total_iou) = (vec![[0.0; 3]; anchors.len()], 0.0);
    for (&shape, [log_width, log_height]) in shapes.iter().zip(logarithms) {
        if let Some((anchor, iou)) = nearest(anchors, shape) {
            let [width, height, count] = sums[anchor];
            sums[anchor] = [width + log_width, height + log_height, count + 1.0];
            total_iou += iou;
        }
    }
    let moved = sums.into_iter().zip(anchors).map(|([width, height, count], &anchor)| {
        if count > 0.0 { Size::new((width / count).exp(), (height / count).exp()) } else { anchor }
    });
    (moved.collect(), total_iou / shapes.len().max(1) as f64)
}

/// The best anchors on the way to convergence: a round of k-means can lower the mean IoU a little.
fn converge(shapes: &[Size], mut anchors: Vec<Size>) -> Anchors {
    let (logarithms, mut best) = (logarithms(shapes), Anchors::default());
    for _ in 0..MAX_ROUNDS {
        let (moved, mean_iou) = step_with_logarithms(shapes, &logarithms, &anchors);
        let settled = moved.iter().zip(&anchors).all(|(after, before)| after.iou(*before) > 0.998);
        if mean_iou > best.mean_iou {
            best = Anchors { shapes: anchors, mean_iou };
        }
        if settled {
            break;
        }
        anchors = moved;
    }
    best
}

/// k-means++: each next start is drawn with odds that grow with its distance from those before.
fn spread_out(shapes: &[Size], k: usize, seed: u64) -> Vec<Size> {
    let mut random = fastrand::Rng::with_seed(seed);
    let (mut starts, mut odds) = (Vec::new(), vec![1.0; shapes.len()]);
    while starts.len() < k {
        let mut remaining = random.f64() * odds.iter().sum::<f64>();
        let drawn = odds.iter().position(|odds| {
            remaining -= odds;
            remaining < 0.0
        });
        let Some(start) = drawn.map(|index| shapes[index]) else { break };
        for (odds, shape) in odds.iter_mut().zip(shapes) {
            let distance = 1.0 - shape.iou(start);
            *odds = if distance > 1e-9 { odds.min(distance * distance) } else { 0.0 };
        }
        starts.push(start);
    }
    starts
}
