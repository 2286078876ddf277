//! The parts of a shape that the pointer can take hold of: where they are, and what dragging them does.

use egui::{Color32, CursorIcon, Pos2};

use super::gesture::ToolContext;
use super::painting::paint_handle;
use super::target::{GRIP, Handle, nearest};
use crate::dataset::editing::shapes::{self, Vertex};
use crate::dataset::{Geometry, Object};
use crate::geometry::{Point, polygon};
use crate::ui::canvas::{CanvasView, Line};

/// How far, in screen points, the knob stands off an oriented box.
const KNOB_DISTANCE: f64 = 22.0;
/// The degrees that Shift turns by.
pub const TURN_STEP: f64 = 15.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ShapePart {
    Vertex(Vertex),
    /// The edge that starts at this vertex.
    Edge(Vertex),
    /// A corner or a side of an oriented box.
    Side(Handle),
    /// What an oriented box is turned by.
    Knob,
}

impl ShapePart {
    /// The part within reach of the pointer.
    pub fn at(view: &CanvasView, geometry: &Geometry, pointer: Pos2) -> Option<Self> {
        // On a small shape the reach shrinks, which leaves its middle to move it by.
        let thickness = geometry.area() / geometry.extent()?.diagonal() * view.scale();
        let reach = if geometry.contains(view.to_image(pointer)) { GRIP.min(thickness as f32 / 2.5) } else { GRIP };
        let on_screen = |(part, point): (Self, Point)| (part, view.to_screen(point));
        let on_edges = edges(geometry).map(|(start, ends)| {
            (Self::Edge(start), view.to_screen(view.to_image(pointer).nearest_between(ends.0, ends.1)))
        });
        nearest(handles(view, geometry).into_iter().map(on_screen), pointer, reach)
            .or_else(|| nearest(on_edges, pointer, reach * 0.7))
    }

    pub fn hint(self) -> (CursorIcon, &'static str) {
        match self {
            Self::Vertex(_) => (CursorIcon::Grab, "Drag to move the vertex · Delete removes it · right-click for more"),
            Self::Edge(_) => (CursorIcon::Copy, "Click or drag to add a vertex"),
            Self::Side(_) => (CursorIcon::Grab, "Drag to resize · J and K turn the box"),
            Self::Knob => (CursorIcon::Grab, "Drag to turn the box · Shift for steps of 15°"),
        }
    }

    /// Drags it to the pointer, and tells what to call the step.
    pub fn drag(self, context: &ToolContext, object: &mut Object, pointer: Point) -> &'static str {
        let inside = context.inside(pointer).to_tenths();
        match self {
            Self::Vertex(vertex) => {
                shapes::move_vertex(object, vertex, inside);
                "Move vertex"
            }
            Self::Edge(start) => {
                shapes::add_vertex(object, start, inside);
                "Add vertex"
            }
            Self::Side(handle) => {
                shapes::resize(object, |rect, upright| handle.dragged(&rect, upright(inside)));
                "Resize box"
            }
            Self::Knob => {
                if let (Some(Geometry::OrientedBox(corners)), Some(rect)) = (object.geometry(), object.rect) {
                    let step = if context.modifiers().shift { TURN_STEP } else { 0.1 };
                    let degrees = ((rect.center().bearing(pointer) + 90.0) / step).round() * step;
                    shapes::turn(object, degrees - corners[0].bearing(corners[1]));
                }
                "Turn box"
            }
        }
    }
}

/// Paints what can be taken hold of, and the `held` part larger.
pub fn paint(view: &CanvasView, geometry: &Geometry, held: Option<ShapePart>) {
    let handles = handles(view, geometry);
    if let Geometry::OrientedBox(corners) = geometry {
        view.path(knob_stem(view, corners), (1.0, Color32::WHITE), Line::Solid);
    }
    let mut last: Option<Pos2> = None;
    for (part, point) in handles {
        let (at, is_held) = (view.to_screen(point), held == Some(part));
        match part {
            ShapePart::Side(_) => paint_handle(view, at, if is_held { 9.0 } else { 7.0 }),
            // Dots that touch would hide the outline.
            ShapePart::Vertex(_) if !is_held && last.is_some_and(|last| last.distance(at) < 6.0) => {}
            _ => {
                let radius = if is_held || part == ShapePart::Knob { 4.5 } else { 2.5 };
                view.painter.circle(at, radius, Color32::WHITE, (1.0, Color32::BLACK));
                last = Some(at);
            }
        }
    }
    let edge = edges(geometry).find(|(start, _)| held == Some(ShapePart::Edge(*start)));
    if let Some(((_, (start, end)), pointer)) = edge.zip(view.pointer()) {
        let at = view.to_screen(pointer.nearest_between(start, end));
        view.painter.circle(at, 3.5, Color32::BLACK, (1.5, Color32::WHITE));
    }
}

fn handles(view: &CanvasView, geometry: &Geometry) -> Vec<(ShapePart, Point)> {
    let Geometry::OrientedBox(corners) = geometry else {
        return edges(geometry).map(|(vertex, (point, _))| (ShapePart::Vertex(vertex), point)).collect();
    };
    let (upright, centre, degrees) = polygon::unturned(corners);
    let side = |handle: Handle| (ShapePart::Side(handle), handle.point(&upright).turned(centre, degrees));
    Handle::ALL.map(side).into_iter().chain([(ShapePart::Knob, knob_stem(view, corners)[1])]).collect()
}

/// The edges of polygons, each with the vertex that it starts at.
fn edges(geometry: &Geometry) -> impl Iterator<Item = (Vertex, (Point, Point))> {
    let pieces = if let Geometry::Polygons(pieces) = geometry { &pieces[..] } else { &[] };
    pieces.iter().enumerate().flat_map(|(piece, points)| {
        polygon::edges(points).enumerate().map(move |(index, ends)| (Vertex { piece, index }, ends))
    })
}

/// From the middle of the box's top, as it was before turning, to the knob.
fn knob_stem(view: &CanvasView, corners: &[Point; 4]) -> [Point; 2] {
    let (upright, centre, degrees) = polygon::unturned(corners);
    [0.0, KNOB_DISTANCE / view.scale()]
        .map(|off| Point::new(upright.center().x, upright.y1 - off).turned(centre, degrees))
}
