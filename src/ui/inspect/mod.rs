//! The Inspect tab.

use egui::Ui;

use super::canvas::{Canvas, PrimaryDrag};
use super::part::{AppContext, Part, TabUi};
use super::{overlays, widgets};

#[derive(Default)]
pub struct InspectTab {}

impl Part for InspectTab {}

impl TabUi for InspectTab {
    fn ui(&mut self, ui: &mut Ui, app: &AppContext, canvas: &mut Canvas) {
        widgets::side_panel("inspect", 320.0)
            .show(ui, |ui| widgets::section(ui, "Inspect", |ui| ui.take_available_space()));
        canvas.show(ui, app, PrimaryDrag::Pans, |view, image| {
            overlays::labels(view, &app.dataset().classes, &app.dataset().images[image].objects, true);
        });
    }
}

impl InspectTab {
    /// Loads what `--model` or a dropped file names.
    pub fn load_model(&mut self, _model: &str, _app: &AppContext) {}

    /// Loads what `--predictions` names.
    pub fn load_predictions(&mut self, _path: &std::path::Path, _app: &AppContext) {}
}
