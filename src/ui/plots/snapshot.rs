//! Saving a lesson's stage as a series of PNG files, for slides.

use std::path::PathBuf;
use std::sync::mpsc::Receiver;

use egui::{ColorImage, Context, Rect};

use super::picture;
use crate::platform::files;
use crate::ui::AppContext;
use crate::ui::widgets::{PathPicker, Pick};
use crate::workspace::Job;

#[derive(Default)]
pub struct Snapshot {
    picker: PathPicker,
    /// Asked for once and then kept, so that a series of slides costs a key each.
    folder: Option<PathBuf>,
    /// Frames still to be drawn before the picture is taken, so that no menu or dialog is in it.
    countdown: Option<u8>,
    taking: Option<Receiver<ColorImage>>,
    writing: Option<Job<PathBuf>>,
    /// Told in the status line: a message over the stage would be in the next picture.
    pub last_saved: Option<PathBuf>,
}

impl Snapshot {
    pub fn take(&mut self, app: &AppContext) {
        if self.folder.is_some() { self.countdown = Some(2) } else { self.take_elsewhere(app) }
    }

    pub fn take_elsewhere(&mut self, app: &AppContext) {
        self.picker.open(app, "Folder for the lessons' pictures", Pick::Folder);
    }

    /// `stage` is the part of the window to save, and `name` the start of the file's name.
    pub fn update(&mut self, ctx: &Context, app: &AppContext, stage: Rect, name: String) {
        if let Some(folder) = self.picker.poll(ctx, app) {
            self.folder = Some(folder);
            self.take(app);
        }
        if let Some(frames) = self.countdown {
            self.countdown = frames.checked_sub(1);
            if frames == 0 {
                self.taking = Some(picture::take(ctx, app, stage));
            }
            ctx.request_repaint();
        }
        if let Some(picture) = self.taking.as_ref().and_then(|picture| picture.try_recv().ok())
            && let Some(folder) = self.folder.clone()
        {
            // The first number that is free, so that no slide is overwritten.
            let mut paths = (1..).map(move |number| folder.join(format!("{name}-{number}.png")));
            let free = move || paths.find(|path| !files::exists(path)).unwrap_or_default();
            self.writing = Some(picture::save(app, picture, free));
        }
        match Job::take_finished(&mut self.writing) {
            Some(Ok(path)) => self.last_saved = Some(path),
            Some(Err(error)) => {
                self.folder = None;
                app.workspace.messages().error(error.to_string());
            }
            None => {}
        }
    }
}
