//! The networks that turn an image into features.

mod mobilenet;
mod resnet;
mod scratch;
mod timm;

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use safetensors::SafeTensors;

use self::timm::Timm;
use crate::detect::model::read_file;
use crate::nn::Graph;
use crate::support::{AtPath, HubFile, Progress};
use crate::{Error, Result};

const MOBILENET: &str = "timm/mobilenetv3_small_100.lamb_in1k";
const RESNET: &str = "timm/resnet18.a1_in1k";

/// Where the body of a new detector comes from. It parses from, and prints as, the command line's `--backbone`.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Backbone {
    /// MobileNetV3-small, pretrained on ImageNet.
    #[default]
    MobileNet,
    /// ResNet-18, pretrained on ImageNet.
    ResNet,
    /// A small network with random weights.
    None,
    /// Either pretrained network, from timm's safetensors file.
    File(PathBuf),
}

/// A backbone ready to be built on.
pub struct Body {
    /// Its outputs are the features at strides 8, 16 and 32.
    pub graph: Graph,
    /// What to subtract from RGB values between 0 and 1.
    pub mean: [f32; 3],
    pub is_pretrained: bool,
}

impl FromStr for Backbone {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let name = text.to_lowercase();
        let names = |repository: &str, least: &str| {
            let name = name.trim_start_matches("timm/");
            name.starts_with(least) && repository.trim_start_matches("timm/").starts_with(name)
        };
        Ok(match name.as_str() {
            "none" => Self::None,
            _ if names(MOBILENET, "mobilenet") => Self::MobileNet,
            _ if names(RESNET, "resnet") => Self::ResNet,
            _ if name.ends_with(".safetensors") => Self::File(text.into()),
            _ => {
                return Err(Error::invalid(
                    "a backbone is mobilenet, resnet18, none, or a .safetensors file of either",
                ));
            }
        })
    }
}

impl fmt::Display for Backbone {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::MobileNet => formatter.write_str("mobilenet"),
            Self::ResNet => formatter.write_str("resnet18"),
            Self::None => formatter.write_str("none"),
            Self::File(path) => path.display().fmt(formatter),
        }
    }
}

impl Backbone {
    /// The Hugging Face repository of its weights and their size in megabytes.
    pub fn download(&self) -> Option<(&'static str, u32)> {
        match self {
            Self::MobileNet => Some((MOBILENET, 10)),
            Self::ResNet => Some((RESNET, 47)),
            Self::None | Self::File(_) => None,
        }
    }

    /// Whether training with it would start with a download.
    pub fn needs_download(&self) -> bool {
        self.hub_file().is_some_and(|file| file.cached().is_none())
    }

    /// Where its weights are on disk, after downloading them if need be.
    pub fn fetch(&self, progress: &Progress) -> Result<Option<PathBuf>> {
        if let Self::File(path) = self {
            return Ok(Some(path.clone()));
        }
        self.hub_file().map(|file| file.fetch(progress)).transpose()
    }

    /// Builds the network. `random` gives the weights of one that is not pretrained.
    pub(super) fn load(&self, random: &mut fastrand::Rng, progress: &Progress) -> Result<Body> {
        let Some(path) = self.fetch(progress)? else {
            return Ok(Body { graph: scratch::build(random)?, mean: [0.45; 3], is_pretrained: false });
        };
        let bytes = read_file(&path)?;
        let mut timm = Timm::new(SafeTensors::deserialize(&bytes).at(&path)?);
        let outputs = match (timm.has("conv_stem"), timm.has("layer1.0.conv1")) {
            (true, _) => mobilenet::build(&mut timm),
            (_, true) => resnet::build(&mut timm),
            _ => Err(Error::invalid("these are not timm's weights of MobileNetV3-small or ResNet-18")),
        };
        timm.graph.outputs = outputs.at(&path)?;
        Ok(Body { graph: timm.graph, mean: timm::MEAN, is_pretrained: true })
    }

    fn hub_file(&self) -> Option<HubFile> {
        format!("{}/model.safetensors", self.download()?.0).parse().ok()
    }
}
