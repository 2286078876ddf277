//! Problems that show in the image files.

use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use sha2::{Digest, Sha256};

use super::{Problem, ProblemKind};
use crate::Result;
use crate::dataset::{Dataset, ImageIndex, SplitRole};
use crate::geometry::PixelSize;
use crate::imaging;
use crate::support::{Progress, entries_of, has_extension};

/// How much of each end of two files of one length is compared before all of them is.
const GLANCE_BYTES: u64 = 1024;

/// Missing and unreadable images, sizes that differ from the labels', and copies of one image in two splits.
pub fn file_problems(dataset: &Dataset, progress: &Progress) -> Result<Vec<Problem>> {
    let (present, missing) = present_and_missing(dataset);
    let report = |image, message| Problem::of_image(ProblemKind::MissingImage, dataset, image, message);
    if present.is_empty() && missing.len() > 1 {
        // This is about no one image, and removing labels would be no fix for it.
        return Ok(vec![Problem {
            image: None,
            ..report(missing[0], format!("is missing, as are all {} images", missing.len()))
        }]);
    }
    let mut problems: Vec<_> = missing.into_iter().map(|image| report(image, "is missing".to_owned())).collect();
    progress.begin("Checking images", present.len() as u64);
    let examine = |&image: &ImageIndex| progress.advance(1).map(|()| examine(dataset, image));
    let (lengths, found): (Vec<_>, Vec<_>) = present.par_iter().map(examine).collect::<Result<_>>()?;
    problems.extend(found.into_iter().flatten());
    problems.extend(leaks(dataset, present.into_iter().zip(lengths), progress)?);
    Ok(problems)
}

/// One listing of each folder is far quicker than asking for every image of a set that came without them.
fn present_and_missing(dataset: &Dataset) -> (Vec<ImageIndex>, Vec<ImageIndex>) {
    let mut folders: FxHashMap<_, FxHashSet<_>> = FxHashMap::default();
    let is_present = |&image: &ImageIndex| {
        let path = &dataset.images[image].path;
        let names = folders.entry(path.parent().map_or("".as_ref(), Path::as_os_str)).or_insert_with_key(|folder| {
            entries_of(&dataset.root.join(folder)).map(|entry| entry.file_name().to_ascii_lowercase()).collect()
        });
        path.file_name().is_some_and(|name| names.contains(&name.to_ascii_lowercase()))
    };
    (0..dataset.images.len()).filter(|&image| !dataset.images[image].is_removed()).partition(is_present)
}

/// A file's length and its last bytes.
fn tail(path: &Path) -> std::io::Result<(u64, Vec<u8>)> {
    let mut file = File::open(path)?;
    let length = file.metadata()?.len();
    let mut bytes = vec![0; length.min(GLANCE_BYTES) as usize];
    file.seek(SeekFrom::Start(length - bytes.len() as u64))?;
    file.read_exact(&mut bytes).map(|()| (length, bytes))
}

/// Returns a value that equal files share, and the image's problem if it has one.
fn examine(dataset: &Dataset, image: ImageIndex) -> ((u64, u32), Option<Problem>) {
    let (path, entry) = (dataset.image_path(image), &dataset.images[image]);
    let (length, tail) = tail(&path).unwrap_or_default();
    let problem = |kind, message| Some(Problem::of_image(kind, dataset, image, message));
    let unreadable = |error| {
        Some(Problem { image: Some(image), ..Problem::from_error(ProblemKind::UnreadableImage, &entry.path, error) })
    };
    // Decoding every image would take minutes. One that was cut short lacks its end mark, so only those are decoded.
    let has_end = tail.ends_with(b"\xff\xd9") || tail.ends_with(b"IEND\xae\x42\x60\x82");
    let found = match imaging::upright_size(&path) {
        Err(error) => unreadable(error),
        Ok(PixelSize { width, height }) if u64::from(width) * u64::from(height) > imaging::MAX_PIXELS => {
            let limit = imaging::MAX_PIXELS / 1_000_000;
            problem(ProblemKind::UnreadableImage, format!("is {width}×{height}, over the limit of {limit} megapixels"))
        }
        Ok(size) if entry.size.is_some_and(|stated| stated != size) => {
            let is_turned = entry.size == Some(PixelSize::new(size.height, size.width));
            let cause = if is_turned { "; they may have been drawn without its EXIF rotation" } else { "" };
            entry.size_mismatch(size).and_then(|sizes| problem(ProblemKind::WrongSize, sizes + cause))
        }
        Ok(_) if has_end || !has_extension(&path, &["jpg", "jpeg", "png"]) => None,
        Ok(_) => match imaging::load_within(&path, PixelSize::new(64, 64)) {
            Ok(picture) => picture.damage.and_then(|damage| problem(ProblemKind::UnreadableImage, damage)),
            Err(error) => unreadable(error),
        },
    };
    ((length, crc32fast::hash(&tail)), found)
}

fn leaks(
    dataset: &Dataset,
    glances: impl Iterator<Item = (ImageIndex, (u64, u32))>,
    progress: &Progress,
) -> Result<Vec<Problem>> {
    let split = |image: ImageIndex| dataset.images[image].split.as_deref().filter(|_| !dataset.images[image].excluded);
    let mut alike: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for (image, glance @ (length, _)) in glances {
        if split(image).is_some() && length > 0 {
            alike.entry(glance).or_default().push(image);
        }
    }
    let suspects = alike.into_values().filter(|images| images.iter().any(|&image| split(image) != split(images[0])));
    let digest = |image: ImageIndex| {
        progress.check().map(|()| fs::read(dataset.image_path(image)).ok().map(|bytes| (image, Sha256::digest(bytes))))
    };
    let digests: Vec<_> = Vec::from_iter(suspects.flatten()).into_par_iter().map(digest).collect::<Result<_>>()?;
    let mut digests: Vec<_> = digests.into_iter().flatten().collect();
    // The copy in train counts as the original, since the others are what make a score too good.
    digests.sort_by_key(|(image, _)| (dataset.images[*image].split_role() != SplitRole::Training, *image));
    let mut originals = FxHashMap::default();
    let leak = |(image, digest)| {
        let twin: ImageIndex = *originals.entry(digest).or_insert(image);
        let (here, there) = split(image).zip(split(twin)).filter(|(here, there)| here != there)?;
        let message = format!("is in {here}, and identical to {} in {there}", dataset.images[twin].path.display());
        Some(Problem { twin: Some(twin), ..Problem::of_image(ProblemKind::Leak, dataset, image, message) })
    };
    Ok(digests.into_iter().filter_map(leak).collect())
}
