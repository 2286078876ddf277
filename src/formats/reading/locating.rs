//! Finding the images that a label file names. Files rarely say which folder their names start from.

use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use rustc_hash::FxHashSet;

use super::uploads::Uploads;
use super::{Contents, ReaderInput, unlabelled};
use crate::formats::paths::{
    file_name, folder_of, is_part_folder, native_path, split_in, split_of_document, stated_path, stem, tidied,
};
use crate::formats::saving::Documents;
use crate::imaging::{EXTENSIONS, is_image_name};
use crate::support::entries_of;
use crate::support::windows::is_rooted;

/// How many of a file's names are tried in each folder.
const PROBES: usize = 12;
const NAME_ONLY: usize = usize::MAX;

/// Turns the names in one label file into paths relative to the root.
pub struct Locator<'a> {
    root: &'a Path,
    /// The folders that held some of the probes, best first. Never empty.
    starts: Vec<Start>,
    uploads: Uploads,
}

#[derive(Clone)]
struct Start {
    folder: PathBuf,
    /// How many parts at the start of the stated names are those of another machine, or of a copy's original.
    foreign_parts: usize,
}

impl Start {
    fn resolve(&self, stated: &Path) -> PathBuf {
        let mut parts = stated.components();
        // Images that were labelled here are named from the root, among the absolute names.
        let foreign = if is_rooted(stated) || self.foreign_parts == NAME_ONLY { self.foreign_parts } else { 0 };
        for _ in 0..foreign.min(parts.clone().count().saturating_sub(1)) {
            parts.next();
        }
        // On Windows a root follows the drive, and would lead back to the original.
        if foreign > 0 && parts.as_path().has_root() {
            parts.next();
        }
        tidied(&self.folder.join(parts))
    }
}

impl<'a> Locator<'a> {
    pub fn new(root: &'a Path, document: &Path, names: &[impl AsRef<str>]) -> Self {
        Self::among(root, names, folder_of(document).to_owned(), || likely_folders(root, document))
    }

    /// For names that are unique only within a subset, which is in lower case. A folder named after the subset comes
    /// first. If `names_repeat` in other subsets, no other folder will do.
    pub fn in_subset(
        root: &'a Path,
        document: &Path,
        names: &[impl AsRef<str>],
        subset: &str,
        names_repeat: bool,
    ) -> Self {
        let (mut own, others): (Vec<_>, Vec<_>) =
            likely_folders(root, document).into_iter().partition(|folder| file_name(folder).to_lowercase() == subset);
        let own_folder = folder_of(document);
        let usual = if names_repeat { own_folder.join("images").join(subset) } else { own_folder.to_owned() };
        let first = own.first().cloned().unwrap_or(usual);
        if !names_repeat {
            own.push(own_folder.to_owned());
            own.extend(others);
        }
        Self::among(root, names, first, || own)
    }

    fn among(root: &'a Path, names: &[impl AsRef<str>], first: PathBuf, others: impl FnOnce() -> Vec<PathBuf>) -> Self {
        let names = names.iter().map(AsRef::as_ref);
        let mut missing: Vec<_> = names.clone().step_by(names.len().div_ceil(PROBES).max(1)).collect();
        let mut locator = Self { root, starts: Vec::new(), uploads: Uploads::new(names) };
        let first = Start { folder: first, foreign_parts: 0 };
        let folders = std::cell::LazyCell::new(others);
        let others = [0, NAME_ONLY].into_iter().flat_map(|foreign_parts| {
            folders.iter().map(move |folder| Start { folder: folder.clone(), foreign_parts })
        });
        // An absolute path may lead to the original of which this dataset is a copy, so its tails come first.
        let absolute = missing.first().map(|name| stated_path(name)).filter(|path| is_rooted(path));
        let tails = (1..absolute.map_or(0, |path| path.components().count()))
            .map(|foreign_parts| Start { folder: PathBuf::new(), foreign_parts });
        for start in tails.chain([first.clone()]).chain(others) {
            let before = missing.len();
            missing.retain(|probe| locator.find(&start, probe).is_none());
            if missing.len() < before {
                locator.starts.push(start);
            }
            if missing.is_empty() {
                break;
            }
        }
        if locator.starts.is_empty() {
            locator.starts.push(first);
        }
        locator
    }

