use std::path::PathBuf;
use std::sync::Arc;

use super::Object;
use crate::geometry::PixelSize;

/// A position in [`Dataset::images`](super::Dataset::images).
pub type ImageIndex = usize;

/// One image of a dataset and its labels.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ImageEntry {
    /// Relative to the dataset's root. The file may be missing.
    pub path: PathBuf,
    /// The number by which the dataset's files know the image, where they have one.
    pub id: Option<i64>,
    /// Stands for `id` in files whose ids are not numbers.
    pub text_id: Option<Box<str>>,
    /// The upright size, once a label file or the image has told it.
    pub size: Option<PixelSize>,
    /// Such as `train` or `val`.
    pub split: Option<Arc<str>>,
    /// Whether `objects` says what is in the image.
    pub state: LabelState,
    /// Whether somebody has marked its labels as checked.
    pub reviewed: bool,
    /// Whether the labels may lack objects: proposals were left open, or nobody has confirmed that the image is empty.
    pub unfinished: bool,
    /// In their file's order, then as they were added.
    pub objects: Vec<Object>,
}

impl ImageEntry {
    /// Whether anything has been said of what is in it. It may still have no objects.
    pub fn is_labelled(&self) -> bool {
        self.state == LabelState::Labelled
    }

    /// Whether it is labelled, but marked as [`unfinished`](Self::unfinished).
    pub fn is_unfinished(&self) -> bool {
        self.is_labelled() && self.unfinished
    }

    /// Whether it is scored and exported. One that is unfinished and has no objects is not known to be empty.
    pub fn is_scorable(&self) -> bool {
        self.is_complete() || self.is_labelled() && !self.objects.is_empty()
    }

    /// Whether it is labelled and not unfinished, so that a detector may learn that the rest of it is background.
    pub fn is_complete(&self) -> bool {
        self.is_labelled() && !self.unfinished
    }
}

/// What is known of an image's labels. Unlabelled is not the same as empty.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LabelState {
    /// Nobody has said what is in the image.
    #[default]
    Unlabelled,
    /// The objects are all there are, which may be none.
    Labelled,
    /// The labels have not been read yet; they cannot be edited until they are.
    Pending,
    /// The label file cannot be read, and so must not be overwritten.
    Unreadable,
}
