//! `lookonce frames`

use std::num::NonZero;
use std::path::PathBuf;

use super::print_result;
use super::progress_bar::with_progress_bar;
use crate::Result;
use crate::video::{self, Choice};

#[derive(clap::Args)]
pub struct Arguments {
    /// A file that the installed ffmpeg can read
    video: PathBuf,
    /// The folder for the frames. It may hold those of other videos
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Keep every Nth frame; 1 keeps all [default: those that differ enough to be worth labelling]
    #[arg(long, value_name = "N")]
    every: Option<NonZero<u32>>,
}

pub fn run(Arguments { video, out, every }: Arguments) -> Result<()> {
    let choice = every.map_or(Choice::Distinct, Choice::Every);
    let extracted = with_progress_bar(|progress| video::extract(&video, &out, choice, progress))?;
    if let Some(damage) = extracted.damage {
        eprintln!("warning: {damage}");
    }
    print_result(format!("{}: frames {}", out.display(), extracted.frames.len()))
}
