//! A video's frames as image files, by way of the ffmpeg that the user has installed.
//!
//! ```no_run
//! use lookonce::video::{self, Choice};
//!
//! let written = video::extract("walk.mp4".as_ref(), "walk".as_ref(), Choice::Distinct, &Default::default())?;
//! println!("{} frames", written.frames.len());
//! # Ok::<(), lookonce::Error>(())
//! ```

mod decoder;
mod sieve;
mod stamp;

pub use stamp::time_of;

use std::fs;
use std::num::NonZero;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::geometry::PixelSize;
use crate::support::{AtPath, Error, Progress, Result, has_extension};
use decoder::{Decoded, Decoder};
use sieve::Sieve;

/// The endings, in lower case, of the files that count as videos.
pub const EXTENSIONS: [&str; 15] =
    ["mp4", "m4v", "mov", "mkv", "webm", "avi", "mpg", "mpeg", "mts", "m2ts", "ts", "wmv", "flv", "3gp", "ogv"];

/// Whether the name is a video's.
pub fn is_video_name(path: &Path) -> bool {
    has_extension(path, &EXTENSIONS)
}

/// Which frames to keep.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Choice {
    /// Those that differ enough from the last one kept to be worth labelling.
    #[default]
    Distinct,
    /// The first, and every nth after it.
    Every(NonZero<u32>),
}

/// What the start of a video tells of it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Overview {
    /// That of its frames, upright.
    pub size: PixelSize,
    /// Its length, if the file states that.
    pub seconds: Option<f64>,
}

/// Reads a video's first frame. It fails as [`extract`] would if ffmpeg is missing or the file is no video.
pub fn overview(video: &Path, progress: &Progress) -> Result<Overview> {
    let mut decoder = Decoder::open(video, 1)?;
    let size = decoder.next(progress)?.map(|first| first.pixels.dimensions().into()).unwrap_or_default();
    Ok(Overview { size, seconds: decoder.duration })
}

/// What [`extract`] has written.
#[derive(Clone, Debug, PartialEq)]
pub struct Extracted {
    /// In the order in which they are shown.
    pub frames: Vec<PathBuf>,
    /// Why frames may be missing or spoilt.
    pub damage: Option<Error>,
}

/// Writes frames into `folder` as `NAME_frame_000123.jpg`, numbered from 0 by their place in the video.
///
/// They appear together at the end, so a run that fails or is cancelled leaves none. No file is replaced: a frame that
/// is there already is left, and a different file of the same name is an error.
pub fn extract(video: &Path, folder: &Path, choice: Choice, progress: &Progress) -> Result<Extracted> {
    let is_new = !folder.exists();
    let extracted = stage_and_move(video, folder, choice, progress);
    if extracted.is_err() && is_new {
        // It stays if anything else has been put there.
        let _ = fs::remove_dir(folder);
    }
    extracted
}

fn stage_and_move(video: &Path, folder: &Path, choice: Choice, progress: &Progress) -> Result<Extracted> {
    let (every, mut sieve) = match choice {
        Choice::Distinct => (1, Some(Sieve::default())),
        Choice::Every(every) => (every.get(), None),
    };
    let mut decoder = Decoder::open(video, every)?;
    fs::create_dir_all(folder).at(folder)?;
    let staging = tempfile::Builder::new().prefix(".frames").tempdir_in(folder).at(folder)?;
    let write = |(name, frame): (String, Decoded)| {
        let (bytes, path) = (stamp::encode(&frame.pixels, frame.seconds).at(video)?, folder.join(&name));
        if fs::read(&path).is_ok_and(|old| old != bytes) {
            return Err(Error::file(path, "another picture has this name; choose another folder, or rename the video"));
        }
        fs::write(staging.path().join(&name), bytes).at(path).map(|()| name)
    };

    let clip = video.file_stem().unwrap_or_default().to_string_lossy();
    let (mut names, mut waiting, mut number) = (Vec::new(), Vec::new(), 0);
    while let Some(frame) = decoder.next(progress)? {
        let milliseconds = |seconds: f64| (seconds * 1000.0) as u64;
        if number == 0 {
            progress.begin("Reading frames", decoder.duration.map_or(0, milliseconds));
        }
        progress.advance(milliseconds(frame.seconds).saturating_sub(progress.counts().0))?;
        if sieve.as_mut().is_none_or(|sieve| sieve.keeps(&frame)) {
            // A leading dot would hide the file.
            waiting.push((format!("{}_frame_{number:06}.jpg", clip.trim_start_matches('.')), frame));
        }
        if waiting.len() >= rayon::current_num_threads() {
            names.extend(waiting.par_drain(..).map(write).collect::<Result<Vec<_>>>()?);
        }
        number += u64::from(every);
    }
    names.extend(waiting.par_drain(..).map(write).collect::<Result<Vec<_>>>()?);

    let frames: Vec<_> = names.iter().map(|name| folder.join(name)).collect();
    for (name, path) in names.iter().zip(&frames).filter(|(_, path)| !path.exists()) {
        crate::support::rename(&staging.path().join(name), path).at(path)?;
    }
    let damage = |cause| Error::file(video, format!("some frames may be missing or spoilt: {cause}"));
    Ok(Extracted { frames, damage: decoder.damage.take().map(damage) })
}
