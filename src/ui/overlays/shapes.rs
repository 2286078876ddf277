//! The outlines of oriented boxes, polygons and masks.

use std::sync::Arc;

use egui::Stroke;
use egui::cache::{ComputerMut, FrameCache};

use crate::dataset::{Detection, Geometry};
use crate::geometry::{Mask, Point, Rect, polygon};
use crate::ui::canvas::{CanvasView, Line};

/// A longer mask is traced more coarsely, which keeps that within a frame.
const LONGEST_TRACED: u32 = 1024;

/// Outlines the geometry or, if there is none to show, the box.
pub fn region(view: &CanvasView, rect: &Rect, geometry: Option<&Geometry>, stroke: impl Into<Stroke>, line: Line) {
    let stroke = stroke.into();
    let Some(geometry) = geometry.filter(|geometry| geometry.extent().is_some()) else {
        return view.outline(rect, stroke, line);
    };
    for ring in rings(view.painter.ctx(), geometry).iter() {
        view.path(ring.iter().chain(ring.first()).copied(), stroke, line);
    }
}

/// The closed lines that show a geometry.
pub fn rings(ctx: &egui::Context, geometry: &Geometry) -> Rings {
    match geometry {
        Geometry::Mask(mask) => {
            ctx.memory_mut(|memory| memory.caches.cache::<FrameCache<Rings, Tracer>>().get(mask).clone())
        }
        _ => geometry.to_polygons().into(),
    }
}

/// Outlines a detection. A mask goes with its box, since that is what NMS compares.
pub fn detection(view: &CanvasView, detection: &Detection, stroke: impl Into<Stroke>, line: Line) {
    let (stroke, geometry) = (stroke.into(), detection.geometry().filter(|geometry| geometry.extent().is_some()));
    if geometry.is_some() && detection.corners().is_none() {
        view.outline(&detection.rect, (1.0, stroke.color.gamma_multiply(0.5)), line);
    }
    region(view, &detection.rect, geometry, stroke, line);
}

/// What a shape's tag is to stand on: the part of its box from its highest point on. The box's corner may be far from it.
pub fn tag_place(rect: &Rect, geometry: Option<&Geometry>) -> Rect {
    let highest = match geometry {
        Some(Geometry::Mask(mask)) => mask.spans().min_by_key(|(_, rows)| rows.start).map(|(column, _)| column.into()),
        Some(other) => other.polygons().into_iter().flatten().min_by(|a, b| a.y.total_cmp(&b.y)).map(|point| point.x),
        None => None,
    };
    Rect { x1: highest.unwrap_or(rect.x1).min(rect.x2), ..*rect }
}

type Rings = Arc<[Vec<Point>]>;

#[derive(Default)]
struct Tracer;

impl ComputerMut<&Mask, Rings> for Tracer {
    fn compute(&mut self, mask: &Mask) -> Rings {
        // This much straightens the stairs of a slanting edge, and leaves each pixel's middle on its own side.
        mask.rings(LONGEST_TRACED).iter().map(|ring| polygon::simplify(ring, 0.36)).collect()
    }
}
