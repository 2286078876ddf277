//! The one operation of the 8-bit product that differs between processors.

use fearless_simd::prelude::*;

/// Multiplies the four bytes of each 32-bit lane by four others. A value is proof that the processor can.
pub(super) trait Dot: Copy + Send + Sync {
    type Simd: Simd;
    type Floats: SimdFloat<Self::Simd, Element = f32, Bits = Self::Words>;
    type Words: SimdInt<Self::Simd, Element = u32>;
    /// The byte that stands for 0 on the left: 128 where those are unsigned. Bytes on the right are signed.
    const ZERO: u8 = 128;

    fn simd(self) -> Self::Simd;

    /// Runs `work`, which must be `#[inline(always)]`, with the instructions enabled.
    #[inline(always)]
    fn enabled<R>(self, work: impl FnOnce() -> R) -> R {
        self.simd().vectorize(work)
    }

    /// Adds the products to sums that only this trait can read. They may wrap round on the way.
    fn add(self, sums: Self::Words, left: Self::Words, right: Self::Words) -> Self::Words;

    /// Right if the first two products of each lane, and the last two, have each come to what 16 bits hold.
    fn totals(self, sums: Self::Words) -> Self::Floats;
}

#[cfg(target_arch = "x86_64")]
pub(super) use x86::*;

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use fearless_simd::prelude::*;
    use fearless_simd::{Avx2, Avx512, f32x8, f32x16, i16x16, i32x8, i32x16, u32x8, u32x16};

    use super::Dot;

    /// Sums in 16 bits. Widening each step's would take as long as multiplying.
    impl Dot for Avx2 {
        type Simd = Self;
        type Floats = f32x8<Self>;
        type Words = u32x8<Self>;

        #[inline(always)]
        fn simd(self) -> Self {
            self
        }

        #[inline(always)]
        fn add(self, sums: Self::Words, left: Self::Words, right: Self::Words) -> Self::Words {
            // SAFETY: `self` is proof of AVX2.
            unsafe { _mm256_add_epi16(sums.into(), _mm256_maddubs_epi16(left.into(), right.into())) }.simd_into(self)
        }

        #[inline(always)]
        fn totals(self, sums: Self::Words) -> Self::Floats {
            f32x8::float_from(sums.bitcast::<i16x16<Self>>().pairwise_dot_product(i16x16::splat(self, 1)))
        }
    }

    impl Dot for Avx512 {
        type Simd = Self;
        type Floats = f32x16<Self>;
        type Words = u32x16<Self>;

        #[inline(always)]
        fn simd(self) -> Self {
            self
        }

        #[inline(always)]
        fn add(self, sums: Self::Words, left: Self::Words, right: Self::Words) -> Self::Words {
            // SAFETY: `self` is proof of Ice Lake's AVX-512, which has VNNI.
            unsafe { _mm512_dpbusd_epi32(sums.into(), left.into(), right.into()) }.simd_into(self)
        }

        #[inline(always)]
        fn totals(self, sums: Self::Words) -> Self::Floats {
            f32x16::float_from(sums.bitcast::<i32x16<Self>>())
        }
    }

    /// VNNI on AVX2's vectors, of which there are two encodings.
    macro_rules! narrow_vnni {
        ($(#[$doc:meta])* $name:ident, $intrinsic:ident, $($feature:tt),+) => {
            $(#[$doc])*
            #[derive(Clone, Copy)]
            pub struct $name(Avx2);

            impl $name {
                pub fn detect(avx2: Avx2) -> Option<Self> {
                    ($(is_x86_feature_detected!($feature))&&+).then_some(Self(avx2))
                }
            }

            impl Dot for $name {
                type Simd = Avx2;
                type Floats = f32x8<Avx2>;
                type Words = u32x8<Avx2>;

                #[inline(always)]
                fn simd(self) -> Avx2 {
                    self.0
                }

                #[inline(always)]
                fn enabled<R>(self, work: impl FnOnce() -> R) -> R {
                    // With fewer than all of `Avx2`'s features, its operations would not be inlined.
                    #[target_feature(enable = "avx2,bmi1,bmi2,cmpxchg16b,f16c,fma,fxsr,lzcnt,movbe,popcnt,xsave")]
                    $(#[target_feature(enable = $feature)])+
                    fn run<R>(work: impl FnOnce() -> R) -> R {
                        work()
                    }
                    // SAFETY: `detect` has found these features.
                    unsafe { run(work) }
                }

                #[inline(always)]
                fn add(self, sums: Self::Words, left: Self::Words, right: Self::Words) -> Self::Words {
                    // SAFETY: `detect` has found the instruction.
                    unsafe { $intrinsic(sums.into(), left.into(), right.into()) }.simd_into(self.0)
                }

                #[inline(always)]
                fn totals(self, sums: Self::Words) -> Self::Floats {
                    f32x8::float_from(sums.bitcast::<i32x8<Avx2>>())
                }
            }
        };
    }

    narrow_vnni! {
        /// For Alder Lake and its successors, which have no AVX-512.
        AvxVnni, _mm256_dpbusd_avx_epi32, "avxvnni"
    }
    narrow_vnni! {
        /// For Cascade Lake, whose AVX-512 is too old for `Avx512`.
        EarlyVnni, _mm256_dpbusd_epi32, "avx512vnni", "avx512vl", "avx512bw", "avx512dq"
    }
}

#[cfg(target_arch = "aarch64")]
pub(super) use arm::*;

#[cfg(target_arch = "aarch64")]
mod arm {
    use std::arch::aarch64::uint32x4_t;
    use std::arch::{asm, is_aarch64_feature_detected};

    use fearless_simd::prelude::*;
    use fearless_simd::{Neon, f32x4, i32x4, u32x4};

    use super::Dot;

    #[derive(Clone, Copy)]
    pub struct DotProd(Neon);

    impl DotProd {
        pub fn detect(neon: Neon) -> Option<Self> {
            is_aarch64_feature_detected!("dotprod").then_some(Self(neon))
        }
    }

    impl Dot for DotProd {
        type Simd = Neon;
        type Floats = f32x4<Neon>;
        type Words = u32x4<Neon>;
        const ZERO: u8 = 0;

        #[inline(always)]
        fn simd(self) -> Neon {
            self.0
        }

        #[inline(always)]
        fn enabled<R>(self, work: impl FnOnce() -> R) -> R {
            #[target_feature(enable = "dotprod")]
            fn run<R>(work: impl FnOnce() -> R) -> R {
                work()
            }
            // SAFETY: `detect` has found the feature.
            unsafe { run(work) }
        }

        #[inline(always)]
        fn add(self, sums: Self::Words, left: Self::Words, right: Self::Words) -> Self::Words {
            // SAFETY: `detect` has found the instruction.
            unsafe { sdot(sums.into(), left.into(), right.into()) }.simd_into(self.0)
        }

        #[inline(always)]
        fn totals(self, sums: Self::Words) -> Self::Floats {
            f32x4::float_from(sums.bitcast::<i32x4<Neon>>())
        }
    }

    /// Its intrinsic is not in stable Rust.
    #[inline]
    #[target_feature(enable = "dotprod")]
    fn sdot(mut sums: uint32x4_t, left: uint32x4_t, right: uint32x4_t) -> uint32x4_t {
        // SAFETY: it touches only these registers.
        unsafe {
            asm!(
                "sdot {:v}.4s, {:v}.16b, {:v}.16b",
                inout(vreg) sums, in(vreg) left, in(vreg) right,
                options(pure, nomem, nostack, preserves_flags),
            );
        }
        sums
    }
}
