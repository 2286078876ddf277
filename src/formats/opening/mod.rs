//! Opening a dataset in two phases: listing its images, which is quick, and reading their labels.

mod finding;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use finding::find;

use super::Format;
use super::notes::Notes;
use super::paths::usual_split_name;
use super::reading::{BoxLayout, Contents, read_sidecars, remark_on_similar_names};
use super::saving::{EditRules, OpenedState, Store};
use super::storage::Files;
use crate::dataset::problems::Problem;
use crate::dataset::{Dataset, ImageEntry, ImageIndex, LabelState};
use crate::support::Progress;
use crate::{Error, Result};

/// The user's say in how a dataset is read.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct OpenOptions {
    /// Detected if not given.
    pub format: Option<Format>,
    /// The split that [`open`] narrows the dataset to.
    pub split: Option<String>,
    /// Concerns only [`Format::Text`].
    pub box_layout: BoxLayout,
}

/// A dataset with all its labels.
pub struct Opened {
    /// The images and labels.
    pub dataset: Dataset,
    /// The one that was asked for or detected.
    pub format: Format,
    /// Other formats that the folder holds.
    pub alternatives: Vec<Format>,
    /// Choices made while reading, which the user should hear of.
    pub remarks: Vec<String>,
    /// What was wrong in the label files.
    pub problems: Vec<Problem>,
    /// Saves edits, unless the dataset was narrowed to a part.
    pub store: Store,
}

/// A dataset whose images are known, though perhaps not yet their labels.
pub struct Listing {
    root: PathBuf,
    format: Format,
    alternatives: Vec<Format>,
    contents: Contents,
    files: Files,
    notes: Notes,
    /// The folder that was asked for, if it is only a part of the dataset.
    part: Option<PathBuf>,
}

/// Reads the dataset at a folder, or the one that a file or an inner folder belongs to.
///
/// It is narrowed to `options.split`, and to the inner folder.
pub fn open(path: &Path, options: &OpenOptions, progress: &Progress) -> Result<Opened> {
    let split = options.split.as_deref().map(usual_split_name);
    let mut listing = find(path, options, split)?;
    let further_splits = std::mem::take(&mut listing.contents.further_splits);
    let mut kept: Vec<_> = (0..listing.contents.images.len()).map(|image| listing.is_in_part(image)).collect();
    if !kept.contains(&true) {
        kept.fill(true);
    }
    let mut opened = listing.read(progress)?;
    if let Some(split) = split {
        let own =
            opened.dataset.images.iter().enumerate().filter_map(|(index, image)| Some((image.split.as_ref()?, index)));
        let members = own.chain(further_splits.iter().map(|(name, image)| (name, *image)));
        let mut in_split = vec![false; kept.len()];
        for (_, image) in members.clone().filter(|(name, _)| name.eq_ignore_ascii_case(split)) {
            in_split[image] = true;
        }
        if !in_split.contains(&true) {
            let known = Vec::from_iter(members.map(|(name, _)| &**name).collect::<BTreeSet<_>>()).join(", ");
            let known = if known.is_empty() { "none" } else { &known };
            return Err(Error::file(path, format!("has no split {split:?}; its splits are: {known}")));
        }
        for (kept, in_split) in kept.iter_mut().zip(in_split) {
            *kept &= in_split;
        }
    }
    if kept.contains(&false) {
        opened.narrow(&kept);
    }
    Ok(opened)
}

/// Lists the whole dataset that [`open`] would find.
pub fn list(path: &Path, options: &OpenOptions) -> Result<Listing> {
    find(path, options, None)
}

impl Opened {
    fn narrow(&mut self, kept: &[bool]) {
        let old_indices: Vec<_> = (0..kept.len()).filter(|&image| kept[image]).collect();
        self.dataset.images = old_indices.iter().map(|&image| self.dataset.images[image].clone()).collect();
        self.problems.retain(|problem| problem.image.is_none_or(|image| kept[image]));
        for problem in &mut self.problems {
            problem.image = problem.image.and_then(|image| old_indices.binary_search(&image).ok());
        }
        self.store.narrow(&old_indices);
    }
}

impl Listing {
    /// The images, in their final order, with their labels pending.
    pub fn dataset(&self) -> Dataset {
        let pending = |image: &ImageEntry| {
            let (path, split) = (image.path.clone(), image.split.clone());
            Arc::new(ImageEntry { path, split, state: LabelState::Pending, ..ImageEntry::default() })
        };
        let images = self.contents.images.iter().map(pending).collect();
        Dataset { root: self.root.clone(), classes: Arc::new(self.contents.classes.list.clone()), images }
    }

    /// The one that was asked for or detected.
    pub fn format(&self) -> Format {
        self.format
    }

    /// Reads the labels.
    pub fn read(self, progress: &Progress) -> Result<Opened> {
        let Self { root, format, alternatives, mut contents, files, notes, .. } = self;
        if let Some(reader) = contents.reader.take() {
            contents.classes.declare_noted(format, &notes);
            read_sidecars(&*reader, format, &files, &mut contents, progress)?;
        }
        let Contents {
            classes, mut images, label_files, image_lists, mut problems, mut remarks, limits, writer, ..
        } = contents;
        let mut classes = classes.finish(&mut images);
        let splits_in_files = images.iter().map(|image| image.split.clone()).collect();
        if writer.as_ref().is_some_and(|writer| !writer.class_lists().is_empty()) {
            notes.mark_removed_classes(&mut classes, &images);
        } else {
            notes.insert_removed_classes(&mut classes, &mut images);
        }
        notes.apply(&mut classes, &mut images);
        problems.splice(0..0, files.problems());
        remarks.extend(remark_on_similar_names(&classes));
        let dataset = Dataset { root, classes: Arc::new(classes), images: images.into_iter().map(Arc::new).collect() };
        let rules = EditRules::new(format.capabilities(), limits);
        let opened = OpenedState { format, dataset: dataset.clone(), label_files, image_lists, splits_in_files, notes };
        Ok(Opened { dataset, format, alternatives, remarks, problems, store: Store::new(opened, writer, rules, files) })
    }

    fn is_in_part(&self, image: ImageIndex) -> bool {
        let Contents { images, label_files, .. } = &self.contents;
        let is_within = |part: &PathBuf| images[image].path.starts_with(part) || label_files[image].starts_with(part);
        self.part.as_ref().is_none_or(is_within)
    }
}
