//! Draws boxes, by a drag or by two clicks. What the user has chosen can still be moved and resized.

use super::select::Select;
use super::*;
use crate::ui::theme;
use crate::workspace::proposals::SAME_OBJECT;

pub const KIND: ToolKind = ToolKind {
    name: "Box tool",
    icon: Icon::SquareDashed,
    keys: &[Key::W, Key::R],
    shows_handles: true,
    keeps_choice: false,
    needs: Need::Nothing,
    wheel: Wheel::Zooms,
    start: || Box::<Boxes>::default(),
};

#[derive(Default)]
pub struct Boxes {
    /// The corner that has been clicked.
    corner: Option<Point>,
    select: Select,
}

impl Tool for Boxes {
    fn target(&self, context: &ToolContext, pointer: Pos2) -> Option<Target> {
        context.target_at(pointer, Reach::Selection)
    }

    fn hint(&self, context: &ToolContext, target: Option<&Target>) -> (CursorIcon, &'static str) {
        let hint = match target {
            _ if self.is_under_way() => "Click the opposite corner · Esc cancels",
            Some(&Target::Object(object)) if !context.editor.is_chosen(object) => {
                "Drag to draw a box · click to select this one · right-click for more"
            }
            Some(_) => return self.select.hint(context, target),
            None => {
                "Drag, or click two corners, to draw a box · D next image · wheel zooms · right-drag pans · ? all keys"
            }
        };
        (CursorIcon::Crosshair, hint)
    }

    fn click(&mut self, context: &mut ToolContext, press: &Press) -> Option<Draft> {
        if let Some(corner) = self.corner.take() {
            return Some(new_box(context, corner, press.pointer));
        }
        let is_free = press.target.is_none() && Rect::from(context.view.size).contains(press.origin);
        if press.modifiers.command || is_free && !context.editor.selection.is_chosen() {
            self.corner = Some(press.origin);
            return None;
        }
        self.select.click(context, press)
    }

    fn drag(&mut self, context: &mut ToolContext, press: &Press) -> Option<Draft> {
        self.corner = None;
        let is_handed_on = match &press.target {
            Some(Target::Landmark { .. }) => true,
            _ if press.modifiers.shift || press.modifiers.command => press.modifiers.shift,
            Some(Target::ProposalHandle(proposal, handle)) => {
                // Redrawing a proposal also starts at its corner. Whichever box is more like it is the one meant.
                let redrawn = between(context, press.origin, press.pointer);
                let moved = handle.dragged(&proposal.rect, context.snapped(press.pointer));
                let is_redrawn = handle.is_corner() && redrawn.iou(&proposal.rect) > moved.iou(&proposal.rect);
                if is_redrawn && context.choice.overrules(proposal.object.class) {
                    return Some(context.draft_box(redrawn, "Draw box"));
                }
                return Some(Draft::corrected(proposal, if is_redrawn { redrawn } else { moved }));
            }
            Some(Target::Handle(..) | Target::ShapePart(..) | Target::ProposedLandmark { .. }) => true,
            Some(Target::Object(object)) => context.editor.is_chosen(*object),
            Some(Target::Proposal(_)) | None => false,
        };
        if is_handed_on {
            self.select.drag(context, press)
        } else {
            Some(new_box(context, press.origin, press.pointer))
        }
    }

    fn is_under_way(&self) -> bool {
        self.corner.is_some()
    }

    fn preview(&self, context: &ToolContext, pointer: Point) -> Option<Draft> {
        Some(new_box(context, self.corner?, pointer))
    }

    fn paint(&self, context: &ToolContext, pointer: Point, target: Option<&Target>, draft: Option<&Draft>) {
        let is_drawing = draft.is_none_or(|draft| draft.new_object().is_some())
            && matches!(self.hint(context, target).0, CursorIcon::Crosshair | CursorIcon::PointingHand);
        if is_drawing && !context.editor.preferences.hides_crosshair {
            let (view, color) = (context.view, theme::class_color(context.classes(), context.armed()));
            let at = view.to_screen(context.snapped(pointer));
            let image = view.rect_to_screen(&view.size.into()).intersect(view.painter.clip_rect());
            for stroke in [(3.0, theme::HALO.gamma_multiply(0.4)), (1.0, color)] {
                view.painter.hline(image.x_range(), at.y, stroke);
                view.painter.vline(at.x, image.y_range(), stroke);
            }
        }
    }

    fn take_up(&self, editor: &mut Editor) {
        editor.release();
    }
}

fn between(context: &ToolContext, from: Point, to: Point) -> Rect {
    let (from, to) = (context.snapped(from), context.snapped(to));
    Rect::new(from.x, from.y, to.x, to.y)
}

fn new_box(context: &ToolContext, from: Point, to: Point) -> Draft {
    over_proposals(context, between(context, from, to))
}

/// A box over a proposal corrects it, unless Ctrl is held or another class has just been picked.
pub fn over_proposals(context: &ToolContext, rect: Rect) -> Draft {
    let is_plain = context.modifiers().command;
    let overlaps = context.proposals.iter().map(|proposal| (proposal, proposal.rect.iou(&rect)));
    match overlaps.max_by(|a, b| a.1.total_cmp(&b.1)) {
        Some((proposal, iou))
            if iou >= SAME_OBJECT && !is_plain && !context.choice.overrules(proposal.object.class) =>
        {
            Draft::corrected(proposal, rect)
        }
        _ => context.draft_box(rect, "Draw box"),
    }
}
