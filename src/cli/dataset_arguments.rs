//! The arguments that name a dataset.

use std::path::PathBuf;

use super::progress_bar::with_progress_bar;
use super::warnings::warn_of;
use crate::Result;
use crate::dataset::LabelState;
use crate::formats::{self, BoxLayout, Format, OpenOptions, Opened};

const HEADING: &str = "Reading the dataset";

#[derive(clap::Args)]
pub struct DatasetArguments {
    /// A folder, a zip file, a data.yaml or an annotation file
    #[arg(value_name = "DATASET")]
    pub path: PathBuf,
    #[command(flatten)]
    pub options: OpenArguments,
}

#[derive(clap::Args)]
pub struct OpenArguments {
    /// The dataset's format [default: detected]
    #[arg(long, ignore_case = true, help_heading = HEADING)]
    format: Option<Format>,
    /// Use only this split; val also finds valid
    #[arg(long, value_name = "NAME", help_heading = HEADING)]
    split: Option<String>,
    /// What the numbers in text files of boxes are
    #[arg(long, value_name = "LAYOUT", default_value = "corners", help_heading = HEADING)]
    box_layout: BoxLayout,
}

impl OpenArguments {
    pub fn options(&self) -> OpenOptions {
        OpenOptions { format: self.format, split: self.split.clone(), box_layout: self.box_layout }
    }
}

impl DatasetArguments {
    /// A second dataset, to which the flags for the first do not apply.
    pub fn of(path: &std::path::Path) -> Self {
        Self {
            path: path.to_owned(),
            options: OpenArguments { format: None, split: None, box_layout: BoxLayout::default() },
        }
    }

    /// Opens the dataset, and warns of what could not be read.
    pub fn open(&self) -> Result<Opened> {
        let opened = self.open_without_warnings()?;
        warn_of(&opened.problems);
        let unreadable = opened.dataset.images.iter().filter(|image| image.state == LabelState::Unreadable).count();
        if unreadable > 0 {
            eprintln!("warning: images whose labels cannot be read, and are not used: {unreadable}");
        }
        Ok(opened)
    }

    pub fn open_without_warnings(&self) -> Result<Opened> {
        let opened = with_progress_bar(|progress| formats::open(&self.path, &self.options.options(), progress))?;
        for remark in &opened.remarks {
            eprintln!("note: {remark}");
        }
        Ok(opened)
    }
}
