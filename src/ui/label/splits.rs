//! The dialog that assigns images to train, val and test.

use egui::Context;

use super::Dialog;
use crate::dataset::editing::images::{self, SPLITS};
use crate::ui::AppContext;
use crate::ui::widgets::{self, count, counted};

pub struct SplitDialog {
    /// One split for all, instead of dealing.
    only: Option<&'static str>,
    val_percent: usize,
    test_percent: usize,
    keeps_assigned: bool,
}

impl Default for SplitDialog {
    fn default() -> Self {
        Self { only: None, val_percent: 20, test_percent: 10, keeps_assigned: true }
    }
}

impl Dialog for SplitDialog {
    fn show(&mut self, ctx: &Context, app: &AppContext) -> bool {
        let dataset = app.dataset();
        widgets::dialog(ctx, "Assign splits", 420.0, |ui| {
            let listed = counted(app.listed.len(), "image");
            widgets::hint(ui, format!("This is for the {listed} in the list. Filter the list to assign only some."));
            let [train, val, test] = SPLITS.map(Some);
            let choices = [(None, "Deal out"), (train, "All to train"), (val, "All to val"), (test, "All to test")];
            widgets::segmented(ui, &mut self.only, &choices);
            ui.add_enabled_ui(self.only.is_none(), |ui| {
                widgets::slider(ui, "val, in %", &mut self.val_percent, 0..=50);
                widgets::slider(ui, "test, in %", &mut self.test_percent, 0..=50);
            });
            ui.checkbox(&mut self.keeps_assigned, "Leave images that have a split where they are");
            let is_free = |image: &usize| !self.keeps_assigned || dataset.images[*image].split.is_none();
            let free: Vec<_> = app.listed.iter().copied().filter(is_free).collect();
            let [train, val, test] = images::split_sizes(free.len(), self.val_percent, self.test_percent).map(count);
            ui.strong(match self.only {
                Some(split) => format!("{} to {split}", counted(free.len(), "image")),
                None => format!("{train} to train, {val} to val, {test} to test"),
            });
            if widgets::dialog_buttons(ui, "Assign", !free.is_empty()) {
                app.edit(match self.only {
                    Some(split) => images::set_split(dataset, &free, split),
                    None => images::deal_splits(dataset, &free, self.val_percent, self.test_percent),
                });
            }
        })
    }
}
