//! DINOv2: what each small patch of a picture looks like.

use std::path::Path;

use image::RgbImage;

use super::layers::{self, BlockPlan, Layers, PatchEmbedding};
use crate::Result;
use crate::geometry::{PixelSize, Size};
use crate::imaging::{self, Resampling};
use crate::nn::transformer::{Block, LayerNorm, Nonlinearity, Sight};
use crate::nn::weights::WeightFile;
use crate::nn::{Tensor, add_scaled};
use crate::support::Progress;

const EPSILON: f32 = 1e-6;
const BLOCKS: BlockPlan = BlockPlan {
    prefix: "encoder.layer",
    norms: ["norm1", "norm2"],
    projections: ["attention.attention.query", "attention.attention.key", "attention.attention.value"],
    attention_output: "attention.output.dense",
    gains: Some(["layer_scale1.lambda1", "layer_scale2.lambda1"]),
    nonlinearity: Nonlinearity::Gelu,
    sight: Sight::All,
};

pub struct Dino {
    embedding: PatchEmbedding,
    blocks: Vec<Block>,
    norm: LayerNorm,
}

impl Dino {
    pub fn load(path: &Path) -> Result<Self> {
        let file = WeightFile::open(path)?;
        let layers = Layers::new(&file, "layernorm", EPSILON)?;
        let parts =
            ["embeddings.patch_embeddings.projection", "embeddings.cls_token", "embeddings.position_embeddings"];
        let embedding = PatchEmbedding::new(layers, parts, super::IMAGENET_STATISTICS)?;
        Ok(Self { embedding, blocks: layers.blocks(&BLOCKS)?, norm: layers.norm("layernorm")? })
    }

    /// The columns and rows of patches for a picture: in its own shape, and about three quarters as many as in training.
    pub fn grid(&self, size: PixelSize) -> PixelSize {
        let (Size { width, height }, most) = (size.into(), (self.embedding.grid as u32 * 7 / 8).max(1).pow(2));
        let rows = ((f64::from(most) * height / width).sqrt().round() as u32).clamp(1, most);
        PixelSize::new(most / rows, rows)
    }

    /// A token for the whole picture, and then one for each patch of `grid`, row by row.
    pub fn look(&self, picture: &RgbImage, grid: PixelSize, progress: &Progress) -> Result<Tensor> {
        let size = PixelSize::new(grid.width * self.embedding.side, grid.height * self.embedding.side);
        let picture = imaging::resize(picture, size, Resampling::Bicubic);
        let mut tokens = self.embedding.tokens(&picture, &self.positions(grid));
        layers::run(&self.blocks, &mut tokens, progress)?;
        Ok(self.norm.apply(&tokens))
    }

    /// The trained positions, stretched to another grid.
    fn positions(&self, grid: PixelSize) -> Vec<f32> {
        let PatchEmbedding { positions, grid: trained, .. } = &self.embedding;
        let rows = stretched(positions, *trained, grid.height as usize);
        let row_len = positions.len() / trained;
        rows.chunks(row_len).flat_map(|row| stretched(row, *trained, grid.width as usize)).collect()
    }
}

/// Makes `to` equal runs of values out of `from`, by PyTorch's bicubic interpolation.
fn stretched(values: &[f32], from: usize, to: usize) -> Vec<f32> {
    const SHARPNESS: f32 = -0.75;
    let weight = |x: f32| match x <= 1.0 {
        true => ((SHARPNESS + 2.0) * x - (SHARPNESS + 3.0)) * x * x + 1.0,
        false => SHARPNESS * (((x - 5.0) * x + 8.0) * x - 4.0),
    };
    let len = values.len() / from;
    let mut result = vec![0.0; to * len];
    for (index, run) in result.chunks_exact_mut(len).enumerate() {
        let middle = (index as f32 + 0.5) * from as f32 / to as f32 - 0.5;
        for tap in [-1.0, 0.0, 1.0, 2.0].map(|step| middle.floor() + step) {
            add_scaled(run, &values[(tap as usize).min(from - 1) * len..][..len], weight((tap - middle).abs()));
        }
    }
    result
}
