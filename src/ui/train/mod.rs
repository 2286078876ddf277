//! The Train tab.

use egui::Ui;

use super::canvas::{Canvas, PrimaryDrag};
use super::part::{AppContext, Part, TabUi};
use super::{overlays, widgets};

#[derive(Default)]
pub struct TrainTab {}

impl Part for TrainTab {}

impl TabUi for TrainTab {
    fn ui(&mut self, ui: &mut Ui, app: &AppContext, canvas: &mut Canvas) {
        widgets::side_panel("train", 320.0)
            .show(ui, |ui| widgets::section(ui, "Train", |ui| ui.take_available_space()));
        canvas.show(ui, app, PrimaryDrag::Pans, |view, image| {
            overlays::labels(view, &app.dataset().classes, &app.dataset().images[image].objects, true);
        });
    }
}
