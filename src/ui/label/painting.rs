//! What the Label tab paints over the image, whatever the tool.

use egui::{Color32, StrokeKind, Vec2};

use super::gesture::{Draft, ToolContext};
use super::target::{Handle, Target};
use super::tools::Tool;
use crate::dataset::Object;
use crate::dataset::editing::objects::placed;
use crate::geometry::{Point, Rect};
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
        if let Some(Draft::Unsure(new)) = draft {
            paint_unclassed(self.view, new);
        } else if let Some(new) = new {
            self.paint_object(new, true, false);
        } else if editor.tool.shows_handles
            && let Some(rect) = editor.selection.only().and_then(|object| objects.get(object)?.rect)
        {
            paint_handles(self.view, &rect);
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
        if let Some(rect) = object.rect.filter(|_| is_pointed_at || is_selected && self.editor.selection.is_chosen()) {
            view.fill(&rect, color.gamma_multiply(if is_selected { 0.2 } else { 0.1 }));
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

    /// A proposal fades as soon as the box being drawn would replace it.
    fn paint_proposals(&self, target: Option<&Target>, new: Option<&Object>) {
        let (view, classes) = (self.view, self.classes());
        for proposal in self.proposals.iter().filter(|found| new.is_none_or(|new| !is_answered_by(&found.object, new)))
        {
            let (class, is_pointed_at) = (proposal.object.class, target.and_then(Target::proposal) == Some(proposal));
            let color = theme::class_color(classes, class);
            view.fill(&proposal.rect, color.gamma_multiply(if is_pointed_at { 0.22 } else { 0.06 }));
            view.outline(&proposal.rect, (if is_pointed_at { 2.5 } else { 1.5 }, color), Line::Dashed);
            overlays::landmarks(view, &classes[class].landmarks, &proposal.object.landmarks, color.gamma_multiply(0.6));
            if is_pointed_at || !self.editor.preferences.hides_names {
                view.dark_tag(&proposal.rect, format!("{}? {:.2}", classes[class].name, proposal.score), color);
            }
            if is_pointed_at {
                paint_handles(view, &proposal.rect);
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
        if let Some(rect) = draft.and_then(|draft| draft.new_object()?.rect) {
            self.note(pointer, size_text(&rect));
        } else if let Some(&Target::Landmark { object, slot }) = target {
            self.note(pointer, self.template_of(object).name(slot));
        }
    }

    /// Puts a few words beside the pointer.
    pub fn note(&self, pointer: Point, text: String) {
        let corner = self.view.to_image(self.view.to_screen(pointer) + Vec2::new(14.0, 32.0));
        self.view.dark_tag(&Rect::new(corner.x, corner.y, corner.x, corner.y), text, Color32::WHITE);
    }
}

pub fn size_text(rect: &Rect) -> String {
    format!("{:.0} × {:.0}", rect.width(), rect.height())
}

/// Keeps what was drawn in sight while the user is asked for its class.
pub fn paint_unclassed(view: &CanvasView, object: &Object) {
    if let Some(rect) = &object.rect {
        view.outline(rect, (2.5, Color32::WHITE), Line::Solid);
    }
    overlays::landmarks(view, &Default::default(), &object.landmarks, Color32::WHITE);
}

fn paint_handles(view: &CanvasView, rect: &Rect) {
    let rect = view.rect_to_screen(rect);
    let side = (rect.size().min_elem() / 4.0).clamp(3.0, 7.0);
    for handle in Handle::ALL {
        let square = egui::Rect::from_center_size(handle.position(rect), Vec2::splat(side));
        view.painter.rect(square, 1, Color32::WHITE, (1.0, Color32::BLACK), StrokeKind::Outside);
    }
}
