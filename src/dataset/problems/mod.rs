//! What is wrong with a dataset, and the edits that put it right.

mod files;
mod labels;
mod near_duplicates;

pub use files::file_problems;
pub use labels::label_problems;
pub use near_duplicates::LookAlikes;

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use super::{Change, Dataset, Edit, ImageEntry, ImageIndex};
use crate::Error;

/// What sort of thing is wrong. `lookonce check --json` gives these names in kebab case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum ProblemKind {
    /// The journal holds edits that some label files lack.
    InterruptedSave,
    /// A label file or a folder cannot be read.
    UnreadableLabels,
    /// A record of a label file that was skipped, or read with doubt.
    OddRecord,
    /// Labels have no image.
    MissingImage,
    /// An image has a bad header, was cut short, is too large, or is in a format that cannot be decoded.
    UnreadableImage,
    /// The labels state another size than the upright image has.
    WrongSize,
    /// The same picture is in two splits.
    Leak,
    /// The same picture is in two files, though perhaps resized, recompressed or brightened.
    NearDuplicate,
    /// A box has no width or no height.
    ZeroSize,
    /// A box reaches more than a pixel past its image.
    OutOfImage,
    /// A box repeats another of its class.
    Duplicate,
    /// A box is not the extent of its polygons, mask or oriented box.
    StrayBox,
    /// Landmarks are in another order than their class's, or there are more of them.
    LandmarkOrder,
    /// A box has the number of a class that was deleted, as one from a backup may.
    DeletedClass,
}

impl ProblemKind {
    /// A heading for a list of such problems.
    pub fn title(self) -> &'static str {
        match self {
            Self::InterruptedSave => "Interrupted save",
            Self::UnreadableLabels => "Unreadable label files",
            Self::OddRecord => "Odd records",
            Self::MissingImage => "Labels without images",
            Self::UnreadableImage => "Unreadable images",
            Self::WrongSize => "Wrong image sizes",
            Self::Leak => "Same image in two splits",
            Self::NearDuplicate => "Near-duplicates",
            Self::ZeroSize => "Boxes of no size",
            Self::OutOfImage => "Outside the image",
            Self::Duplicate => "Duplicate boxes",
            Self::StrayBox => "Boxes that miss their shapes",
            Self::LandmarkOrder => "Landmark order",
            Self::DeletedClass => "Boxes of a deleted class",
        }
    }

    /// Whether such a problem means that a photo or a label file was not used.
    pub(crate) fn leaves_out(self) -> bool {
        matches!(self, Self::UnreadableLabels | Self::UnreadableImage | Self::MissingImage)
    }

    /// What the fix does, for a kind that has one.
    pub fn fix_name(self) -> Option<&'static str> {
        match self {
            Self::ZeroSize | Self::Duplicate => Some("Delete"),
            Self::OutOfImage => Some("Cut to the image"),
            Self::StrayBox => Some("Fit to the shape"),
            Self::MissingImage => Some("Remove the labels"),
            Self::NearDuplicate => Some("Exclude the copy"),
            Self::Leak => Some("Move to its twin's split"),
            _ => None,
        }
    }
}

/// One thing that is wrong, and where. It displays as `file:line: message`.
#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    /// Which decides whether there is a fix.
    pub kind: ProblemKind,
    /// Relative to the dataset's root, if it is one of the dataset's.
    pub file: PathBuf,
    /// From 1.
    pub line: Option<usize>,
    /// The image that it concerns, if it is only one.
    pub image: Option<ImageIndex>,
    /// A position among the image's objects.
    pub object: Option<usize>,
    /// For a leak or a near-duplicate, the image that this one is a copy of.
    pub twin: Option<ImageIndex>,
    /// Whether `file` holds the labels of just one image, which is not there.
    pub is_orphan: bool,
    /// Worded for the user, to follow the file's name.
    pub message: String,
}

impl fmt::Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        Error::File { path: self.file.clone(), line: self.line, message: self.message.clone() }.fmt(formatter)
    }
}

impl Problem {
    pub(crate) fn new(kind: ProblemKind, file: impl Into<PathBuf>, message: impl Into<String>) -> Self {
        let (line, image, object, twin, is_orphan) = Default::default();
        Self { kind, file: file.into(), line, image, object, twin, is_orphan, message: message.into() }
    }

    pub(crate) fn from_error(kind: ProblemKind, file: impl Into<PathBuf>, error: Error) -> Self {
        match error {
            Error::File { line, message, .. } => Self { line, ..Self::new(kind, file, message) },
            other => Self::new(kind, file, other.to_string()),
        }
    }

    fn of_image(kind: ProblemKind, dataset: &Dataset, image: ImageIndex, message: String) -> Self {
        Self { image: Some(image), ..Self::new(kind, &dataset.images[image].path, message) }
    }

    /// What its fix does, if it has one.
    pub fn fix_name(&self) -> Option<&'static str> {
        self.kind.fix_name().filter(|_| self.image.is_some() || self.is_orphan)
    }

    /// The edit that puts this right, if there is one and the problem is still there.
    pub fn fix(&self, dataset: &Dataset) -> Option<Edit> {
        fix_all(dataset, std::slice::from_ref(self))
    }
}

/// One edit that puts right all of these that have a fix and are still there.
pub fn fix_all(dataset: &Dataset, problems: &[Problem]) -> Option<Edit> {
    let mut by_image: BTreeMap<ImageIndex, Vec<&Problem>> = BTreeMap::new();
    for problem in problems.iter().filter(|problem| problem.kind.fix_name().is_some()) {
        if let Some(image) = problem.image {
            by_image.entry(image).or_default().push(problem);
        }
    }
    let fix_image = |(image, problems): (ImageIndex, Vec<&Problem>)| {
        let old = dataset.images.get(image)?;
        let mut entry = ImageEntry::clone(old);
        labels::fix(&mut entry, &problems);
        for problem in problems {
            match (problem.kind, problem.twin.and_then(|twin| dataset.images.get(twin))) {
                (ProblemKind::Leak, Some(twin)) => entry.split = twin.split.clone(),
                (ProblemKind::NearDuplicate, Some(twin)) => entry.excluded |= !twin.excluded && !twin.is_removed(),
                (ProblemKind::MissingImage, _) if !dataset.image_path(image).exists() => entry = entry.removed(),
                _ => {}
            }
        }
        (entry != **old).then(|| Change::Image(image, Arc::new(entry)))
    };
    let changes: Vec<_> = by_image.into_iter().filter_map(fix_image).collect();
    let description = if problems.len() == 1 { "Fix problem" } else { "Fix problems" };
    (!changes.is_empty()).then(|| Edit { description: description.to_owned(), changes })
}
