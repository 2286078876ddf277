//! Tells from their names which images are frames of one video, and in what order.

use std::collections::BTreeMap;
use std::ffi::OsStr;

use rustc_hash::FxHashSet;

use super::{Dataset, ImageEntry, ImageIndex};

/// Images whose names differ only in their last number.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sequence {
    /// By rising number. There are two at least.
    pub frames: Vec<Frame>,
    /// Whether their names or track ids say that they come from a video. Cameras number photos too.
    pub is_clip: bool,
}

/// An image's place in its [`Sequence`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Frame {
    /// The number in its name.
    pub number: u64,
    /// The image.
    pub image: ImageIndex,
}

/// The sequences that are known to be frames of a video: those named as `walk_frame_000012.jpg`, `frame12.png`,
/// `walk.mp4-12.jpg` or MOT's `img1/000012.jpg`, and those in which an object has a track id.
pub fn clips(dataset: &Dataset) -> Vec<Sequence> {
    sequences(dataset).into_iter().filter(|sequence| sequence.is_clip).collect()
}

/// How many of the `images` are frames of a clip of which another frame `is_learned`.
pub fn frames_of_learned_clips(
    dataset: &Dataset,
    images: &[ImageIndex],
    is_learned: impl Fn(ImageIndex) -> bool,
) -> usize {
    let learned = clips(dataset).into_iter().filter(|clip| clip.frames.iter().any(|frame| is_learned(frame.image)));
    let frames: FxHashSet<_> = learned.flat_map(|clip| clip.frames).map(|frame| frame.image).collect();
    images.iter().filter(|image| frames.contains(image)).count()
}

/// Every run of numbered images, whether or not it is a clip.
pub fn sequences(dataset: &Dataset) -> Vec<Sequence> {
    let mut by_name: BTreeMap<_, Sequence> = BTreeMap::new();
    for (image, entry) in dataset.images.iter().enumerate().filter(|(_, entry)| !entry.is_removed()) {
        let Some((before, number, after)) = split_name(entry) else { continue };
        let lowered = before.to_ascii_lowercase();
        let words = lowered.trim_end_matches(|c: char| !c.is_alphanumeric());
        let is_named = VIDEO_WORDS.iter().any(|word| words.ends_with(word));
        let mut folders: Vec<&OsStr> = entry.path.parent().into_iter().flatten().collect();
        let is_clip = is_named
            || words.is_empty() && folders.last() == Some(&OsStr::new("img1"))
            || entry.objects.iter().any(|object| object.track.is_some());
        // A clip with a name of its own is the same clip in the folder of every split.
        if is_named && !VIDEO_WORDS.contains(&words) {
            folders.retain(|folder| folder.to_str() != entry.split.as_deref());
        }
        let sequence = by_name.entry((folders, before, after)).or_default();
        sequence.frames.push(Frame { number, image });
        sequence.is_clip |= is_clip;
    }
    let mut sequences: Vec<_> = by_name.into_values().filter(|sequence| sequence.frames.len() > 1).collect();
    for sequence in &mut sequences {
        sequence.frames.sort_unstable();
    }
    sequences
}

/// What tools put before the number of a frame.
const VIDEO_WORDS: [&str; 6] = ["frame", ".mp4", "_mp4", ".mov", "_mov", ".avi"];

/// The last number in a file's name, and what stands before and after it.
fn split_name(entry: &ImageEntry) -> Option<(&str, u64, &str)> {
    let stem = entry.path.file_stem()?.to_str()?;
    // Roboflow adds a hash to every name.
    let stem = stem.split_once(".rf.").map_or(stem, |(name, _)| name);
    let end = stem.rfind(|c: char| c.is_ascii_digit())? + 1;
    let before = stem[..end].trim_end_matches(|c: char| c.is_ascii_digit());
    Some((before, stem[before.len()..end].parse().ok()?, &stem[end..]))
}
