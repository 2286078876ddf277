//! Turning the names in label files into classes and slots of landmarks.

use rustc_hash::FxHashMap;

use super::contents::{ClassTable, Contents};
use crate::dataset::problems::{Problem, ProblemKind};
use crate::dataset::{ImageIndex, Landmark, Object, Outline, Shape};
use crate::geometry::Rect;

/// An object whose class, and perhaps whose landmarks, are still known by name.
#[derive(Default)]
pub struct Found {
    /// `None` if the object's class is a number already.
    pub class: Option<String>,
    pub object: Object,
    /// The name of each of the object's landmarks, if the file names them.
    pub landmark_names: Vec<String>,
}

impl Found {
    pub fn new(class: impl Into<String>, start: usize, object: Object) -> Self {
        Self { class: Some(class.into()), object: Object { record: Some(start as u32), ..object }, ..Self::default() }
    }
}

/// Makes a plain box the extent of the oriented box that it stands for, if its file gives it a rotation.
pub fn rotate(object: &mut Object, degrees: f64) {
    if let Some(rect) = object.rect.filter(|_| object.shape == Shape::Box && degrees % 360.0 != 0.0) {
        let corners = rect.turned_corners(degrees);
        (object.rect, object.shape) = (Rect::enclosing(corners), Shape::Outline);
        object.outline = Some(Outline::new([corners.to_vec()], true).into());
    }
}

/// Gives found objects their classes, and puts named landmarks in one order per class.
#[derive(Default)]
pub struct Gatherer {
    named: Vec<(ImageIndex, usize, Vec<String>)>,
}

impl Gatherer {
    pub fn add(&mut self, contents: &mut Contents, image: ImageIndex, found: Found) {
        let Found { class, mut object, landmark_names } = found;
        if class.as_ref().is_some_and(|name| name.trim().is_empty()) {
            let problem =
                Problem::new(ProblemKind::OddRecord, &*contents.label_files[image], "an object has no class name");
            contents.problems.push(Problem {
                image: Some(image),
                object: Some(contents.images[image].objects.len()),
                ..problem
            });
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
        let mut slots = Slots::default();
        for (image, index, names) in self.named {
            let object = &mut contents.images[image].objects[index];
            let order: Vec<_> = names.iter().map(|name| slots.of(&mut contents.classes, object.class, name)).collect();
            let mut landmarks = vec![Landmark::default(); order.iter().max().map_or(0, |last| last + 1)];
            order.iter().zip(&object.landmarks).for_each(|(&slot, landmark)| landmarks[slot] = *landmark);
            object.landmarks = landmarks;
            if !order.is_sorted() {
                let class = &contents.classes.list[object.class].name;
                let message = format!("lists the landmarks of a {class} in another order; they were placed by name");
                let problem = Problem::new(ProblemKind::LandmarkOrder, &*contents.label_files[image], message);
                contents.problems.push(Problem { image: Some(image), object: Some(index), ..problem });
            }
        }
    }
}

#[derive(Default)]
struct Slots(FxHashMap<usize, FxHashMap<String, usize>>);

impl Slots {
    fn of(&mut self, classes: &mut ClassTable, class: usize, name: &str) -> usize {
        let names = &mut classes.list[class].landmarks.names;
        let slots = self.0.entry(class).or_insert_with(|| names.iter().cloned().zip(0..).collect());
        slots.get(name).copied().unwrap_or_else(|| {
            slots.insert(name.to_owned(), names.len());
            names.push(name.to_owned());
            names.len() - 1
        })
    }
}
