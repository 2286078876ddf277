//! Finding a YOLO dataset's images, their splits and their label files.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::config::Config;
use super::rows::{Rows, looks_like_row};
use super::write::YoloWriter;
use crate::Result;
use crate::dataset::LabelState;
use crate::dataset::problems::{Problem, ProblemKind};
use crate::formats::contents::{Contents, Source};
use crate::formats::discovery::Survey;
use crate::formats::discovery::names::{
    file_name, folder_of, is_kind_folder, is_part_folder, relative_to, split_in, stated_path, tidied,
};
use crate::formats::discovery::pairing::unlabelled;
use crate::formats::rules::Limits;
use crate::formats::syntax::rows;
use crate::imaging::is_image_name;

pub fn list(source: &Source) -> Result<Contents> {
    let mut config = Config::find(source)?;
    let mut contents = Contents::default();
    let is_inside = !config.name_files.iter().any(|file| file.starts_with(".."));
    let splits = if is_inside { read_splits(source, &config, &mut contents)? } else { Vec::new() };
    let walked;
    let mut surveyed = &source.survey.images;
    if source.survey.named.is_some() && splits.is_empty() {
        walked = Survey::of_folder(source.root())?;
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
    find_label_files(source, &mut contents, config.file.is_some());
    for class in std::mem::take(&mut config.classes) {
        contents.classes.declare(class);
    }
    if contents.has_labels && contents.classes.list.is_empty() {
        contents.remarks.push("no data.yaml or classes.txt names the classes, so they go by their numbers".to_owned());
    }
    let shared = (!is_inside).then(|| "other folders share them; open the folder above this one".to_owned());
    contents.limits = Limits {
        landmarks: config.pose.map_or(0, |pose| pose.landmarks),
        has_visibility: config.pose.is_some_and(|pose| pose.has_visibility),
        fixed_numbers: shared,
        fixed_names: config.fixed_names,
    };
    let rows = Rows { pose: config.pose, named_classes: contents.classes.list.len() };
    if config.name_files.iter().all(|file| file_name(file).ends_with(".data")) {
        let folder = contents
            .label_files
            .first()
            .map(|file| folder_of(file))
            .filter(|&first| contents.label_files.iter().all(|file| folder_of(file) == first));
        config.name_files.push(folder.unwrap_or(Path::new("")).join("classes.txt"));
    }
    let with_text = |file: PathBuf| source.files.read(&file).map(|text| (file, text.map(Arc::new)));
    let writer = YoloWriter { rows, name_files: config.name_files.into_iter().map(with_text).collect::<Result<_>>()? };
    Ok(Contents { reader: Some(Box::new(rows)), writer: Some(Box::new(writer)), ..contents })
}

/// The images of each split that the configuration names and that can be found.
fn read_splits(source: &Source, config: &Config, contents: &mut Contents) -> Result<Vec<(Arc<str>, Vec<PathBuf>)>> {
    let Some(file) = &config.file else { return Ok(Vec::new()) };
    let home = source.root().join(folder_of(file));
    let mut bases = vec![home.clone()];
    if let Some(base) = config.base.as_deref().map(stated_path) {
        let stated = [Some(home.join(&base)), std::path::absolute(&base).ok()].into_iter().flatten();
        // Who opens a folder means the images in it, even if it is a copy whose `path` points to the original.
        let at = usize::from(source.survey.named.is_none() || base.is_absolute());
        bases.splice(at..at, stated);
    }
    let mut splits = Vec::new();
    for (split, stated) in &config.splits {
        let Some(place) = locate(&bases, &stated_path(stated)) else {
            let message = format!("names {stated} as its {split} split, which does not exist");
            contents.problems.push(Problem::new(ProblemKind::OddRecord, file, message));
            continue;
        };
        let place = relative_to(&place, source.root());
        let images = if source.root().join(&place).is_dir() {
            images_under(source, &place)?
        } else {
            images_listed(source, &place, &bases)?
        };
        splits.push((Arc::from(&**split), images));
    }
    Ok(splits)
}

/// The existing place that a path from another machine or working folder means: the path itself or its longest tail.
fn locate(bases: &[PathBuf], stated: &Path) -> Option<PathBuf> {
    let parts: Vec<_> = stated.components().filter(|part| matches!(part, Component::Normal(_))).collect();
    // A bare `images` could be any split's.
    let shortest = if parts.len() > 1 && stated.ends_with("images") && !stated.is_absolute() { 2 } else { 1 };
    let tails = (0..(parts.len() + 1).saturating_sub(shortest)).map(|first| parts[first..].iter().collect::<PathBuf>());
    let local = tails.flat_map(|tail| bases.iter().map(move |base| tidied(&base.join(&tail))));
    let exact = bases.iter().map(|base| tidied(&base.join(stated)));
    local.chain(exact).find(|place| place.exists())
}

fn images_under(source: &Source, folder: &Path) -> Result<Vec<PathBuf>> {
    if source.survey.named.is_none() && !folder.starts_with("..") && folder.is_relative() {
        return Ok(source.survey.images.iter().filter(|image| image.starts_with(folder)).cloned().collect());
    }
    Ok(Survey::of_folder(&source.root().join(folder))?.images.iter().map(|image| folder.join(image)).collect())
}

fn images_listed(source: &Source, list: &Path, bases: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut bases = bases.to_vec();
    bases.insert(0, tidied(&source.root().join(folder_of(list))));
    let mut folders: FxHashMap<PathBuf, PathBuf> = FxHashMap::default();
    let mut images = Vec::new();
    for stated in rows::lines(&source.read(list)?).map(|row| stated_path(row.text)).filter(|path| is_image_name(path)) {
        let name = stated.file_name().unwrap_or_default();
        if !folders.contains_key(folder_of(&stated)) {
            let found = locate(&bases, &stated).map(|image| relative_to(folder_of(&image), source.root()));
            folders.extend(found.map(|folder| (folder_of(&stated).to_owned(), folder)));
        }
        images.push(
            folders
                .get(folder_of(&stated))
                .map_or_else(|| tidied(&folder_of(list).join(&stated)), |folder| folder.join(name)),
        );
    }
    Ok(images)
}

/// The folder that trainers look in for the labels of a folder of images, if it is another one.
pub fn mirrored_folder(images: &Path) -> Option<PathBuf> {
    let mut parts: Vec<_> = images.iter().collect();
    *parts.iter_mut().rfind(|part| part.eq_ignore_ascii_case("images") || **part == "JPEGImages")? = "labels".as_ref();
    Some(parts.into_iter().collect())
}

pub fn label_file(folder: &Path, image: &Path) -> PathBuf {
    folder.join(image.file_name().unwrap_or_default()).with_extension("txt")
}

/// The same for `img/val`, `Labels/valid` and `val_labels`.
fn place_among_kinds(folder: &Path) -> PathBuf {
    let names = folder.iter().filter(|name| !is_kind_folder(name));
    names
        .map(|name| name.to_str().filter(|_| is_part_folder(name)).and_then(split_in).map_or(name, AsRef::as_ref))
        .collect()
}

/// The folders, besides `known`, whose first text files hold labels.
fn other_label_folders<'a>(source: &'a Source, known: &FxHashSet<&Path>) -> Vec<&'a Path> {
    // A sixth number is the score of a prediction.
    let is_label = |row: rows::Row| looks_like_row(row) && row.fields().len() != 6;
    let has_labels =
        |file: &&PathBuf| source.read(file).is_ok_and(|text| rows::rows(&text).next().is_some_and(is_label));
    let texts: Vec<_> = source.survey.with_extension(&["txt"]).collect();
    let by_folder = texts.chunk_by(|a, b| folder_of(a) == folder_of(b));
    let others =
        by_folder.filter(|files| !known.contains(folder_of(files[0])) && files.iter().take(64).any(has_labels));
    others.map(|files| folder_of(files[0])).collect()
}

