//! `lookonce [DATASET]`: the window.

use std::path::PathBuf;

use crate::detect::model::Overrides;
use crate::workspace::analysis::ScoringArguments;
use crate::{Error, Result};

#[derive(clap::Args)]
pub struct Arguments {
    /// A folder, a data.yaml, an annotation file or a video to open; without one, the last dataset or else sample scenes
    dataset: Option<PathBuf>,
    #[command(flatten)]
    options: super::dataset_arguments::OpenArguments,
    /// builtin, starter, a .safetensors, a Darknet .cfg, an .onnx, or hf:owner/repo/file
    #[arg(long)]
    model: Option<String>,
    /// Detections to show in place of a model's
    #[arg(long, value_name = "PATH", conflicts_with = "model", requires = "dataset")]
    predictions: Option<PathBuf>,
    /// Start in this lesson of the Learn tab
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=10))]
    lesson: Option<u8>,
    #[command(flatten)]
    scoring: ScoringArguments,
    #[command(flatten)]
    overrides: Overrides,
}

#[cfg(feature = "gui")]
pub fn run(arguments: Arguments) -> Result<()> {
    if let Some(flag) = arguments.overrides.to_arguments().first().filter(|_| arguments.model.is_none()) {
        return Err(Error::invalid(format!("{flag} needs --model")));
    }
    if let Some(path) = [&arguments.dataset, &arguments.predictions].into_iter().flatten().find(|path| !path.exists()) {
        return Err(Error::file(path, "no such file or folder"));
    }
    super::forgo_huge_pages();
    let folders = crate::support::settings_folder().zip(crate::support::cache_folder());
    let (settings_folder, cache_folder) =
        folders.ok_or_else(|| Error::invalid("there is no home folder to keep settings in"))?;
    crate::ui::run(crate::ui::Launch {
        dataset: arguments.dataset,
        options: arguments.options.options(),
        model: arguments.model,
        overrides: arguments.overrides,
        predictions: arguments.predictions,
        scoring: arguments.scoring,
        lesson: arguments.lesson.map(usize::from),
        settings_folder,
        cache_folder,
        pretrained: Some(crate::pretrained::Source::from_environment()),
        system_dialogs: true,
    })
}

#[cfg(not(feature = "gui"))]
pub fn run(_: Arguments) -> Result<()> {
    Err(Error::invalid("this build has no window (the `gui` feature is off); see `lookonce --help` for its commands"))
}

/// Says in a dialog why no window opens, if nobody would see it printed.
#[cfg_attr(not(feature = "gui"), expect(unused_variables))]
pub fn tell_without_console(text: &dyn std::fmt::Display) {
    #[cfg(feature = "gui")]
    crate::platform::window::tell_without_console(&text.to_string());
}
