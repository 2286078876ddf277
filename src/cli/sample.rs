//! `lookonce sample`

use std::path::PathBuf;

use super::print_result;
use super::progress_bar::with_progress_bar;
use crate::formats::{self, Format};
use crate::scenes::{self, Series};
use crate::{Error, Result};

const MOST_IMAGES: i64 = 1_000_000;

#[derive(clap::Args)]
pub struct Arguments {
    /// A new or empty folder for the pictures and their COCO labels
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// How many scenes to draw
    #[arg(long, value_name = "N", default_value_t = 200, value_parser = clap::value_parser!(u32).range(1..=MOST_IMAGES))]
    images: u32,
    /// Which series of scenes: the same seed gives the same pictures
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u32,
    /// Leave out bad weather, distant views, buses, and vehicles that turn or look like another class
    #[arg(long)]
    easy: bool,
}

pub fn run(Arguments { out, images, seed, easy }: Arguments) -> Result<()> {
    if out.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
        let message = "the folder is not empty, and labels in it could be overwritten; choose another";
        return Err(Error::file(&out, message));
    }
    let objects = with_progress_bar(|progress| {
        let dataset = scenes::write_dataset(&out, images, Series { seed, is_easy: easy }, progress)?;
        formats::write_in_place(&dataset, Format::Coco, progress)?;
        Ok::<usize, Error>(dataset.images.iter().map(|image| image.objects.len()).sum())
    })?;
    print_result(format!("{}: scenes {images}, objects {objects}", out.display()))
}
