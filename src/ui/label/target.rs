//! What lies under the pointer.

use egui::{CursorIcon, Pos2};

use super::gesture::ToolContext;
use super::shape_parts::ShapePart;
use crate::dataset::editing::objects::placed;
use crate::dataset::{Geometry, Landmark};
use crate::geometry::{Point, Rect, polygon};
use crate::workspace::proposals::Proposal;

/// How near, in screen points, the pointer must come to a handle or a landmark.
pub const GRIP: f32 = 7.0;

#[derive(Clone, Debug, PartialEq)]
pub enum Target {
    Landmark {
        object: usize,
        slot: usize,
    },
    /// One of the `landmarks` that are proposed for a label.
    ProposedLandmark {
        object: usize,
        slot: usize,
        landmarks: Vec<Landmark>,
    },
    Handle(usize, Handle),
    ShapePart(usize, ShapePart),
    Object(usize),
    ProposalHandle(Proposal, Handle),
    Proposal(Proposal),
}

/// How much a press takes hold of.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    Everything,
    /// Parts of the selection only, which leaves most places free to draw from.
    Selection,
}

/// A corner or an edge of a box: -1 for its left or top, 1 for its right or bottom, and 0 for neither.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Handle(i8, i8);

impl Handle {
    pub const ALL: [Self; 8] =
        [Self(-1, -1), Self(1, -1), Self(1, 1), Self(-1, 1), Self(0, -1), Self(1, 0), Self(0, 1), Self(-1, 0)];

    pub fn is_corner(self) -> bool {
        self.0 != 0 && self.1 != 0
    }

    pub fn position(self, rect: egui::Rect) -> Pos2 {
        rect.center() + rect.size() / 2.0 * egui::vec2(self.0.into(), self.1.into())
    }

    /// Where it is on a box of the image.
    pub fn point(self, rect: &Rect) -> Point {
        let along = |side: i8, length: f64| f64::from(side) * length / 2.0;
        Point::new(rect.center().x + along(self.0, rect.width()), rect.center().y + along(self.1, rect.height()))
    }

    /// Those that an object's box has. A polygon's leave its edges free, and an oriented box has its own.
    pub fn all_of(geometry: Option<&Geometry>) -> &'static [Self] {
        match geometry {
            None | Some(Geometry::Mask(_)) => &Self::ALL,
            Some(Geometry::Polygons(_)) => &Self::ALL[..4],
            Some(Geometry::OrientedBox(_) | Geometry::Other) => &[],
        }
    }

    /// The box with this handle at `point`. Dragging past the opposite side turns the box over.
    pub fn dragged(self, rect: &Rect, point: Point) -> Rect {
        let side = |is_held: bool, new: f64, old: f64| if is_held { new } else { old };
        Rect::new(
            side(self.0 < 0, point.x, rect.x1),
            side(self.1 < 0, point.y, rect.y1),
            side(self.0 > 0, point.x, rect.x2),
            side(self.1 > 0, point.y, rect.y2),
        )
    }

    pub fn cursor(self) -> CursorIcon {
        match self {
            Self(0, _) => CursorIcon::ResizeVertical,
            Self(_, 0) => CursorIcon::ResizeHorizontal,
            Self(x, y) if x == y => CursorIcon::ResizeNwSe,
            _ => CursorIcon::ResizeNeSw,
        }
    }

    /// The nearest of `handles` within reach. On a small box the reach shrinks, which leaves its middle to move it by.
    fn near(handles: impl IntoIterator<Item = Self>, rect: egui::Rect, pointer: Pos2) -> Option<Self> {
        let reach = if rect.contains(pointer) { GRIP.min(rect.size().min_elem() / 3.0) } else { GRIP };
        nearest(handles.into_iter().map(|handle| (handle, handle.position(rect))), pointer, reach)
    }

    /// The corner, or any part of an edge, within reach.
    fn along(rect: egui::Rect, pointer: Pos2) -> Option<Self> {
        let reach = (GRIP * 0.7).min(rect.size().min_elem() / 3.0);
        let side = |at: f32, low: f32, high: f32| i8::from(at > high - reach) - i8::from(at < low + reach);
        let edge = Self(side(pointer.x, rect.left(), rect.right()), side(pointer.y, rect.top(), rect.bottom()));
        Self::near(Self::ALL.into_iter().filter(|handle| handle.is_corner()), rect, pointer)
            .or((edge != Self(0, 0) && rect.expand(reach).contains(pointer)).then_some(edge))
    }
}

impl Target {
    /// The label that this is, or is a part of.
    pub fn object(&self) -> Option<usize> {
        match self {
            Self::Landmark { object, .. } | Self::ProposedLandmark { object, .. } | Self::Object(object) => {
                Some(*object)
            }
            Self::Handle(object, _) | Self::ShapePart(object, _) => Some(*object),
            Self::ProposalHandle(..) | Self::Proposal(_) => None,
        }
    }

