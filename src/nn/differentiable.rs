//! The forward and backward passes of training. Each runs one image on one thread, which keeps it in cache.

use std::borrow::Cow;

use rayon::prelude::*;

use super::kernels::Merge;
use super::layers::{Chain, PreparedConv, Purpose};
use super::{Activation, Graph, Layer, Node, Parameters, Tensor, ValueId};

/// A graph with its present weights packed for both passes. Make a new one after each update.
pub struct Differentiable<'a> {
    graph: &'a Graph,
    frozen: ValueId,
    /// For each node that is a convolution.
    passes: Vec<Option<Passes>>,
}

struct Passes {
    forward: Chain,
    /// Whether `forward` stops short of the activation, whose input the backward pass needs.
    keeps_sums: bool,
    /// Absent where no gradient is needed further back.
    backward: Option<Chain>,
}

/// What a forward pass leaves for the backward one.
pub struct Tape {
    values: Vec<Tensor>,
    sums: Vec<Option<Tensor>>,
    outputs: Vec<ValueId>,
}

impl Tape {
    /// The graph's outputs.
    pub fn outputs(&self) -> Vec<&Tensor> {
        self.outputs.iter().map(|&output| &self.values[output]).collect()
    }
}

/// The gradient of each convolution, summed over images. Indexed by the value that the convolution yields.
pub struct Gradients(pub Vec<Option<Parameters>>);

impl Gradients {
    pub fn new(graph: &Graph) -> Self {
        Self(vec![None; graph.nodes().len() + 1])
    }

    pub fn add(&mut self, other: Self) {
        for (sum, addend) in self.0.iter_mut().zip(other.0) {
            match (sum.as_mut(), addend) {
                (Some(sum), Some(addend)) => {
                    sum.weights.add(&addend.weights);
                    sum.bias.add(&addend.bias);
                }
                (None, addend) => *sum = addend,
                (_, None) => {}
            }
        }
    }
}

impl<'a> Differentiable<'a> {
    /// Layers up to and including the value `frozen` get no gradient; [`Graph::INPUT`] trains them all.
    pub fn new(graph: &'a Graph, frozen: ValueId) -> Self {
        let prepare = |(index, node): (usize, &Node)| {
            let Layer::Conv(conv) = &node.layer else { return None };
            let mut forward = Chain::from(PreparedConv::new(conv, Purpose::Training));
            let keeps_sums = index >= frozen && !conv.activation.is_rectifier();
            if keeps_sums {
                forward.main.activation = Activation::Identity;
            }
            let backward = (node.inputs[0] > frozen).then(|| Chain {
                merge: Merge::AddBeforeActivation,
                ..PreparedConv::new(&conv.transposed(), Purpose::Training).into()
            });
            Some(Passes { forward, keeps_sums, backward })
        };
        Self { graph, frozen, passes: graph.nodes().par_iter().enumerate().map(prepare).collect() }
    }

    pub fn forward(&self, mut input: Tensor) -> Tape {
        let mut readers =
            self.graph.nodes().iter().zip(&self.passes).filter(|(node, _)| node.inputs.contains(&Graph::INPUT));
        if !readers.all(|(_, passes)| passes.as_ref().is_some_and(|passes| passes.forward.main.takes_any_pitch())) {
            input = Tensor::vectorised(Cow::Owned(input)).into_owned();
        }
        let mut tape = Tape { values: vec![input], sums: vec![None], outputs: self.graph.outputs.clone() };
        for (node, passes) in self.graph.nodes().iter().zip(&self.passes) {
            let inputs: Vec<&Tensor> = node.inputs.iter().map(|&input| &tape.values[input]).collect();
            let (value, sums) = match (&node.layer, passes) {
                (Layer::Conv(conv), Some(passes)) if passes.keeps_sums => {
                    let sums = passes.forward.forward(inputs[0]);
                    (conv.activation.forward(sums.clone()), Some(sums))
                }
                (_, Some(passes)) => (passes.forward.forward(inputs[0]), None),
                (layer, None) => (layer.forward(Cow::Borrowed(inputs[0]), &inputs[1..]), None),
            };
            tape.values.push(value);
            tape.sums.push(sums);
        }
        tape
    }

    /// Adds one image's gradients to `sum`, given the gradient of the loss for each of the graph's outputs.
    pub fn backward(&self, tape: Tape, of_outputs: Vec<Tensor>, sum: &mut Gradients) {
        let mut pending: Vec<Option<Tensor>> = vec![None; tape.values.len()];
        self.graph.outputs.iter().zip(of_outputs).for_each(|(&output, gradient)| merge(&mut pending[output], gradient));
        for value in (self.frozen + 1..tape.values.len()).rev() {
            let Some(gradient) = pending[value].take() else { continue };
            let (node, output) = (&self.graph.nodes()[value - 1], &tape.values[value]);
            let inputs: Vec<&Tensor> = node.inputs.iter().map(|&input| &tape.values[input]).collect();
            if let (Layer::Conv(conv), Some(passes)) = (&node.layer, &self.passes[value - 1]) {
                let gradient = conv.activation.backward(tape.sums[value].as_ref().unwrap_or(output), gradient);
                let of_parameters = sum.0[value].get_or_insert_with(|| conv.parameters.zeros_like());
                conv.add_parameter_gradient(inputs[0], &gradient, of_parameters);
                if let Some(transposed) = &passes.backward {
                    let of_input = pending[node.inputs[0]].get_or_insert_with(|| Tensor::zeros(inputs[0].shape()));
                    conv.add_input_gradient(transposed, &gradient, of_input);
                }
            } else {
                let of_inputs = node.layer.backward(&inputs, output, gradient);
                node.inputs.iter().zip(of_inputs).for_each(|(&input, gradient)| merge(&mut pending[input], gradient));
            }
        }
    }
}

fn merge(sum: &mut Option<Tensor>, addend: Tensor) {
    match sum {
        Some(sum) => sum.add(&addend),
        None => *sum = Some(addend),
    }
}
