//! `.lookonce/notes.json`: what lookonce knows of a dataset that its label files have no place for.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::Format;
use super::paths::{NOTES_FOLDER, with_slashes};
use super::storage::Files;
use super::syntax::json;
use crate::dataset::{Class, ClassIndex, Dataset, ImageEntry, LandmarkTemplate, Removal};
use crate::{Error, Result};

const VERSION: u32 = 3;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Notes {
    version: u32,
    /// The format that was last saved in, which is taken before any other that the folder holds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub format: Option<Format>,
    /// The format that the user left for `format`. Its files are out of date.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub superseded: Option<Format>,
    classes: Vec<ClassNote>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    removed_classes: Vec<RemovedClass>,
    images: BTreeMap<String, ImageNote>,
    #[serde(flatten)]
    unknown: serde_json::Map<String, serde_json::Value>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct ClassNote {
    name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    color: Option<[u8; 3]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    digit: Option<u8>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    landmarks: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    edges: Vec<(usize, usize)>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    mirror_pairs: Vec<(usize, usize)>,
}

/// A class that was deleted or merged away. Its place stays empty, so that the others keep their digits and colours.
#[derive(Clone, Serialize, Deserialize)]
struct RemovedClass {
    place: ClassIndex,
    #[serde(flatten)]
    removal: Removal,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    id: Option<i64>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct ImageNote {
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    reviewed: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    unfinished: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    excluded: bool,
    /// Overrides the split that the files give; empty for none.
    #[serde(skip_serializing_if = "Option::is_none")]
    split: Option<Arc<str>>,
}

impl ClassNote {
    fn of(class: &Class) -> Self {
        let LandmarkTemplate { names, edges, mirror_pairs } = class.landmarks.clone();
        Self { name: class.name.clone(), color: class.color, digit: class.digit, landmarks: names, edges, mirror_pairs }
    }

    fn template(&self) -> LandmarkTemplate {
        let within = |pairs: &[(usize, usize)]| {
            pairs.iter().copied().filter(|&(a, b)| a.max(b) < self.landmarks.len()).collect()
        };
        LandmarkTemplate {
            names: self.landmarks.clone(),
            edges: within(&self.edges),
            mirror_pairs: within(&self.mirror_pairs),
        }
    }
}

impl Notes {
    pub fn path() -> PathBuf {
        Path::new(NOTES_FOLDER).join("notes.json")
    }

    /// The notes of the dataset at `root`, which are empty if it has none, and the way to its other files.
    pub fn load(root: &Path) -> Result<(Self, Files)> {
        let files = Files::new(root)?;
        let Some(text) = files.read(&Self::path())? else { return Ok((Self::default(), files)) };
        let path = root.join(Self::path());
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let start = json::document_start(&text);
        if json::value_at::<Versioned>(&text, start).is_ok_and(|(notes, _)| notes.version > VERSION) {
            return Err(Error::file(path, "was written by a newer lookonce; update to open this dataset"));
        }
        Ok((json::value_at(&text, start).map_err(|flaw| flaw.in_file(&path, &text))?.0, files))
    }

    pub fn assigns_splits(&self) -> bool {
        self.images.values().any(|note| note.split.is_some())
    }

    /// The noted classes, for a format that has no list of its own.
    pub fn classes(&self) -> impl Iterator<Item = (&str, LandmarkTemplate)> {
        self.classes.iter().map(|note| (&*note.name, note.template()))
    }

    /// Marks the removed classes among those of files that go by numbers, unless an object still has the number.
    pub fn mark_removed_classes(&self, classes: &mut [Class], images: &[ImageEntry]) {
        for (place, class) in classes.iter_mut().enumerate() {
            let noted = self.removed_classes.iter().find(|removed| removed.place == place).map(|noted| &noted.removal);
            let is_marked =
                class.name == Class::unused_name(place) || noted.is_some_and(|noted| noted.name == class.name);
            if is_marked && images.iter().flat_map(|image| &image.objects).all(|object| object.class != place) {
                class.remove(place, noted.cloned().unwrap_or(Removal { name: class.name.clone(), merged_into: None }));
            }
        }
    }

    /// Gives the removed classes their places again, where the files have forgotten them.
    pub fn insert_removed_classes(&self, classes: &mut Vec<Class>, images: &mut [ImageEntry]) {
        for RemovedClass { place, removal, id } in self.removed_classes.iter().cloned() {
            let is_restored = classes.get(place).is_some_and(|class| class.name == removal.name)
                && self.classes.iter().all(|note| note.name != removal.name);
            if is_restored || place > classes.len() {
                continue;
            }
            classes.insert(place, Class { id, ..Class::default() });
            classes[place].remove(place, removal);
            for object in images.iter_mut().flat_map(|image| &mut image.objects) {
                object.class += usize::from(object.class >= place);
            }
        }
    }

    /// Adds what was noted to what the label files said.
    pub fn apply(&self, classes: &mut [Class], images: &mut [ImageEntry]) {
        let by_name: FxHashMap<_, _> = self.classes.iter().map(|note| (&note.name, note)).collect();
        for class in classes {
            let Some(note) = by_name.get(&class.name) else { continue };
            (class.color, class.digit) = (note.color.or(class.color), note.digit);
            let stated = &class.landmarks;
            let is_numbered = stated.names.iter().enumerate().all(|(slot, name)| *name == (slot + 1).to_string());
            if stated.names == note.landmarks || is_numbered && note.landmarks.len() >= stated.names.len() {
                class.landmarks = note.template();
            }
        }
        if self.images.is_empty() {
            return;
        }
        for image in images {
            let Some(note) = self.images.get(&with_slashes(&image.path)) else { continue };
            (image.reviewed, image.unfinished, image.excluded) = (note.reviewed, note.unfinished, note.excluded);
            if let Some(split) = &note.split {
                image.split = Some(split.clone()).filter(|split| !split.is_empty());
            }
        }
    }

    /// Takes note of the dataset, given the classes it was opened with and the split that its files give each image.
    ///
    /// Several datasets can share a root, so notes on other classes and images stay.
    pub fn update(&mut self, dataset: &Dataset, opened: &[Class], splits_in_files: &[Option<Arc<str>>]) {
        let ours: FxHashSet<_> = opened.iter().chain(&*dataset.classes).map(Class::last_name).collect();
        self.classes.retain(|note| !ours.contains(&*note.name));
        self.classes.splice(0..0, dataset.classes.iter().filter(|class| !class.is_removed()).map(ClassNote::of));
        let removed = |(place, class): (ClassIndex, &Class)| {
            Some(RemovedClass { place, removal: class.removal.clone()?, id: class.id })
        };
        self.removed_classes = dataset.classes.iter().enumerate().filter_map(removed).collect();
        let had_images = !self.images.is_empty();
        for (image, in_files) in dataset.images.iter().zip(splits_in_files) {
            let split = (image.split != *in_files).then(|| image.split.clone().unwrap_or_default());
            let note =
                ImageNote { reviewed: image.reviewed, unfinished: image.unfinished, excluded: image.excluded, split };
            if note != ImageNote::default() && !image.is_removed() {
                self.images.insert(with_slashes(&image.path), note);
            } else if had_images {
                self.images.remove(&with_slashes(&image.path));
            }
        }
    }

    pub fn into_text(mut self) -> String {
        self.version = VERSION;
        serde_json::to_string_pretty(&self).expect("every key is a string") + "\n"
    }
}
