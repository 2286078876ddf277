//! Winograd convolution: takes tiles through the three stages a block at a time.
//!
//! A stride of two is first folded away: each 2×2 pixels become the channels of one, and the window half its size.

use std::ops::Range;

use rayon::prelude::*;

use super::mosaic::Mosaic;
use super::{Conv, Purpose};
use crate::nn::buffer::Buffer;
use crate::nn::kernels::{self, Finish, Gather, Matrix, TILE, Target, TileTargets, offsets, padded};
use crate::nn::{Shape, Tensor, Window};

/// The pooling that a tile can do on its own.
pub const POOL: Window = Window::valid(2).with_stride(2);
/// What transforming one value costs, in multiplications.
const TRANSFORM_COST: usize = 16;
/// Training transforms the weights anew at each step, and runs one image at a time.
const MOST_PAIRS_IN_TRAINING: usize = 128 * 128;
/// Folded weights take nine times the memory, to save less than half the work.
const MOST_FOLDED_PAIRS: usize = 256 * 512;
/// Weights beyond this many floats do not stay in cache between blocks.
const MOST_CACHED_WEIGHTS: usize = 1 << 20;
/// Tiles in a block: few enough for cache, or as many as will share one pass over streamed weights.
const CACHED_BLOCK: usize = 24;
/// A layer with far fewer channels, in and out together, has room for more tiles.
const CACHED_CHANNELS: usize = 128;
const STREAMED_BLOCK: usize = 120;
/// Keeps planes from falling on the same cache sets.
const SKEW: usize = 16;

/// A convolution's transformed weights: a matrix for each position in a tile.
pub struct Winograd {
    window: Window,
    /// The output's pitch.
    columns: usize,
    planes: Vec<Plane>,
    /// The planes' packed matrices, end to end.
    weights: Buffer,
}

struct Plane {
    /// The input channels that have weights here. Folding an odd window leaves some with none.
    channels: Vec<u32>,
    start: usize,
}

/// What one run does besides convolving.
pub struct Job<'a> {
    pub finish: Finish<'a>,
    /// Whether [`POOL`] follows.
    pub is_pooled: bool,
    /// Whether all cores share out the planes.
    pub is_parallel: bool,
}

/// The side of the input tile for this window.
fn span(window: &Window) -> usize {
    window.size[0].div_ceil(window.stride[0]) + TILE - 1
}

impl Winograd {
    /// Whether it takes less work than the plain product.
    pub fn suits(conv: &Conv, purpose: Purpose) -> bool {
        let Window { size: [size, width], stride, dilation, .. } = conv.window;
        let is_foldable = stride == [2; 2] && dilation == [1; 2] && size == width && (3..=8).contains(&size);
        let most_pairs = match purpose {
            Purpose::Training => MOST_PAIRS_IN_TRAINING / stride[0].pow(4),
            Purpose::Inference if is_foldable => MOST_FOLDED_PAIRS,
            Purpose::Inference => usize::MAX,
        };
        let pairs = conv.inputs * conv.outputs;
        if conv.groups > 1 || pairs > most_pairs || !(is_foldable || conv.window == Window::same(3)) {
            return false;
        }
        let saved = ((TILE * size).pow(2) - (size + (TILE - 1) * stride[0]).pow(2)) * pairs;
        let transformed = span(&conv.window).pow(2) * (padded(conv.inputs * stride[0].pow(2)) + padded(conv.outputs));
        saved > TRANSFORM_COST * transformed
    }

    pub fn new(conv: &Conv) -> Self {
        let (window, taps) = (conv.window, &conv.parameters.weights);
        let (span, size, stride, columns) = (span(&window), window.size[0], window.stride[0], taps.pitch());
        // For each of the pixels folded into one: the taps that reach the plane, and their factors.
        let terms = |plane: usize| {
            let mut phases = vec![Vec::new(); stride * stride];
            for (y, x) in (0..size * size).map(|tap| (tap / size, tap % size)) {
                let factor = kernels::tap_factor(span, plane / span, y / stride)
                    * kernels::tap_factor(span, plane % span, x / stride);
                phases[y % stride * stride + x % stride].extend((factor != 0.0).then_some((y * size + x, factor)));
            }
            (0..).zip(phases).filter(|(_, terms)| !terms.is_empty())
        };
        let (mut planes, mut len, inputs) = (Vec::new(), 0, conv.inputs as u32);
        for plane in 0..span * span {
            let channels = terms(plane).flat_map(|(phase, _)| phase * inputs..(phase + 1) * inputs).collect();
            planes.push(Plane { channels, start: len });
            len += planes[plane].channels.len() * columns;
        }
        let mut weights = Buffer::stale(len);
        let mut rest = &mut weights[..];
        let matrices = planes.iter().filter_map(|plane| rest.split_off_mut(..plane.channels.len() * columns));
        matrices.collect::<Vec<_>>().into_par_iter().enumerate().for_each(|(plane, packed)| {
            let mut matrix = Buffer::zeros(packed.len());
            for (rows, (_, terms)) in matrix.chunks_exact_mut(conv.inputs * columns).zip(terms(plane)) {
                for (tap, factor) in terms {
                    kernels::add_scaled(rows, taps.row(tap), factor);
                }
            }
            kernels::pack(&matrix, columns, packed);
        });
        Self { window, columns, planes, weights }
    }

    pub fn weight_count(&self) -> usize {
        self.weights.len()
    }

