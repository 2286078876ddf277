use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Object, ObjectId};
use crate::geometry::PixelSize;
use crate::{Error, Result, imaging};

/// An image's identity: its position in [`Dataset::images`](super::Dataset::images), which never changes.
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
    /// Whether the user has set it aside. It keeps its labels, but is not trained on, scored or exported.
    pub excluded: bool,
    /// Whether a split names it although it had no label file when the dataset was opened.
    pub listed_without_file: bool,
    /// In their file's order, then as they were added.
    pub objects: Vec<Object>,
}

impl ImageEntry {
    /// The placeholder that it leaves when it is removed.
    pub fn removed(&self) -> Self {
        Self { path: self.path.clone(), state: LabelState::Removed, ..Self::default() }
    }

    /// Whether it is only such a placeholder.
    pub fn is_removed(&self) -> bool {
        self.state == LabelState::Removed
    }

    /// Where the object with this id is among the objects.
    pub fn position(&self, id: ObjectId) -> Option<usize> {
        self.objects.iter().position(|object| object.id == id)
    }

    /// Gives an id to each object that lacks one.
    pub(crate) fn give_ids(entry: &mut Arc<Self>) {
        for position in 0..entry.objects.len() {
            if entry.objects[position].id == ObjectId::NONE {
                Arc::make_mut(entry).objects[position].id = ObjectId::fresh();
            }
        }
    }

    /// Whether anything has been said of what is in it. It may still have no objects.
    pub fn is_labelled(&self) -> bool {
        self.state == LabelState::Labelled
    }

    /// Whether it is labelled, but marked as [`unfinished`](Self::unfinished). Nobody need finish an excluded one.
    pub fn is_unfinished(&self) -> bool {
        self.is_labelled() && self.unfinished && !self.excluded
    }

    /// Whether it is unlabelled, but scored as background, as Ultralytics scores an image without a label file.
    pub fn is_assumed_empty(&self) -> bool {
        self.listed_without_file && self.awaits_labels() && !self.unfinished
    }

    /// Whether it is unlabelled and not excluded.
    pub fn awaits_labels(&self) -> bool {
        self.state == LabelState::Unlabelled && !self.excluded
    }

    /// Whether it has been said to show no object.
    pub fn is_empty(&self) -> bool {
        self.is_labelled() && !self.unfinished && self.objects.is_empty()
    }

    /// Whether detections in it are scored.
    pub fn is_scorable(&self) -> bool {
        self.is_complete() || self.is_assumed_empty()
    }

    /// Whether it is labelled and not unfinished, so that the rest of it is background, and is not excluded. Only such
    /// an image is trained on, or exported by default.
    pub fn is_complete(&self) -> bool {
        self.is_labelled() && !self.unfinished && !self.excluded
    }

    /// What its split is for, by the words in its name.
    pub fn split_role(&self) -> SplitRole {
        let name = self.split.as_deref().unwrap_or_default().to_ascii_lowercase();
        let mut words = name.split(|c: char| !c.is_alphabetic()).map(|word| word.trim_end_matches("set"));
        if words.clone().any(|word| word.starts_with("test")) {
            SplitRole::Test
        } else if words.any(|word| matches!(word, "val" | "valid" | "validate" | "validation" | "minival")) {
            SplitRole::Validation
        } else {
            SplitRole::Training
        }
    }

    /// Whether it is in a test split, which must steer nothing.
    pub fn is_test(&self) -> bool {
        self.split_role() == SplitRole::Test
    }

    /// Fails if the labels state another size than `upright`: nothing then tells where in the picture they belong.
    pub fn check_size(&self, root: &Path, upright: PixelSize) -> Result<()> {
        self.size_mismatch(upright).map_or(Ok(()), |sizes| Err(Error::file(root.join(&self.path), sizes)))
    }

    /// Worded to follow the image's name.
    pub(super) fn size_mismatch(&self, upright: PixelSize) -> Option<String> {
        let stated = self.size.filter(|stated| *stated != upright)?;
        Some(format!("is {}×{}, but its labels say {}×{}", upright.width, upright.height, stated.width, stated.height))
    }

    /// Why [`check_size`](Self::check_size) fails for the size in the file's header, if that can be read.
    pub fn wrong_size(&self, root: &Path) -> Option<Error> {
        let upright = self.size.and_then(|_| imaging::upright_size(&root.join(&self.path)).ok())?;
        self.check_size(root, upright).err()
    }
}

/// What the images of a split are for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SplitRole {
    /// Learning from. So are images without a split, and splits with names of their own.
    Training,
    /// Choosing between checkpoints.
    Validation,
    /// A final score, and nothing else.
    Test,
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
    /// The image has been taken out of the dataset.
    Removed,
}
