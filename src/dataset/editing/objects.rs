//! Moving, copying, relabelling and deleting objects.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::edit_images;
use crate::dataset::{Class, ClassIndex, Dataset, Edit, Geometry, ImageIndex, Landmark, Object, Shape};
use crate::geometry::{Point, Rect, Transform, polygon};

/// An object anywhere in a dataset: its image, and its position among that image's objects.
pub type ObjectAddress = (ImageIndex, usize);

/// Moves an object, shape, landmarks and all.
pub fn shift(object: &mut Object, dx: f64, dy: f64) {
    shift_box(object, dx, dy);
    for point in object.landmarks.iter_mut().filter(|point| point.is_placed()) {
        point.position = Point::new(point.position.x + dx, point.position.y + dy);
    }
}

/// Moves an object's box and shape. Its landmarks stay where they are on the image.
pub fn shift_box(object: &mut Object, dx: f64, dy: f64) {
    if (dx, dy) == (0.0, 0.0) {
        return;
    }
    object.rect = object.rect.map(|rect| rect.translated(dx, dy));
    if let Some(geometry) = object.geometry() {
        set_geometry(object, geometry.transformed(&Transform::shift(dx, dy)));
    }
}

/// As much of a shift as takes `extent` no further out of `bounds` than it is.
#[doc(hidden)]
pub fn shift_within(extent: &Rect, bounds: &Rect, dx: f64, dy: f64) -> (f64, f64) {
    let limit = |shift: f64, back: f64, ahead: f64| shift.max(back.min(0.0)).min(ahead.max(0.0));
    (limit(dx, bounds.x1 - extent.x1, bounds.x2 - extent.x2), limit(dy, bounds.y1 - extent.y1, bounds.y2 - extent.y2))
}

/// The smallest box around all of the objects.
#[doc(hidden)]
pub fn extent<'a>(objects: impl IntoIterator<Item = &'a Object>) -> Option<Rect> {
    objects.into_iter().filter_map(Object::bounds).reduce(|a, b| a.hull(&b))
}

/// Gives an object another box, and stretches its shape to fill that. Its landmarks stay where they are on the image.
pub fn set_rect(object: &mut Object, rect: Rect) {
    if object.rect.replace(rect) == Some(rect) {
        return;
    }
    let Some(geometry) = object.geometry() else {
        object.area = None;
        return;
    };
    if let Some(old) = geometry.extent().filter(|old| *old != rect) {
        // Along a side of no length it can only be shifted.
        let scale = |old: f64, new: f64| if old > 0.0 { new / old } else { 1.0 };
        let (scale_x, scale_y) = (scale(old.width(), rect.width()), scale(old.height(), rect.height()));
        let offset = Point::new(rect.x1 - old.x1 * scale_x, rect.y1 - old.y1 * scale_y);
        let mut stretched = geometry.transformed(&Transform { scale_x, scale_y, offset });
        // Stretching skews a turned box.
        if let Geometry::OrientedBox(corners) = &mut stretched {
            *corners = polygon::smallest_box(corners).unwrap_or(*corners);
        }
        // Shrinking can leave nothing of a thin mask.
        if stretched.extent().is_none() {
            stretched = geometry;
        }
        set_geometry(object, stretched);
    }
}

/// Gives an object another shape, with the box and area that go with it. A shape that has no extent changes nothing.
pub fn set_geometry(object: &mut Object, geometry: Geometry) {
    let Some(extent) = geometry.extent() else { return };
    (object.rect, object.area) = (Some(extent), Some(geometry.area()));
    object.shape = Shape::new(geometry);
}

/// Leaves an object its box alone.
pub fn remove_geometry(object: &mut Object) {
    if !object.shape.is_box() {
        (object.shape, object.area) = (Shape::default(), None);
    }
}

/// Sets one landmark. Slots before it that the object lacks become absent ones.
pub fn set_landmark(object: &mut Object, slot: usize, landmark: Landmark) {
    if object.landmarks.len() <= slot {
        object.landmarks.resize(slot + 1, Landmark::default());
    }
    object.landmarks[slot] = landmark;
}

