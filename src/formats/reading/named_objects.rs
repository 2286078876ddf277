//! Turning the names in label files into classes and slots of landmarks.

use rustc_hash::FxHashMap;

use super::Contents;
use crate::dataset::problems::{Problem, ProblemKind};
use crate::dataset::{Geometry, ImageIndex, Landmark, Object, Shape};
use crate::geometry::Rect;

/// An object whose class, and perhaps whose landmarks, are still known by name.
#[derive(Default)]
pub struct NamedObject {
    /// `None` if the object's class is a number already.
    pub class: Option<String>,
    pub object: Object,
    /// The name of each of the object's landmarks, if the file names them.
    pub landmark_names: Vec<String>,
}

impl NamedObject {
    pub fn new(class: impl Into<String>, start: usize, object: Object) -> Self {
        Self { class: Some(class.into()), object: Object { record: Some(start as u32), ..object }, ..Self::default() }
    }
}

/// Makes a plain box the extent of the oriented box that it stands for, if its file gives it a rotation.
pub fn rotate(object: &mut Object, degrees: f64) {
    if let Some(rect) = object.rect.filter(|_| object.shape.is_box() && degrees % 360.0 != 0.0) {
        let corners = rect.turned_corners(degrees);
        object.rect = Rect::enclosing(corners);
        object.shape = Shape::new(Geometry::OrientedBox(corners));
    }
}

/// Gives found objects their classes, and puts named landmarks in one order per class.
#[derive(Default)]
pub struct NameResolver {
    named: Vec<(ImageIndex, usize, Vec<String>)>,
}

impl NameResolver {
    pub fn add(&mut self, contents: &mut Contents, image: ImageIndex, found: NamedObject) {
        let NamedObject { class, mut object, landmark_names } = found;
        if class.as_ref().is_some_and(|name| name.trim().is_empty()) {
            let object = contents.images[image].objects.len();
            contents.report_object(ProblemKind::OddRecord, image, object, "an object has no class name");
        }
        match class {
            Some(name) => object.class = contents.classes.index_of(&name),
            None => contents.classes.reach(object.class),
        }
        let objects = &mut contents.images[image].objects;
        if !landmark_names.is_empty() {
            self.named.push((image, objects.len(), landmark_names));
        }
        objects.push(object);
    }

    pub fn finish(mut self, contents: &mut Contents) {
        // The fullest objects go first, so that they set the order and the others only fill gaps.
        self.named.sort_by_key(|(_, _, names)| std::cmp::Reverse(names.len()));
        let mut slots_by_class: FxHashMap<_, FxHashMap<String, usize>> = FxHashMap::default();
        for (image, index, names) in self.named {
            let object = &mut contents.images[image].objects[index];
            let template = &mut contents.classes.list[object.class].landmarks.names;
            let slots =
                slots_by_class.entry(object.class).or_insert_with(|| template.iter().cloned().zip(0..).collect());
            let mut new_slot = |name: &String| {
                template.push(name.clone());
                template.len() - 1
            };
            let order =
                Vec::from_iter(names.into_iter().map(|name| *slots.entry(name).or_insert_with_key(&mut new_slot)));
            let mut landmarks = vec![Landmark::default(); order.iter().max().map_or(0, |last| last + 1)];
            for (&slot, landmark) in order.iter().zip(&object.landmarks) {
                landmarks[slot] = *landmark;
            }
            object.landmarks = landmarks;
            if !order.is_sorted() {
                let class = &contents.classes.list[object.class].name;
                let message = format!("lists the landmarks of a {class} in another order; they were placed by name");
                contents.report_object(ProblemKind::LandmarkOrder, image, index, &message);
            }
        }
    }
}

impl Contents {
    fn report_object(&mut self, kind: ProblemKind, image: ImageIndex, object: usize, message: &str) {
        let problem = Problem::new(kind, &*self.label_files[image], message);
        self.problems.push(Problem { image: Some(image), object: Some(object), ..problem });
    }
}
