//! The classes in the side panel.

use egui::color_picker::{Alpha, color_picker_color32};
use egui::containers::menu::{MenuConfig, SubMenuButton};
use egui::{Popup, PopupCloseBehavior, RichText, ScrollArea, Ui};

use super::class_dialogs::{RemoveClass, RenameClass};
use super::template_editor::TemplateEditor;
use super::{LabelTab, View};
use crate::dataset::ClassIndex;
use crate::dataset::editing::classes;
use crate::ui::theme::ROW_HEIGHT;
use crate::ui::{ActionId, AppContext, Command, Icon, theme, widgets};
use crate::workspace::WorkspaceCommand;

impl LabelTab {
    pub(super) fn class_list_ui(&mut self, ui: &mut Ui, app: &AppContext, height: f32) {
        let live = app.dataset().live_classes();
        let count = live.len();
        let controls = |ui: &mut Ui| {
            ui.spacing_mut().item_spacing.x = 0.0;
            app.on_click(widgets::icon_button(ui, Icon::Plus, ActionId::AddClasses.label()), ActionId::AddClasses);
            if count > 0 && widgets::icon_button(ui, Icon::Search, "Find a class (/)").clicked() {
                app.send(ActionId::FindClass);
            }
        };
        widgets::section_with(ui, "Classes", controls, |ui| {
            if count == 0 {
                widgets::hint(ui, "Draw a box and name it, or add all your classes at once with +.");
                return;
            }
            ui.spacing_mut().item_spacing.y = 0.0;
            let offers_auto = count > 1 && app.workspace.learning().is_on() && self.view == View::Image;
            if offers_auto {
                self.auto_row_ui(ui, app);
            }
            let height = (((height - 40.0) / ROW_HEIGHT).floor() - f32::from(offers_auto)).max(2.0) * ROW_HEIGHT;
            let mut area = ScrollArea::vertical().max_height(height).min_scrolled_height(0.0);
            if let Some(armed) = self.classes.armed().filter(|_| std::mem::take(&mut self.classes.is_newly_armed)) {
                let row = live.partition_point(|&class| class < armed);
                area = area.vertical_scroll_offset((row as f32 * ROW_HEIGHT - height / 2.0).max(0.0));
            }
            let digits = classes::by_digit(&app.dataset().classes);
            area.show_rows(ui, ROW_HEIGHT, count, |ui, rows| {
                for &class in &live[rows] {
                    let digit = digits.iter().position(|&other| other == Some(class));
                    ui.push_id(class, |ui| self.class_row_ui(ui, app, class, digit));
                }
            });
        });
    }

    fn class_row_ui(&mut self, ui: &mut Ui, app: &AppContext, class: ClassIndex, digit: Option<usize>) {
        let (table, is_hidden) = (&app.dataset().classes, self.classes.is_hidden(class));
        let name = &table[class].name;
        let is_armed = self.classes.armed() == Some(class) && !(self.classes.is_auto && self.view == View::Image);
        let row = widgets::list_row(ui, name, ROW_HEIGHT, is_armed, |ui| {
            let menu_id = ui.scope_id().with("menu");
            let is_active = ui.rect_contains_pointer(ui.max_rect()) || Popup::is_id_open(ui, menu_id);
            match digit {
                Some(digit) => widgets::key_cap(ui, &(digit + 1).to_string()),
                None => ui.add_space(17.0 + ui.spacing().item_spacing.x),
            }
            widgets::swatch(ui, theme::class_color(table, class));
            let text = if is_hidden { RichText::new(name).weak() } else { RichText::new(name) };
            widgets::name_with(ui, text, |ui| {
                ui.spacing_mut().item_spacing.x = 0.0;
                if is_active {
                    let more = widgets::icon_button(ui, Icon::Ellipsis, &format!("More for {name}"));
                    Popup::menu(&more).id(menu_id).show(|ui| self.class_menu_ui(ui, app, class));
                } else {
                    let objects = widgets::count(app.workspace.summary().objects_of(class));
                    ui.label(RichText::new(objects).size(12.0).weak());
                }
                let (icon, verb) = if is_hidden { (Icon::EyeOff, "Show") } else { (Icon::Eye, "Hide") };
                if (is_active || is_hidden) && widgets::icon_button(ui, icon, &format!("{verb} {name}")).clicked() {
                    self.classes.set_hidden(class, !is_hidden);
                }
            });
        });
        if row.clicked() {
            // The list is how one moves through the gallery, so there a click must not relabel.
            self.gallery.grid.deselect();
            self.pick_class(app, class);
            self.classes.is_newly_armed = false;
        }
        row.context_menu(|ui| self.class_menu_ui(ui, app, class));
    }

    fn class_menu_ui(&mut self, ui: &mut Ui, app: &AppContext, class: ClassIndex) {
        ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
        ui.spacing_mut().item_spacing = egui::vec2(6.0, 2.0);
        let dataset = app.dataset();
        if ui.button("Rename…").clicked() {
            self.open(RenameClass::new(dataset, class));
        }
        let stays_open = MenuConfig::new().close_behavior(PopupCloseBehavior::CloseOnClickOutside);
        SubMenuButton::new("Colour").config(stays_open).ui(ui, |ui| {
            let mut color = theme::class_color(&dataset.classes, class);
            ui.spacing_mut().slider_width = 220.0;
            if color_picker_color32(ui, &mut color, Alpha::Opaque) {
                let edit = classes::recolor(dataset, class, [color.r(), color.g(), color.b()]);
                app.send(WorkspaceCommand::RepeatedEdit(edit));
            }
        });
        ui.menu_button("Digit", |ui| {
            if let Some(digit) = (1..=9_u8).filter(|digit| ui.button(digit.to_string()).clicked()).min() {
                app.edit(classes::give_digit(dataset, class, digit));
            }
        });
        if ui.button("Landmarks…").clicked() {
            self.open(TemplateEditor::new(dataset, class));
        }
        if ui.button("List its images").clicked() {
            let images = classes::images_with(dataset, |other| other == class).collect();
            app.send(Command::ListOnly(dataset.classes[class].name.clone(), images));
        }
        ui.separator();
        if ui.add_enabled(dataset.live_classes().len() > 1, egui::Button::new("Merge into…")).clicked() {
            self.open(RemoveClass::merge(dataset, class));
        }
        if ui.button("Delete class…").clicked() {
            self.open(RemoveClass::delete(dataset, class));
        }
    }
}
