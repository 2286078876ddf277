//! Builds a graph from weights that are named as timm names them.

use safetensors::SafeTensors;

use crate::nn::weights::float_tensor;
use crate::nn::{Activation, Conv, Graph, ValueId, Window};
use crate::pretrained::IMAGENET_STATISTICS;
use crate::{Error, Result};

pub const MEAN: [f32; 3] = IMAGENET_STATISTICS[0];
/// It is folded into the first convolution.
const DEVIATION: [f32; 3] = IMAGENET_STATISTICS[1];
const BATCH_NORM_EPSILON: f32 = 1e-5;

pub struct Timm<'a> {
    pub graph: Graph,
    tensors: SafeTensors<'a>,
}

impl<'a> Timm<'a> {
    pub fn new(tensors: SafeTensors<'a>) -> Self {
        Self { graph: Graph::new(3), tensors }
    }

    pub fn has(&self, module: &str) -> bool {
        self.tensors.tensor(&format!("{module}.weight")).is_ok()
    }

    /// Appends a convolution, with the batch norm that follows it or else its own bias.
    pub fn conv(
        &mut self,
        input: ValueId,
        (name, norm): (&str, Option<&str>),
        stride: usize,
        activation: Activation,
    ) -> Result<ValueId> {
        let misfit = || Error::invalid(format!("the weights of {name} do not fit their place"));
        let (shape, mut weights) = float_tensor(&self.tensors, &format!("{name}.weight"))?;
        let [outputs, group_inputs @ (1..), size @ (1..), _] = shape[..] else { return Err(misfit()) };
        if input == Graph::INPUT {
            for (kernel, deviation) in weights.chunks_mut(size * size).zip(DEVIATION.iter().cycle()) {
                for weight in kernel.iter_mut() {
                    *weight /= deviation;
                }
            }
        }
        let per_output = |module: &str, part: &str| {
            let (_, values) = float_tensor(&self.tensors, &format!("{module}.{part}"))?;
            if values.len() == outputs { Ok(values) } else { Err(misfit()) }
        };
        let norm =
            norm.map(|norm| ["weight", "bias", "running_mean", "running_var"].map(|part| per_output(norm, part)));
        let norm: Option<Vec<Vec<f32>>> = norm.map(Result::from_iter).transpose()?;
        let bias = if norm.is_some() { vec![0.0; outputs] } else { per_output(name, "bias")? };
        let (window, inputs) = (Window::same(size).with_stride(stride), self.graph.channels(input));
        let mut conv = Conv::from_planar(window, inputs, inputs / group_inputs, &weights, &bias).ok_or_else(misfit)?;
        if let Some([scale, shift, mean, variance]) = norm.as_deref() {
            conv.fold_batch_norm([scale, shift, mean, variance], BATCH_NORM_EPSILON);
        }
        self.graph.push(conv.with_activation(activation), &[input])
    }
}
