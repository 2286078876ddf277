//! Finds the anchors among the constants of a YOLOv5 or YOLOv7 export.

use super::import::constants;
use super::proto::{Graph, Node, Tensor};
use crate::geometry::Size;

pub const PER_CELL: usize = 3;

/// Each grid's anchors, the smallest first.
pub fn find(graph: &Graph) -> Vec<Vec<Size>> {
    let constants = constants(graph);
    // A size is (2σ)² times its anchor, which YOLOv7 spells as σ² times four anchors.
    let scales_plain_square = |node: &Node| {
        let is_anchors = |name: &String| constants.get(name.as_str()).is_some_and(|tensor| read(tensor, 1.0).is_some());
        node.op_type == "Mul"
            && node.input.iter().any(is_anchors)
            && node.input.iter().any(|name| is_plain_square(graph, name))
    };
    let factor = if graph.node.iter().any(scales_plain_square) { 0.25 } else { 1.0 };
    let mut anchors: Vec<Vec<Size>> = constants.values().filter_map(|tensor| read(tensor, factor)).collect();
    anchors.sort_by(|a, b| a[0].area().total_cmp(&b[0].area()));
    anchors.dedup();
    anchors
}

/// Whether a value is the square of one that was not doubled first.
fn is_plain_square(graph: &Graph, value: &str) -> bool {
    let is_square = |node: &&Node| match (node.op_type.as_str(), &node.input[..]) {
        ("Pow", [_, _]) => true,
        ("Mul", [left, right]) => left == right,
        _ => false,
    };
    let base = producer(graph, value).filter(is_square).and_then(|square| producer(graph, &square.input[0]));
    base.is_some_and(|base| !["Mul", "Add"].contains(&base.op_type.as_str()))
}

/// The node that computes a value, seen through any casts.
fn producer<'a>(graph: &'a Graph, mut value: &'a str) -> Option<&'a Node> {
    for node in graph.node.iter().rev() {
        if node.output.iter().any(|output| output == value) {
            if node.op_type != "Cast" {
                return Some(node);
            }
            value = node.input.first()?;
        }
    }
    None
}

/// The constant has the shape [1, 3, rows, columns, 2], and repeats each anchor over the cells.
fn read(tensor: &Tensor, factor: f32) -> Option<Vec<Size>> {
    let [1, 3, _, _, 2] = tensor.dims[..] else { return None };
    let values = tensor.floats().filter(|values| values.len() >= 6 && values.len().is_multiple_of(6))?;
    let anchor = |cells: &[f32]| {
        (cells[0] > 0.0 && cells.chunks(2).all(|cell| cell == &cells[..2]))
            .then(|| Size::new((cells[0] * factor).into(), (cells[1] * factor).into()))
    };
    values.chunks(values.len() / PER_CELL).map(anchor).collect()
}
