//! Turns a graph into the steps that inference runs, fusing layers where nothing else needs what lies between.

use super::kernels::Merge;
use super::layers::{Chain, PreparedConv, Purpose};
use super::{Activation, Graph, Layer, Node, ValueId};

pub struct Step {
    pub work: Work,
    /// A chain that merges has the shortcut as its second input.
    pub inputs: Vec<ValueId>,
    pub output: ValueId,
}

pub enum Work {
    Chain(Box<Chain>),
    Layer(Box<Layer>),
}

pub fn steps(graph: &Graph) -> Vec<Step> {
    let mut readers = vec![0; graph.nodes().len() + 1];
    for &output in &graph.outputs {
        readers[output] += 1;
    }
    for (index, node) in graph.nodes().iter().enumerate().rev() {
        if readers[index + 1] > 0 {
            for &input in &node.inputs {
                readers[input] += 1;
            }
        }
    }
    let mut steps: Vec<Step> = Vec::new();
    for (output, node) in (1..).zip(graph.nodes()).filter(|(output, _)| readers[*output] > 0) {
        let fused = node.inputs.iter().filter(|&&input| readers[input] == 1).find_map(|&input| {
            let position = steps.iter().rposition(|step| step.output == input)?;
            absorb(&mut steps[position], node).then(|| steps.remove(position))
        });
        steps.push(Step { output, ..fused.unwrap_or_else(|| alone(node, output)) });
    }
    steps
}

fn alone(node: &Node, output: ValueId) -> Step {
    let work = match &node.layer {
        Layer::Conv(conv) => Work::Chain(Box::new(PreparedConv::new(conv, Purpose::Inference).into())),
        layer => Work::Layer(Box::new(layer.clone())),
    };
    Step { work, inputs: node.inputs.clone(), output }
}

/// Makes `step` do the work of `node` too, if it can.
fn absorb(step: &mut Step, node: &Node) -> bool {
    let Work::Chain(chain) = &mut step.work else { return false };
    let is_open = chain.pool.is_none() && chain.merge == Merge::Overwrite;
    let is_bare = is_open && chain.project.is_none();
    let is_linear = chain.last_mut().activation == Activation::Identity;
    match &node.layer {
        Layer::Activation(activation) if is_linear && chain.pool.is_none() => chain.last_mut().activation = *activation,
        Layer::Add if is_open => {
            chain.merge = if is_linear { Merge::AddBeforeActivation } else { Merge::AddAfterActivation };
            step.inputs.extend(node.inputs.iter().filter(|&&input| input != step.output));
        }
        Layer::MaxPool(pool) if is_bare && chain.can_pool(*pool) => chain.pool = Some(*pool),
        Layer::Conv(conv) if is_bare && conv.is_depthwise() && chain.expand.is_none() && chain.main.is_dense() => {
            chain.expand = Some(std::mem::replace(&mut chain.main, PreparedConv::new(conv, Purpose::Inference)));
        }
        Layer::Conv(conv) if is_bare && conv.is_pointwise() && chain.main.is_depthwise() => {
            chain.project = Some(PreparedConv::new(conv, Purpose::Inference));
        }
        _ => return false,
    }
    true
}
