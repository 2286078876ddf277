//! The matrix product in 16-bit integers, which x86 multiplies twice as many of at a time as floats.
//!
//! Each row on the left and each column on the right is scaled to one length and rounded. No sum can then overflow,
//! as it is at most the product of two lengths, and a value keeps about 11 bits, as in a 16-bit float.
//! Two rounded values, a vector apart in depth, share the bits of one float.

use fearless_simd::prelude::*;

use super::product::{panels, prefetch};
use super::{Finish, LANES};
use crate::nn::buffer::Buffer;

/// The greatest 16-bit integer, less room for rounding.
const LENGTH: f32 = 32_700.0;
/// Sums of squares start from this, so that a length is never zero.
const LEAST_SQUARE: f32 = 1e-30;

/// Whether this machine has AVX2 or better. Others have no instruction for it.
pub fn is_rounding_quicker() -> bool {
    cfg!(target_arch = "x86_64") && *LANES >= 8
}

/// How many floats `depth` rounded values take.
pub fn pair_count(depth: usize) -> usize {
    depth.next_multiple_of(2 * *LANES) / 2
}

/// Fills `pairs` with the rounded matrix, and `units` with what 1 stands for in each column.
pub fn round_columns(matrix: &[f32], pairs: &mut [f32], units: &mut [f32]) {
    with_simd!(simd => round_columns_with(simd, matrix, pairs, units));
}

#[inline(always)]
fn round_columns_with<S: Simd>(simd: S, matrix: &[f32], pairs: &mut [f32], units: &mut [f32]) {
    let (lanes, columns) = (S::f32s::LEN, units.len());
    units.fill(LEAST_SQUARE);
    for row in matrix.chunks_exact(columns) {
        for (squares, value) in units.iter_mut().zip(row) {
            *squares += value * value;
        }
    }
    for unit in &mut *units {
        *unit = unit.sqrt() / LENGTH;
    }
    for (index, row) in pairs.chunks_exact_mut(columns).enumerate() {
        let low = (index + index / lanes * lanes) * columns;
        for column in (0..columns).step_by(lanes) {
            let factors = S::f32s::splat(simd, 1.0) / S::f32s::from_slice(simd, &units[column..][..lanes]);
            paired(simd, matrix, [low + column, low + lanes * columns + column], factors)
                .store_slice(&mut row[column..][..lanes]);
        }
    }
}

/// Likewise for rows of `depth` values, a whole number of vectors, that lie `pitch` apart.
#[inline(always)]
fn round_rows<S: Simd>(simd: S, matrix: &[f32], [pitch, depth]: [usize; 2], pairs: &mut [f32], units: &mut [f32]) {
    let lanes = S::f32s::LEN;
    // Apart from the rounding, so that one row's square root is worked out while the next is summed.
    for (row, unit) in matrix.chunks(pitch).zip(&mut *units) {
        let (mut even, mut odd) = (S::f32s::splat(simd, LEAST_SQUARE), S::f32s::splat(simd, LEAST_SQUARE));
        for chunk in row[..depth].chunks_exact(lanes) {
            let values = S::f32s::from_slice(simd, chunk);
            (even, odd) = (odd, values.mul_add(values, even));
        }
        *unit = (even + odd).reduce_sum().sqrt() * LENGTH.recip();
    }
    for ((row, pairs), unit) in matrix.chunks(pitch).zip(pairs.chunks_exact_mut(pair_count(depth))).zip(units) {
        let factors = S::f32s::splat(simd, unit.recip());
        for (chunk, pairs) in row[..depth].chunks(2 * lanes).zip(pairs.chunks_exact_mut(lanes)) {
            paired(simd, chunk, [0, lanes], factors).store_slice(pairs);
        }
    }
}

/// The two vectors at `places`, scaled and rounded into one. Past the end of `values`, they are zero.
#[inline(always)]
fn paired<S: Simd>(simd: S, values: &[f32], places: [usize; 2], factors: S::f32s) -> S::f32s {
    // Adding 1.5·2²³ rounds to a whole number and leaves it in the low bits.
    const ROUNDER: f32 = 12_582_912.0;
    let mut halves = [S::u32s::splat(simd, 0); 2];
    for (half, place) in halves.iter_mut().zip(places) {
        if let Some(values) = values.get(place..place + S::f32s::LEN) {
            *half = S::f32s::from_slice(simd, values).mul_add(factors, ROUNDER).to_bits();
        }
    }
    S::f32s::from_bits(halves[0] & 0xffff | halves[1] << 16)
}

/// A right operand: the pairs of [`round_columns`] as [`pack`](super::pack) lays them out, and their units.
#[derive(Clone, Copy)]
pub struct Rounded<'a> {
    pub pairs: &'a [f32],
    pub units: &'a [f32],
}

