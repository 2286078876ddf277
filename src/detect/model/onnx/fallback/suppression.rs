//! ONNX's `NonMaxSuppression`. `rten`'s own divides by the box around both in place of their union, and ignores classes.

use std::ops::Range;

use rten::Value;

use super::{cannot_run, proto};
use crate::Result;
use crate::dataset::Detection;
use crate::detect::nms::{self, NmsSettings};
use crate::geometry::{Point, Rect, Size};

/// A node that has been taken out of a graph. Its operands are now outputs of the graph, and its result an input.
pub struct Suppression {
    /// Positions among the graph's outputs.
    pub operands: Range<usize>,
    /// Whether the node has a limit, an IoU and a least score.
    is_given: [bool; 3],
    has_midpoints: bool,
}

impl Suppression {
    /// Takes them all out, in the order of the nodes, which is that of the new inputs too.
    pub fn take_out(graph: &mut proto::Graph) -> Vec<Self> {
        let mut taken = Vec::new();
        for node in std::mem::take(&mut graph.node) {
            let ("NonMaxSuppression", [result]) = (node.op_type.as_str(), &node.output[..]) else {
                graph.node.push(node);
                continue;
            };
            let first = graph.output.len();
            for (index, operand) in node.input.iter().enumerate().filter(|(_, name)| !name.is_empty()) {
                let name = format!("{result}/operand_{index}");
                graph.node.push(proto::Node::new("Identity", vec![operand.clone()], vec![name.clone()]));
                graph.output.push(proto::ValueInfo { name, kind: None });
            }
            graph.input.push(proto::ValueInfo { name: result.clone(), kind: None });
            taken.push(Self {
                operands: first..graph.output.len(),
                is_given: [2, 3, 4].map(|index| node.input.get(index).is_some_and(|name| !name.is_empty())),
                has_midpoints: node.int("center_point_box") == Some(1),
            });
        }
        taken
    }

    /// A row for each box that is kept: the positions of its image, its class and itself.
    pub fn run(&self, operands: Vec<Value>) -> Result<Value> {
        let (mut operands, misfit) = (operands.into_iter(), || cannot_run("the inputs of its NMS do not fit"));
        let mut floats = || operands.next().ok_or_else(misfit)?.into_shape_vec::<f32, 3>().map_err(cannot_run);
        let ((extent, boxes), ([images, classes, count], scores)) = (floats()?, floats()?);
        if extent != [images, count, 4] {
            return Err(misfit());
        }
        let [limit, iou, least] = self.is_given.map(|is_given| is_given.then(|| number(operands.next()?)).flatten());
        let max_detections = limit.unwrap_or(0.0) as usize;
        let settings = NmsSettings { iou: iou.unwrap_or(0.0), max_detections, ..NmsSettings::default() };
        let mut rows: Vec<i32> = Vec::new();
        for (list, scores) in scores.chunks_exact(count.max(1)).enumerate() {
            let (image, class) = (list / classes, list % classes);
            let is_good = |&index: &usize| f64::from(scores[index]) > least.unwrap_or(f64::NEG_INFINITY);
            let good: Vec<usize> = (0..count).filter(is_good).collect();
            let candidate = |&index: &usize| Detection {
                score: scores[index].into(),
                rect: self.rect(boxes.as_chunks().0[image * count + index]),
                ..Detection::default()
            };
            let candidates: Vec<Detection> = good.iter().map(candidate).collect();
            for (position, _) in nms::survivors_as(&candidates, |class| class, &settings) {
                rows.extend([image, class, good[position]].map(|position| position as i32));
            }
        }
        Value::from_shape([rows.len() / 3, 3], rows).map_err(cannot_run)
    }

    fn rect(&self, numbers: [f32; 4]) -> Rect {
        let [a, b, c, d] = numbers.map(f64::from);
        if self.has_midpoints {
            Rect::from_center_size(Point::new(a, b), Size::new(c, d))
        } else {
            Rect::new(b, a, d, c)
        }
    }
}

fn number(value: Value) -> Option<f64> {
    match value {
        Value::Int32Tensor(ints) => ints.into_data().first().copied().map(f64::from),
        other => other.into_tensor::<f32>()?.into_data().first().copied().map(f64::from),
    }
}

#[cfg(test)]
mod tests {
    use super::super::Fallback;
    use super::proto::{self, Attribute, Node, Tensor};

    #[test]
    fn boxes_are_suppressed_by_their_iou_and_within_each_class() {
        // The first two have an IoU of 0.32, and share 0.29 of the box around both.
        let boxes = [0.0, 0.0, 10.0, 10.0, 3.0, 3.0, 13.0, 13.0, 50.0, 50.0, 60.0, 60.0];
        let constants = [
            ("boxes", Tensor::of_floats(&[1, 3, 4], &boxes)),
            ("scores", Tensor::of_floats(&[1, 2, 3], &[0.9, 0.8, 0.7, 0.3, 0.6, 0.1])),
            ("limit", Tensor::of_ints(&[5])),
            ("iou", Tensor::of_floats(&[], &[0.3])),
            ("least", Tensor::of_floats(&[1], &[0.2])),
        ];
        let nms = Node::new(
            "NonMaxSuppression",
            constants.iter().map(|(name, _)| name.to_string()).collect(),
            vec!["kept".into()],
        );
        let cast = Node {
            attribute: vec![Attribute::int("to", 1)],
            ..Node::new("Cast", vec!["kept".into()], vec!["rows".into()])
        };
        let initializer = constants.map(|(name, tensor)| Tensor { name: name.into(), ..tensor }).into();
        let model = proto::Model {
            graph: proto::Graph { node: vec![nms, cast], initializer, ..Default::default() },
            ir_version: 8,
            opset_import: vec![proto::OperatorSet { domain: String::new(), version: 17 }],
            ..Default::default()
        };
        let rows = Fallback::new(&model, "rows", &Default::default(), &[]).unwrap().run(&[]).unwrap();
        assert_eq!(rows, ([3, 3], vec![0.0, 0.0, 0.0, 0.0, 0.0, 2.0, 0.0, 1.0, 1.0]));
    }
}
