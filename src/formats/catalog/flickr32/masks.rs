//! The pictures of a photo's masks: `PHOTO.mask.N.png` for its box in row N, from 0, and `PHOTO.mask.merged.png`.
//!
//! If a photo has any, each of its boxes has one. That of a plain box fills it.

use std::collections::BTreeMap;
use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::{Flickr32, usual_boxes_file};
use crate::formats::catalog::toolkit::*;
use crate::formats::storage::in_parallel;

const MERGED: &str = "merged";
/// A mask belongs to a box if its extent overlaps that by this IoU, whatever its number.
const LEAST_OVERLAP: f64 = 0.5;

fn picture_file(boxes_file: &Path, name: impl std::fmt::Display) -> PathBuf {
    boxes_file.with_extension("").with_extension(format!("mask.{name}.png"))
}

/// The files of a photo's single masks that `exists` knows. There can be more than rows, if a row was deleted by hand.
fn numbered(boxes_file: &Path, rows: usize, exists: impl Fn(&Path) -> bool) -> Vec<(usize, PathBuf)> {
    let mut found = Vec::new();
    for (number, file) in (0..).map(|number| (number, picture_file(boxes_file, number))) {
        if exists(&file) {
            found.push((number, file));
        } else if number >= rows {
            break;
        }
    }
    found
}

fn filled(rect: Rect) -> Mask {
    let [left, top, right, bottom] = rect.clipped(&Mask::LARGEST.into()).rounded().sides().map(|side| side as u32);
    Mask::from_spans((left..right).map(|column| (column, top..bottom)))
}

/// Gives the boxes their masks, and returns what is wrong with the pictures.
pub fn read(files: &Files, boxes_file: &Path, labels: &mut Labels) -> Vec<Problem> {
    let (mut masks, mut problems) = (Vec::new(), Vec::new());
    let rows = labels.objects.len() + labels.skipped.len();
    for (number, file) in numbered(boxes_file, rows, |file| files.has(file)) {
        let decode = |bytes: Vec<u8>| mask_forms::mask_of_picture(&bytes).map_err(Error::invalid);
        match files.read_raw(&file).and_then(|bytes| bytes.map(decode).transpose()) {
            Ok(mask) => masks.extend(mask.and_then(|mask| Some((number, file, mask.extent()?, mask)))),
            Err(error) => problems.push(Problem::from_error(ProblemKind::UnreadableLabels, file, error)),
        }
    }
    // It says nothing new, but saving must know what it holds.
    if let Err(error) = files.read_raw(&picture_file(boxes_file, MERGED)) {
        problems.push(Problem::from_error(ProblemKind::UnreadableLabels, picture_file(boxes_file, MERGED), error));
    }
    labels.is_unusable |= !problems.is_empty();

    let mut free: BTreeMap<_, _> = labels.objects.iter_mut().map(|found| &mut found.object).enumerate().collect();
    // Tools that edit only the boxes leave the numbers of the masks as they were. So a mask goes to its own row if it
    // lies there, or else to a row where it does lie, and only then to its own row after all.
    for round in 0..3 {
        masks.retain_mut(|(number, _, extent, mask)| {
            let overlap =
                |row: &usize| free.get(row).and_then(|object| object.rect).map_or(0.0, |rect| rect.iou(extent));
            let best = || free.keys().copied().max_by(|a, b| overlap(a).total_cmp(&overlap(b)));
            let row = if round == 1 { best() } else { Some(*number) };
            let row = row.filter(|row| round == 2 || overlap(row) >= LEAST_OVERLAP);
            let Some(object) = row.and_then(|row| free.remove(&row)) else { return true };
            (object.area, object.shape) = (Some(mask.area()), Shape::new(Geometry::Mask(std::mem::take(mask))));
            false
        });
    }
    let message = "belongs to no box; it is left out, and goes to .lookonce/originals once the photo is edited";
    problems.extend(masks.into_iter().map(|(_, file, ..)| Problem::new(ProblemKind::OddRecord, file, message)));
    problems
}

/// The mask of each object, and last the merged one, with the names of their files.
fn masks_of(objects: &[&Object], boxes_file: &Path, size: PixelSize) -> Vec<(PathBuf, Mask)> {
    let mask = |object: &Object| {
        let own = object.geometry().map(|geometry| geometry.to_mask(size)).filter(|mask| mask.extent().is_some());
        own.unwrap_or_else(|| filled(object.bounds().unwrap_or_default()).clipped(&size.into()))
    };
    let mut masks =
        Vec::from_iter(objects.iter().enumerate().map(|(row, one)| (picture_file(boxes_file, row), mask(one))));
    let merged = Mask::from_spans(masks.iter().flat_map(|(_, mask)| mask.spans()));
    masks.extend((!objects.is_empty()).then(|| (picture_file(boxes_file, MERGED), merged)));
    masks
}

