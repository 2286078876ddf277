//! The matrix product behind every convolution and every weight gradient.
//!
//! The left operand is read through two offset tables, so that a padded image is its own im2col matrix, and swapping
//! the tables transposes it.

use fearless_simd::prelude::*;

use super::{Finish, LANES, load};

/// Rows that share one pass over the right operand: a multiple of every tile's height.
const ROW_BLOCK: usize = 120;
/// Covers 3×3 taps in one tile and 5×5 in three.
const LANEWISE_ROWS: usize = 9;

/// A matrix whose element (row, k) is `data[rows[row] + depth[k]]`.
#[derive(Clone, Copy)]
pub struct Gather<'a> {
    pub data: &'a [f32],
    pub rows: &'a [u32],
    pub depth: &'a [u32],
}

/// A right operand, `columns` wide: a whole number of vectors.
#[derive(Clone, Copy)]
pub enum Matrix<'a> {
    RowMajor {
        data: &'a [f32],
        columns: usize,
    },
    /// As [`pack`] lays it out.
    Packed {
        data: &'a [f32],
        columns: usize,
    },
}

/// Where each row of a product goes.
pub struct Target<'a> {
    pub data: &'a mut [f32],
    pub rows: &'a [u32],
}

/// `count` offsets, `step` apart.
pub fn offsets(count: usize, step: usize) -> Vec<u32> {
    (0..count as u32).map(|index| index * step as u32).collect()
}

/// The strips of columns that one tile covers, as (first column, vectors), as wide as the registers allow.
fn panels(columns: usize) -> impl Iterator<Item = (usize, usize)> {
    let lanes = *LANES;
    let has_32_registers = lanes == 16 || cfg!(target_arch = "aarch64");
    let mut column = 0;
    std::iter::from_fn(move || {
        let vectors = match (columns - column) / lanes {
            0 => return None,
            left @ 1..=3 => left,
            5 | 6 if has_32_registers => 3,
            _ if has_32_registers => 4,
            _ => 2,
        };
        column += vectors * lanes;
        Some((column - vectors * lanes, vectors))
    })
}

/// Reorders a row-major matrix so that a tile reads it front to back.
pub fn pack(row_major: &[f32], columns: usize, packed: &mut [f32]) {
    let depth = row_major.len() / columns;
    for (column, vectors) in panels(columns) {
        let width = vectors * *LANES;
        for (to, from) in packed[column * depth..].chunks_exact_mut(width).zip(row_major.chunks_exact(columns)) {
            to.copy_from_slice(&from[column..][..width]);
        }
    }
}

/// `target[row][column] = Σₖ left[row][k] · right[k][column]`
pub fn multiply(left: Gather<'_>, right: Matrix<'_>, target: Target<'_>, finish: &Finish<'_>) {
    for_each_panel(left, right, target, finish, |operands, panel| {
        with_simd!(simd => operands.dense_panel(simd, Floats, panel));
    });
}

/// Cuts a product into panels.
pub(super) fn for_each_panel(
    left: Gather<'_>,
    right: Matrix<'_>,
    target: Target<'_>,
    finish: &Finish<'_>,
    multiply_panel: impl Fn(&mut Operands<'_>, &Panel),
) {
    let (Matrix::RowMajor { data, columns } | Matrix::Packed { data, columns }) = right;
    let mut operands = Operands::checked(left, 1, data, columns, target, finish);
    for start in (0..left.rows.len()).step_by(ROW_BLOCK) {
        let rows = start..left.rows.len().min(start + ROW_BLOCK);
        for (column, vectors) in panels(columns) {
            let (offset, stride) = match right {
                Matrix::RowMajor { .. } => (column, columns),
                Matrix::Packed { .. } => (column * left.depth.len(), vectors * *LANES),
            };
            let panel = Panel { rows: rows.clone(), column, vectors, right: data[offset..].as_ptr(), stride };
            multiply_panel(&mut operands, &panel);
        }
    }
}

/// `target[row][c] = Σₖ left[row][k][c] · right[k][c]`: a product of its own in each of `columns` channels.
pub fn multiply_lanewise(left: Gather<'_>, right: &[f32], columns: usize, target: Target<'_>, finish: &Finish<'_>) {
    let mut operands = Operands::checked(left, columns, right, columns, target, finish);
    with_simd!(simd => operands.lanewise(simd, right, columns));
}

/// What the 32 bits of an operand's element hold.
pub(super) trait Elements<S: Simd>: Copy {
    fn add_product(self, sum: S::f32s, left: S::f32s, right: S::f32s) -> S::f32s;
}

#[derive(Clone, Copy)]
struct Floats;

impl<S: Simd> Elements<S> for Floats {
    #[inline(always)]
    fn add_product(self, sum: S::f32s, left: S::f32s, right: S::f32s) -> S::f32s {
        left.mul_add(right, sum)
    }
}

/// Operands whose bounds have been checked once, so that the tiles need not.
pub(super) struct Operands<'a> {
    left: Gather<'a>,
    target: Target<'a>,
    finish: &'a Finish<'a>,
}

pub(super) struct Panel {
    rows: std::ops::Range<usize>,
    column: usize,
    vectors: usize,
    right: *const f32,
    stride: usize,
}

