//! Boxes an object with one click: the likeliest box under the pointer is shown, and the wheel steps to the others.

use super::boxes::{Boxes, over_proposals};
use super::select::Select;
use super::*;
use crate::ui::canvas::Line;
use crate::ui::label::gesture::SAME_PLACE;
use crate::ui::{overlays, theme};
use crate::workspace::proposals::{Proposal, is_answered_by, meant_proposal};

pub const KIND: ToolKind = ToolKind {
    name: "Click tool",
    icon: Icon::MousePointerClick,
    keys: &[Key::Q],
    shows_handles: true,
    keeps_choice: false,
    needs: Need::Learning,
    wheel: Wheel::Steps,
    start: || Box::<Click>::default(),
};

#[derive(Default)]
struct Click {
    /// Drags, and clicks on what is already there, are the box tool's.
    boxes: Boxes,
    /// The boxes to step through, by size, and the position of the one on show.
    choices: (Vec<Rect>, usize),
    /// Where the user began to step. The choices stay as they are until the pointer leaves that place.
    held_at: Option<Pos2>,
    /// Those that are yet to be taken.
    steps: isize,
    /// What a click would take.
    shown: Option<Rect>,
}

impl Click {
    /// The proposal that a click would accept, in place of a box of its own.
    fn proposal<'a>(&self, context: &'a ToolContext) -> Option<&'a Proposal> {
        let pointer = context.view.pointer().filter(|_| self.held_at.is_none())?;
        meant_proposal(&context.proposals, pointer, &self.shown?)
            .filter(|proposal| !context.choice.overrules(proposal.object.class))
    }

    fn draft(&self, context: &ToolContext) -> Option<Draft> {
        Some(match self.proposal(context) {
            Some(proposal) => Draft::New(proposal.object.clone(), "Accept proposal"),
            None => over_proposals(context, self.shown?),
        })
    }
}

impl Tool for Click {
    fn hover(&mut self, context: &ToolContext) {
        let (view, response) = (context.view, &context.view.response);
        let steps = std::mem::take(&mut self.steps);
        let Some(pointer) = response.hover_pos() else { return self.shown = None };
        // What the press began on must be what it takes.
        if context.is_pressing() {
            return;
        }
        self.held_at.take_if(|held| held.distance(pointer) > SAME_PLACE);
        if self.held_at.is_none() {
            self.choices = context.app.workspace.learning().boxes_at(view.to_image(pointer));
        }
        let (boxes, position) = &mut self.choices;
        if steps != 0 && !boxes.is_empty() {
            *position = position.saturating_add_signed(steps).min(boxes.len() - 1);
            self.held_at.get_or_insert(pointer);
        }
        let is_labelled = |rect: &Rect| {
            let is_it = |label: &Object| is_answered_by(&Object::boxed(label.class, *rect), label);
            self.held_at.is_none() && context.editor.entry.objects.iter().any(is_it)
        };
        let is_free = !matches!(
            context.target_at(pointer, Reach::Selection),
            Some(
                Target::Handle(..)
                    | Target::ShapePart(..)
                    | Target::Landmark { .. }
                    | Target::ProposedLandmark { .. }
                    | Target::ProposalHandle(..)
            )
        );
        self.shown = boxes.get(*position).copied().filter(|rect| is_free && rect.area() > 0.0 && !is_labelled(rect));
    }

    fn target(&self, context: &ToolContext, pointer: Pos2) -> Option<Target> {
        self.boxes.target(context, pointer)
    }

    fn hint(&self, context: &ToolContext, target: Option<&Target>) -> (CursorIcon, &'static str) {
        match target {
            _ if self.shown.is_some() => (
                CursorIcon::PointingHand,
                "Click to take the box · wheel or , and . for a smaller or larger one · drag to draw · Ctrl+wheel zooms",
            ),
            Some(_) => self.boxes.hint(context, target),
            None if context.app.workspace.learning().findings().is_none() => {
                (CursorIcon::Progress, "Looking at the image… · drag to draw a box")
            }
            None => (CursorIcon::Crosshair, "Point at the middle of an object · drag to draw a box · Ctrl+wheel zooms"),
        }
    }

    fn click(&mut self, context: &mut ToolContext, press: &Press) -> Option<Draft> {
        let draft = self.draft(context).filter(|_| !press.modifiers.shift);
        (self.held_at, self.shown) = (None, None);
        draft.or_else(|| Select::default().click(context, press))
    }

    fn drag(&mut self, context: &mut ToolContext, press: &Press) -> Option<Draft> {
        self.shown = None;
        self.boxes.drag(context, press)
    }

    fn paint(&self, context: &ToolContext, _: Point, _: Option<&Target>, draft: Option<&Draft>) {
        let Some(offered) = self.draft(context).filter(|_| draft.is_none() && self.proposal(context).is_none()) else {
            return;
        };
        let Some(Object { class, rect: Some(rect), .. }) = offered.new_object() else { return };
        let (view, classes) = (context.view, context.classes());
        let (name, color) = match offered {
            Draft::Unsure(_) => ("?", egui::Color32::WHITE),
            _ => (overlays::class_name(classes, *class), theme::class_color(classes, *class)),
        };
        view.fill(rect, color.gamma_multiply(0.16));
        view.outline(rect, (2.5, color), Line::Dotted);
        let (boxes, position) = &self.choices;
        let place = if boxes.len() > 1 { format!(" · {} of {}", position + 1, boxes.len()) } else { String::new() };
        view.dark_tag(rect, format!("+ {name}{place}"), color);
    }

    fn step(&mut self, steps: isize) {
        self.steps += steps;
    }

    fn take_up(&self, editor: &mut Editor) {
        self.boxes.take_up(editor);
    }
}
