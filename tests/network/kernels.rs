use lookonce::nn::{Activation, Differentiable, Graph, Layer, Network, Shape, Tensor, Window, orthogonalised};

use super::reference::{self, ACTIVATIONS, Builder, random_tensor};

/// Checks one image at a time, a batch, and the trainer's forward pass.
fn assert_matches_reference(mut builder: Builder, height: usize, width: usize, images: usize) {
    let (graph, shape) = (&builder.graph, Shape::new(height, width, builder.graph.channels(0)));
    let inputs: Vec<Tensor> = (0..images).map(|_| random_tensor(shape, &mut builder.random)).collect();
    let network = Network::new(graph);
    for (input, batched) in inputs.iter().zip(network.run_batch(inputs.clone())) {
        let dense =
            Tensor::interleaved(shape, |to| to.iter_mut().zip(input.values()).for_each(|(to, from)| *to = from));
        let taped =
            Differentiable::new(graph, Graph::INPUT).forward(dense.clone()).outputs().into_iter().cloned().collect();
        let expected = reference::run(graph, input);
        for actual in [batched, network.run(dense), taped] {
            assert_eq!(actual.len(), expected.len());
            for (actual, expected) in actual.iter().zip(&expected) {
                assert_eq!(actual.shape(), expected.shape);
                for (actual, expected) in actual.values().zip(&expected.values) {
                    let layers: Vec<_> =
                        graph.convs().map(|(_, c)| (c.window, c.inputs, c.outputs, c.groups)).collect();
                    let error = (f64::from(actual) - expected).abs() / expected.abs().max(1.0);
                    assert!(error < 1e-3, "{actual} for {expected} on {shape} with {layers:?}");
                }
            }
        }
    }
}

#[test]
fn random_convolutions_match_the_reference() {
    let mut random = fastrand::Rng::with_seed(1);
    for seed in 0..60 {
        let mut pair = |range: std::ops::RangeInclusive<usize>| [random.usize(range.clone()), random.usize(range)];
        let window = Window {
            size: pair(1..=4),
            stride: pair(1..=3),
            dilation: pair(1..=2),
            padding_before: pair(0..=3),
            padding_after: pair(0..=3),
        };
        let (groups, inputs, outputs) = match seed % 4 {
            0 => (random.usize(2..40), 1, 1),
            1 => (random.usize(2..7), random.usize(1..5), [3, 4, 8, 16][random.usize(..4)]),
            _ => (1, random.usize(1..20), random.usize(1..120)),
        };
        let mut builder = Builder::new(groups * inputs, seed);
        builder.conv(0, window, groups * outputs, groups, ACTIVATIONS[seed as usize % ACTIVATIONS.len()]);
        assert_matches_reference(builder, random.usize(7..14), random.usize(7..14), 1);
    }
}

#[test]
fn winograd_matches_the_reference_at_every_edge_and_batch() {
    for (seed, (height, width, images)) in (0..).zip([(1, 1, 2), (4, 8, 1), (5, 7, 3), (13, 13, 4), (23, 18, 1)]) {
        for is_pooled in [false, height > 1] {
            let mut builder = Builder::new(17, seed);
            let conv = builder.conv(0, Window::same(3), 20, 1, Activation::Leaky(0.1));
            if is_pooled {
                builder.push(Layer::MaxPool(Window::valid(2).with_stride(2)), &[conv]);
            }
            assert_matches_reference(builder, height, width, images);
        }
    }
}

#[test]
fn strided_winograd_matches_the_reference_for_every_window() {
    let mut random = fastrand::Rng::with_seed(2);
    for seed in 0..36 {
        let size = 3 + seed as usize % 6;
        let mut padding = || [random.usize(..=size / 2 + 1), random.usize(..=size / 2 + 1)];
        let window = Window { padding_before: padding(), padding_after: padding(), ..Window::valid(size) };
        let mut builder = Builder::new([26, 12, 5, 3, 3, 3][size - 3], seed);
        let conv = builder.conv(0, window.with_stride(2), 39 + 30 * usize::from(size < 6), 1, Activation::Relu);
        if seed % 5 == 0 {
            builder.push(Layer::MaxPool(Window::valid(2).with_stride(2)), &[conv]);
        }
        assert_matches_reference(builder, size + random.usize(2..12), size + random.usize(2..12), 1);
    }
    let mut builder = Builder::new(112, 0);
    builder.conv(0, Window::same(3).with_stride(2), 128, 1, Activation::Relu);
    assert_matches_reference(builder, 5, 6, 5);
}

