//! Finding a YOLO dataset's images and their splits.

use std::path::Component;

use rustc_hash::FxHashMap;

use super::class_lists::YoloWriter;
use super::config::Config;
use super::rows::{Pose, Rows};
use super::{label_files, pose};
use crate::formats::catalog::dota;
use crate::formats::catalog::toolkit::*;
use crate::support::windows::is_rooted;

/// How many of the images that a list names in one folder are looked for, to find that folder.
const PROBES: usize = 32;

pub fn list(input: &ReaderInput) -> Result<Contents> {
    let mut config = Config::find(input)?;
    let mut contents = Contents::default();
    let is_inside = !config.name_files.iter().any(|file| file.starts_with(".."));
    let splits = if is_inside { read_splits(input, &config, &mut contents)? } else { Vec::new() };
    let walked;
    let mut surveyed = &input.survey.images;
    if input.survey.named.is_some() && splits.is_empty() {
        walked = Survey::of_folder(input.root())?;
        surveyed = &walked.images;
    }
    let mut places = FxHashMap::default();
    for path in surveyed.iter().chain(splits.iter().flat_map(|(_, images)| images)) {
        places.entry(path.as_os_str()).or_insert_with(|| {
            contents.images.push(unlabelled(path));
            contents.images.len() - 1
        });
    }
    // Ultralytics demands a val split, so sets without splits name the same images twice.
    let is_one_set = splits.len() > 1 && splits.iter().all(|(_, images)| *images == splits[0].1);
    for (split, images) in &splits {
        for path in images {
            let image = places[path.as_os_str()];
            if std::mem::replace(&mut contents.images[image].state, LabelState::Labelled) != LabelState::Labelled {
                contents.images[image].split = None;
            }
            if is_one_set {
                contents.further_splits.push((split.clone(), image))
            } else {
                contents.assign_split(image, split)
            }
        }
    }
    label_files::find(input, &mut contents, config.file.is_some());
    // DOTA's files may lie in the same places, beside a list of classes.
    let texts = contents.label_files.iter().take(PROBES).filter_map(|file| Some((file, input.read(file).ok()?)));
    contents.has_labels &= !texts.take(4).any(|(file, text)| dota::recognises(file, &text));
    for class in std::mem::take(&mut config.classes) {
        contents.classes.declare(class);
    }
    if contents.has_labels && contents.classes.list.is_empty() {
        contents.remarks.push("no data.yaml or classes.txt names the classes, so they go by their numbers".to_owned());
    }
    let inferred = if config.pose.is_none() { pose::infer(input, &contents.label_files) } else { None };
    if let Some(Pose { landmarks: count, .. }) = inferred {
        let remark = format!("rows were read as a box and {count} landmarks, as with kpt_shape: [{count}, 2]");
        contents.remarks.push(remark);
    }
    config.pose = config.pose.or(inferred);
    let shared = (!is_inside).then(|| "other folders share them; open the folder above this one".to_owned());
    contents.limits = Limits {
        landmarks: config.pose.map_or(0, |pose| pose.landmarks),
        has_visibility: config.pose.is_some_and(|pose| pose.has_visibility),
        shared_classes: shared,
        fixed_names: config.fixed_names,
    };
    let rows = Rows {
        pose: config.pose,
        is_pose_declared: config.pose.is_some() && inferred.is_none(),
        named_classes: contents.classes.list.len(),
        has_shapes: false,
    };
    if config.name_files.iter().all(|file| file_name(file).ends_with(".data")) {
        let mut folders = contents.label_files.iter().map(|file| folder_of(file));
        let folder = folders.next().filter(|&first| folders.all(|folder| folder == first));
        config.name_files.push(folder.unwrap_or(Path::new("")).join("classes.txt"));
    }
    let with_text = |file: PathBuf| input.files.read(&file).map(|text| (file, text.map(Arc::new)));
    let lists = config.name_files.into_iter().map(with_text).collect::<Result<_>>()?;
    let writer = YoloWriter::new(rows, lists, &contents.classes.list);
    Ok(Contents { reader: Some(Box::new(rows)), writer: Some(Box::new(writer)), ..contents })
}

