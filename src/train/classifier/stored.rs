//! The classifier as safetensors, with a byte for each weight so that it adds little to the program.

use safetensors::{Dtype, SafeTensors};

use super::{Classifier, untrained};
use crate::nn::weights::{float_tensor, little_endian_bytes, to_safetensors};
use crate::{Error, Result};

impl Classifier {
    /// Each layer has `N.weight` in steps of `N.scale`, and `N.bias`.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut tensors = Vec::new();
        for (value, conv) in self.graph.convs() {
            let (weights, bias) = (&conv.parameters.weights, &conv.parameters.bias);
            let scale = weights.values().map(f32::abs).fold(f32::MIN_POSITIVE, f32::max) / f32::from(i8::MAX);
            let steps: Vec<u8> =
                weights.values().map(|weight| ((weight / scale).round() as i8).cast_unsigned()).collect();
            tensors.extend([
                (format!("{value}.weight"), Dtype::I8, vec![steps.len()], steps),
                (format!("{value}.scale"), Dtype::F32, vec![1], little_endian_bytes(&[scale])),
                (format!("{value}.bias"), Dtype::F32, vec![conv.outputs], little_endian_bytes(bias.pixel(0, 0))),
            ]);
        }
        to_safetensors(&tensors, "accuracy", self.accuracy.to_string())
    }

    pub(super) fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let tensors = SafeTensors::deserialize(bytes).map_err(Error::invalid)?;
        let mut graph = untrained(&mut fastrand::Rng::with_seed(0))?;
        for (value, conv) in graph.convs_mut() {
            let floats = |name| float_tensor(&tensors, &format!("{value}.{name}")).map(|(_, values)| values);
            let (scale, steps) = (floats("scale")?[0], tensors.tensor(&format!("{value}.weight")));
            for (weight, steps) in
                conv.parameters.weights.pixels_mut().flatten().zip(steps.map_err(Error::invalid)?.data())
            {
                *weight = f32::from(steps.cast_signed()) * scale;
            }
            conv.parameters.bias.pixel_mut(0, 0).copy_from_slice(&floats("bias")?);
        }
        let (_, header) = SafeTensors::read_metadata(bytes).map_err(Error::invalid)?;
        let accuracy = header.metadata().as_ref().and_then(|metadata| metadata.get("accuracy")?.parse().ok());
        Ok(Self::new(graph, accuracy.unwrap_or_default()))
    }
}
