//! Training the classifier on crops of generated scenes.

use image::RgbImage;
use rayon::prelude::*;

use super::{BACKGROUND, Classifier, FITTING_IOU, STRIP, crop, likeliest, side_by_side, softmax, untrained};
use crate::Result;
use crate::dataset::ClassIndex;
use crate::geometry::{Point, Rect, Size};
use crate::nn::{Differentiable, Gradients, Graph, Tensor};
use crate::scenes::{self, Scene, Series};
use crate::train::optimiser::{Optimiser, schedule};

const SERIES: Series = Series::easy(14);
const STRIPS_PER_STEP: usize = 8;

impl Classifier {
    /// Trains from scratch on so many scenes, and measures the accuracy on a tenth as many others.
    pub fn train(scenes: u32, steps: usize) -> Result<Self> {
        let cut =
            |indices: std::ops::Range<u32>| -> Vec<_> { indices.into_par_iter().flat_map_iter(examples).collect() };
        let (training, test) = (cut(0..scenes.max(1)), cut(scenes + 1..scenes + 2 + scenes / 10));

        let mut random = fastrand::Rng::with_seed(1);
        let mut graph = untrained(&mut random)?;
        let mut optimiser = Optimiser::new(&graph);
        for step in 0..steps {
            let seeds = [(); STRIPS_PER_STEP].map(|()| random.u64(..));
            let passes = Differentiable::new(&graph, Graph::INPUT);
            let each: Vec<_> = seeds.into_par_iter().map(|seed| gradients(&graph, &passes, &training, seed)).collect();
            let sum = Gradients::sum(&graph, each);
            optimiser.step(&mut graph, &sum, |_| schedule(step as f64 / steps as f64));
        }

        // The accuracy is that of the weights as they are stored.
        let mut classifier = Self::from_bytes(&Self::new(graph, 0.0).to_bytes())?;
        let (crops, truths): (Vec<_>, Vec<_>) = test.into_iter().unzip();
        let guesses = classifier.classify(&crops);
        let right = guesses.iter().zip(&truths).filter(|(guess, truth)| likeliest(guess) == **truth).count();
        classifier.accuracy = right as f64 / truths.len() as f64;
        Ok(classifier)
    }
}

/// Crops of one scene with their classes: windows on objects, windows that just miss them, and any others.
fn examples(index: u32) -> Vec<(RgbImage, ClassIndex)> {
    let Scene { pixels, objects } = scenes::scene(SERIES, index);
    let labels: Vec<_> = objects.iter().filter_map(|object| Some((object.rect?, object.class))).collect();
    let (frame, mut random) = (Rect::from(scenes::SIZE), fastrand::Rng::with_seed(index.into()));
    let mut near = |rect: &Rect, reach: f64| {
        let [x, y, width, height] = [(); 4].map(|()| (2.0 * random.f64() - 1.0) * reach);
        let middle = Point::new(rect.center().x + x * rect.width(), rect.center().y + y * rect.height());
        let size = Size::new(rect.width() * (1.5 * width).exp(), rect.height() * (1.5 * height).exp());
        Rect::from_center_size(middle, size).clipped(&frame)
    };
    let mut windows = Vec::new();
    for (rect, class) in &labels {
        let fitting = if *class == scenes::MOTORCYCLE { 14 } else { 7 };
        windows.extend((0..fitting + 6).map(|count| near(rect, if count < fitting { 0.22 } else { 0.8 })));
    }
    for _ in 0..70 {
        let middle = Point::new(random.f64() * frame.x2, random.f64().powf(0.7) * frame.y2);
        let size = Size::new(24.0 * 12_f64.powf(random.f64()), 36.0 * 4.5_f64.powf(random.f64()));
        windows.push(Rect::from_center_size(middle, size).clipped(&frame));
    }
    let labelled = |window: Rect| {
        let (iou, class) =
            labels.iter().map(|(rect, class)| (rect.iou(&window), *class)).max_by(|a, b| a.0.total_cmp(&b.0))?;
        // Windows that nearly fit are neither one thing nor the other.
        let class = if iou >= FITTING_IOU { class } else { (iou < 0.35).then_some(BACKGROUND)? };
        (window.area() > 100.0).then(|| (crop(&pixels, &window), class))
    };
    windows.into_iter().filter_map(labelled).collect()
}

/// The gradient of the mean cross-entropy of a step, for one strip of examples.
fn gradients(graph: &Graph, passes: &Differentiable, examples: &[(RgbImage, ClassIndex)], seed: u64) -> Gradients {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut draw = || {
        let (crop, class) = &examples[random.usize(..examples.len())];
        (if random.bool() { image::imageops::flip_horizontal(crop) } else { crop.clone() }, *class)
    };
    let (crops, classes): (Vec<_>, Vec<_>) = (0..STRIP).map(|_| draw()).unzip();
    let tape = passes.forward(side_by_side(&Vec::from_iter(&crops)));
    let guesses: Vec<_> = tape.outputs()[0].pixels().map(softmax).collect();
    let of_outputs = Tensor::from_fn(tape.outputs()[0].shape(), |_, example, class| {
        (guesses[example][class] - f32::from(class == classes[example])) / (STRIP * STRIPS_PER_STEP) as f32
    });
    let mut gradients = Gradients::new(graph);
    passes.backward(tape, vec![of_outputs], &mut gradients);
    gradients
}
