//! Every layer written the plain way, in f64, to judge the fast ones.

use lookonce::nn::{Activation, Conv, Graph, Layer, Shape, Tensor, Window};

pub const ACTIVATIONS: [Activation; 10] = [
    Activation::Identity,
    Activation::Relu,
    Activation::Leaky(0.1),
    Activation::Relu6,
    Activation::Sigmoid,
    Activation::Tanh,
    Activation::Silu,
    Activation::Mish,
    Activation::HardSigmoid,
    Activation::HardSwish,
];

#[derive(Clone)]
pub struct Plain {
    pub shape: Shape,
    pub values: Vec<f64>,
}

impl Plain {
    fn from_fn(shape: Shape, value: impl Fn(usize, usize, usize) -> f64) -> Self {
        let Shape { width, channels, .. } = shape;
        let values =
            (0..shape.pixels() * channels).map(|i| value(i / channels / width, i / channels % width, i % channels));
        Self { shape, values: values.collect() }
    }

    fn at(&self, y: usize, x: usize, channel: usize) -> f64 {
        self.values[(y * self.shape.width + x) * self.shape.channels + channel]
    }

    /// Each tap of the window at (y, x) that falls inside, with its position.
    fn taps(&self, window: &Window, y: usize, x: usize) -> impl Iterator<Item = (usize, usize, usize)> {
        let place = move |axis: usize, at: usize, tap: usize, len: usize| {
            let padded = at * window.stride[axis] + tap * window.dilation[axis];
            padded.checked_sub(window.padding_before[axis]).filter(|&place| place < len)
        };
        (0..window.taps()).filter_map(move |tap| {
            let (row, column) = (tap / window.size[1], tap % window.size[1]);
            Some((tap, place(0, y, row, self.shape.height)?, place(1, x, column, self.shape.width)?))
        })
    }
}

fn activate(activation: Activation, x: f64) -> f64 {
    match activation {
        Activation::Identity => x,
        Activation::Relu => x.max(0.0),
        Activation::Leaky(slope) => x.max(0.0) + x.min(0.0) * f64::from(slope),
        Activation::Relu6 => x.clamp(0.0, 6.0),
        Activation::Sigmoid => 1.0 / (1.0 + (-x).exp()),
        Activation::Tanh => x.tanh(),
        Activation::Silu => x / (1.0 + (-x).exp()),
        Activation::Mish => x * x.exp().ln_1p().tanh(),
        Activation::HardSigmoid => (x + 3.0).clamp(0.0, 6.0) / 6.0,
        Activation::HardSwish => x * (x + 3.0).clamp(0.0, 6.0) / 6.0,
    }
}

fn convolve(conv: &Conv, input: &Plain, y: usize, x: usize, output: usize) -> f64 {
    let per_group = conv.inputs / conv.groups;
    let first = output / (conv.outputs / conv.groups) * per_group;
    let mut sum = f64::from(conv.parameters.bias.pixel(0, 0)[output]);
    for (tap, y, x) in input.taps(&conv.window, y, x) {
        for channel in 0..per_group {
            sum += input.at(y, x, first + channel) * f64::from(conv.parameters.weights.pixel(tap, channel)[output]);
        }
    }
    activate(conv.activation, sum)
}

/// Darknet's loops, over planar arrays.
fn reorg(stride: usize, input: &Plain) -> Vec<f64> {
    let Shape { height, width, channels } = input.shape;
    let planar = |i: usize| input.at(i / width % height, i % width, i / (width * height));
    let planes = channels / (stride * stride);
    let mut output = Vec::new();
    for channel in 0..channels {
        for y in 0..height {
            for x in 0..width {
                let (row, column) = (y * stride + channel / planes / stride, x * stride + channel / planes % stride);
                output.push(planar(column + width * stride * (row + height * stride * (channel % planes))));
            }
        }
    }
    output
}

