//! The forward pass of a convolution together with the neighbours fused onto it.

use std::ops::Range;

use rayon::prelude::*;

use super::PreparedConv;
use super::bands::Bands;
use super::prepared::Weights;
use super::winograd::{self, Winograd};
use crate::nn::buffer::Buffer;
use crate::nn::kernels::{Gather, Merge, TILE, Target, offsets, padded};
use crate::nn::layers::max_pool::Pooler;
use crate::nn::{Shape, Tensor, Window};

/// Below this many output values, handing rows to another thread costs more than it saves.
const FEWEST_SHARED_VALUES: usize = 16 << 10;
/// Winograd's rows that wait to be pooled. Each band costs a little, so they are as many as stay in cache.
const UNPOOLED_ROWS: usize = 2 * TILE;

/// Up to three convolutions and a pooling that run band by band, so that only the ends pass through main memory.
pub struct Chain {
    /// A dense convolution before `main`.
    pub expand: Option<PreparedConv>,
    pub main: PreparedConv,
    /// A pointwise convolution after `main`.
    pub project: Option<PreparedConv>,
    /// Max pooling after `main`. Excludes `project` and `merge`.
    pub pool: Option<Window>,
    pub merge: Merge,
}

/// Writes one band of the main convolution's rows to the start of a slice.
type BandWriter<'a> = &'a dyn Fn(&mut [f32], Merge);

impl From<PreparedConv> for Chain {
    fn from(main: PreparedConv) -> Self {
        Self { expand: None, main, project: None, pool: None, merge: Merge::Overwrite }
    }
}

impl Chain {
    pub fn first(&self) -> &PreparedConv {
        self.expand.as_ref().unwrap_or(&self.main)
    }

    pub fn last_mut(&mut self) -> &mut PreparedConv {
        self.project.as_mut().unwrap_or(&mut self.main)
    }

    pub fn output_shape(&self, input: Shape) -> Shape {
        let shape = self.project.iter().fold(self.main_shape(input), |shape, project| project.output_shape(shape));
        self.pool.map_or(shape, |pool| pool.output_shape(shape, shape.channels))
    }

    /// How many weights there are, if so many that images should share a pass over them, and otherwise 0.
    pub fn streamed_weights(&self) -> usize {
        self.winograd().filter(|winograd| winograd.is_streamed()).map_or(0, Winograd::weight_count)
    }

    /// Bands would each take a pass over large weights, so those leave pooling to the tiles or to a step of its own.
    pub fn can_pool(&self, pool: Window) -> bool {
        self.streamed_weights() == 0 || self.pools_tiles(pool)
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
        if let Some(winograd) = self.winograd().filter(|winograd| winograd.is_streamed()) {
            let job =
                winograd::Job { finish: self.main.finish(self.merge), is_pooled: self.pool.is_some(), is_parallel };
            return winograd.convolve_together(inputs, outputs, &job);
        }
        for (input, output) in inputs.iter().zip(outputs) {
            let (height, row_len) = (output.shape().height, output.row(0).len());
            let threads = rayon::current_num_threads().min(height * row_len / FEWEST_SHARED_VALUES);
            if is_parallel && threads > 1 {
                let rows = height.div_ceil(threads).next_multiple_of(self.winograd().map_or(1, |_| TILE));
                output.data_mut().par_chunks_mut(rows * row_len).enumerate().for_each(|(index, part)| {
                    self.run_rows(input, index * rows..index * rows + part.len() / row_len, part);
                });
            } else {
                self.run_rows(input, 0..height, output.data_mut());
            }
        }
    }

    fn main_shape(&self, input: Shape) -> Shape {
        self.main.output_shape(self.expand.iter().fold(input, |shape, expand| expand.output_shape(shape)))
    }

    fn winograd(&self) -> Option<&Winograd> {
        match &self.main.weights {
            Weights::Winograd(winograd) => Some(winograd),
            _ => None,
        }
    }

    /// Whether Winograd's tiles can be pooled in registers, before the activation.
    fn pools_tiles(&self, pool: Window) -> bool {
        pool == winograd::POOL && self.main.activation.is_rectifier()
    }

    /// Fills `output` with these rows of the chain's output.
    fn run_rows(&self, input: &Tensor, rows: Range<usize>, output: &mut [f32]) {
        let shape = self.main_shape(input.shape());
        let (pitch, row_len) = (padded(shape.channels), output.len() / rows.len());
        let stored = |band: &Range<usize>, write: BandWriter<'_>| {
            let mut values = Buffer::stale(band.len() * shape.width * pitch);
            write(&mut values, Merge::Overwrite);
            values
        };
        if let Some(winograd) = self.winograd().filter(|_| self.pool.is_none_or(|pool| self.pools_tiles(pool))) {
            let (finish, is_pooled) = (self.main.finish(self.merge), self.pool.is_some());
            let rows = if is_pooled { 2 * rows.start..2 * rows.end } else { rows };
            winograd.convolve_rows(input, rows, output, &winograd::Job { finish, is_pooled, is_parallel: false });
        } else if let Some(pool) = &self.pool {
            let mut pooler = Pooler::new(pool, shape, rows, output);
            self.for_each_band(input, pooler.needed_rows(), |band, write| {
                pooler.take(band.start, &stored(&band, write))
            });
        } else {
            self.for_each_band(input, rows.clone(), |band, write| {
                let output = &mut output[(band.start - rows.start) * row_len..];
                let Some(project) = &self.project else { return write(output, self.merge) };
                let (data, pixels) = (stored(&band, write), band.len() * shape.width);
                let between = Gather { data: &data, rows: &offsets(pixels, pitch), depth: &offsets(project.inputs, 1) };
                let target = Target { data: output, rows: &offsets(pixels, padded(project.outputs)) };
                project.apply(between, target, self.merge);
            });
        }
    }

    /// Offers these rows of the main convolution, a band at a time.
    fn for_each_band(&self, input: &Tensor, rows: Range<usize>, mut visit: impl FnMut(Range<usize>, BandWriter<'_>)) {
        if let Some(winograd) = self.winograd() {
            for band in rows.clone().step_by(UNPOOLED_ROWS).map(|first| first..rows.end.min(first + UNPOOLED_ROWS)) {
                visit(band.clone(), &|output, merge| {
                    let job = winograd::Job { finish: self.main.finish(merge), is_pooled: false, is_parallel: false };
                    winograd.convolve_rows(input, band.clone(), output, &job);
                });
            }
            return;
        }
        let bands = Bands::new(&self.main.window, input, self.expand.as_ref());
        let depth = self.main.depth_offsets(bands.row_len, bands.pitch);
        bands.for_each(rows, padded(self.main.outputs), &mut |data, corners, band| {
            let windows = Gather { data, rows: corners, depth: &depth };
            visit(band, &|output, merge| self.main.apply_to_band(&bands, windows, output, merge));
        });
    }
}
