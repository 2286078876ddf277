//! Making a new YOLO dataset.

use std::collections::BTreeSet;

use super::names;
use super::rows::{Pose, Rows};
use crate::formats::catalog::toolkit::*;

pub fn create(dataset: &Dataset, placement: Placement) -> Result<Vec<NewFile>> {
    let objects = dataset.images.iter().flat_map(|image| &image.objects);
    let used = objects.filter_map(|object| {
        placed(object).next().and(Some(object.landmarks.len().max(dataset.classes[object.class].landmarks.names.len())))
    });
    let pose = used.max().map(|landmarks| Pose { landmarks, has_visibility: true });
    let rows = Rows { pose, is_pose_declared: true, named_classes: dataset.classes.len(), has_shapes: false };
    let mut files = create_all(&rows, dataset, |image| rows.label_file(image))?;
    if placement == Placement::InPlace && pose.is_none() {
        let names = dataset.classes.iter().map(|class| format!("{}\n", class.name));
        files.insert(0, ("classes.txt".into(), names.collect()));
        return Ok(files);
    }
    // Trainers take a listed image without a label file for background, so only a copy lists any.
    let mut lines = if placement == Placement::Exported { split_lines(dataset) } else { Vec::new() };
    lines.extend(pose.map(|pose| pose_lines(&dataset.classes, pose.landmarks)).unwrap_or_default());
    lines.push(if dataset.classes.is_empty() { "names: []" } else { "names:" }.to_owned());
    lines.extend(
        dataset.classes.iter().enumerate().map(|(index, class)| format!("  {index}: {}", names::scalar(&class.name))),
    );
    files.insert(0, ("data.yaml".into(), lines.join("\n") + "\n"));
    Ok(files)
}

/// Ultralytics needs a `train` and a `val` key, though either may be empty. It picks its checkpoint on `val`, so the
/// training images stand in for a missing one, and the test images for nothing.
fn split_lines(dataset: &Dataset) -> Vec<String> {
    let folders = |role: SplitRole| {
        let images = dataset.images.iter().filter(|image| image.split_role() == role);
        let splits: BTreeSet<_> = images.map(|image| image.split.as_deref()).collect();
        match &Vec::from_iter(splits.into_iter().map(image_folder))[..] {
            [] => None,
            [only] => Some(only.clone()),
            several => Some(list(several.iter().cloned())),
        }
    };
    let train = folders(SplitRole::Training);
    let val = folders(SplitRole::Validation).or(train.clone());
    let line = |key: &str, folders: Option<String>| format!("{key}: {}", folders.as_deref().unwrap_or("null"));
    let mut lines = vec![line("train", train), line("val", val)];
    if let test @ Some(_) = folders(SplitRole::Test) {
        lines.push(line("test", test));
    }
    lines
}

/// A split's folder, as YAML.
fn image_folder(split: Option<&str>) -> String {
    let folder = split.map_or("images".to_owned(), |split| format!("images/{split}"));
    if folder.chars().all(|c| c.is_ascii_alphanumeric() || "/_-".contains(c)) { folder } else { quoted(&folder) }
}

fn pose_lines(classes: &[Class], landmarks: usize) -> Vec<String> {
    let mut lines = vec![format!("kpt_shape: [{landmarks}, 3]")];
    let templates: Vec<_> =
        classes.iter().map(|class| &class.landmarks).filter(|template| !template.names.is_empty()).collect();
    // There is one mirroring for all classes.
    if let Some(first) =
        templates.first().filter(|first| templates.iter().all(|other| other.mirror_pairs == first.mirror_pairs))
    {
        let mut flips: Vec<_> = (0..landmarks).collect();
        for &(a, b) in first.mirror_pairs.iter().filter(|(a, b)| *a.max(b) < landmarks) {
            flips.swap(a, b);
        }
        lines.push(format!("flip_idx: {flips:?}"));
    }
    lines.push("kpt_names:".to_owned());
    let names = |class: &Class| list((0..landmarks).map(|slot| quoted(&class.landmarks.name(slot))));
    lines.extend(classes.iter().enumerate().map(|(index, class)| format!("  {index}: {}", names(class))));
    lines
}