    /// Whether the weights are so large that images should share a pass over them.
    pub fn is_streamed(&self) -> bool {
        self.weight_count() > MOST_CACHED_WEIGHTS
    }

    pub fn is_folded(&self) -> bool {
        self.window.stride[0] > 1
    }

    /// Convolves whole images of one size, which share each pass over the weights.
    pub fn convolve_together(&self, inputs: &[&Tensor], outputs: &mut [Tensor], job: &Job<'_>) {
        let rows = 0..self.window.output_shape(inputs[0].shape(), 0).height;
        self.convolve(inputs, rows, outputs.iter_mut().map(Tensor::data_mut).collect(), job);
    }

    /// Writes these rows of the convolution, pooled if the job says so, to the start of `output`.
    pub fn convolve_rows(&self, input: &Tensor, rows: Range<usize>, output: &mut [f32], job: &Job<'_>) {
        self.convolve(&[input], rows, vec![output], job);
    }

    fn convolve(&self, inputs: &[&Tensor], rows: Range<usize>, outputs: Vec<&mut [f32]>, job: &Job<'_>) {
        let (span, width) = (span(&self.window), self.window.output_shape(inputs[0].shape(), 0).width);
        let targets = TileTargets::new(outputs, if job.is_pooled { width / 2 } else { width }, self.columns);
        let run = [Self::run_tiles::<5>, Self::run_tiles::<6>, Self::run_tiles::<7>][span - 5];
        if self.is_folded() {
            let shape = Shape::new(rows.len() + span - TILE, width + span - TILE, 4 * inputs[0].shape().channels);
            let folded: Vec<Tensor> = inputs.iter().map(|input| self.fold(input, rows.start, shape)).collect();
            let mosaic = Mosaic::tightest(shape, inputs.len(), [0..rows.len(), 0..width], 0, job.is_pooled);
            run(self, &folded.iter().collect::<Vec<_>>(), &mosaic, targets, job);
        } else {
            let mosaic = Mosaic::tightest(inputs[0].shape(), inputs.len(), [rows, 0..width], 1, job.is_pooled);
            run(self, inputs, &mosaic, targets, job);
        }
    }

    /// The padded input with each 2×2 pixels made one, from `first_row` of that on.
    fn fold(&self, input: &Tensor, first_row: usize, shape: Shape) -> Tensor {
        let (Shape { height, channels, .. }, [top, left]) = (input.shape(), self.window.padding_before);
        let mut folded = Tensor::stale(shape);
        let pitch = folded.pitch();
        for (row, values) in (first_row..).zip(folded.data_mut().chunks_exact_mut(shape.width * pitch)) {
            values.fill(0.0);
            for phase in 0..4 {
                let Some(y) = (2 * row + phase / 2).checked_sub(top).filter(|&y| y < height) else { continue };
                let column = left.saturating_sub(phase % 2).div_ceil(2);
                let from = input.row(y).get((2 * column + phase % 2 - left) * input.pitch()..).unwrap_or_default();
                let to = values.get_mut(column * pitch + phase * channels..).unwrap_or_default();
                kernels::copy_rows(from, 2 * input.pitch(), to, pitch, channels);
            }
        }
        folded
    }

    fn run_tiles<const SPAN: usize>(
        &self,
        inputs: &[&Tensor],
        mosaic: &Mosaic,
        mut outputs: TileTargets<'_>,
        job: &Job<'_>,
    ) {
        let (pitch, columns) = (inputs[0].pitch(), self.columns);
        let block = match self.is_streamed() {
            true => mosaic.tiles().div_ceil(mosaic.tiles().div_ceil(STREAMED_BLOCK)),
            false => CACHED_BLOCK * (CACHED_CHANNELS / (pitch + columns)).max(1),
        };
        let (spread_stride, stride) = (block * pitch + SKEW, block * columns + SKEW);
        let [mut spread, mut products] = [spread_stride, stride].map(|stride| Buffer::stale(SPAN * SPAN * stride));
        let (zeros, sources, targets) = (Buffer::zeros(pitch), offsets(block, pitch), offsets(block, columns));
        for first in (0..mosaic.tiles()).step_by(block) {
            let count = block.min(mosaic.tiles() - first);
            for index in 0..count {
                let places = mosaic.read_by::<SPAN>(first + index);
                kernels::transform_input(inputs, &places, &zeros, &mut spread[index * pitch..], spread_stride);
            }
            let multiply_plane = |(index, data): (usize, &mut [f32])| {
                let Plane { channels, start } = &self.planes[index];
                let tiles = Gather { data: &spread[index * spread_stride..], rows: &sources[..count], depth: channels };
                let weights = Matrix::Packed { data: &self.weights[*start..], columns };
                kernels::multiply(tiles, weights, Target { data, rows: &targets[..count] }, &Finish::default());
            };
            if job.is_parallel {
                products.par_chunks_mut(stride).enumerate().for_each(multiply_plane);
            } else {
                products.chunks_mut(stride).enumerate().for_each(multiply_plane);
            }
            for index in 0..count {
                let (tile, products) = (first + index, &products[index * columns..]);
                match job.is_pooled {
                    true => outputs.write::<SPAN, 2, 4>(products, stride, &mosaic.written_by(tile), &job.finish),
                    false => outputs.write::<SPAN, 4, 16>(products, stride, &mosaic.written_by(tile), &job.finish),
                }
            }
        }
    }
}
