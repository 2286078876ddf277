//! What the Label tab paints over the image, and what it says of the mouse.

use egui::{Color32, CursorIcon, Stroke, StrokeKind, Vec2};

use super::editor::{Editor, Tool};
use super::gesture::{Draft, Gesture, Scene};
use super::target::{Handle, Target};
use crate::dataset::Object;
use crate::geometry::{Point, Rect};
use crate::ui::canvas::{CanvasView, Line};
use crate::ui::{overlays, theme};
use crate::workspace::proposals::is_repeat;

impl Editor {
    pub fn paint(&mut self, scene: &Scene, target: Option<&Target>, draft: Option<&Draft>) {
        let target = target.filter(|_| draft.is_none());
        self.paint_pointer(scene, target, draft);
        let objects = if let Some(Draft::Changed(objects, _)) = draft { objects } else { &self.entry.objects };
        let pointed_at = self.pointed_at.take().or(target.and_then(Target::object));
        let mut shown: Vec<_> = self.shown(scene.choice).map(|(position, _)| position).collect();
        // Tags get room in the order in which they are asked for.
        shown.sort_by_key(|position| !self.selection.contains(position));
        for position in shown {
            let is_selected = self.selection.contains(&position);
            self.paint_object(scene, &objects[position], is_selected, pointed_at == Some(position));
        }
        let new = draft.and_then(Draft::new_object);
        self.paint_proposals(scene, target, new);
        let has_handles = self.tool != Tool::Landmarks && self.selection.len() == 1 && new.is_none();
        for rect in self.selection.iter().filter_map(|&object| objects.get(object)?.rect).filter(|_| has_handles) {
            paint_handles(scene.view, &rect);
        }
        match draft {
            Some(Draft::New(object, _) | Draft::Corrected(object, _)) => self.paint_object(scene, object, true, false),
            Some(Draft::Marquee(area)) => {
                scene.view.fill(area, theme::DARK.accent.gamma_multiply(0.15));
                scene.view.outline(area, (1.0, theme::DARK.accent), Line::Dotted);
            }
            _ => {}
        }
    }

    fn paint_object(&self, scene: &Scene, object: &Object, is_selected: bool, is_pointed_at: bool) {
        let (view, classes) = (scene.view, &scene.app.dataset().classes);
        let color = theme::class_color(classes, object.class);
        let is_prominent = is_selected || is_pointed_at;
        if let Some(rect) = object.rect.filter(|_| is_pointed_at || is_selected && self.is_chosen) {
            view.fill(&rect, color.gamma_multiply(if is_selected { 0.2 } else { 0.1 }));
        }
        overlays::label_box(view, classes, object, if is_prominent { 2.5 } else { 1.5 });
        if (is_prominent || !self.settings.hides_names) && !classes.is_empty() {
            overlays::label_tag(view, classes, object);
        }
        let template = classes.get(object.class).map(|class| &class.landmarks);
        overlays::landmarks(view, template.unwrap_or(&Default::default()), &object.landmarks, color);
        if is_selected && object.rect.is_none() {
            for point in object.landmarks.iter().filter(|point| point.is_placed()) {
                view.painter.circle_stroke(view.to_screen(point.position), 6.0, (1.5, Color32::WHITE));
            }
        }
    }

    /// A proposal fades as soon as the box being drawn would replace it.
    fn paint_proposals(&self, scene: &Scene, target: Option<&Target>, new: Option<&Object>) {
        let (view, classes) = (scene.view, &scene.app.dataset().classes);
        for proposal in
            scene.proposals.iter().filter(|proposal| new.is_none_or(|new| !is_repeat(&proposal.object, new)))
        {
            let (class, is_pointed_at) = (proposal.object.class, target.and_then(Target::proposal) == Some(proposal));
            let color = theme::class_color(classes, class);
            view.fill(&proposal.rect, color.gamma_multiply(if is_pointed_at { 0.22 } else { 0.06 }));
            view.outline(&proposal.rect, (if is_pointed_at { 2.5 } else { 1.5 }, color), Line::Dashed);
            overlays::landmarks(view, &classes[class].landmarks, &proposal.object.landmarks, color.gamma_multiply(0.6));
            if is_pointed_at || !self.settings.hides_names {
                view.dark_tag(&proposal.rect, format!("{}? {:.2}", classes[class].name, proposal.score), color);
            }
            if is_pointed_at {
                paint_handles(view, &proposal.rect);
            }
        }
    }

