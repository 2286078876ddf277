//! From the backbone's stages to what the decoder takes.

use rayon::prelude::*;

use super::PRECISION;
use super::config::STAGES;
use crate::Result;
use crate::nn::transformer::{Linear, Nonlinearity};
use crate::nn::{Shape, Tensor, add_scaled, dot};
use crate::pretrained::layers::Layers;

/// What SAM sees in a picture.
pub struct Features {
    pub(super) tokens: Tensor,
    /// At twice and four times the resolution, with a row for each row of tokens, in the order of [`nested_place`].
    pub(super) details: [Tensor; 2],
}

pub struct Neck {
    laterals: [Linear; STAGES],
    /// It tells the decoder that the picture is not a frame of a video.
    no_memory: Vec<f32>,
}

impl Neck {
    pub fn new(layers: Layers, widths: [usize; STAGES]) -> Result<Self> {
        let name = |stage: usize| format!("vision_encoder.neck.convs.{}", STAGES - 1 - stage);
        let lateral = |stage: usize| layers.linear(&name(stage), [widths[stage], layers.width], Nonlinearity::None);
        // Two layers with nothing between them are one, and a much smaller one.
        let narrowed = |stage: usize, outputs: usize| -> Result<Linear> {
            let (first, first_bias) = layers.parameters(&name(stage), [widths[stage], layers.width])?;
            let (second, mut bias) =
                layers.parameters(&format!("mask_decoder.conv_s{stage}"), [layers.width, outputs])?;
            let mut weights = vec![0.0; outputs * widths[stage]];
            for ((row, bias), factors) in
                weights.chunks_mut(widths[stage]).zip(&mut bias).zip(second.chunks(layers.width))
            {
                *bias += dot(factors, &first_bias);
                for (addend, &factor) in first.chunks(widths[stage]).zip(factors) {
                    add_scaled(row, addend, factor);
                }
            }
            Ok(Linear::new(&weights, &bias, Nonlinearity::None, PRECISION))
        };
        Ok(Self {
            laterals: [narrowed(0, layers.width / 8)?, narrowed(1, layers.width / 4)?, lateral(2)?, lateral(3)?],
            no_memory: layers.file.floats("no_memory_embedding", layers.width)?,
        })
    }

    pub fn apply(&self, stages: &[Tensor]) -> Features {
        let [finest, fine, mut tokens, coarse] =
            std::array::from_fn(|stage| self.laterals[stage].apply(&stages[stage]));
        let side = tokens.shape().width;
        for (place, token) in tokens.pixels_mut().enumerate() {
            add_scaled(token, coarse.pixel(place / side / 2, place % side / 2), 1.0);
            add_scaled(token, &self.no_memory, 1.0);
        }
        Features { tokens, details: [nested(&fine, 2), nested(&finest, 4)] }
    }
}

/// The row and column of the cell at `index`, when a row of tokens is split in quarters, and those again, until each
/// token has `cells` on a side. In this order, doubling the resolution is a dense layer with four times the outputs.
pub fn nested_place(index: usize, cells: usize) -> (usize, usize) {
    let (token, part) = (index / (cells * cells), index % (cells * cells));
    (part >> 2 & 2 | part >> 1 & 1, token * cells + (part >> 1 & 2 | part & 1))
}

fn nested(image: &Tensor, cells: usize) -> Tensor {
    let Shape { height, width, channels } = image.shape();
    let mut nested = Tensor::stale(Shape::new(height / cells, width * cells, channels));
    nested.data_mut().par_chunks_mut(width * cells * channels).enumerate().for_each(|(row, line)| {
        for (index, cell) in line.chunks_exact_mut(channels).enumerate() {
            let (y, x) = nested_place(index, cells);
            cell.copy_from_slice(image.pixel(row * cells + y, x));
        }
    });
    nested
}