/// Fills the rows of `target`. Those of `left` lie `pitch` apart, and have `depth` values: a whole number of vectors.
pub fn multiply_rounded(left: &[f32], [pitch, depth]: [usize; 2], right: Rounded, target: &mut [f32], finish: &Finish) {
    let (columns, pair_count) = (right.units.len(), pair_count(depth));
    let rows = target.len() / columns;
    assert!(
        columns.is_multiple_of(*LANES)
            && right.pairs.len() == pair_count * columns
            && left.len().div_ceil(pitch) >= rows
    );
    let (mut pairs, mut units) = (Buffer::stale(rows * pair_count), vec![0.0; rows]);
    with_simd!(simd => round_rows(simd, left, [pitch, depth], &mut pairs, &mut units));
    let mut operands = Operands { left: Rounded { pairs: &pairs, units: &units }, right, pair_count, target, finish };
    for (column, vectors) in panels(columns) {
        with_simd!(simd => operands.panel(simd, column, vectors));
    }
}

struct Operands<'a> {
    /// Row by row.
    left: Rounded<'a>,
    right: Rounded<'a>,
    pair_count: usize,
    target: &'a mut [f32],
    finish: &'a Finish<'a>,
}

impl Operands<'_> {
    #[inline(always)]
    fn panel<S: Simd>(&mut self, simd: S, column: usize, vectors: usize) {
        match (vectors, S::f32s::LEN == 16) {
            (4, _) => self.tiles::<S, 6, 4>(simd, column),
            (3, true) => self.tiles::<S, 6, 3>(simd, column),
            (3, false) => self.tiles::<S, 3, 3>(simd, column),
            (2, _) => self.tiles::<S, 6, 2>(simd, column),
            _ => self.tiles::<S, 6, 1>(simd, column),
        }
    }

    #[inline(always)]
    fn tiles<S: Simd, const ROWS: usize, const VECTORS: usize>(&mut self, simd: S, column: usize) {
        simd.vectorize(
            #[inline(always)]
            || {
                let (lanes, rows, columns) = (S::f32s::LEN, self.left.units.len(), self.right.units.len());
                let panel = &self.right.pairs[column * self.pair_count..][..self.pair_count * VECTORS * lanes];
                let (units, target) = (&self.right.units[column..][..VECTORS * lanes], self.target.as_mut_ptr());
                // The next panel is fetched bit by bit while this one is in use.
                let mut ahead = panel.as_ptr_range().end;
                for first in (0..rows).step_by(ROWS) {
                    // The last row repeats to fill a short tile.
                    let (mut sources, mut targets, mut row_units) =
                        ([panel.as_ptr(); ROWS], [target; ROWS], [0.0; ROWS]);
                    unrolled!(for index in 0..ROWS {
                        let row = (first + index).min(rows - 1);
                        sources[index] = self.left.pairs.as_ptr().wrapping_add(row * self.pair_count);
                        (targets[index], row_units[index]) = (target.wrapping_add(row * columns), self.left.units[row]);
                    });
                    let mut sums = [[S::i32s::splat(simd, 0); VECTORS]; ROWS];
                    for (step, right) in panel.chunks_exact(VECTORS * lanes).enumerate() {
                        let mut factors = [S::i16s::splat(simd, 0); VECTORS];
                        for (vector, factor) in factors.iter_mut().enumerate() {
                            *factor = S::f32s::from_slice(simd, &right[vector * lanes..][..lanes]).bitcast();
                        }
                        for row in 0..ROWS {
                            // SAFETY: each row on the left has `pair_count` floats, and the panel as many steps.
                            let pair: S::i16s = S::f32s::splat(simd, unsafe { *sources[row].add(step) }).bitcast();
                            for vector in 0..VECTORS {
                                sums[row][vector] += pair.pairwise_dot_product(factors[vector]);
                            }
                        }
                        prefetch(ahead.wrapping_add(step));
                    }
                    ahead = ahead.wrapping_add(self.pair_count);
                    let mut values = [[S::f32s::splat(simd, 0.0); VECTORS]; ROWS];
                    unrolled!(for vector in 0..VECTORS {
                        let units = S::f32s::from_slice(simd, &units[vector * lanes..][..lanes]);
                        let bias = self.finish.bias(simd, column + vector * lanes);
                        unrolled!(for row in 0..ROWS {
                            values[row][vector] =
                                S::f32s::float_from(sums[row][vector]).mul_add(units * row_units[row], bias);
                        });
                    });
                    // SAFETY: the target has `rows` rows of `columns` floats, and the panel's units lie within as many.
                    unsafe { self.finish.write(simd, values, &targets, column) };
                }
            },
        );
    }
}
