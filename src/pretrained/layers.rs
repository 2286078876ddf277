//! Transformer layers from weights that are named as the `transformers` library names them.

use image::RgbImage;
use rayon::prelude::*;

use crate::nn::transformer::{Block, LayerNorm, Linear, Nonlinearity, Precision, Sight};
use crate::nn::weights::WeightFile;
use crate::nn::{Shape, Tensor, add_scaled};
use crate::support::Progress;
use crate::{Error, Result};

const HEAD_WIDTH: usize = 64;

/// What the layers of one network share.
#[derive(Clone, Copy)]
pub struct Layers<'a> {
    pub file: &'a WeightFile,
    pub width: usize,
    pub epsilon: f32,
    pub precision: Precision,
}

/// How a network names the parts of a block, and what they do.
pub struct BlockPlan {
    /// What comes before a block's number.
    pub prefix: &'static str,
    pub norms: [&'static str; 2],
    /// Those for the queries, keys and values.
    pub projections: [&'static str; 3],
    pub attention_output: &'static str,
    /// The factors on what attention and the dense layers add, where there are any.
    pub gains: Option<[&'static str; 2]>,
    pub nonlinearity: Nonlinearity,
    pub sight: Sight,
}

impl<'a> Layers<'a> {
    /// The width is that of the norm called `norm`.
    pub fn new(file: &'a WeightFile, norm: &str, epsilon: f32) -> Result<Self> {
        match *file.shape(&format!("{norm}.weight"))? {
            [width @ (1..)] if width.is_multiple_of(HEAD_WIDTH) => {
                Ok(Self { file, width, epsilon, precision: Precision::Floats })
            }
            _ => Err(Error::invalid(format!("{norm} is not a whole number of heads wide"))),
        }
    }

    /// For a part of the network that has another width.
    pub fn with_width(self, width: usize) -> Self {
        Self { width, ..self }
    }

    pub fn with_precision(self, precision: Precision) -> Self {
        Self { precision, ..self }
    }

    pub fn norm(&self, name: &str) -> Result<LayerNorm> {
        let [scale, shift] = ["weight", "bias"].map(|part| self.file.floats(&format!("{name}.{part}"), self.width));
        Ok(LayerNorm { scale: scale?, shift: shift?, epsilon: self.epsilon })
    }

    /// How many outputs a dense layer or a convolution has.
    pub fn outputs(&self, name: &str) -> Result<usize> {
        Ok(self.file.shape(&format!("{name}.weight"))?.first().map_or(1, |&outputs| outputs.max(1)))
    }

    pub fn linear(&self, name: &str, extent: [usize; 2], nonlinearity: Nonlinearity) -> Result<Linear> {
        let (weights, bias) = self.parameters(name, extent)?;
        Ok(Linear::new(&weights, &bias, nonlinearity, self.precision))
    }

    /// The weights, a row for each output, and the bias.
    pub fn parameters(&self, name: &str, [inputs, outputs]: [usize; 2]) -> Result<(Vec<f32>, Vec<f32>)> {
        let (weights, bias) = (self.file.floats(&format!("{name}.weight"), inputs * outputs)?, format!("{name}.bias"));
        Ok((weights, if self.file.has(&bias) { self.file.floats(&bias, outputs)? } else { vec![0.0; outputs] }))
    }

    /// As many as the file has.
    pub fn blocks(&self, plan: &BlockPlan) -> Result<Vec<Block>> {
        let exists = |index: &usize| self.file.has(&format!("{}.{index}.mlp.fc1.weight", plan.prefix));
        (0..(0..).take_while(exists).count()).into_par_iter().map(|index| self.block(plan, index)).collect()
    }

    fn block(&self, plan: &BlockPlan, index: usize) -> Result<Block> {
        let name = |part: &str| format!("{}.{index}.{part}", plan.prefix);
        let (width, hidden) = (self.width, self.outputs(&name("mlp.fc1"))?);
        let with_gain = |part: &str, inputs: usize, gain: Option<&str>| -> Result<Linear> {
            let (mut weights, mut bias) = self.parameters(&name(part), [inputs, width])?;
            let gains = gain.map(|gain| self.file.floats(&name(gain), width)).transpose()?;
            for ((row, bias), gain) in weights.chunks_mut(inputs).zip(&mut bias).zip(gains.unwrap_or_default()) {
                for weight in row.iter_mut().chain([bias]) {
                    *weight *= gain;
                }
            }
            Ok(Linear::new(&weights, &bias, Nonlinearity::None, self.precision))
        };
        let [queries, keys, values] = plan.projections;
        let [queries, values] = [queries, values].map(|part| with_gain(part, width, None));
        // A bias on all keys changes no softmax, and would take up their range when they are rounded.
        let (keys, _) = self.parameters(&name(keys), [width, width])?;
        let keys = Linear::new(&keys, &vec![0.0; width], Nonlinearity::None, self.precision);
        Ok(Block {
            attention_norm: self.norm(&name(plan.norms[0]))?,
            projections: [queries?, keys, values?],
            heads: width / HEAD_WIDTH,
            sight: plan.sight,
            precision: self.precision,
            attention_output: with_gain(plan.attention_output, width, plan.gains.map(|gains| gains[0]))?,
            dense_norm: self.norm(&name(plan.norms[1]))?,
            widen: self.linear(&name("mlp.fc1"), [width, hidden], plan.nonlinearity)?,
            narrow: with_gain("mlp.fc2", hidden, plan.gains.map(|gains| gains[1]))?,
        })
    }
}

/// Turns a picture into a sequence: a class token, then a token for each square patch, row by row.
pub struct PatchEmbedding {
    /// Of a patch, in pixels.
    pub side: u32,
    /// The patches along one side of the picture that the network was trained on.
    pub grid: usize,
    /// For each of those patches.
    pub positions: Vec<f32>,
    projection: Linear,
    /// With its position added.
    class_token: Vec<f32>,
    levels: [[f32; 256]; 3],
}

impl PatchEmbedding {
    /// `statistics` are the mean and the deviation of each colour in the pictures that it was trained on.
    pub fn new(layers: Layers, [projection, class, positions]: [&str; 3], statistics: [[f32; 3]; 2]) -> Result<Self> {
        let Layers { file, width, .. } = layers;
        let side = file.shape(&format!("{projection}.weight"))?.last().map_or(1, |&side| side.max(1));
        let grid = (file.shape(positions)?.iter().product::<usize>() / width).saturating_sub(1).isqrt().max(1);
        let mut positions = file.floats(positions, (1 + grid * grid) * width)?;
        let class_token = file.floats(class, width)?.iter().zip(positions.drain(..width)).map(|(a, b)| a + b).collect();
        // Its weights cancel a patch's brightness, which rounded ones would not.
        let layers = layers.with_precision(Precision::Floats);
        let projection = layers.linear(projection, [3 * side * side, width], Nonlinearity::None)?;
        Ok(Self { side: side as u32, grid, positions, projection, class_token, levels: levels(statistics) })
    }

    /// The picture is whole patches, and `positions` has a token for each.
    pub fn tokens(&self, picture: &RgbImage, positions: &[f32]) -> Tensor {
        let (side, columns) = (self.side as usize, (picture.width() / self.side) as usize);
        let mut patches = Tensor::zeros(Shape::new(1, 1 + positions.len() / self.class_token.len(), 3 * side * side));
        for (index, patch) in patches.pixels_mut().skip(1).enumerate() {
            for (line, values) in patch.chunks_exact_mut(side).enumerate() {
                let (colour, y) = (line / side, index / columns * side + line % side);
                let pixels = &picture.as_raw()[(y * columns + index % columns) * side * 3..];
                for (value, pixel) in values.iter_mut().zip(pixels.as_chunks::<3>().0) {
                    *value = self.levels[colour][usize::from(pixel[colour])];
                }
            }
        }
        let mut tokens = self.projection.apply(&patches);
        tokens.pixel_mut(0, 0).copy_from_slice(&self.class_token);
        for (value, position) in tokens.data_mut()[self.class_token.len()..].iter_mut().zip(positions) {
            *value += position;
        }
        tokens
    }
}

/// Fails as soon as `progress` is cancelled.
pub fn run(blocks: &[Block], tokens: &mut Tensor, progress: &Progress) -> Result<()> {
    for block in blocks {
        progress.check()?;
        block.apply(tokens);
    }
    Ok(())
}

/// What each level of each colour becomes, given the mean and the deviation of the pictures that were trained on.
pub fn levels([mean, deviation]: [[f32; 3]; 2]) -> [[f32; 256]; 3] {
    [0, 1, 2].map(|colour| std::array::from_fn(|level| (level as f32 / 255.0 - mean[colour]) / deviation[colour]))
}

/// A square grid of tokens, `from` on a side, stretched to other numbers of columns and rows.
pub fn stretched_grid(tokens: &[f32], from: usize, [columns, rows]: [usize; 2]) -> Vec<f32> {
    stretched(tokens, from, rows).chunks(tokens.len() / from).flat_map(|row| stretched(row, from, columns)).collect()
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

/// Values that lie in `planes` equal runs, taken one from each run in turn.
pub fn interleaved(values: &[f32], planes: usize) -> impl Iterator<Item = f32> {
    (0..values.len()).map(move |index| values[index % planes * (values.len() / planes) + index / planes])
}
