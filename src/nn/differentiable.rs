//! The forward and backward passes of training. Each runs one image on one thread, which keeps it in cache.

use std::borrow::Cow;

use rayon::prelude::*;

use super::kernels::{Bfloat, Merge};
use super::layers::{Chain, PreparedConv, Purpose, RoundedConv};
use super::{Activation, Conv, Graph, Layer, Node, Parameters, Tensor, ValueId};

/// A graph with its present weights packed for both passes. Make a new one after each update.
pub struct Differentiable<'a> {
    graph: &'a Graph,
    frozen: ValueId,
    /// For each node that is a convolution.
    passes: Vec<Option<Passes>>,
}

struct Passes {
    forward: Pass,
    /// Whether `forward` stops short of the activation, whose input the backward pass needs.
    keeps_sums: bool,
    /// Absent where no gradient is needed further back.
    backward: Option<Pass>,
}

enum Pass {
    Exact(Box<Chain>),
    Rounded(RoundedConv),
}

impl Pass {
    fn new(conv: &Conv, activation: Activation, merge: Merge, bfloat: Option<Bfloat>) -> Self {
        if let Some(bfloat) = bfloat {
            return Self::Rounded(RoundedConv::new(conv, activation, bfloat));
        }
        let mut chain = Chain { merge, ..PreparedConv::new(conv, Purpose::Training).into() };
        chain.main.activation = activation;
        Self::Exact(chain.into())
    }

    fn forward(&self, input: &Tensor) -> Tensor {
        match self {
            Self::Exact(chain) => chain.forward(input),
            Self::Rounded(conv) => conv.forward(input, None),
        }
    }

    fn takes_any_pitch(&self) -> bool {
        matches!(self, Self::Exact(chain) if chain.main.takes_any_pitch())
    }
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

    /// Adds up each layer's on a core of its own, always in the order given.
    pub fn sum(graph: &Graph, parts: Vec<Self>) -> Self {
        let mut by_layer = vec![Vec::new(); graph.nodes().len() + 1];
        for part in parts {
            for (addends, addend) in by_layer.iter_mut().zip(part.0) {
                addends.extend(addend);
            }
        }
        let add = |mut sum: Parameters, addend: Parameters| {
            sum.add(&addend);
            sum
        };
        Self(by_layer.into_par_iter().map(|addends| addends.into_iter().reduce(add)).collect())
    }
}

impl<'a> Differentiable<'a> {
    /// Layers up to and including the value `frozen` get no gradient; [`Graph::INPUT`] trains them all.
    pub fn new(graph: &'a Graph, frozen: ValueId) -> Self {
        Self::prepared(graph, frozen, None)
    }

    /// Like [`Self::new`], but pointwise convolutions round their factors to bfloat16 where that is quicker.
    pub fn rounded(graph: &'a Graph, frozen: ValueId) -> Self {
        Self::prepared(graph, frozen, Bfloat::detect())
    }

    fn prepared(graph: &'a Graph, frozen: ValueId, bfloat: Option<Bfloat>) -> Self {
        let prepare = |(index, node): (usize, &Node)| {
            let Layer::Conv(conv) = &node.layer else { return None };
            let bfloat = bfloat.filter(|_| conv.is_pointwise());
            let keeps_sums = index >= frozen && !conv.activation.is_rectifier();
            let activation = if keeps_sums { Activation::Identity } else { conv.activation };
            let forward = Pass::new(conv, activation, Merge::Overwrite, bfloat);
            let backward = (node.inputs[0] > frozen)
                .then(|| Pass::new(&conv.transposed(), Activation::Identity, Merge::AddBeforeActivation, bfloat));
            Some(Passes { forward, keeps_sums, backward })
        };
        Self { graph, frozen, passes: graph.nodes().par_iter().enumerate().map(prepare).collect() }
    }

    pub fn forward(&self, mut input: Tensor) -> Tape {
        let mut readers =
            self.graph.nodes().iter().zip(&self.passes).filter(|(node, _)| node.inputs.contains(&Graph::INPUT));
        if !readers.all(|(_, passes)| passes.as_ref().is_some_and(|passes| passes.forward.takes_any_pitch())) {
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
        for (&output, gradient) in self.graph.outputs.iter().zip(of_outputs) {
            merge(&mut pending[output], gradient);
        }
        for value in (self.frozen + 1..tape.values.len()).rev() {
            let Some(gradient) = pending[value].take() else { continue };
            let (node, output) = (&self.graph.nodes()[value - 1], &tape.values[value]);
            let inputs: Vec<&Tensor> = node.inputs.iter().map(|&input| &tape.values[input]).collect();
            if let (Layer::Conv(conv), Some(passes)) = (&node.layer, &self.passes[value - 1]) {
                let gradient = conv.activation.backward(tape.sums[value].as_ref().unwrap_or(output), gradient);
                let of_parameters = sum.0[value].get_or_insert_with(|| conv.parameters.zeros_like());
                match &passes.forward {
                    Pass::Exact(_) => conv.add_parameter_gradient(inputs[0], &gradient, of_parameters),
                    Pass::Rounded(conv) => conv.add_parameter_gradient(inputs[0], &gradient, of_parameters),
                }
                let of_input = &mut pending[node.inputs[0]];
                match &passes.backward {
                    Some(Pass::Exact(transposed)) => {
                        let of_input = of_input.get_or_insert_with(|| Tensor::zeros(inputs[0].shape()));
                        conv.add_input_gradient(transposed, &gradient, of_input);
                    }
                    Some(Pass::Rounded(transposed)) => *of_input = Some(transposed.forward(&gradient, of_input.take())),
                    None => {}
                }
            } else {
                let of_inputs = node.layer.backward(&inputs, output, gradient);
                for (&input, gradient) in node.inputs.iter().zip(of_inputs) {
                    merge(&mut pending[input], gradient);
                }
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