impl<'a> Operands<'a> {
    fn checked(
        left: Gather<'a>,
        left_width: usize,
        right: &[f32],
        columns: usize,
        target: Target<'a>,
        finish: &'a Finish<'a>,
    ) -> Self {
        let last = |offsets: &[u32]| with_simd!(_ => offsets.iter().fold(0, |last, &offset| offset.max(last)) as usize);
        assert!(last(left.rows) + last(left.depth) + left_width <= left.data.len());
        assert!(columns.is_multiple_of(*LANES) && left.depth.len() * columns <= right.len());
        assert!(target.rows.len() == left.rows.len() && last(target.rows) + columns <= target.data.len());
        assert!(finish.bias.is_none_or(|bias| bias.len() >= columns));
        Self { left, target, finish }
    }

    #[inline(always)]
    pub(super) fn dense_panel<S: Simd>(&mut self, simd: S, elements: impl Elements<S>, panel: &Panel) {
        let has_32_registers = S::f32s::LEN == 16 || cfg!(target_arch = "aarch64");
        match (panel.vectors, has_32_registers) {
            (4, true) => self.tiles::<S, 6, 4>(simd, elements, panel),
            (3, true) => self.tiles::<S, 8, 3>(simd, elements, panel),
            (2, true) => self.tiles::<S, 8, 2>(simd, elements, panel),
            (3, false) => self.tiles::<S, 4, 3>(simd, elements, panel),
            (2, false) => self.tiles::<S, 6, 2>(simd, elements, panel),
            _ => self.tiles::<S, 8, 1>(simd, elements, panel),
        }
    }

    /// Where `ROWS` rows start in the left operand and the target. The last row repeats to fill a short tile.
    #[inline(always)]
    fn row_pointers<const ROWS: usize>(&mut self, first: usize, end: usize) -> ([*const f32; ROWS], [*mut f32; ROWS]) {
        let (mut sources, mut targets) = ([self.left.data.as_ptr(); ROWS], [self.target.data.as_mut_ptr(); ROWS]);
        for index in 0..ROWS {
            let row = (first + index).min(end - 1);
            sources[index] = sources[index].wrapping_add(self.left.rows[row] as usize);
            targets[index] = targets[index].wrapping_add(self.target.rows[row] as usize);
        }
        (sources, targets)
    }

    #[inline(always)]
    fn bias<S: Simd, const VECTORS: usize>(&self, simd: S, column: usize) -> [S::f32s; VECTORS] {
        let mut vectors = [S::f32s::splat(simd, 0.0); VECTORS];
        unrolled!(for index in 0..VECTORS {
            vectors[index] = self.finish.bias(simd, column + index * S::f32s::LEN);
        });
        vectors
    }

    #[inline(always)]
    fn tiles<S: Simd, const ROWS: usize, const VECTORS: usize>(
        &mut self,
        simd: S,
        elements: impl Elements<S>,
        panel: &Panel,
    ) {
        simd.vectorize(
            #[inline(always)]
            || {
                // The next panel is fetched bit by bit while this one is in use: large weights come from main memory.
                let mut ahead = panel.right.wrapping_add(self.left.depth.len() * panel.stride);
                let ahead_step = (VECTORS * S::f32s::LEN).div_ceil(panel.rows.len().div_ceil(ROWS)).min(16);
                for first in panel.rows.clone().step_by(ROWS) {
                    let (sources, targets) = self.row_pointers::<ROWS>(first, panel.rows.end);
                    let mut sums = [self.bias::<S, VECTORS>(simd, panel.column); ROWS];
                    let mut right = panel.right;
                    // SAFETY: `checked` has bounded the greatest offsets into all three operands.
                    unsafe {
                        for &offset in self.left.depth {
                            let mut factors = [S::f32s::splat(simd, 0.0); VECTORS];
                            unrolled!(for index in 0..VECTORS {
                                factors[index] = load(simd, right.add(index * S::f32s::LEN));
                            });
                            unrolled!(for row in 0..ROWS {
                                let value = S::f32s::splat(simd, *sources[row].add(offset as usize));
                                unrolled!(for vector in 0..VECTORS {
                                    sums[row][vector] = elements.add_product(sums[row][vector], value, factors[vector]);
                                });
                            });
                            right = right.wrapping_add(panel.stride);
                            if ROWS == 6 {
                                prefetch(ahead);
                                ahead = ahead.wrapping_add(ahead_step);
                            }
                        }
                        self.finish.write(simd, sums, &targets, panel.column);
                    }
                }
            },
        );
    }

    #[inline(always)]
    fn lanewise<S: Simd>(&mut self, simd: S, right: &[f32], columns: usize) {
        let rows = self.left.rows.len();
        for first in (0..rows).step_by(LANEWISE_ROWS) {
            let (sources, targets) = self.row_pointers::<LANEWISE_ROWS>(first, rows);
            for column in (0..columns).step_by(S::f32s::LEN) {
                let mut sums = [self.bias::<S, 1>(simd, column); LANEWISE_ROWS];
                let mut right = right[column..].as_ptr();
                // SAFETY: `checked` has bounded the greatest offsets into all three operands.
                unsafe {
                    for &offset in self.left.depth {
                        let (factor, offset) = (load(simd, right), offset as usize + column);
                        unrolled!(for row in 0..LANEWISE_ROWS {
                            sums[row][0] = load(simd, sources[row].add(offset)).mul_add(factor, sums[row][0]);
                        });
                        right = right.wrapping_add(columns);
                    }
                    self.finish.write(simd, sums, &targets, column);
                }
            }
        }
    }
}

#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
pub(super) fn prefetch(address: *const f32) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch is a hint that cannot fault, and every x86-64 processor has it.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(address.cast());
    }
}
