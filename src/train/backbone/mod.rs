//! The networks that turn an image into features.

mod choice;
mod mobilenet;
mod resnet;
mod scratch;
mod timm;

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use safetensors::SafeTensors;

pub(super) use self::choice::choose;
use self::timm::Timm;
use crate::detect::model::read_file;
use crate::nn::{Graph, ValueId};
use crate::support::{AtPath, HubFile, Progress};
use crate::{Error, Result};

const FIXED_STRIDE: usize = 4;
const MOBILENET: Weights = Weights { repository: "timm/mobilenetv3_small_100.lamb_in1k", megabytes: 10 };
const LARGE_MOBILENET: Weights = Weights { repository: "timm/mobilenetv3_large_100.ra_in1k", megabytes: 22 };
const RESNET: Weights = Weights { repository: "timm/resnet18.a1_in1k", megabytes: 47 };

/// Pretrained weights on Hugging Face.
struct Weights {
    repository: &'static str,
    megabytes: u64,
}

impl Weights {
    fn file(&self) -> HubFile {
        format!("{}/model.safetensors", self.repository).parse().expect("it names a repository and a file")
    }
}

/// Where the body of a new detector comes from. It parses from, and prints as, the command line's `--backbone`.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Backbone {
    /// Either MobileNet: the large one if there is time for enough of its steps.
    #[default]
    Auto,
    /// MobileNetV3-small, pretrained on ImageNet.
    MobileNet,
    /// MobileNetV3-large, pretrained on ImageNet.
    LargeMobileNet,
    /// ResNet-18, pretrained on ImageNet.
    ResNet,
    /// A small network with random weights.
    None,
    /// One of the pretrained networks, from timm's safetensors file.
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

impl Body {
    /// The last value that never learns. Edges and colours suit any photo, and their layers cost the most.
    pub fn last_fixed(&self) -> Result<ValueId> {
        const SIDE: usize = 64;
        Ok(if !self.is_pretrained {
            Graph::INPUT
        } else if mobilenet::is_large(&self.graph) {
            // It has layers to spare, and so learns only from the one that gives its finest features.
            self.graph.outputs[0] - 1
        } else {
            let shapes = self.graph.shapes(SIDE, SIDE)?;
            shapes.iter().rposition(|shape| shape.width * FIXED_STRIDE >= SIDE).unwrap_or_default()
        })
    }
}

impl FromStr for Backbone {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let name = text.to_lowercase();
        let names = |Weights { repository, .. }: Weights, least: &str| {
            let name = name.trim_start_matches("timm/");
            name.starts_with(least) && repository.trim_start_matches("timm/").starts_with(name)
        };
        Ok(match name.as_str() {
            "auto" => Self::Auto,
            "none" => Self::None,
            "mobilenet-large" => Self::LargeMobileNet,
            _ if names(MOBILENET, "mobilenet") => Self::MobileNet,
            _ if names(LARGE_MOBILENET, "mobilenet") => Self::LargeMobileNet,
            _ if names(RESNET, "resnet") => Self::ResNet,
            _ if name.ends_with(".safetensors") => Self::File(text.into()),
            _ => {
                return Err(Error::invalid(
                    "a backbone is auto, mobilenet, mobilenet-large, resnet18, none, or a .safetensors file of one",
                ));
            }
        })
    }
}

impl fmt::Display for Backbone {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Auto => formatter.write_str("auto"),
            Self::MobileNet => formatter.write_str("mobilenet"),
            Self::LargeMobileNet => formatter.write_str("mobilenet-large"),
            Self::ResNet => formatter.write_str("resnet18"),
            Self::None => formatter.write_str("none"),
            Self::File(path) => path.display().fmt(formatter),
        }
    }
}

impl Backbone {
    /// The size of the download that training with it would start with.
    pub fn missing_megabytes(&self) -> u64 {
        self.weights().iter().filter(|weights| weights.file().cached().is_none()).map(|weights| weights.megabytes).sum()
    }

    /// Whether training with it would start with a download.
    pub fn needs_download(&self) -> bool {
        self.missing_megabytes() > 0
    }

    /// Downloads whatever it needs and does not have.
    pub fn fetch(&self, progress: &Progress) -> Result<()> {
        for weights in self.weights() {
            weights.file().fetch(progress)?;
        }
        Ok(())
    }

    /// Builds the network, the small MobileNet if none was [chosen](choose). `random` gives the weights of one that is
    /// not pretrained.
    pub(super) fn load(&self, random: &mut fastrand::Rng, progress: &Progress) -> Result<Body> {
        let path = match (self, self.weights()) {
            (Self::File(path), _) => path.clone(),
            (_, [weights, ..]) => weights.file().fetch(progress)?,
            (_, []) => return Ok(Body { graph: scratch::build(random)?, mean: [0.45; 3], is_pretrained: false }),
        };
        let bytes = read_file(&path)?;
        let mut timm = Timm::new(SafeTensors::deserialize(&bytes).at(&path)?);
        let outputs = match (timm.has("conv_stem"), timm.has("layer1.0.conv1")) {
            (true, _) => mobilenet::build(&mut timm),
            (_, true) => resnet::build(&mut timm),
            _ => Err(Error::invalid("these are not timm's weights of MobileNetV3 or ResNet-18")),
        };
        timm.graph.outputs = outputs.at(&path)?;
        Ok(Body { graph: timm.graph, mean: timm::MEAN, is_pretrained: true })
    }

    fn weights(&self) -> &'static [Weights] {
        match self {
            Self::Auto => &[MOBILENET, LARGE_MOBILENET],
            Self::MobileNet => &[MOBILENET],
            Self::LargeMobileNet => &[LARGE_MOBILENET],
            Self::ResNet => &[RESNET],
            Self::None | Self::File(_) => &[],
        }
    }
}
