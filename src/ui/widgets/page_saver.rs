//! Handing the user a page that has been made in memory.

use std::path::PathBuf;

use egui::Context;

use super::PathPicker;
use crate::support::write_atomically;
use crate::ui::AppContext;
use crate::workspace::Job;

/// Call [`save`](Self::save) once, and [`update`](Self::update) every frame.
#[derive(Default)]
pub struct PageSaver {
    html: String,
    picker: PathPicker,
    writing: Option<Job<PathBuf>>,
}

impl PageSaver {
    /// Asks where to write the page, suggesting `name`.
    pub fn save(&mut self, app: &AppContext, name: &str, html: String) {
        self.html = html;
        self.picker.save(app, "Save the page as", name);
    }

    pub fn update(&mut self, ctx: &Context, app: &AppContext) {
        if let Some(path) = self.picker.poll(ctx, app) {
            let html = std::mem::take(&mut self.html);
            let write = move |_: &_| write_atomically(&path, html.as_bytes()).map(|()| path);
            self.writing = Some(app.jobs().spawn_writing("Saving the page", write));
        }
        if let Some(path) = app.finished(&mut self.writing) {
            app.messages().note(format!("Saved {}. It needs no other file.", path.display()));
        }
    }
}
