//! SAM 2.1: masks from clicks and boxes. A picture is looked at once, which is slow, and each prompt is then quick.

mod config;
mod decoder;
mod hiera;
mod neck;
mod prompts;
mod two_way;

pub use decoder::Logits;
pub use neck::Features;
pub use prompts::Cue;

use image::RgbImage;

use super::SamFiles;
use super::layers::Layers;
use crate::Result;
use crate::geometry::{PixelSize, Point};
use crate::imaging::{self, Resampling};
use crate::nn::transformer::Precision;
use crate::nn::weights::WeightFile;
use crate::support::Progress;

const EPSILON: f32 = 1e-6;
/// Of all but the backbone's blocks. In 8 bits, the first layer or the decoder would change masks more than all of those.
const PRECISION: Precision = Precision::Floats;
/// The pixels along a side of one of the decoder's tokens, and the cells of a mask.
const TOKEN_PIXELS: usize = 16;
const TOKEN_CELLS: usize = 4;

pub struct Sam {
    /// Of the square that every picture is stretched to.
    side: usize,
    hiera: hiera::Hiera,
    neck: neck::Neck,
    prompts: prompts::PromptEncoder,
    decoder: decoder::Decoder,
}

impl Sam {
    pub fn load(files: &SamFiles) -> Result<Self> {
        let (config, file) = (config::Config::read(&files.config)?, WeightFile::open(&files.weights)?);
        let layers = Layers {
            file: &file,
            width: config.mask_decoder_config.hidden_size,
            epsilon: EPSILON,
            precision: PRECISION,
        };
        let (side, backbone) = (config.image_size, &config.vision_config.backbone_config);
        Ok(Self {
            side,
            hiera: hiera::Hiera::new(layers, backbone, side)?,
            neck: neck::Neck::new(layers, backbone.embed_dim_per_stage)?,
            prompts: prompts::PromptEncoder::new(layers, side / TOKEN_PIXELS)?,
            decoder: decoder::Decoder::new(layers, config.mask_decoder_config.num_attention_heads)?,
        })
    }

    /// What every picture is stretched to.
    pub fn input_size(&self) -> PixelSize {
        PixelSize::new(self.side as u32, self.side as u32)
    }

    pub fn look(&self, picture: &RgbImage, progress: &Progress) -> Result<Features> {
        let picture = imaging::resize(picture, self.input_size(), Resampling::Smooth);
        Ok(self.neck.apply(&self.hiera.stages(&picture, progress)?))
    }

    /// Four masks: one for a prompt that leaves no doubt, and then three guesses for one that does.
    /// Points are fractions of the picture's sides. `earlier` is a mask of the same picture, for the cues to correct.
    pub fn masks(&self, features: &Features, cues: &[(Cue, Point)], earlier: Option<&Logits>) -> Vec<Logits> {
        let image = self.prompts.with_mask(&features.tokens, earlier);
        self.decoder.masks(image, &self.prompts.positions, &self.prompts.tokens(cues), features)
    }
}