#[test]
fn sliding_depthwise_windows_match_the_reference() {
    for (seed, (size, stride, width)) in (0..).zip([(3, 1, 7), (3, 2, 17), (5, 1, 15), (5, 2, 28), (5, 1, 6)]) {
        let mut builder = Builder::new(21, seed);
        let conv = builder.conv(0, Window::same(size).with_stride(stride), 21, 21, ACTIVATIONS[seed as usize]);
        if stride == 1 {
            builder.push(Layer::Add, &[conv, 0]);
        }
        assert_matches_reference(builder, 5, width, 1);
    }
}

#[test]
fn images_that_share_large_weights_do_not_leak_into_each_other() {
    for is_pooled in [false, true] {
        let mut builder = Builder::new(176, 2);
        let conv = builder.conv(0, Window::same(3), 176, 1, Activation::Relu);
        if is_pooled {
            builder.push(Layer::MaxPool(Window::valid(2).with_stride(2)), &[conv]);
        }
        assert_matches_reference(builder, 5, 4 + usize::from(!is_pooled), 5);
    }
}

#[test]
fn only_networks_with_large_weights_ask_for_batches() {
    let best_batch = |channels: usize| {
        let mut builder = Builder::new(channels, 0);
        builder.conv(0, Window::same(3), channels, 1, Activation::Relu);
        Network::new(&builder.graph).best_batch()
    };
    assert_eq!([best_batch(176), best_batch(512)], [1, 8]);
}

#[test]
fn fused_networks_match_the_reference() {
    assert_matches_reference(Builder::of_every_layer(3), 12, 10, 2);
}

#[test]
fn fused_blocks_match_the_reference_across_many_bands() {
    let mut builder = Builder::new(3, 4);
    let stem = builder.conv(0, Window::same(3), 8, 1, Activation::Relu);
    let stem = builder.push(Layer::MaxPool(Window::valid(2).with_stride(2)), &[stem]);
    let wide = builder.conv(stem, Window::valid(1), 72, 1, Activation::Sigmoid);
    let wide = builder.conv(wide, Window::same(3).with_stride(2), 72, 72, Activation::Relu);
    builder.conv(wide, Window::valid(1), 24, 1, Activation::Identity);
    assert_matches_reference(builder, 151, 243, 1);
}

#[test]
fn a_stem_fused_onto_its_depthwise_convolution_matches_the_reference() {
    for (seed, stride) in [(0, 1), (1, 2)] {
        let mut builder = Builder::new(3, seed);
        let stem = builder.conv(0, Window::same(3).with_stride(2), 16, 1, Activation::HardSwish);
        builder.conv(stem, Window::same(3).with_stride(stride), 16, 16, Activation::Relu);
        assert_matches_reference(builder, 181, 214, 1);
    }
}

#[test]
fn poolings_match_the_reference() {
    let darknet = |size: usize| Window { padding_before: [(size - 1) / 2; 2], ..Window::same(size) };
    for window in [darknet(2), darknet(2).with_stride(2), darknet(9), Window::same(3).with_stride(2), Window::valid(3)]
    {
        let mut builder = Builder::new(5, 5);
        builder.push(Layer::MaxPool(window), &[0]);
        assert_matches_reference(builder, 7, 10, 1);
    }
}

