//! The arguments that name a dataset.

use std::path::PathBuf;

use super::progress_bar::with_progress_bar;
use crate::Result;
use crate::dataset::problems::Problem;
use crate::formats::{self, BoxLayout, Format, OpenOptions, Opened};

/// How many problems are printed as warnings before the rest are only counted.
const MOST_WARNINGS: usize = 10;
const HEADING: &str = "Reading the dataset";

#[derive(clap::Args)]
pub struct DatasetArguments {
    /// A folder, a data.yaml or an annotation file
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
    /// Opens the dataset, and warns of what could not be read.
    pub fn open(&self) -> Result<Opened> {
        self.open_without_warnings().inspect(|opened| warn_of(&opened.problems))
    }

    pub fn open_without_warnings(&self) -> Result<Opened> {
        let opened = with_progress_bar(|progress| formats::open(&self.path, &self.options.options(), progress))?;
        opened.remarks.iter().for_each(|remark| eprintln!("note: {remark}"));
        Ok(opened)
    }
}

pub fn warn_of(problems: &[Problem]) {
    problems.iter().take(MOST_WARNINGS).for_each(|problem| eprintln!("warning: {problem}"));
    if problems.len() > MOST_WARNINGS {
        eprintln!("warning: {} more problems are not shown", problems.len() - MOST_WARNINGS);
    }
}
