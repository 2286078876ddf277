//! Label Studio puts eight random hexadecimal digits before the name of an uploaded file, and simplifies the rest.
//! Its exports have those names, while the user has the photos under their own.

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Contents, unambiguous};
use crate::formats::paths::{file_name, folder_of, stem};
use crate::support::entries_of;

/// The simplified name that follows an upload's prefix.
fn without_prefix(name: &str) -> Option<String> {
    let (prefix, rest) = name.split_at_checked(8)?;
    let rest = rest.strip_prefix('-').or_else(|| rest.strip_prefix("__"))?;
    let is_random = prefix.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_random.then(|| simplified(&percent_decode_str(rest).decode_utf8_lossy()))
}

fn simplified(name: &str) -> String {
    name.trim().replace(' ', "_").replace(|c: char| !c.is_alphanumeric() && !"-_.".contains(c), "")
}

/// The values whose keys occur once. Two photos that were uploaded under one name cannot be told apart.
fn unique<T>(pairs: impl Iterator<Item = (String, T)>) -> FxHashMap<String, T> {
    unambiguous(pairs).into_iter().filter_map(|(key, value)| Some((key, value?))).collect()
}

/// The uploads that one label file names.
pub struct Uploads {
    names: FxHashMap<String, ()>,
    /// The files of each folder that has been asked about, by their simplified names.
    folders: RefCell<FxHashMap<PathBuf, FxHashMap<String, PathBuf>>>,
}

impl Uploads {
    pub fn new<'a>(stated: impl Iterator<Item = &'a str>) -> Self {
        let names = stated.filter_map(|path| path.rsplit(['/', '\\']).next());
        let uploads: FxHashSet<_> = names.filter_map(|name| Some((name, without_prefix(name)?))).collect();
        Self { names: unique(uploads.into_iter().map(|(_, original)| (original, ()))), folders: RefCell::default() }
    }

    pub fn are_named(&self) -> bool {
        !self.names.is_empty()
    }

    /// The file in the folder of `upload` that it was made from.
    pub fn original(&self, root: &Path, upload: &Path) -> Option<PathBuf> {
        let name = without_prefix(&file_name(upload)).filter(|name| self.names.contains_key(name))?;
        let mut folders = self.folders.borrow_mut();
        let files = folders.entry(folder_of(upload).to_owned()).or_insert_with_key(|folder| {
            let entries = entries_of(&root.join(folder));
            unique(
                entries.map(|entry| folder.join(entry.file_name())).map(|file| (simplified(&file_name(&file)), file)),
            )
        });
        files.get(&name).cloned()
    }
}

/// Gives label files that are named after uploads to the images that those were made from.
pub fn adopt_orphans(root: &Path, contents: &mut Contents) {
    let files = unique(contents.orphans.iter().filter_map(|file| Some((without_prefix(&stem(file))?, file))));
    if files.is_empty() {
        return;
    }
    let mut adopted = FxHashSet::default();
    for (name, image) in unique(contents.images.iter().map(|image| simplified(&stem(&image.path))).zip(0..)) {
        if let Some(&file) = files.get(&name).filter(|_| !root.join(&contents.label_files[image]).exists()) {
            contents.label_files[image] = file.as_path().into();
            adopted.insert(file.clone());
        }
    }
    if !adopted.is_empty() {
        contents.has_labels = true;
        contents.orphans.retain(|file| !adopted.contains(file));
        contents.remarks.push("label files were matched to images without Label Studio's upload prefixes".to_owned());
    }
}
