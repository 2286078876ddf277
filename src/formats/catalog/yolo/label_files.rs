//! Finding the label file of each image of a YOLO dataset.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};

use rustc_hash::{FxHashMap, FxHashSet};

use super::rows::looks_like_row;
use crate::formats::catalog::toolkit::*;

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

/// The text files of each folder that has been asked about.
struct Listings<'a> {
    root: &'a Path,
    /// By their names in lower case.
    folders: FxHashMap<PathBuf, FxHashMap<OsString, Vec<OsString>>>,
}

impl Listings<'_> {
    fn of(&mut self, folder: &Path) -> &FxHashMap<OsString, Vec<OsString>> {
        self.folders.entry(folder.to_owned()).or_insert_with(|| {
            let mut files: FxHashMap<_, Vec<_>> = FxHashMap::default();
            let names = entries_of(&self.root.join(folder)).map(|entry| entry.file_name());
            for name in
                names.filter(|name| has_extension(name.as_ref(), &["txt"]) && !is_called(name.as_ref(), "classes.txt"))
            {
                files.entry(name.to_ascii_lowercase()).or_default().push(name);
            }
            files
        })
    }

    fn has_labels_for<'a>(&mut self, folder: &Path, mut images: impl Iterator<Item = &'a Path>) -> bool {
        let files = self.of(folder);
        !files.is_empty() && images.any(|image| lowered_names(image).iter().any(|name| files.contains_key(name)))
    }
}

/// `a.jpg.txt` and `a.txt`, for `A.JPG`.
fn lowered_names(image: &Path) -> [OsString; 2] {
    let name = PathBuf::from(image.file_name().unwrap_or_default().to_ascii_lowercase());
    [name.with_added_extension("txt").into(), name.with_extension("txt").into()]
}

/// Gives each image the file that holds its labels or would hold them.
pub fn find(input: &ReaderInput, contents: &mut Contents, has_config: bool) {
    let mut listings = Listings { root: input.root(), folders: FxHashMap::default() };
    let label_folders = find_folders(input, contents, has_config, &mut listings);
    let file_of = |image: &Path| Arc::from(label_file(&label_folders[folder_of(image).as_os_str()], image));
    contents.label_files = contents.images.iter().map(|image| file_of(&image.path)).collect();
    let claimed: FxHashSet<&OsStr> = contents.label_files.iter().map(|file| file.as_os_str()).collect();
    let mut unclaimed = Vec::new();
    for folder in BTreeSet::from_iter(label_folders.values()) {
        let files = listings.of(folder).values().flatten().map(|name| folder.join(name));
        unclaimed.extend(files.filter(|file| !claimed.contains(file.as_os_str())));
    }
    unclaimed.sort();
    contents.orphans =
        if unclaimed.is_empty() { unclaimed } else { adopt_other_spellings(contents, unclaimed, &mut listings) };
    refuse_shared_files(contents);
}

/// The label folder of each folder of images.
fn find_folders(
    input: &ReaderInput,
    contents: &mut Contents,
    has_config: bool,
    listings: &mut Listings,
) -> FxHashMap<OsString, PathBuf> {
    let root = input.root();
    let mut by_folder: FxHashMap<_, Vec<ImageIndex>> = FxHashMap::default();
    for (index, image) in contents.images.iter().enumerate() {
        by_folder.entry(folder_of(&image.path).as_os_str()).or_default().push(index);
    }
    let images_in = |folder: &Path| by_folder[folder.as_os_str()].iter().map(|&image| &*contents.images[image].path);
    let (mut label_folders, mut without_labels) = (FxHashMap::default(), Vec::new());
    for own in BTreeSet::from_iter(by_folder.keys().map(|folder| Path::new(*folder))) {
        let mirrored = mirrored_folder(own);
        let nearby = [own.to_owned(), own.join("labels"), folder_of(own).join("labels"), Path::new("labels").join(own)];
        let used =
            mirrored.iter().chain(&nearby).find(|folder| listings.has_labels_for(folder, images_in(own))).cloned();
        if used.is_none() {
            without_labels.push(own);
        }
        let usual = mirrored.filter(|folder| has_config || root.join(folder).is_dir() || root.join("labels").is_dir());
        label_folders.insert(own.as_os_str().to_owned(), used.or(usual).unwrap_or_else(|| own.to_owned()));
    }
    let mut others = Vec::new();
    if !without_labels.is_empty() || by_folder.is_empty() {
        let known = label_folders.values().map(PathBuf::as_path).collect();
        others = other_label_folders(input, &without_labels, &known);
    }
    let mut by_place: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for folder in &others {
        by_place.entry(place_among_kinds(folder)).or_default().push(folder);
    }
    without_labels.retain(|own| {
        let Some(folders) = by_place.get_mut(&place_among_kinds(own)) else { return true };
        let found = folders.iter().position(|folder| listings.has_labels_for(folder, images_in(own)));
        if let Some(found) = found {
            label_folders.insert(own.into(), folders.remove(found).clone());
        }
        found.is_none()
    });
    contents.has_labels |= without_labels.len() < by_folder.len();
    let is_listed =
        |folder: &&&Path| by_folder[folder.as_os_str()].iter().any(|&image| contents.images[image].is_labelled());
    if let Some(folder) = without_labels.iter().find(is_listed) {
        let folder = root.join(folder);
        let remark = format!("no label files were found for {}, so its images are unlabelled", folder.display());
        contents.remarks.push(remark);
    }
    if !contents.has_labels {
        let message = "has YOLO labels, but no images were found for them; use folders called images and labels";
        contents.problems.extend(others.iter().map(|folder| Problem::new(ProblemKind::MissingImage, folder, message)));
    }
    label_folders
}

