//! What the Label tab paints over the image, whatever the tool.

use egui::{Color32, Pos2, StrokeKind, Vec2};

use super::gesture::{Draft, ToolContext};
use super::shape_parts;
use super::target::{Handle, Target};
use super::tools::Tool;
use crate::dataset::editing::objects::placed;
use crate::dataset::{Geometry, Object};
use crate::geometry::{Point, Rect, polygon};
use crate::ui::canvas::{CanvasView, Line};
use crate::ui::{overlays, theme};
use crate::workspace::proposals::is_answered_by;

impl ToolContext<'_> {
    pub fn paint(&self, tool: &dyn Tool, target: Option<&Target>, draft: Option<&Draft>) {
        self.paint_pointer(tool, target, draft);
        let (editor, new) = (&*self.editor, draft.and_then(Draft::new_object));
        let objects = if let Some(Draft::Changed(objects, _)) = draft { objects } else { &editor.entry.objects };
        let pointed_at = editor.pointed_at.take().or(target.and_then(Target::object));
        let mut shown = editor.shown(self.choice);
        // Tags get room in the order in which they are asked for.
        shown.sort_by_key(|&position| !editor.is_selected(position));
        for position in shown {
            self.paint_object(&objects[position], editor.is_selected(position), pointed_at == Some(position));
        }
        self.paint_proposals(target, new);
        if draft.is_none() {
            self.paint_proposed_landmarks();
        }
        if let Some(Draft::Unsure(new)) = draft {
            paint_unclassed(self.view, new);
        } else if let Some(new) = new {
            self.paint_object(new, true, false);
        } else if editor.tool.shows_handles
            && !tool.is_under_way()
            && let Some(object) = editor.selection.only().and_then(|object| objects.get(object))
        {
            self.paint_handles_of(object, target);
        }
        if let Some(Draft::Marquee(area)) = draft {
            self.view.fill(area, theme::DARK.accent.gamma_multiply(0.15));
            self.view.outline(area, (1.0, theme::DARK.accent), Line::Dotted);
        }
    }

    fn paint_object(&self, object: &Object, is_selected: bool, is_pointed_at: bool) {
        let (view, classes) = (self.view, self.classes());
        let color = theme::class_color(classes, object.class);
        let is_prominent = is_selected || is_pointed_at;
        let shows_parts =
            !object.shape.is_box() && self.editor.tool.shows_handles && self.editor.selection.only().is_some();
        // A white rim marks what is chosen. A tint would change the very colours that the user is judging by.
        if let Some(rect) = object.rect.filter(|_| is_selected && self.editor.selection.is_chosen() && !shows_parts) {
            overlays::region(view, &rect, object.geometry().as_ref(), (4.5, Color32::WHITE), Line::Solid);
        }
        overlays::label_box(view, classes, object, if is_prominent { 2.5 } else { 1.5 });
        if (is_prominent || !self.editor.preferences.hides_names) && !classes.is_empty() {
            overlays::label_tag(view, classes, object);
        }
        let template = classes.get(object.class).map(|class| &class.landmarks);
        overlays::landmarks(view, template.unwrap_or(&Default::default()), &object.landmarks, color);
        if is_selected && object.rect.is_none() {
            for (_, point) in placed(object) {
                view.painter.circle_stroke(view.to_screen(point.position), 6.0, (1.5, Color32::WHITE));
            }
        }
    }

    fn paint_handles_of(&self, object: &Object, target: Option<&Target>) {
        let (Some(rect), geometry) = (&object.rect, object.geometry()) else { return };
        let handles = Handle::all_of(geometry.as_ref());
        let Some(geometry) = &geometry else { return paint_handles(self.view, rect, handles) };
        if self.editor.selection.is_chosen() && !handles.is_empty() {
            self.view.outline(rect, (1.0, Color32::WHITE.gamma_multiply(0.6)), Line::Dotted);
            paint_handles(self.view, rect, handles);
        }
        let held = if let Some(Target::ShapePart(_, part)) = target { Some(*part) } else { None };
        shape_parts::paint(self.view, geometry, held);
    }

    /// A proposal fades as soon as the box being drawn would replace it.
    fn paint_proposals(&self, target: Option<&Target>, new: Option<&Object>) {
        let (view, classes) = (self.view, self.classes());
        for proposal in self.proposals.iter().filter(|found| new.is_none_or(|new| !is_answered_by(&found.object, new)))
        {
            let (class, is_pointed_at) = (proposal.object.class, target.and_then(Target::proposal) == Some(proposal));
            let color = theme::class_color(classes, class);
            let (geometry, width) = (proposal.object.geometry(), if is_pointed_at { 2.5 } else { 1.5 });
            if geometry.is_none() {
                view.fill(&proposal.rect, color.gamma_multiply(if is_pointed_at { 0.22 } else { 0.06 }));
            }
            overlays::region(view, &proposal.rect, geometry.as_ref(), (width, color), Line::Dashed);
            overlays::landmarks(view, &classes[class].landmarks, &proposal.object.landmarks, color.gamma_multiply(0.6));
            if is_pointed_at || !self.editor.preferences.hides_names {
                view.dark_tag(
                    &overlays::tag_place(&proposal.rect, geometry.as_ref()),
                    format!("{}? {:.2}", classes[class].name, proposal.score),
                    color,
                );
            }
            if is_pointed_at {
                paint_handles(view, &proposal.rect, Handle::all_of(geometry.as_ref()));
            }
        }
    }

    /// The cursor, what goes with it, and the hint in the status line.
    fn paint_pointer(&self, tool: &dyn Tool, target: Option<&Target>, draft: Option<&Draft>) {
        let (response, (cursor, hint)) = (&self.view.response, tool.hint(self, target));
        self.app.hint(hint);
        let is_panning = response.dragged() && !response.dragged_by(egui::PointerButton::Primary);
        let Some(pointer) = self.view.pointer().filter(|_| !is_panning) else { return };
        response.ctx.set_cursor_icon(cursor);
        tool.paint(self, pointer, target, draft);
        if let Some(new) = draft.and_then(Draft::new_object).filter(|new| new.rect.is_some()) {
            self.note(pointer, size_text(new));
        } else if let Some(&Target::Landmark { object, slot } | &Target::ProposedLandmark { object, slot, .. }) = target
            && cursor == egui::CursorIcon::Grab
        {
            self.note(pointer, self.template_of(object).name(slot));
        }
    }

    /// Puts a few words beside the pointer.
    pub fn note(&self, pointer: Point, text: String) {
        let corner = self.view.to_image(self.view.to_screen(pointer) + Vec2::new(14.0, 32.0));
        self.view.dark_tag(&Rect::new(corner.x, corner.y, corner.x, corner.y), text, Color32::WHITE);
    }
}

