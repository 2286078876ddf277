//! The sizes that the weights do not tell.

use std::fs;
use std::path::Path;

use serde::Deserialize;

use crate::support::AtPath;
use crate::{Error, Result};

pub const STAGES: usize = 4;
/// What the engine needs every width to be a multiple of.
const VECTOR: usize = 16;
const MOST_SIZE: usize = 2048;

#[derive(Deserialize)]
pub struct Config {
    pub image_size: usize,
    pub vision_config: Vision,
    pub mask_decoder_config: Decoder,
}

#[derive(Deserialize)]
pub struct Vision {
    pub backbone_config: Backbone,
}

#[derive(Deserialize)]
pub struct Backbone {
    pub blocks_per_stage: [usize; STAGES],
    pub embed_dim_per_stage: [usize; STAGES],
    pub num_attention_heads_per_stage: [usize; STAGES],
    pub window_size_per_stage: [usize; STAGES],
    pub global_attention_blocks: Vec<usize>,
}

#[derive(Deserialize)]
pub struct Decoder {
    pub hidden_size: usize,
    pub num_attention_heads: usize,
}

impl Config {
    pub fn read(path: &Path) -> Result<Self> {
        let config: Self = serde_json::from_slice(&fs::read(path).at(path)?).at(path)?;
        if config.can_run() { Ok(config) } else { Err(Error::file(path, "has sizes that are not SAM 2.1 tiny's")) }
    }

    fn can_run(&self) -> bool {
        let (backbone, decoder) = (&self.vision_config.backbone_config, &self.mask_decoder_config);
        let divides = |size: usize, parts: usize, unit: usize| {
            (1..=MOST_SIZE).contains(&size) && size.is_multiple_of(parts.saturating_mul(unit))
        };
        let can_run_stage = |stage: usize| {
            divides(backbone.embed_dim_per_stage[stage], backbone.num_attention_heads_per_stage[stage], VECTOR)
                && divides(backbone.window_size_per_stage[stage], if stage + 1 < STAGES { 2 } else { 1 }, 1)
                && divides(backbone.blocks_per_stage[stage], 1, 1)
        };
        (0..STAGES).all(can_run_stage)
            && divides(self.image_size, 2, super::TOKEN_PIXELS)
            && divides(decoder.hidden_size, decoder.num_attention_heads, 2 * VECTOR)
            && divides(decoder.hidden_size, 8, VECTOR)
    }
}
