//! Which images and classes an export takes.

use std::collections::BTreeSet;

use egui::containers::menu::{MenuButton, MenuConfig};
use egui::{ComboBox, PopupCloseBehavior, ScrollArea, Ui};

use crate::dataset::query::{Filter, Status, subset};
use crate::dataset::{ClassIndex, Dataset};
use crate::ui::AppContext;
use crate::ui::widgets::{self, count, property};

#[derive(Clone, PartialEq)]
pub struct ExportPart {
    images: Images,
    left_out: BTreeSet<ClassIndex>,
}

#[derive(Clone, Copy, PartialEq)]
enum Images {
    All,
    Listed,
    Reviewed,
}

impl ExportPart {
    /// What is listed, unless the copy `is_rescue` of edits that could not be saved.
    pub fn new(app: &AppContext, is_rescue: bool) -> Self {
        Self {
            images: if is_filtered(app) && !is_rescue { Images::Listed } else { Images::All },
            left_out: BTreeSet::new(),
        }
    }

    pub fn of(&self, app: &AppContext) -> Dataset {
        let all = 0..app.dataset().images.len();
        let images = if self.images == Images::Listed { app.listed.to_vec() } else { all.collect() };
        let status = (self.images == Images::Reviewed).then_some(Status::Reviewed);
        subset(app.dataset(), images, &Filter { status, ..Filter::default() }, |class| !self.left_out.contains(&class))
    }

    /// Shows only the rows that offer a choice.
    pub fn ui(&mut self, ui: &mut Ui, app: &AppContext) {
        let (reviewed, live) = (app.workspace.summary().reviewed, app.dataset().live_classes());
        if is_filtered(app) || reviewed > 0 {
            let choices = [
                Some(Images::All),
                is_filtered(app).then_some(Images::Listed),
                (reviewed > 0).then_some(Images::Reviewed),
            ];
            let name = |images| match images {
                Images::All => "All".to_owned(),
                Images::Listed => format!("The {} listed", count(app.listed.len())),
                Images::Reviewed => format!("The {} reviewed", count(reviewed)),
            };
            let combo = ComboBox::from_id_salt("export images").width(160.0);
            property(ui, "Images", |ui| {
                widgets::drop_down(ui, combo, &mut self.images, choices.into_iter().flatten(), name)
            });
        }
        if live.len() > 1 {
            let taken = live.len() - self.left_out.len();
            let text = if taken == live.len() {
                "All classes".to_owned()
            } else {
                format!("{} of {}", count(taken), count(live.len()))
            };
            let menu =
                MenuButton::new(text).config(MenuConfig::new().close_behavior(PopupCloseBehavior::CloseOnClickOutside));
            property(ui, "Classes", |ui| menu.ui(ui, |ui| self.classes_ui(ui, app, &live)));
        }
    }

    fn classes_ui(&mut self, ui: &mut Ui, app: &AppContext, live: &[ClassIndex]) {
        if ui.checkbox(&mut self.left_out.is_empty(), "Every class").clicked() {
            self.left_out = if self.left_out.is_empty() { live.iter().copied().collect() } else { BTreeSet::new() };
        }
        ui.separator();
        ScrollArea::vertical().max_height(240.0).show_rows(ui, ui.spacing().interact_size.y, live.len(), |ui, rows| {
            for &class in &live[rows] {
                if ui.checkbox(&mut !self.left_out.contains(&class), &app.dataset().classes[class].name).clicked() {
                    self.left_out = &self.left_out ^ &[class].into();
                }
            }
        });
    }
}

fn is_filtered(app: &AppContext) -> bool {
    app.listed.len() < app.workspace.summary().images + app.workspace.summary().excluded
}
