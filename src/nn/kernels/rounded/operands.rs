//! Rounding both sides of a product to bytes, within bounds that keep every sum of a group in 16 bits.
//!
//! AVX2 sums half of a group's products in one 16-bit number: those at places 0 and 1 of each word, or at 2 and 3.
//! Such a sum is at most the product of the two halves' lengths, and these stay under √2¹⁵ ≈ 181. That is next to no
//! loss, as 32 normally distributed values that fill a byte's range are about twice as long.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i8x64, i32x16};

use super::dot::Dot;
use super::{GROUP, ROWS, STEPS, WORD, panels};
use crate::nn::buffer::Buffer;

/// The length of the 16 values at one place of a group's words, on the left. Rounding adds at most 2.
const LEFT_LENGTH: f32 = 125.5;
/// The length of half a group on the right. Rounding adds at most √8.
const RIGHT_LENGTH: f32 = 178.0;
/// The most that a byte on the right, or the sum of two neighbours, may be. Rounding makes that sum 128 at most,
/// whose product with 255 does not saturate.
const RIGHT_PAIR: f32 = 126.9;
/// Sums of squares start from this, so that a length is never zero.
const LEAST_SQUARE: f32 = 1e-30;
/// Adding 1.5·2²³ rounds to a whole number and leaves it in the low bits.
const ROUNDER: f32 = 12_582_912.0;

/// A left operand. Both parts are ordered by tile, group and row.
pub(super) struct Left {
    /// The bits of [`STEPS`] words for each.
    pub words: Buffer,
    /// What 1 stands for in each.
    pub units: Buffer,
}

impl Left {
    /// The rows lie `pitch` apart. The last one repeats to fill a short tile.
    #[inline(always)]
    pub fn new<D: Dot>(dot: D, matrix: &[f32], [rows, pitch, depth]: [usize; 3]) -> Self {
        let (simd, groups) = (dot.simd(), depth.div_ceil(GROUP));
        let count = rows.next_multiple_of(ROWS) * groups;
        let (mut words, mut units) = (Buffer::stale(count * STEPS), Buffer::stale(count));
        let tiles = words.as_chunks_mut().0.as_chunks_mut::<ROWS>().0.chunks_exact_mut(groups);
        let mut tails = [[0.0; GROUP]; ROWS];
        for (tile, (words, units)) in tiles.zip(units.chunks_exact_mut(groups * ROWS)).enumerate() {
            let mut sources: [&[[f32; GROUP]]; ROWS] = [&[]; ROWS];
            for (row, (source, tail)) in (tile * ROWS..).zip(sources.iter_mut().zip(&mut tails)) {
                let rest;
                (*source, rest) = matrix[row.min(rows - 1) * pitch..][..depth].as_chunks();
                if !rest.is_empty() {
                    tail[..rest.len()].copy_from_slice(rest);
                }
            }
            // In three passes, so that none waits for a square root.
            for (group, units) in units.as_chunks_mut::<ROWS>().0.iter_mut().enumerate() {
                unrolled!(for row in 0..ROWS {
                    units[row] = longest_square(simd, sources[row].get(group).unwrap_or(&tails[row]));
                });
            }
            for unit in &mut *units {
                *unit = unit.sqrt() * LEFT_LENGTH.recip();
            }
            for (group, (words, units)) in words.iter_mut().zip(units.as_chunks::<ROWS>().0).enumerate() {
                unrolled!(for row in 0..ROWS {
                    let bytes = bytes(simd, sources[row].get(group).unwrap_or(&tails[row]), units[row].recip());
                    (bytes ^ D::ZERO.cast_signed()).bitcast::<f32x16<_>>().store_array(&mut words[row]);
                });
            }
        }
        Self { words, units }
    }
}

/// The greatest sum of the squares at one place of the words.
#[inline(always)]
fn longest_square<S: Simd>(simd: S, group: &[f32; GROUP]) -> f32 {
    let mut squares = f32x16::splat(simd, LEAST_SQUARE);
    for values in group.as_chunks().0 {
        let values = f32x16::load_array_ref(simd, values);
        squares = values.mul_add(values, squares);
    }
    let (low, high) = squares.split();
    let (low, high) = (low + high).split();
    (low + high).reduce_max()
}

#[inline(always)]
fn bytes<S: Simd>(simd: S, group: &[f32; GROUP], factor: f32) -> i8x64<S> {
    let low = whole(simd, &group[..16], factor).saturating_narrow(whole(simd, &group[16..32], factor));
    let high = whole(simd, &group[32..48], factor).saturating_narrow(whole(simd, &group[48..], factor));
    low.saturating_narrow(high)
}

