//! The parts of an ONNX graph that our engine lacks, run by `rten`.

mod expectation;
mod suppression;

use std::collections::{HashMap, HashSet};

use prost::Message;

use self::suppression::Suppression;
use super::proto;
use crate::nn::{Shape, Tensor, ValueId};
use crate::{Error, Result};

/// The nodes between values that our engine has and one that it needs.
pub struct Fallback {
    model: rten::Model,
    suppressions: Vec<Suppression>,
    /// What it reads, in the order that [`Self::run`] takes.
    pub inputs: Vec<ValueId>,
}

impl Fallback {
    /// Cuts out of `model` what computes the value `wanted` from the `known` ones.
    pub fn new(model: &proto::Model, wanted: &str, known: &HashMap<&str, ValueId>, shapes: &[Shape]) -> Result<Self> {
        let (mut needed, mut part) = (HashSet::from([wanted]), proto::Graph::default());
        for node in model.graph.node.iter().rev() {
            if node.output.iter().any(|name| needed.contains(name.as_str()) && !known.contains_key(name.as_str())) {
                needed.extend(node.reads().into_iter().filter(|name| !name.is_empty()));
                part.node.push(node.clone());
            }
        }
        part.node.reverse();
        part.initializer
            .extend(model.graph.initializer.iter().filter(|tensor| needed.contains(tensor.name.as_str())).cloned());
        let is_made_here = |name: &str| part.node.iter().any(|node| node.output.iter().any(|output| output == name));
        let mut inputs: Vec<(ValueId, &str)> =
            needed.iter().filter_map(|&name| Some((*known.get(name)?, name))).collect();
        inputs.retain(|(_, name)| !is_made_here(name));
        inputs.sort_unstable();
        part.input
            .extend(inputs.iter().map(|&(value, name)| proto::ValueInfo::of_floats(name, &batched(shapes[value]))));
        part.output.push(proto::ValueInfo { name: wanted.into(), kind: None });
        if model.opset_import.iter().any(|set| set.domain.is_empty() && set.version >= expectation::FIRST_OPERATOR_SET)
        {
            expectation::respell(&mut part);
        }
        let suppressions = Suppression::take_out(&mut part);
        let part = proto::Model {
            graph: part,
            ir_version: model.ir_version,
            opset_import: model.opset_import.clone(),
            ..Default::default()
        };
        let model = rten::Model::load(part.encode_to_vec()).map_err(cannot_run)?;
        Ok(Self { model, suppressions, inputs: inputs.into_iter().map(|(value, _)| value).collect() })
    }

    /// The wanted value's extent and its floats.
    pub fn run<const RANK: usize>(&self, inputs: &[&Tensor]) -> Result<([usize; RANK], Vec<f32>)> {
        let value =
            |input: &&Tensor| rten::Value::from_shape(batched(input.shape()), input.to_planes()).map_err(cannot_run);
        let mut values: Vec<rten::Value> = inputs.iter().map(value).collect::<Result<_>>()?;
        let (names, outputs) = (self.model.input_ids().iter().copied(), self.model.output_ids());
        for suppression in &self.suppressions {
            let known = names.clone().zip(values.iter().map(|value| value.as_view().into())).collect();
            let operands = self.model.run(known, &outputs[suppression.operands.clone()], None).map_err(cannot_run)?;
            values.push(suppression.run(operands)?);
        }
        let known = names.zip(values.into_iter().map(Into::into)).collect();
        let output = self.model.run(known, &outputs[..1], None).map_err(cannot_run)?.remove(0);
        output.into_shape_vec().map_err(|error| Error::invalid(format!("its output is not one of boxes: {error}")))
    }

    /// Runs on zeros, which shows the result's extent and that every operator works.
    pub fn probe<const RANK: usize>(&self, shapes: &[Shape]) -> Result<([usize; RANK], Vec<f32>)> {
        let zeros: Vec<Tensor> = self.inputs.iter().map(|&value| Tensor::zeros(shapes[value])).collect();
        self.run(&zeros.iter().collect::<Vec<_>>())
    }
}

fn batched(shape: Shape) -> [usize; 4] {
    [1, shape.channels, shape.height, shape.width]
}

fn cannot_run(error: impl std::fmt::Display) -> Error {
    Error::invalid(format!("it cannot be run: {error}"))
}
