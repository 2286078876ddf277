//! The backbone: four stages of attention within windows, each at half the resolution of the one before.

use image::RgbImage;
use rayon::prelude::*;

use super::PRECISION;
use super::config::{Backbone, STAGES};
use crate::Result;
use crate::nn::transformer::{Block, Linear, Nonlinearity, Precision, Sight, attend, map_windows, pooled};
use crate::nn::{Shape, Tensor, add_scaled, dot};
use crate::pretrained::IMAGENET_STATISTICS;
use crate::pretrained::layers::{self, Layers};
use crate::support::Progress;

const PREFIX: &str = "vision_encoder.backbone";
/// A first token is made of a square of `PATCH` pixels, and lies `STRIDE` from the next.
const PATCH: usize = 7;
const STRIDE: usize = 4;

pub struct Hiera {
    projection: Linear,
    positions: Tensor,
    stages: Vec<Vec<WindowBlock>>,
}

struct WindowBlock {
    block: Block,
    /// Without a window, every token sees the whole image.
    window: Option<usize>,
    /// In a block that halves the resolution, it widens the tokens for their shortcut.
    widening: Option<Linear>,
}

impl Hiera {
    pub fn new(layers: Layers, config: &Backbone, side: usize) -> Result<Self> {
        let layers = layers.with_width(config.embed_dim_per_stage[0]);
        let stage = |stage: usize| {
            let block = |index| WindowBlock::new(layers.with_precision(Precision::Rounded), config, stage, index);
            (0..config.blocks_per_stage[stage]).into_par_iter().map(block).collect()
        };
        let extent = [3 * PATCH * PATCH, layers.width];
        let (weights, bias) = layers.parameters(&format!("{PREFIX}.patch_embed.projection"), extent)?;
        let weights = Vec::from_iter(weights.chunks(extent[0]).flat_map(|planes| layers::interleaved(planes, 3)));
        Ok(Self {
            projection: Linear::new(&weights, &bias, Nonlinearity::None, PRECISION),
            positions: positions(layers, side / STRIDE)?,
            stages: (0..STAGES).map(stage).collect::<Result<_>>()?,
        })
    }

    /// What each stage makes of a picture of the size that was given.
    pub fn stages(&self, picture: &RgbImage, progress: &Progress) -> Result<Vec<Tensor>> {
        let (mut tokens, mut stages) = (Some(self.tokens(picture)), Vec::new());
        for blocks in &self.stages {
            for block in blocks {
                progress.check()?;
                tokens = tokens.as_ref().or(stages.last()).map(|tokens| block.apply(tokens));
            }
            stages.extend(tokens.take());
        }
        Ok(stages)
    }

    fn tokens(&self, picture: &RgbImage) -> Tensor {
        let (shape, side, levels) =
            (self.positions.shape(), picture.width() as usize, layers::levels(IMAGENET_STATISTICS));
        let mut tokens = Tensor::stale(shape);
        tokens.data_mut().par_chunks_mut(shape.width * shape.channels).enumerate().for_each(|(row, tokens)| {
            let mut patches = Tensor::zeros(Shape::new(1, shape.width, 3 * PATCH * PATCH));
            let mut padded = vec![[0.0; 3]; side + PATCH];
            for line in (PATCH / 2).saturating_sub(row * STRIDE)..PATCH {
                let pixels =
                    picture.as_raw()[(row * STRIDE + line - PATCH / 2) * side * 3..][..side * 3].as_chunks::<3>().0;
                for (values, pixel) in padded[PATCH / 2..].iter_mut().zip(pixels) {
                    *values = [0, 1, 2].map(|colour| levels[colour][usize::from(pixel[colour])]);
                }
                for (patch, values) in patches.pixels_mut().zip(padded.windows(PATCH).step_by(STRIDE)) {
                    patch[line * 3 * PATCH..][..3 * PATCH].copy_from_slice(values.as_flattened());
                }
            }
            let mut line = self.positions.row_tensor(row);
            self.projection.add_to(&patches, &mut line);
            tokens.copy_from_slice(line.data());
        });
        tokens
    }
}

