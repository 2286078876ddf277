//! DINOv2: what each small patch of a picture looks like.

use std::path::Path;

use image::RgbImage;

use super::layers::{self, BlockPlan, Layers, PatchEmbedding};
use crate::Result;
use crate::geometry::{PixelSize, Size};
use crate::imaging::{self, Resampling};
use crate::nn::Tensor;
use crate::nn::transformer::{Block, LayerNorm, Nonlinearity, Precision, Sight};
use crate::nn::weights::WeightFile;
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
        let layers = Layers::new(&file, "layernorm", EPSILON)?.with_precision(Precision::Rounded);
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
        let extent = [grid.width, grid.height].map(|patches| patches as usize);
        let positions = layers::stretched_grid(&self.embedding.positions, self.embedding.grid, extent);
        let mut tokens = self.embedding.tokens(&picture, &positions);
        layers::run(&self.blocks, &mut tokens, progress)?;
        Ok(self.norm.apply(&tokens))
    }
}
