//! The matrix product in 8-bit integers, which is three to four times as quick as in floats and about 1.5% off.
//!
//! A transformer's tokens have a few values that dwarf the rest. So on the left, each *group* of 64 values in a row has
//! a unit of its own, and sums become floats after each group. Every processor rounds to the same bytes.

mod dot;
mod operands;
#[cfg(test)]
mod tests;

pub use operands::Rounded;

use std::sync::LazyLock;

use fearless_simd::prelude::*;

use super::product::prefetch;
use super::{LEVEL, LIMIT};
use crate::nn::buffer::Buffer;
use dot::Dot;
use operands::Left;

/// The bytes that one step multiplies in each lane.
const WORD: usize = 4;
const STEPS: usize = 16;
/// The values of a row on the left that share a unit.
pub const GROUP: usize = STEPS * WORD;
/// The height of a tile.
const ROWS: usize = 6;
/// Its width. With more, its integer and its float sums would not both stay in 32 registers.
const MOST_VECTORS: usize = 2;

/// A way to multiply bytes that this processor has.
pub trait Rounder: Send + Sync {
    /// `columns` are a whole number of vectors. `storage` gives the buffers to keep it in.
    fn round(&self, row_major: &[f32], columns: usize, storage: fn(usize) -> Buffer) -> Rounded;

    /// `right` is one that this rounder made, and the rows of `left` lie `pitch` apart.
    fn multiply(&self, left: &[f32], pitch: usize, right: &Rounded, sums: Sums);
}

/// Where the rows of a product go.
pub struct Sums<'a> {
    pub target: &'a mut [f32],
    pub bias: Option<&'a [f32]>,
    /// Whether they are added to what is there.
    pub is_added: bool,
}

/// The quickest, or `None` if floats are quicker.
pub fn rounder() -> Option<&'static dyn Rounder> {
    static BEST: LazyLock<Option<Box<dyn Rounder>>> = LazyLock::new(|| rounders().pop());
    BEST.as_deref()
}

/// The slowest first.
#[cfg_attr(not(any(target_arch = "x86_64", target_arch = "aarch64")), expect(unused))]
fn rounders() -> Vec<Box<dyn Rounder>> {
    fn boxed(dot: Option<impl Dot + 'static>) -> Option<Box<dyn Rounder>> {
        Some(Box::new(dot?))
    }
    let extensible = Some(*LEVEL).filter(|_| LIMIT.is_none());
    let found: &mut [_] = &mut [
        #[cfg(target_arch = "x86_64")]
        boxed(LEVEL.as_avx2()),
        #[cfg(target_arch = "x86_64")]
        boxed(extensible.and_then(|level| dot::AvxVnni::detect(level.as_avx2()?))),
        #[cfg(target_arch = "x86_64")]
        boxed(extensible.and_then(|level| dot::EarlyVnni::detect(level.as_avx2()?))),
        #[cfg(target_arch = "x86_64")]
        boxed(LEVEL.as_avx512()),
        #[cfg(target_arch = "aarch64")]
        boxed(extensible.and_then(|level| dot::DotProd::detect(level.as_neon()?))),
    ];
    found.iter_mut().filter_map(Option::take).collect()
}

impl<D: Dot> Rounder for D {
    fn round(&self, row_major: &[f32], columns: usize, storage: fn(usize) -> Buffer) -> Rounded {
        assert!(columns.is_multiple_of(D::Floats::LEN));
        self.enabled(
            #[inline(always)]
            || Rounded::with(*self, row_major, columns, storage),
        )
    }

    fn multiply(&self, left: &[f32], pitch: usize, right: &Rounded, sums: Sums) {
        let (dot, columns) = (*self, right.units.len());
        let extent = [sums.target.len() / columns, pitch, right.depth];
        let left = dot.enabled(
            #[inline(always)]
            || Left::new(dot, left, extent),
        );
        let mut product = Product { dot, left, right, sums };
        for (column, vectors) in panels::<D>(columns) {
            match vectors {
                MOST_VECTORS => product.panel::<MOST_VECTORS>(column),
                _ => product.panel::<1>(column),
            }
        }
    }
}

/// The strips of columns that one tile covers, as (first column, vectors).
fn panels<D: Dot>(columns: usize) -> impl Iterator<Item = (usize, usize)> {
    let (lanes, width) = (D::Floats::LEN, MOST_VECTORS * D::Floats::LEN);
    (0..columns).step_by(width).map(move |column| (column, width.min(columns - column) / lanes))
}

struct Product<'a, D> {
    dot: D,
    left: Left,
    right: &'a Rounded,
    sums: Sums<'a>,
}

