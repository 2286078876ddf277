use serde::{Deserialize, Serialize};

use crate::nn::{Tensor, kernels};

/// A function applied to each value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Activation {
    #[default]
    Identity,
    Relu,
    /// With this slope, from 0 to 1, below zero.
    Leaky(f32),
    Relu6,
    Sigmoid,
    Tanh,
    Silu,
    Mish,
    /// x / 6 + ½, kept between 0 and 1.
    HardSigmoid,
    HardSwish,
}

impl Activation {
    pub(super) fn is_sound(self) -> bool {
        !matches!(self, Self::Leaky(slope) if !(0.0..=1.0).contains(&slope))
    }

    /// Whether it keeps order and sign, so that it commutes with max pooling and its output tells its slope.
    pub(in crate::nn) fn is_rectifier(self) -> bool {
        matches!(self, Self::Identity | Self::Relu | Self::Leaky(_))
    }

    pub(in crate::nn) fn forward(self, mut tensor: Tensor) -> Tensor {
        kernels::activate(self, tensor.data_mut());
        tensor
    }

    pub(in crate::nn) fn backward(self, input: &Tensor, mut gradient: Tensor) -> Tensor {
        kernels::multiply_by_slope(self, input.data(), gradient.data_mut());
        gradient
    }
}