    /// The cursor, the crosshair, the note beside them, and the hint in the status line.
    fn paint_pointer(&self, scene: &Scene, target: Option<&Target>, draft: Option<&Draft>) {
        let (view, classes) = (scene.view, &scene.app.dataset().classes);
        let moves = |object: &usize| self.tool == Tool::Select || self.is_chosen && self.selection.contains(object);
        let (cursor, hint) = match (target, self.tool) {
            _ if matches!(self.gesture, Gesture::Corner(_)) => {
                (CursorIcon::Crosshair, "Click the opposite corner · Esc cancels")
            }
            (Some(Target::Landmark { .. }), _) => {
                (CursorIcon::Grab, "Drag to move the point · right-click to hide or remove it")
            }
            (_, Tool::Landmarks) => (
                CursorIcon::Crosshair,
                "Click to place the point · Shift+click if it is hidden · S skips it · Esc ends the object",
            ),
            (Some(Target::Handle(_, handle)), _) => {
                (handle.cursor(), "Drag to resize · Ctrl+drag draws a new box from here")
            }
            (Some(Target::ProposalHandle(_, handle)), _) => {
                (handle.cursor(), "Drag to correct and accept the proposal")
            }
            (Some(Target::Proposal(_)), _) => (
                CursorIcon::PointingHand,
                "Click to accept · right-click to reject · drag a handle to correct · Enter accepts all",
            ),
            (Some(Target::Object(object)), _) if moves(object) => (
                CursorIcon::Move,
                "Drag to move · a digit relabels · click again for the box underneath · Shift+click adds",
            ),
            (Some(Target::Object(_)), _) => {
                (CursorIcon::Crosshair, "Drag to draw a box · click to select this one · right-click for more")
            }
            (None, Tool::Select) => (CursorIcon::Default, "Click or drag to select · wheel zooms · right-drag pans"),
            (None, Tool::Box) => (
                CursorIcon::Crosshair,
                "Drag, or click two corners, to draw a box · D next image · wheel zooms · right-drag pans · ? all keys",
            ),
        };
        scene.app.hint(hint);
        let is_panning = view.response.dragged() && !view.response.dragged_by(egui::PointerButton::Primary);
        let Some(pointer) = view.pointer().filter(|_| !is_panning) else { return };
        view.response.ctx.set_cursor_icon(cursor);
        let armed = scene.choice.armed();
        let is_drawing = draft.is_none_or(|draft| draft.new_object().is_some()) && self.tool == Tool::Box;
        if is_drawing
            && matches!(cursor, CursorIcon::Crosshair | CursorIcon::PointingHand)
            && !self.settings.hides_crosshair
        {
            paint_crosshair(view, scene.snapped(pointer), theme::class_color(classes, armed.unwrap_or(0)));
        }
        let point_name = |class: usize, slot| classes.get(class).map(|class| class.landmarks.name(slot));
        let note = match (target, draft) {
            (
                _,
                Some(
                    Draft::New(Object { rect: Some(rect), .. }, _)
                    | Draft::Corrected(Object { rect: Some(rect), .. }, _),
                ),
            ) => Some(format!("{:.0} × {:.0}", rect.width(), rect.height())),
            (Some(Target::Landmark { object, slot }), _) => point_name(self.entry.objects[*object].class, *slot),
            (_, None) if self.tool == Tool::Landmarks => match self.landmark_destination(scene, pointer) {
                Some((object, slot)) => {
                    point_name(self.entry.objects[object].class, slot).map(|name| format!("Next: {name}"))
                }
                None => armed.and_then(|class| {
                    Some(format!("New {}: {}", classes[class].name, point_name(class, self.first_landmark())?))
                }),
            },
            _ => None,
        };
        if let Some(note) = note {
            let corner = view.to_image(view.to_screen(pointer) + Vec2::new(14.0, 32.0));
            view.dark_tag(&Rect::new(corner.x, corner.y, corner.x, corner.y), note, Color32::WHITE);
        }
    }
}

/// Keeps what was drawn in sight while the user is asked for its class.
pub fn paint_unclassed(view: &CanvasView, object: &Object) {
    object.rect.iter().for_each(|rect| view.outline(rect, (2.5, Color32::WHITE), Line::Solid));
    overlays::landmarks(view, &Default::default(), &object.landmarks, Color32::WHITE);
}

fn paint_crosshair(view: &CanvasView, point: Point, color: Color32) {
    let (at, image) =
        (view.to_screen(point), view.rect_to_screen(&view.size.into()).intersect(view.painter.clip_rect()));
    for stroke in [Stroke::new(3.0, theme::HALO.gamma_multiply(0.4)), Stroke::new(1.0, color)] {
        view.painter.hline(image.x_range(), at.y, stroke);
        view.painter.vline(at.x, image.y_range(), stroke);
    }
}

fn paint_handles(view: &CanvasView, rect: &Rect) {
    let rect = view.rect_to_screen(rect);
    let side = (rect.size().min_elem() / 4.0).clamp(3.0, 7.0);
    for handle in Handle::ALL {
        let square = egui::Rect::from_center_size(handle.position(rect), Vec2::splat(side));
        view.painter.rect(square, 1, Color32::WHITE, (1.0, Color32::BLACK), StrokeKind::Outside);
    }
}
