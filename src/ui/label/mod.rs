//! The Label tab.

use egui::Ui;

use super::canvas::{Canvas, PrimaryDrag};
use super::part::{AppContext, Part, TabUi};
use super::{overlays, widgets};

#[derive(Default)]
pub struct LabelTab {}

impl Part for LabelTab {}

impl TabUi for LabelTab {
    fn ui(&mut self, ui: &mut Ui, app: &AppContext, canvas: &mut Canvas) {
        widgets::side_panel("label", 320.0)
            .show(ui, |ui| widgets::section(ui, "Label", |ui| ui.take_available_space()));
        canvas.show(ui, app, PrimaryDrag::Pans, |view, image| {
            overlays::labels(view, &app.dataset().classes, &app.dataset().images[image].objects, true);
        });
    }
}
