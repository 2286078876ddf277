//! The inner loops, written once over portable SIMD and compiled for each instruction set.

/// Runs the body, which must call only `#[inline(always)]` code, with the machine's widest vectors enabled.
macro_rules! with_simd {
    ($simd:pat => $body:expr) => {
        fearless_simd::dispatch!(*$crate::nn::kernels::LEVEL, $simd => $body)
    };
}

/// Repeats the body for each of up to 9 indices. In a loop, a tile would move from registers to the stack, above all in a
/// browser, for which the program is made small.
macro_rules! unrolled {
    (for $index:ident in 0..$len:ident $body:block) => {
        unrolled!(0 1 2 3 4 5 6 7 8: $index $len $body)
    };
    ($($value:literal)*: $index:ident $len:ident $body:block) => {$(
        if const { $value < $len } {
            let $index: usize = const { usize::rem_euclid($value, $len) };
            $body
        }
    )*};
}

mod activation;
mod bfloat;
mod depthwise;
mod elementwise;
mod finish;
mod product;
mod rounded;
mod transformer;
mod transpose;
mod winograd;

pub use activation::{activate, multiply_by_slope};
pub use bfloat::{Bfloat, pair_neighbours, pair_up};
pub use depthwise::{Rows, can_slide, slide};
pub use elementwise::{
    add_product, add_rows, add_scaled, copy_rows, dot, greatest_pixels, keep_greater, multiply_rows, scale,
    scale_levels,
};
pub use finish::{Finish, Merge};
pub use product::{Gather, Matrix, Target, multiply, multiply_lanewise, offsets, pack};
pub use rounded::{GROUP, Rounded, Rounder, Sums, rounder};
pub use transformer::{Softmax, exponentiate_rows, gelu, normalise_rows, quick_gelu};
pub use transpose::transpose;
pub use winograd::{Place, Places, TILE, TileTargets, tap_factor, transform_input};

use std::sync::LazyLock;

use fearless_simd::Level;
use fearless_simd::prelude::*;

/// The instruction set that `LOOKONCE_SIMD` asks not to go beyond.
static LIMIT: LazyLock<Option<String>> =
    LazyLock::new(|| std::env::var("LOOKONCE_SIMD").ok().filter(|name| ["avx2", "portable"].contains(&name.as_str())));

/// The best instruction set here, within the limit.
static LEVEL: LazyLock<Level> = LazyLock::new(|| match LIMIT.as_deref() {
    Some("portable") => Level::baseline(),
    #[cfg(target_arch = "x86_64")]
    Some("avx2") => Level::new().as_avx2().map_or_else(Level::new, Level::Avx2),
    _ => Level::new(),
});

static LANES: LazyLock<usize> = LazyLock::new(|| with_simd!(simd => lanes_of(simd)));

fn lanes_of<S: Simd>(_: S) -> usize {
    S::f32s::LEN
}

/// Lets the compiler use the machine's widest vectors for the loops of an `#[inline(always)]` body.
#[inline(always)]
pub fn with_wide_vectors(body: impl FnOnce()) {
    with_simd!(_ => body());
}

/// A channel count rounded up to whole vectors.
pub fn padded(channels: usize) -> usize {
    channels.next_multiple_of(*LANES)
}

/// # Safety
/// A whole vector must be readable at `from`.
#[inline(always)]
unsafe fn load<S: Simd>(simd: S, from: *const f32) -> S::f32s {
    // SAFETY: the caller vouches for the range.
    S::f32s::from_slice(simd, unsafe { std::slice::from_raw_parts(from, S::f32s::LEN) })
}

/// # Safety
/// A whole vector must be writable at `to`, and not borrowed elsewhere.
#[inline(always)]
unsafe fn store<S: Simd>(vector: S::f32s, to: *mut f32) {
    // SAFETY: the caller vouches for the range.
    vector.store_slice(unsafe { std::slice::from_raw_parts_mut(to, S::f32s::LEN) });
}
