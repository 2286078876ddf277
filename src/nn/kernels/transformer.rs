//! What a transformer does between its matrix products. Slices hold whole vectors.

use std::f32::consts::FRAC_1_SQRT_2;

use fearless_simd::prelude::*;

use super::activation::exp_plus;

/// x·Φ(x), in place.
pub fn gelu(values: &mut [f32]) {
    with_simd!(simd => gelu_with(simd, values));
}

#[inline(always)]
fn gelu_with<S: Simd>(simd: S, values: &mut [f32]) {
    // Half of Abramowitz and Stegun's 7.1.26, highest power first, which gives the tail of Φ to 1e-7.
    const POLYNOMIAL: [f32; 5] = [0.530_702_7, -0.726_576, 0.710_706_9, -0.142_248_4, 0.127_414_8];
    for chunk in values.chunks_exact_mut(S::f32s::LEN) {
        let x = S::f32s::from_slice(simd, chunk);
        let t = S::f32s::splat(simd, 1.0) / x.abs().mul_add(0.327_591_1 * FRAC_1_SQRT_2, 1.0);
        let [a, b, c, d, e] = POLYNOMIAL;
        let tail = t.mul_add(a, b).mul_add(t, c).mul_add(t, d).mul_add(t, e) * t * exp_plus(simd, x * x, -0.5, 0.0);
        (x.max(0.0) - x.abs() * tail).store_slice(chunk);
    }
}

/// x·σ(1.702·x), in place.
pub fn quick_gelu(values: &mut [f32]) {
    with_simd!(simd => quick_gelu_with(simd, values));
}

#[inline(always)]
fn quick_gelu_with<S: Simd>(simd: S, values: &mut [f32]) {
    for chunk in values.chunks_exact_mut(S::f32s::LEN) {
        let x = S::f32s::from_slice(simd, chunk);
        (x / exp_plus(simd, x * 1.702, -1.0, 1.0)).store_slice(chunk);
    }
}

/// One query's softmax over the keys so far.
#[derive(Clone, Copy)]
pub struct Softmax {
    pub greatest: f32,
    /// Of e^(factor·(score − greatest)).
    pub sum: f32,
}

/// Turns each row of `scores` into e^(factor·(score − greatest)), and adds it to its softmax. Where the greatest score
/// rises, the row of `results` shrinks along with the sum. `factor` is positive.
pub fn exponentiate_rows(scores: &mut [f32], factor: f32, softmaxes: &mut [Softmax], results: &mut [f32]) {
    with_simd!(simd => exponentiate_rows_with(simd, scores, factor, softmaxes, results));
}

#[inline(always)]
fn exponentiate_rows_with<S: Simd>(
    simd: S,
    scores: &mut [f32],
    factor: f32,
    softmaxes: &mut [Softmax],
    results: &mut [f32],
) {
    let rows = scores.chunks_exact_mut(scores.len() / softmaxes.len());
    for ((row, result), softmax) in rows.zip(results.chunks_exact_mut(results.len() / softmaxes.len())).zip(softmaxes) {
        let (mut greatest, mut sum) = (S::f32s::splat(simd, softmax.greatest), S::f32s::splat(simd, 0.0));
        for chunk in row.chunks_exact(S::f32s::LEN) {
            greatest = greatest.max(S::f32s::from_slice(simd, chunk));
        }
        let greatest = greatest.reduce_max();
        if greatest > softmax.greatest && softmax.sum > 0.0 {
            let shrinking = exp_plus(simd, S::f32s::splat(simd, softmax.greatest - greatest) * factor, 1.0, 0.0);
            softmax.sum *= shrinking.as_slice()[0];
            for chunk in result.chunks_exact_mut(S::f32s::LEN) {
                (S::f32s::from_slice(simd, chunk) * shrinking).store_slice(chunk);
            }
        }
        for chunk in row.chunks_exact_mut(S::f32s::LEN) {
            let power = exp_plus(simd, S::f32s::from_slice(simd, chunk).mul_add(factor, -factor * greatest), 1.0, 0.0);
            power.store_slice(chunk);
            sum += power;
        }
        *softmax = Softmax { greatest, sum: softmax.sum + sum.reduce_sum() };
    }
}

/// Gives each row a mean of 0 and a variance of 1, then applies `scale` and `shift`, which are one row long.
pub fn normalise_rows(rows: &[f32], target: &mut [f32], [scale, shift]: [&[f32]; 2], epsilon: f32) {
    with_simd!(simd => normalise_rows_with(simd, rows, target, [scale, shift], epsilon));
}

#[inline(always)]
fn normalise_rows_with<S: Simd>(simd: S, rows: &[f32], target: &mut [f32], [scale, shift]: [&[f32]; 2], epsilon: f32) {
    for (row, target) in rows.chunks_exact(scale.len()).zip(target.chunks_exact_mut(scale.len())) {
        let (mut sum, mut squares) = (S::f32s::splat(simd, 0.0), S::f32s::splat(simd, 0.0));
        for chunk in row.chunks_exact(S::f32s::LEN) {
            sum += S::f32s::from_slice(simd, chunk);
        }
        let mean = sum.reduce_sum() / row.len() as f32;
        for chunk in row.chunks_exact(S::f32s::LEN) {
            let deviation = S::f32s::from_slice(simd, chunk) - mean;
            squares = deviation.mul_add(deviation, squares);
        }
        let factor = (squares.reduce_sum() / row.len() as f32 + epsilon).sqrt().recip();
        for (((to, value), scale), shift) in target.iter_mut().zip(row).zip(scale).zip(shift) {
            *to = (value - mean) * factor * scale + shift;
        }
    }
}
