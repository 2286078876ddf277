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
            kernels::normalise_rows(from, to, [&self.scale, &self.shift], self.epsilon);
        });
        normalised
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

    /// All that follows the attention itself.
    pub fn finish(&self, attended: &Tensor, tokens: &mut Tensor) {
        self.attention_output.add_to(attended, tokens);
        self.narrow.add_to(&self.widen.apply(&self.dense_norm.apply(tokens)), tokens);
    }
}