fn find_label_files(source: &Source, contents: &mut Contents, has_config: bool) {
    let root = source.root();
    let mut by_folder: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for image in &contents.images {
        by_folder.entry(folder_of(&image.path).as_os_str()).or_default().push(&image.path);
    }
    let mut label_folders = FxHashMap::default();
    let has_file_in =
        |folder: &Path, images: &[&PathBuf]| images.iter().any(|image| root.join(label_file(folder, image)).exists());
    let mut without_labels = Vec::new();
    for (&key, images) in &by_folder {
        let own = Path::new(key);
        let mirrored = mirrored_folder(own);
        let nearby = [own.to_owned(), own.join("labels"), folder_of(own).join("labels"), Path::new("labels").join(own)];
        let mut candidates = mirrored.iter().chain(&nearby).filter(|folder| root.join(folder).is_dir());
        let used = candidates.find(|folder| has_file_in(folder, images)).cloned();
        without_labels.extend(used.is_none().then_some(key));
        contents.has_labels |= used.is_some();
        let usual = mirrored.filter(|folder| has_config || root.join(folder).is_dir() || root.join("labels").is_dir());
        label_folders.insert(key.to_owned(), used.or(usual).unwrap_or_else(|| own.to_owned()));
    }
    let mut others = Vec::new();
    if !without_labels.is_empty() || !contents.has_labels {
        others = other_label_folders(source, &label_folders.values().map(PathBuf::as_path).collect());
    }
    let mut by_place: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for &folder in &others {
        by_place.entry(place_among_kinds(folder)).or_default().push(folder);
    }
    without_labels.sort();
    for key in without_labels {
        let Some(folders) = by_place.get_mut(&place_among_kinds(Path::new(key))) else { continue };
        if let Some(found) = folders.iter().position(|folder| has_file_in(folder, &by_folder[key])) {
            label_folders.insert(key.to_owned(), folders.remove(found).to_owned());
            contents.has_labels = true;
        }
    }
    if !contents.has_labels {
        let message = "has YOLO labels, but no images were found for them; use folders called images and labels";
        contents
            .problems
            .extend(others.into_iter().map(|folder| Problem::new(ProblemKind::MissingImage, folder, message)));
    }
    let file_of = |image: &Path| Arc::from(label_file(&label_folders[folder_of(image).as_os_str()], image));
    contents.label_files = contents.images.iter().map(|image| file_of(&image.path)).collect();
    let mut taken = FxHashSet::with_capacity_and_hasher(contents.images.len(), Default::default());
    for (index, (image, file)) in contents.images.iter_mut().zip(&contents.label_files).enumerate() {
        if !taken.insert(file.as_os_str()) || file.ends_with("classes.txt") {
            image.state = LabelState::Unreadable;
            let message = format!("would share {} with another file; rename the image", file.display());
            contents.problems.push(Problem {
                image: Some(index),
                ..Problem::new(ProblemKind::UnreadableLabels, &image.path, message)
            });
        }
    }
}
