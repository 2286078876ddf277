//! Opening a video. Labels belong to images, so its frames are written to a folder beside it, after asking which.

use std::num::NonZero;
use std::path::{Path, PathBuf};

use egui::{Context, DragValue, Ui};

use super::AppContext;
use super::widgets::{self, counted, hint};
use crate::Error;
use crate::support::unused_path;
use crate::video::{self, Choice, Overview};
use crate::workspace::{Job, Level};

const TITLE: &str = "Open a video";
const WIDTH: f32 = 460.0;

#[derive(Default)]
pub struct VideoOpening(Option<Step>);

enum Step {
    Looking(Job<Step>),
    Asking(Offer),
    Refusing(Error),
    Extracting(Job<Step>),
    /// A folder to open, and what to tell the user.
    Done(PathBuf, Option<Error>),
}

struct Offer {
    video: PathBuf,
    overview: Overview,
    /// A folder that does not exist yet.
    target: PathBuf,
    /// The folder that its frames may have been written to before.
    earlier: Option<PathBuf>,
    /// The folder of the image on screen and the path of its dataset, and whether the frames are to join it.
    open: Option<(PathBuf, PathBuf)>,
    joins: bool,
    is_distinct: bool,
    every: u32,
}

impl VideoOpening {
    pub fn start(&mut self, app: &AppContext, video: &Path) {
        if matches!(self.0, Some(Step::Extracting(_))) {
            return app.messages().info("Another video is still being read. Wait for it, or cancel it.");
        }
        let video = std::path::absolute(video).unwrap_or_else(|_| video.to_owned());
        let files = app.workspace.files().filter(|files| files.path != app.workspace.samples_folder());
        let folder = app.workspace.current().map(|image| app.dataset().image_path(image).with_file_name(""));
        let open =
            folder.filter(|folder| folder.starts_with(&app.dataset().root)).zip(files.map(|files| files.path.clone()));
        self.0 = Some(Step::Looking(app.jobs().spawn_unlisted("Opening", move |progress| {
            if video.is_dir() {
                return Ok(Step::Done(video, None));
            }
            let overview = match video::overview(&video, progress) {
                Ok(overview) => overview,
                Err(error) => return Ok(Step::Refusing(error)),
            };
            let (folder, name) = (video.with_file_name(""), video.file_stem().unwrap_or_default().to_string_lossy());
            let (target, earlier) =
                (unused_path(&folder, &name, ""), Some(folder.join(&*name)).filter(|old| old.is_dir()));
            Ok(Step::Asking(Offer {
                video,
                overview,
                target,
                earlier,
                open,
                joins: false,
                is_distinct: true,
                every: 5,
            }))
        })));
    }

    /// Returns the dataset to open, once there is one.
    pub fn ui(&mut self, ctx: &Context, app: &AppContext) -> Option<PathBuf> {
        if let Some(Step::Looking(job) | Step::Extracting(job)) = &self.0 {
            self.0 = app.messages().or_report(job.poll()?);
        }
        self.0 = match self.0.take()? {
            Step::Asking(offer) => offer.ask(ctx, app),
            Step::Refusing(error) => refusal_ui(ctx, &error).then_some(Step::Refusing(error)),
            Step::Done(path, damage) => {
                if let Some(damage) = damage {
                    app.messages().warn(damage);
                }
                return Some(path);
            }
            working => Some(working),
        };
        None
    }
}

/// It may say what to install, which must stay long enough to be copied. Returns whether it stays open.
fn refusal_ui(ctx: &Context, error: &Error) -> bool {
    widgets::dialog(ctx, TITLE, WIDTH, |ui| {
        widgets::notice(ui, Level::Warning, "This video cannot be opened.");
        ui.add(egui::Label::new(format!("{error}.")).selectable(true));
        if widgets::button_row(ui, |ui| ui.button("OK").clicked()) {
            ui.close();
        }
    })
}

impl Offer {
    fn ask(mut self, ctx: &Context, app: &AppContext) -> Option<Step> {
        let mut next = None;
        let is_open = widgets::dialog(ctx, TITLE, WIDTH, |ui| {
            let Overview { size, seconds } = self.overview;
            let length = seconds.map(|seconds| format!(", {}", counted(seconds.ceil() as usize, "second")));
            ui.label(format!("{}: {}×{}{}", name(&self.video), size.width, size.height, length.unwrap_or_default()));
            ui.add_space(6.0);
            widgets::section(ui, "Frames to keep", |ui| self.choice_ui(ui));
            widgets::section(ui, "Folder", |ui| {
                let new = format!("A new one, “{}”, beside the video", name(&self.target));
                if let Some((folder, _)) = &self.open {
                    ui.radio_value(&mut self.joins, false, new);
                    ui.radio_value(&mut self.joins, true, format!("“{}”, in the open dataset", name(folder)));
                } else {
                    ui.label(new);
                }
                if let Some(earlier) = &self.earlier
                    && ui
                        .link(format!("Open “{}” instead, which may hold your earlier labels", name(earlier)))
                        .clicked()
                {
                    next = Some(Step::Done(earlier.clone(), None));
                }
            });
            if widgets::dialog_buttons(ui, "Get frames", true) {
                next = Some(self.extract(app));
            }
        });
        next.or(is_open.then_some(Step::Asking(self)))
    }

    fn choice_ui(&mut self, ui: &mut Ui) {
        ui.radio_value(&mut self.is_distinct, true, "Those that differ");
        if ui.radio(!self.is_distinct && self.every == 1, "All").clicked() {
            (self.is_distinct, self.every) = (false, 1);
        }
        ui.horizontal(|ui| {
            let mut every = if self.every == 1 { 5 } else { self.every };
            let is_picked = ui.radio(!self.is_distinct && self.every > 1, "One in").clicked();
            let number =
                ui.name_inputs("Frames for each one kept", |ui| ui.add(DragValue::new(&mut every).range(2..=100_000)));
            if is_picked || number.changed() {
                (self.is_distinct, self.every) = (false, every);
            }
        });
        hint(ui, "Frames that differ are best for training a detector. Tracking is surest with all of them.");
    }

    fn extract(&self, app: &AppContext) -> Step {
        let choice = NonZero::new(self.every).filter(|_| !self.is_distinct).map_or(Choice::Distinct, Choice::Every);
        let (folder, dataset) =
            self.open.clone().filter(|_| self.joins).unwrap_or((self.target.clone(), self.target.clone()));
        let video = self.video.clone();
        Step::Extracting(app.jobs().spawn_writing(format!("Reading {}", name(&video)), move |progress| {
            Ok(Step::Done(dataset, video::extract(&video, &folder, choice, progress)?.damage))
        }))
    }
}

fn name(path: &Path) -> String {
    path.file_name().unwrap_or_default().display().to_string()
}