/// The images of each split that the configuration names and that can be found.
fn read_splits(input: &ReaderInput, config: &Config, contents: &mut Contents) -> Result<Vec<(Arc<str>, Vec<PathBuf>)>> {
    let Some(file) = &config.file else { return Ok(Vec::new()) };
    let home = input.root().join(folder_of(file));
    let mut bases = vec![home.clone()];
    if let Some(base) = config.base.as_deref().map(stated_path) {
        let stated = [Some(home.join(&base)), std::path::absolute(&base).ok()].into_iter().flatten();
        // Who opens a folder means the images in it, even if it is a copy whose `path` points to the original.
        let at = usize::from(input.survey.named.is_none() || is_rooted(&base));
        bases.splice(at..at, stated);
    }
    let mut splits = Vec::new();
    for (split, stated) in &config.splits {
        let Some(place) = locate(input.root(), &bases, &stated_path(stated)) else {
            let message = format!("names {stated} as its {split} split, which does not exist");
            contents.problems.push(Problem::new(ProblemKind::OddRecord, file, message));
            continue;
        };
        let place = relative_to(&place, input.root());
        let mut images = if input.root().join(&place).is_dir() {
            images_under(input, &place)?
        } else {
            contents.image_lists.push(place.clone());
            images_listed(input, &place, &bases)?
        };
        input.survey.respell(images.iter_mut());
        splits.push((Arc::from(&**split), images));
    }
    Ok(splits)
}

/// The existing place that a path means.
///
/// A relative path that exists is taken as written. Any other may be that of the original, or of another machine, so
/// the dataset's own folder comes first.
pub fn locate(root: &Path, bases: &[PathBuf], stated: &Path) -> Option<PathBuf> {
    let mut as_written = bases.iter().map(|base| tidied(&base.join(stated)));
    let mut local = local_places(root, bases, stated);
    let exists = |place: &PathBuf| place.exists();
    // A base beyond the root is the `path` of a `data.yaml`, which a copy has from its original.
    let is_meant = |place: &PathBuf| place.starts_with(root) || stated.starts_with("..");
    as_written.clone().filter(is_meant).find(exists).or_else(|| local.find(exists)).or_else(|| as_written.find(exists))
}

/// The tails of a path, longest first, from the root and from the bases in it.
fn local_places(root: &Path, bases: &[PathBuf], stated: &Path) -> impl Iterator<Item = PathBuf> {
    let parts: Vec<_> = stated.components().filter(|part| matches!(part, Component::Normal(_))).collect();
    // A bare `images` could be any split's.
    let shortest = if parts.len() > 1 && stated.ends_with("images") && !is_rooted(stated) { 2 } else { 1 };
    let tails = (0..(parts.len() + 1).saturating_sub(shortest)).map(move |first| PathBuf::from_iter(&parts[first..]));
    let bases =
        bases.iter().map(|base| tidied(base)).filter(move |base| base.starts_with(root)).chain([root.to_owned()]);
    tails.flat_map(move |tail| bases.clone().map(move |base| base.join(&tail)))
}

fn images_under(input: &ReaderInput, folder: &Path) -> Result<Vec<PathBuf>> {
    if input.survey.named.is_none() && !folder.starts_with("..") && !folder.has_root() {
        let surveyed = Vec::from_iter(input.survey.images.iter().filter(|image| image.starts_with(folder)).cloned());
        // Otherwise the folder may be spelt in another case.
        if !surveyed.is_empty() {
            return Ok(surveyed);
        }
    }
    Ok(Survey::of_folder(&input.root().join(folder))?.images.iter().map(|image| folder.join(image)).collect())
}

fn images_listed(input: &ReaderInput, list: &Path, bases: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let (root, mut bases) = (input.root(), bases.to_vec());
    bases.insert(0, tidied(&input.root().join(folder_of(list))));
    let text = input.read(list)?;
    let stated = Vec::from_iter(rows::lines(&text).map(|row| stated_path(row.text)).filter(|path| is_image_name(path)));
    let mut by_folder: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for image in &stated {
        by_folder.entry(folder_of(image)).or_default().push(image);
    }
    let find_folder = |images: &[&PathBuf]| {
        let found =
            images.iter().step_by(images.len().div_ceil(PROBES)).filter_map(|image| locate(root, &bases, image));
        // An image that a copy lacks must not lead back to the original.
        let best = found.min_by_key(|image| !image.starts_with(root));
        let as_listed = || tidied(&folder_of(list).join(folder_of(images[0])));
        best.map_or_else(as_listed, |image| relative_to(folder_of(&image), root))
    };
    let folders: FxHashMap<_, _> = by_folder.iter().map(|(folder, images)| (*folder, find_folder(images))).collect();
    Ok(stated.iter().map(|image| folders[folder_of(image)].join(image.file_name().unwrap_or_default())).collect())
}
