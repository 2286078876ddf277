//! Turns gradients into updates: AdamW, and for the hidden weight matrices orthogonalised momentum (Muon).
//!
//! Batch norms are folded, which leaves each output channel's weights at a scale of their own. So every step is
//! measured against that channel's first weights.

use rayon::prelude::*;

use crate::nn::{Conv, Gradients, Graph, Layer, Parameters, Shape, Tensor, ValueId, orthogonalised};

// The size of a step at the full rate: for weights as a share of their channel's scale, for biases as it stands.
const MATRIX_RATE: f32 = 0.015;
const OUTPUT_RATE: f32 = 0.03;
const OTHER_RATE: f32 = 0.02;
const BIAS_RATE: f32 = 0.01;

const WEIGHT_DECAY: f32 = 1e-4;
const MOMENTUM: f32 = 0.9;
const VARIANCE_DECAY: f32 = 0.99;
/// A gradient may be this many times as long as is usual.
const MOST_GRADIENT: f32 = 2.0;

pub struct Optimiser {
    /// For each convolution, in order.
    states: Vec<State>,
    usual_norm: Option<f32>,
}

struct State {
    /// For each output channel.
    scales: Tensor,
    is_matrix: bool,
    is_output: bool,
    momentum: Parameters,
    variance: Parameters,
    steps: i32,
}

/// The share of the full rate at a point of the run, from 0 to 1: a short rise, a plateau, then a long fall.
pub fn schedule(fraction: f64) -> f32 {
    ((fraction + 0.002) / 0.03).min((1.0 - fraction) / 0.8).clamp(0.01, 1.0) as f32
}

impl Optimiser {
    pub fn new(graph: &Graph) -> Self {
        // A layer that sees one pixel for each image gets a gradient of too low a rank to orthogonalise.
        let mut is_pooled = vec![false];
        for node in graph.nodes() {
            is_pooled.push(matches!(node.layer, Layer::GlobalAverage) || is_pooled[node.inputs[0]]);
        }
        let state = |(value, conv): (ValueId, &Conv)| {
            let is_output = graph.outputs.contains(&value);
            State {
                scales: channel_scales(conv, is_output),
                is_matrix: conv.groups == 1 && !is_output && !is_pooled[value],
                is_output,
                momentum: conv.parameters.zeros_like(),
                variance: conv.parameters.zeros_like(),
                steps: 0,
            }
        };
        Self { states: graph.convs().map(state).collect(), usual_norm: None }
    }

    /// Updates each convolution that has a gradient, at the share of the full rate that `rate` gives for its value.
    ///
    /// Changes nothing and returns `false` if the gradient is not finite.
    pub fn step(&mut self, graph: &mut Graph, gradients: &Gradients, rate: impl Fn(ValueId) -> f32 + Sync) -> bool {
        // The biases' gradients are sums of all the others' factors, so they show a spike or a NaN at a fraction of the cost.
        let slopes = gradients.0.iter().flatten().flat_map(|gradient| gradient.bias.values());
        let norm = slopes.map(|slope| slope * slope).sum::<f32>().sqrt();
        if !norm.is_finite() {
            return false;
        }
        let usual = self.usual_norm.get_or_insert(norm);
        let factor = if norm > MOST_GRADIENT * *usual && *usual > 0.0 { MOST_GRADIENT * *usual / norm } else { 1.0 };
        *usual += 0.1 * (norm * factor - *usual);
        let convs: Vec<_> = graph.convs_mut().zip(&mut self.states).collect();
        convs.into_par_iter().with_max_len(1).for_each(|((value, conv), state)| {
            if let Some(gradient) = &gradients.0[value] {
                state.update(&mut conv.parameters, gradient, factor, rate(value));
            }
        });
        true
    }
}

/// The root mean square of each output channel's weights.
fn channel_scales(conv: &Conv, is_output: bool) -> Tensor {
    let fan_in = conv.fan_in() as f32;
    let mut squares = vec![0.0; conv.outputs];
    for row in conv.parameters.weights.pixels() {
        for (sum, weight) in squares.iter_mut().zip(row) {
            *sum += weight * weight;
        }
    }
    Tensor::from_fn(Shape::new(1, 1, conv.outputs), |_, _, output| {
        (if is_output { 1.0 } else { squares[output] } / fan_in).sqrt()
    })
}

impl State {
    fn update(&mut self, parameters: &mut Parameters, gradient: &Parameters, factor: f32, rate: f32) {
        self.steps += 1;
        let correction = (1.0 - VARIANCE_DECAY.powi(self.steps)).sqrt() / (1.0 - MOMENTUM.powi(self.steps));
        let bias_step = adam(&gradient.bias, factor, &mut self.momentum.bias, &mut self.variance.bias);
        let bias_rate = rate * correction * BIAS_RATE;
        for (bias, step) in parameters.bias.data_mut().iter_mut().zip(bias_step.data()) {
            *bias -= bias_rate * step;
        }

        let (step, size) = if self.is_matrix {
            let Shape { channels, .. } = gradient.weights.shape();
            let to_unit_size = (gradient.weights.shape().pixels().max(channels) as f32).sqrt();
            (self.muon(&gradient.weights, factor), MATRIX_RATE * to_unit_size)
        } else {
            let own_rate = if self.is_output { OUTPUT_RATE } else { OTHER_RATE };
            let step = adam(&gradient.weights, factor, &mut self.momentum.weights, &mut self.variance.weights);
            (step, own_rate * correction)
        };
        let (kept, size, scales) = (1.0 - rate * WEIGHT_DECAY, rate * size, self.scales.data());
        for (weights, steps) in
            parameters.weights.data_mut().chunks_exact_mut(scales.len()).zip(step.data().chunks_exact(scales.len()))
        {
            for ((weight, step), scale) in weights.iter_mut().zip(steps).zip(scales) {
                *weight = *weight * kept - size * scale * step;
            }
        }
    }

    fn muon(&mut self, gradient: &Tensor, factor: f32) -> Tensor {
        let (mut ahead, scales) = (gradient.clone(), self.scales.data());
        let momenta = self.momentum.weights.data_mut().chunks_exact_mut(scales.len());
        for (slopes, momenta) in ahead.data_mut().chunks_exact_mut(scales.len()).zip(momenta) {
            for ((slope, momentum), scale) in slopes.iter_mut().zip(momenta).zip(scales) {
                *slope *= factor * scale;
                *momentum = flushed(MOMENTUM * *momentum + *slope);
                *slope += MOMENTUM * *momentum;
            }
        }
        orthogonalised(&ahead)
    }
}

/// Adam's direction, before its correction for the first steps.
fn adam(gradient: &Tensor, factor: f32, momentum: &mut Tensor, variance: &mut Tensor) -> Tensor {
    let mut step = gradient.clone();
    for ((slope, momentum), variance) in step.data_mut().iter_mut().zip(momentum.data_mut()).zip(variance.data_mut()) {
        *slope *= factor;
        *momentum = flushed(*momentum + (1.0 - MOMENTUM) * (*slope - *momentum));
        *variance = flushed(*variance + (1.0 - VARIANCE_DECAY) * (*slope * *slope - *variance));
        *slope = *momentum / (variance.sqrt() + 1e-6);
    }
    step
}

/// The averages of a dead channel would decay into subnormal numbers, which are very slow on some processors.
fn flushed(value: f32) -> f32 {
    if value.abs() < 1e-15 { 0.0 } else { value }
}
