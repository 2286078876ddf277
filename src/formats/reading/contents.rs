//! What a format's reader is given, and what it gathers.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{BoxLayout, SidecarReader, Survey};
use crate::dataset::problems::{Problem, ProblemKind};
use crate::dataset::{Class, ClassIndex, ImageEntry, ImageIndex, ObjectId};
use crate::formats::Format;
use crate::formats::notes::Notes;
use crate::formats::saving::{Limits, Writer};
use crate::formats::storage::Files;
use crate::formats::syntax::{Flaw, LineIndex};
use crate::{Error, Result};

/// The name given to objects whose file names no class.
const UNNAMED: &str = "unnamed";

/// Where a format finds a dataset.
pub struct ReaderInput<'a> {
    /// The one that is being read.
    pub format: Format,
    pub survey: &'a Survey,
    pub files: &'a Files,
    pub notes: &'a Notes,
    pub box_layout: BoxLayout,
    /// The only split that will be used, if the others need not be read.
    pub only_split: Option<&'a str>,
}

impl ReaderInput<'_> {
    pub fn root(&self) -> &Path {
        &self.survey.root
    }

    /// The text of a file that must exist.
    pub fn read(&self, file: &Path) -> Result<String> {
        self.files.read(file)?.ok_or_else(|| Error::file(self.root().join(file), "no such file"))
    }

    pub fn error(&self, file: &Path, text: &str, flaw: Flaw) -> Error {
        flaw.in_file(&self.root().join(file), text)
    }

    /// The files of a format that each describe many images. There is at least one.
    pub fn documents(&self) -> Result<Vec<PathBuf>> {
        let documents = self.survey.documents(self.format);
        if documents.is_empty() {
            return Err(Error::file(self.root(), format!("holds no {} file", self.format.title())));
        }
        Ok(documents)
    }
}

/// A dataset as a format found it. Paths are relative to the root.
#[derive(Default)]
pub struct Contents {
    pub classes: ClassTable,
    pub images: Vec<ImageEntry>,
    /// For each image, the file that holds its labels or would hold them.
    pub label_files: Vec<Arc<Path>>,
    /// The files that name the images of a split, one to a row.
    pub image_lists: Vec<PathBuf>,
    /// Label files for which no image was found.
    pub orphans: Vec<PathBuf>,
    /// Splits that an image is in besides its own, such as `trainval`.
    pub further_splits: Vec<(Arc<str>, ImageIndex)>,
    /// Whether any image has labels or a label file.
    pub has_labels: bool,
    pub problems: Vec<Problem>,
    /// Choices made while reading, which the user should hear of.
    pub remarks: Vec<String>,
    pub limits: Limits,
    /// Reads `label_files` in the second phase, if each image has its own.
    pub reader: Option<Box<dyn SidecarReader>>,
    pub writer: Option<Box<dyn Writer>>,
}

impl Contents {
    pub fn push(&mut self, image: ImageEntry, label_file: Arc<Path>) -> ImageIndex {
        self.has_labels |= image.is_labelled();
        self.images.push(image);
        self.label_files.push(label_file);
        self.images.len() - 1
    }

    /// Puts an image in a split; the first one that it is put in is its own.
    pub fn assign_split(&mut self, image: ImageIndex, split: &Arc<str>) {
        match &self.images[image].split {
            None if &**split != "trainval" => self.images[image].split = Some(split.clone()),
            Some(own) if own == split => {}
            _ => self.further_splits.push((split.clone(), image)),
        }
    }

    /// Reports records that were skipped or read with doubt.
    pub fn report(&mut self, file: &Path, text: &str, flaws: Vec<Flaw>) {
        self.problems.extend(problems_from(file, text, flaws));
    }
}

pub fn problems_from(file: &Path, text: &str, flaws: Vec<Flaw>) -> Vec<Problem> {
    if flaws.is_empty() {
        return Vec::new();
    }
    let lines = LineIndex::new(text.as_bytes());
    let problem = |flaw: Flaw| {
        let (line, message) = lines.place(flaw);
        Problem { line: Some(line), ..Problem::new(ProblemKind::OddRecord, file, message) }
    };
    flaws.into_iter().map(problem).collect()
}

