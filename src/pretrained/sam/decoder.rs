//! From a picture's features and a prompt to masks.

use rayon::prelude::*;

use super::neck::nested_place;
use super::two_way::{Dense, TwoWay};
use super::{Features, PRECISION, TOKEN_CELLS};
use crate::Result;
use crate::nn::transformer::{LayerNorm, Linear, Nonlinearity, gelu};
use crate::nn::{Shape, Tensor};
use crate::pretrained::layers::{self, Layers};

const MASKS: usize = 4;
/// The tokens before the prompt's: one for whether there is an object, one for the ratings, and one for each mask.
const RATING_TOKEN: usize = 1;
const FIRST_MASK_TOKEN: usize = 2;

/// A mask as a square grid over the picture, positive inside the object.
#[derive(Clone, Debug, PartialEq)]
pub struct Logits {
    pub side: usize,
    /// Row by row.
    pub values: Vec<f32>,
    /// The IoU that SAM expects it to have with the object.
    pub rating: f32,
}

pub struct Decoder {
    first_tokens: Vec<f32>,
    transformer: TwoWay,
    /// Each doubles the resolution.
    upscalers: [Linear; 2],
    norm: LayerNorm,
    /// Each turns its mask's token into the weights that find the mask in the upscaled image.
    mask_heads: Vec<Dense>,
    rating_head: Dense,
}

impl Decoder {
    pub fn new(layers: Layers, heads: usize) -> Result<Self> {
        let (width, name) = (layers.width, |part: &str| format!("mask_decoder.{part}"));
        let [object, rating, masks] = [("obj_score_token", 1), ("iou_token", 1), ("mask_tokens", MASKS)]
            .map(|(part, tokens)| layers.file.floats(&name(&format!("{part}.weight")), tokens * width));
        let mask_head = |mask| Dense::new(layers, &name(&format!("output_hypernetworks_mlps.{mask}")), width / 8);
        Ok(Self {
            first_tokens: [object?, rating?, masks?].concat(),
            transformer: TwoWay::new(layers, heads)?,
            upscalers: [
                upscaler(layers, &name("upscale_conv1"), [width, width / 4], Nonlinearity::None)?,
                upscaler(layers, &name("upscale_conv2"), [width / 4, width / 8], Nonlinearity::Gelu)?,
            ],
            norm: layers.with_width(width / 4).norm(&name("upscale_layer_norm"))?,
            mask_heads: (0..MASKS).map(mask_head).collect::<Result<_>>()?,
            rating_head: Dense::new(layers, &name("iou_prediction_head"), MASKS)?,
        })
    }

    pub fn masks(&self, image: Tensor, positions: &Tensor, prompt: &[f32], features: &Features) -> Vec<Logits> {
        let (shape, tokens) = (features.tokens.shape(), [&self.first_tokens, prompt].concat());
        let mut prompt = Tensor::stale(Shape::new(1, tokens.len() / shape.channels, shape.channels));
        prompt.data_mut().copy_from_slice(&tokens);
        let (tokens, image) = self.transformer.apply(&prompt, image, positions);
        let weights = |(mask, head): (usize, &Dense)| head.apply(&tokens).pixel(0, FIRST_MASK_TOKEN + mask).to_vec();
        let weights = Vec::from_iter(self.mask_heads.iter().enumerate().flat_map(weights));
        let (finder, image) =
            (Linear::new(&weights, &[0.0; MASKS], Nonlinearity::None, PRECISION), image.reshaped(shape));

        // Row by row, the upscaled image never leaves the cache.
        let find = |row: usize| finder.apply(&self.upscaled(&image, features, row));
        let (rows, side) = ((0..shape.height).into_par_iter().map(find).collect::<Vec<_>>(), shape.width * TOKEN_CELLS);
        let ratings = self.rating_head.apply(&tokens);
        let logits = |(mask, rating): (usize, &f32)| {
            let mut values = vec![0.0; side * side];
            for (lines, row) in values.chunks_mut(TOKEN_CELLS * side).zip(&rows) {
                for (index, cell) in row.pixels().enumerate() {
                    let (y, x) = nested_place(index, TOKEN_CELLS);
                    lines[y * side + x] = cell[mask];
                }
            }
            Logits { side, values, rating: 1.0 / (1.0 + (-rating).exp()) }
        };
        ratings.pixel(0, RATING_TOKEN).par_iter().enumerate().map(logits).collect()
    }

    fn upscaled(&self, image: &Tensor, features: &Features, row: usize) -> Tensor {
        let doubled = |step: usize, tokens: &Tensor| {
            let (details, layer) = (features.details[step].row_tensor(row), &self.upscalers[step]);
            let shape = details.shape();
            let mut sum = details.reshaped(tokens.shape().with_channels(layer.outputs()));
            layer.add_to(tokens, &mut sum);
            sum.reshaped(shape)
        };
        doubled(1, &gelu(self.norm.apply(&doubled(0, &image.row_tensor(row)))))
    }
}

/// A transposed 2×2 convolution as a dense layer that gives the four quarters one after another.
fn upscaler(layers: Layers, name: &str, [inputs, outputs]: [usize; 2], nonlinearity: Nonlinearity) -> Result<Linear> {
    let weights = layers.file.floats(&format!("{name}.weight"), inputs * outputs * 4)?;
    let by_input = Vec::from_iter(weights.chunks(4 * outputs).flat_map(|row| layers::interleaved(row, outputs)));
    let bias = layers.file.floats(&format!("{name}.bias"), outputs)?.repeat(4);
    Ok(Linear::new(&Vec::from_iter(layers::interleaved(&by_input, inputs)), &bias, nonlinearity, PRECISION))
}
