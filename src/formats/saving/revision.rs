//! What has changed in a dataset, in the terms that a format's writer needs.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::Result;
use crate::dataset::editing::objects::placed;
use crate::dataset::{Class, ClassIndex, Dataset, ImageIndex, LabelState, Landmark, Object};
use crate::formats::storage::Baselines;
use crate::formats::syntax::PatchedText;
use crate::formats::track_ids::track_text;
use crate::geometry::PixelSize;

/// Turns a dataset's changes into changes of its files.
pub trait Writer: Send {
    /// The content of each file that may differ from what was last saved.
    fn rewrite(&mut self, revision: &Revision, baselines: &mut Baselines) -> Result<Vec<Rewrite>>;

    /// As [`rewrite`](Self::rewrite), for the pictures of masks.
    fn redraw(&mut self, _revision: &Revision, _baselines: &Baselines) -> Result<Vec<Picture>> {
        Ok(Vec::new())
    }

    /// Adds the files that are to hold the labels of the dataset's last images, which are new.
    fn add_images(&mut self, dataset: &Dataset, label_files: &mut Vec<Arc<Path>>);

    /// The files that give meaning to the class numbers in the others, and so are written first.
    fn class_lists(&self) -> Vec<PathBuf> {
        Vec::new()
    }

    /// The class lists without the names that no file uses any more. Asked for once all else is written.
    fn tidy_class_lists(&mut self, _dataset: &Dataset, _label_files: &[Arc<Path>]) -> Result<Vec<Rewrite>> {
        Ok(Vec::new())
    }
}

/// A path relative to the root, and its content; `None` if the file should not exist.
pub type Rewrite = (PathBuf, Option<PatchedText>);

/// The same for the picture of a mask.
pub type Picture = (PathBuf, Option<Vec<u8>>);

/// Three states of one dataset. An image that was added later is a removed one in the earlier states.
pub struct Revision<'a> {
    pub label_files: &'a [Arc<Path>],
    pub opened: &'a Dataset,
    pub saved: &'a Dataset,
    pub now: &'a Dataset,
}

impl<'a> Revision<'a> {
    /// The images whose labels may read differently now than in `earlier`.
    pub fn changed_since(&self, earlier: &Dataset) -> Vec<ImageIndex> {
        let is_same =
            |a: &Class, b: &Class| (&a.name, a.record, &a.landmarks.names) == (&b.name, b.record, &b.landmarks.names);
        let classes = self.now.classes.iter().enumerate();
        let altered: Vec<_> =
            classes.map(|(index, class)| !earlier.classes.get(index).is_some_and(|old| is_same(old, class))).collect();
        let any_altered = altered.iter().take(earlier.classes.len()).any(|&altered| altered);
        let pairs = earlier.images.iter().zip(&self.now.images).enumerate();
        let changed = pairs.filter(|(_, (old, new))| {
            !Arc::ptr_eq(old, new) && (old.state, old.size, &old.objects) != (new.state, new.size, &new.objects)
                || any_altered && new.objects.iter().any(|object| altered[object.class])
        });
        changed.map(|(image, _)| image).collect()
    }

    /// How an image's objects differ from those that its file was opened with.
    pub fn changes(&self, image: ImageIndex) -> Changes<'a> {
        let before = &self.opened.images[image].objects;
        let mut unclaimed: FxHashMap<_, _> =
            before.iter().filter_map(|old| Some((old.record? as usize, old))).collect();
        let (old_size, size) = (self.opened.images[image].size, self.now.images[image].size);
        let new_size = size.filter(|_| size != old_size);
        let mut changes = Changes { classes: &self.now.classes, old_size, new_size, ..Changes::default() };
        for after in &self.now.images[image].objects {
            // A rigid shape is known only by its text, so a record that gets one is replaced whole.
            let is_kept = |start: &usize| {
                unclaimed.get(start).is_some_and(|old| old.shape == after.shape || !after.shape.is_rigid())
            };
            let start = after.record.map(|start| start as usize).filter(is_kept);
            match start.and_then(|start| unclaimed.remove_entry(&start)) {
                Some((start, before)) => changes.kept.push(Kept {
                    start,
                    before,
                    after,
                    old_class: &self.opened.classes[before.class],
                    class: &self.now.classes[after.class],
                }),
                None => changes.added.push(after),
            }
        }
        changes.removed = unclaimed.into_keys().collect();
        changes
    }

    /// Whether a document is to stop listing an image. One that the user has marked as unlabelled stays.
    pub fn is_withdrawn(&self, image: ImageIndex) -> bool {
        let entry = &self.now.images[image];
        let is_marked = entry.unfinished || entry.reviewed;
        entry.is_removed() || entry.state == LabelState::Unlabelled && !is_marked && entry.objects.is_empty()
    }

    /// Where each class that the files list, in their order, is in the dataset.
    pub fn listed_classes(&self) -> Vec<ClassIndex> {
        (0..self.opened.classes.len()).filter(|&class| self.opened.classes[class].record.is_some()).collect()
    }
}

/// The differences between one image's objects and the records in its file.
#[derive(Default)]
pub struct Changes<'a> {
    pub classes: &'a [Class],
    /// Where the records that are gone begin.
    pub removed: Vec<usize>,
    pub kept: Vec<Kept<'a>>,
    pub added: Vec<&'a Object>,
    /// The size that the image had when its file was read.
    pub old_size: Option<PixelSize>,
    /// Its size now, if that is another. A file that states a size must state this one.
    pub new_size: Option<PixelSize>,
}

impl Changes<'_> {
    /// The new width and height under these names, if the size has changed.
    pub fn new_sides(&self, names: [&'static str; 2]) -> impl Iterator<Item = (&'static str, String)> + use<> {
        let sides = self.new_size.into_iter().flat_map(|size| [size.width, size.height]);
        names.into_iter().zip(sides.map(|side| side.to_string()))
    }
}

/// An object that still has its record, which begins at `start`.
#[derive(Clone, Copy)]
pub struct Kept<'a> {
    pub start: usize,
    pub before: &'a Object,
    pub after: &'a Object,
    pub old_class: &'a Class,
    pub class: &'a Class,
}

impl Kept<'_> {
    pub fn is_renamed(&self) -> bool {
        self.old_class.name != self.class.name
    }

    pub fn is_moved(&self) -> bool {
        self.before.rect != self.after.rect
    }

    pub fn is_reshaped(&self) -> bool {
        self.before.shape != self.after.shape && self.before.geometry() != self.after.geometry()
    }

    /// Whether it has become another of a box, an oriented box, polygons and a mask.
    pub fn has_other_kind(&self) -> bool {
        let kind = |object: &Object| object.geometry().as_ref().map(std::mem::discriminant);
        self.before.shape != self.after.shape && kind(self.before) != kind(self.after)
    }

    /// The text of its track id, if that has changed.
    pub fn new_track(&self) -> Option<String> {
        (self.before.track != self.after.track).then(|| track_text(self.after.track))
    }

    pub fn has_other_landmarks(&self) -> bool {
        !placed(self.before).eq(placed(self.after))
    }
}

/// An object's landmarks, with absent ones added to make at least `count`.
pub fn padded(object: &Object, count: usize) -> impl Iterator<Item = Landmark> {
    (0..count.max(object.landmarks.len())).map(|slot| object.landmarks.get(slot).copied().unwrap_or_default())
}
