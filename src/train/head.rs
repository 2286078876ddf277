//! The new layers between a backbone's features and the grids, and their first weights.

use rayon::prelude::*;

use super::Plan;
use crate::Result;
use crate::detect::model::{Model, SlotLayout};
use crate::nn::{Activation, Conv, Graph, Layer, Network, Tensor, ValueId, Window};

/// The pyramid's channels; half as many on a backbone that has no more itself.
const WIDTH: usize = 128;
/// Objects are rare, so every slot starts out at a p_c of about 0.003.
const FIRST_OBJECTNESS: f32 = -5.8;

struct Builder<'a> {
    graph: &'a mut Graph,
    width: usize,
    random: &'a mut fastrand::Rng,
}

/// Builds a feature pyramid on a backbone's outputs and makes the grids the graph's outputs.
pub fn attach(graph: &mut Graph, plan: &Plan, layout: SlotLayout, random: &mut fastrand::Rng) -> Result<()> {
    let features = std::mem::take(&mut graph.outputs);
    let width = if graph.channels(features[2]) > WIDTH { WIDTH } else { WIDTH / 2 };
    let mut builder = Builder { graph, width, random };
    let strides: Vec<usize> = plan.strides().collect();
    let mut levels: Vec<(usize, ValueId)> = Vec::new();
    for (stride, feature) in
        [8, 16, 32].into_iter().zip(features).rev().filter(|(stride, _)| *stride >= strides[0].min(32))
    {
        let mut value = builder.conv(feature, Window::valid(1), 1, Activation::Identity)?;
        if let Some(&(_, coarser)) = levels.last() {
            let enlarged = builder.graph.push(Layer::Upsample(2), &[coarser])?;
            value = builder.graph.push(Layer::Add, &[value, enlarged])?;
        }
        levels.push((stride, builder.block(value)?));
    }
    let (mut stride, mut value) = levels[0];
    while strides.iter().any(|&wanted| wanted > stride) {
        let reduced = builder.conv(value, Window::same(3).with_stride(2), 1, Activation::Identity)?;
        (stride, value) = (stride * 2, builder.block(reduced)?);
        levels.push((stride, value));
    }
    levels.sort_unstable();
    for ((_, value), grid) in levels.into_iter().filter(|(stride, _)| strides.contains(stride)).zip(&plan.grids) {
        let value = builder.block(value)?;
        builder.output(value, grid.anchors.len(), layout)?;
    }
    Ok(())
}

impl Builder<'_> {
    fn conv(&mut self, input: ValueId, window: Window, groups: usize, activation: Activation) -> Result<ValueId> {
        let conv = Conv::random(window, self.graph.channels(input), self.width, groups, activation, self.random);
        self.graph.push(conv, &[input])
    }

    fn block(&mut self, input: ValueId) -> Result<ValueId> {
        let spatial = self.conv(input, Window::same(5), self.width, Activation::HardSwish)?;
        let mixed = self.conv(spatial, Window::valid(1), 1, Activation::HardSwish)?;
        self.graph.push(Layer::Add, &[mixed, input])
    }

    fn output(&mut self, input: ValueId, anchors: usize, layout: SlotLayout) -> Result<()> {
        let outputs = anchors * layout.entries();
        let mut conv = Conv::random(Window::valid(1), self.width, outputs, 1, Activation::Identity, self.random);
        conv.parameters = conv.parameters.zeros_like();
        for slot in conv.parameters.bias.pixel_mut(0, 0).chunks_exact_mut(layout.entries()) {
            slot[SlotLayout::OBJECTNESS] = FIRST_OBJECTNESS;
        }
        let output = self.graph.push(conv, &[input])?;
        self.graph.outputs.push(output);
        Ok(())
    }
}

/// Scales and shifts each hidden convolution after the value `last_kept` so that, on these inputs, its sums have mean 0
/// and deviation 1. That is the start that a batch norm would give, at no cost in each step.
pub fn standardise(graph: &mut Graph, last_kept: ValueId, inputs: &[Tensor]) {
    let hidden =
        graph.convs().map(|(value, _)| value).filter(|value| *value > last_kept && !graph.outputs.contains(value));
    for value in hidden.collect::<Vec<_>>() {
        let mut probe = graph.clone();
        probe.outputs = vec![value];
        if let Some(conv) = probe.conv_mut(value) {
            conv.activation = Activation::Identity;
        }
        let network = Network::new(&probe);
        let sums: Vec<Tensor> =
            inputs.par_iter().map(|input| network.run_batch(vec![input.clone()]).remove(0).remove(0)).collect();
        let (channels, pixels) =
            (graph.channels(value), sums.iter().map(|sum| sum.shape().pixels()).sum::<usize>() as f32);
        let (mut mean, mut variance) = (vec![0.0; channels], vec![0.0; channels]);
        for pixel in sums.iter().flat_map(Tensor::pixels) {
            for (mean, sum) in mean.iter_mut().zip(pixel) {
                *mean += sum / pixels;
            }
        }
        for pixel in sums.iter().flat_map(Tensor::pixels) {
            for ((variance, sum), mean) in variance.iter_mut().zip(pixel).zip(&mean) {
                *variance += (sum - mean) * (sum - mean) / pixels;
            }
        }
        if let Some(conv) = graph.conv_mut(value) {
            conv.fold_batch_norm([&vec![1.0; channels], &vec![0.0; channels], &mean, &variance], 0.01);
        }
    }
}

/// Takes over the weights of an earlier model's layers for as long as the two are built alike, and returns the last
/// value taken over. The outputs of a model with other classes are left out.
pub fn inherit(model: &mut Model, earlier: &Model) -> ValueId {
    let has_same_classes = model.info.classes.iter().map(|c| &c.name).eq(earlier.info.classes.iter().map(|c| &c.name));
    let mut last = Graph::INPUT;
    for (value, old) in (1..=model.graph.nodes().len()).zip(earlier.graph.nodes()) {
        let (new, is_output) = (&model.graph.nodes()[value - 1], model.graph.outputs.contains(&value));
        let is_same_shape = model.graph.channels(value) == earlier.graph.channels(value);
        let is_same_kind = match (&new.layer, &old.layer) {
            (Layer::Conv(new), Layer::Conv(old)) => {
                (new.window, new.groups, new.activation) == (old.window, old.groups, old.activation)
            }
            (new, old) => new.name() == old.name(),
        };
        if !is_same_kind || new.inputs != old.inputs || !(is_same_shape || is_output) {
            break;
        }
        if let (Some(new), Layer::Conv(old)) = (model.graph.conv_mut(value), &old.layer)
            && is_same_shape
            && (has_same_classes || !is_output)
        {
            new.parameters = old.parameters.clone();
        }
        last = value;
    }
    last
}
