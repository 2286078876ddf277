//! A convolution's weights, laid out for the kernel that suits it.

use super::Conv;
use super::bands::Bands;
use super::winograd::Winograd;
use crate::nn::buffer::Buffer;
use crate::nn::kernels::{self, Finish, Gather, Matrix, Merge, Rows, Target, offsets, padded};
use crate::nn::{Activation, Shape, Tensor, Window};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Inference,
    Training,
}

pub struct PreparedConv {
    pub window: Window,
    pub inputs: usize,
    pub outputs: usize,
    pub activation: Activation,
    bias: Tensor,
    pub(super) weights: Weights,
}

pub(super) enum Weights {
    /// A packed matrix for each bundle of groups. Groups are bundled until their outputs fill whole vectors.
    Dense(Vec<Buffer>),
    Depthwise(Tensor),
    Winograd(Winograd),
}

impl PreparedConv {
    pub fn new(conv: &Conv, purpose: Purpose) -> Self {
        let weights = if conv.is_depthwise() {
            Weights::Depthwise(conv.parameters.weights.clone())
        } else if Winograd::suits(conv, purpose) {
            Weights::Winograd(Winograd::new(conv))
        } else {
            Weights::Dense(bundles(conv))
        };
        let Conv { window, inputs, outputs, activation, .. } = *conv;
        Self { window, inputs, outputs, activation, bias: conv.parameters.bias.clone(), weights }
    }

    pub fn is_depthwise(&self) -> bool {
        matches!(self.weights, Weights::Depthwise(_))
    }

    pub fn is_dense(&self) -> bool {
        matches!(self.weights, Weights::Dense(_))
    }

    pub fn output_shape(&self, input: Shape) -> Shape {
        self.window.output_shape(input, self.outputs)
    }

    /// Whether it can read pixels that are not padded to whole vectors.
    pub fn takes_any_pitch(&self) -> bool {
        match &self.weights {
            Weights::Dense(_) => true,
            Weights::Depthwise(_) => false,
            Weights::Winograd(winograd) => winograd.is_folded(),
        }
    }

    pub(super) fn finish(&self, merge: Merge) -> Finish<'_> {
        Finish { bias: Some(self.bias.data()), activation: self.activation, merge }
    }

    /// The offset, from a window's top left corner, of each value that the first bundle multiplies.
    pub(super) fn depth_offsets(&self, row_len: usize, pitch: usize) -> Vec<u32> {
        let channels = match &self.weights {
            Weights::Dense(bundles) => self.inputs / bundles.len(),
            _ => 1,
        };
        depth_offsets(&self.window, row_len, pitch, channels)
    }

    /// Convolves one of the bands, whose windows' corners are the rows of `input`, into the start of `output`.
    pub(super) fn apply_to_band(&self, bands: &Bands<'_>, input: Gather<'_>, output: &mut [f32], merge: Merge) {
        let (pitch, pixels) = (padded(self.outputs), input.rows.len());
        match &self.weights {
            Weights::Depthwise(weights) if kernels::can_slide(&self.window, bands.output_width) => {
                let (rows, output) =
                    (Rows { data: input.data, row_len: bands.row_len, pitch }, &mut output[..pixels * pitch]);
                kernels::slide(&self.window, rows, weights.data(), bands.output_width, output, &self.finish(merge));
            }
            _ => self.apply(input, Target { data: output, rows: &offsets(pixels, pitch) }, merge),
        }
    }

    /// Convolves the windows whose corners are the rows of `input`.
    pub(super) fn apply(&self, input: Gather<'_>, target: Target<'_>, merge: Merge) {
        let finish = self.finish(merge);
        match &self.weights {
            Weights::Depthwise(weights) => {
                kernels::multiply_lanewise(input, weights.data(), weights.pitch(), target, &finish);
            }
            Weights::Dense(bundles) => {
                let (inputs, outputs) = (self.inputs / bundles.len(), self.outputs / bundles.len());
                for (index, bundle) in bundles.iter().enumerate() {
                    kernels::multiply(
                        Gather { data: &input.data[index * inputs..], ..input },
                        Matrix::Packed { data: bundle, columns: padded(outputs) },
                        Target { data: &mut target.data[index * outputs..], rows: target.rows },
                        &Finish { bias: Some(&self.bias.data()[index * outputs..]), ..finish },
                    );
                }
            }
            Weights::Winograd(_) => unreachable!("Winograd works on tiles"),
        }
    }
}

pub(super) fn depth_offsets(window: &Window, row_len: usize, pitch: usize, channels: usize) -> Vec<u32> {
    let mut offsets = Vec::with_capacity(window.taps() * channels);
    for y in 0..window.size[0] {
        for x in 0..window.size[1] {
            let tap = (y * window.dilation[0] * row_len + x * window.dilation[1] * pitch) as u32;
            offsets.extend(tap..tap + channels as u32);
        }
    }
    offsets
}

fn packed(weights: &Tensor) -> Buffer {
    let mut packed = Buffer::stale(weights.data().len());
    kernels::pack(weights.data(), weights.pitch(), &mut packed);
    packed
}

fn bundles(conv: &Conv) -> Vec<Buffer> {
    let weights = &conv.parameters.weights;
    if conv.groups == 1 {
        return vec![packed(weights)];
    }
    let (inputs, outputs) = (conv.inputs / conv.groups, conv.outputs / conv.groups);
    let fills_vectors =
        |&groups: &usize| conv.groups.is_multiple_of(groups) && padded(groups * outputs) == groups * outputs;
    let groups = (1..conv.groups).find(fills_vectors).unwrap_or(conv.groups);
    let shape = Shape::new(conv.window.taps(), groups * inputs, groups * outputs);
    let block_diagonal = |bundle: usize| {
        Tensor::from_fn(shape, |tap, input, output| match input / inputs == output / outputs {
            true => weights.pixel(tap, input % inputs)[bundle * shape.channels + output],
            false => 0.0,
        })
    };
    (0..conv.groups / groups).map(|bundle| packed(&block_diagonal(bundle))).collect()
}
