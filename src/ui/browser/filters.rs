//! The controls that narrow the image list.

use egui::{Align, Key, Layout, Modifiers, Popup, ScrollArea, Ui};

use super::Browser;
use crate::dataset::query::{Filter, Status};
use crate::ui::{AppContext, Command, Icon, overlays, theme, widgets};

impl Browser {
    pub(super) fn filters_ui(&mut self, ui: &mut Ui, app: &AppContext) {
        let before = self.filter.clone();
        let row = egui::vec2(ui.available_width(), theme::ROW_HEIGHT);
        ui.allocate_ui_with_layout(row, Layout::right_to_left(Align::Center), |ui| {
            let is_narrowed = Filter { name: String::new(), ..before.clone() } != Filter::default();
            let button = widgets::icon_toggle(ui, Icon::ListFilter, "Filter the images", is_narrowed);
            Popup::menu(&button).show(|ui| menu_ui(ui, app, &mut self.filter));
            let field = widgets::search_field(ui, &mut self.filter.name, "Find an image");
            if field.lost_focus() && ui.input_mut(|input| input.consume_key(Modifiers::NONE, Key::Enter)) {
                self.open_match(app);
            }
        });
        let filter = &mut self.filter;
        filter.status.take_if(|status| removable_ui(ui, status.name()));
        filter.split.take_if(|split| removable_ui(ui, &format!("Split: {split}")));
        filter.class.take_if(|class| removable_ui(ui, overlays::class_name(&app.dataset().classes, *class)));
        if self.picked.take_if(|(title, _)| removable_ui(ui, title)).is_some() || self.filter != before {
            self.listed_for = None;
            self.followed = None;
        }
    }

    /// Goes to the image of just the name that was typed, or else to the first that has it in its path.
    fn open_match(&mut self, app: &AppContext) {
        self.refresh(app.workspace);
        let is_exact = |image: &&usize| {
            let path = &app.dataset().images[**image].path;
            [path.file_name(), path.file_stem()]
                .into_iter()
                .flatten()
                .any(|name| name.eq_ignore_ascii_case(self.filter.name.trim()))
        };
        if let Some(&image) =
            self.listed.iter().find(is_exact).or(self.listed.first()).filter(|_| !self.filter.name.is_empty())
        {
            app.send(Command::Show(image));
        }
    }
}

fn menu_ui(ui: &mut Ui, app: &AppContext, filter: &mut Filter) {
    ui.spacing_mut().item_spacing.y = 2.0;
    for status in Status::ALL {
        choice_ui(ui, &mut filter.status, status, status.name());
    }
    let splits = &app.workspace.summary().images_by_split;
    if !splits.is_empty() {
        ui.separator();
    }
    for split in splits.keys() {
        choice_ui(ui, &mut filter.split, split.clone(), &format!("Split: {split}"));
    }
    let (classes, live) = (&app.dataset().classes, app.dataset().live_classes());
    if !live.is_empty() {
        ui.separator();
        ui.menu_button("With class", |ui| {
            let height = ui.spacing().interact_size.y;
            ScrollArea::vertical().max_height(360.0).show_rows(ui, height, live.len(), |ui, rows| {
                for &class in &live[rows] {
                    choice_ui(ui, &mut filter.class, class, &classes[class].name);
                }
            });
        });
    }
}

fn choice_ui<T: PartialEq>(ui: &mut Ui, chosen: &mut Option<T>, value: T, name: &str) {
    let is_chosen = chosen.as_ref() == Some(&value);
    if ui.selectable_label(is_chosen, name).clicked() {
        *chosen = (!is_chosen).then_some(value);
    }
}

/// A filter in force. Returns whether the user removed it.
fn removable_ui(ui: &mut Ui, name: &str) -> bool {
    let content = |ui: &mut Ui| {
        ui.label(Icon::X.unicode().to_string());
        ui.strong(name);
    };
    widgets::list_row(ui, &format!("Remove the filter {name}"), 22.0, true, content).clicked()
}
