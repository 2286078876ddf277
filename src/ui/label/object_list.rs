//! The current image's objects in the side panel, and the menu of the one that was right-clicked.

use std::collections::BTreeSet;

use egui::{Button, Popup, RichText, ScrollArea, Ui};

use super::LabelTab;
use super::actions::FLAGS;
use super::painting::size_text;
use super::target::Target;
use crate::dataset::editing::objects::placed;
use crate::dataset::{Frame, LabelState, Landmark, Object, Visibility};
use crate::ui::canvas::CanvasView;
use crate::ui::theme::ROW_HEIGHT;
use crate::ui::{ActionId, AppContext, Command, Icon, overlays, theme, widgets};
use crate::workspace::{Level, Selection};

impl LabelTab {
    pub(super) fn object_list_ui(&mut self, ui: &mut Ui, app: &AppContext) {
        let entry = self.editor.entry.clone();
        let controls = |ui: &mut Ui| {
            if entry.is_empty() || entry.is_labelled() && !entry.objects.is_empty() {
                let reviewed =
                    ui.checkbox(&mut entry.reviewed.clone(), ActionId::Reviewed.label()).on_hover_text("Space");
                app.on_click(reviewed, ActionId::Reviewed);
            }
        };
        if entry.excluded {
            excluded_ui(ui, app);
        }
        widgets::section_with(ui, "Objects", controls, |ui| match entry.state {
            LabelState::Pending => drop(widgets::hint(ui, "Reading the labels…")),
            LabelState::Unreadable => {
                let text = "The label file cannot be read, so it is left as it is. Problems says why.";
                widgets::notice(ui, Level::Warning, text);
            }
            _ if entry.objects.is_empty() => {
                let advice = if entry.is_complete() {
                    "This image counts as background in training and scoring."
                } else if entry.is_unfinished() {
                    "Not trained on until you draw a box, or say that it is empty."
                } else if self.editor.proposals(app, &self.classes).is_empty() {
                    "Not labelled yet. Drag on the image to draw a box."
                } else {
                    "Dashed boxes are proposals. Click one to accept it, or right-click to reject it."
                };
                widgets::hint(ui, advice);
                let empty = ui.checkbox(&mut entry.is_empty(), ActionId::Empty.label());
                app.on_click(empty.on_hover_text("E"), ActionId::Empty);
            }
            _ => {
                if entry.is_unfinished() {
                    unfinished_ui(ui, app);
                }
                ui.spacing_mut().item_spacing.y = 0.0;
                let has_offer = matches!(self.editor.selection, Selection::Fresh { offer: Some(_), .. });
                let has_guesses = !has_offer && self.classes.is_auto && !self.runners_up().is_empty();
                let rows_below = if has_offer || has_guesses { 3.0 } else { 2.0 };
                let height = (ui.available_height() - rows_below * ROW_HEIGHT).max(ROW_HEIGHT);
                let list = ScrollArea::vertical().max_height(height).min_scrolled_height(0.0);
                list.show_rows(ui, ROW_HEIGHT, entry.objects.len(), |ui, rows| {
                    for position in rows {
                        self.object_row_ui(ui, app, position, &entry.objects[position]);
                    }
                });
                if self.editor.selection != Selection::Nothing {
                    if has_guesses {
                        self.runners_up_ui(ui, app);
                    }
                    ui.add_space(6.0);
                    ui.horizontal(|ui| self.flags_ui(ui, app));
                    self.offer_ui(ui, app);
                }
            }
        });
    }

    fn object_row_ui(&mut self, ui: &mut Ui, app: &AppContext, position: usize, object: &Object) {
        let classes = &app.dataset().classes;
        let name = overlays::class_name(classes, object.class);
        let points = placed(object).count();
        let size = object.rect.map(|_| size_text(object));
        let (track, points) =
            (object.track.map(|id| format!("#{id}")), (points > 0).then(|| widgets::counted(points, "point")));
        let details: Vec<_> = [track, points, size].into_iter().flatten().collect();
        let is_selected = self.editor.is_selected(position);
        let row = widgets::list_row(ui, &format!("Object {}: {name}", position + 1), ROW_HEIGHT, is_selected, |ui| {
            widgets::swatch(ui, theme::class_color(classes, object.class));
            widgets::name_with(ui, name, |ui| drop(ui.label(RichText::new(details.join(" · ")).small().weak())));
        });
        if row.contains_pointer() {
            self.editor.pointed_at.set(Some(position));
        }
        if row.clicked() {
            self.classes.set_hidden(object.class, false);
            match ui.input(|input| input.modifiers.shift || input.modifiers.command) {
                true => self.editor.selection.toggle(position),
                false => self.editor.select([position]),
            }
        }
        if let Some(rect) = object.bounds().filter(|_| row.double_clicked()) {
            app.send(Command::Reveal(self.editor.image, rect));
        }
    }

