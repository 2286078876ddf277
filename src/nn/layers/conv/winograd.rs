//! Winograd convolution: takes tiles through the three stages a block at a time.
//!
//! A stride of two is first folded away: each 2×2 pixels become the channels of one, and the window half its size.

use rayon::prelude::*;

use super::mosaic::Mosaic;
use super::{Conv, Purpose};
use crate::nn::buffer::Buffer;
use crate::nn::kernels::{self, Finish, Gather, Matrix, TILE, Target, offsets, padded};
use crate::nn::{Shape, Tensor, Window};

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
    planes: Vec<Plane>,
    /// The planes' packed matrices, end to end.
    weights: Buffer,
}

struct Plane {
    /// The input channels that have weights here. Folding an odd window leaves some with none.
    channels: Vec<u32>,
    start: usize,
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
                terms.into_iter().for_each(|(tap, factor)| kernels::add_scaled(rows, taps.row(tap), factor));
            }
            kernels::pack(&matrix, columns, packed);
        });
        Self { window, planes, weights }
    }

    /// Whether the weights are so large that images should share a pass over them.
    pub fn is_streamed(&self) -> bool {
        self.weights.len() > MOST_CACHED_WEIGHTS
    }

    pub fn is_folded(&self) -> bool {
        self.window.stride[0] > 1
    }

    /// Convolves images of one size, and pools each 2×2 of the results if `is_pooled`.
    pub fn convolve(
        &self,
        inputs: &[&Tensor],
        outputs: &mut [Tensor],
        is_pooled: bool,
        finish: &Finish<'_>,
        is_parallel: bool,
    ) {
        let folded: Vec<Tensor> = inputs.iter().filter(|_| self.is_folded()).map(|input| self.fold(input)).collect();
        let inputs = if self.is_folded() { &folded.iter().collect::<Vec<_>>() } else { inputs };
        let run = match span(&self.window) {
            5 => Self::run_tiles::<5>,
            6 => Self::run_tiles::<6>,
            _ => Self::run_tiles::<7>,
        };
        run(self, inputs, outputs, is_pooled, finish, is_parallel);
    }

    /// The padded input with each 2×2 pixels made one.
    fn fold(&self, input: &Tensor) -> Tensor {
        let (shape, [top, left]) = (input.shape(), self.window.padding_before);
        let (output, overhang) = (self.window.output_shape(shape, 0), span(&self.window) - TILE);
        let mut folded =
            Tensor::stale(Shape::new(output.height + overhang, output.width + overhang, 4 * shape.channels));
        let (pitch, row_len) = (folded.pitch(), folded.row(0).len());
        for (row, values) in folded.data_mut().chunks_exact_mut(row_len).enumerate() {
            values.fill(0.0);
            for phase in 0..4 {
                let Some(y) = (2 * row + phase / 2).checked_sub(top).filter(|&y| y < shape.height) else { continue };
                let column = left.saturating_sub(phase % 2).div_ceil(2);
                let from = input.row(y).get((2 * column + phase % 2 - left) * input.pitch()..).unwrap_or_default();
                let to = values.get_mut(column * pitch + phase * shape.channels..).unwrap_or_default();
                kernels::copy_rows(from, 2 * input.pitch(), to, pitch, shape.channels);
            }
        }
        folded
    }

    fn run_tiles<const SPAN: usize>(
        &self,
        inputs: &[&Tensor],
        outputs: &mut [Tensor],
        is_pooled: bool,
        finish: &Finish<'_>,
        is_parallel: bool,
    ) {
        let (pitch, columns, padding) = (inputs[0].pitch(), outputs[0].pitch(), usize::from(!self.is_folded()));
        let mosaic = Mosaic::tightest(inputs[0].shape(), inputs.len(), SPAN + 1 - TILE, padding, is_pooled);
        let block = match self.is_streamed() || is_parallel {
            true => mosaic.tiles().div_ceil(mosaic.tiles().div_ceil(STREAMED_BLOCK)),
            false => CACHED_BLOCK * (CACHED_CHANNELS / (pitch + columns)).max(1),
        };
        let (spread_stride, stride) = (block * pitch + SKEW, block * columns + SKEW);
        let [mut spread, mut products] = [spread_stride, stride].map(|stride| Buffer::stale(SPAN * SPAN * stride));
        let (zeros, mut discarded) = (Buffer::zeros(pitch), Buffer::zeros(columns));
        let (sources, targets) = (offsets(block, pitch), offsets(block, columns));
        for first in (0..mosaic.tiles()).step_by(block) {
            let count = block.min(mosaic.tiles() - first);
            for index in 0..count {
                let places = mosaic.read_by::<SPAN>(first + index, inputs[0]);
                kernels::transform_input(inputs, &places, &zeros, &mut spread[index * pitch..], spread_stride);
            }
            let multiply_plane = |(index, data): (usize, &mut [f32])| {
                let Plane { channels, start } = &self.planes[index];
                let tiles = Gather { data: &spread[index * spread_stride..], rows: &sources[..count], depth: channels };
                let weights = Matrix::Packed { data: &self.weights[*start..], columns };
                kernels::multiply(tiles, weights, Target { data, rows: &targets[..count] }, &Finish::default());
            };
            if is_parallel {
                products.par_chunks_mut(stride).enumerate().for_each(multiply_plane);
            } else {
                products.chunks_mut(stride).enumerate().for_each(multiply_plane);
            }
            for index in 0..count {
                let (tile, products) = (first + index, &products[index * columns..]);
                if is_pooled {
                    let places = mosaic.written_by(tile, &outputs[0]);
                    kernels::transform_output::<SPAN, 2, 4>(products, stride, outputs, &places, &mut discarded, finish);
                } else {
                    let places = mosaic.written_by(tile, &outputs[0]);
                    kernels::transform_output::<SPAN, 4, 16>(
                        products,
                        stride,
                        outputs,
                        &places,
                        &mut discarded,
                        finish,
                    );
                }
            }
        }
    }
}
