//! The landmark stage's layers.

use fastrand::Rng;

use crate::Result;
use crate::detect::model::Votes;
use crate::nn::{Activation, Conv, Graph, Layer, ValueId, Window};

const WIDTH: usize = 64;
/// At each of the two strides.
const BLOCKS: usize = 2;

/// Builds on a backbone's features at strides 8 and 16, and returns the last value that is the backbone's too.
///
/// Its later layers would see a crop as a few cells, and are dropped.
pub fn build(mut graph: Graph, landmarks: usize, random: &mut Rng) -> Result<(Graph, ValueId)> {
    let (fine, coarse) = (graph.outputs[0], graph.outputs[1]);
    while graph.nodes().len() > coarse {
        graph.pop();
    }
    let mut conv = |graph: &mut Graph, input: ValueId, size, activation| {
        let groups = if size > 1 { WIDTH } else { 1 };
        graph.push(Conv::random(Window::same(size), graph.channels(input), WIDTH, groups, activation, random), &[input])
    };
    let mut levels: Vec<ValueId> = Vec::new();
    for features in [coarse, fine] {
        let mut value = conv(&mut graph, features, 1, Activation::Identity)?;
        if let Some(&coarser) = levels.last() {
            let enlarged = graph.push(Layer::Upsample(2), &[coarser])?;
            value = graph.push(Layer::Add, &[value, enlarged])?;
        }
        for _ in 0..BLOCKS {
            let spatial = conv(&mut graph, value, 5, Activation::HardSwish)?;
            let mixed = conv(&mut graph, spatial, 1, Activation::HardSwish)?;
            value = graph.push(Layer::Add, &[mixed, value])?;
        }
        levels.push(value);
    }
    let mut votes = Conv::random(Window::valid(1), WIDTH, Votes::PARTS * landmarks, 1, Activation::Identity, random);
    votes.parameters = votes.parameters.zeros_like();
    graph.outputs = vec![graph.push(votes, &[levels[1]])?];
    Ok((graph, coarse))
}
