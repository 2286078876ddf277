//! The backward passes against finite differences of the plain forward ones.

use lookonce::nn::{Activation, Differentiable, Gradients, Graph, Layer, Shape, Tensor, Window};

use super::reference::{self, ACTIVATIONS, Builder, random_tensor};

fn assert_gradients_match(Builder { graph, mut random }: Builder, height: usize, width: usize) {
    let input = random_tensor(Shape::new(height, width, graph.channels(0)), &mut random);
    let differentiable = Differentiable::new(&graph, Graph::INPUT);
    let tape = differentiable.forward(input.clone());
    // The loss is a random weighted sum of the outputs, so its gradient is those weights.
    let weights: Vec<Tensor> = tape.outputs().iter().map(|output| random_tensor(output.shape(), &mut random)).collect();
    let loss = |graph: &Graph| -> f64 {
        let values = reference::run(graph, &input).into_iter().flat_map(|output| output.values);
        values.zip(weights.iter().flat_map(Tensor::values)).map(|(value, weight)| value * f64::from(weight)).sum()
    };
    let mut gradients = Gradients::new(&graph);
    differentiable.backward(tape, weights.clone(), &mut gradients);

    for (value, _) in graph.convs() {
        let gradient = gradients.0[value].as_ref().unwrap();
        for is_bias in [false, false, false, true] {
            let tensor = if is_bias { &gradient.bias } else { &gradient.weights };
            let Shape { height, width, channels } = tensor.shape();
            let (y, x, channel) = (random.usize(..height), random.usize(..width), random.usize(..channels));
            let [below, above] = [-1e-6, 1e-6].map(|step: f32| {
                let mut nudged = graph.clone();
                let parameters = &mut nudged.conv_mut(value).unwrap().parameters;
                let slot =
                    &mut if is_bias { &mut parameters.bias } else { &mut parameters.weights }.pixel_mut(y, x)[channel];
                *slot += step;
                (f64::from(*slot), loss(&nudged))
            });
            let expected = (above.1 - below.1) / (above.0 - below.0);
            let (actual, scale) =
                (tensor.pixel(y, x)[channel], tensor.values().fold(1e-3, |most, v| v.abs().max(most)));
            assert!(
                (f64::from(actual) - expected).abs() < 2e-3 * f64::from(scale),
                "layer {value}: {actual} for {expected}"
            );
        }
    }
}

#[test]
fn every_layer_passes_gradients_back() {
    assert_gradients_match(Builder::of_every_layer(1), 8, 6);
}

#[test]
fn every_activation_has_its_slope() {
    for (seed, activation) in (0..).zip(ACTIVATIONS) {
        let mut builder = Builder::new(4, seed);
        let fused = builder.conv(0, Window::valid(1), 5, 1, activation);
        let plain = builder.conv(fused, Window::valid(1), 5, 1, Activation::Identity);
        builder.push(Layer::Activation(activation), &[plain]);
        assert_gradients_match(builder, 6, 6);
    }
}

#[test]
fn strided_dilated_and_grouped_convolutions_pass_gradients_back() {
    let uneven =
        Window { size: [2, 3], stride: [2, 3], dilation: [2, 1], padding_before: [0, 2], padding_after: [1, 0] };
    for (seed, window) in
        (0..).zip([uneven, Window::same(5).with_stride(2), Window::valid(1).with_stride(2), Window::valid(3)])
    {
        for groups in [1, 2, 6] {
            let mut builder = Builder::new(2, seed);
            let first = builder.conv(0, Window::valid(1), 6, 1, Activation::Identity);
            builder.conv(first, window, 6, groups, Activation::Identity);
            assert_gradients_match(builder, 8, 9);
        }
    }
}

#[test]
fn frozen_layers_get_no_gradient() {
    let Builder { graph, mut random } = Builder::of_every_layer(2);
    let differentiable = Differentiable::new(&graph, 3);
    let tape = differentiable.forward(random_tensor(Shape::new(4, 4, 3), &mut random));
    let (of_outputs, mut gradients) = (tape.outputs().into_iter().cloned().collect(), Gradients::new(&graph));
    differentiable.backward(tape, of_outputs, &mut gradients);
    assert!(graph.convs().all(|(value, _)| gradients.0[value].is_some() == (value > 3)));
}

/// Odd counts of channels and pixels, and more pixels than are rounded at a time.
#[test]
fn rounding_to_bfloat16_changes_outputs_and_gradients_by_under_a_hundredth() {
    let mut builder = Builder::new(3, 4);
    let first = builder.conv(0, Window::valid(1), 37, 1, Activation::Tanh);
    let wide = builder.conv(first, Window::valid(1), 90, 1, Activation::Silu);
    let narrow = builder.conv(wide, Window::valid(1), 37, 1, Activation::Identity);
    let beside = builder.conv(first, Window::valid(1), 37, 1, Activation::Identity);
    builder.push(Layer::Add, &[narrow, beside]);
    let Builder { graph, mut random } = builder;
    for (height, width) in [(1, 1), (23, 25)] {
        let [input, slopes] = [3, 37].map(|channels| random_tensor(Shape::new(height, width, channels), &mut random));
        let [exact, rounded] = [Differentiable::new, Differentiable::rounded].map(|prepare| {
            let (network, mut gradients) = (prepare(&graph, Graph::INPUT), Gradients::new(&graph));
            let tape = network.forward(input.clone());
            let mut all = vec![tape.outputs()[0].clone()];
            network.backward(tape, vec![slopes.clone()], &mut gradients);
            all.extend(gradients.0.into_iter().flatten().flat_map(|gradient| [gradient.weights, gradient.bias]));
            all
        });
        assert_eq!(rounded.len(), 9);
        for (exact, rounded) in exact.iter().zip(&rounded) {
            let error: f32 = exact.values().zip(rounded.values()).map(|(a, b)| (a - b).powi(2)).sum();
            assert!(error < 1e-4 * exact.values().map(|value| value * value).sum::<f32>(), "{error}");
        }
    }
}
