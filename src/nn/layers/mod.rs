//! A file per layer, its backward pass beside its forward one.

mod activation;
mod average;
mod channels;
mod conv;
mod foreign;
mod max_pool;
mod multiply;
mod upsample;

pub use activation::Activation;
pub use conv::{Chain, Conv, Parameters, PreparedConv, Purpose, RoundedConv};
pub use foreign::Foreign;

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::{Shape, Tensor, Window};

/// One operation of a [`Graph`](super::Graph).
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Layer {
    Conv(Conv),
    Activation(Activation),
    MaxPool(Window),
    /// The mean of each channel, as one pixel.
    GlobalAverage,
    /// Repeats each pixel this many times along both axes.
    Upsample(usize),
    Add,
    /// Multiplies by a tensor of the same shape, or every pixel by a single one.
    Multiply,
    /// Joins the inputs' channels.
    Concat,
    /// Takes a run of channels.
    Slice {
        start: usize,
        channels: usize,
    },
    /// Darknet's way of trading pixels for channels, with this stride.
    Reorg(usize),
    #[serde(skip)]
    Foreign(Foreign),
}

impl From<Conv> for Layer {
    fn from(conv: Conv) -> Self {
        Self::Conv(conv)
    }
}

impl Layer {
    /// A short name for the kind of layer.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Conv(conv) if conv.is_depthwise() => "depthwise convolution",
            Self::Conv(_) => "convolution",
            Self::Activation(_) => "activation",
            Self::MaxPool(_) => "max pooling",
            Self::GlobalAverage => "global average",
            Self::Upsample(_) => "upsampling",
            Self::Add => "sum",
            Self::Multiply => "product",
            Self::Concat => "concatenation",
            Self::Slice { .. } => "channel slice",
            Self::Reorg(_) => "reorg",
            Self::Foreign(_) => "foreign step",
        }
    }

    /// The output's channels, or `None` if the layer cannot take inputs with these.
    pub(super) fn output_channels(&self, inputs: &[usize]) -> Option<usize> {
        let is_factor = |factor: &usize| (1..=Window::LIMIT).contains(factor);
        match (self, inputs) {
            (Self::Conv(conv), &[channels]) if conv.is_sound() && conv.inputs == channels => Some(conv.outputs),
            (Self::Activation(activation), &[channels]) if activation.is_sound() => Some(channels),
            (Self::MaxPool(window), &[channels]) if max_pool::is_sound(window) => Some(channels),
            (Self::GlobalAverage, &[channels]) => Some(channels),
            (Self::Upsample(factor), &[channels]) if is_factor(factor) => Some(channels),
            (Self::Add | Self::Multiply, &[channels, other]) if channels == other => Some(channels),
            (Self::Foreign(foreign), [_, ..]) => Some(foreign.output.channels),
            (Self::Concat, [_, ..]) => Some(inputs.iter().sum()),
            (Self::Slice { start, channels }, &[all]) if start.saturating_add(*channels) <= all => Some(*channels),
            (Self::Reorg(stride), &[channels]) if is_factor(stride) && channels.is_multiple_of(stride * stride) => {
                Some(channels * stride * stride)
            }
            _ => None,
        }
    }

    /// The output's shape, or `None` if the inputs' sizes do not suit the layer.
    pub(super) fn output_shape(&self, inputs: &[Shape], channels: usize) -> Option<Shape> {
        let Shape { height, width, .. } = inputs[0];
        let is_same_size = inputs.iter().all(|input| (input.height, input.width) == (height, width));
        let shape = match self {
            Self::Conv(Conv { window, .. }) | Self::MaxPool(window) => window.output_shape(inputs[0], channels),
            Self::GlobalAverage => Shape::new(1, 1, channels),
            Self::Upsample(factor) => Shape::new(height * factor, width * factor, channels),
            Self::Reorg(stride) if height % stride + width % stride > 0 => return None,
            Self::Reorg(stride) => Shape::new(height / stride, width / stride, channels),
            Self::Foreign(foreign) => foreign.output,
            Self::Multiply if inputs[1].pixels() == 1 => inputs[0],
            _ if is_same_size => Shape::new(height, width, channels),
            _ => return None,
        };
        (shape.pixels() > 0).then_some(shape)
    }

    /// Runs a layer that has no weights, in place where it owns its first input.
    pub(super) fn forward(&self, input: Cow<'_, Tensor>, others: &[&Tensor]) -> Tensor {
        match self {
            Self::Conv(_) => unreachable!("convolutions run in their prepared form"),
            Self::Activation(activation) => activation.forward(input.into_owned()),
            Self::MaxPool(window) => max_pool::forward(window, &input),
            Self::GlobalAverage => average::forward(&input),
            Self::Upsample(factor) => upsample::forward(*factor, &input),
            Self::Add => {
                let mut sum = input.into_owned();
                sum.add(others[0]);
                sum
            }
            Self::Multiply => multiply::forward(input.into_owned(), others[0]),
            Self::Concat => channels::concat(&[&[&*input], others].concat()),
            Self::Slice { start, channels } => channels::slice(&input, *start, *channels),
            Self::Reorg(stride) => channels::reorg(*stride, &input),
            Self::Foreign(_) => unreachable!("the network runs foreign steps, as they can fail"),
        }
    }

    /// The gradient of each input of a layer that has no weights, from that of its output.
    pub(super) fn backward(&self, inputs: &[&Tensor], output: &Tensor, gradient: Tensor) -> Vec<Tensor> {
        let input = inputs[0];
        match self {
            Self::Conv(_) => unreachable!("convolutions run in their prepared form"),
            Self::Activation(activation) => vec![activation.backward(input, gradient)],
            Self::MaxPool(window) => vec![max_pool::backward(window, input, output, &gradient)],
            Self::GlobalAverage => vec![average::backward(input.shape(), &gradient)],
            Self::Upsample(factor) => vec![upsample::backward(*factor, input.shape(), &gradient)],
            Self::Add => vec![gradient.clone(), gradient],
            Self::Multiply => multiply::backward(input, inputs[1], gradient).into(),
            Self::Concat => channels::concat_backward(inputs, &gradient),
            Self::Slice { start, .. } => vec![channels::slice_backward(input.shape(), *start, &gradient)],
            Self::Reorg(stride) => vec![channels::reorg_backward(*stride, input.shape(), &gradient)],
            Self::Foreign(_) => Vec::new(),
        }
    }
}