/// The pictures for an exported photo.
pub fn create(dataset: &Dataset, image: ImageIndex) -> NewPictures {
    let entry = &dataset.images[image];
    let Some(size) = entry.size.filter(|_| entry.objects.iter().any(|object| !object.shape.is_box())) else {
        return Vec::new();
    };
    let masks = masks_of(&Vec::from_iter(&entry.objects), &usual_boxes_file(&entry.path), size);
    masks.into_iter().map(|(file, mask)| (file, mask_forms::picture_of_mask(&mask, size))).collect()
}

#[derive(Default)]
pub struct MaskWriter {
    /// The pictures that each edited photo was opened with.
    opened: FxHashMap<ImageIndex, BTreeMap<PathBuf, Vec<u8>>>,
}

impl Writer for MaskWriter {
    fn rewrite(&mut self, revision: &Revision, baselines: &mut Baselines) -> Result<Vec<Rewrite>> {
        Sidecars(Flickr32).rewrite(revision, baselines)
    }

    fn add_images(&mut self, dataset: &Dataset, label_files: &mut Vec<Arc<Path>>) {
        Sidecars(Flickr32).add_images(dataset, label_files);
    }

    fn redraw(&mut self, revision: &Revision, baselines: &Baselines) -> Result<Vec<Picture>> {
        let mut images = revision.changed_since(revision.saved);
        images.retain(|&image| revision.opened.images[image].state != LabelState::Unreadable);
        let present = |image: ImageIndex| {
            let (boxes_file, is_expected) =
                (&revision.label_files[image], |file: &Path| baselines.expected(file).is_some());
            let numbered = numbered(boxes_file, revision.saved.images[image].objects.len(), is_expected);
            numbered.into_iter().map(|(_, file)| file).chain([picture_file(boxes_file, MERGED)])
        };
        for &image in &images {
            if let Entry::Vacant(unread) = self.opened.entry(image) {
                let read = |file: PathBuf| {
                    Some(read_bytes(&revision.now.root.join(&file)).transpose()?.map(|bytes| (file, bytes)))
                };
                unread.insert(present(image).filter_map(read).collect::<Result<_>>()?);
            }
        }
        let redraw = |&image: &ImageIndex| {
            let (opened, boxes_file) = (&self.opened[&image], &revision.label_files[image]);
            // Whatever an earlier save wrote goes, unless it is still wanted.
            let earlier = (0..revision.saved.images[image].objects.len()).map(|row| picture_file(boxes_file, row));
            let mut pictures: BTreeMap<_, _> =
                present(image).chain(earlier).chain(opened.keys().cloned()).map(|file| (file, None)).collect();
            pictures.extend(wanted(revision, image, opened)?.into_iter().map(|(file, bytes)| (file, Some(bytes))));
            Ok(Vec::from_iter(pictures))
        };
        Ok(in_parallel(&images, redraw).into_iter().collect::<Result<Vec<_>>>()?.concat())
    }
}

/// The pictures that a photo is to have. A mask that is in one of those that it was `opened` with keeps its bytes.
fn wanted(revision: &Revision, image: ImageIndex, opened: &BTreeMap<PathBuf, Vec<u8>>) -> Result<NewPictures> {
    let Changes { mut kept, added, removed, .. } = revision.changes(image);
    if added.is_empty() && removed.is_empty() && !kept.iter().any(|kept| kept.is_moved() || kept.is_reshaped()) {
        return Ok(opened.clone().into_iter().collect());
    }
    kept.sort_by_key(|kept| kept.start);
    let rows: Vec<_> = kept.iter().map(|kept| kept.after).chain(added).collect();
    if opened.is_empty() && rows.iter().all(|object| object.shape.is_box()) {
        return Ok(Vec::new());
    }
    let unsized_photo =
        || Error::file(revision.now.image_path(image), "cannot be read, so its masks cannot be written");
    let size = revision.now.image_size(image).ok_or_else(unsized_photo)?;
    let known: Vec<_> = opened
        .iter()
        .filter_map(|(file, bytes)| Some((file, mask_forms::mask_of_picture(bytes).ok()?, bytes)))
        .collect();
    let picture = |(file, mask): (PathBuf, Mask)| {
        let same = known.iter().filter(|(_, old, _)| *old == mask).min_by_key(|(old_file, ..)| **old_file != file);
        (file, same.map_or_else(|| mask_forms::picture_of_mask(&mask, size), |(.., bytes)| bytes.to_vec()))
    };
    Ok(masks_of(&rows, &revision.label_files[image], size).into_iter().map(picture).collect())
}
