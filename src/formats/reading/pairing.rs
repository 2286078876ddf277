//! Pairing images with label files of the same name.

use std::cell::LazyCell;
use std::ffi::{OsStr, OsString};
use std::hash::Hash;
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Contents, ReaderInput, identify};
use crate::dataset::{ImageEntry, ImageIndex};
use crate::formats::paths::{file_name, folder_of, is_called, is_kind_folder, split_of_folder, stem};

/// Lists the surveyed images, each with the one of `labels` that is named after it or with a free place for one.
/// Without any images, each label file stands for one.
pub fn pair(input: &ReaderInput, labels: Vec<&PathBuf>) -> Contents {
    let images = &input.survey.images;
    let extension = input.format.definition().extensions[0];
    let (paired, unpaired) = match_names(input, &labels);
    let mut contents = Contents { has_labels: paired.iter().any(Option::is_some), ..Contents::default() };
    if images.is_empty() {
        let folders: FxHashSet<_> = recognised_folders(input, &unpaired);
        for label in unpaired.into_iter().filter(|label| folders.contains(folder_of(label))) {
            contents.push(unlabelled(&label.with_extension("jpg")), label.into());
            contents.has_labels = true;
        }
        return contents;
    }
    let pairs = images.iter().zip(&paired).filter_map(|(image, label)| Some((folder_of(image), folder_of((*label)?))));
    let (mut label_folders, mut taken) = (FxHashMap::default(), FxHashSet::<OsString>::default());
    if paired.contains(&None) {
        label_folders.extend(pairs.map(|(images, labels)| (images.as_os_str(), labels)));
        taken.extend(labels.iter().map(|label| label.as_os_str().to_owned()));
    }
    for (image, label) in images.iter().zip(paired) {
        let label = label.map(Into::into).unwrap_or_else(|| {
            let folder = label_folders.get(folder_of(image).as_os_str()).copied().unwrap_or(folder_of(image));
            let place = folder.join(image.file_name().unwrap_or_default());
            let usual = place.with_extension(extension);
            if taken.insert(usual.clone().into()) { usual } else { place.with_added_extension(extension) }.into()
        });
        contents.push(unlabelled(image), label);
    }
    contents.orphans = unpaired.into_iter().map(Path::to_owned).collect();
    contents
}

/// As [`pair`], for a distinctive format. The other text files in its folders may be damaged ones of its own.
pub fn pair_distinctive(input: &ReaderInput) -> Contents {
    let own = input.survey.documents(input.format);
    let folders: FxHashSet<_> = own.iter().map(|file| folder_of(file)).collect();
    let is_beside = |file: &&PathBuf| folders.contains(folder_of(file)) && !is_called(file, "classes.txt");
    pair(input, own.iter().chain(input.survey.with_extension(&["txt"]).filter(is_beside)).collect())
}

/// An image in the split that its folder names.
pub fn unlabelled(path: &Path) -> ImageEntry {
    ImageEntry { path: path.to_owned(), split: split_of_folder(path).map(Into::into), ..ImageEntry::default() }
}

/// The text files of the folders that hold the format.
pub fn texts_in_recognised_folders<'a>(input: &ReaderInput<'a>) -> Vec<&'a PathBuf> {
    let texts = || input.survey.with_extension(&["txt"]);
    let folders = recognised_folders(input, &Vec::from_iter(texts().map(PathBuf::as_path)));
    texts().filter(|file| folders.contains(folder_of(file))).collect()
}

/// The folders in which one of the first few files is in the format.
fn recognised_folders<'a>(input: &ReaderInput, labels: &[&'a Path]) -> FxHashSet<&'a Path> {
    let by_folder = labels.chunk_by(|a, b| folder_of(a) == folder_of(b));
    let is_in_format = |label: &&Path| identify(input.root(), label) == Some(input.format);
    by_folder.filter(|files| files.iter().take(64).any(is_in_format)).map(|files| folder_of(files[0])).collect()
}

/// The label file of each image, and the files that are left over.
fn match_names<'a>(input: &ReaderInput, labels: &[&'a PathBuf]) -> (Vec<Option<&'a Path>>, Vec<&'a Path>) {
    let images = &input.survey.images;
    let in_same_folder = LazyCell::new(|| index_by(images, place));
    let mirrored = LazyCell::new(|| index_by(images, place_among_kinds));
    let anywhere = LazyCell::new(|| index_by(images, |image| stem(image).to_lowercase()));
    let mut paired = vec![None; images.len()];
    let mut left: Vec<&Path> = labels.iter().map(|label| label.as_path()).collect();
    for round in 0..3 {
        left.retain(|&label| {
            // `a.png.json` is for `a.png` alone, where `a.json` may be for any image called `a`.
            let named = Path::new(label.file_stem().unwrap_or_default());
            let is_exact = crate::imaging::is_image_name(named);
            let find = |key: &Path| match round {
                0 => in_same_folder.get(place(key)),
                1 => mirrored.get(&place_among_kinds(key)),
                _ => anywhere.get(&stem(key).to_lowercase()).filter(|found| found.len() == 1),
            };
            // `a.jpg.xml` is the usual name for `a.jpg.jpg`, which therefore comes first.
            let exact = (is_exact && find(label).is_none()).then(|| find(&label.with_extension(""))).flatten();
            let fits = |&image: &ImageIndex| {
                let splits = (round == 2).then(|| split_of_folder(label).zip(split_of_folder(&images[image])));
                paired[image].is_none()
                    && splits.flatten().is_none_or(|(a, b)| a == b)
                    && (exact.is_none() || images[image].file_name() == Some(named.as_os_str()))
            };
            let found: Vec<_> = exact.or_else(|| find(label)).into_iter().flatten().copied().filter(fits).collect();
            let image = match found[..] {
                [] => return true,
                [image] => image,
                [first, ..] => {
                    let text = input.files.read(label).ok().flatten().unwrap_or_default();
                    found.into_iter().find(|&image| text.contains(&*file_name(&images[image]))).unwrap_or(first)
                }
            };
            paired[image] = Some(label);
            false
        });
    }
    (paired, left)
}

fn index_by<'a, K: Hash + Eq>(images: &'a [PathBuf], key: impl Fn(&'a Path) -> K) -> FxHashMap<K, Vec<ImageIndex>> {
    let mut index: FxHashMap<K, Vec<_>> = FxHashMap::with_capacity_and_hasher(images.len(), Default::default());
    for (image, path) in images.iter().enumerate() {
        index.entry(key(path)).or_default().push(image);
    }
    index
}

/// The path up to its extension, which every image and label file has.
fn place(path: &Path) -> &[u8] {
    let bytes = path.as_os_str().as_encoded_bytes();
    &bytes[..bytes.iter().rposition(|&byte| byte == b'.').unwrap_or(bytes.len())]
}

/// The same for `images/a/1.jpg` and `annotations/a/1.xml`.
fn place_among_kinds(path: &Path) -> OsString {
    let folders = folder_of(path).iter().filter(|folder: &&OsStr| !is_kind_folder(folder));
    folders.chain(path.file_stem()).collect::<PathBuf>().into()
}

/// The value of each key, or `None` for a key that occurs more than once.
pub fn unambiguous<K: Hash + Eq, V>(pairs: impl Iterator<Item = (K, V)>) -> FxHashMap<K, Option<V>> {
    let mut values = FxHashMap::default();
    for (key, value) in pairs {
        values.entry(key).and_modify(|known| *known = None).or_insert(Some(value));
    }
    values
}
