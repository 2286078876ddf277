//! The three transforms of Winograd's F(4×4, r×r), for r from 2 to 4.
//!
//! A tile spans r + 3 pixels each way and takes one product for each: 36 instead of 144 where r is 3.

use std::marker::PhantomData;

use fearless_simd::prelude::*;

use super::{Finish, load, store};
use crate::nn::Tensor;

/// The side of an output tile.
pub const TILE: usize = 4;
/// Where the polynomials are evaluated. A span of n takes the first n − 1, and infinity.
const POINTS: [f32; 6] = [0.0, 1.0, -1.0, 2.0, -2.0, 0.5];

/// What a tap is multiplied by on its way to a position of the transformed kernel, along one axis.
pub fn tap_factor(span: usize, position: usize, tap: usize) -> f32 {
    let points = &POINTS[..span - 1];
    let Some(&point) = points.get(position) else { return f32::from(tap == span - TILE) };
    let distances = points.iter().filter(|&&other| other != point).map(|other| point - other);
    point.powi(tap as i32) / distances.product::<f32>()
}

/// A pixel of one of several images.
#[derive(Clone, Copy)]
pub struct Place {
    pub image: usize,
    pub y: usize,
    pub x: usize,
}

/// Where the pixels of a square tile are.
pub enum Places<const SIDE: usize> {
    /// All in one image, from this corner on. Most tiles are.
    Inside(Place),
    /// `None` is padding: zeros to read, and nowhere to write.
    Scattered([[Option<Place>; SIDE]; SIDE]),
}

impl<const SIDE: usize> Places<SIDE> {
    /// Checks that each pixel lies in its image, of which `values_of` gives the start and length.
    #[inline(always)]
    fn pointers(
        &self,
        [width, pitch]: [usize; 2],
        padding: *mut f32,
        values_of: impl Fn(usize) -> (*mut f32, usize),
    ) -> [[*mut f32; SIDE]; SIDE] {
        let locate = |Place { image, y, x }: Place, side: usize| {
            let (start, len) = values_of(image);
            assert!(((y + side - 1) * width + x + side) * pitch <= len);
            start.wrapping_add((y * width + x) * pitch)
        };
        let mut pointers = [[padding; SIDE]; SIDE];
        match self {
            &Self::Inside(corner) => {
                let corner = locate(corner, SIDE);
                unrolled!(for y in 0..SIDE {
                    unrolled!(for x in 0..SIDE {
                        pointers[y][x] = corner.wrapping_add((y * width + x) * pitch);
                    });
                });
            }
            Self::Scattered(places) => {
                for (pointer, place) in pointers.as_flattened_mut().iter_mut().zip(places.as_flattened()) {
                    *pointer = place.map_or(padding, |place| locate(place, 1));
                }
            }
        }
        pointers
    }
}

/// Transforms a tile of pixels into `planes[plane · plane_stride..]`. `zeros` is one pixel of padding.
pub fn transform_input<const SPAN: usize>(
    images: &[&Tensor],
    places: &Places<SPAN>,
    zeros: &[f32],
    planes: &mut [f32],
    plane_stride: usize,
) {
    let channels = images[0].pitch();
    assert!((SPAN * SPAN - 1) * plane_stride + channels <= planes.len());
    assert!(zeros.len() == channels && super::padded(channels) == channels);
    with_simd!(simd => {
        let values_of = |image: usize| (images[image].data().as_ptr().cast_mut(), images[image].data().len());
        let pixels = places.pointers([images[0].shape().width, channels], zeros.as_ptr().cast_mut(), values_of);
        // SAFETY: `pointers` has checked the pixels, and the assertions above the padding and the planes.
        unsafe { transform_input_with(simd, &pixels, channels, planes.as_mut_ptr(), plane_stride) };
    });
}

/// # Safety
/// `channels` is whole vectors. That many values can be read at each pixel, and written at each of the `SPAN`² planes.
#[inline(always)]
unsafe fn transform_input_with<S: Simd, const SPAN: usize>(
    simd: S,
    pixels: &[[*mut f32; SPAN]; SPAN],
    channels: usize,
    planes: *mut f32,
    stride: usize,
) {
    let zero = S::f32s::splat(simd, 0.0);
    for channel in (0..channels).step_by(S::f32s::LEN) {
        let (mut columns, mut line) = ([[zero; 7]; SPAN], [zero; 7]);
        // SAFETY: the caller promises that every pixel and plane holds `channels` values. Pixels are only read.
        unsafe {
            unrolled!(for x in 0..SPAN {
                unrolled!(for y in 0..SPAN {
                    line[y] = load(simd, pixels[y][x].add(channel));
                });
                columns[x] = input_line::<S, SPAN>(line);
            });
            unrolled!(for y in 0..SPAN {
                unrolled!(for x in 0..SPAN {
                    line[x] = columns[x][y];
                });
                line = input_line::<S, SPAN>(line);
                unrolled!(for x in 0..SPAN {
                    store::<S>(line[x], planes.add((y * SPAN + x) * stride + channel));
                });
            });
        }
    }
}

/// Images of one width that tiles are written to.
pub struct TileTargets<'a> {
    /// Pointers, because a tile holds many into one image at once.
    images: Vec<(*mut f32, usize)>,
    width: usize,
    /// One pixel, for those that fall on padding.
    discarded: Vec<f32>,
    borrowed: PhantomData<&'a mut [f32]>,
}

