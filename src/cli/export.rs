//! `lookonce export`

use std::path::PathBuf;

use super::progress_bar::with_progress_bar;
use crate::Result;
use crate::detect::model::{Model, ModelSource};

#[derive(clap::Args)]
pub struct Arguments {
    /// builtin, starter, a .safetensors of lookonce's, a Darknet .cfg, or hf:owner/repo/file
    model: ModelSource,
    /// Where to write the ONNX model
    #[arg(long, value_name = "FILE.onnx")]
    out: PathBuf,
}

pub fn run(arguments: Arguments) -> Result<()> {
    super::require_extension(&arguments.out, "onnx")?;
    let model = with_progress_bar(|progress| Model::load(&arguments.model, progress))?;
    for assumption in &model.info.assumptions {
        eprintln!("warning: {assumption}");
    }
    if let Some(tiling) = model.info.tiling {
        eprintln!("note: the network takes one tile. Other programs must cut images into {tiling} themselves");
    }
    model.export_onnx(&arguments.out)?;
    super::print_result(arguments.out.display())
}