impl<D: Dot> Product<'_, D> {
    fn panel<const VECTORS: usize>(&mut self, column: usize) {
        self.dot.enabled(
            #[inline(always)]
            || {
                let Self { dot, left, right, sums: Sums { target, bias, is_added } } = self;
                let (simd, lanes, columns) = (dot.simd(), D::Floats::LEN, right.units.len());
                let (lines, groups, width) =
                    (Rounded::lines(right.depth), right.depth.div_ceil(GROUP), VECTORS * lanes);
                let panel = &right.words[column * lines..][..width * lines];
                let units = vectors::<D, VECTORS>(*dot, &right.units[column..]);
                let bias = match bias {
                    Some(bias) => vectors::<D, VECTORS>(*dot, &bias[column..]),
                    None => [D::Floats::splat(simd, 0.0); VECTORS],
                };
                let words = left.words.as_chunks().0.as_chunks().0.chunks_exact(groups);
                let tiles = words.zip(left.units.as_chunks().0.chunks_exact(groups));
                // The next panel is fetched bit by bit while this one is in use.
                let mut ahead = panel.as_ptr_range().end;
                let rows = target.len() / columns;
                for (first, (words, row_units)) in (0..).step_by(ROWS).zip(tiles) {
                    // The rows that the sums go to arrive while those are worked out.
                    unrolled!(for row in 0..ROWS {
                        for line in (0..width).step_by(16) {
                            prefetch(target.as_ptr().wrapping_add((first + row) * columns + column + line));
                        }
                    });
                    let totals = tile::<D, VECTORS>(*dot, words, row_units, panel, &mut ahead);
                    for (row, totals) in (first..rows).zip(&totals) {
                        let (target, mut sums) = (&mut target[row * columns + column..][..width], bias);
                        unrolled!(for vector in 0..VECTORS {
                            sums[vector] = totals[vector].mul_add(units[vector], bias[vector]);
                        });
                        if *is_added {
                            for (sum, before) in sums.iter_mut().zip(vectors::<D, VECTORS>(*dot, target)) {
                                *sum += before;
                            }
                        }
                        for (sum, target) in sums.iter().zip(target.chunks_exact_mut(lanes)) {
                            sum.store_slice(target);
                        }
                    }
                }
            },
        );
    }
}

/// A tile's sums, in the units of its columns.
#[inline(always)]
fn tile<D: Dot, const VECTORS: usize>(
    dot: D,
    words: &[[[f32; STEPS]; ROWS]],
    units: &[[f32; ROWS]],
    mut panel: &[f32],
    ahead: &mut *const f32,
) -> [[D::Floats; VECTORS]; ROWS] {
    let (simd, width) = (dot.simd(), VECTORS * D::Floats::LEN);
    let mut totals = [[D::Floats::splat(simd, 0.0); VECTORS]; ROWS];
    for (words, units) in words.iter().zip(units) {
        let group;
        (group, panel) = panel.split_at(panel.len().min((1 + STEPS) * width));
        let (starts, mut sums) = (vectors::<D, VECTORS>(dot, group), [[D::Words::splat(simd, 0); VECTORS]; ROWS]);
        unrolled!(for row in 0..ROWS {
            unrolled!(for vector in 0..VECTORS {
                sums[row][vector] = starts[vector].to_bits();
            });
        });
        for (step, line) in (0..STEPS).zip(group[width..].chunks_exact(width)) {
            let right = vectors::<D, VECTORS>(dot, line);
            unrolled!(for row in 0..ROWS {
                let left = D::Words::splat(simd, words[row][step].to_bits());
                unrolled!(for vector in 0..VECTORS {
                    sums[row][vector] = dot.add(sums[row][vector], left, right[vector].to_bits());
                });
            });
        }
        unrolled!(for row in 0..ROWS {
            unrolled!(for vector in 0..VECTORS {
                totals[row][vector] = dot.totals(sums[row][vector]).mul_add(units[row], totals[row][vector]);
            });
        });
        for _ in 0..width.div_ceil(16) {
            prefetch(*ahead);
            *ahead = ahead.wrapping_add(16);
        }
    }
    totals
}

#[inline(always)]
fn vectors<D: Dot, const VECTORS: usize>(dot: D, values: &[f32]) -> [D::Floats; VECTORS] {
    let (lanes, mut vectors) = (D::Floats::LEN, [D::Floats::splat(dot.simd(), 0.0); VECTORS]);
    let values = &values[..VECTORS * lanes];
    unrolled!(for index in 0..VECTORS {
        vectors[index] = D::Floats::from_slice(dot.simd(), &values[index * lanes..][..lanes]);
    });
    vectors
}
