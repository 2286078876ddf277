//! Winograd convolution: cuts images into tiles and takes them through the three stages a block at a time.

use rayon::prelude::*;

use crate::nn::buffer::Buffer;
use crate::nn::kernels::{self, Finish, Gather, Matrix, PLANES, Places, TILE, Target, offsets, padded};
use crate::nn::{Shape, Tensor};

/// Weights beyond this many floats do not stay in cache between blocks.
const MOST_CACHED_WEIGHTS: usize = 1 << 20;
/// Tiles in a block: few enough for cache, or as many as will share one pass over streamed weights.
const CACHED_BLOCK: usize = 24;
/// A layer with far fewer channels, in and out together, has room for more tiles.
const CACHED_CHANNELS: usize = 128;
const STREAMED_BLOCK: usize = 120;
/// Keeps planes from falling on the same cache sets.
const SKEW: usize = 16;

pub fn are_streamed(planes: &[f32]) -> bool {
    planes.len() > MOST_CACHED_WEIGHTS
}

/// Convolves images of one size with 3×3 weights, transformed into `planes`, and one pixel of padding.
pub fn convolve(
    planes: &[f32],
    inputs: &[&Tensor],
    outputs: &mut [Tensor],
    is_pooled: bool,
    finish: &Finish<'_>,
    is_parallel: bool,
) {
    let (shape, columns) = (inputs[0].shape(), outputs[0].pitch());
    let (mosaic, pitch) = (Mosaic::tightest(shape, inputs.len(), is_pooled), padded(shape.channels));
    let block = match are_streamed(planes) || is_parallel {
        true => mosaic.tiles().div_ceil(mosaic.tiles().div_ceil(STREAMED_BLOCK)),
        false => CACHED_BLOCK * (CACHED_CHANNELS / (pitch + columns)).max(1),
    };
    let (spread_stride, product_stride) = (block * pitch + SKEW, block * columns + SKEW);
    let (mut spread, mut products) = (Buffer::stale(PLANES * spread_stride), Buffer::stale(PLANES * product_stride));
    let (zeros, mut discarded) = (Buffer::zeros(pitch), Buffer::zeros(columns));
    let (sources, targets, depth) = (offsets(block, pitch), offsets(block, columns), offsets(shape.channels, 1));
    for first in (0..mosaic.tiles()).step_by(block) {
        let count = block.min(mosaic.tiles() - first);
        for index in 0..count {
            let places = mosaic.places(first + index, inputs[0]);
            kernels::transform_input(inputs, &places, &zeros, &mut spread[index * pitch..], spread_stride);
        }
        let multiply_plane = |(plane, product): (usize, &mut [f32])| {
            let tiles = Gather { data: &spread[plane * spread_stride..], rows: &sources[..count], depth: &depth };
            let weights = Matrix::Packed { data: &planes[plane * shape.channels * columns..], columns };
            kernels::multiply(tiles, weights, Target { data: product, rows: &targets[..count] }, &Finish::default());
        };
        if is_parallel {
            products.par_chunks_mut(product_stride).enumerate().for_each(multiply_plane);
        } else {
            products.chunks_mut(product_stride).enumerate().for_each(multiply_plane);
        }
        for index in 0..count {
            let (tile, products) = (first + index, &products[index * columns..]);
            if is_pooled {
                let places = mosaic.places::<4>(tile, &outputs[0]);
                kernels::transform_output(products, product_stride, outputs, &places, &mut discarded, finish);
            } else {
                let places = mosaic.places::<16>(tile, &outputs[0]);
                kernels::transform_output(products, product_stride, outputs, &places, &mut discarded, finish);
            }
        }
    }
}

/// Images laid side by side with one shared line of padding between, so that tiles are not wasted on their edges:
/// four 13×13 images take 49 tiles instead of 64.
struct Mosaic {
    rows: Axis,
    columns: Axis,
    images: usize,
}

/// For each position along the mosaic, from one before its start: how many images to skip, and the place in that one.
struct Axis(Vec<Option<(usize, usize)>>);

impl Axis {
    fn new(len: usize, images: usize, image_step: usize, is_pooled: bool) -> Self {
        let period = Self::period(len, is_pooled);
        let place =
            |at: usize| (at % period < len && at / period < images).then(|| (at / period * image_step, at % period));
        Self(std::iter::once(None).chain((0..=Self::tiles_for(len, images, is_pooled) * TILE).map(place)).collect())
    }

    /// Pooling needs every image to start on an even position.
    fn period(len: usize, is_pooled: bool) -> usize {
        (len + 1).next_multiple_of(if is_pooled { 2 } else { 1 })
    }

    fn tiles_for(len: usize, images: usize, is_pooled: bool) -> usize {
        ((images - 1) * Self::period(len, is_pooled) + len).div_ceil(TILE)
    }

    fn tiles(&self) -> usize {
        self.0.len() / TILE
    }
}

impl Mosaic {
    fn tightest(shape: Shape, images: usize, is_pooled: bool) -> Self {
        let tiles = |&across: &usize| {
            Axis::tiles_for(shape.height, images.div_ceil(across), is_pooled)
                * Axis::tiles_for(shape.width, across, is_pooled)
        };
        let across = (1..=images).min_by_key(tiles).unwrap_or(1);
        Self {
            rows: Axis::new(shape.height, images.div_ceil(across), across, is_pooled),
            columns: Axis::new(shape.width, across, 1, is_pooled),
            images,
        }
    }

    fn tiles(&self) -> usize {
        self.rows.tiles() * self.columns.tiles()
    }

    /// The pixels of a tile in images like `image`: the 36 that it reads, or the 16 or, pooled, 4 that it writes.
    #[inline]
    fn places<const PIXELS: usize>(&self, tile: usize, image: &Tensor) -> Places<PIXELS> {
        let side = const { PIXELS.isqrt() };
        let (skipped, shrink) = if PIXELS == PLANES { (0, 1) } else { (1, TILE / side) };
        let (top, left) = (tile / self.columns.tiles() * TILE, tile % self.columns.tiles() * TILE);
        let place = |row: usize, column: usize| {
            let (down, y) = self.rows.0[top + (row + skipped) * shrink]?;
            let (across, x) = self.columns.0[left + (column + skipped) * shrink]?;
            let offset = (y / shrink * image.shape().width + x / shrink) * image.pitch();
            (down + across < self.images).then_some((down + across, offset))
        };
        match (place(0, 0), place(side - 1, side - 1)) {
            (Some((first, corner)), Some((last, _))) if first == last => Places::Inside(first, corner),
            _ => Places::Scattered(std::array::from_fn(|index| place(index / side, index % side))),
        }
    }
}
