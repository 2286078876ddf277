//! The label files of an export, whose images are already in `SEQUENCE/img1` under their frame numbers.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::frames::SETTINGS;
use super::{CLASS_LIST, CLASSES, GROUND_TRUTH};
use crate::formats::catalog::toolkit::*;

pub fn create(dataset: &Dataset, placement: Placement) -> Result<Vec<NewFile>> {
    if placement == Placement::InPlace {
        return Err(Error::invalid("MOT needs its images in folders of its own; export a copy instead"));
    }
    let mut sequences = BTreeMap::<_, BTreeMap<u64, &ImageEntry>>::new();
    for image in &dataset.images {
        let frame = stem(&image.path).parse().map_err(|_| Error::file(&image.path, "is not named after a frame"))?;
        sequences.entry(folder_of(folder_of(&image.path))).or_default().insert(frame, image);
    }
    // The scoring tools know MOT's own classes only by their numbers.
    let own_number = |class: &Class| Some(CLASSES.iter().position(|name| *name == class.name)? + 1);
    let own_numbers: Option<Vec<_>> = dataset.classes.iter().map(own_number).collect();
    let names = own_numbers.is_none().then(|| dataset.classes.iter().map(|class| class_name(&class.name)));
    let class_list: Option<String> = names.map(|names| names.flat_map(|name| [name, "\n"]).collect());
    let numbers = own_numbers.unwrap_or_else(|| (1..=dataset.classes.len()).collect());
    let mut files = Vec::new();
    for (folder, frames) in sequences {
        files.push((folder.join("gt").join(GROUND_TRUTH), ground_truth(&frames, &numbers)));
        files.extend(class_list.clone().map(|list| (folder.join("gt").join(CLASS_LIST), list)));
        files.push((folder.join(SETTINGS), settings(folder, &frames)));
    }
    Ok(files)
}

fn ground_truth(frames: &BTreeMap<u64, &ImageEntry>, class_numbers: &[usize]) -> String {
    let tracks = || frames.values().flat_map(|image| &image.objects).filter_map(|object| object.track.map(u64::from));
    // Ids count from 1.
    let shift = u64::from(tracks().any(|track| track == 0));
    let mut last_id = tracks().max().unwrap_or(0) + shift;
    let mut text = String::new();
    for (frame, image) in frames {
        let mut taken = FxHashSet::default();
        for (object, rect) in image.objects.iter().filter_map(|object| Some((object, object.rect?))) {
            // The scoring tools refuse a frame in which an id repeats, even -1.
            let id = match object.track.filter(|track| taken.insert(*track)) {
                Some(track) => u64::from(track) + shift,
                None => {
                    last_id += 1;
                    last_id
                }
            };
            let sides = [rect.x1, rect.y1, rect.width(), rect.height()].map(pixels).join(",");
            let counts = u8::from(!object.flags.difficult && !object.flags.crowd);
            text += &format!("{frame},{id},{sides},{counts},{},1\n", class_numbers[object.class]);
        }
    }
    text
}

fn settings(folder: &Path, frames: &BTreeMap<u64, &ImageEntry>) -> String {
    let mut text = format!("[Sequence]\nname={}\nimDir=img1\nseqLength={}\n", file_name(folder), frames.len());
    if let Some(first) = frames.values().next() {
        if let Some(size) = first.size {
            text += &format!("imWidth={}\nimHeight={}\n", size.width, size.height);
        }
        text += &format!("imExt=.{}\n", first.path.extension().unwrap_or_default().display());
    }
    text
}