    /// The existing file that a name means. A space before it is usually stray, but may be the file's own. VoTT
    /// writes names as in a URL, and sometimes names its copies of the images so too.
    fn find(&self, start: &Start, name: &str) -> Option<PathBuf> {
        let spaced = name.starts_with(' ').then(|| native_path(name.trim_end()));
        let decoded = name.contains('%').then(|| stated_path(&percent_decode_str(name).decode_utf8_lossy()));
        let mut spellings =
            spaced.into_iter().chain([stated_path(name)]).chain(decoded).map(|path| start.resolve(&path));
        let found = spellings.clone().find_map(|path| existing(self.root, path));
        found.or_else(|| spellings.find_map(|path| self.uploads.original(self.root, &path)))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        let stated = stated_path(name);
        let is_in_doubt = self.starts.len() > 1
            || !is_image_name(&stated)
            || name.starts_with(' ')
            || name.contains('%')
            || self.uploads.are_named();
        let found = is_in_doubt.then(|| self.starts.iter().find_map(|start| self.find(start, name)));
        found.flatten().unwrap_or_else(|| self.starts[0].resolve(&stated))
    }

    /// The folder that the file's names start from.
    pub fn folder(&self) -> &Path {
        &self.starts[0].folder
    }
}

/// The file at `path`, or the image whose extension it leaves out, as CVAT does for the frames of a video.
fn existing(root: &Path, path: PathBuf) -> Option<PathBuf> {
    if root.join(&path).is_file() {
        return Some(path);
    }
    let extensions = EXTENSIONS.iter().filter(|_| !is_image_name(&path));
    let spellings = extensions.flat_map(|extension| [extension.to_lowercase(), extension.to_uppercase()]);
    spellings.map(|extension| path.with_added_extension(extension)).find(|path| root.join(path).is_file())
}

/// Folders near a label file, those that share its split or its name first.
fn likely_folders(root: &Path, document: &Path) -> Vec<PathBuf> {
    let subfolders = |folder: &Path| {
        let entries = entries_of(&root.join(folder));
        let entries = entries.filter(|entry| entry.file_type().is_ok_and(|kind| !kind.is_file()));
        let mut found: Vec<_> = entries.map(|entry| folder.join(entry.file_name())).collect();
        found.sort();
        found
    };
    let own = folder_of(document);
    let is_part = |folder: &PathBuf| folder.file_name().is_some_and(is_part_folder);
    let mut folders = Vec::new();
    for start in [own, folder_of(own), Path::new("")] {
        folders.push(start.to_owned());
        let (parts, others): (Vec<_>, Vec<_>) = subfolders(start).into_iter().partition(is_part);
        folders.extend(parts.iter().cloned().chain(parts.iter().flat_map(|part| subfolders(part))).chain(others));
    }
    if root.file_name().is_some_and(is_part_folder) {
        folders.extend(subfolders(Path::new("..")).into_iter().filter(is_part));
    }
    folders.extend(["../images", "../JPEGImages", ".."].map(native_path));
    let (split, name) = (split_of_document(document), stem(document));
    folders.sort_by_cached_key(|folder| match (split_in(&folder.to_string_lossy()), &split) {
        (Some(theirs), Some(ours)) if theirs != &**ours => 3,
        _ if folder.file_name().is_some_and(|last| name.ends_with(&format!("_{}", last.display()))) => 0,
        (Some(_), Some(_)) => 1,
        _ => 2,
    });
    let mut seen = FxHashSet::default();
    folders.retain(|folder| seen.insert(folder.clone()));
    folders
}

/// Adds, as unlabelled, the images that no file lists though they lie under a folder that a file's names start from.
pub fn add_unlisted<L>(input: &ReaderInput, contents: &mut Contents, documents: &mut Documents<L>) {
    if input.survey.images.is_empty() {
        return;
    }
    input.survey.respell(contents.images.iter_mut().map(|image| &mut image.path));
    let listed: FxHashSet<_> = contents.images.iter().map(|image| image.path.as_os_str()).collect();
    let unlisted = input.survey.images.iter().filter(|image| !listed.contains(image.as_os_str()));
    let covering = documents.covering();
    for (image, document) in Vec::from_iter(unlisted.filter_map(|image| Some((image, covering(image)?)))) {
        contents.push(unlabelled(image), documents.reserve(document));
    }
}
