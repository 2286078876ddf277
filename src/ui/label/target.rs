//! What lies under the pointer.

use egui::{CursorIcon, Pos2};

use super::editor::{Editor, Tool};
use super::picking::ClassChoice;
use crate::geometry::{Point, Rect};
use crate::ui::canvas::CanvasView;
use crate::workspace::proposals::Proposal;

/// How near, in screen points, the pointer must come to a handle or a landmark.
const REACH: f32 = 7.0;

#[derive(Clone, Debug, PartialEq)]
pub enum Target {
    Landmark { object: usize, slot: usize },
    Handle(usize, Handle),
    Object(usize),
    ProposalHandle(Proposal, Handle),
    Proposal(Proposal),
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
        let reach = if rect.contains(pointer) { REACH.min(rect.size().min_elem() / 3.0) } else { REACH };
        let distances = handles.into_iter().map(|handle| (handle, handle.position(rect).distance(pointer)));
        distances
            .filter(|(_, distance)| *distance <= reach)
            .min_by(|a, b| a.1.total_cmp(&b.1))
            .map(|(handle, _)| handle)
    }

    /// The corner, or any part of an edge, within reach.
    fn along(rect: egui::Rect, pointer: Pos2) -> Option<Self> {
        let reach = (REACH * 0.7).min(rect.size().min_elem() / 3.0);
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
            Self::Landmark { object, .. } | Self::Handle(object, _) | Self::Object(object) => Some(*object),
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

impl Editor {
    /// The labels under the pointer, smallest first.
    pub fn stack_at(&self, view: &CanvasView, choice: &ClassChoice, pointer: Pos2) -> Vec<(usize, f64)> {
        let mut stack: Vec<_> = self
            .shown(choice)
            .filter_map(|(position, object)| Some((position, object.bounds()?)))
            .filter(|(_, rect)| view.rect_to_screen(rect).expand(3.0).contains(pointer))
            .map(|(position, rect)| (position, rect.area()))
            .collect();
        stack.sort_by(|a, b| a.1.total_cmp(&b.1));
        stack
    }

    /// What a press at `pointer` would take hold of. The box tool leaves most places free to draw from.
    pub fn target_at(
        &self,
        view: &CanvasView,
        choice: &ClassChoice,
        proposals: &[Proposal],
        pointer: Pos2,
    ) -> Option<Target> {
        let stack = self.stack_at(view, choice, pointer);
        let top = stack.first().copied();
        let landmark = self.landmark_at(view, choice, pointer);
        if landmark.is_some() || self.tool == Tool::Landmarks {
            return landmark.or(top.map(|(object, _)| Target::Object(object)));
        }
        let hovered = top.map(|(object, _)| object).filter(|_| self.tool == Tool::Select);
        let handle = self.only_selected().map(|(object, _)| object).into_iter().chain(hovered).find_map(|object| {
            let rect = view.rect_to_screen(&self.entry.objects[object].rect?);
            let handle = match self.is_chosen || self.tool == Tool::Select {
                true => Handle::along(rect, pointer),
                false => Handle::near(Handle::ALL, rect, pointer),
            };
            Some(Target::Handle(object, handle?))
        });
        let chosen = stack.iter().find(|(object, _)| self.is_chosen && self.selection.contains(object));
        let mut in_front: Vec<_> =
            proposals.iter().filter(|proposal| top.is_none_or(|(_, area)| proposal.rect.area() < area)).collect();
        in_front.sort_by(|a, b| a.rect.area().total_cmp(&b.rect.area()));
        let proposal_handle = proposals.iter().find_map(|proposal| {
            let rect = view.rect_to_screen(&proposal.rect);
            let handle = match self.tool == Tool::Select {
                true => Handle::along(rect, pointer).filter(|_| in_front.contains(&proposal)),
                false => Handle::near(Handle::ALL, rect, pointer),
            };
            Some(Target::ProposalHandle(proposal.clone(), handle?))
        });
        let proposal = in_front
            .iter()
            .find(|proposal| view.rect_to_screen(&proposal.rect).expand(REACH / 2.0).contains(pointer))
            .map(|&proposal| Target::Proposal(proposal.clone()));
        let object = |found: Option<&(usize, f64)>| found.map(|&(object, _)| Target::Object(object));
        handle.or(object(chosen)).or(proposal_handle).or(proposal).or(object(top.as_ref()))
    }

    fn landmark_at(&self, view: &CanvasView, choice: &ClassChoice, pointer: Pos2) -> Option<Target> {
        let within_reach = self
            .shown(choice)
            .filter(|(object, _)| self.tool != Tool::Box || self.is_chosen && self.selection.contains(object));
        within_reach
            .flat_map(|(object, found)| {
                found.landmarks.iter().enumerate().map(move |(slot, point)| (object, slot, point))
            })
            .filter(|(.., point)| point.is_placed())
            .map(|(object, slot, point)| {
                (Target::Landmark { object, slot }, view.to_screen(point.position).distance(pointer))
            })
            .filter(|(_, distance)| *distance <= REACH)
            .min_by(|a, b| a.1.total_cmp(&b.1))
            .map(|(target, _)| target)
    }
}
