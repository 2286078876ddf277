//! Activations and their slopes on vectors. Slices hold whole vectors.

use std::f32::consts::LOG2_E;

use fearless_simd::prelude::*;

use crate::nn::Activation;

/// Applies the activation in place.
pub fn activate(activation: Activation, values: &mut [f32]) {
    if activation != Activation::Identity {
        with_simd!(simd => activate_with(simd, activation, values));
    }
}

/// Turns the gradient of an activation's outputs into that of its `inputs`.
pub fn multiply_by_slope(activation: Activation, inputs: &[f32], gradient: &mut [f32]) {
    if activation != Activation::Identity {
        with_simd!(simd => multiply_by_slope_with(simd, activation, inputs, gradient));
    }
}

#[inline(always)]
fn activate_with<S: Simd>(simd: S, activation: Activation, values: &mut [f32]) {
    for chunk in values.chunks_exact_mut(S::f32s::LEN) {
        value(simd, activation, S::f32s::from_slice(simd, chunk)).store_slice(chunk);
    }
}

#[inline(always)]
fn multiply_by_slope_with<S: Simd>(simd: S, activation: Activation, inputs: &[f32], gradient: &mut [f32]) {
    for (chunk, input) in gradient.chunks_exact_mut(S::f32s::LEN).zip(inputs.chunks_exact(S::f32s::LEN)) {
        let slope = slope(simd, activation, S::f32s::from_slice(simd, input));
        (S::f32s::from_slice(simd, chunk) * slope).store_slice(chunk);
    }
}

#[inline(always)]
fn value<S: Simd>(simd: S, activation: Activation, x: S::f32s) -> S::f32s {
    match activation {
        Activation::Identity => x,
        Activation::Relu => x.max(0.0),
        Activation::Leaky(slope) => x.max(x * slope),
        Activation::Relu6 => x.max(0.0).min(6.0),
        Activation::Sigmoid => sigmoid(simd, x),
        Activation::Tanh => sigmoid(simd, x * 2.0) * 2.0 - 1.0,
        Activation::Silu => silu(simd, x),
        Activation::Mish => x * tanh_of_softplus(simd, x),
        Activation::HardSigmoid => hard_sigmoid::<S>(x),
        Activation::HardSwish => x * hard_sigmoid::<S>(x),
    }
}

#[inline(always)]
fn slope<S: Simd>(simd: S, activation: Activation, x: S::f32s) -> S::f32s {
    let (zero, one) = (S::f32s::splat(simd, 0.0), S::f32s::splat(simd, 1.0));
    match activation {
        Activation::Identity => one,
        Activation::Relu => x.simd_gt(0.0).select(one, zero),
        Activation::Leaky(slope) => x.simd_gt(0.0).select(one, zero + slope),
        Activation::Relu6 => (x - 3.0).abs().simd_lt(3.0).select(one, zero),
        Activation::Sigmoid => {
            let y = sigmoid(simd, x);
            y * (one - y)
        }
        Activation::Tanh => {
            let y = sigmoid(simd, x * 2.0);
            y * (one - y) * 4.0
        }
        Activation::Silu => {
            let gate = sigmoid(simd, x);
            gate * (x * (one - gate) + 1.0)
        }
        Activation::Mish => {
            let gate = tanh_of_softplus(simd, x);
            gate + x * (one - gate * gate) * sigmoid(simd, x)
        }
        Activation::HardSigmoid => x.abs().simd_lt(3.0).select(one * (1.0 / 6.0), zero),
        Activation::HardSwish => x.abs().simd_lt(3.0).select(x.mul_add(1.0 / 3.0, 0.5), hard_sigmoid::<S>(x)),
    }
}

#[inline(always)]
pub(super) fn hard_sigmoid<S: Simd>(x: S::f32s) -> S::f32s {
    x.mul_add(1.0 / 6.0, 0.5).max(0.0).min(1.0)
}

#[inline(always)]
pub(super) fn silu<S: Simd>(simd: S, x: S::f32s) -> S::f32s {
    x / exp_plus(simd, x, -1.0, 1.0)
}

#[inline(always)]
fn sigmoid<S: Simd>(simd: S, x: S::f32s) -> S::f32s {
    S::f32s::splat(simd, 1.0) / exp_plus(simd, x, -1.0, 1.0)
}

#[inline(always)]
fn tanh_of_softplus<S: Simd>(simd: S, x: S::f32s) -> S::f32s {
    let e = exp_plus(simd, x.min(20.0), 1.0, 0.0);
    let n = e * (e + 2.0);
    n / (n + 2.0)
}

/// e^(sign·x) + addend, as 2ⁿ·2ᶠ with |f| ≤ ½, to a relative error under 1e-5.
#[inline(always)]
pub(super) fn exp_plus<S: Simd>(simd: S, x: S::f32s, sign: f32, addend: f32) -> S::f32s {
    // Adding 1.5·2²³ rounds to a whole number and leaves it, with the exponent's bias, in the low bits.
    const ROUNDER: f32 = 12_582_912.0 + 127.0;
    // A least-squares fit of 2ᶠ, highest power first.
    const POLYNOMIAL: [f32; 4] = [0.009_600_5, 0.055_917_3, 0.240_237_2, 0.693_121_9];
    let x = x.max(-60.0).min(60.0);
    let biased = x.mul_add(sign * LOG2_E, ROUNDER);
    let f = x.mul_sub(sign * LOG2_E, biased - ROUNDER);
    let [a, b, c, d] = POLYNOMIAL;
    let power = S::f32s::splat(simd, a).mul_add(f, b).mul_add(f, c).mul_add(f, d).mul_add(f, 1.0);
    power.mul_add(S::f32s::from_bits(biased.to_bits() << 23), addend)
}
