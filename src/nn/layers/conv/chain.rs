//! The forward pass of a convolution together with the neighbours fused onto it.

use std::ops::Range;

use rayon::prelude::*;

use super::PreparedConv;
use super::bands::Bands;
use super::prepared::Weights;
use crate::nn::buffer::Buffer;
use crate::nn::kernels::{self, Gather, Merge, Rows, Target, offsets, padded};
use crate::nn::layers::max_pool::pool_rows;
use crate::nn::{Shape, Tensor, Window};

/// Below this many output values, handing rows to another thread costs more than it saves.
const FEWEST_SHARED_VALUES: usize = 16 << 10;

/// Up to three convolutions and a pooling that run band by band, so that only the ends pass through main memory.
pub struct Chain {
    /// A pointwise convolution before `main`.
    pub expand: Option<PreparedConv>,
    pub main: PreparedConv,
    /// A pointwise convolution after `main`.
    pub project: Option<PreparedConv>,
    /// Whether [`Self::POOL`] follows `main`. Excludes `project` and `merge`.
    pub is_pooled: bool,
    pub merge: Merge,
}

impl From<PreparedConv> for Chain {
    fn from(main: PreparedConv) -> Self {
        Self { expand: None, main, project: None, is_pooled: false, merge: Merge::Overwrite }
    }
}

impl Chain {
    pub const POOL: Window = Window::valid(2).with_stride(2);

    pub fn last_mut(&mut self) -> &mut PreparedConv {
        self.project.as_mut().unwrap_or(&mut self.main)
    }

    pub fn output_shape(&self, input: Shape) -> Shape {
        let shape = self.main.window.output_shape(input, self.project.as_ref().unwrap_or(&self.main).outputs);
        if self.is_pooled { Self::POOL.output_shape(shape, shape.channels) } else { shape }
    }

    /// Whether the weights are so large that images should share a pass over them.
    pub fn gains_from_batches(&self) -> bool {
        matches!(&self.main.weights, Weights::Winograd(winograd) if winograd.is_streamed())
    }

    /// Runs one image on this thread, into a new tensor.
    pub fn forward(&self, input: &Tensor) -> Tensor {
        let mut outputs = [Tensor::stale(self.output_shape(input.shape()))];
        self.run(&[input], &mut outputs, false);
        let [output] = outputs;
        output
    }

    /// Runs images of one size. Where the chain merges, `outputs` already hold what is added.
    pub fn run(&self, inputs: &[&Tensor], outputs: &mut [Tensor], is_parallel: bool) {
        if let Weights::Winograd(winograd) = &self.main.weights {
            return winograd.convolve(inputs, outputs, self.is_pooled, &self.main.finish(self.merge), is_parallel);
        }
        for (input, output) in inputs.iter().zip(outputs) {
            let (height, row_len) = (output.shape().height, output.row(0).len());
            let threads = rayon::current_num_threads().min(height * row_len / FEWEST_SHARED_VALUES);
            if is_parallel && threads > 1 {
                let rows = height.div_ceil(threads);
                output.data_mut().par_chunks_mut(rows * row_len).enumerate().for_each(|(index, part)| {
                    self.run_rows(input, index * rows..index * rows + part.len() / row_len, part);
                });
            } else {
                self.run_rows(input, 0..height, output.data_mut());
            }
        }
    }

    fn run_rows(&self, input: &Tensor, rows: Range<usize>, output: &mut [f32]) {
        let bands = Bands::new(&self.main.window, input, self.expand.as_ref());
        let depth = self.main.depth_offsets(bands.row_len, bands.pitch);
        let (pitch, output_row_len) = (padded(self.main.outputs), output.len() / rows.len());
        let shrink = if self.is_pooled { 2 } else { 1 };
        bands.for_each(rows.start * shrink..rows.end * shrink, pitch, |data, corners, band| {
            let output = &mut output[(band.start / shrink - rows.start) * output_row_len..];
            let (pixels, width) = (offsets(corners.len(), pitch), corners.len() / band.len());
            let convolve = |target: &mut [f32], merge: Merge| match &self.main.weights {
                Weights::Depthwise(weights) if kernels::can_slide(&self.main.window, width) => {
                    let (rows, target) =
                        (Rows { data, row_len: bands.row_len, pitch }, &mut target[..pixels.len() * pitch]);
                    kernels::slide(&self.main.window, rows, weights.data(), width, target, &self.main.finish(merge));
                }
                _ => {
                    let windows = Gather { data, rows: corners, depth: &depth };
                    self.main.apply(windows, Target { data: target, rows: &pixels }, merge);
                }
            };
            if self.project.is_none() && !self.is_pooled {
                return convolve(output, self.merge);
            }
            let mut between = Buffer::stale(corners.len() * pitch);
            convolve(&mut between, Merge::Overwrite);
            if let Some(project) = &self.project {
                let between = Gather { data: &between, rows: &pixels, depth: &offsets(project.inputs, 1) };
                let rows = offsets(corners.len(), padded(project.outputs));
                project.apply(between, Target { data: output, rows: &rows }, self.merge);
            } else {
                let output = &mut output[..band.len() / 2 * output_row_len];
                pool_rows(&Self::POOL, &between, width, pitch, width / 2, output);
            }
        });
    }
}
