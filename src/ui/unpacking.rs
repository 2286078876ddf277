//! Opening a zip file. Edits need a place to be saved in, so it is unpacked beside itself, after asking.

use std::path::{Path, PathBuf};

use egui::Context;

use super::AppContext;
use super::widgets::{button_row, dialog, hint, primary_button};
use crate::formats::{OpenOptions, archive};
use crate::support::unused_path;
use crate::workspace::Job;

#[derive(Default)]
pub struct Unpacking {
    options: OpenOptions,
    step: Option<Step>,
}

enum Step {
    Working(Job<Step>),
    Asking(Offer),
    /// A folder to open.
    Done(PathBuf),
}

struct Offer {
    zip: PathBuf,
    /// A folder that does not exist yet.
    target: PathBuf,
    /// The folder that the zip file may have been unpacked into before.
    earlier: Option<PathBuf>,
}

impl Unpacking {
    pub fn start(&mut self, app: &AppContext, zip: &Path, options: OpenOptions) {
        let zip = std::path::absolute(zip).unwrap_or_else(|_| zip.to_owned());
        let job = app.jobs().spawn_unlisted("Opening", move |_| {
            if !zip.is_file() {
                return Ok(Step::Done(zip));
            }
            let (folder, name) = (zip.with_file_name(""), archive::folder_name(&zip));
            let earlier = Some(folder.join(&name)).filter(|earlier| earlier.is_dir());
            Ok(Step::Asking(Offer { zip, target: unused_path(&folder, &name, ""), earlier }))
        });
        *self = Self { options, step: Some(Step::Working(job)) };
    }

    /// Returns the folder to open, once there is one.
    pub fn ui(&mut self, ctx: &Context, app: &AppContext) -> Option<(PathBuf, OpenOptions)> {
        if let Some(Step::Working(job)) = &self.step {
            self.step = app.messages().or_report(job.poll()?);
        }
        self.step = match self.step.take()? {
            Step::Asking(offer) => offer.ask(ctx, app),
            other => Some(other),
        };
        match self.step.take_if(|step| matches!(step, Step::Done(_)))? {
            Step::Done(folder) => Some((folder, self.options.clone())),
            _ => None,
        }
    }
}

impl Offer {
    fn ask(self, ctx: &Context, app: &AppContext) -> Option<Step> {
        let name = |path: &Path| path.file_name().unwrap_or_default().display().to_string();
        let mut next = None;
        let is_open = dialog(ctx, "Open a zip file", 460.0, |ui| {
            ui.label(format!("Edits cannot be saved in {}. Unpack it into this new folder?", name(&self.zip)));
            hint(ui, self.target.display().to_string());
            if let Some(earlier) = &self.earlier {
                ui.label(format!("The existing folder “{}” may hold your earlier edits.", name(earlier)));
            }
            button_row(ui, |ui| {
                if primary_button(ui, "Unpack and open").clicked() {
                    let (zip, target) = (self.zip.clone(), self.target.clone());
                    next = Some(Step::Working(app.jobs().spawn_writing("Unpacking", move |progress| {
                        archive::unpack(&zip, &target, progress).map(|()| Step::Done(target))
                    })));
                }
                if self.earlier.is_some() && ui.button("Open the existing folder").clicked() {
                    next = self.earlier.clone().map(Step::Done);
                }
                if ui.button("Cancel").clicked() {
                    ui.close();
                }
            });
        });
        next.or(is_open.then_some(Step::Asking(self)))
    }
}
