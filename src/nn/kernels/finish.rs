//! What happens to sums on their way from registers to memory.

use fearless_simd::prelude::*;

use super::activation::{activate, hard_sigmoid, silu};
use super::{load, store};
use crate::nn::Activation;

/// The steps fused onto the end of a product.
#[derive(Clone, Copy, Default)]
pub struct Finish<'a> {
    pub bias: Option<&'a [f32]>,
    pub activation: Activation,
    pub merge: Merge,
}

/// What becomes of the values already in the output, which is how shortcuts and gradients are summed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Merge {
    #[default]
    Overwrite,
    AddBeforeActivation,
    AddAfterActivation,
}

impl Finish<'_> {
    pub const ACCUMULATE: Self =
        Self { bias: None, activation: Activation::Identity, merge: Merge::AddBeforeActivation };

    /// What the sums of a vector of channels start from.
    #[inline(always)]
    pub(super) fn bias<S: Simd>(&self, simd: S, column: usize) -> S::f32s {
        match self.bias {
            Some(bias) => S::f32s::from_slice(simd, &bias[column..][..S::f32s::LEN]),
            None => S::f32s::splat(simd, 0.0),
        }
    }

    /// Activates, merges and stores sums that already hold their bias. Targets may repeat if their sums do.
    ///
    /// # Safety
    /// `VECTORS` vectors must be writable `column` floats after each target.
    #[inline(always)]
    pub(super) unsafe fn write<S: Simd, const ROWS: usize, const VECTORS: usize>(
        &self,
        simd: S,
        mut sums: [[S::f32s; VECTORS]; ROWS],
        targets: &[*mut f32; ROWS],
        column: usize,
    ) {
        // Written out in full: if the compiler keeps one loop over the sums, they all move from registers to the stack.
        macro_rules! each {
            (|$sum:ident, $target:pat_param| $body:expr) => {
                each!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23: |$sum, $target| $body)
            };
            ($($index:literal)*: |$sum:ident, $target:pat_param| $body:expr) => {{$(
                if const { $index < ROWS * VECTORS } {
                    let (row, vector) = const { (usize::div_euclid($index, VECTORS), usize::rem_euclid($index, VECTORS)) };
                    let $target = targets[row].wrapping_add(column + vector * S::f32s::LEN);
                    let $sum = &mut sums[row][vector];
                    $body;
                }
            )*}};
        }
        const { assert!(ROWS * VECTORS <= 24) };
        // SAFETY: every access is to a vector that the caller vouches for, or within `spilled`.
        #[expect(unused_assignments, reason = "the last copy of a body leaves a counter unread")]
        unsafe {
            if self.merge == Merge::AddBeforeActivation {
                each!(|sum, target| *sum += load(simd, target));
            }
            match self.activation {
                Activation::Identity => {}
                Activation::Relu => each!(|sum, _| *sum = sum.max(0.0)),
                Activation::Leaky(slope) => each!(|sum, _| *sum = sum.max(*sum * slope)),
                Activation::HardSwish => each!(|sum, _| *sum *= hard_sigmoid::<S>(*sum)),
                Activation::Silu => each!(|sum, _| *sum = silu(simd, *sum)),
                rare => {
                    let mut spilled = [[[0.0_f32; 16]; VECTORS]; ROWS];
                    let (start, mut len) = (spilled.as_mut_ptr().cast::<f32>(), 0);
                    each!(|sum, _| {
                        store::<S>(*sum, start.add(len));
                        len += S::f32s::LEN;
                    });
                    activate(rare, std::slice::from_raw_parts_mut(start, len));
                    each!(|sum, _| {
                        *sum = load(simd, start.add(ROWS * VECTORS * S::f32s::LEN - len));
                        len -= S::f32s::LEN;
                    });
                }
            }
            if self.merge == Merge::AddAfterActivation {
                each!(|sum, target| *sum += load(simd, target));
            }
            each!(|sum, target| store::<S>(*sum, target));
        }
    }
}
