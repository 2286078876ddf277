//! The decoder's transformer, in which the prompt attends to the image and the image to the prompt.

use super::PRECISION;
use crate::Result;
use crate::nn::Tensor;
use crate::nn::transformer::{LayerNorm, Linear, Nonlinearity, Sight, attend};
use crate::pretrained::layers::Layers;

const PREFIX: &str = "mask_decoder.transformer";
const EPSILON: f32 = 1e-5;

pub struct TwoWay {
    blocks: Vec<TwoWayBlock>,
    last: Attention,
}

struct TwoWayBlock {
    within_prompt: Attention,
    to_image: Attention,
    dense: Dense,
    dense_norm: LayerNorm,
    to_prompt: Attention,
}

impl TwoWay {
    pub fn new(layers: Layers, heads: usize) -> Result<Self> {
        let (layers, width) = (Layers { epsilon: EPSILON, ..layers }, layers.width);
        let block = |index: usize| -> Result<_> {
            let name = |part: &str| format!("{PREFIX}.layers.{index}.{part}");
            let attention = |part, norm, inner| Attention::new(layers, [name(part), name(norm)], inner, heads);
            Ok(TwoWayBlock {
                within_prompt: attention("self_attn", "layer_norm1", width)?,
                to_image: attention("cross_attn_token_to_image", "layer_norm2", width / 2)?,
                dense: Dense::new(layers, &name("mlp"), width)?,
                dense_norm: layers.norm(&name("layer_norm3"))?,
                to_prompt: attention("cross_attn_image_to_token", "layer_norm4", width / 2)?,
            })
        };
        let exists = |index: &usize| layers.file.has(&format!("{PREFIX}.layers.{index}.layer_norm1.weight"));
        let last = ["final_attn_token_to_image", "layer_norm_final_attn"].map(|part| format!("{PREFIX}.{part}"));
        Ok(Self {
            blocks: (0..).take_while(exists).map(block).collect::<Result<_>>()?,
            last: Attention::new(layers, last, width / 2, heads)?,
        })
    }

    /// What becomes of the prompt's tokens, and of the image's.
    pub fn apply(&self, prompt: &Tensor, mut image: Tensor, positions: &Tensor) -> (Tensor, Tensor) {
        let mut tokens = prompt.clone();
        for (index, block) in self.blocks.iter().enumerate() {
            // The first attention has no shortcut, and its tokens are their own positions.
            let (placed, shortcut) = if index == 0 {
                (prompt.clone(), Tensor::zeros(prompt.shape()))
            } else {
                (sum(&tokens, prompt), tokens.clone())
            };
            tokens = block.within_prompt.apply([&placed, &placed, &tokens], shortcut);
            let placed_image = sum(&image, positions);
            tokens = block.to_image.apply([&sum(&tokens, prompt), &placed_image, &image], tokens);
            tokens = block.dense_norm.apply(&sum(&block.dense.apply(&tokens), &tokens));
            image = block.to_prompt.apply([&placed_image, &sum(&tokens, prompt), &tokens], image);
        }
        (self.last.apply([&sum(&tokens, prompt), &sum(&image, positions), &image], tokens), image)
    }
}

fn sum(left: &Tensor, right: &Tensor) -> Tensor {
    let mut sum = left.clone();
    sum.add(right);
    sum
}

/// Attention with a shortcut around it and a norm after it.
struct Attention {
    projections: [Linear; 3],
    heads: usize,
    output: Linear,
    norm: LayerNorm,
}

impl Attention {
    fn new(layers: Layers, [name, norm]: [String; 2], inner: usize, heads: usize) -> Result<Self> {
        let layer = |part: &str, extent| layers.linear(&format!("{name}.{part}_proj"), extent, Nonlinearity::None);
        let [queries, keys, values] = ["q", "k", "v"].map(|part| layer(part, [layers.width, inner]));
        let (output, norm) = (layer("o", [inner, layers.width])?, layers.norm(&norm)?);
        Ok(Self { projections: [queries?, keys?, values?], heads, output, norm })
    }

    /// `sources` are what the queries, keys and values are made of.
    fn apply(&self, sources: [&Tensor; 3], mut shortcut: Tensor) -> Tensor {
        let projected = [0, 1, 2].map(|part| self.projections[part].apply(sources[part]));
        self.output.add_to(&attend(projected.each_ref(), self.heads, Sight::All, PRECISION), &mut shortcut);
        self.norm.apply(&shortcut)
    }
}

/// Dense layers with ReLU between them.
pub struct Dense(Vec<Linear>);

impl Dense {
    pub fn new(layers: Layers, name: &str, outputs: usize) -> Result<Self> {
        let [first, middle, last] = ["proj_in", "layers.0", "proj_out"].map(|part| format!("{name}.{part}"));
        let hidden = layers.outputs(&first)?;
        let mut dense = vec![layers.linear(&first, [layers.width, hidden], Nonlinearity::Relu)?];
        if layers.file.has(&format!("{middle}.weight")) {
            dense.push(layers.linear(&middle, [hidden, hidden], Nonlinearity::Relu)?);
        }
        dense.push(layers.linear(&last, [hidden, outputs], Nonlinearity::None)?);
        Ok(Self(dense))
    }

    pub fn apply(&self, tokens: &Tensor) -> Tensor {
        self.0.iter().fold(tokens.clone(), |tokens, layer| layer.apply(&tokens))
    }
}
