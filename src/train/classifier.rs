//! The textbook's window classifier: 14×14×3 in, three classes and the background out.
//!
//! Its layers are a 5×5 convolution of 16 filters, 2×2 max pooling, and dense layers of 400, 400 and 4. The dense
//! layers are held as the convolutions that they equal, so the same weights also take a larger image in one pass.

use image::RgbImage;
use rayon::prelude::*;

use super::optimiser::{Optimiser, schedule};
use crate::Result;
use crate::dataset::ClassIndex;
use crate::geometry::{PixelSize, Point, Rect, Size};
use crate::imaging::{self, Resampling};
use crate::nn::{Activation, Conv, Differentiable, Gradients, Graph, Layer, Network, Shape, Tensor, ValueId, Window};
use crate::scenes::{self, Scene};
use crate::support::Progress;

/// The side of the input, in pixels.
pub const WINDOW: u32 = 14;
/// How far apart the windows of one convolutional pass are: the stride of the pooling.
pub const STRIDE: u32 = 2;
/// The output after the scenes' three classes.
pub const BACKGROUND: ClassIndex = 3;
/// A window shows an object when their IoU is at least this.
pub const FITTING_IOU: f64 = 0.5;

/// A probability for each class and the background.
pub type Probabilities = [f32; 4];

const POOLED: ValueId = 2;
const FIRST_DENSE: ValueId = 3;
const SERIES: u32 = 14;
const TRAINING_SCENES: u32 = 120;
const TEST_SCENES: u32 = 12;
const STEPS: usize = 80;
/// Crops pass through the network side by side in strips, so that they share each read of the dense weights.
const STRIP: usize = 64;
const STRIPS_PER_STEP: usize = 6;

pub struct Classifier {
    graph: Graph,
    /// Takes an image and yields every window.
    sliding: Network,
    /// Takes a strip and yields each crop.
    strips: Network,
    /// Stops before the dense layers.
    features: Network,
    /// The share of crops from unseen scenes that it gets right.
    pub accuracy: f64,
}

impl Classifier {
    /// Trains from scratch on crops of generated scenes. It takes a few seconds, and gives the same weights each time.
    pub fn train(progress: &Progress) -> Result<Self> {
        progress.begin("Cutting crops for the classifier", (TRAINING_SCENES + TEST_SCENES).into());
        let cut = |scenes: std::ops::Range<u32>| -> Result<Vec<_>> {
            let crops = scenes.into_par_iter().map(|index| progress.advance(1).map(|()| examples(index)));
            Ok(crops.collect::<Result<Vec<_>>>()?.concat())
        };
        let (training, test) = (cut(TEST_SCENES..TEST_SCENES + TRAINING_SCENES)?, cut(0..TEST_SCENES)?);

        progress.begin("Training the classifier", STEPS as u64);
        let mut random = fastrand::Rng::with_seed(1);
        let mut graph = untrained(&mut random)?;
        let mut optimiser = Optimiser::new(&graph);
        for step in 0..STEPS {
            let seeds = [(); STRIPS_PER_STEP].map(|()| random.u64(..));
            let passes = Differentiable::new(&graph, Graph::INPUT);
            let each: Vec<_> = seeds.into_par_iter().map(|seed| gradients(&graph, &passes, &training, seed)).collect();
            let mut sum = Gradients::new(&graph);
            each.into_iter().for_each(|gradients| sum.add(gradients));
            optimiser.step(&mut graph, &sum, |_| schedule(step as f64 / STEPS as f64));
            progress.advance(1)?;
        }

        let mut classifier = Self::new(graph);
        let (crops, truths): (Vec<_>, Vec<_>) = test.into_iter().unzip();
        let right = classifier
            .classify(&crops)
            .iter()
            .zip(&truths)
            .filter(|(guess, truth)| likeliest(guess) == **truth)
            .count();
        classifier.accuracy = right as f64 / truths.len() as f64;
        Ok(classifier)
    }

    fn new(mut graph: Graph) -> Self {
        let strips = Network::new(&graph);
        graph.conv_mut(FIRST_DENSE).expect("it is a convolution").window = Window::valid(5);
        let mut features = graph.clone();
        features.outputs = vec![POOLED];
        Self { sliding: Network::new(&graph), strips, features: Network::new(&features), graph, accuracy: 0.0 }
    }

