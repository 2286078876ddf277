//! What keys and menus do to the shapes of the selected objects.

use egui::{Key, Modifiers, Ui};

use super::actions::Action;
use super::shape_parts::{ShapePart, TURN_STEP};
use super::target::Target;
use super::tools::{Purpose, draw_on_selection};
use super::{LabelTab, View};
use crate::dataset::editing::objects::{self, placed};
use crate::dataset::editing::shapes::{self, Vertex};
use crate::dataset::{Geometry, Object};
use crate::ui::{ActionId, AppContext, Menu};
use crate::workspace::WorkspaceCommand;

pub fn all(tab: &LabelTab, app: &AppContext) -> Vec<Action> {
    let mut actions = Vec::from_iter(in_menus(tab, app).into_iter().map(|action| action.submenu(Menu::Edit, "Shape")));
    let can_turn =
        any_selected(tab, |geometry| matches!(geometry, Some(Geometry::OrientedBox(_) | Geometry::Polygons(_))));
    for (name, modifiers, step) in [("Turn by 1°", Modifiers::NONE, 1.0), ("Turn by 15°", Modifiers::SHIFT, TURN_STEP)]
    {
        for (key, direction, sign) in [(Key::J, "anticlockwise", -1.0), (Key::K, "clockwise", 1.0)] {
            let turn = move |tab: &mut LabelTab, app: &AppContext| {
                let objects = tab.editor.with_selected(|object| shapes::turn(object, sign * step));
                app.send(WorkspaceCommand::RepeatedEdit(tab.editor.replace(app, "Turn", objects)));
            };
            let action = Action::new(format!("{name}: {direction}"), turn).shortcut(modifiers, key).family(name);
            actions.push(action.enabled(can_turn));
        }
    }
    actions
}

/// The rows of Edit → Shape, which the menu of an object has too.
fn in_menus(tab: &LabelTab, app: &AppContext) -> Vec<Action> {
    let only = tab.editor.only_selected().filter(|_| tab.view == View::Image).map(|(_, object)| object);
    let make = |id: ActionId, is_so: fn(Option<&Geometry>) -> bool, change: fn(&mut Object)| {
        let run = move |tab: &mut LabelTab, app: &AppContext| {
            let objects = tab.editor.with_selected(|object| {
                if !is_so(object.geometry().as_ref()) {
                    change(object);
                }
            });
            app.edit(tab.editor.replace(app, id.label(), objects));
        };
        Action::of(id, run).enabled(any_selected(tab, |geometry| !is_so(geometry)))
    };
    vec![
        super::outlining::for_selection(tab, app),
        Action::of(ActionId::DrawOutline, |tab, _| draw_on_selection(tab, Purpose::Outline)).enabled(only.is_some()),
        Action::of(ActionId::AddPiece, |tab, _| draw_on_selection(tab, Purpose::Piece))
            .enabled(only.is_some_and(shapes::has_pieces)),
        make(ActionId::MakePlainBox, |geometry| geometry.is_none(), objects::remove_geometry).starts_group(),
        make(ActionId::MakeOrientedBox, |it| matches!(it, Some(Geometry::OrientedBox(_))), shapes::make_oriented_box),
        make(ActionId::MakePolygon, |geometry| matches!(geometry, Some(Geometry::Polygons(_))), shapes::make_polygons),
        Action::of(ActionId::CarryLandmarks, |tab, _| tab.editor.preferences.leaves_landmarks ^= true)
            .checked(!tab.editor.preferences.leaves_landmarks)
            .starts_group(),
    ]
}

/// Whether a selected object that has a box has such a geometry.
fn any_selected(tab: &LabelTab, is_such: impl Fn(Option<&Geometry>) -> bool) -> bool {
    let mut boxed = tab.editor.selected().filter(|object| object.rect.is_some());
    tab.view == View::Image && boxed.any(|object| is_such(object.geometry().as_ref()))
}

impl LabelTab {
    /// The rows of an object's menu that are about its shape.
    pub(super) fn shape_menu_ui(&mut self, ui: &mut Ui, app: &AppContext, target: &Target) {
        if let Target::ShapePart(_, ShapePart::Vertex(vertex)) = *target {
            if ui.button("Delete vertex").clicked() {
                self.delete_vertex(app, vertex);
            }
            let has_pieces = any_selected(self, |geometry| geometry.is_some_and(|it| it.polygons().len() > 1));
            if has_pieces && ui.button("Delete piece").clicked() {
                let objects = self.editor.with_selected(|object| shapes::remove_piece(object, vertex));
                app.edit(self.editor.replace(app, "Delete piece", objects));
            }
        }
        let has_landmarks = self.editor.selected().any(|object| placed(object).next().is_some());
        let actions = in_menus(self, app);
        ui.menu_button("Shape", |ui| {
            for Action { id, label, checked, .. } in actions.into_iter().filter(|action| action.enabled) {
                let row = match checked {
                    Some(mut is_checked) => has_landmarks.then(|| ui.checkbox(&mut is_checked, label)),
                    None => Some(ui.button(label)),
                };
                if let Some((row, id)) = row.zip(id) {
                    app.on_click(row, id);
                }
            }
        });
    }

    /// The vertex under the pointer, if its object was chosen. Delete is for all of one that has just been drawn.
    pub(super) fn pointed_vertex(&self) -> Option<Vertex> {
        let Some(Target::ShapePart(object, ShapePart::Vertex(vertex))) = self.gesture.hovered else { return None };
        (self.editor.is_chosen(object) && self.editor.selection.only().is_some()).then_some(vertex)
    }

    pub(super) fn delete_vertex(&mut self, app: &AppContext, vertex: Vertex) {
        let objects = self.editor.with_selected(|object| shapes::remove_vertex(object, vertex));
        if objects == self.editor.entry.objects {
            return app.messages().info("A polygon needs three vertices.");
        }
        app.edit(self.editor.replace(app, "Delete vertex", objects));
    }
}
