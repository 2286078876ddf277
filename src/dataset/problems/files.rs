//! Problems that show in the image files.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use sha2::{Digest, Sha256};

use super::{Problem, ProblemKind};
use crate::Result;
use crate::dataset::{Dataset, ImageIndex};
use crate::geometry::PixelSize;
use crate::imaging;
use crate::support::Progress;

/// How much of each end of two files of one length is compared before all of them is.
const GLANCE_BYTES: u64 = 1024;

/// Missing and unreadable images, sizes that differ from the labels', and copies of one image in two splits.
pub fn file_problems(dataset: &Dataset, progress: &Progress) -> Result<Vec<Problem>> {
    let present = present_images(dataset);
    let missing = dataset.images.len() - present.len();
    let mut problems = Vec::new();
    if present.is_empty() && missing > 1 {
        let message = format!("is missing, as are all {missing} images");
        return Ok(vec![Problem::of_image(ProblemKind::MissingImage, dataset, 0, message)]);
    }
    let absent = (0..dataset.images.len()).filter(|image| present.binary_search(image).is_err());
    problems.extend(
        absent.map(|image| Problem::of_image(ProblemKind::MissingImage, dataset, image, "is missing".to_owned())),
    );
    progress.begin("Checking images", present.len() as u64);
    let examine = |&image: &ImageIndex| progress.advance(1).map(|()| examine(dataset, image));
    let (lengths, found): (Vec<_>, Vec<_>) = present.par_iter().map(examine).collect::<Result<_>>()?;
    problems.extend(found.into_iter().flatten());
    problems.extend(leaks(dataset, present.into_iter().zip(lengths), progress)?);
    Ok(problems)
}

/// One listing of each folder is far quicker than asking for every image of a set that came without them.
fn present_images(dataset: &Dataset) -> Vec<ImageIndex> {
    let mut folders: FxHashMap<&OsStr, FxHashSet<_>> = FxHashMap::default();
    let is_present = |&image: &ImageIndex| {
        let path = &dataset.images[image].path;
        let names = folders.entry(path.parent().map_or("".as_ref(), Path::as_os_str)).or_insert_with_key(|folder| {
            fs::read_dir(dataset.root.join(folder))
                .into_iter()
                .flatten()
                .flatten()
                .map(|entry| entry.file_name().to_ascii_lowercase())
                .collect()
        });
        path.file_name().is_some_and(|name| names.contains(&name.to_ascii_lowercase()))
    };
    (0..dataset.images.len()).filter(is_present).collect()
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
    let ends_with_mark = ["jpg", "jpeg", "png"]
        .iter()
        .any(|kind| path.extension().is_some_and(|found| found.eq_ignore_ascii_case(kind)));
    let found = match imaging::upright_size(&path) {
        Err(error) => unreadable(error),
        Ok(PixelSize { width, height }) if u64::from(width) * u64::from(height) > imaging::MAX_PIXELS => {
            let limit = imaging::MAX_PIXELS / 1_000_000;
            problem(ProblemKind::UnreadableImage, format!("is {width}×{height}, over the limit of {limit} megapixels"))
        }
        Ok(size) if entry.size.is_some_and(|stated| stated != size) => {
            let stated = entry.size.unwrap_or_default();
            let is_turned = stated == PixelSize::new(size.height, size.width);
            let cause = if is_turned { "; they may have been drawn without its EXIF rotation" } else { "" };
            let sizes =
                format!("is {}×{}, but its labels say {}×{}", size.width, size.height, stated.width, stated.height);
            problem(ProblemKind::WrongSize, sizes + cause)
        }
        Ok(_) if has_end || !ends_with_mark => None,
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
    let split = |image: ImageIndex| dataset.images[image].split.as_deref();
    let mut alike: FxHashMap<_, Vec<_>> = FxHashMap::default();
    glances
        .filter(|(image, (length, _))| split(*image).is_some() && *length > 0)
        .for_each(|(image, glance)| alike.entry(glance).or_default().push(image));
    let suspects = alike.into_values().filter(|images| images.iter().any(|&image| split(image) != split(images[0])));
    let digest = |image: ImageIndex| {
        progress.check().map(|()| fs::read(dataset.image_path(image)).ok().map(|bytes| (image, Sha256::digest(bytes))))
    };
    let mut digests: Vec<_> = Vec::from_iter(suspects.flatten())
        .into_par_iter()
        .map(digest)
        .collect::<Result<Vec<_>>>()?
        .into_iter()
        .flatten()
        .collect();
    // The copy in train counts as the original, since the others are what make a score too good.
    digests.sort_by_key(|(image, _)| (split(*image) != Some("train"), *image));
    let mut originals = FxHashMap::default();
    let leak = |(image, digest)| {
        let twin: ImageIndex = *originals.entry(digest).or_insert(image);
        let (here, there) = split(image).zip(split(twin)).filter(|(here, there)| here != there)?;
        let message = format!("is in {here}, and identical to {} in {there}", dataset.images[twin].path.display());
        Some(Problem { twin: Some(twin), ..Problem::of_image(ProblemKind::Leak, dataset, image, message) })
    };
    Ok(digests.into_iter().filter_map(leak).collect())
}
