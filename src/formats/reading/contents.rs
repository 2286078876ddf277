//! What a format's reader is given, and what it gathers.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{BoxLayout, ClassTable, SidecarReader, Survey};
use crate::dataset::problems::{Problem, ProblemKind};
use crate::dataset::{ImageEntry, ImageIndex};
use crate::formats::Format;
use crate::formats::notes::Notes;
use crate::formats::saving::{Limits, Writer};
use crate::formats::storage::Files;
use crate::formats::syntax::{Flaw, LineIndex};
use crate::{Error, Result};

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
