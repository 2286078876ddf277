//! Problems that show in the labels alone.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Problem, ProblemKind};
use crate::dataset::editing::objects::{placed, set_geometry, set_rect};
use crate::dataset::{Class, Dataset, ImageEntry, Object};
use crate::geometry::Rect;

/// How far past the edge a box may reach, in pixels. Files that count from 1 or round fractions reach this far.
const EDGE_TOLERANCE: f64 = 1.01;
/// Boxes that agree to this fraction of a pixel are the same.
const DUPLICATE_STEP: f64 = 0.01;

/// The problems of every object, in the dataset's order. Reads no file.
pub fn label_problems(dataset: &Dataset) -> Vec<Problem> {
    let is_placeholder = |(index, class): (usize, &Class)| class.name == Class::unused_name(index);
    let placeholders: Vec<_> = dataset.classes.iter().enumerate().map(is_placeholder).collect();
    let of_image = |(image, entry): (usize, &std::sync::Arc<ImageEntry>)| {
        let describe = move |(object, kind)| {
            let message = describe(dataset, entry, &entry.objects[object], kind);
            Problem { object: Some(object), ..Problem::of_image(kind, dataset, image, message) }
        };
        let fault_of_class = |(index, object): (usize, &Object)| {
            if placeholders[object.class] {
                return Some((index, ProblemKind::DeletedClass));
            }
            has_odd_landmark_count(dataset, object).then_some((index, ProblemKind::LandmarkOrder))
        };
        let found = faulty_boxes(entry).into_iter().chain(entry.objects.iter().enumerate().filter_map(fault_of_class));
        let found = found.chain(is_in_fractions(entry).then_some((0, ProblemKind::OddRecord)));
        found.map(describe).collect::<Vec<_>>()
    };
    dataset.images.par_iter().enumerate().flat_map_iter(of_image).collect()
}

fn faulty_boxes(image: &ImageEntry) -> Vec<(usize, ProblemKind)> {
    let mut seen = FxHashMap::with_capacity_and_hasher(image.objects.len(), Default::default());
    let reach = image.size.map(|size| {
        let frame = Rect::from(size);
        Rect::new(-EDGE_TOLERANCE, -EDGE_TOLERANCE, frame.x2 + EDGE_TOLERANCE, frame.y2 + EDGE_TOLERANCE)
    });
    let fault = |(index, object): (usize, &Object)| {
        // A line has no area.
        let rect = object.rect.filter(|_| !object.shape.is_rigid())?;
        let steps = rect.sides().map(|side| (side / DUPLICATE_STEP).round() as i64);
        let key = (object.class, steps, placed(object).count());
        let first = *seen.entry(key).or_insert(index);
        let kind = if object.stray_extent().is_some() {
            ProblemKind::StrayBox
        } else if rect.width() <= 0.0 || rect.height() <= 0.0 {
            ProblemKind::ZeroSize
        } else if first != index && image.objects[first].geometry() == object.geometry() {
            ProblemKind::Duplicate
        } else if reach.is_some_and(|reach| rect.clipped(&reach) != rect) && !object.shape.is_oriented_box() {
            // The corners of an oriented box often lie outside, and cutting them off would leave no box.
            ProblemKind::OutOfImage
        } else {
            return None;
        };
        Some((index, kind))
    };
    image.objects.iter().enumerate().filter_map(fault).collect()
}

/// Whether all of an image's boxes lie within its first pixel, as they do when fractions are written for pixels.
fn is_in_fractions(image: &ImageEntry) -> bool {
    let is_tiny = |object: &Object| object.rect.is_some_and(|rect| rect.x2.max(rect.y2) <= 1.0 && rect.area() > 0.0);
    !image.objects.is_empty() && image.objects.iter().all(is_tiny) && image.size.is_some_and(|size| size.width > 1)
}

/// Whether an object has landmarks beyond its class's template, so that their order cannot be the template's.
fn has_odd_landmark_count(dataset: &Dataset, object: &Object) -> bool {
    let expected = dataset.classes[object.class].landmarks.names.len();
    expected > 0 && object.landmarks.iter().skip(expected).any(|landmark| landmark.is_placed())
}

fn describe(dataset: &Dataset, image: &ImageEntry, object: &Object, kind: ProblemKind) -> String {
    let (class, rect) = (&dataset.classes[object.class], object.bounds().unwrap_or_default());
    let size = image.size.unwrap_or_default();
    let what = match kind {
        ProblemKind::ZeroSize => "has zero size".to_owned(),
        ProblemKind::OddRecord => "is within one pixel; its file seems to have fractions in place of pixels".to_owned(),
        ProblemKind::DeletedClass => {
            "has the number of a deleted class; rename that class, or delete it again".to_owned()
        }
        ProblemKind::StrayBox => {
            let Rect { x1, y1, x2, y2 } = object.stray_extent().unwrap_or_default();
            format!("misses its shape, which is at ({x1:.0}, {y1:.0})–({x2:.0}, {y2:.0})")
        }
        ProblemKind::Duplicate => "is a duplicate".to_owned(),
        ProblemKind::OutOfImage => format!("reaches outside the {}×{} image", size.width, size.height),
        _ => format!("has {} landmarks, where its class has {}", object.landmarks.len(), class.landmarks.names.len()),
    };
    let name = image.path.file_name().unwrap_or_default().display();
    format!("{} at ({:.0}, {:.0})–({:.0}, {:.0}) in {name} {what}", class.name, rect.x1, rect.y1, rect.x2, rect.y2)
}

/// Fixes those of an image's problems that it still has.
pub fn fix(image: &mut ImageEntry, problems: &[&Problem]) {
    let wanted: FxHashSet<_> = problems.iter().filter_map(|problem| Some((problem.object?, problem.kind))).collect();
    let mut doomed = vec![false; image.objects.len()];
    for (index, kind) in faulty_boxes(image).into_iter().filter(|fault| wanted.contains(fault)) {
        let object = &mut image.objects[index];
        doomed[index] = match (kind, object.geometry(), image.size) {
            (ProblemKind::StrayBox, Some(geometry), _) => {
                set_geometry(object, geometry);
                false
            }
            (ProblemKind::OutOfImage, _, Some(size)) => !cut(object, &size.into()),
            _ => true,
        };
    }
    let mut doomed = doomed.into_iter();
    image.objects.retain(|_| doomed.next() == Some(false));
}

/// Cuts an object's box and shape to the frame. Returns whether anything is left of them.
fn cut(object: &mut Object, frame: &Rect) -> bool {
    let Some(geometry) = object.geometry() else {
        let inside = object.rect.unwrap_or_default().clipped(frame);
        set_rect(object, inside);
        return inside.area() > 0.0;
    };
    let Some(inside) = geometry.clipped(frame) else { return false };
    set_geometry(object, inside);
    true
}
