//! lookonce's own model file: safetensors, with the rest as JSON in its metadata. `docs/models.md` describes it.

use std::path::Path;

use safetensors::{Dtype, SafeTensors};
use serde::{Deserialize, Serialize};

use super::{Coding, LandmarkStage, Model};
use crate::detect::ModelInfo;
use crate::nn::weights::{Stored, float_tensor, little_endian_bytes, to_safetensors};
use crate::nn::{Conv, Graph, Layer, ValueId};
use crate::support::write_atomically;
use crate::{Error, Result};

const METADATA_KEY: &str = "lookonce";
const VERSION: u32 = 4;
/// Begins the names of the landmark stage's tensors.
const STAGE_PREFIX: &str = "landmarks.";

#[derive(Serialize, Deserialize)]
struct Description {
    version: u32,
    #[serde(flatten)]
    info: ModelInfo,
    codings: Vec<Coding>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    box_voting: bool,
    #[serde(flatten)]
    network: Layers,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    landmark_stage: Option<StageDescription>,
}

#[derive(Serialize, Deserialize)]
struct StageDescription {
    side: usize,
    reach: f64,
    #[serde(flatten)]
    network: Layers,
}

/// A graph without its weights.
#[derive(Serialize, Deserialize)]
struct Layers {
    /// Each layer with the values it reads.
    layers: Vec<(Layer, Vec<ValueId>)>,
    outputs: Vec<ValueId>,
}

impl Layers {
    /// Adds the graph's weights to `tensors`.
    fn of(graph: &Graph, prefix: &str, tensors: &mut Vec<Stored>) -> Self {
        for (value, conv) in graph.convs() {
            let [weights, bias] = [&conv.planar_weights(), conv.parameters.bias.pixel(0, 0)].map(little_endian_bytes);
            tensors.push((format!("{prefix}{value}.weight"), Dtype::F32, conv.planar_shape().to_vec(), weights));
            tensors.push((format!("{prefix}{value}.bias"), Dtype::F32, vec![conv.outputs], bias));
        }
        let layers = graph.nodes().iter().map(|node| (node.layer.clone(), node.inputs.clone())).collect();
        Self { layers, outputs: graph.outputs.clone() }
    }

    fn filled(self, prefix: &str, tensors: &SafeTensors<'_>) -> Result<Graph> {
        let mut graph = Graph::new(3);
        for (value, (mut layer, inputs)) in (1..).zip(self.layers) {
            if let Layer::Conv(conv) = &mut layer {
                let name = format!("{prefix}{value}");
                let [weights, bias] = ["weight", "bias"].map(|part| float_tensor(tensors, &format!("{name}.{part}")));
                let filled = Conv::from_planar(conv.window, conv.inputs, conv.groups, &weights?.1, &bias?.1);
                let filled = filled.ok_or_else(|| damaged(format!("the weights of layer {name} do not fit it")))?;
                conv.parameters = filled.parameters;
            }
            graph.push(layer, &inputs)?;
        }
        graph.outputs = self.outputs;
        Ok(graph)
    }
}

impl Model {
    /// Writes the model as a `.safetensors` file.
    pub fn save(&self, path: &Path) -> Result<()> {
        write_atomically(path, &self.to_bytes())
    }

    /// The earliest version that can hold the model, so that earlier releases open what they can.
    fn version(&self) -> u32 {
        match (self.box_voting || self.landmark_stage.is_some(), self.info.tiling) {
            (true, _) => VERSION,
            (false, Some(_)) => 3,
            (false, None) => 2,
        }
    }

    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        let mut tensors = Vec::new();
        let description = Description {
            version: self.version(),
            info: self.info.clone(),
            codings: self.codings.clone(),
            box_voting: self.box_voting,
            network: Layers::of(&self.graph, "", &mut tensors),
            landmark_stage: self.landmark_stage.as_ref().map(|stage| StageDescription {
                side: stage.side,
                reach: stage.reach,
                network: Layers::of(&stage.graph, STAGE_PREFIX, &mut tensors),
            }),
        };
        to_safetensors(
            &tensors,
            METADATA_KEY,
            serde_json::to_string(&description).expect("the description is plain data"),
        )
    }

    pub(crate) fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let (_, header) = SafeTensors::read_metadata(bytes).map_err(damaged)?;
        let json = header.metadata().as_ref().and_then(|metadata| metadata.get(METADATA_KEY));
        let json = json.ok_or_else(|| Error::invalid("these are bare weights, not a detector that lookonce saved"))?;
        let json: serde_json::Value = serde_json::from_str(json).map_err(damaged)?;
        if let Some(version) = json["version"].as_u64().filter(|&version| version > VERSION.into()) {
            let message = format!("a newer lookonce saved this model (format {version}); update to open it");
            return Err(Error::invalid(message));
        }
        let description = Description::deserialize(json).map_err(damaged)?;
        let tensors = SafeTensors::deserialize(bytes).map_err(damaged)?;
        let stage = |StageDescription { side, reach, network }| {
            network.filled(STAGE_PREFIX, &tensors).map(|graph| LandmarkStage { graph, side, reach })
        };
        let mut model = Self {
            info: description.info,
            graph: description.network.filled("", &tensors)?,
            codings: description.codings,
            box_voting: description.box_voting,
            landmark_stage: description.landmark_stage.map(stage).transpose()?,
        };
        model.fit_grids()?;
        Ok(model)
    }
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::invalid(format!("the model file is damaged: {cause}"))
}