#[inline(always)]
fn whole<S: Simd>(simd: S, values: &[f32], factor: f32) -> i32x16<S> {
    f32x16::from_slice(simd, values).mul_add(factor, ROUNDER).bitcast::<i32x16<S>>() - ROUNDER.to_bits().cast_signed()
}

/// A right operand, with a unit for each column.
pub struct Rounded {
    pub(super) depth: usize,
    /// The bits of words, by panel, group, line and column. A group's first line is what its sums start from, which
    /// cancels [`Dot::ZERO`], and each other is a step.
    pub(super) words: Buffer,
    pub(super) units: Buffer,
}

impl Rounded {
    /// The lines of words in a column.
    pub(super) fn lines(depth: usize) -> usize {
        depth.div_ceil(WORD) + depth.div_ceil(GROUP)
    }

    #[inline(always)]
    pub(super) fn with<D: Dot>(dot: D, matrix: &[f32], columns: usize, storage: fn(usize) -> Buffer) -> Self {
        let (depth, lanes) = (matrix.len() / columns, D::Floats::LEN);
        let lines = Self::lines(depth);
        let (mut words, mut units) = (storage(lines * columns), storage(columns));
        for (first, vectors) in panels::<D>(columns) {
            let width = vectors * lanes;
            for column in (first..first + width).step_by(lanes) {
                let strip = Strip { dot, values: &matrix[column..], pitch: columns, depth };
                let unit = strip.units();
                unit.store_slice(&mut units[column..][..lanes]);
                strip.round(unit, &mut words[first * lines..][..width * lines][column - first..], width);
            }
        }
        Self { depth, words, units }
    }
}

/// One vector of a right operand's columns.
struct Strip<'a, D> {
    dot: D,
    values: &'a [f32],
    pitch: usize,
    depth: usize,
}

impl<D: Dot> Strip<'_, D> {
    /// The rows that share a word. Past the last, they are zero.
    #[inline(always)]
    fn rows(&self, first: usize) -> [D::Floats; WORD] {
        let mut rows = [D::Floats::splat(self.dot.simd(), 0.0); WORD];
        for (index, row) in (first..).zip(&mut rows) {
            if index < self.depth {
                *row = D::Floats::from_slice(self.dot.simd(), &self.values[index * self.pitch..][..D::Floats::LEN]);
            }
        }
        rows
    }

    #[inline(always)]
    fn units(&self) -> D::Floats {
        let least = D::Floats::splat(self.dot.simd(), LEAST_SQUARE);
        let (mut longest, mut greatest) = (least, least);
        for group in (0..self.depth).step_by(GROUP) {
            let mut squares = [least; 2];
            for first in (group..self.depth.min(group + GROUP)).step_by(WORD) {
                for (squares, &[a, b]) in squares.iter_mut().zip(self.rows(first).as_chunks().0) {
                    *squares += a.mul_add(a, b * b);
                    greatest = greatest.max(a.abs().max(b.abs()).max((a + b).abs()));
                }
            }
            longest = longest.max(squares[0].max(squares[1]));
        }
        (longest.sqrt() / RIGHT_LENGTH).max(greatest / RIGHT_PAIR)
    }

    /// The lines of `target` lie `pitch` apart.
    #[inline(always)]
    fn round(&self, units: D::Floats, target: &mut [f32], pitch: usize) {
        const SIGNS: u32 = 0x8080_8080;
        let (simd, lanes) = (self.dot.simd(), D::Floats::LEN);
        let factors = D::Floats::splat(simd, 1.0) / units;
        let zeros = D::Words::splat(simd, u32::from_ne_bytes([D::ZERO; WORD]));
        for (group, lines) in (0..self.depth).step_by(GROUP).zip(target.chunks_mut((1 + STEPS) * pitch)) {
            let mut start = D::Words::splat(simd, 0);
            for (first, line) in (group..).step_by(WORD).zip(lines[pitch..].chunks_mut(pitch)) {
                // Each byte is 128 more than its value, so that none borrows from the next.
                let mut raised = D::Words::splat(simd, 0);
                for row in self.rows(first).into_iter().rev() {
                    raised = raised << 8 | row.mul_add(factors, ROUNDER + 128.0).to_bits() & 0xff;
                }
                D::Floats::from_bits(raised ^ SIGNS).store_slice(&mut line[..lanes]);
                let negated = (D::Words::splat(simd, SIGNS.wrapping_mul(2)) - raised) ^ SIGNS;
                start = self.dot.add(start, zeros, negated);
            }
            D::Floats::from_bits(start).store_slice(&mut lines[..lanes]);
        }
    }
}
