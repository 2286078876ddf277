//! The transformer's layers and the least squares, against plain loops in `f64`.

use fastrand::Rng;
use lookonce::nn::least_squares::Gram;
use lookonce::nn::transformer::{LayerNorm, Linear, Nonlinearity, Precision, Sight, attend, map_windows, pooled};
use lookonce::nn::{Shape, Tensor};

use super::reference::random_tensor;

fn random(len: usize, size: f32, random: &mut Rng) -> Vec<f32> {
    (0..len).map(|_| (random.f32() * 2.0 - 1.0) * size).collect()
}

fn dot(left: &[f32], right: &[f32]) -> f64 {
    left.iter().zip(right).map(|(&a, &b)| f64::from(a) * f64::from(b)).sum()
}

fn assert_within(actual: f32, expected: f64, tolerance: f64) {
    assert!((f64::from(actual) - expected).abs() < tolerance, "{actual} for {expected}");
}

/// How far off a product in 8 bits may be: several times what is usual for values of these sizes.
fn rounding(left: &[f32], right: &[f32]) -> f64 {
    0.07 * (dot(left, left) * dot(right, right) / left.len() as f64).sqrt()
}

/// By integrating the normal density.
fn gelu(x: f64) -> f64 {
    let step = x / 400.0;
    let area: f64 = (0..400).map(|index| (-((f64::from(index) + 0.5) * step).powi(2) / 2.0).exp() * step).sum();
    x * (0.5 + area / std::f64::consts::TAU.sqrt())
}

#[test]
fn dense_layers_match_the_reference() {
    check_dense_layers(Precision::Floats);
    check_dense_layers(Precision::Rounded);
}

fn check_dense_layers(precision: Precision) {
    let mut rng = Rng::with_seed(1);
    let kinds = [Nonlinearity::None, Nonlinearity::Relu, Nonlinearity::Gelu, Nonlinearity::QuickGelu];
    for ((tokens, inputs, outputs), kind) in [(1, 5, 1), (131, 70, 37), (50, 24, 96), (7, 1600, 50)]
        .into_iter()
        .flat_map(|sizes| kinds.map(|kind| (sizes, kind)))
    {
        let (weights, bias) =
            (random(inputs * outputs, 6.0 / (inputs as f32).sqrt(), &mut rng), random(outputs, 1.0, &mut rng));
        let (input, layer) =
            (random_tensor(Shape::new(1, tokens, inputs), &mut rng), Linear::new(&weights, &bias, kind, precision));
        let (output, before) = (layer.apply(&input), random_tensor(Shape::new(1, tokens, outputs), &mut rng));
        let mut added = before.clone();
        if kind == Nonlinearity::None {
            layer.add_to(&input, &mut added);
        }
        for (token, channel) in (0..tokens).flat_map(|token| (0..outputs).map(move |channel| (token, channel))) {
            let (left, right) = (input.pixel(0, token), &weights[channel * inputs..][..inputs]);
            let sum = dot(left, right) + f64::from(bias[channel]);
            let tolerance = if precision == Precision::Floats { 2e-4 } else { rounding(left, right) };
            let expected = match kind {
                Nonlinearity::None => {
                    assert_within(added.pixel(0, token)[channel] - before.pixel(0, token)[channel], sum, tolerance);
                    sum
                }
                Nonlinearity::Relu => sum.max(0.0),
                Nonlinearity::Gelu => gelu(sum),
                Nonlinearity::QuickGelu => sum / (1.0 + (-1.702 * sum).exp()),
            };
            assert_within(output.pixel(0, token)[channel], expected, tolerance);
        }
    }
}

#[test]
fn windows_are_pooled_and_put_back_in_their_places() {
    let image = random_tensor(Shape::new(20, 44, 16), &mut Rng::with_seed(5));
    for side in [2, 6, 14, 64] {
        let halved = map_windows(&image, side, Shape::new(10, 22, 16), |windows, columns| {
            assert!([side, 44 % side].contains(&columns) && windows.shape().width <= side * columns);
            pooled(&windows, columns)
        });
        let greatest = |y: usize, x: usize, channel: usize| {
            (0..4).map(|at| image.pixel(2 * y + at / 2, 2 * x + at % 2)[channel]).fold(f32::MIN, f32::max)
        };
        assert!(halved.values().eq(Tensor::from_fn(halved.shape(), greatest).values()), "{side}");
    }
}