pub fn run(graph: &Graph, input: &Tensor) -> Vec<Plain> {
    let shapes = graph.shapes(input.shape().height, input.shape().width).unwrap();
    let mut values = vec![Plain { shape: input.shape(), values: input.values().map(f64::from).collect() }];
    for (node, &shape) in graph.nodes().iter().zip(&shapes[1..]) {
        let (first, last) = (&values[node.inputs[0]], &values[*node.inputs.last().unwrap()]);
        let reorganised = if let Layer::Reorg(stride) = node.layer { reorg(stride, first) } else { Vec::new() };
        values.push(Plain::from_fn(shape, |y, x, channel| match &node.layer {
            Layer::Conv(conv) => convolve(conv, first, y, x, channel),
            Layer::Activation(activation) => activate(*activation, first.at(y, x, channel)),
            Layer::MaxPool(window) => {
                first.taps(window, y, x).map(|(_, y, x)| first.at(y, x, channel)).fold(f64::MIN, f64::max)
            }
            Layer::GlobalAverage => {
                first.values[channel..].iter().step_by(shape.channels).sum::<f64>() / first.shape.pixels() as f64
            }
            Layer::Upsample(factor) => first.at(y / factor, x / factor, channel),
            Layer::Add => first.at(y, x, channel) + last.at(y, x, channel),
            Layer::Multiply => first.at(y, x, channel) * last.at(y % last.shape.height, x % last.shape.width, channel),
            Layer::Concat => {
                let parts = node.inputs.iter().map(|&input| &values[input]);
                parts.flat_map(|part| (0..part.shape.channels).map(|c| part.at(y, x, c))).nth(channel).unwrap()
            }
            Layer::Slice { start, .. } => first.at(y, x, start + channel),
            Layer::Reorg(_) => reorganised[(channel * shape.height + y) * shape.width + x],
            Layer::Foreign(_) => unreachable!(),
        }));
    }
    graph.outputs.iter().map(|&output| values[output].clone()).collect()
}

pub fn random_tensor(shape: Shape, random: &mut fastrand::Rng) -> Tensor {
    Tensor::from_fn(shape, |_, _, _| random.f32() * 4.0 - 2.0)
}

/// Builds random graphs for the tests.
pub struct Builder {
    pub graph: Graph,
    pub random: fastrand::Rng,
}

impl Builder {
    pub fn new(channels: usize, seed: u64) -> Self {
        Self { graph: Graph::new(channels), random: fastrand::Rng::with_seed(seed) }
    }

    pub fn conv(
        &mut self,
        input: usize,
        window: Window,
        outputs: usize,
        groups: usize,
        activation: Activation,
    ) -> usize {
        let mut conv = Conv::random(window, self.graph.channels(input), outputs, groups, activation, &mut self.random);
        conv.parameters.bias = random_tensor(conv.parameters.bias.shape(), &mut self.random);
        self.push(conv.into(), &[input])
    }

    pub fn push(&mut self, layer: Layer, inputs: &[usize]) -> usize {
        let value = self.graph.push(layer, inputs).unwrap();
        self.graph.outputs = vec![value];
        value
    }

    /// Every kind of layer, in the arrangements that real networks have. Needs an even input size.
    pub fn of_every_layer(seed: u64) -> Self {
        let mut b = Self::new(3, seed);
        let stem = b.conv(0, Window::same(3), 16, 1, Activation::Leaky(0.1));
        let stem = b.push(Layer::MaxPool(Window::valid(2).with_stride(2)), &[stem]);
        let wide = b.conv(stem, Window::valid(1), 40, 1, Activation::HardSwish);
        let wide = b.conv(wide, Window::same(5), 40, 40, Activation::Relu);
        let narrow = b.conv(wide, Window::valid(1), 16, 1, Activation::Identity);
        let block = b.push(Layer::Add, &[stem, narrow]);
        let branch = b.conv(block, Window::same(3), 16, 1, Activation::Identity);
        let branch = b.push(Layer::Add, &[branch, block]);
        let branch = b.push(Layer::Activation(Activation::Silu), &[branch]);
        let late = b.conv(branch, Window::same(3), 16, 1, Activation::Mish);
        let branch = b.push(Layer::Add, &[late, branch]);
        let gate = b.push(Layer::GlobalAverage, &[branch]);
        let gate = b.conv(gate, Window::valid(1), 16, 1, Activation::HardSigmoid);
        let gated = b.push(Layer::Multiply, &[branch, gate]);
        let squared = b.push(Layer::Multiply, &[gated, gated]);
        let large = b.push(Layer::Upsample(2), &[squared]);
        let large = b.push(Layer::Slice { start: 3, channels: 8 }, &[large]);
        let strided = b.conv(large, Window::same(3).with_stride(2), 8, 8, Activation::Tanh);
        let moved = b.push(Layer::Reorg(2), &[large]);
        let pooled = b.push(Layer::MaxPool(Window::same(3)), &[strided]);
        let joined = b.push(Layer::Concat, &[pooled, moved, stem]);
        let head = b.conv(joined, Window::same(3).with_stride(2), 6, 2, Activation::Identity);
        b.graph.outputs = vec![head, block];
        b
    }
}
