use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use super::companion_files::{only_model_in, partner};
use super::files::{extension, read_file};
use super::{Model, darknet, starter};
use crate::platform::{IS_BROWSER, desktop_only};
use crate::support::{AtPath, HubFile, Progress, has_extension};
use crate::{Error, Result};

const BUILTIN: &[u8] = include_bytes!("../../../assets/builtin.safetensors");
const UNKNOWN_KIND: &str = "a model is builtin, starter, hf:owner/repo/file, or a .safetensors, .cfg or .onnx file";

/// Where a model comes from. It parses from, and prints as, the command line's MODEL.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ModelSource {
    /// The embedded model, which knows only the generated street scenes.
    Builtin,
    /// Yolo-Fastest 1.1, for everyday photos; downloaded once.
    Starter,
    /// A `.safetensors` of ours, a Darknet `.cfg` or an `.onnx`, or a folder that holds one of them.
    File(PathBuf),
    Hub(HubFile),
}

/// A model as its file gives it.
pub(super) enum Loaded {
    Own(Box<Model>),
    Onnx(PathBuf),
}

impl FromStr for ModelSource {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Ok(match (text, text.strip_prefix("hf:")) {
            ("builtin", _) => Self::Builtin,
            ("starter", _) => Self::Starter,
            (_, Some(file)) => Self::Hub(file.parse()?),
            (path, None) => Self::File(path.into()),
        })
    }
}

impl fmt::Display for ModelSource {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Builtin => formatter.write_str("builtin"),
            Self::Starter => formatter.write_str("starter"),
            Self::File(path) => path.display().fmt(formatter),
            Self::Hub(file) => write!(formatter, "hf:{file}"),
        }
    }
}

impl ModelSource {
    /// The endings of the files that can be opened as models.
    pub const EXTENSIONS: [&str; 4] = ["safetensors", "cfg", "weights", "onnx"];

    /// Whether loading it needs no download.
    pub fn is_at_hand(&self) -> bool {
        match self {
            Self::Builtin | Self::File(_) => true,
            Self::Starter => starter::is_downloaded(),
            Self::Hub(file) => file.cached().is_some(),
        }
    }

    pub(super) fn load(&self, progress: &Progress) -> Result<Loaded> {
        let own = |model: Model| Loaded::Own(Box::new(model));
        match self {
            Self::Builtin => Model::from_bytes(BUILTIN).map(own),
            _ if IS_BROWSER => Err(desktop_only()),
            Self::Starter => starter::load(progress).map(own),
            Self::File(path) => load_file(path),
            Self::Hub(file) => load_from_hub(file, progress),
        }
    }

    /// The file at `name` below the folder of this source's `model` file, downloaded first if need be.
    pub(super) fn file_beside(&self, model: &Path, name: &Path, progress: &Progress) -> Result<PathBuf> {
        match self {
            Self::Hub(file) => file.beside(name).fetch(progress),
            _ => Ok(model.with_file_name(name)),
        }
    }
}

impl Model {
    /// Reads a native or Darknet model.
    pub fn load(source: &ModelSource, progress: &Progress) -> Result<Self> {
        match source.load(progress)? {
            Loaded::Own(model) => Ok(*model),
            Loaded::Onnx(path) => Err(Error::file(path, "this is already an ONNX model")),
        }
    }
}

fn load_from_hub(file: &HubFile, progress: &Progress) -> Result<Loaded> {
    let is_new = file.cached().is_none();
    let path = file.fetch(progress)?;
    if is_new && !has_extension(&path, &["safetensors"]) {
        // Names are optional; without them the model says that its classes are numbered.
        let _ = file.with_extension("names").fetch(progress);
    }
    if has_extension(&path, &["cfg", "weights"]) {
        // One of the two may be in another client's cache, and so not beside the other.
        let [cfg, weights] = ["cfg", "weights"].map(|ending| file.with_extension(ending).fetch(progress));
        return darknet::load(&cfg?, &weights?).map(|model| Loaded::Own(Box::new(model)));
    }
    load_file(&path)
}

fn load_file(path: &Path) -> Result<Loaded> {
    if path.is_dir() {
        return load_file(&only_model_in(path)?);
    }
    let model = match extension(path).as_str() {
        "onnx" => return Ok(Loaded::Onnx(path.to_owned())),
        "safetensors" => Model::from_bytes(&read_file(path)?).at(path)?,
        "cfg" | "weights" if !path.is_file() => return Err(Error::file(path, "there is no such file")),
        "cfg" => darknet::load(path, &partner(path, "weights")?)?,
        "weights" => darknet::load(&partner(path, "cfg")?, path)?,
        "pt" | "pth" => return Err(Error::file(path, "PyTorch files cannot be run; export the model as ONNX")),
        _ => return Err(Error::file(path, UNKNOWN_KIND)),
    };
    Ok(Loaded::Own(Box::new(model)))
}
