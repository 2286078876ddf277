//! Both passes of a pointwise convolution in bfloat16, which is exact enough to learn by and twice as quick.

use super::{Conv, Parameters};
use crate::nn::buffer::Buffer;
use crate::nn::kernels::{self, Bfloat, Finish, Gather, Matrix, Merge, Target, offsets};
use crate::nn::{Activation, Tensor};

/// The pixels that are rounded at a time, so that they stay in cache.
const BLOCK: usize = 240;

pub struct RoundedConv {
    bfloat: Bfloat,
    /// Packed, with neighbouring input channels paired.
    weights: Buffer,
    bias: Tensor,
    activation: Activation,
}

impl RoundedConv {
    pub fn new(conv: &Conv, activation: Activation, bfloat: Bfloat) -> Self {
        let Parameters { weights, bias } = &conv.parameters;
        let pitch = weights.pitch();
        let [mut paired, mut packed] = [(); 2].map(|()| Buffer::stale(conv.inputs.div_ceil(2) * pitch));
        for (pairs, rows) in paired.chunks_exact_mut(pitch).zip(weights.data().chunks(2 * pitch)) {
            kernels::pair_up(&rows[..pitch], &rows[pitch..], pairs);
        }
        kernels::pack(&paired, pitch, &mut packed);
        Self { bfloat, weights: packed, bias: bias.clone(), activation }
    }

    /// The output, plus `addend` if there is one.
    pub fn forward(&self, input: &Tensor, addend: Option<Tensor>) -> Tensor {
        let merge = if addend.is_some() { Merge::AddBeforeActivation } else { Merge::Overwrite };
        let shape = input.shape().with_channels(self.bias.shape().channels);
        let mut output = addend.unwrap_or_else(|| Tensor::stale(shape));
        let (pitch, columns) = (input.pitch(), output.pitch());
        let finish = Finish { bias: Some(self.bias.data()), activation: self.activation, merge };
        let (sources, targets) = (offsets(BLOCK, pitch / 2), offsets(BLOCK, columns));
        let (depth, mut pairs) = (offsets(input.shape().channels.div_ceil(2), 1), Buffer::stale(BLOCK * pitch / 2));
        for (block, data) in input.data().chunks(BLOCK * pitch).zip(output.data_mut().chunks_mut(BLOCK * columns)) {
            let pixels = block.len() / pitch;
            kernels::pair_neighbours(block, &mut pairs);
            self.bfloat.multiply(
                Gather { data: &pairs, rows: &sources[..pixels], depth: &depth },
                Matrix::Packed { data: &self.weights, columns },
                Target { data, rows: &targets[..pixels] },
                &finish,
            );
        }
        output
    }

    /// Adds the gradient of the weights and bias to `sum`, from the gradient before the activation.
    pub fn add_parameter_gradient(&self, input: &Tensor, gradient: &Tensor, sum: &mut Parameters) {
        kernels::add_rows(sum.bias.data_mut(), gradient.data());
        let (pitch, columns, inputs) = (input.pitch(), gradient.pitch(), input.shape().channels);
        let (channels, depth, targets) = (offsets(inputs, 1), offsets(BLOCK, pitch), offsets(inputs, columns));
        // The sum is over the pixels, so the first half of them is paired with the second.
        let paired = |block: &[f32], pitch: usize| {
            let (firsts, seconds) = block.split_at((block.len() / pitch).div_ceil(2) * pitch);
            let mut pairs = Buffer::stale(firsts.len());
            kernels::pair_up(firsts, seconds, &mut pairs);
            pairs
        };
        for (values, slopes) in input.data().chunks(2 * BLOCK * pitch).zip(gradient.data().chunks(2 * BLOCK * columns))
        {
            let (values, slopes) = (paired(values, pitch), paired(slopes, columns));
            self.bfloat.multiply(
                Gather { data: &values, rows: &channels, depth: &depth[..values.len() / pitch] },
                Matrix::RowMajor { data: &slopes, columns },
                Target { data: sum.weights.data_mut(), rows: &targets },
                &Finish::ACCUMULATE,
            );
        }
    }
}