    fn offer_ui(&mut self, ui: &mut Ui, app: &AppContext) {
        let Selection::Fresh { offer: Some(class), .. } = self.editor.selection else { return };
        let Some(offered) = app.dataset().classes.get(class) else { return };
        ui.add_space(6.0);
        if ui.add(Button::new(format!("Relabel as {}", offered.name)).truncate()).clicked() {
            self.pick_class(app, class);
        }
    }

    fn flags_ui(&self, ui: &mut Ui, app: &AppContext) {
        for (action, flag) in FLAGS {
            let mut is_set = self.editor.all_selected_have(flag);
            app.on_click(ui.checkbox(&mut is_set, RichText::new(action.label()).size(12.0)), action);
        }
    }

    pub(super) fn context_menu_ui(&mut self, view: &CanvasView, app: &AppContext) {
        let Some(target) = self.gesture.menu_target.clone() else { return };
        let menu = Popup::context_menu(&view.response).show(|ui| {
            ui.set_min_width(170.0);
            ui.spacing_mut().item_spacing.y = 2.0;
            if let Target::Landmark { object, slot } = target {
                self.landmark_menu_ui(ui, app, object, slot);
                ui.separator();
            }
            self.shape_menu_ui(ui, app, &target);
            let rows = [
                ("Relabel…", "/", ActionId::FindClass),
                ("Duplicate", "Ctrl+D", ActionId::Duplicate),
                ("Delete", "Delete", ActionId::Delete),
            ];
            for (text, key, action) in rows {
                app.on_click(ui.add(Button::new(text).shortcut_text(key)), action);
            }
            ui.separator();
            self.flags_ui(ui, app);
            if super::player::clip_on_screen(app).is_some() {
                self.track_menu_ui(ui, app);
            }
        });
        self.gesture.menu_target.take_if(|_| menu.is_none());
    }

    /// Offers the ids of its class in the labelled frames on either side that this frame does not use.
    fn track_menu_ui(&mut self, ui: &mut Ui, app: &AppContext) {
        let Some(((_, object), (clip, place))) = self.editor.only_selected().zip(super::player::clip_on_screen(app))
        else {
            return;
        };
        let (images, own, class) = (&app.dataset().images, object.track, object.class);
        ui.menu_button("Track", |ui| {
            let objects = |frame: &Frame| Some(&images[frame.image].objects).filter(|objects| !objects.is_empty());
            let near = [
                clip.frames[..place].iter().rev().find_map(objects),
                clip.frames[place + 1..].iter().find_map(objects),
            ];
            let is_free = |id: &u32| self.editor.entry.objects.iter().all(|other| other.track != Some(*id));
            let alike = near.into_iter().flatten().flatten().filter(|other| other.class == class);
            let ids: BTreeSet<u32> = alike.filter_map(|other| other.track).filter(is_free).chain(own).collect();
            let mut chosen = own;
            for id in ids {
                ui.radio_value(&mut chosen, Some(id), format!("#{id}"));
            }
            ui.radio_value(&mut chosen, None, "None");
            if ui.button("A new one").clicked() {
                chosen = Some(app.dataset().unused_track());
            }
            if chosen != own {
                let objects = self.editor.with_selected(|object| object.track = chosen);
                app.edit(self.editor.replace(app, "Change track", objects));
            }
        });
    }

    fn landmark_menu_ui(&mut self, ui: &mut Ui, app: &AppContext, object: usize, slot: usize) {
        let mut objects = self.editor.entry.objects.clone();
        let Some(point) = objects.get_mut(object).and_then(|object| object.landmarks.get_mut(slot)) else { return };
        let mut is_hidden = point.visibility == Visibility::Hidden;
        let (toggled, removed) =
            (ui.checkbox(&mut is_hidden, "Point is hidden").clicked(), ui.button("Remove point").clicked());
        point.visibility = if is_hidden { Visibility::Hidden } else { Visibility::Visible };
        if removed {
            *point = Landmark::default();
            if objects[object].bounds().is_none() {
                objects.remove(object);
                self.editor.select([]);
            }
        }
        if toggled || removed {
            app.edit(self.editor.replace(app, if removed { "Remove landmark" } else { "Change visibility" }, objects));
        }
    }
}

fn unfinished_ui(ui: &mut Ui, app: &AppContext) {
    ui.horizontal(|ui| {
        let mark = RichText::new(widgets::icon_text(Icon::CircleDashed, "Unfinished")).color(theme::colors(ui).warning);
        let help = "It is not trained on, scored or exported until you have accepted or rejected its other proposals.";
        ui.label(mark).on_hover_text(help);
        widgets::from_right(ui, |ui| app.on_click(ui.button(ActionId::Finish.label()), ActionId::Finish));
    });
}

fn excluded_ui(ui: &mut Ui, app: &AppContext) {
    ui.horizontal(|ui| {
        let mark = RichText::new(widgets::icon_text(Icon::Ban, "Excluded")).color(theme::colors(ui).warning);
        ui.label(mark).on_hover_text("It keeps its labels, but is not trained on, scored or exported.");
        widgets::from_right(ui, |ui| app.on_click(ui.button("Include it"), ActionId::Exclude));
    });
}
