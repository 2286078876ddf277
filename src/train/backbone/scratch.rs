//! A network small and shallow enough to learn from nothing in a minute.

use crate::Result;
use crate::nn::{Activation, Conv, Graph, Layer, Window};

/// The channels at strides 2, 4, 8, 16 and 32.
const WIDTHS: [usize; 5] = [16, 32, 48, 80, 112];

pub fn build(random: &mut fastrand::Rng) -> Result<Graph> {
    let (mut graph, mut value) = (Graph::new(3), Graph::INPUT);
    for (stage, width) in WIDTHS.into_iter().enumerate() {
        let mut conv = |inputs, stride| {
            Conv::random(Window::same(3).with_stride(stride), inputs, width, 1, Activation::Relu, random)
        };
        value = graph.push(conv(graph.channels(value), 2), &[value])?;
        if stage >= 2 {
            let refined = graph.push(conv(width, 1), &[value])?;
            value = graph.push(Layer::Add, &[refined, value])?;
            graph.outputs.push(value);
        }
    }
    Ok(graph)
}
