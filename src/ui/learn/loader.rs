//! Gets a lesson what it needs, in the background, and says so meanwhile.

use egui::Ui;

use super::lesson::{Lesson, LessonInfo, Start};
use super::materials::{Materials, WorkspaceVersion};
use super::movable::MovableObjects;
use crate::ui::{AppContext, Icon, widgets};
use crate::workspace::{Derived, Pool};
use crate::{Error, Result};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum LessonData {
    #[default]
    Sample,
    OpenDataset,
}

#[derive(Default)]
pub struct LessonLoader {
    /// Changed by [`Self::choose`].
    pub data: LessonData,
    street: Derived<(), MovableObjects>,
    sample: Derived<(), Materials>,
    open_dataset: Derived<(), Materials>,
    /// What `open_dataset` was made from.
    version: WorkspaceVersion,
}

impl LessonLoader {
    pub fn choose(&mut self, data: LessonData) {
        (self.data, self.open_dataset) = (data, Derived::default());
    }

    /// Drops what came from the open dataset if that has changed since. Returns whether lessons must start again.
    pub fn forget_stale(&mut self, app: &AppContext) -> bool {
        if self.data == LessonData::Sample {
            return false;
        }
        let version = WorkspaceVersion::of(app.workspace);
        let is_stale = std::mem::replace(&mut self.version, version) != self.version;
        if is_stale {
            self.open_dataset = Derived::default();
        }
        is_stale
    }

    /// Starts a lesson if all that it needs is ready, and otherwise shows why not.
    pub fn start_ui(&mut self, ui: &mut Ui, app: &AppContext, info: &LessonInfo) -> Option<Box<dyn Lesson>> {
        match self.start(ui.ctx(), app, info) {
            Some(Ok(lesson)) => return Some(lesson),
            Some(Err(error)) => {
                let way_out = if self.data == LessonData::Sample { "Try again" } else { "Use the sample" };
                widgets::empty_state(ui, Icon::ImageOff, "The lesson cannot start", &error.to_string(), |ui| {
                    if widgets::primary_button(ui, way_out).clicked() {
                        *self = Self::default();
                        ui.request_repaint();
                    }
                })
            }
            None => widgets::empty_state(ui, Icon::Images, "Getting the pictures ready…", "", |_| ()),
        }
        None
    }

    fn start(&mut self, ctx: &egui::Context, app: &AppContext, info: &LessonInfo) -> Option<Result<Box<dyn Lesson>>> {
        let jobs = app.workspace.jobs();
        let draw_street = || {
            let ctx = ctx.clone();
            move |_: &_| Ok(MovableObjects::street(&ctx))
        };
        let street = match self.street.follow(jobs, Pool::Study, (), draw_street).outcome()? {
            Ok(street) => MovableObjects::clone(&street),
            Err(error) => return Some(Err(error)),
        };
        // The sample's pictures are drawn even if this lesson needs none, so that the next starts at once.
        let materials = if self.data == LessonData::Sample || matches!(info.start, Start::Sample(_)) {
            self.sample.follow_sliced(jobs, Pool::Study, (), || Materials::of_sample(ctx, street.clone()))
        } else {
            self.open_dataset
                .follow(jobs, Pool::Study, (), || Materials::of_open_dataset(ctx, app.workspace, street.clone()))
        };
        Some(match info.start {
            Start::OnePicture(start) if self.data == LessonData::Sample => Ok(start(street)),
            Start::OnePicture(start) => materials.outcome()?.map(|materials| start(materials.movable.clone())),
            Start::AnyPictures(start) => {
                materials.outcome()?.and_then(|materials| start(&materials).ok_or_else(|| Error::invalid(NEEDS)))
            }
            Start::Sample(start) => materials.outcome()?.map(|materials| start(&materials)),
        })
    }
}

const NEEDS: &str =
    "It needs a model's predictions for these images. Load a model in the Inspect tab, or use the sample.";
