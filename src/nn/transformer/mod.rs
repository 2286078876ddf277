//! Transformer layers, for inference. A token is a pixel of a [`Tensor`], and each row of the tensor is one sequence.

mod attention;
mod linear;
mod packed;
mod windows;

pub use attention::{Sight, attend};
pub use linear::{Linear, Nonlinearity};
pub use packed::Precision;
pub use windows::{map_windows, pooled};

use rayon::prelude::*;

use super::buffer::Buffer;
use super::{Tensor, kernels};

/// Tokens that a thread normalises in one go.
const NORM_BAND: usize = 64;

/// Layer normalisation. Its width is a multiple of 16.
pub struct LayerNorm {
    pub scale: Vec<f32>,
    pub shift: Vec<f32>,
    pub epsilon: f32,
}

impl LayerNorm {
    pub fn apply(&self, tokens: &Tensor) -> Tensor {
        assert_eq!([tokens.shape().channels, tokens.pitch(), self.shift.len()], [self.scale.len(); 3]);
        let (mut normalised, band) = (Tensor::stale(tokens.shape()), NORM_BAND * tokens.pitch());
        normalised.data_mut().par_chunks_mut(band).zip(tokens.data().par_chunks(band)).for_each(|(to, from)| {
            self.write_band(from, to);
        });
        normalised
    }

    fn write_band(&self, tokens: &[f32], target: &mut [f32]) {
        kernels::normalise_rows(tokens, target, [&self.scale, &self.shift], self.epsilon);
    }
}

/// x·Φ(x) of every value.
pub fn gelu(mut tokens: Tensor) -> Tensor {
    kernels::gelu(tokens.data_mut());
    tokens
}

/// Self-attention and then two dense layers, each with a norm before it and a shortcut around it.
pub struct Block {
    pub attention_norm: LayerNorm,
    /// They make the queries, keys and values.
    pub projections: [Linear; 3],
    pub heads: usize,
    pub sight: Sight,
    /// That of the attention.
    pub precision: Precision,
    pub attention_output: Linear,
    pub dense_norm: LayerNorm,
    pub widen: Linear,
    pub narrow: Linear,
}

impl Block {
    pub fn apply(&self, tokens: &mut Tensor) {
        let normalised = self.attention_norm.apply(tokens);
        let [queries, keys, values] = self.projections.each_ref().map(|projection| projection.apply(&normalised));
        self.finish(&attend([&queries, &keys, &values], self.heads, self.sight, self.precision), tokens);
    }

    /// All that follows the attention itself. A band of tokens goes through all of it while it is in the cache.
    pub fn finish(&self, attended: &Tensor, tokens: &mut Tensor) {
        assert_eq!(attended.shape(), tokens.shape());
        let band = linear::band_len(tokens.shape().pixels()) * tokens.pitch();
        let bands = tokens.data_mut().par_chunks_mut(band).zip(attended.data().par_chunks(band));
        bands.with_max_len(1).for_each(|(tokens, attended)| {
            self.attention_output.write_band(attended, tokens, true);
            let mut normalised = Buffer::stale(tokens.len());
            self.dense_norm.write_band(tokens, &mut normalised);
            self.narrow.write_band(&self.widen.band(&normalised), tokens, true);
        });
    }
}
