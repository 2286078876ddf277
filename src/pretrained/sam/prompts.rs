//! Clicks, boxes and earlier masks, as the decoder takes them.

use std::f64::consts::TAU;

use super::neck::nested_place;
use super::{Logits, PRECISION, TOKEN_CELLS};
use crate::Result;
use crate::geometry::Point;
use crate::nn::transformer::{LayerNorm, Linear, Nonlinearity, gelu};
use crate::nn::{Shape, Tensor, add_scaled};
use crate::pretrained::layers::Layers;

/// The channels of a mask after it has been halved once, and twice.
const FEW_CHANNELS: usize = 4;
const CHANNELS: usize = 16;
/// SAM was trained on masks that were cut off here.
const MOST_LOGIT: f32 = 32.0;

/// What a point says of the object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cue {
    Outside,
    Inside,
    TopLeft,
    BottomRight,
}

pub struct PromptEncoder {
    /// Of the image's tokens, in one row.
    pub positions: Tensor,
    /// Random frequencies along x, and then along y.
    frequencies: Vec<f32>,
    /// A token for each [`Cue`].
    meanings: Vec<f32>,
    /// The token that ends every prompt.
    end: Vec<f32>,
    no_mask: Vec<f32>,
    mask_layers: [Linear; 3],
    mask_norms: [LayerNorm; 2],
}

impl PromptEncoder {
    pub fn new(layers: Layers, side: usize) -> Result<Self> {
        let (width, name) = (layers.width, |part: &str| format!("prompt_encoder.{part}"));
        let frequencies = layers.file.floats(&name("shared_embedding.positional_embedding"), width)?;
        let mut positions = Tensor::zeros(Shape::new(1, side * side, width));
        for (place, position) in positions.pixels_mut().enumerate() {
            let [x, y] = [place % side, place / side].map(|token| (token as f64 + 0.5) / side as f64);
            write_position(&frequencies, Point::new(x, y), position);
        }

        // The first layer's few channels are repeated to fill a vector, which changes neither mean nor variance.
        let repeated = |values: Vec<f32>| values.repeat(CHANNELS / FEW_CHANNELS);
        let (weights, bias) = layers.parameters(&name("mask_embed.conv1"), [4, FEW_CHANNELS])?;
        let first = Linear::new(&repeated(weights), &repeated(bias), Nonlinearity::None, PRECISION);
        let LayerNorm { scale, shift, epsilon } =
            layers.with_width(FEW_CHANNELS).norm(&name("mask_embed.layer_norm1"))?;
        let (weights, bias) = layers.parameters(&name("mask_embed.conv2"), [4 * FEW_CHANNELS, CHANNELS])?;
        let weight = |index: usize| {
            let (output, quarter, channel) = (index / (4 * CHANNELS), index / CHANNELS % 4, index % CHANNELS);
            if channel < FEW_CHANNELS { weights[(output * FEW_CHANNELS + channel) * 4 + quarter] } else { 0.0 }
        };
        let second = Linear::new(
            &Vec::from_iter((0..4 * CHANNELS * CHANNELS).map(weight)),
            &bias,
            Nonlinearity::None,
            PRECISION,
        );
        Ok(Self {
            positions,
            frequencies,
            meanings: layers.file.floats(&name("point_embed.weight"), 4 * width)?,
            end: layers.file.floats(&name("not_a_point_embed.weight"), width)?,
            no_mask: layers.file.floats(&name("no_mask_embed.weight"), width)?,
            mask_layers: [
                first,
                second,
                layers.linear(&name("mask_embed.conv3"), [CHANNELS, width], Nonlinearity::None)?,
            ],
            mask_norms: [
                LayerNorm { scale: repeated(scale), shift: repeated(shift), epsilon },
                layers.with_width(CHANNELS).norm(&name("mask_embed.layer_norm2"))?,
            ],
        })
    }

    /// One token after another.
    pub fn tokens(&self, cues: &[(Cue, Point)]) -> Vec<f32> {
        let width = self.end.len();
        let mut tokens = self.end.repeat(cues.len() + 1);
        for (token, &(cue, point)) in tokens.chunks_mut(width).zip(cues) {
            write_position(&self.frequencies, point, token);
            add_scaled(token, &self.meanings[cue as usize * width..], 1.0);
        }
        tokens
    }

    /// The image's tokens in one row, with the mask or its absence added.
    pub fn with_mask(&self, image: &Tensor, mask: Option<&Logits>) -> Tensor {
        let (shape, mut image) = (self.positions.shape(), image.clone().reshaped(self.positions.shape()));
        let Some(mask) = mask else {
            for token in image.pixels_mut() {
                add_scaled(token, &self.no_mask, 1.0);
            }
            return image;
        };
        let cells = Tensor::from_fn(Shape::new(mask.side / TOKEN_CELLS, mask.side, 4), |row, quarter, cell| {
            let (y, x) = nested_place(4 * quarter + cell, TOKEN_CELLS);
            mask.values[(row * TOKEN_CELLS + y) * mask.side + x].clamp(-MOST_LOGIT, MOST_LOGIT)
        });
        let ([first, second, last], [first_norm, second_norm]) = (&self.mask_layers, &self.mask_norms);
        let quarters = gelu(first_norm.apply(&first.apply(&cells))).reshaped(shape.with_channels(4 * CHANNELS));
        last.add_to(&gelu(second_norm.apply(&second.apply(&quarters))), &mut image);
        image
    }
}

fn write_position(frequencies: &[f32], point: Point, token: &mut [f32]) {
    let half = frequencies.len() / 2;
    for index in 0..half {
        let turns = (2.0 * point.x - 1.0) * f64::from(frequencies[index])
            + (2.0 * point.y - 1.0) * f64::from(frequencies[half + index]);
        (token[index], token[half + index]) = ((TAU * turns) as f32).sin_cos();
    }
}
