//! The Evaluate tab.

use egui::Ui;

use super::canvas::{Canvas, PrimaryDrag};
use super::part::{AppContext, Part, TabUi};
use super::{overlays, widgets};

#[derive(Default)]
pub struct EvaluateTab {}

impl Part for EvaluateTab {}

impl TabUi for EvaluateTab {
    fn ui(&mut self, ui: &mut Ui, app: &AppContext, canvas: &mut Canvas) {
        widgets::side_panel("evaluate", 320.0)
            .show(ui, |ui| widgets::section(ui, "Evaluate", |ui| ui.take_available_space()));
        canvas.show(ui, app, PrimaryDrag::Pans, |view, image| {
            overlays::labels(view, &app.dataset().classes, &app.dataset().images[image].objects, true);
        });
    }
}