    /// Classifies 14×14 crops, many at a time.
    pub fn classify(&self, crops: &[RgbImage]) -> Vec<Probabilities> {
        crops
            .chunks(STRIP)
            .flat_map(|strip| probabilities(&self.strips, side_by_side(&Vec::from_iter(strip))))
            .collect()
    }

    /// Classifies every window of an image of at least 14×14 in one pass, row by row, on this thread.
    pub fn slide(&self, image: &RgbImage) -> Vec<Probabilities> {
        probabilities(&self.sliding, side_by_side(&[image]))
    }

    /// Classifies a 14×14 crop as a textbook does: the pooled maps flattened, then three matrix products.
    pub fn classify_densely(&self, crop: &RgbImage) -> Probabilities {
        let mut values: Vec<f32> = self.features.run_batch(vec![side_by_side(&[crop])])[0][0].values().collect();
        for (_, layer) in self.graph.convs().filter(|(value, _)| *value >= FIRST_DENSE) {
            let mut sums: Vec<f32> = layer.parameters.bias.values().collect();
            for (value, weights) in values.iter().zip(layer.parameters.weights.pixels()) {
                sums.iter_mut().zip(weights).for_each(|(sum, weight)| *sum += value * weight);
            }
            let floor = if layer.activation == Activation::Relu { 0.0 } else { f32::MIN };
            values = sums.into_iter().map(|sum| sum.max(floor)).collect();
        }
        softmax(&values)
    }

    /// The input's shape and each layer's, for an image of at least 14×14.
    pub fn shapes(&self, size: PixelSize) -> Vec<Shape> {
        self.graph.shapes(size.height as usize, size.width as usize).unwrap_or_default()
    }

    /// The multiplications of one pass over an image of at least 14×14.
    pub fn multiplications(&self, size: PixelSize) -> usize {
        self.graph.multiplications(size.height as usize, size.width as usize).unwrap_or_default()
    }
}

/// A window of an image, squeezed to the classifier's input.
pub fn crop(image: &RgbImage, window: &Rect) -> RgbImage {
    imaging::resize_region(image, window, PixelSize::new(WINDOW, WINDOW), Resampling::Smooth)
}

pub fn likeliest(probabilities: &Probabilities) -> ClassIndex {
    (0..probabilities.len()).max_by(|&a, &b| probabilities[a].total_cmp(&probabilities[b])).unwrap_or(BACKGROUND)
}

/// The network for strips: its first dense layer steps from one crop to the next.
fn untrained(random: &mut fastrand::Rng) -> Result<Graph> {
    let mut conv =
        |window, inputs, outputs, activation| Layer::from(Conv::random(window, inputs, outputs, 1, activation, random));
    let layers = [
        conv(Window::valid(5), 3, 16, Activation::Relu),
        Layer::MaxPool(Window::valid(2).with_stride(2)),
        conv(Window::valid(5).with_stride((WINDOW / STRIDE) as usize), 16, 400, Activation::Relu),
        conv(Window::valid(1), 400, 400, Activation::Relu),
        conv(Window::valid(1), 400, 4, Activation::Identity),
    ];
    let mut graph = Graph::new(3);
    graph.outputs = vec![layers.into_iter().try_fold(Graph::INPUT, |input, layer| graph.push(layer, &[input]))?];
    Ok(graph)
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

/// Images of one size as a single input.
fn side_by_side(images: &[&RgbImage]) -> Tensor {
    let (width, height) = (images[0].width() as usize, images[0].height() as usize);
    Tensor::interleaved(Shape::new(height, width * images.len(), 3), |values| {
        for (index, row) in values.chunks_exact_mut(3 * width).enumerate() {
            let bytes = &images[index % images.len()].as_raw()[index / images.len() * row.len()..];
            row.iter_mut().zip(bytes).for_each(|(value, &byte)| *value = (f32::from(byte) - 128.0) / 64.0);
        }
    })
}

fn probabilities(network: &Network, input: Tensor) -> Vec<Probabilities> {
    network.run_batch(vec![input])[0][0].pixels().map(softmax).collect()
}

fn softmax(logits: &[f32]) -> Probabilities {
    let highest = logits.iter().copied().fold(f32::MIN, f32::max);
    let odds: Probabilities = std::array::from_fn(|class| (logits[class] - highest).exp());
    odds.map(|odd| odd / odds.iter().sum::<f32>())
}
