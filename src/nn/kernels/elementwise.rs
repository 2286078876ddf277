//! Plain loops, most of which the compiler vectorises.

use std::ops::Range;

use fearless_simd::prelude::*;

/// `sum += addend · factor`
pub fn add_scaled(sum: &mut [f32], addend: &[f32], factor: f32) {
    with_simd!(_ => for (sum, addend) in sum.iter_mut().zip(addend) {
        *sum += addend * factor;
    });
}

/// `Σ left · right`, of slices of one length.
pub fn dot(left: &[f32], right: &[f32]) -> f32 {
    with_simd!(simd => dot_with(simd, left, right))
}

#[inline(always)]
fn dot_with<S: Simd>(simd: S, left: &[f32], right: &[f32]) -> f32 {
    // Several sums, so that no addition waits for the one before.
    const SUMS: usize = 4;
    let (lanes, mut sums) = (S::f32s::LEN, [S::f32s::splat(simd, 0.0); SUMS]);
    let (left, right) = (left.chunks_exact(SUMS * lanes), right.chunks_exact(SUMS * lanes));
    let rest: f32 = left.remainder().iter().zip(right.remainder()).map(|(a, b)| a * b).sum();
    for (left, right) in left.zip(right) {
        for (index, sum) in sums.iter_mut().enumerate() {
            let (left, right) = (&left[index * lanes..][..lanes], &right[index * lanes..][..lanes]);
            *sum = S::f32s::from_slice(simd, left).mul_add(S::f32s::from_slice(simd, right), *sum);
        }
    }
    rest + (sums[0] + sums[1] + sums[2] + sums[3]).as_slice().iter().sum::<f32>()
}

/// `values ·= factor`
pub fn scale(values: &mut [f32], factor: f32) {
    with_simd!(_ => for value in values {
        *value *= factor;
    });
}

/// `greatest = max(greatest, other)`
pub fn keep_greater(greatest: &mut [f32], other: &[f32]) {
    with_simd!(_ => for (greatest, &other) in greatest.iter_mut().zip(other) {
        *greatest = if other > *greatest { other } else { *greatest };
    });
}

/// Makes each pixel of `greatest` the greatest of one run of the pixels in `row`.
pub fn greatest_pixels(row: &[f32], runs: &[Range<usize>], greatest: &mut [f32]) {
    with_simd!(simd => greatest_pixels_with(simd, row, runs, greatest));
}

#[inline(always)]
fn greatest_pixels_with<S: Simd>(simd: S, row: &[f32], runs: &[Range<usize>], greatest: &mut [f32]) {
    let (pitch, lanes) = (greatest.len() / runs.len(), S::f32s::LEN);
    for (pixel, run) in greatest.chunks_exact_mut(pitch).zip(runs) {
        for (index, to) in pixel.chunks_exact_mut(lanes).enumerate() {
            let mut vector = S::f32s::splat(simd, f32::NEG_INFINITY);
            for x in run.clone() {
                vector = vector.max(S::f32s::from_slice(simd, &row[x * pitch + index * lanes..][..lanes]));
            }
            vector.store_slice(to);
        }
    }
}

/// Copies the first `len` values of each row. Runs this short are quicker in a loop than by a call each.
pub fn copy_rows(source: &[f32], source_stride: usize, target: &mut [f32], target_stride: usize, len: usize) {
    let rows = source.len().div_ceil(source_stride).min(target.len().div_ceil(target_stride));
    // The last row may stop short of a whole stride. Leaving it apart lets the loop do without checks.
    let Some(last) = rows.checked_sub(1) else { return };
    target[last * target_stride..][..len].copy_from_slice(&source[last * source_stride..][..len]);
    let rows = target.chunks_exact_mut(target_stride).zip(source.chunks_exact(source_stride)).take(last);
    with_simd!(_ => match len {
        // A pixel of an image.
        3 => rows.for_each(|(to, from)| to[..3].copy_from_slice(&from[..3])),
        _ => for (to, from) in rows {
            let ((blocks, rest), (from_blocks, from_rest)) = (to[..len].as_chunks_mut::<16>(), from[..len].as_chunks());
            for (to, from) in blocks.iter_mut().zip(from_blocks) {
                // Hides the loop from the compiler, which would turn it back into a call.
                *std::hint::black_box(to) = *from;
            }
            if !rest.is_empty() {
                rest.copy_from_slice(from_rest);
            }
        },
    });
}

/// Adds every row of `rows` to `sum`, which is one row long and whole vectors.
pub fn add_rows(sum: &mut [f32], rows: &[f32]) {
    with_simd!(simd => add_rows_with(simd, sum, rows));
}

#[inline(always)]
fn add_rows_with<S: Simd>(simd: S, sum: &mut [f32], rows: &[f32]) {
    const ROWS_IN_CACHE: usize = 8;
    let (len, lanes) = (sum.len(), S::f32s::LEN);
    for block in rows.chunks(ROWS_IN_CACHE * len) {
        for (index, sum) in sum.chunks_exact_mut(lanes).enumerate() {
            let mut vector = S::f32s::from_slice(simd, sum);
            for row in block.chunks_exact(len) {
                vector += S::f32s::from_slice(simd, &row[index * lanes..][..lanes]);
            }
            vector.store_slice(sum);
        }
    }
}

/// Multiplies every row of `rows` by `factors`, which is one row long and whole vectors.
pub fn multiply_rows(rows: &mut [f32], factors: &[f32]) {
    with_simd!(simd => multiply_rows_with(simd, rows, factors));
}

#[inline(always)]
fn multiply_rows_with<S: Simd>(simd: S, rows: &mut [f32], factors: &[f32]) {
    for row in rows.chunks_exact_mut(factors.len()) {
        for (values, factors) in row.chunks_exact_mut(S::f32s::LEN).zip(factors.chunks_exact(S::f32s::LEN)) {
            (S::f32s::from_slice(simd, values) * S::f32s::from_slice(simd, factors)).store_slice(values);
        }
    }
}

/// `values = levels · scale − means`
pub fn scale_levels(values: &mut [f32], levels: &[u8], scale: f32, means: &[f32]) {
    with_simd!(_ => for ((value, &level), mean) in values.iter_mut().zip(levels).zip(means) {
        *value = f32::from(level) * scale - mean;
    });
}

/// Adds every row of `left · right`, taken value by value, to `sum`, which is one row long.
pub fn add_product(sum: &mut [f32], left: &[f32], right: &[f32]) {
    with_simd!(_ => for (left, right) in left.chunks_exact(sum.len()).zip(right.chunks_exact(sum.len())) {
        for ((sum, left), right) in sum.iter_mut().zip(left).zip(right) {
            *sum += left * right;
        }
    });
}
