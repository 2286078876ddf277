//! Asks what to do with labels that state another size than their photo has.

use egui::Ui;

use crate::dataset::editing::images;
use crate::ui::{AppContext, widgets};
use crate::workspace::Level;

pub fn ui(ui: &mut Ui, app: &AppContext) {
    let Some((image, entry)) = app.workspace.current().zip(app.workspace.current_entry()) else { return };
    let Some((stated, size)) = entry.size.zip(app.workspace.photo_size(image)) else { return };
    if stated == size || entry.objects.is_empty() {
        return;
    }
    let text = format!(
        "The photo is {}×{}, but its labels say {}×{}. Are they in the right place?",
        size.width, size.height, stated.width, stated.height
    );
    widgets::notice(ui, Level::Warning, text);
    ui.horizontal(|ui| {
        let has_only_boxes = entry.objects.iter().all(|object| object.shape.is_box());
        let scale = ui.add_enabled(has_only_boxes, egui::Button::new("No, scale them"));
        let scales = scale.on_disabled_hover_text("Polygons and masks cannot be scaled here").clicked();
        if ui.button("Yes, keep them").clicked() || scales {
            app.edit(images::set_size(app.dataset(), image, size, scales));
        }
    });
    ui.add_space(8.0);
}
