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
        // A macro, since a closure would not be compiled with the vector instructions enabled.
        macro_rules! each {
            (|$sum:ident, $target:pat_param| $body:expr) => {
                for row in 0..ROWS {
                    for vector in 0..VECTORS {
                        let $target = targets[row].wrapping_add(column + vector * S::f32s::LEN);
                        let $sum = &mut sums[row][vector];
                        $body;
                    }
                }
            };
        }
        // SAFETY: every access is to a vector that the caller vouches for.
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
                    let mut spilled = [[[0.0; 16]; VECTORS]; ROWS];
                    let mut slots = spilled.as_flattened_mut().as_flattened_mut().as_mut_ptr();
                    let all = std::ptr::slice_from_raw_parts_mut(slots, ROWS * VECTORS * S::f32s::LEN);
                    each!(|sum, _| {
                        store::<S>(*sum, slots);
                        slots = slots.add(S::f32s::LEN);
                    });
                    activate(rare, &mut *all);
                    slots = all.cast();
                    each!(|sum, _| {
                        *sum = load(simd, slots);
                        slots = slots.add(S::f32s::LEN);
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
