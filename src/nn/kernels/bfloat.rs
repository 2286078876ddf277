//! The matrix product on bfloat16: the upper halves of floats, two in the place of one. Sums keep their 32 bits.

use super::{Finish, Gather, Matrix, Target};

/// Proof that the processor multiplies pairs of bfloat16 as quickly as single floats.
#[derive(Clone, Copy)]
pub struct Bfloat(Proof);

#[cfg(target_arch = "x86_64")]
type Proof = fearless_simd::Avx512;
#[cfg(not(target_arch = "x86_64"))]
type Proof = std::convert::Infallible;

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::{__cpuid, __m512};
    use std::sync::LazyLock;

    use fearless_simd::prelude::*;
    use fearless_simd::{Avx512, f32x16};

    use super::super::product::{Elements, for_each_panel};
    use super::{Bfloat, Finish, Gather, Matrix, Target};

    /// Intel's processors have the instruction too, but take longer over it than over two products of floats.
    static IS_QUICK: LazyLock<bool> =
        LazyLock::new(|| is_x86_feature_detected!("avx512bf16") && __cpuid(0).ebx.to_le_bytes() == *b"Auth");

    impl Bfloat {
        pub fn detect() -> Option<Self> {
            super::super::LEVEL.as_avx512().filter(|_| *IS_QUICK).map(Self)
        }

        /// Like [`multiply`](super::super::multiply), with each element a pair that is neighbours in depth.
        pub fn multiply(self, left: Gather<'_>, right: Matrix<'_>, target: Target<'_>, finish: &Finish<'_>) {
            for_each_panel(left, right, target, finish, |operands, panel| operands.dense_panel(self.0, self, panel));
        }
    }

    impl Elements<Avx512> for Bfloat {
        #[inline(always)]
        fn add_product(self, sum: f32x16<Avx512>, left: f32x16<Avx512>, right: f32x16<Avx512>) -> f32x16<Avx512> {
            // The intrinsic would not be inlined into a tile, which is compiled without this feature.
            #[inline]
            #[target_feature(enable = "avx512f")]
            unsafe fn instruction(mut sum: __m512, left: __m512, right: __m512) -> __m512 {
                // SAFETY: it touches only these registers, and the caller vouches for the processor.
                unsafe {
                    std::arch::asm!(
                        "vdpbf16ps {}, {}, {}",
                        inout(zmm_reg) sum, in(zmm_reg) left, in(zmm_reg) right,
                        options(pure, nomem, nostack, preserves_flags),
                    );
                }
                sum
            }
            // SAFETY: `self` is proof of AVX-512 with bfloat16.
            unsafe { instruction(sum.into(), left.into(), right.into()) }.simd_into(self.0)
        }
    }
}

#[cfg(not(target_arch = "x86_64"))]
impl Bfloat {
    pub fn detect() -> Option<Self> {
        None
    }

    pub fn multiply(self, _: Gather<'_>, _: Matrix<'_>, _: Target<'_>, _: &Finish<'_>) {
        match self.0 {}
    }
}

#[inline(always)]
fn pair(first: f32, second: f32) -> f32 {
    let rounded = |value: f32| value.to_bits().wrapping_add(1 << 15);
    f32::from_bits(rounded(first) >> 16 | rounded(second) & 0xFFFF_0000)
}

/// Pairs each even value with the next.
pub fn pair_neighbours(values: &[f32], pairs: &mut [f32]) {
    with_simd!(_ => for (to, &[first, second]) in pairs.iter_mut().zip(values.as_chunks().0) {
        *to = pair(first, second);
    });
}

/// Pairs each of `firsts` with its like in `seconds`, or with 0 where those have run out.
pub fn pair_up(firsts: &[f32], seconds: &[f32], pairs: &mut [f32]) {
    with_simd!(_ => {
        for ((to, &first), &second) in pairs.iter_mut().zip(firsts).zip(seconds) {
            *to = pair(first, second);
        }
        for (to, &first) in pairs[seconds.len()..].iter_mut().zip(&firsts[seconds.len()..]) {
            *to = pair(first, 0.0);
        }
    });
}
