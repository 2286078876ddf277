//! A quicker spelling of the step in which YOLOv8 and its successors turn distributions into box sides.

use crate::detect::model::onnx::proto::{Attribute, Graph, Node, Tensor};

/// Softmax over channels is along one axis only from this operator set on.
pub const FIRST_OPERATOR_SET: i64 = 13;
const MOST_BINS: usize = 64;

/// Rewrites `Conv(Softmax(x), w)` as `Conv(e, w) / Conv(e, 1)` with `e = exp(x − max x)`.
///
/// That works on whole planes, where `rten`'s softmax would transpose them and take each pixel's few values alone.
pub fn respell(graph: &mut Graph) -> Option<()> {
    let is_softmax = |node: &Node| node.op_type == "Softmax" && node.int("axis") == Some(1) && node.input.len() == 1;
    let position = graph.node.windows(2).position(|pair| {
        is_softmax(&pair[0])
            && pair[1].op_type == "Conv"
            && pair[1].input.len() == 2
            && pair[0].output == pair[1].input[..1]
    })?;
    let (softmax, conv) = (&graph.node[position], &graph.node[position + 1]);
    let readers = graph.node.iter().filter(|node| node.reads().contains(&softmax.output[0].as_str())).count();
    let weights = graph.initializer.iter().find(|tensor| tensor.name == conv.input[1])?;
    let is_plain = conv.attribute("pads").is_none_or(|pads| pads.ints.iter().all(|&pad| pad == 0));
    let ([1, bins, 1, 1], 1, true) = (&weights.dims[..], readers, is_plain) else { return None };
    let bins = usize::try_from(*bins).ok().filter(|bins| (2..=MOST_BINS).contains(bins))?;

    let (logits, result) = (softmax.input[0].clone(), conv.output.first()?.clone());
    let name = |part: &str| format!("{result}/{part}");
    let planes: Vec<String> = (0..bins).map(|bin| name(&bin.to_string())).collect();
    let sum = |weights: String, output: &str| Node {
        input: vec![name("e"), weights],
        output: vec![name(output)],
        ..conv.clone()
    };
    let split = Node::new("Split", vec![logits.clone(), name("sizes")], planes.clone());
    let nodes = [
        Node { attribute: vec![Attribute::int("axis", 1)], ..split },
        Node::new("Max", planes, vec![name("max")]),
        Node::new("Sub", vec![logits, name("max")], vec![name("below")]),
        Node::new("Exp", vec![name("below")], vec![name("e")]),
        sum(conv.input[1].clone(), "weighted"),
        Node { name: String::new(), ..sum(name("ones"), "total") },
        Node::new("Div", vec![name("weighted"), name("total")], vec![result.clone()]),
    ];
    graph.initializer.push(Tensor { name: name("sizes"), ..Tensor::of_ints(&vec![1; bins]) });
    graph.initializer.push(Tensor { name: name("ones"), ..Tensor::of_floats(&[1, bins, 1, 1], &vec![1.0; bins]) });
    graph.node.splice(position..position + 2, nodes);
    Some(())
}
