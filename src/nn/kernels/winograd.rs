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

/// Repeats the body for each value. If the compiler kept a loop, a tile would move from registers to the stack.
macro_rules! unrolled {
    (for $index:ident in [$($value:literal),*] $body:block) => {$({
        let $index: usize = $value;
        $body
    })*};
}

/// Where the pixels of a tile are, as an image and an offset in it.
pub enum Places<const PIXELS: usize> {
    /// All in one image, from this corner on. Most tiles are.
    Inside(usize, usize),
    /// `None` is padding: zeros to read, and nowhere to write.
    Scattered([Option<(usize, usize)>; PIXELS]),
}

impl<const PIXELS: usize> Places<PIXELS> {
    /// `locate` is given an image, an offset and a length, and must check that they lie in bounds.
    #[inline(always)]
    fn pointers(
        &self,
        [row_len, pitch]: [usize; 2],
        padding: *mut f32,
        mut locate: impl FnMut(usize, usize, usize) -> *mut f32,
    ) -> [*mut f32; PIXELS] {
        let (side, mut pointers) = (const { PIXELS.isqrt() }, [padding; PIXELS]);
        match self {
            &Self::Inside(image, offset) => {
                let corner = locate(image, offset, (side - 1) * row_len + side * pitch);
                for (index, pointer) in pointers.iter_mut().enumerate() {
                    *pointer = corner.wrapping_add(index / side * row_len + index % side * pitch);
                }
            }
            Self::Scattered(places) => {
                for (pointer, place) in pointers.iter_mut().zip(places) {
                    *pointer = place.map_or(padding, |(image, offset)| locate(image, offset, pitch));
                }
            }
        }
        pointers
    }
}

/// Transforms 6×6 pixels into `planes[plane · plane_stride..]`. `zeros` is one pixel of padding.
pub fn transform_input(
    images: &[&Tensor],
    places: &Places<PLANES>,
    zeros: &[f32],
    planes: &mut [f32],
    plane_stride: usize,
) {
    let channels = images[0].pitch();
    assert!((PLANES - 1) * plane_stride + channels <= planes.len());
    assert!(zeros.len() == channels && super::padded(channels) == channels);
    with_simd!(simd => {
        let locate = |image: usize, offset: usize, len: usize| images[image].data()[offset..][..len].as_ptr().cast_mut();
        let pixels = places.pointers([images[0].row(0).len(), channels], zeros.as_ptr().cast_mut(), locate);
        transform_input_with(simd, &pixels, channels, planes.as_mut_ptr(), plane_stride);
    });
}

#[inline(always)]
fn transform_input_with<S: Simd>(
    simd: S,
    pixels: &[*mut f32; PLANES],
    channels: usize,
    planes: *mut f32,
    stride: usize,
) {
    for channel in (0..channels).step_by(S::f32s::LEN) {
        let mut columns = [[S::f32s::splat(simd, 0.0); 6]; 6];
        // SAFETY: `transform_input` has checked that every pixel and plane holds `channels` values. Pixels are only read.
        unsafe {
            unrolled!(for x in [0, 1, 2, 3, 4, 5] {
                unrolled!(for y in [0, 1, 2, 3, 4, 5] {
                    columns[x][y] = load(simd, pixels[y * 6 + x].add(channel));
                });
                columns[x] = input_line::<S>(columns[x]);
            });
            unrolled!(for y in [0, 1, 2, 3, 4, 5] {
                let line = input_line::<S>(across(&columns, y));
                unrolled!(for x in [0, 1, 2, 3, 4, 5] {
                    store::<S>(line[x], planes.add((y * 6 + x) * stride + channel));
                });
            });
        }
    }
}

/// Transforms one tile of products back and writes its `PIXELS` pixels: 16, or 4 after 2×2 max pooling.
///
/// Those that fall on padding go to `discarded`.
pub fn transform_output<const PIXELS: usize>(
    planes: &[f32],
    plane_stride: usize,
    images: &mut [Tensor],
    places: &Places<PIXELS>,
    discarded: &mut [f32],
    finish: &Finish<'_>,
) {
    let (row_len, channels) = (images[0].row(0).len(), images[0].pitch());
    assert!((PLANES - 1) * plane_stride + channels <= planes.len());
    assert!(discarded.len() == channels && super::padded(channels) == channels);
    with_simd!(simd => {
        let locate = |image: usize, offset: usize, len: usize| images[image].pointer_to(offset, len);
        let targets = places.pointers([row_len, channels], discarded.as_mut_ptr(), locate);
        transform_output_with(simd, planes.as_ptr(), plane_stride, &targets, channels, finish);
    });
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
        let (mut rows, mut line) = ([[zero; TILE]; 6], [zero; 6]);
        unrolled!(for y in [0, 1, 2, 3, 4, 5] {
            unrolled!(for x in [0, 1, 2, 3, 4, 5] {
                // SAFETY: `transform_output` has checked that every plane holds `channels` values.
                line[x] = unsafe { load(simd, planes.add((y * 6 + x) * stride + channel)) };
            });
            // Position (1, 1) reaches every output with a weight of one.
            if let (1, Some(bias)) = (y, finish.bias) {
                line[1] += S::f32s::from_slice(simd, &bias[channel..][..S::f32s::LEN]);
            }
            rows[y] = output_line::<S>(line);
        });
        let (side, mut sums) = (const { PIXELS.isqrt() }, [[zero]; PIXELS]);
        unrolled!(for x in [0, 1, 2, 3] {
            let column = output_line::<S>(across(&rows, x));
            unrolled!(for y in [0, 1, 2, 3] {
                let [sum] = &mut sums[y * side / TILE * side + x * side / TILE];
                *sum = if side == TILE || (y | x) & 1 == 0 { column[y] } else { sum.max(column[y]) };
            });
        });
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
