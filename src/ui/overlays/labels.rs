//! Labelled boxes and landmarks.

use egui::{Color32, Stroke};

use crate::dataset::{Class, ClassIndex, Landmark, LandmarkTemplate, Object, Visibility};
use crate::geometry::{Rect, Size};
use crate::ui::canvas::{CanvasView, Line};
use crate::ui::theme;

pub fn class_name(classes: &[Class], class: ClassIndex) -> &str {
    classes.get(class).map_or("?", |class| &class.name)
}

/// Paints objects' boxes with their names, and their landmarks if asked to.
pub fn labels(view: &CanvasView, classes: &[Class], objects: &[Object], with_landmarks: bool) {
    for object in objects {
        label(view, classes, object, 1.5);
        if with_landmarks && let Some(class) = classes.get(object.class) {
            landmarks(view, &class.landmarks, &object.landmarks, theme::class_color(classes, object.class));
        }
    }
}

/// Paints one object's box or shape, `width` points thick, and its name.
pub fn label(view: &CanvasView, classes: &[Class], object: &Object, width: f32) {
    label_box(view, classes, object, width);
    label_tag(view, classes, object);
}

pub fn label_box(view: &CanvasView, classes: &[Class], object: &Object, width: f32) {
    let color = theme::class_color(classes, object.class);
    if let Some(rect) = &object.rect {
        let line = if object.flags.crowd { Line::Dotted } else { Line::Solid };
        super::region(view, rect, object.geometry().as_ref(), (width, color), line);
    }
}

pub fn label_tag(view: &CanvasView, classes: &[Class], object: &Object) {
    let color = theme::class_color(classes, object.class);
    if let Some(bounds) = object.bounds().map(|bounds| super::tag_place(&bounds, object.geometry().as_ref())) {
        let flags = object.flags;
        let notes = [(flags.difficult, " · difficult"), (flags.truncated, " · truncated"), (flags.crowd, " · crowd")];
        let notes: String = notes.into_iter().filter_map(|(is_set, note)| is_set.then_some(note)).collect();
        // A tag must not cover the point that it is beside.
        let margin = if object.rect.is_some() { 0.0 } else { 12.0 / view.scale() };
        let bounds =
            Rect::from_center_size(bounds.center(), Size::new(bounds.width() + margin, bounds.height() + margin));
        view.tag(&bounds, format!("{}{notes}", class_name(classes, object.class)), color);
    }
}

/// Paints the placed points and the skeleton between them. A hidden point is a ring.
pub fn landmarks(view: &CanvasView, template: &LandmarkTemplate, points: &[Landmark], color: Color32) {
    let placed = |index: usize| points.get(index).filter(|point| point.is_placed());
    for &(from, to) in &template.edges {
        if let (Some(from), Some(to)) = (placed(from), placed(to)) {
            let ends = [view.to_screen(from.position), view.to_screen(to.position)];
            view.painter.line_segment(ends, (3.0, theme::HALO));
            view.painter.line_segment(ends, (1.5, color));
        }
    }
    for point in points.iter().filter(|point| point.is_placed()) {
        let (fill, ring) = match point.visibility {
            Visibility::Hidden => (theme::HALO, color),
            _ => (color, Color32::BLACK),
        };
        view.painter.circle(view.to_screen(point.position), 3.5, fill, Stroke::new(1.2, ring));
    }
}
