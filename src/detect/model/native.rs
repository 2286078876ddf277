//! lookonce's own model file: safetensors, with the rest as JSON in its metadata. `docs/models.md` describes it.

use std::collections::HashMap;
use std::path::Path;

use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::{Deserialize, Serialize};

use super::{Coding, Model, little_endian_bytes};
use crate::detect::ModelInfo;
use crate::nn::weights::float_tensor;
use crate::nn::{Conv, Graph, Layer, ValueId};
use crate::support::write_atomically;
use crate::{Error, Result};

const METADATA_KEY: &str = "lookonce";
const VERSION: u32 = 3;
/// A model without tiles is written as this version, which earlier releases open too.
const UNTILED_VERSION: u32 = 2;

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
            version: if self.info.tiling.is_some() { VERSION } else { UNTILED_VERSION },
            info: self.info.clone(),
            codings: self.codings.clone(),
            layers: self.graph.nodes().iter().map(|node| (node.layer.clone(), node.inputs.clone())).collect(),
            outputs: self.graph.outputs.clone(),
        };
        let mut tensors = Vec::new();
        for (value, conv) in self.graph.convs() {
            let [weights, bias] = [&conv.planar_weights(), conv.parameters.bias.pixel(0, 0)].map(little_endian_bytes);
            tensors.push((format!("{value}.weight"), Dtype::F32, conv.planar_shape().to_vec(), weights));
            tensors.push((format!("{value}.bias"), Dtype::F32, vec![conv.outputs], bias));
        }
        to_safetensors(
            &tensors,
            METADATA_KEY,
            serde_json::to_string(&description).expect("the description is plain data"),
        )
    }

    pub(super) fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let damaged = |cause: &dyn std::fmt::Display| Error::invalid(format!("the model file is damaged: {cause}"));
        let (_, header) = SafeTensors::read_metadata(bytes).map_err(|error| damaged(&error))?;
        let json = header.metadata().as_ref().and_then(|metadata| metadata.get(METADATA_KEY));
        let json = json.ok_or_else(|| Error::invalid("these are bare weights, not a detector that lookonce saved"))?;
        let json: serde_json::Value = serde_json::from_str(json).map_err(|error| damaged(&error))?;
        if let Some(version) = json["version"].as_u64().filter(|&version| version > VERSION.into()) {
            let message = format!("a newer lookonce saved this model (format {version}); update to open it");
            return Err(Error::invalid(message));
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

/// A file of tensors, each a name, type, shape and bytes, with one entry of metadata.
pub fn to_safetensors(tensors: &[(String, Dtype, Vec<usize>, Vec<u8>)], key: &str, value: String) -> Vec<u8> {
    let views = tensors.iter().map(|(name, dtype, shape, bytes)| {
        (name, TensorView::new(*dtype, shape.clone(), bytes).expect("the bytes fill the shape"))
    });
    safetensors::serialize(views, Some(HashMap::from([(key.to_owned(), value)]))).expect("the views are whole")
}
