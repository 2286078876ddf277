//! The dialog for a class's landmarks: their names and order, the skeleton, and which are mirror images.

use egui::containers::menu::{MenuButton, MenuConfig};
use egui::{Button, ComboBox, Context, Grid, PopupCloseBehavior, ScrollArea, TextEdit, Ui};

use super::Dialog;
use crate::dataset::editing::templates;
use crate::dataset::{ClassIndex, Dataset, LandmarkTemplate};
use crate::ui::{AppContext, Icon, widgets};
use crate::workspace::Level;

pub struct TemplateEditor {
    class: ClassIndex,
    template: LandmarkTemplate,
    /// For each row, the slot whose points it takes over.
    origins: Vec<Option<usize>>,
    /// How many points the dataset has in each old slot.
    points: Vec<usize>,
}

impl TemplateEditor {
    pub fn new(dataset: &Dataset, class: ClassIndex) -> Self {
        let (mut template, points) =
            (dataset.classes[class].landmarks.clone(), templates::points_by_slot(dataset, class));
        template.names = (0..points.len()).map(|slot| template.name(slot)).collect();
        Self { class, template, origins: (0..points.len()).map(Some).collect(), points }
    }

    /// Points keep their names where the preset has any of them, and otherwise their places in the order.
    fn adopt(&mut self, preset: LandmarkTemplate) {
        let by_name: Vec<_> =
            preset.names.iter().map(|name| self.template.names.iter().position(|old| old == name)).collect();
        let shares_names = by_name.iter().any(Option::is_some);
        let rows = by_name.into_iter().enumerate().map(|(row, named)| if shares_names { named } else { Some(row) });
        self.origins = rows.map(|row| *self.origins.get(row?)?).collect();
        self.template = preset;
    }

    /// Keeps the rows in `order`, which lists their present positions.
    fn rearrange(&mut self, order: &[usize]) {
        let moved = |row: usize| order.iter().position(|&old| old == row);
        for pairs in [&mut self.template.edges, &mut self.template.mirror_pairs] {
            *pairs = pairs.iter().filter_map(|&(a, b)| moved(a).zip(moved(b))).collect();
        }
        self.template.names = order.iter().map(|&row| self.template.names[row].clone()).collect();
        self.origins = order.iter().map(|&row| self.origins[row]).collect();
    }

    fn rows_ui(&mut self, ui: &mut Ui) {
        let mut order: Vec<_> = (0..self.origins.len()).collect();
        for title in ["", "Name", "Joined to", "Mirror image of"] {
            ui.weak(title);
        }
        ui.end_row();
        for row in 0..self.origins.len() {
            ui.weak((row + 1).to_string());
            ui.add_sized([150.0, 22.0], TextEdit::singleline(&mut self.template.names[row]))
                .accessible_name(format!("Name of point {}", row + 1));
            self.edges_ui(ui, row);
            self.mirror_ui(ui, row);
            ui.horizontal(|ui| {
                ui.spacing_mut().item_spacing.x = 0.0;
                let mut pressed =
                    |icon, name: &str| widgets::icon_button(ui, icon, &format!("{name} point {}", row + 1)).clicked();
                if pressed(Icon::ChevronUp, "Move up") {
                    order.swap(row, row.saturating_sub(1));
                }
                if pressed(Icon::ChevronDown, "Move down") {
                    order.swap(row, (row + 1).min(self.origins.len() - 1));
                }
                if pressed(Icon::X, "Remove") {
                    order.remove(row);
                }
            });
            ui.end_row();
        }
        self.rearrange(&order);
    }

