//! What the names of files and folders say.

use std::ffi::OsStr;
use std::path::{Component, MAIN_SEPARATOR, MAIN_SEPARATOR_STR, Path, PathBuf};
use std::sync::Arc;

use crate::support::cache_folder;

/// The folder, in a dataset's root, of everything that is lookonce's own.
pub const NOTES_FOLDER: &str = ".lookonce";

/// Folders that hold one part of a dataset.
const PART_FOLDERS: &[&str] = &[
    "ann",
    "annotation",
    "annotations",
    "annots",
    "anns",
    "classes",
    "data",
    "groundtruth",
    "groundtruths",
    "gt",
    "image",
    "images",
    "imagesets",
    "img",
    "imgs",
    "jpegimages",
    "jpg",
    "json",
    "label",
    "labels",
    "labeltxt",
    "main",
    "masks",
    "truth",
    "xml",
    "xmls",
];

fn words(name: &str) -> impl DoubleEndedIterator<Item = &str> {
    name.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty())
}

fn split_word(word: &str) -> Option<&'static str> {
    let word = word.to_ascii_lowercase();
    match word.strip_suffix("set").unwrap_or(&word) {
        "train" | "training" => Some("train"),
        "val" | "valid" | "validation" => Some("val"),
        "test" | "testing" => Some("test"),
        "trainval" => Some("trainval"),
        _ => None,
    }
}

/// The split that a name such as `instances_val2017` mentions.
pub fn split_in(name: &str) -> Option<&'static str> {
    words(name).rev().find_map(split_word)
}

/// `valid` and `val2017` are `val`; names that are not the usual ones stay as they are.
pub fn usual_split_name(name: &str) -> &str {
    split_word(name.trim_end_matches(|c: char| c.is_ascii_digit())).unwrap_or(name)
}

/// The split that a file's folders put it in.
pub fn split_of_folder(file: &Path) -> Option<&'static str> {
    // `train_images` is a split, but `train_stations` is not.
    let is_about_parts = |word: &str| {
        split_word(word).is_some()
            || ["obj", "set", "split"].iter().chain(PART_FOLDERS).any(|part| word.eq_ignore_ascii_case(part))
    };
    let folders = file.parent()?.iter().rev().filter_map(OsStr::to_str);
    folders.filter(|folder| words(folder).all(is_about_parts)).find_map(split_in)
}

/// The split that a file of many images' labels stands for.
pub fn split_of_document(file: &Path) -> Option<Arc<str>> {
    split_in(&stem(file)).or_else(|| split_of_folder(file)).map(Arc::from)
}

/// Whether a folder's name says that it holds a part of a dataset, as `images`, `ground-truth` or `val2017` do.
pub fn is_part_folder(name: &OsStr) -> bool {
    let name = name.to_string_lossy().to_ascii_lowercase();
    name == "wider_face_split"
        || words(&name).next_back().is_some_and(|last| PART_FOLDERS.contains(&last) || split_word(last).is_some())
}

/// Whether a folder's name says which kind of file it holds, rather than which images.
pub fn is_kind_folder(name: &OsStr) -> bool {
    is_part_folder(name) && split_in(&name.to_string_lossy()).is_none()
}

/// Whether a file or folder is hidden, or is what an operating system or a file server leaves about.
pub fn is_litter(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".")
        || ["__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information"].iter().any(|litter| name == *litter)
}

/// If the file is a mask as FlickrLogos-32 has them, `masks/CLASS/PHOTO.mask.N.png`, the file of that photo's boxes.
pub fn boxes_file_of_mask(file: &Path) -> Option<PathBuf> {
    if !folder_of(folder_of(file)).ends_with("masks") || file.extension()? != "png" {
        return None;
    }
    let unnumbered = file.with_extension("").with_extension("");
    (unnumbered.extension()? == "mask").then(|| unnumbered.with_extension("bboxes.txt"))
}

pub fn stem(path: &Path) -> std::borrow::Cow<'_, str> {
    path.file_stem().unwrap_or_default().to_string_lossy()
}

pub fn file_name(path: &Path) -> std::borrow::Cow<'_, str> {
    path.file_name().unwrap_or_default().to_string_lossy()
}

/// Whether the file has this name, in any case.
pub fn is_called(path: &Path, name: &str) -> bool {
    path.file_name().is_some_and(|own| own.eq_ignore_ascii_case(name))
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(Path::new(""))
}

/// A path as a label file states it, with either kind of slash.
pub fn stated_path(text: &str) -> PathBuf {
    native_path(text.trim())
}

/// A path with the system's own slashes. Many tables go by a path's bytes, so no other spelling may get in.
pub fn native_path(text: &str) -> PathBuf {
    text.replace(if MAIN_SEPARATOR == '/' { '\\' } else { '/' }, MAIN_SEPARATOR_STR).into()
}

/// A path as label files should state it.
pub fn with_slashes(path: &Path) -> String {
    path.to_string_lossy().replace(MAIN_SEPARATOR, "/")
}

/// What paths share that differ only in case and in their slashes.
pub fn lowered(path: &Path) -> String {
    with_slashes(path).to_lowercase()
}

/// The path without `.` and without folders that `..` leaves again.
pub fn tidied(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::with_capacity(path.as_os_str().len());
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if tidy.file_name().is_some() => drop(tidy.pop()),
            _ => tidy.push(component),
        }
    }
    tidy
}

/// The way from `folder` to `path`, which are both tidy and start from the same place.
pub fn relative_to(path: &Path, folder: &Path) -> PathBuf {
    let shared = path.components().zip(folder.components()).take_while(|(a, b)| a == b).count();
    if shared == 0 && path.has_root() {
        return path.to_owned();
    }
    folder.components().skip(shared).map(|_| Component::ParentDir).chain(path.components().skip(shared)).collect()
}

/// Where the photos that exist only inside their label files are copied to.
pub fn embedded_folder() -> Option<PathBuf> {
    cache_folder().map(|cache| cache.join("embedded"))
}

/// Whether an image's path is that of a copy in the cache.
pub fn is_embedded(image: &Path) -> bool {
    image.is_absolute() && embedded_folder().is_some_and(|copies| image.starts_with(copies))
}

/// What follows a folder, in any case, at the start of a stated name.
pub fn name_within<'a>(name: &'a str, folder: &str) -> Option<&'a str> {
    name.split_once('/').filter(|(first, _)| first.to_lowercase() == folder.to_lowercase()).map(|(_, rest)| rest)
}
