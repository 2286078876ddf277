//! Places for an export's images in a format that keeps each video in a folder of numbered frames.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::naming::{Namer, word};
use crate::dataset::{Dataset, Frame, ImageIndex, sequences};
use crate::formats::paths::{file_name, folder_of, is_part_folder, stem};

/// For each image, `SPLIT/SEQUENCE/img1/NUMBER`.
pub fn places(dataset: &Dataset) -> Vec<PathBuf> {
    let members = |frames: Vec<Frame>| Vec::from_iter(frames.iter().map(|frame| frame.image));
    let mut runs: Vec<_> = sequences(dataset).into_iter().map(|sequence| members(sequence.frames)).collect();
    let numbered: FxHashSet<_> = runs.iter().flatten().copied().collect();
    let has_tracks = |image: &ImageIndex| dataset.images[*image].objects.iter().any(|object| object.track.is_some());
    let (tracked, photos): (Vec<_>, Vec<_>) =
        (0..dataset.images.len()).filter(|image| !numbered.contains(image)).partition(has_tracks);
    // In one sequence, their ids would join unrelated objects.
    runs.extend(tracked.into_iter().map(|image| vec![image]));
    let named = runs.into_iter().map(|run| (name_of(dataset, run[0]), run)).chain([("photos".to_owned(), photos)]);

    let (mut namer, mut places) = (Namer::without(&[]), vec![PathBuf::new(); dataset.images.len()]);
    for (name, run) in named {
        let mut by_split = BTreeMap::<_, Vec<_>>::new();
        for image in run {
            by_split.entry(dataset.images[image].split.as_deref().unwrap_or_default()).or_default().push(image);
        }
        for (split, images) in by_split {
            let folder = Path::new(split).join(namer.unique(&word(&name))).join("img1");
            for (number, image) in (1..).zip(images) {
                places[image] = folder.join(format!("{number:06}"));
            }
        }
    }
    places
}

/// What the frames' names begin with, or else their folder's name.
fn name_of(dataset: &Dataset, frame: ImageIndex) -> String {
    let path = dataset.image_path(frame);
    let name = stem(&path);
    let is_gap = |c: char| !c.is_alphanumeric();
    let name = name.trim_end_matches(|c: char| c.is_ascii_digit()).trim_end_matches(is_gap);
    let name = name.trim_end_matches("frame").trim_end_matches(is_gap);
    let folder = folder_of(&path).ancestors().find(|folder| !folder.file_name().is_some_and(is_part_folder));
    if name.is_empty() { file_name(folder.unwrap_or(&path)).into_owned() } else { name.to_owned() }
}
