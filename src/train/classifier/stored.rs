//! The classifier as safetensors, with a byte for each weight so that it adds little to the program.

use std::collections::HashMap;

use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};

use super::{Classifier, untrained};
use crate::{Error, Result};

impl Classifier {
    /// Each layer has `N.weight` in steps of `N.scale`, and `N.bias`.
    pub fn to_bytes(&self) -> Vec<u8> {
        let floats = |values: Vec<f32>| values.into_iter().flat_map(f32::to_le_bytes).collect::<Vec<u8>>();
        let mut tensors = Vec::new();
        for (value, conv) in self.graph.convs() {
            let (weights, bias) = (&conv.parameters.weights, &conv.parameters.bias);
            let scale = weights.values().map(f32::abs).fold(f32::MIN_POSITIVE, f32::max) / f32::from(i8::MAX);
            let steps: Vec<u8> =
                weights.values().map(|weight| ((weight / scale).round() as i8).cast_unsigned()).collect();
            tensors.extend([
                (format!("{value}.weight"), Dtype::I8, steps.len(), steps),
                (format!("{value}.scale"), Dtype::F32, 1, floats(vec![scale])),
                (format!("{value}.bias"), Dtype::F32, conv.outputs, floats(bias.values().collect())),
            ]);
        }
        let views = tensors.iter().map(|(name, dtype, length, bytes)| {
            (name, TensorView::new(*dtype, vec![*length], bytes).expect("the bytes fill the shape"))
        });
        let metadata = HashMap::from([("accuracy".to_owned(), self.accuracy.to_string())]);
        safetensors::serialize(views, Some(metadata)).expect("the views are whole")
    }

    pub(super) fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let tensors = SafeTensors::deserialize(bytes).map_err(Error::invalid)?;
        let mut graph = untrained(&mut fastrand::Rng::with_seed(0))?;
        for (value, conv) in graph.convs_mut() {
            let part =
                |name| tensors.tensor(&format!("{value}.{name}")).map(|view| view.data()).map_err(Error::invalid);
            let floats =
                |name| part(name).map(|bytes| bytes.as_chunks().0.iter().map(|bytes| f32::from_le_bytes(*bytes)));
            let scale = floats("scale")?.next().unwrap_or_default();
            for (weight, steps) in conv.parameters.weights.pixels_mut().flatten().zip(part("weight")?) {
                *weight = f32::from(steps.cast_signed()) * scale;
            }
            conv.parameters.bias.pixels_mut().flatten().zip(floats("bias")?).for_each(|(bias, stored)| *bias = stored);
        }
        let (_, header) = SafeTensors::read_metadata(bytes).map_err(Error::invalid)?;
        let accuracy = header.metadata().as_ref().and_then(|metadata| metadata.get("accuracy")?.parse().ok());
        Ok(Self::new(graph, accuracy.unwrap_or_default()))
    }
}