#[test]
fn poolings_fused_onto_each_kind_of_convolution_match_the_reference() {
    let pools = [Window::same(3).with_stride(2), Window::valid(2).with_stride(2), Window::valid(2).with_stride(3)];
    let convs = [(3, Window::same(7).with_stride(2), 61), (17, Window::same(3), 35), (2, Window::valid(3), 45)];
    for (seed, (inputs, window, side)) in (0..).zip(convs) {
        for (pool, activation) in pools.into_iter().zip([Activation::Relu, Activation::Silu, Activation::Identity]) {
            let mut builder = Builder::new(inputs, seed);
            let conv = builder.conv(0, window, 112, 1, activation);
            builder.push(Layer::MaxPool(pool), &[conv]);
            assert_matches_reference(builder, side, side + 7, 1);
        }
    }
}

#[test]
fn random_chains_match_the_reference() {
    for seed in 0..12 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (size, stride) = [(3, 1), (3, 2), (5, 1), (5, 2), (6, 2), (7, 2)][seed as usize % 6];
        let inputs = if size > 5 { random.usize(1..5) } else { random.usize(8..48) };
        let (outputs, groups) = if random.u8(..3) == 0 { (inputs, inputs) } else { (random.usize(16..200), 1) };
        let mut builder = Builder::new(inputs, seed);
        let activation = random.choice(ACTIVATIONS).unwrap();
        let conv = builder.conv(0, Window::same(size).with_stride(stride), outputs, groups, activation);
        let pool = random.choice([Window::valid(2), Window::same(3), Window::valid(1)]).unwrap();
        builder.push(Layer::MaxPool(pool.with_stride(random.usize(1..=2))), &[conv]);
        assert_matches_reference(builder, random.usize(4..50), random.usize(4..50), random.usize(1..3));
    }
}

#[test]
fn activations_hold_far_from_zero() {
    let input = Tensor::from_fn(Shape::new(1, 1, 400), |_, _, channel| (channel as f32 - 200.0).powi(3) / 4e4);
    for activation in ACTIVATIONS {
        let mut builder = Builder::new(400, 0);
        builder.push(Layer::Activation(activation), &[0]);
        let (actual, expected) =
            (Network::new(&builder.graph).run(input.clone()), reference::run(&builder.graph, &input));
        for (actual, expected) in actual[0].values().zip(&expected[0].values) {
            assert!((f64::from(actual) - expected).abs() < 2e-5, "{activation:?}: {actual} for {expected}");
        }
    }
}

#[test]
fn orthogonalising_evens_out_the_singular_values() {
    for shape in [Shape::new(3, 20, 7), Shape::new(1, 7, 60)] {
        let mut matrix = random_tensor(shape, &mut fastrand::Rng::with_seed(6));
        matrix.pixel_mut(0, 0)[0] = 100.0;
        let result = orthogonalised(&matrix);
        let energy: f32 = result.values().map(|value| value * value).sum();
        assert!((7.0 * 0.45..7.0 * 1.45).contains(&energy), "{energy}");
        assert!((0.6..1.25).contains(&result.pixel(0, 0)[0]));
    }
}

#[test]
fn graphs_refuse_what_they_cannot_run() {
    let mut builder = Builder::new(3, 0);
    let small = builder.conv(0, Window::valid(5), 4, 1, Activation::Relu);
    assert!(builder.graph.push(Layer::Add, &[0, small]).is_err());
    assert!(builder.graph.push(Layer::Add, &[small, 9]).is_err());
    assert!(builder.graph.shapes(4, 9).unwrap_err().to_string().contains("4×9×3"));
    assert!(builder.graph.shapes(1 << 20, 1 << 20).is_err());
}

/// The instruction set is chosen once in a process, so the narrower ones need processes of their own.
#[test]
fn narrower_instruction_sets_pass_too() {
    for level in ["avx2", "portable"] {
        let mut tests = std::process::Command::new(std::env::current_exe().unwrap());
        tests.args(["network::", "--skip", "narrower"]).env("LOOKONCE_SIMD", level);
        let output = tests.output().unwrap();
        let report = String::from_utf8_lossy(&output.stdout);
        assert!(output.status.success() && report.contains("winograd"), "{level}: {report}");
    }
}
