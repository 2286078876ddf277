//! Writing COCO results.

use std::fmt::Write as _;
use std::io::Write as _;
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;

use super::results::has_own_ids;
use crate::dataset::{Class, Dataset, Detection, Geometry, ImageEntry, Landmark};
use crate::formats::catalog::coco::box_text;
use crate::formats::catalog::coco::segmentation::segmentation_text;
use crate::formats::paths::with_slashes;
use crate::formats::reading::head;
use crate::formats::saving::{category_ids, image_ids};
use crate::formats::syntax::json::{Id, has_key, quoted};
use crate::formats::syntax::json_edit::list;
use crate::formats::syntax::pixels;
use crate::support::{AtPath, write_atomically_with};
use crate::{Error, Result};

/// The images whose results are in memory as text at one time.
const BATCH: usize = 1000;

/// Fails if [`write_coco_results`] would refuse `path`, so that this is known before the model has run.
pub fn check_results_path(path: &Path) -> Result<()> {
    let head = if path.is_file() { head(path) } else { String::new() };
    let is_results = head.strip_prefix('[').is_some_and(|rest| rest.trim() == "]" || has_key(rest, "category_id", ""));
    match path.is_dir() || !head.is_empty() && !is_results {
        true => Err(Error::file(path, "exists and is no results file, so it is not replaced; choose another name")),
        false => Ok(()),
    }
}

/// Writes each image's detections, whose classes are positions in `classes`: the dataset's, then any others.
///
/// Where the dataset's own ids are not enough, names are written beside them. Only earlier results are replaced,
/// never labels or any other file.
pub fn write_coco_results(
    path: &Path,
    dataset: &Dataset,
    classes: &[Class],
    detections: &[Vec<Detection>],
) -> Result<()> {
    check_results_path(path)?;
    let own_id = |index: usize| dataset.classes.get(index).and_then(|class| class.id);
    let ids =
        category_ids(&Vec::from_iter((0..classes.len()).map(|index| Class { id: own_id(index), ..Class::default() })));
    let category = |(index, class): (usize, &Class)| match own_id(index) {
        Some(id) if id == ids[index] => format!("\"category_id\": {id}"),
        _ => format!("\"category_id\": {}, \"category_name\": {}", ids[index], quoted(&class.name)),
    };
    let categories: Vec<_> = classes.iter().enumerate().map(category).collect();
    let needs_names = !has_own_ids(dataset);
    let of_image = |((image, spare_id), detections): ((&Arc<ImageEntry>, i64), &Vec<Detection>)| {
        let mut names = image.text_id.clone().map_or(Id::Number(image.id.unwrap_or(spare_id)), Id::Text).to_string();
        if needs_names {
            names += &format!(", \"file_name\": {}", quoted(&with_slashes(&image.path)));
        }
        let mut text = String::new();
        for Detection { class, score, rect, shape, landmarks, .. } in detections {
            let (category, bbox) = (&categories[*class], box_text(*rect));
            let _ = write!(text, ",\n{{\"image_id\": {names}, {category}, \"bbox\": {bbox}, \"score\": {score:?}");
            if let Some(landmarks) = landmarks {
                let numbers = |point: &Landmark| [point.position.x, point.position.y, point.is_placed().into()];
                let _ = write!(text, ", \"keypoints\": {}", list(landmarks.iter().flat_map(numbers).map(pixels)));
            }
            if let Some(shape) = shape {
                let _ =
                    write!(text, ", \"segmentation\": {}", segmentation_text(&shape.geometry, shape.image_size, false));
                if let Geometry::OrientedBox(corners) = shape.geometry {
                    let _ =
                        write!(text, ", \"poly\": {}", list(corners.iter().flat_map(|at| [at.x, at.y]).map(pixels)));
                }
            }
            text.push('}');
        }
        text
    };
    let ids = image_ids(dataset);
    write_atomically_with(path, |file| {
        file.write_all(b"[").at(path)?;
        let mut is_first = true;
        for ((images, ids), detections) in
            dataset.images.chunks(BATCH).zip(ids.chunks(BATCH)).zip(detections.chunks(BATCH))
        {
            let text: String = images.par_iter().zip(ids.par_iter().copied()).zip(detections).map(of_image).collect();
            file.write_all(if is_first { text.trim_start_matches(',') } else { &text }.as_bytes()).at(path)?;
            is_first &= text.is_empty();
        }
        file.write_all(b"\n]\n").at(path)
    })
}