/// A coarse grid stretched over all the tokens, plus a small one repeated.
fn positions(layers: Layers, side: usize) -> Result<Tensor> {
    let grid = |name: &str| -> Result<Tensor> {
        let name = format!("{PREFIX}.{name}");
        let side = layers.file.shape(&name)?.last().map_or(1, |&side| side.max(1));
        let planes = layers.file.floats(&name, side * side * layers.width)?;
        Ok(Tensor::from_planes(Shape::new(side, side, layers.width), &planes))
    };
    let (coarse, repeated) = (grid("pos_embed")?, grid("pos_embed_window")?);
    let (mut positions, period) = (Tensor::stale(Shape::new(side, side, layers.width)), repeated.shape().width);
    positions.data_mut().copy_from_slice(&layers::stretched_grid(coarse.data(), coarse.shape().width, [side; 2]));
    for (place, position) in positions.pixels_mut().enumerate() {
        add_scaled(position, repeated.pixel(place / side % period, place % side % period), 1.0);
    }
    Ok(positions)
}

impl WindowBlock {
    fn new(layers: Layers, config: &Backbone, stage: usize, index: usize) -> Result<Self> {
        let number = config.blocks_per_stage[..stage].iter().sum::<usize>() + index;
        let name = |part: &str| format!("{PREFIX}.blocks.{number}.{part}");
        let source = if index == 0 { stage.saturating_sub(1) } else { stage };
        let [inputs, width] = [source, stage].map(|stage| config.embed_dim_per_stage[stage]);
        let hidden = layers.outputs(&name("mlp.proj_in"))?;

        // A bias on all keys changes no softmax, and one on all values can be added afterwards. Without them, what pads
        // a window has keys and values of zero.
        let (weights, bias) = layers.parameters(&name("attn.qkv"), [inputs, 3 * width])?;
        let (output_weights, mut output_bias) = layers.parameters(&name("attn.proj"), [width, width])?;
        for (sum, row) in output_bias.iter_mut().zip(output_weights.chunks(width)) {
            *sum += dot(row, &bias[2 * width..]);
        }
        let projection = |part: usize| {
            let bias = if part == 0 { &bias[..width] } else { &vec![0.0; width] };
            Linear::new(&weights[part * inputs * width..][..inputs * width], bias, Nonlinearity::None, layers.precision)
        };
        let block = Block {
            attention_norm: layers.with_width(inputs).norm(&name("layer_norm1"))?,
            projections: [0, 1, 2].map(projection),
            heads: config.num_attention_heads_per_stage[stage],
            sight: Sight::All,
            precision: layers.precision,
            attention_output: Linear::new(&output_weights, &output_bias, Nonlinearity::None, layers.precision),
            dense_norm: layers.with_width(width).norm(&name("layer_norm2"))?,
            widen: layers.linear(&name("mlp.proj_in"), [width, hidden], Nonlinearity::Gelu)?,
            narrow: layers.linear(&name("mlp.proj_out"), [hidden, width], Nonlinearity::None)?,
        };
        let widening = (source != stage).then(|| layers.linear(&name("proj"), [inputs, width], Nonlinearity::None));
        let window =
            (!config.global_attention_blocks.contains(&number)).then_some(config.window_size_per_stage[source]);
        Ok(Self { block, window, widening: widening.transpose()? })
    }

    fn apply(&self, image: &Tensor) -> Tensor {
        let (block, side) = (&self.block, image.shape().width);
        let (window, new_side) = (self.window.unwrap_or(side), if self.widening.is_some() { side / 2 } else { side });
        map_windows(image, window, Shape::new(new_side, new_side, block.narrow.outputs()), |mut tokens, columns| {
            let normalised = block.attention_norm.apply(&tokens);
            let [mut queries, keys, values] = block.projections.each_ref().map(|layer| layer.apply(&normalised));
            if let Some(widening) = &self.widening {
                (tokens, queries) = (pooled(&widening.apply(&normalised), columns), pooled(&queries, columns));
            }
            let sight = Sight::Padded(window * window - keys.shape().width);
            block.finish(&attend([&queries, &keys, &values], block.heads, sight, block.precision), &mut tokens);
            tokens
        })
    }
}
