//! Draws oriented boxes: first one side, by a drag or two clicks, and then a click for the width.

use super::boxes::over_proposals;
use super::select::Select;
use super::*;
use crate::dataset::Geometry;
use crate::geometry::polygon;
use crate::ui::canvas::Line;
use crate::ui::label::shape_parts::TURN_STEP;
use crate::ui::theme;

pub const KIND: ToolKind = ToolKind {
    name: "Oriented box tool",
    icon: Icon::Diamond,
    keys: &[Key::O],
    shows_handles: true,
    keeps_choice: false,
    needs: Need::Nothing,
    wheel: Wheel::Zooms,
    start: || Box::<Oriented>::default(),
};

#[derive(Default)]
struct Oriented {
    /// The ends of the first side, as far as they are known.
    start: Option<Point>,
    end: Option<Point>,
    select: Select,
}

impl Tool for Oriented {
    fn target(&self, context: &ToolContext, pointer: Pos2) -> Option<Target> {
        context.target_at(pointer, Reach::Selection).filter(|_| !self.is_under_way())
    }

    fn hint(&self, context: &ToolContext, target: Option<&Target>) -> (CursorIcon, &'static str) {
        let hint = match (self.start, self.end) {
            (_, Some(_)) => "Click on the opposite side · Esc cancels",
            (Some(_), _) => "Go to the end of this side · Shift for steps of 15° · Esc cancels",
            _ if is_held(context, target) => return self.select.hint(context, target),
            _ => "Drag along one side of the object, and then click on the opposite side",
        };
        (CursorIcon::Crosshair, hint)
    }

    fn click(&mut self, context: &mut ToolContext, press: &Press) -> Option<Draft> {
        match (self.start, self.end) {
            (None, _) if press.target.is_some() && !press.modifiers.command => {
                return self.select.click(context, press);
            }
            (None, _) => self.start = Some(context.inside(press.origin).to_tenths()),
            (Some(start), None) => self.end = side_end(context, start, press.pointer),
            (Some(_), Some(_)) => {
                let draft = self.preview(context, press.pointer)?;
                *self = Self::default();
                return Some(draft);
            }
        }
        None
    }

    fn drag(&mut self, context: &mut ToolContext, press: &Press) -> Option<Draft> {
        if is_held(context, press.target.as_ref()) && !press.modifiers.command {
            return self.select.drag(context, press);
        }
        self.start.get_or_insert(context.inside(press.origin).to_tenths());
        if press.is_released { self.click(context, press) } else { self.preview(context, press.pointer) }
    }

    fn is_under_way(&self) -> bool {
        self.start.is_some()
    }

    fn preview(&self, context: &ToolContext, pointer: Point) -> Option<Draft> {
        let (start, end) = self.start.zip(self.end)?;
        let degrees = start.bearing(end);
        let width = context.inside(pointer).turned(start, -degrees).y - start.y;
        let upright = Rect::new(start.x, start.y, start.x + start.distance(end), start.y + width);
        let corners = upright.turned_corners(0.0).map(|corner| corner.turned(start, degrees));
        let extent = Rect::enclosing(corners).filter(|_| polygon::signed_area(&corners) >= 1.0)?;
        Some(over_proposals(context, extent).with_geometry(Geometry::OrientedBox(corners)))
    }

    fn paint(&self, context: &ToolContext, pointer: Point, _: Option<&Target>, _: Option<&Draft>) {
        if let Some(start) = self.start {
            let ends = [start, self.end.or(side_end(context, start, pointer)).unwrap_or(start)];
            context.view.path(ends, (2.5, theme::class_color(context.classes(), context.armed())), Line::Solid);
        }
    }

    fn take_up(&self, editor: &mut Editor) {
        editor.release();
    }
}

/// Whether a drag is for what is there, rather than for a new shape.
pub fn is_held(context: &ToolContext, target: Option<&Target>) -> bool {
    match target {
        Some(Target::Object(object)) => context.editor.is_chosen(*object),
        Some(
            Target::Landmark { .. } | Target::ProposedLandmark { .. } | Target::Handle(..) | Target::ShapePart(..),
        ) => true,
        Some(Target::Proposal(_) | Target::ProposalHandle(..)) | None => false,
    }
}

/// Where the side from `start` ends, unless it has no length.
fn side_end(context: &ToolContext, start: Point, pointer: Point) -> Option<Point> {
    let end = context.inside(pointer).to_tenths();
    let degrees = start.bearing(end);
    let snap = if context.modifiers().shift { (degrees / TURN_STEP).round() * TURN_STEP - degrees } else { 0.0 };
    (start.distance(end) >= 1.0).then(|| end.turned(start, snap))
}