    pub fn proposal(&self) -> Option<&Proposal> {
        match self {
            Self::ProposalHandle(proposal, _) | Self::Proposal(proposal) => Some(proposal),
            _ => None,
        }
    }
}

impl ToolContext<'_> {
    /// The labels under the pointer, smallest first.
    pub fn stack_at(&self, pointer: Pos2) -> Vec<usize> {
        let is_under = |rect: Rect| self.view.rect_to_screen(&rect).expand(3.0).contains(pointer);
        let mut stack = self.editor.shown(self.choice);
        stack.retain(|&object| self.editor.entry.objects[object].bounds().is_some_and(is_under));
        stack
            .retain(|&object| self.editor.entry.objects[object].geometry().is_none_or(|own| self.is_on(&own, pointer)));
        stack.sort_by_cached_key(|&object| self.area_of(object).to_bits());
        stack
    }

    /// Whether the pointer is in a shape or on its edge.
    fn is_on(&self, geometry: &Geometry, pointer: Pos2) -> bool {
        let (at, mut edges) = (self.view.to_image(pointer), geometry.polygons().into_iter().flat_map(polygon::edges));
        let is_near = |(start, end)| at.distance(at.nearest_between(start, end)) * self.view.scale() <= 3.0;
        geometry.extent().is_none() || geometry.contains(at) || edges.any(is_near)
    }

    fn area_of(&self, object: usize) -> f64 {
        let object = &self.editor.entry.objects[object];
        object.area.filter(|_| !object.shape.is_box()).unwrap_or_else(|| object.bounds().unwrap_or_default().area())
    }

    /// The landmark, handle, label or proposal that a press at `pointer` would take hold of.
    pub fn target_at(&self, pointer: Pos2, reach: Reach) -> Option<Target> {
        let (editor, stack, takes_all) = (&*self.editor, self.stack_at(pointer), reach == Reach::Everything);
        let top = stack.first().copied();
        let handle_of = |rect: &Rect, takes_edges: bool| match takes_edges {
            true => Handle::along(self.view.rect_to_screen(rect), pointer),
            false => Handle::near(Handle::ALL, self.view.rect_to_screen(rect), pointer),
        };
        let handle = [editor.selection.only(), top.filter(|_| takes_all)].into_iter().flatten().find_map(|object| {
            let label = editor.entry.objects.get(object)?;
            let (rect, takes_edges) = (label.rect?, takes_all || editor.selection.is_chosen());
            let Some(geometry) = label.geometry() else {
                return Some(Target::Handle(object, handle_of(&rect, takes_edges)?));
            };
            // Only the selected shape shows its parts. A new one leaves its edges free for drawing the next.
            Some(object).filter(|&object| editor.is_selected(object))?;
            let part = ShapePart::at(self.view, &geometry, pointer);
            let part = part.filter(|part| takes_edges || !matches!(part, ShapePart::Edge(_)));
            let handles = Handle::all_of(Some(&geometry)).iter().copied().filter(|_| editor.selection.is_chosen());
            let handle = Handle::near(handles, self.view.rect_to_screen(&rect), pointer);
            part.map(|part| Target::ShapePart(object, part)).or(handle.map(|handle| Target::Handle(object, handle)))
        });
        let chosen = stack.iter().copied().find(|&object| editor.is_chosen(object)).map(Target::Object);
        let is_in_front = |proposal: &&Proposal| top.is_none_or(|top| proposal.rect.area() < self.area_of(top));
        let proposal_handle = self
            .proposals
            .iter()
            .filter(|found| !takes_all || is_in_front(found))
            .find_map(|found| Some(Target::ProposalHandle(found.clone(), handle_of(&found.rect, takes_all)?)));
        let is_under =
            |proposal: &&Proposal| self.view.rect_to_screen(&proposal.rect).expand(GRIP / 2.0).contains(pointer);
        let under = self.proposals.iter().filter(is_under).filter(is_in_front);
        let proposal = under.min_by(|a, b| a.rect.area().total_cmp(&b.rect.area())).cloned().map(Target::Proposal);
        self.landmark_at(pointer, reach)
            .or(self.proposed_landmark_at(pointer))
            .or(handle)
            .or(chosen)
            .or(proposal_handle)
            .or(proposal)
            .or(top.map(Target::Object))
    }

    pub fn landmark_at(&self, pointer: Pos2, reach: Reach) -> Option<Target> {
        let mut objects = self.editor.shown(self.choice);
        objects.retain(|&object| reach == Reach::Everything || self.editor.is_chosen(object));
        let points = objects.into_iter().flat_map(|object| {
            placed(&self.editor.entry.objects[object])
                .map(move |(slot, point)| (Target::Landmark { object, slot }, self.view.to_screen(point.position)))
        });
        nearest(points, pointer, GRIP)
    }
}

pub fn nearest<T>(places: impl Iterator<Item = (T, Pos2)>, pointer: Pos2, within: f32) -> Option<T> {
    let near = places.map(|(thing, at)| (thing, at.distance(pointer))).filter(|(_, distance)| *distance <= within);
    near.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(thing, _)| thing)
}
