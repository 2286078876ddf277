//! Writing COCO results.

use std::fmt::Write;
use std::path::Path;

use rayon::prelude::*;

use super::results::has_own_ids;
use crate::dataset::{Class, Dataset, Detection, Landmark, Visibility};
use crate::formats::coco::{category_ids, image_ids};
use crate::formats::discovery::head;
use crate::formats::discovery::names::with_slashes;
use crate::formats::syntax::json::{Id, has_key, quoted};
use crate::formats::syntax::pixels;
use crate::support::write_atomically;
use crate::{Error, Result};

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
    let images =
        dataset.images.par_iter().zip(image_ids(dataset)).zip(detections).map(|((image, spare_id), detections)| {
            let id = image.text_id.clone().map_or(Id::Number(image.id.unwrap_or(spare_id)), Id::Text);
            let name = if needs_names {
                format!(", \"file_name\": {}", quoted(&with_slashes(&image.path)))
            } else {
                String::new()
            };
            let mut text = String::new();
            for Detection { class, score, rect, landmarks, .. } in detections {
                let bbox = [rect.x1, rect.y1, rect.width(), rect.height()].map(pixels).join(", ");
                let _ = write!(
                    text,
                    ",\n{{\"image_id\": {id}{name}, {}, \"bbox\": [{bbox}], \"score\": {score:?}",
                    categories[*class]
                );
                if let Some(landmarks) = landmarks {
                    let triple = |Landmark { position, visibility }: &Landmark| {
                        format!(
                            "{}, {}, {}",
                            pixels(position.x),
                            pixels(position.y),
                            u8::from(*visibility != Visibility::Absent)
                        )
                    };
                    let _ =
                        write!(text, ", \"keypoints\": [{}]", Vec::from_iter(landmarks.iter().map(triple)).join(", "));
                }
                text.push('}');
            }
            text
        });
    let entries: String = images.collect();
    write_atomically(path, format!("[{}\n]\n", entries.trim_start_matches(',')).as_bytes())
}
