//! Convolution, with its bias, folded batch norm and activation.

mod backward;
mod bands;
mod chain;
mod mosaic;
mod prepared;
mod rounded;
mod winograd;

pub use chain::Chain;
pub use prepared::{PreparedConv, Purpose};
pub use rounded::RoundedConv;

use serde::{Deserialize, Serialize};

use crate::nn::{Activation, Shape, Tensor, Window, kernels};

/// A convolution of any size, stride and grouping.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Conv {
    pub window: Window,
    pub inputs: usize,
    pub outputs: usize,
    pub groups: usize,
    pub activation: Activation,
    #[serde(skip)]
    pub parameters: Parameters,
}

/// What a convolution learns, or anything of the same shape, such as a gradient.
#[derive(Clone, Debug, Default)]
pub struct Parameters {
    /// Taps × input channels of a group × output channels.
    pub weights: Tensor,
    /// 1 × 1 × output channels.
    pub bias: Tensor,
}

impl Parameters {
    pub fn zeros_like(&self) -> Self {
        Self { weights: Tensor::zeros(self.weights.shape()), bias: Tensor::zeros(self.bias.shape()) }
    }

    pub fn add(&mut self, other: &Self) {
        self.weights.add(&other.weights);
        self.bias.add(&other.bias);
    }
}

impl Conv {
    /// A convolution with no bias and He's initial weights.
    pub fn random(
        window: Window,
        inputs: usize,
        outputs: usize,
        groups: usize,
        activation: Activation,
        random: &mut fastrand::Rng,
    ) -> Self {
        let mut conv = Self { window, inputs, outputs, groups, activation, parameters: Parameters::default() };
        let gain = if activation == Activation::Identity { 1.0 } else { 2.0 };
        let bound = (3.0 * gain / conv.fan_in() as f32).sqrt();
        let weights = Tensor::from_fn(conv.weights_shape(), |_, _, _| (random.f32() * 2.0 - 1.0) * bound);
        conv.parameters = Parameters { weights, bias: Tensor::zeros(Shape::new(1, 1, outputs)) };
        conv
    }

    /// A convolution from weights ordered as files have them: output channel, input channel, y, x.
    ///
    /// `None` if the numbers do not agree with each other.
    pub fn from_planar(window: Window, inputs: usize, groups: usize, weights: &[f32], bias: &[f32]) -> Option<Self> {
        let (outputs, activation) = (bias.len(), Activation::Identity);
        let mut conv = Self { window, inputs, outputs, groups, activation, parameters: Parameters::default() };
        if !conv.has_sound_extent() || conv.fan_in().checked_mul(outputs) != Some(weights.len()) {
            return None;
        }
        let (fan_in, taps) = (conv.fan_in(), window.taps());
        let mut reordered = Tensor::lasting(conv.weights_shape());
        // One input channel at a time reads whole cache lines and writes only `taps` rows.
        for input in 0..inputs / groups {
            for tap in 0..taps {
                let sources = weights[input * taps + tap..].iter().step_by(fan_in);
                for (to, from) in reordered.pixel_mut(tap, input).iter_mut().zip(sources) {
                    *to = *from;
                }
            }
        }
        let bias = Tensor::from_fn(Shape::new(1, 1, outputs), |_, _, output| bias[output]);
        conv.parameters = Parameters { weights: reordered, bias };
        Some(conv)
    }

    /// The extent of [`Self::planar_weights`].
    pub fn planar_shape(&self) -> [usize; 4] {
        [self.outputs, self.inputs / self.groups, self.window.size[0], self.window.size[1]]
    }

    /// The weights in the order that [`Self::from_planar`] takes.
    pub fn planar_weights(&self) -> Vec<f32> {
        let Shape { height: taps, width: inputs, channels: outputs } = self.weights_shape();
        let weight =
            |index: usize| self.parameters.weights.pixel(index % taps, index / taps % inputs)[index / (taps * inputs)];
        (0..outputs * inputs * taps).map(weight).collect()
    }

    /// Folds in a batch norm that follows the convolution. Each slice has a value per output channel.
    pub fn fold_batch_norm(&mut self, [scale, shift, mean, variance]: [&[f32]; 4], epsilon: f32) {
        let factors = Tensor::from_fn(self.parameters.bias.shape(), |_, _, output| {
            scale[output] / (variance[output] + epsilon).sqrt()
        });
        kernels::multiply_rows(self.parameters.weights.data_mut(), factors.data());
        for (output, bias) in self.parameters.bias.pixel_mut(0, 0).iter_mut().enumerate() {
            *bias = (*bias - mean[output]) * factors.data()[output] + shift[output];
        }
    }

    pub fn with_activation(self, activation: Activation) -> Self {
        Self { activation, ..self }
    }

    /// How many weights one output value uses.
    pub fn fan_in(&self) -> usize {
        self.window.taps() * (self.inputs / self.groups)
    }

    pub fn is_depthwise(&self) -> bool {
        self.groups > 1 && self.groups == self.inputs && self.groups == self.outputs
    }

    pub(in crate::nn) fn is_pointwise(&self) -> bool {
        self.window == Window::valid(1) && self.groups == 1
    }

    pub(super) fn is_sound(&self) -> bool {
        self.has_sound_extent()
            && self.activation.is_sound()
            && self.parameters.weights.shape() == self.weights_shape()
            && self.parameters.bias.shape() == Shape::new(1, 1, self.outputs)
    }

    fn has_sound_extent(&self) -> bool {
        let divides = |channels: usize| {
            (1..=crate::nn::Graph::MOST_CHANNELS).contains(&channels) && channels.is_multiple_of(self.groups)
        };
        self.window.is_sound() && divides(self.inputs) && divides(self.outputs)
    }

    fn weights_shape(&self) -> Shape {
        Shape::new(self.window.taps(), self.inputs / self.groups, self.outputs)
    }
}