impl<'a> TileTargets<'a> {
    pub fn new(images: Vec<&'a mut [f32]>, width: usize, pitch: usize) -> Self {
        assert!(super::padded(pitch) == pitch);
        let images = images.into_iter().map(|image| (image.as_mut_ptr(), image.len())).collect();
        Self { images, width, discarded: vec![0.0; pitch], borrowed: PhantomData }
    }

    /// Transforms one tile of products back and writes it: `SIDE` is 4, or 2 after 2×2 max pooling.
    pub fn write<const SPAN: usize, const SIDE: usize, const PIXELS: usize>(
        &mut self,
        planes: &[f32],
        plane_stride: usize,
        places: &Places<SIDE>,
        finish: &Finish<'_>,
    ) {
        let channels = self.discarded.len();
        assert!((SPAN * SPAN - 1) * plane_stride + channels <= planes.len());
        with_simd!(simd => {
            let targets = places.pointers([self.width, channels], self.discarded.as_mut_ptr(), |image| self.images[image]);
            let targets = targets.as_flattened().as_array().expect("PIXELS is SIDE squared");
            let planes = planes.as_ptr();
            // SAFETY: `pointers` has checked the targets, `new` the channels, and the assertion above the planes.
            unsafe { transform_output::<_, SPAN, PIXELS>(simd, planes, plane_stride, targets, channels, finish) };
        });
    }
}

/// # Safety
/// `channels` is whole vectors. That many values can be read at each of the `SPAN`² planes, and read and written at
/// each target.
#[inline(always)]
unsafe fn transform_output<S: Simd, const SPAN: usize, const PIXELS: usize>(
    simd: S,
    planes: *const f32,
    stride: usize,
    targets: &[*mut f32; PIXELS],
    channels: usize,
    finish: &Finish<'_>,
) {
    let zero = S::f32s::splat(simd, 0.0);
    for channel in (0..channels).step_by(S::f32s::LEN) {
        let (mut rows, mut line) = ([[zero; TILE]; SPAN], [zero; 7]);
        unrolled!(for y in 0..SPAN {
            unrolled!(for x in 0..SPAN {
                // SAFETY: the caller promises that every plane holds `channels` values.
                line[x] = unsafe { load(simd, planes.add((y * SPAN + x) * stride + channel)) };
            });
            // Position (1, 1) reaches every output with a weight of one.
            if y == 1 {
                line[1] += finish.bias(simd, channel);
            }
            rows[y] = output_line::<S, SPAN>(line);
        });
        let (side, mut sums) = (const { PIXELS.isqrt() }, [[zero]; PIXELS]);
        unrolled!(for x in 0..TILE {
            unrolled!(for y in 0..SPAN {
                line[y] = rows[y][x];
            });
            let column = output_line::<S, SPAN>(line);
            unrolled!(for y in 0..TILE {
                let [sum] = &mut sums[y * side / TILE * side + x * side / TILE];
                *sum = if side == TILE || (y | x) & 1 == 0 { column[y] } else { sum.max(column[y]) };
            });
        });
        // SAFETY: the caller promises that every target holds `channels` values.
        unsafe { finish.write(simd, sums, targets, channel) };
    }
}

/// Only the first `SPAN` values count, here and in the result. Each is the line's product with the polynomial that is
/// zero at all the other points.
#[inline(always)]
fn input_line<S: Simd, const SPAN: usize>([d0, d1, d2, d3, d4, d5, d6]: [S::f32s; 7]) -> [S::f32s; 7] {
    match SPAN {
        5 => {
            let (high, low, odd) = (d2.mul_add(-2.0, d3), d1.mul_add(-2.0, d2), d3 - d1);
            [(d0 - d2).mul_add(2.0, odd), high + low, high - low, odd, odd.mul_add(-2.0, d4 - d2), d5, d6]
        }
        6 => {
            let [zero, one, minus_one, two, minus_two, infinity] = line_of_six::<S>([d0, d1, d2, d3, d4, d5]);
            [zero, one, minus_one, two, minus_two, infinity, d6]
        }
        _ => {
            // The point ½ adds a factor of (x − ½) to the polynomials of the other six.
            let [zero, one, minus_one, two, minus_two, infinity] = line_of_six::<S>([
                d0.mul_add(-0.5, d1),
                d1.mul_add(-0.5, d2),
                d2.mul_add(-0.5, d3),
                d3.mul_add(-0.5, d4),
                d4.mul_add(-0.5, d5),
                d5.mul_add(-0.5, d6),
            ]);
            [zero, one, minus_one, two, minus_two, d1.mul_add(4.0, d3.mul_add(-5.0, d5)), infinity]
        }
    }
}

#[inline(always)]
fn line_of_six<S: Simd>([d0, d1, d2, d3, d4, d5]: [S::f32s; 6]) -> [S::f32s; 6] {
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

/// Output k is the sum of the products, each times its point to the power of k.
#[inline(always)]
fn output_line<S: Simd, const SPAN: usize>(line: [S::f32s; 7]) -> [S::f32s; TILE] {
    let [zero, one, minus_one, two, minus_two, half, _] = line;
    let (even, odd) = (one + minus_one, one - minus_one);
    let (even2, odd2) = if SPAN > 5 { (two + minus_two, two - minus_two) } else { (two, two) };
    let [y0, y1, y2, y3] = [
        zero + even + even2,
        odd2.mul_add(2.0, odd),
        even2.mul_add(4.0, even),
        odd2.mul_add(8.0, odd) + line[SPAN - 1],
    ];
    match SPAN {
        7 => [y0 + half, half.mul_add(0.5, y1), half.mul_add(0.25, y2), half.mul_add(0.125, y3)],
        _ => [y0, y1, y2, y3],
    }
}
