//! What restoring the original labels would take away.

use std::time::Duration;

use egui::Ui;

use crate::formats::EditsSoFar;
use crate::ui::widgets::{counted, hint, notice};
use crate::workspace::Level;

/// `edits` is `None` until they have been counted.
pub fn consequences_ui(ui: &mut Ui, edits: Option<&EditsSoFar>) {
    let Some(edits) = edits else { return drop(hint(ui, "Counting the edits, once they are saved…")) };
    if edits.files + edits.removed == 0 {
        return drop(ui.label("lookonce has not changed any label file of this dataset."));
    }
    let age = edits.since.and_then(|since| since.elapsed().ok()).map(|age| format!(", {} ago", rounded(age)));
    ui.label(format!(
        "This takes back all labelling since the first edit in lookonce{}. Undo cannot bring it back.",
        age.unwrap_or_default()
    ));
    if let [images @ (1..), objects] = edits.in_new_files {
        let (images, objects) = (counted(images, "image"), counted(objects, "object"));
        notice(ui, Level::Warning, format!("Lost: all the labels of {images}, with {objects}."));
    }
    if let [images @ (1..), objects] = edits.in_changed_files {
        let (images, objects) = (counted(images, "image"), counted(objects, "object"));
        notice(ui, Level::Warning, format!("Lost: every change to the files that now label {images}, with {objects}."));
    }
    if edits.removed > 0 {
        notice(ui, Level::Info, format!("Put back: {} that you have removed.", counted(edits.removed, "file")));
    }
    hint(ui, "The present label files are kept in .lookonce/set-aside.");
}

fn rounded(age: Duration) -> String {
    let units = [("day", 86_400), ("hour", 3_600), ("minute", 60)];
    let (unit, seconds) = units.into_iter().find(|(_, seconds)| age.as_secs() >= *seconds).unwrap_or(("second", 1));
    counted((age.as_secs() / seconds) as usize, unit)
}