/// That of its box or, with the angle, of its oriented box.
pub fn size_text(object: &Object) -> String {
    let text = |rect: Rect| format!("{:.0} × {:.0}", rect.width(), rect.height());
    let Some(Geometry::OrientedBox(corners)) = object.geometry() else { return text(object.rect.unwrap_or_default()) };
    let (upright, _, degrees) = polygon::unturned(&corners);
    format!("{} · {}°", text(upright), degrees.round() as i32)
}

/// Keeps what was drawn in sight while the user is asked for its class.
pub fn paint_unclassed(view: &CanvasView, object: &Object) {
    if let Some(rect) = &object.rect {
        overlays::region(view, rect, object.geometry().as_ref(), (2.5, Color32::WHITE), Line::Solid);
    }
    overlays::landmarks(view, &Default::default(), &object.landmarks, Color32::WHITE);
}

fn paint_handles(view: &CanvasView, rect: &Rect, handles: &[Handle]) {
    let rect = view.rect_to_screen(rect);
    for handle in handles {
        paint_handle(view, handle.position(rect), (rect.size().min_elem() / 4.0).clamp(3.0, 7.0));
    }
}

pub fn paint_handle(view: &CanvasView, at: Pos2, side: f32) {
    let square = egui::Rect::from_center_size(at, Vec2::splat(side));
    view.painter.rect(square, 1, Color32::WHITE, (1.0, Color32::BLACK), StrokeKind::Outside);
}