/// The classes met so far. Declared ones keep their order; the rest are sorted by name in the end.
#[derive(Default)]
pub struct ClassTable {
    pub list: Vec<Class>,
    by_name: FxHashMap<String, ClassIndex>,
    declared: usize,
}

impl ClassTable {
    /// Adds a class in the next place, even if its name is taken.
    pub fn declare(&mut self, class: Class) -> ClassIndex {
        self.by_name.entry(class.name.clone()).or_insert(self.list.len());
        self.list.push(class);
        self.declared = self.list.len();
        self.declared - 1
    }

    /// Begins with the noted classes, in their order, unless the format has a list of its own.
    pub fn declare_noted(&mut self, format: Format, notes: &Notes) {
        for (name, landmarks) in notes.classes().filter(|_| !format.capabilities().lists_classes) {
            let class = self.index_of(name);
            if !landmarks.names.is_empty() {
                self.list[class].landmarks = landmarks;
            }
            self.declared = self.list.len();
        }
    }

    pub fn find(&self, name: &str) -> Option<ClassIndex> {
        self.by_name.get(name).copied()
    }

    /// The class with this name, which is added if it is new.
    pub fn index_of(&mut self, name: &str) -> ClassIndex {
        let name = class_name(name);
        self.find(name).unwrap_or_else(|| {
            self.by_name.insert(name.to_owned(), self.list.len());
            self.list.push(Class::named(name));
            self.list.len() - 1
        })
    }

    /// Declares placeholders until there is a class at `index`.
    pub fn reach(&mut self, index: ClassIndex) {
        while self.list.len() <= index {
            self.declare(Class::named(placeholder_name(self.list.len())));
        }
    }

    /// The final list, with the images' objects renumbered to suit it, and numbers for landmarks without names.
    pub fn finish(self, images: &mut [ImageEntry]) -> Vec<Class> {
        let mut classes: Vec<_> = self.list.into_iter().enumerate().collect();
        classes[self.declared..].sort_by(|(_, a), (_, b)| natord::compare_ignore_case(&a.name, &b.name));
        let mut new_index = vec![0; classes.len()];
        for (new, (old, class)) in classes.iter_mut().enumerate() {
            new_index[*old] = new;
            class.record = Some(new as u32);
        }
        for (position, object) in images.iter_mut().flat_map(|image| image.objects.iter_mut().enumerate()) {
            (object.class, object.id) = (new_index[object.class], ObjectId::at_opening(position));
        }
        let mut classes: Vec<_> = classes.into_iter().map(|(_, class)| class).collect();
        for object in images.iter().flat_map(|image| &image.objects).filter(|object| object.rect.is_some()) {
            let template = &mut classes[object.class].landmarks;
            if template.names.is_empty() && object.landmarks.iter().any(|landmark| landmark.is_placed()) {
                template.names = (0..object.landmarks.len()).map(|slot| template.name(slot)).collect();
            }
        }
        classes
    }
}

/// A class name as a file gives it, made fit to show.
pub fn class_name(stated: &str) -> &str {
    Some(stated.trim()).filter(|name| !name.is_empty()).unwrap_or(UNNAMED)
}

/// A remark on the first two classes whose names differ only in case, spacing or a full stop, as slips of typing do.
pub fn look_alikes(classes: &[Class]) -> Option<String> {
    let mut seen = FxHashMap::default();
    classes.iter().find_map(|Class { name, .. }| {
        let plain = name.trim_end_matches('.').replace(char::is_whitespace, "").to_lowercase();
        // Sets of letters have both `a` and `A`.
        let first = *seen.entry(plain).or_insert(name);
        (first != name && name.chars().count() > 1)
            .then(|| format!("{first:?} and {name:?} are two classes; merge them if they mean the same"))
    })
}

/// The name of a class that files know only by a number.
pub fn placeholder_name(number: impl std::fmt::Display) -> String {
    format!("class {number}")
}
