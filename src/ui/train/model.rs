//! What to do with the trained model: use it, save a copy, export it.

use std::path::PathBuf;
use std::sync::Arc;

use egui::{Context, Ui};

use crate::ui::widgets::{self, PathPicker, icon_text};
use crate::ui::{Action, ActionId, AppContext, Command, Icon, Tab};
use crate::workspace::training::{CopyFormat, write_copy};
use crate::workspace::{Job, Level, WorkspaceCommand};

/// Asks for a file, and writes the model to it.
#[derive(Default)]
pub struct Copier {
    format: CopyFormat,
    picker: PathPicker,
    writing: Option<Job<PathBuf>>,
}

impl Copier {
    pub fn actions(app: &AppContext) -> [Action<Self>; 2] {
        [
            (ActionId::SaveModel, Icon::Save, CopyFormat::Native, "safetensors"),
            (ActionId::ExportModel, Icon::Share, CopyFormat::Onnx, "onnx"),
        ]
        .map(|(id, icon, format, extension)| {
            let ask = move |copier: &mut Self, app: &AppContext| {
                copier.format = format;
                let name = app.dataset().root.file_name().unwrap_or("model".as_ref()).display();
                copier.picker.save(app, "Save the model as", &format!("{name}.{extension}"));
            };
            Action::of(id, ask).icon(icon).enabled(app.workspace.training().model().is_some())
        })
    }

    pub fn update(&mut self, ctx: &Context, app: &AppContext) {
        if let Some((path, model)) = self.picker.poll(ctx, app).zip(app.workspace.training().model()) {
            let (detector, format) = (model.detector.clone(), self.format);
            let write = move |_: &_| write_copy(&detector, &path, format).map(|()| path);
            self.writing = Some(app.jobs().spawn_writing("Saving the model", write));
        }
        if let Some(path) = app.finished(&mut self.writing) {
            app.messages().note(format!("Saved {}", path.display()));
        }
    }
}

pub fn footer_ui(ui: &mut Ui, app: &AppContext) {
    let training = app.workspace.training();
    let Some(model) = training.model() else { return };
    match &model.file {
        Ok(file) => {
            let file = file.strip_prefix(&app.dataset().root).unwrap_or(file);
            widgets::hint(ui, icon_text(Icon::Check, format!("Kept with the dataset, in {}", file.display())));
        }
        Err(_) => widgets::notice(ui, Level::Warning, "It could not be kept with the dataset: save a copy."),
    }
    ui.horizontal(|ui| {
        let is_shown = app.analysis().detector().is_some_and(|shown| Arc::ptr_eq(shown, &model.detector));
        if is_shown || training.is_running() {
            if ui.button(icon_text(Icon::ChartLine, "Evaluate")).accessible_name("Evaluate the model").clicked() {
                app.send(WorkspaceCommand::Resume);
                app.send(Command::OpenTab(Tab::Evaluate));
            }
        } else if widgets::primary_button(ui, "Use it").on_hover_text("In place of the model on show").clicked() {
            app.send(WorkspaceCommand::UseTrained(model.detector.clone(), true));
        }
        app.on_click(ui.button("Save as…"), ActionId::SaveModel);
        app.on_click(ui.button("Export ONNX…"), ActionId::ExportModel);
    });
}
