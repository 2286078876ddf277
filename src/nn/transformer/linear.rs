//! A dense layer on every token.

use rayon::prelude::*;

use super::packed::{Packed, Precision};
use crate::nn::buffer::Buffer;
use crate::nn::kernels::{self, Finish, Merge, padded};
use crate::nn::{Activation, Tensor};

/// The most inputs of one product. With more, a band of tokens would not stay in a core's own cache.
const MOST_DEPTH: usize = 768;
/// The most tokens of one product.
const MOST_BAND: usize = 120;
/// With fewer tokens than this for each thread, the threads would only wait for the weights.
const LEAST_BAND: usize = 48;
/// Quick GELU is x·σ(1.702·x), which is SiLU of a scaled input.
const QUICK_GELU_SCALE: f32 = 1.702;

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
        let factor = if nonlinearity == Nonlinearity::QuickGelu { QUICK_GELU_SCALE } else { 1.0 };
        let slab = |first: usize| {
            let depth = MOST_DEPTH.min(inputs - first);
            let mut by_input = Buffer::zeros(depth * columns);
            kernels::transpose(&weights[first..], inputs, &mut by_input, columns, [outputs, depth]);
            kernels::scale(&mut by_input, factor);
            Packed::new(&by_input, columns, precision, Buffer::lasting)
        };
        let bias = (0..columns).map(|output| bias.get(output).map_or(0.0, |bias| bias * factor)).collect();
        Self { inputs, outputs, slabs: (0..inputs).step_by(MOST_DEPTH).map(slab).collect(), bias, nonlinearity }
    }

    pub fn outputs(&self) -> usize {
        self.outputs
    }

    pub fn apply(&self, tokens: &Tensor) -> Tensor {
        let mut result = Tensor::stale(tokens.shape().with_channels(self.outputs));
        self.write(tokens, &mut result, Merge::Overwrite);
        result
    }

    /// Adds the result to `sum`, before any nonlinearity, which must not be quick GELU.
    pub fn add_to(&self, tokens: &Tensor, sum: &mut Tensor) {
        assert!(
            self.nonlinearity != Nonlinearity::QuickGelu && sum.shape() == tokens.shape().with_channels(self.outputs)
        );
        self.write(tokens, sum, Merge::AddBeforeActivation);
    }

    fn write(&self, tokens: &Tensor, result: &mut Tensor, merge: Merge) {
        assert_eq!(tokens.shape().channels, self.inputs);
        let (band, columns) = (band_len(tokens.shape().pixels()), result.pitch());
        let bands =
            result.data_mut().par_chunks_mut(band * columns).zip(tokens.data().par_chunks(band * tokens.pitch()));
        bands.with_max_len(1).for_each(|(target, source)| {
            for (index, slab) in self.slabs.iter().enumerate() {
                let mut finish = if index == 0 {
                    Finish { bias: Some(&self.bias), merge, ..Finish::default() }
                } else {
                    Finish::ACCUMULATE
                };
                if index + 1 == self.slabs.len() {
                    finish.activation = match self.nonlinearity {
                        Nonlinearity::Relu => Activation::Relu,
                        Nonlinearity::QuickGelu => Activation::Silu,
                        Nonlinearity::None | Nonlinearity::Gelu => Activation::Identity,
                    };
                }
                slab.multiply(&source[index * MOST_DEPTH..], tokens.pitch(), target, &finish);
            }
            match self.nonlinearity {
                Nonlinearity::None | Nonlinearity::Relu => {}
                Nonlinearity::Gelu => kernels::gelu(target),
                Nonlinearity::QuickGelu => kernels::scale(target, QUICK_GELU_SCALE.recip()),
            }
        });
    }
}

/// As long as the cache allows, in whole tiles, and such that every thread gets about as many tokens.
fn band_len(tokens: usize) -> usize {
    const TILE_ROWS: usize = 6;
    let bands = tokens.div_ceil(MOST_BAND).max(1).next_multiple_of(rayon::current_num_threads());
    tokens.div_ceil(bands).max(LEAST_BAND).next_multiple_of(TILE_ROWS)
}