/// The folders, besides `known`, whose first text files hold labels.
fn other_label_folders(input: &ReaderInput, image_folders: &[&Path], known: &FxHashSet<&Path>) -> Vec<PathBuf> {
    let mut texts: Vec<_> = input.survey.with_extension(&["txt"]).cloned().collect();
    // A named `data.yaml` comes without a survey, and any may list images outside the one that was made.
    let is_outside = |folder: &Path| folder.starts_with("..") || folder.has_root();
    let mut unsurveyed: BTreeMap<&Path, Vec<PathBuf>> = BTreeMap::new();
    for folder in image_folders.iter().filter(|folder| input.survey.named.is_some() || is_outside(folder)) {
        let is_part = |folder: &&Path| folder.file_name().is_some_and(is_part_folder);
        let above_parts = folder.ancestors().skip_while(|folder| !is_part(folder)).find(|folder| !is_part(folder));
        let top = if is_outside(folder) { above_parts } else { Some(Path::new("")) };
        if let Some(top) = top {
            unsurveyed.entry(top).or_default().push(input.root().join(folder));
        }
    }
    for (top, parts) in unsurveyed {
        let Ok(survey) = Survey::around(&input.root().join(top), &parts) else { continue };
        texts.extend(survey.with_extension(&["txt"]).map(|file| top.join(file)));
    }
    // A sixth number is the score of a prediction.
    let is_label = |row: Row| looks_like_row(row) && row.fields().len() != 6;
    let has_labels = |file: &PathBuf| input.read(file).is_ok_and(|text| rows(&text).next().is_some_and(is_label));
    let by_folder = texts.chunk_by(|a, b| folder_of(a) == folder_of(b));
    let others =
        by_folder.filter(|files| !known.contains(folder_of(&files[0])) && files.iter().take(64).any(has_labels));
    others.map(|files| folder_of(&files[0]).to_owned()).collect()
}

/// Gives files such as `a.TXT` and `a.jpg.txt` to images that have no `a.txt` to themselves. Returns the rest.
fn adopt_other_spellings(
    contents: &mut Contents,
    mut unclaimed: Vec<PathBuf>,
    listings: &mut Listings,
) -> Vec<PathBuf> {
    let usual = contents.label_files.clone();
    let shared = LazyCell::new(|| {
        let mut seen = FxHashSet::default();
        FxHashSet::from_iter(usual.iter().filter(|file| !seen.insert(*file)))
    });
    let mut adopted = BTreeSet::new();
    for ((image, file), usual) in contents.images.iter().zip(&mut contents.label_files).zip(&usual) {
        let (folder, names) = (folder_of(usual), lowered_names(&image.path));
        let files = listings.of(folder);
        let mut spellings = names.iter().filter_map(|name| files.get(name)).flatten().map(|name| folder.join(name));
        let has_usual = spellings.clone().any(|found| *found == **usual);
        let other = spellings.find(|found| unclaimed.binary_search(found).is_ok() && !adopted.contains(found));
        if let Some(other) = other.filter(|_| !has_usual || shared.contains(usual)) {
            *file = other.as_path().into();
            adopted.insert(other);
        }
    }
    if let Some(first) = adopted.first() {
        let name = first.display();
        let remark = format!("trainers miss label files named like {name}; an exported copy has the usual names");
        contents.remarks.push(remark);
    }
    unclaimed.retain(|file| !adopted.contains(file));
    unclaimed
}

fn refuse_shared_files(contents: &mut Contents) {
    let mut taken = FxHashSet::with_capacity_and_hasher(contents.images.len(), Default::default());
    for (index, (image, file)) in contents.images.iter_mut().zip(&contents.label_files).enumerate() {
        if !taken.insert(file.as_os_str()) || is_called(file, "classes.txt") {
            image.state = LabelState::Unreadable;
            let message = format!("would share {} with another file; rename the image", file.display());
            let problem = Problem::new(ProblemKind::UnreadableLabels, &image.path, message);
            contents.problems.push(Problem { image: Some(index), ..problem });
        }
    }
}