/// Adds a boxed object, and returns its position. Loose landmarks of its class that lie mostly inside it join it.
pub fn add_box(objects: &mut Vec<Object>, new: Object, classes: &[Class]) -> usize {
    let has_template = classes.get(new.class).is_some_and(|class| !class.landmarks.names.is_empty());
    let is_inside = |point: &Landmark| new.rect.is_some_and(|rect| rect.contains(point.position));
    let mut loose = Vec::new();
    for (position, object) in objects.iter().enumerate() {
        let inside = placed(object).filter(|(_, point)| is_inside(point)).count();
        if object.rect.is_none() && object.class == new.class && 2 * inside > placed(object).count() {
            loose.push((Reverse(inside), position));
        }
    }
    loose.sort_unstable();
    let Some(&(_, first)) = loose.first() else {
        objects.push(new);
        return objects.len() - 1;
    };
    // The object that was there stays, with its record and flags. Points that the user placed win over a model's.
    let mut joined = Object { rect: new.rect, shape: new.shape.clone(), area: new.area, ..objects[first].clone() };
    let mut absorbed = Vec::new();
    for &(_, position) in &loose[1..] {
        let offset = if has_template { 0 } else { joined.landmarks.len() };
        // Two of the same point belong to two objects.
        if placed(&objects[position]).all(|(slot, _)| is_open(&joined, offset + slot)) {
            for (slot, point) in placed(&objects[position]) {
                set_landmark(&mut joined, offset + slot, point);
            }
            absorbed.push(position);
        }
    }
    for (slot, point) in placed(&new) {
        if is_open(&joined, slot) {
            set_landmark(&mut joined, slot, point);
        }
    }
    objects[first] = joined;
    absorbed.sort_unstable();
    for &position in absorbed.iter().rev() {
        objects.remove(position);
    }
    first - absorbed.partition_point(|&position| position < first)
}

/// An object's placed landmarks, with their slots.
#[doc(hidden)]
pub fn placed(object: &Object) -> impl Iterator<Item = (usize, Landmark)> {
    object.landmarks.iter().copied().enumerate().filter(|(_, point)| point.is_placed())
}

/// Whether an object has no landmark in this slot.
#[doc(hidden)]
pub fn is_open(object: &Object, slot: usize) -> bool {
    object.landmarks.get(slot).is_none_or(|point| !point.is_placed())
}

/// A new object like `object`, cut down to `bounds`, unless nothing of it lies there.
#[doc(hidden)]
pub fn copy_within(object: &Object, bounds: &Rect) -> Option<Object> {
    let inside = |point: &Landmark| if bounds.contains(point.position) { *point } else { Landmark::default() };
    let mut copy = Object {
        class: object.class,
        rect: object.rect.map(|rect| rect.clipped(bounds)),
        landmarks: object.landmarks.iter().map(inside).collect(),
        flags: object.flags,
        ..Object::default()
    };
    if let Some(geometry) = object.geometry().filter(|geometry| geometry.extent().is_some()) {
        set_geometry(&mut copy, geometry.clipped(bounds)?);
    }
    (copy.bounds().is_some() && copy.rect.is_none_or(|rect| rect.area() > 0.0)).then_some(copy)
}

/// Gives an object another class. Its landmarks follow their names if the new template has them all.
pub fn set_class(object: &mut Object, classes: &[Class], class: ClassIndex) {
    let (old, new) = (&classes[object.class].landmarks, &classes[class].landmarks);
    let new_slot = |slot: usize| new.names.iter().position(|name| Some(name) == old.names.get(slot));
    let moved: Option<Vec<_>> = placed(object).map(|(slot, point)| Some((new_slot(slot)?, point))).collect();
    if let Some(moved) = moved.filter(|_| old.names != new.names) {
        object.landmarks.clear();
        for (slot, point) in moved {
            set_landmark(object, slot, point);
        }
    }
    object.class = class;
}

/// Gives objects on any number of images another class, as [`set_class`] does.
pub fn relabel(dataset: &Dataset, objects: &BTreeSet<ObjectAddress>, class: ClassIndex) -> Edit {
    edit_each(dataset, objects, format!("Relabel as {}", dataset.classes[class].name), |object| {
        set_class(object, &dataset.classes, class);
        true
    })
}

/// Removes objects from any number of images, which stay labelled.
pub fn delete(dataset: &Dataset, objects: &BTreeSet<ObjectAddress>) -> Edit {
    let description =
        if objects.len() == 1 { "Delete object".into() } else { format!("Delete {} objects", objects.len()) };
    edit_each(dataset, objects, description, |_| false)
}

/// `keep` may change each of `objects`, and tells whether it stays.
fn edit_each(
    dataset: &Dataset,
    objects: &BTreeSet<ObjectAddress>,
    description: String,
    keep: impl Fn(&mut Object) -> bool,
) -> Edit {
    let images: BTreeSet<_> = objects.iter().map(|&(image, _)| image).collect();
    edit_images(description, dataset, images, |image, entry| {
        let mut is_chosen = (0..).map(|at| objects.contains(&(image, at)));
        entry.objects.retain_mut(|object| is_chosen.next() == Some(false) || keep(object));
    })
}
