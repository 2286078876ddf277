//! OWL-ViT's image side: a box for each patch, and what the box holds.

use std::path::Path;

use image::RgbImage;

use super::layers::{self, BlockPlan, Layers, PatchEmbedding};
use crate::Result;
use crate::geometry::{PixelSize, Point, Rect, Size};
use crate::imaging::{self, Resampling};
use crate::nn::transformer::{Block, LayerNorm, Linear, Nonlinearity, Precision, Sight};
use crate::nn::weights::WeightFile;
use crate::nn::{Shape, Tensor};
use crate::support::Progress;

pub(super) const EPSILON: f32 = 1e-5;
pub(super) const BLOCKS: BlockPlan = BlockPlan {
    prefix: "owlvit.vision_model.encoder.layers",
    norms: ["layer_norm1", "layer_norm2"],
    projections: ["self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"],
    attention_output: "self_attn.out_proj",
    gains: None,
    nonlinearity: Nonlinearity::QuickGelu,
    sight: Sight::All,
};
const STATISTICS: [[f32; 3]; 2] = [[0.481_454_66, 0.457_827_5, 0.408_210_73], [0.268_629_54, 0.261_302_6, 0.275_777_1]];

pub struct Owl {
    embedding: PatchEmbedding,
    first_norm: LayerNorm,
    blocks: Vec<Block>,
    last_norm: LayerNorm,
    head_norm: LayerNorm,
    box_head: [Linear; 3],
    class_head: Linear,
    /// They give each box its [`Calibration`].
    logit_heads: [Linear; 2],
}

/// What OWL-ViT sees in a picture.
pub struct Sighting {
    /// As fractions of the picture's sides. They may reach past it.
    pub boxes: Vec<Rect>,
    /// For each box. A text's embedding can be compared with them.
    pub embeddings: Tensor,
    pub calibrations: Vec<Calibration>,
}

/// How the cosine between a box's embedding and a text's becomes a logit: (cosine + shift) · scale.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Calibration {
    pub shift: f32,
    pub scale: f32,
}

impl Owl {
    pub fn load(path: &Path) -> Result<Self> {
        let file = WeightFile::open(path)?;
        let layers = Layers::new(&file, "layer_norm", EPSILON)?.with_precision(Precision::Rounded);
        let parts = ["patch_embedding", "class_embedding", "position_embedding.weight"];
        let parts = parts.map(|part| format!("owlvit.vision_model.embeddings.{part}"));
        let head = |name: &str, outputs, nonlinearity| layers.linear(name, [layers.width, outputs], nonlinearity);
        // With so few outputs, floats cost nothing.
        let numbers = |name: &str, outputs| {
            layers.with_precision(Precision::Floats).linear(name, [layers.width, outputs], Nonlinearity::None)
        };
        Ok(Self {
            embedding: PatchEmbedding::new(layers, parts.each_ref().map(String::as_str), STATISTICS)?,
            first_norm: layers.norm("owlvit.vision_model.pre_layernorm")?,
            blocks: layers.blocks(&BLOCKS)?,
            last_norm: layers.norm("owlvit.vision_model.post_layernorm")?,
            head_norm: layers.norm("layer_norm")?,
            box_head: [
                head("box_head.dense0", layers.width, Nonlinearity::Gelu)?,
                head("box_head.dense1", layers.width, Nonlinearity::Gelu)?,
                numbers("box_head.dense2", 4)?,
            ],
            class_head: head("class_head.dense0", layers.outputs("class_head.dense0")?, Nonlinearity::None)?,
            logit_heads: [numbers("class_head.logit_shift", 1)?, numbers("class_head.logit_scale", 1)?],
        })
    }

    /// What every picture is stretched to.
    pub fn input_size(&self) -> PixelSize {
        let side = self.embedding.grid as u32 * self.embedding.side;
        PixelSize::new(side, side)
    }

    pub fn look(&self, picture: &RgbImage, progress: &Progress) -> Result<Sighting> {
        let picture = imaging::resize(picture, self.input_size(), Resampling::Bicubic);
        let mut tokens = self.first_norm.apply(&self.embedding.tokens(&picture, &self.embedding.positions));
        layers::run(&self.blocks, &mut tokens, progress)?;
        let (tokens, grid) = (self.last_norm.apply(&tokens), self.embedding.grid);
        let mut features = Tensor::zeros(Shape::new(1, grid * grid, tokens.shape().channels));
        for (merged, token) in features.pixels_mut().zip(tokens.pixels().skip(1)) {
            for ((merged, value), class_value) in merged.iter_mut().zip(token).zip(tokens.pixel(0, 0)) {
                *merged = value * class_value;
            }
        }
        let features = self.head_norm.apply(&features);
        let [first, second, last] = &self.box_head;
        let logits = last.apply(&second.apply(&first.apply(&features)));
        let boxes = logits.pixels().enumerate().map(|(patch, logits)| patch_box(patch, grid, logits)).collect();
        let [shifts, scales] = self.logit_heads.each_ref().map(|head| head.apply(&features));
        let calibration =
            |(shift, raw): (f32, f32)| Calibration { shift, scale: if raw > 0.0 { raw + 1.0 } else { raw.exp() } };
        let calibrations = shifts.values().zip(scales.values()).map(calibration).collect();
        Ok(Sighting { boxes, embeddings: self.class_head.apply(&features), calibrations })
    }
}

/// The logits move a box that is one patch large and centred on the patch's far corner.
fn patch_box(patch: usize, grid: usize, logits: &[f32]) -> Rect {
    const MARGIN: f64 = 1e-4;
    let priors = [patch % grid + 1, patch / grid + 1, 1, 1].map(|patches| patches as f64 / grid as f64);
    let [x, y, width, height] = std::array::from_fn(|side| {
        let odds = (priors[side] + MARGIN) / (1.0 - priors[side] + MARGIN) * f64::from(logits[side]).exp();
        1.0 / (1.0 + odds.recip())
    });
    Rect::from_center_size(Point::new(x, y), Size::new(width, height))
}
