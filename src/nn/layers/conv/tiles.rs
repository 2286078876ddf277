//! Winograd convolution: cuts images into tiles and takes them through the three stages a block at a time.

use rayon::prelude::*;

use crate::nn::buffer::Buffer;
use crate::nn::kernels::{self, Finish, Gather, Matrix, PLANES, TILE, Target, offsets, padded};
use crate::nn::{Shape, Tensor};

/// Weights beyond this many floats do not stay in cache between blocks.
const MOST_CACHED_WEIGHTS: usize = 1 << 20;
/// Tiles in a block: few enough for cache, or as many as will share one pass over streamed weights.
const CACHED_BLOCK: usize = 24;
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
        false => CACHED_BLOCK,
    };
    let (spread_stride, product_stride) = (block * pitch + SKEW, block * columns + SKEW);
    let (mut spread, mut products) = (Buffer::stale(PLANES * spread_stride), Buffer::stale(PLANES * product_stride));
    let (zeros, mut discarded) = (Buffer::zeros(pitch), Buffer::zeros(columns));
    let (sources, targets, depth) = (offsets(block, pitch), offsets(block, columns), offsets(shape.channels, 1));
    for first in (0..mosaic.tiles()).step_by(block) {
        let count = block.min(mosaic.tiles() - first);
        for index in 0..count {
            let pixels = mosaic.read(first + index, inputs, &zeros);
            kernels::transform_input(&pixels, pitch, &mut spread[index * pitch..], spread_stride);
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
                let pixels = mosaic.places::<4>(tile, outputs);
                kernels::transform_output(products, product_stride, outputs, pixels, &mut discarded, finish);
            } else {
                let pixels = mosaic.places::<16>(tile, outputs);
                kernels::transform_output(products, product_stride, outputs, pixels, &mut discarded, finish);
            }
        }
    }
}

/// Images laid side by side with one shared line of padding between, so that tiles are not wasted on their edges:
/// four 13×13 images take 49 tiles instead of 64.
struct Mosaic {
    rows: Axis,
    columns: Axis,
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
        }
    }

    fn tiles(&self) -> usize {
        self.rows.tiles() * self.columns.tiles()
    }

    /// The places of the six rows and six columns that a tile reads.
    fn lines(&self, tile: usize) -> [&[Option<(usize, usize)>]; 2] {
        let across = self.columns.tiles();
        [&self.rows.0[tile / across * TILE..][..6], &self.columns.0[tile % across * TILE..][..6]]
    }

    fn read<'a>(&self, tile: usize, images: &[&'a Tensor], zeros: &'a [f32]) -> [&'a [f32]; PLANES] {
        let [rows, columns] = self.lines(tile);
        let mut pixels = [zeros; PLANES];
        if let ([Some((down, y)), .., Some(bottom)], [Some((across, x)), .., Some(right)]) = (rows, columns)
            && (*bottom, *right) == ((*down, y + 5), (*across, x + 5))
            && let Some(image) = images.get(down + across)
        {
            // Most tiles lie wholly inside one image.
            for (row, line) in pixels.chunks_exact_mut(6).enumerate() {
                let run = image.row(y + row)[x * zeros.len()..].chunks_exact(zeros.len());
                line.iter_mut().zip(run).for_each(|(pixel, values)| *pixel = values);
            }
            return pixels;
        }
        for (index, pixel) in pixels.iter_mut().enumerate() {
            if let (Some((down, y)), Some((across, x))) = (rows[index / 6], columns[index % 6])
                && let Some(image) = images.get(down + across)
            {
                *pixel = image.padded_pixel(y, x);
            }
        }
        pixels
    }

    /// The image and the offset in it of each of a tile's output pixels: 16, or 4 if pooled.
    fn places<const PIXELS: usize>(&self, tile: usize, images: &[Tensor]) -> [Option<(usize, usize)>; PIXELS] {
        let [rows, columns] = self.lines(tile);
        let (side, shape, pitch) = (PIXELS.isqrt(), images[0].shape(), images[0].pitch());
        let shrink = TILE / side;
        std::array::from_fn(|index| {
            let ((down, y), (across, x)) = (rows[(index / side + 1) * shrink]?, columns[(index % side + 1) * shrink]?);
            (down + across < images.len()).then(|| (down + across, (y / shrink * shape.width + x / shrink) * pitch))
        })
    }
}
