//! The three transforms of Winograd's F(4×4, 3×3), which makes 16 outputs from 36 products instead of 144.

use fearless_simd::prelude::*;

use super::{Finish, load, store};
use crate::nn::Tensor;

/// The side of an output tile.
pub const TILE: usize = 4;
/// The values in a transformed tile; each position is a matrix product of its own.
pub const PLANES: usize = 36;

/// One plane of the transformed kernel, from the nine taps' matrices laid one after another.
pub fn transform_weights(taps: &[f32], plane: usize, transformed: &mut [f32]) {
    const G: [[f32; 3]; 6] = [
        [1.0 / 4.0, 0.0, 0.0],
        [-1.0 / 6.0, -1.0 / 6.0, -1.0 / 6.0],
        [-1.0 / 6.0, 1.0 / 6.0, -1.0 / 6.0],
        [1.0 / 24.0, 1.0 / 12.0, 1.0 / 6.0],
        [1.0 / 24.0, -1.0 / 12.0, 1.0 / 6.0],
        [0.0, 0.0, 1.0],
    ];
    transformed.fill(0.0);
    for (tap, weights) in taps.chunks_exact(transformed.len()).enumerate() {
        let factor = G[plane / 6][tap / 3] * G[plane % 6][tap % 3];
        if factor != 0.0 {
            super::add_scaled(transformed, weights, factor);
        }
    }
}

/// Transforms 6×6 pixels of `channels` values each into `planes[plane · plane_stride..]`.
pub fn transform_input(pixels: &[&[f32]; PLANES], channels: usize, planes: &mut [f32], plane_stride: usize) {
    assert!(pixels.iter().all(|pixel| pixel.len() >= channels) && super::padded(channels) == channels);
    assert!((PLANES - 1) * plane_stride + channels <= planes.len());
    with_simd!(simd => transform_input_with(simd, pixels, channels, planes.as_mut_ptr(), plane_stride));
}

#[inline(always)]
fn transform_input_with<S: Simd>(simd: S, pixels: &[&[f32]; PLANES], channels: usize, planes: *mut f32, stride: usize) {
    for channel in (0..channels).step_by(S::f32s::LEN) {
        let mut columns = [[S::f32s::splat(simd, 0.0); 6]; 6];
        // SAFETY: `transform_input` has checked that every pixel and plane holds `channels` values.
        unsafe {
            for (x, column) in columns.iter_mut().enumerate() {
                for y in 0..6 {
                    column[y] = load(simd, pixels[y * 6 + x].as_ptr().add(channel));
                }
                *column = input_line::<S>(*column);
            }
            let mut target = planes.add(channel);
            for y in 0..6 {
                for value in input_line::<S>(across(&columns, y)) {
                    store::<S>(value, target);
                    target = target.wrapping_add(stride);
                }
            }
        }
    }
}

/// Transforms one tile of products back and writes its `PIXELS` pixels: 16, or 4 after 2×2 max pooling.
///
/// Each pixel is an image and an offset in it, or `None` if it lies outside and goes to `discarded`.
pub fn transform_output<const PIXELS: usize>(
    planes: &[f32],
    plane_stride: usize,
    images: &mut [Tensor],
    pixels: [Option<(usize, usize)>; PIXELS],
    discarded: &mut [f32],
    finish: &Finish<'_>,
) {
    let channels = discarded.len();
    assert!((PLANES - 1) * plane_stride + channels <= planes.len() && super::padded(channels) == channels);
    let mut targets = [discarded.as_mut_ptr(); PIXELS];
    for (target, pixel) in targets.iter_mut().zip(pixels) {
        if let Some((image, offset)) = pixel {
            *target = images[image].pointer_to(offset, channels);
        }
    }
    with_simd!(simd => transform_output_with(simd, planes.as_ptr(), plane_stride, &targets, channels, finish));
}

#[inline(always)]
fn transform_output_with<S: Simd, const PIXELS: usize>(
    simd: S,
    planes: *const f32,
    stride: usize,
    targets: &[*mut f32; PIXELS],
    channels: usize,
    finish: &Finish<'_>,
) {
    let zero = S::f32s::splat(simd, 0.0);
    for channel in (0..channels).step_by(S::f32s::LEN) {
        let mut rows = [[zero; TILE]; 6];
        let mut source = planes.wrapping_add(channel);
        for (y, row) in rows.iter_mut().enumerate() {
            let mut line = [zero; 6];
            for value in &mut line {
                // SAFETY: `transform_output` has checked that every plane holds `channels` values.
                *value = unsafe { load(simd, source) };
                source = source.wrapping_add(stride);
            }
            // Position (1, 1) reaches every output with a weight of one.
            if let (1, Some(bias)) = (y, finish.bias) {
                line[1] += S::f32s::from_slice(simd, &bias[channel..][..S::f32s::LEN]);
            }
            *row = output_line::<S>(line);
        }
        let mut sums = [[S::f32s::splat(simd, f32::NEG_INFINITY)]; PIXELS];
        for x in 0..TILE {
            for (y, value) in output_line::<S>(across(&rows, x)).into_iter().enumerate() {
                if PIXELS == TILE * TILE {
                    sums[y * TILE + x] = [value];
                } else {
                    let [pooled] = &mut sums[y / 2 * 2 + x / 2];
                    *pooled = pooled.max(value);
                }
            }
        }
        // SAFETY: `transform_output` has checked that every target holds `channels` values.
        unsafe { finish.write(simd, sums, targets, channel) };
    }
}

#[inline(always)]
fn across<V: Copy, const N: usize>(lines: &[[V; N]; 6], at: usize) -> [V; 6] {
    [lines[0][at], lines[1][at], lines[2][at], lines[3][at], lines[4][at], lines[5][at]]
}

#[inline(always)]
fn input_line<S: Simd>([d0, d1, d2, d3, d4, d5]: [S::f32s; 6]) -> [S::f32s; 6] {
    let (even4, odd4) = (d2.mul_add(-4.0, d4), d1.mul_add(-4.0, d3));
    let (even, odd) = (d4 - d2, d3 - d1);
    [
        (d0 - d2).mul_add(4.0, even),
        even4 + odd4,
        even4 - odd4,
        odd.mul_add(2.0, even),
        odd.mul_add(-2.0, even),
        odd.mul_add(-4.0, d5 - d3),
    ]
}

#[inline(always)]
fn output_line<S: Simd>([m0, m1, m2, m3, m4, m5]: [S::f32s; 6]) -> [S::f32s; TILE] {
    let (sum1, difference1, sum2, difference2) = (m1 + m2, m1 - m2, m3 + m4, m3 - m4);
    [
        m0 + sum1 + sum2,
        difference2.mul_add(2.0, difference1),
        sum2.mul_add(4.0, sum1),
        difference2.mul_add(8.0, difference1) + m5,
    ]
}
