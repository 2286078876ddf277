//! A dense layer on every token.

use rayon::prelude::*;

use crate::nn::buffer::Buffer;
use crate::nn::kernels::{self, Finish, Gather, Matrix, Merge, Target, offsets, padded};
use crate::nn::{Activation, Tensor};

/// The most inputs of one product. With more, a band of tokens would not stay in a core's own cache.
const MOST_DEPTH: usize = 768;
/// The most tokens of one product.
const MOST_BAND: usize = 120;
/// Quick GELU is x·σ(1.702·x), which is SiLU of a scaled input.
const QUICK_GELU_SCALE: f32 = 1.702;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Nonlinearity {
    #[default]
    None,
    Gelu,
    QuickGelu,
}

pub struct Linear {
    inputs: usize,
    outputs: usize,
    /// A packed matrix for each run of [`MOST_DEPTH`] inputs.
    slabs: Vec<Buffer>,
    bias: Vec<f32>,
    nonlinearity: Nonlinearity,
}

impl Linear {
    /// `weights` has a row for each output, as PyTorch stores it.
    pub fn new(weights: &[f32], bias: &[f32], nonlinearity: Nonlinearity) -> Self {
        let (inputs, outputs, columns) = (weights.len() / bias.len(), bias.len(), padded(bias.len()));
        let factor = if nonlinearity == Nonlinearity::QuickGelu { QUICK_GELU_SCALE } else { 1.0 };
        let slab = |first: usize| {
            let depth = MOST_DEPTH.min(inputs - first);
            let (mut by_input, mut packed) = (Buffer::zeros(depth * columns), Buffer::lasting(depth * columns));
            kernels::transpose(&weights[first..], inputs, &mut by_input, columns, [outputs, depth]);
            kernels::scale(&mut by_input, factor);
            kernels::pack(&by_input, columns, &mut packed);
            packed
        };
        let bias = (0..columns).map(|output| bias.get(output).map_or(0.0, |bias| bias * factor)).collect();
        Self { inputs, outputs, slabs: (0..inputs).step_by(MOST_DEPTH).map(slab).collect(), bias, nonlinearity }
    }

    pub fn apply(&self, tokens: &Tensor) -> Tensor {
        let mut result = Tensor::stale(tokens.shape().with_channels(self.outputs));
        self.write(tokens, &mut result, Merge::Overwrite);
        result
    }

    /// Adds the result to `sum`. Only for a layer without a nonlinearity.
    pub fn add_to(&self, tokens: &Tensor, sum: &mut Tensor) {
        assert_eq!((self.nonlinearity, sum.shape()), (Nonlinearity::None, tokens.shape().with_channels(self.outputs)));
        self.write(tokens, sum, Merge::AddBeforeActivation);
    }

    fn write(&self, tokens: &Tensor, result: &mut Tensor, merge: Merge) {
        assert_eq!(tokens.shape().channels, self.inputs);
        let (band, columns) = (band_len(tokens.shape().pixels()), result.pitch());
        let bands =
            result.data_mut().par_chunks_mut(band * columns).zip(tokens.data().par_chunks(band * tokens.pitch()));
        bands.with_max_len(1).for_each(|(target, source)| {
            let len = target.len() / columns;
            let (rows, target_rows) = (offsets(len, tokens.pitch()), offsets(len, columns));
            for (index, slab) in self.slabs.iter().enumerate() {
                let mut finish = if index == 0 {
                    Finish { bias: Some(&self.bias), merge, ..Finish::default() }
                } else {
                    Finish::ACCUMULATE
                };
                if index + 1 == self.slabs.len() && self.nonlinearity == Nonlinearity::QuickGelu {
                    finish.activation = Activation::Silu;
                }
                let left = Gather {
                    data: &source[index * MOST_DEPTH..],
                    rows: &rows,
                    depth: &offsets(slab.len() / columns, 1),
                };
                let right = Matrix::Packed { data: slab, columns };
                kernels::multiply(left, right, Target { data: target, rows: &target_rows }, &finish);
            }
            match self.nonlinearity {
                Nonlinearity::None => {}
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
    tokens.div_ceil(bands).max(1).next_multiple_of(TILE_ROWS)
}
