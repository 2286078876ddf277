//! lookonce's own model file: safetensors, with the rest as JSON in its metadata. `docs/models.md` describes it.

use std::collections::HashMap;
use std::path::Path;

use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::{Deserialize, Serialize};

use super::{Coding, Model};
use crate::detect::ModelInfo;
use crate::nn::{Conv, Graph, Layer, ValueId};
use crate::support::write_atomically;
use crate::{Error, Result};

const METADATA_KEY: &str = "lookonce";
const VERSION: u32 = 2;

#[derive(Serialize, Deserialize)]
struct Description {
    version: u32,
    #[serde(flatten)]
    info: ModelInfo,
    codings: Vec<Coding>,
    /// Each layer with the values it reads.
    layers: Vec<(Layer, Vec<ValueId>)>,
    outputs: Vec<ValueId>,
}

impl Model {
    /// Writes the model as a `.safetensors` file.
    pub fn save(&self, path: &Path) -> Result<()> {
        write_atomically(path, &self.to_bytes())
    }

    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        let description = Description {
            version: VERSION,
            info: self.info.clone(),
            codings: self.codings.clone(),
            layers: self.graph.nodes().iter().map(|node| (node.layer.clone(), node.inputs.clone())).collect(),
            outputs: self.graph.outputs.clone(),
        };
        let bytes = |values: Vec<f32>| values.into_iter().flat_map(f32::to_le_bytes).collect::<Vec<u8>>();
        let tensors = self.graph.convs().flat_map(|(value, conv)| {
            [
                (format!("{value}.weight"), conv.planar_shape().to_vec(), bytes(conv.planar_weights())),
                (format!("{value}.bias"), vec![conv.outputs], bytes(conv.parameters.bias.values().collect())),
            ]
        });
        let tensors: Vec<_> = tensors.collect();
        let views = tensors.iter().map(|(name, shape, bytes)| {
            (name, TensorView::new(Dtype::F32, shape.clone(), bytes).expect("the bytes fill the shape"))
        });
        let json = serde_json::to_string(&description).expect("the description is plain data");
        safetensors::serialize(views, Some(HashMap::from([(METADATA_KEY.into(), json)]))).expect("the views are whole")
    }

    pub(super) fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let damaged = |cause: &dyn std::fmt::Display| Error::invalid(format!("the model file is damaged: {cause}"));
        let (_, header) = SafeTensors::read_metadata(bytes).map_err(|error| damaged(&error))?;
        let json = header.metadata().as_ref().and_then(|metadata| metadata.get(METADATA_KEY));
        let json = json.ok_or_else(|| Error::invalid("these are bare weights, not a detector that lookonce saved"))?;
        let json: serde_json::Value = serde_json::from_str(json).map_err(|error| damaged(&error))?;
        if let Some(version) = json["version"].as_u64().filter(|&version| version > VERSION.into()) {
            return Err(Error::invalid(format!(
                "a newer lookonce saved this model (format {version}); update to open it"
            )));
        }
        let description = Description::deserialize(json).map_err(|error| damaged(&error))?;
        let tensors = SafeTensors::deserialize(bytes).map_err(|error| damaged(&error))?;
        let mut graph = Graph::new(3);
        for (value, (mut layer, inputs)) in (1..).zip(description.layers) {
            if let Layer::Conv(conv) = &mut layer {
                let [weights, bias] = ["weight", "bias"].map(|part| float_tensor(&tensors, &format!("{value}.{part}")));
                let filled = Conv::from_planar(conv.window, conv.inputs, conv.groups, &weights?.1, &bias?.1);
                let filled = filled.ok_or_else(|| damaged(&format!("the weights of layer {value} do not fit it")))?;
                conv.parameters = filled.parameters;
            }
            graph.push(layer, &inputs)?;
        }
        graph.outputs = description.outputs;
        let mut model = Self { info: description.info, graph, codings: description.codings };
        model.fit_grids()?;
        Ok(model)
    }
}

/// The shape and values of a tensor of 32-bit floats.
pub fn float_tensor(tensors: &SafeTensors<'_>, name: &str) -> Result<(Vec<usize>, Vec<f32>)> {
    let tensor = tensors.tensor(name).map_err(|_| Error::invalid(format!("the tensor {name} is missing")))?;
    if tensor.dtype() != Dtype::F32 {
        return Err(Error::invalid(format!("the tensor {name} holds {}, not F32", tensor.dtype())));
    }
    let values = super::little_endian_floats(tensor.data());
    if !values.iter().all(|value| value.is_finite()) {
        return Err(Error::invalid(format!("the tensor {name} holds values that are not numbers")));
    }
    Ok((tensor.shape().to_vec(), values))
}