#[test]
fn layer_norm_matches_the_reference_far_from_zero() {
    let mut rng = Rng::with_seed(2);
    let norm = LayerNorm { scale: random(48, 2.0, &mut rng), shift: random(48, 1.0, &mut rng), epsilon: 0.01 };
    let input = Tensor::from_fn(Shape::new(2, 70, 48), |_, token, _| token as f32 + rng.f32());
    for (token, output) in input.pixels().zip(norm.apply(&input).pixels()) {
        let mean = dot(token, &[1.0; 48]) / 48.0;
        let deviation = (dot(token, token) / 48.0 - mean * mean + 0.01).sqrt();
        for (channel, &actual) in output.iter().enumerate() {
            assert_within(
                actual,
                (f64::from(token[channel]) - mean) / deviation * f64::from(norm.scale[channel])
                    + f64::from(norm.shift[channel]),
                2e-4,
            );
        }
    }
}

#[test]
fn attention_matches_the_reference() {
    check_attention(Precision::Floats);
    check_attention(Precision::Rounded);
}

fn check_attention(precision: Precision) {
    let mut rng = Rng::with_seed(3);
    let cases = [
        (1, 1, 1, 1, 16, Sight::All),
        (2, 53, 29, 3, 32, Sight::All),
        (3, 26, 26, 2, 64, Sight::Backwards),
        (1, 80, 1300, 1, 96, Sight::All),
        (1, 660, 660, 1, 16, Sight::Backwards),
        (2, 9, 40, 2, 16, Sight::Padded(156)),
    ];
    for (rows, asking, asked, heads, width, sight) in cases {
        // Large keys make scores whose powers would overflow.
        let [queries, keys, values] =
            [(asking, 1.0), (asked, (200.0 / asked as f32).max(4.0)), (asked, 1.0)].map(|(tokens, size)| {
                Tensor::from_fn(Shape::new(rows, tokens, heads * width), |_, _, _| (rng.f32() * 2.0 - 1.0) * size)
            });
        let mut squares = [0.0; 2];
        let output = attend([&queries, &keys, &values], heads, sight, precision);
        for (row, token, head) in
            (0..rows * asking * heads).map(|at| (at / heads / asking, at / heads % asking, at % heads))
        {
            let part = |tensor: &Tensor, token: usize| tensor.pixel(row, token)[head * width..][..width].to_vec();
            let seen = 0..if sight == Sight::Backwards { token + 1 } else { asked };
            let blanks = if let Sight::Padded(blanks) = sight { blanks as f64 } else { 0.0 };
            let powers: Vec<_> = seen
                .map(|other| (dot(&part(&queries, token), &part(&keys, other)) / (width as f64).sqrt()).exp())
                .collect();
            for (channel, actual) in part(&output, token).into_iter().enumerate() {
                let sum: f64 = powers
                    .iter()
                    .enumerate()
                    .map(|(other, power)| power * f64::from(part(&values, other)[channel]))
                    .sum();
                let expected = sum / (blanks + powers.iter().sum::<f64>());
                assert_within(actual, expected, if precision == Precision::Floats { 2e-4 } else { 0.1 });
                squares = [squares[0] + (f64::from(actual) - expected).powi(2), squares[1] + expected.powi(2)];
            }
        }
        assert!((squares[0] / squares[1]).sqrt() < 0.04, "{squares:?} for {asked} keys");
    }
}

#[test]
fn ridge_regression_ends_where_its_gradient_is_zero() {
    let mut rng = Rng::with_seed(4);
    for (rows, width) in [(0, 3), (5, 20), (300, 203)] {
        let samples: Vec<_> = (0..rows).map(|_| (random(width, 1.0, &mut rng), rng.f32(), 0.1 + rng.f32())).collect();
        let (mut gram, mut half, mut moments) = (Gram::new(width), Gram::new(width), vec![0.0; width]);
        for (index, (row, target, weight)) in samples.iter().enumerate() {
            if index % 2 == 0 {
                gram.add(row, *weight)
            } else {
                half.add(row, weight / 2.0)
            }
            for (moment, value) in moments.iter_mut().zip(row) {
                *moment += weight * target * value;
            }
        }
        gram.add_all(&mut half, 2.0);
        let (spreads, guess) =
            (Vec::from_iter((0..width).map(|column| (column % 4) as f32 / 3.0)), random(width / 2 + 1, 1.0, &mut rng));
        let weights = gram.with_spreads(spreads.clone()).solve(&moments, &guess);
        for (column, (&weight, &spread)) in weights.iter().zip(&spreads).enumerate() {
            let misfit = |(row, target, weight): &(Vec<f32>, f32, f32)| {
                f64::from(weight * row[column]) * (dot(row, &weights) - f64::from(*target))
            };
            let pull = f64::from((weight - guess.get(column).unwrap_or(&0.0)) / (spread * spread));
            let gradient = if spread == 0.0 { weight.into() } else { samples.iter().map(misfit).sum::<f64>() + pull };
            assert!(gradient.abs() < 2e-3, "{gradient} in column {column} of {width}");
        }
    }
}
