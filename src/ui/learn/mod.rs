//! The Learn tab.

use egui::Ui;

use super::canvas::{Canvas, PrimaryDrag};
use super::part::{AppContext, Part, TabUi};
use super::{overlays, widgets};

#[derive(Default)]
pub struct LearnTab {}

impl Part for LearnTab {}

impl TabUi for LearnTab {
    fn ui(&mut self, ui: &mut Ui, app: &AppContext, canvas: &mut Canvas) {
        widgets::side_panel("learn", 320.0)
            .show(ui, |ui| widgets::section(ui, "Learn", |ui| ui.take_available_space()));
        canvas.show(ui, app, PrimaryDrag::Pans, |view, image| {
            overlays::labels(view, &app.dataset().classes, &app.dataset().images[image].objects, true);
        });
    }
}

impl LearnTab {
    /// Lessons count from 1.
    pub fn open_lesson(&mut self, _number: usize) {}
}