    fn edges_ui(&mut self, ui: &mut Ui, row: usize) {
        let LandmarkTemplate { names, edges, .. } = &mut self.template;
        let mut joined: Vec<_> = partners(edges, row).collect();
        joined.sort_unstable();
        let summary = joined.iter().map(|other| (other + 1).to_string()).collect::<Vec<_>>().join(", ");
        let button = Button::new(if summary.is_empty() { "None" } else { &summary }).min_size(egui::vec2(110.0, 0.0));
        let config = MenuConfig::new().close_behavior(PopupCloseBehavior::CloseOnClickOutside);
        MenuButton::from_button(button).config(config).ui(ui, |ui| {
            ScrollArea::vertical().max_height(320.0).show(ui, |ui| {
                for (other, name) in names.iter().enumerate().filter(|(other, _)| *other != row) {
                    let mut is_joined = joined.contains(&other);
                    if ui.checkbox(&mut is_joined, format!("{} {name}", other + 1)).changed() {
                        edges.retain(|&edge| edge != (row, other) && edge != (other, row));
                        edges.extend(is_joined.then_some((row, other)));
                    }
                }
            });
        });
    }

    fn mirror_ui(&mut self, ui: &mut Ui, row: usize) {
        let LandmarkTemplate { names, mirror_pairs, .. } = &mut self.template;
        let before = partners(mirror_pairs, row).next();
        let mut twin = before;
        let name = |twin: Option<usize>| twin.and_then(|twin| names.get(twin)).map_or("Itself", String::as_str);
        let choices = std::iter::once(None).chain((0..names.len()).filter(|&other| other != row).map(Some));
        widgets::drop_down(ui, ComboBox::from_id_salt(("mirror", row)).width(140.0), &mut twin, choices, name)
            .accessible_name(format!("Mirror image of point {}", row + 1));
        if twin != before {
            mirror_pairs.retain(|&(a, b)| ![a, b].iter().any(|&end| end == row || Some(end) == twin));
            mirror_pairs.extend(twin.map(|twin| (row.min(twin), row.max(twin))));
        }
    }
}

fn partners(pairs: &[(usize, usize)], row: usize) -> impl Iterator<Item = usize> {
    pairs.iter().filter(move |(a, b)| *a == row || *b == row).map(move |(a, b)| a + b - row)
}

impl Dialog for TemplateEditor {
    fn show(&mut self, ctx: &Context, app: &AppContext) -> bool {
        widgets::dialog(ctx, &format!("Landmarks of {}", app.dataset().classes[self.class].name), 560.0, |ui| {
            ui.horizontal(|ui| {
                if ui.button(widgets::icon_text(Icon::Plus, "Add a point")).accessible_name("Add a point").clicked() {
                    self.template.names.push(format!("point_{}", self.origins.len() + 1));
                    self.origins.push(None);
                }
                ui.weak("or start from");
                for (title, preset) in templates::presets() {
                    if ui.button(title).clicked() {
                        self.adopt(preset);
                    }
                }
            });
            if !self.origins.is_empty() {
                let height = ctx.content_rect().height() - 320.0;
                ScrollArea::vertical().max_height(height).min_scrolled_height(height).show(ui, |ui| {
                    Grid::new("points").min_col_width(16.0).spacing([8.0, 4.0]).show(ui, |ui| self.rows_ui(ui));
                });
            }
            widgets::hint(
                ui,
                "Points are placed in this order on every image. Reordering takes the points already placed along.",
            );
            let dropped = (0..self.points.len()).filter(|&slot| !self.origins.contains(&Some(slot)));
            let lost = dropped.map(|slot| self.points[slot]).sum();
            if lost > 0 {
                let points = widgets::counted(lost, "point");
                widgets::notice(ui, Level::Warning, format!("{points} already placed will be removed."));
            }
            let names: Vec<_> = self.template.names.iter().map(|name| name.trim().to_owned()).collect();
            let is_valid = names.iter().enumerate().all(|(row, name)| !name.is_empty() && !names[..row].contains(name));
            if !is_valid {
                widgets::notice(ui, Level::Error, "Every point needs a name of its own.");
            }
            if widgets::dialog_buttons(ui, "Apply", is_valid) {
                let template = LandmarkTemplate { names, ..self.template.clone() };
                app.edit(templates::set_template(app.dataset(), self.class, template, &self.origins));
            }
        })
    }
}
