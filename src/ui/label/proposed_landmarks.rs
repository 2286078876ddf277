//! The landmarks that are proposed for the selected boxes: how they look, and the ways to accept them.

use egui::{Key, Modifiers, Pos2};

use super::actions::Action;
use super::editor::Editor;
use super::gesture::{Draft, Press, ToolContext};
use super::target::{GRIP, Target, nearest};
use super::{LabelTab, View};
use crate::dataset::Landmark;
use crate::geometry::Rect;
use crate::ui::canvas::Line;
use crate::ui::{AppContext, Icon, Menu, theme};

impl Editor {
    /// Each selected object for which landmarks are proposed, with those.
    fn proposed_landmarks<'a>(&self, app: &'a AppContext) -> Vec<(usize, &'a [Landmark])> {
        let proposed = |&at: &usize| Some((at, app.workspace.placing().proposed_for(self.entry.objects.get(at)?)?));
        self.selection.objects().iter().filter_map(proposed).collect()
    }
}

pub fn actions(tab: &LabelTab, app: &AppContext) -> Vec<Action> {
    let accept = |tab: &mut LabelTab, app: &AppContext| {
        let mut objects = tab.editor.entry.objects.clone();
        for (object, landmarks) in tab.editor.proposed_landmarks(app) {
            objects[object].landmarks = landmarks.to_vec();
        }
        app.edit(tab.editor.replace(app, "Accept landmarks", objects));
    };
    let is_free = tab.view == View::Image && !tab.gesture.tool.is_under_way();
    let action = Action::new("Accept the proposed landmarks", accept).icon(Icon::Waypoints);
    vec![
        action
            .submenu(Menu::Model, "Proposals")
            .shortcut(Modifiers::SHIFT, Key::Enter)
            .enabled(is_free && !tab.editor.proposed_landmarks(app).is_empty()),
    ]
}

impl ToolContext<'_> {
    pub fn proposed_landmark_at(&self, pointer: Pos2) -> Option<Target> {
        let all = self.editor.proposed_landmarks(self.app);
        let points = all.into_iter().flat_map(|(object, landmarks)| {
            let placed = landmarks.iter().enumerate().filter(|(_, point)| point.is_placed());
            placed.map(move |(slot, point)| ((object, slot, landmarks), self.view.to_screen(point.position)))
        });
        let (object, slot, landmarks) = nearest(points, pointer, GRIP)?;
        Some(Target::ProposedLandmark { object, slot, landmarks: landmarks.to_vec() })
    }

    /// Accepts an object's proposed landmarks, with the one that is held where the pointer is.
    pub fn correct_landmarks(&mut self, object: usize, slot: usize, landmarks: Vec<Landmark>, press: &Press) -> Draft {
        // Only a chosen object's other points can be dragged next, whatever the tool.
        self.editor.select([object]);
        self.changed(object, |object| {
            object.landmarks = landmarks;
            object.landmarks[slot].position = self.inside(press.pointer).to_tenths();
            "Correct landmarks"
        })
    }

    /// Small, light dots and dashed lines, unlike any that are stored.
    pub fn paint_proposed_landmarks(&self) {
        let (view, all) = (self.view, self.editor.proposed_landmarks(self.app));
        for &(object, landmarks) in &all {
            let color = theme::class_color(self.classes(), self.editor.entry.objects[object].class);
            let place = |slot: usize| landmarks.get(slot).filter(|point| point.is_placed()).map(|point| point.position);
            for ends in self.template_of(object).edges.iter().filter_map(|&(a, b)| Some([place(a)?, place(b)?])) {
                view.path(ends, (1.5, color), Line::Dashed);
            }
            let points = Vec::from_iter((0..landmarks.len()).filter_map(place));
            for &point in &points {
                view.painter.circle(view.to_screen(point), 2.5, egui::Color32::WHITE, (1.0, theme::HALO));
            }
            let extent = Rect::enclosing(points).zip(self.editor.entry.objects[object].rect).map(|(a, b)| a.hull(&b));
            if let Some(Rect { x1, y2, .. }) = extent.filter(|_| object == all[0].0) {
                let below = y2 + 26.0 / view.scale();
                view.dark_tag(&Rect::new(x1, below, x1, below), "Points? Drag one, or Shift+Enter", color);
            }
        }
    }
}
