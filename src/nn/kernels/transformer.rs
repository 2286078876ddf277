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

/// Turns each row into e^(factor·(x − greatest)), and stores the row's sum. `factor` is positive.
pub fn exponentiate_rows(rows: &mut [f32], factor: f32, sums: &mut [f32]) {
    with_simd!(simd => exponentiate_rows_with(simd, rows, factor, sums));
}

#[inline(always)]
fn exponentiate_rows_with<S: Simd>(simd: S, rows: &mut [f32], factor: f32, sums: &mut [f32]) {
    for (row, total) in rows.chunks_exact_mut(rows.len() / sums.len()).zip(sums) {
        let (mut greatest, mut sum) = (S::f32s::splat(simd, f32::MIN), S::f32s::splat(simd, 0.0));
        for chunk in row.chunks_exact(S::f32s::LEN) {
            greatest = greatest.max(S::f32s::from_slice(simd, chunk));
        }
        let shift = -factor * greatest.as_slice().iter().fold(f32::MIN, |most, &lane| most.max(lane));
        for chunk in row.chunks_exact_mut(S::f32s::LEN) {
            let power = exp_plus(simd, S::f32s::from_slice(simd, chunk).mul_add(factor, shift), 1.0, 0.0);
            power.store_slice(chunk);
            sum += power;
        }
        *total = sum.as_slice().iter().sum();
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
        let mean = sum.as_slice().iter().sum::<f32>() / row.len() as f32;
        for chunk in row.chunks_exact(S::f32s::LEN) {
            let deviation = S::f32s::from_slice(simd, chunk) - mean;
            squares = deviation.mul_add(deviation, squares);
        }
        let factor = (squares.as_slice().iter().sum::<f32>() / row.len() as f32 + epsilon).sqrt().recip();
        for (((to, value), scale), shift) in target.iter_mut().zip(row).zip(scale).zip(shift) {
            *to = (value - mean) * factor * scale + shift;
        }
    }
}
