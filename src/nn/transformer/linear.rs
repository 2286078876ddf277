//! A dense layer on every token.

use rayon::prelude::*;

use super::packed::{Packed, Precision};
use crate::nn::buffer::Buffer;
use crate::nn::kernels::{self, Sums, padded};
use crate::nn::{Activation, Tensor};

/// The most inputs of one product. With more, a band of tokens would not stay in a core's own cache.
const MOST_DEPTH: usize = 768;
/// The most tokens of one product.
const MOST_BAND: usize = 180;
/// With fewer tokens than this for each thread, the threads would only wait for the weights.
const LEAST_BAND: usize = 48;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Nonlinearity {
    #[default]
    None,
    Relu,
    Gelu,
    QuickGelu,
}

pub struct Linear {
    inputs: usize,
    outputs: usize,
    /// A matrix for each run of [`MOST_DEPTH`] inputs.
    slabs: Vec<Packed>,
    bias: Vec<f32>,
    nonlinearity: Nonlinearity,
}

impl Linear {
    /// `weights` has a row for each output, as PyTorch stores it.
    pub fn new(weights: &[f32], bias: &[f32], nonlinearity: Nonlinearity, precision: Precision) -> Self {
        let (inputs, outputs, columns) = (weights.len() / bias.len(), bias.len(), padded(bias.len()));
        let slab = |first: usize| {
            let depth = MOST_DEPTH.min(inputs - first);
            let mut by_input = Buffer::zeros(depth * columns);
            kernels::transpose(&weights[first..], inputs, &mut by_input, columns, [outputs, depth]);
            Packed::new(&by_input, columns, precision, Buffer::lasting)
        };
        let bias = (0..columns).map(|output| bias.get(output).copied().unwrap_or(0.0)).collect();
        Self { inputs, outputs, slabs: (0..inputs).step_by(MOST_DEPTH).map(slab).collect(), bias, nonlinearity }
    }

    pub fn outputs(&self) -> usize {
        self.outputs
    }

    pub fn apply(&self, tokens: &Tensor) -> Tensor {
        let mut result = Tensor::stale(tokens.shape().with_channels(self.outputs));
        self.write(tokens, &mut result, false);
        result
    }

    /// Adds the result to `sum`, before any nonlinearity.
    pub fn add_to(&self, tokens: &Tensor, sum: &mut Tensor) {
        assert_eq!(sum.shape(), tokens.shape().with_channels(self.outputs));
        self.write(tokens, sum, true);
    }

    fn write(&self, tokens: &Tensor, result: &mut Tensor, is_added: bool) {
        assert_eq!(tokens.shape().channels, self.inputs);
        let (band, columns) = (band_len(tokens.shape().pixels()), result.pitch());
        let bands =
            result.data_mut().par_chunks_mut(band * columns).zip(tokens.data().par_chunks(band * tokens.pitch()));
        bands.with_max_len(1).for_each(|(target, source)| self.write_band(source, target, is_added));
    }

    /// The result for a band of tokens, on this thread.
    pub(super) fn band(&self, tokens: &[f32]) -> Buffer {
        let mut result = Buffer::stale(tokens.len() / padded(self.inputs) * self.bias.len());
        self.write_band(tokens, &mut result, false);
        result
    }

    pub(super) fn write_band(&self, tokens: &[f32], target: &mut [f32], is_added: bool) {
        for (index, slab) in self.slabs.iter().enumerate() {
            let sums = Sums { target, bias: (index == 0).then_some(&self.bias), is_added: is_added || index > 0 };
            slab.multiply(&tokens[index * MOST_DEPTH..], padded(self.inputs), sums);
        }
        match self.nonlinearity {
            Nonlinearity::None => {}
            Nonlinearity::Relu => kernels::activate(Activation::Relu, target),
            Nonlinearity::Gelu => kernels::gelu(target),
            Nonlinearity::QuickGelu => kernels::quick_gelu(target),
        }
    }
}

/// As long as the cache allows, in whole tiles, and such that every thread gets about as many tokens.
pub(super) fn band_len(tokens: usize) -> usize {
    const TILE_ROWS: usize = 6;
    let bands = tokens.div_ceil(MOST_BAND).max(1).next_multiple_of(rayon::current_num_threads());
    tokens.div_ceil(bands).max(LEAST_BAND).next_multiple_of(TILE_ROWS)
}
