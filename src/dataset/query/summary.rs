use std::collections::BTreeMap;
use std::sync::Arc;

use crate::dataset::{Dataset, ImageEntry};

/// The counts that tell how far labelling has come.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Summary {
    pub images: usize,
    pub labelled: usize,
    pub empty: usize,
    pub reviewed: usize,
    pub unfinished: usize,
    /// These are in none of the other counts.
    pub excluded: usize,
    pub objects: usize,
    /// The objects that are more than a box.
    pub shapes: usize,
    /// By class index. Read it with [`objects_of`](Self::objects_of).
    objects_by_class: Vec<usize>,
    pub images_by_split: BTreeMap<Arc<str>, usize>,
    counted: Vec<Arc<ImageEntry>>,
}

impl Summary {
    /// How many images are finished and have an object.
    pub fn examples(&self) -> usize {
        self.labelled - self.empty - self.unfinished
    }

    /// Whether there are labels, and all are plain boxes or landmarks.
    pub fn has_only_boxes(&self) -> bool {
        self.objects > 0 && self.shapes == 0
    }

    /// Brings the counts up to date, looking inside only those images that have changed since the last call.
    pub fn update(&mut self, dataset: &Dataset) {
        if self.counted.len() != dataset.images.len() {
            *self = Self { counted: dataset.images.clone(), ..Self::default() };
            for entry in &dataset.images {
                self.count(entry, 1);
            }
        }
        for (image, entry) in dataset.images.iter().enumerate() {
            if !Arc::ptr_eq(entry, &self.counted[image]) {
                let before = std::mem::replace(&mut self.counted[image], entry.clone());
                self.count(&before, -1);
                self.count(entry, 1);
            }
        }
        self.images_by_split.retain(|_, images| *images > 0);
    }

    pub fn objects_of(&self, class: usize) -> usize {
        self.objects_by_class.get(class).copied().unwrap_or(0)
    }

    fn count(&mut self, entry: &ImageEntry, sign: isize) {
        let add = |total: &mut usize, amount: usize| *total = total.wrapping_add_signed(sign * amount as isize);
        // An excluded image is no part of the work that is done or left.
        if entry.excluded {
            return add(&mut self.excluded, 1);
        }
        add(&mut self.images, (!entry.is_removed()).into());
        add(&mut self.labelled, entry.is_labelled().into());
        add(&mut self.empty, (entry.is_empty()).into());
        add(&mut self.unfinished, entry.is_unfinished().into());
        add(&mut self.reviewed, entry.reviewed.into());
        add(&mut self.objects, entry.objects.len());
        for object in &entry.objects {
            add(&mut self.shapes, (!object.shape.is_box()).into());
            if object.class >= self.objects_by_class.len() {
                self.objects_by_class.resize(object.class + 1, 0);
            }
            add(&mut self.objects_by_class[object.class], 1);
        }
        if let Some(split) = &entry.split {
            add(self.images_by_split.entry(split.clone()).or_default(), 1);
        }
    }
}
