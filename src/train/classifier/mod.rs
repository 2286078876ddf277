//! The textbook's window classifier: 14×14×3 in, three classes and the background out.
//!
//! Its layers are a 5×5 convolution of 16 filters, 2×2 max pooling, and dense layers of 400, 400 and 4. The dense
//! layers are held as the convolutions that they equal, so the same weights also take a larger image in one pass.

mod learning;
mod stored;

use std::sync::LazyLock;

use image::RgbImage;

use crate::Result;
use crate::dataset::ClassIndex;
use crate::geometry::{PixelSize, Rect};
use crate::imaging::{self, Resampling};
use crate::nn::{Activation, Conv, Graph, Layer, Network, Shape, Tensor, ValueId, Window};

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
/// Crops pass through the network side by side in strips, so that they share each read of the dense weights.
const STRIP: usize = 64;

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
    /// The one that the program carries. `docs/teaching.md` has the command that remakes it.
    pub fn builtin() -> &'static Self {
        static BUILTIN: LazyLock<Classifier> = LazyLock::new(|| {
            Classifier::from_bytes(include_bytes!("../../../assets/window-classifier.safetensors"))
                .expect("the embedded file is sound")
        });
        &BUILTIN
    }

    fn new(mut graph: Graph, accuracy: f64) -> Self {
        let strips = Network::new(&graph);
        graph.conv_mut(FIRST_DENSE).expect("it is a convolution").window = Window::valid(5);
        let mut features = graph.clone();
        features.outputs = vec![POOLED];
        Self { sliding: Network::new(&graph), strips, features: Network::new(&features), graph, accuracy }
    }

    /// Classifies 14×14 crops, many at a time.
    pub fn classify(&self, crops: &[RgbImage]) -> Vec<Probabilities> {
        let strips = crops.chunks(STRIP).map(|strip| side_by_side(&Vec::from_iter(strip)));
        strips.flat_map(|strip| probabilities(&self.strips, strip)).collect()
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
                for (sum, weight) in sums.iter_mut().zip(weights) {
                    *sum += value * weight;
                }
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

/// Images of one size as a single input.
fn side_by_side(images: &[&RgbImage]) -> Tensor {
    let (width, height) = (images[0].width() as usize, images[0].height() as usize);
    Tensor::interleaved(Shape::new(height, width * images.len(), 3), |values| {
        for (index, row) in values.chunks_exact_mut(3 * width).enumerate() {
            let bytes = &images[index % images.len()].as_raw()[index / images.len() * row.len()..];
            for (value, &byte) in row.iter_mut().zip(bytes) {
                *value = (f32::from(byte) - 128.0) / 64.0;
            }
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
