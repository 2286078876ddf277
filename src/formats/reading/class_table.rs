//! Gathering a dataset's classes from the files that name or number them.

use rustc_hash::FxHashMap;

use crate::dataset::{Class, ClassIndex, ImageEntry, ObjectId};
use crate::formats::Format;
use crate::formats::notes::Notes;

/// The name given to objects whose file names no class.
const UNNAMED: &str = "unnamed";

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

    /// Adds a class in the next place, unless its name is taken.
    pub fn declare_if_new(&mut self, class: Class) {
        if self.find(&class.name).is_none() {
            self.declare(class);
        }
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
pub fn remark_on_similar_names(classes: &[Class]) -> Option<String> {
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
