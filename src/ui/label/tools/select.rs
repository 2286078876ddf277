//! Selects, moves and resizes what is there. The other tools hand such gestures on to it.

use super::*;
use crate::dataset::editing::{objects, shapes};
use crate::ui::label::gesture::SAME_PLACE;
use crate::ui::label::shape_parts::ShapePart;

pub const KIND: ToolKind = ToolKind {
    name: "Select tool",
    icon: Icon::MousePointer2,
    keys: &[Key::V],
    shows_handles: true,
    keeps_choice: true,
    needs: Need::Nothing,
    wheel: Wheel::Zooms,
    start: || Box::<Select>::default(),
};

#[derive(Default)]
pub struct Select {
    last_click: Option<Point>,
}

impl Tool for Select {
    fn hint(&self, _: &ToolContext, target: Option<&Target>) -> (CursorIcon, &'static str) {
        match target {
            Some(Target::Landmark { .. }) => {
                (CursorIcon::Grab, "Drag to move the point · right-click to hide or remove it")
            }
            Some(Target::ProposedLandmark { .. }) => (
                CursorIcon::Grab,
                "Drag to correct the point and accept them all · Shift+Enter accepts them as they are",
            ),
            Some(Target::Handle(_, handle)) => {
                (handle.cursor(), "Drag to resize · Ctrl+drag draws a new box from here")
            }
            Some(Target::ShapePart(_, part)) => part.hint(),
            Some(Target::ProposalHandle(_, handle)) => (handle.cursor(), "Drag to correct and accept the proposal"),
            Some(Target::Proposal(_)) => (
                CursorIcon::PointingHand,
                "Click to accept · right-click to reject · drag a handle to correct · Enter accepts all",
            ),
            Some(Target::Object(_)) => (
                CursorIcon::Move,
                "Drag to move · a digit relabels · click again for the box underneath · Shift+click adds",
            ),
            None => (CursorIcon::Default, "Click or drag to select · wheel zooms · right-drag pans"),
        }
    }

    fn click(&mut self, context: &mut ToolContext, press: &Press) -> Option<Draft> {
        if let Some(proposal) = press.target.as_ref().and_then(Target::proposal) {
            return Some(Draft::New(proposal.object.clone(), "Accept proposal"));
        }
        if let Some(Target::ShapePart(object, edge @ ShapePart::Edge(_))) = press.target
            && press.modifiers.is_none()
        {
            return Some(context.changed(object, |object| edge.drag(context, object, press.origin)));
        }
        let at = context.view.to_screen(press.origin);
        let is_again = |last: Point| context.view.to_screen(last).distance(at) < SAME_PLACE;
        let (stack, is_again) = (context.stack_at(at), self.last_click.replace(press.origin).is_some_and(is_again));
        let (editor, held) = (&mut *context.editor, press.target.as_ref().and_then(Target::object));
        let chosen = editor.selection.only().filter(|_| editor.selection.is_chosen());
        let top = stack.first().copied().or(held);
        match (&press.target, stack.iter().position(|&object| Some(object) == chosen)) {
            (Some(_), _) if press.modifiers.shift || press.modifiers.command => editor.selection.toggle(top?),
            // Another click in the same place reaches the next box underneath.
            (Some(Target::Object(_)), Some(depth)) if is_again => editor.select([stack[(depth + 1) % stack.len()]]),
            (Some(Target::Object(_)), _) => editor.select(top),
            _ => editor.select(held),
        }
        None
    }

    fn drag(&mut self, context: &mut ToolContext, press: &Press) -> Option<Draft> {
        let Press { origin, pointer, modifiers, .. } = *press;
        let (dx, dy) = ((pointer.x - origin.x).round(), (pointer.y - origin.y).round());
        let marquee = Draft::Marquee(Rect::new(origin.x, origin.y, pointer.x, pointer.y));
        Some(match press.target.clone() {
            Some(Target::Landmark { object, slot }) => context.changed(object, |object| {
                object.landmarks[slot].position = context.inside(pointer).to_tenths();
                "Move landmark"
            }),
            Some(Target::ProposedLandmark { object, slot, landmarks }) => {
                context.correct_landmarks(object, slot, landmarks, press)
            }
            Some(Target::ShapePart(object, part)) => {
                context.changed(object, |object| part.drag(context, object, pointer))
            }
            _ if modifiers.shift => marquee,
            Some(Target::Handle(object, handle)) => context.changed(object, |object| {
                shapes::resize(object, |rect, _| handle.dragged(&rect, context.snapped(pointer)));
                "Resize box"
            }),
            Some(Target::ProposalHandle(proposal, handle)) => {
                Draft::corrected(&proposal, handle.dragged(&proposal.rect, context.snapped(pointer)))
            }
            Some(Target::Proposal(proposal)) => {
                let (dx, dy) = objects::shift_within(&proposal.rect, &context.view.size.into(), dx, dy);
                let mut object = proposal.object.clone();
                objects::shift(&mut object, dx, dy);
                Draft::Corrected(object, proposal.object)
            }
            Some(Target::Object(object)) => {
                if !context.editor.is_selected(object) {
                    context.editor.select([object]);
                }
                Draft::Changed(context.editor.shifted(dx, dy), "Move")
            }
            None => marquee,
        })
    }
}
