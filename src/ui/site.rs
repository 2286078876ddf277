//! What stands in for opening datasets in a browser: the sample scenes, the visitor's own photos, and the address.

use std::path::PathBuf;

use egui::{Context, Key, Ui};

use super::widgets;
use super::{Action, ActionId, AppContext, Command, Icon, Menu, Part, Tab, theme};
use crate::dataset::Dataset;
use crate::detect::model::ModelSource;
use crate::platform::{files, page};
use crate::workspace::analysis::LoadRequest;
use crate::workspace::{Derived, Pool, WorkspaceCommand};
use crate::{Result, scenes};

const ABOUT_PHOTOS: &str = "Your photos stay on this device, until you close the page. \
                            The built-in model has seen only drawn streets, so expect mistakes.";

#[derive(Default)]
pub struct Site {
    samples: Derived<(), Dataset>,
    linked_lesson: Option<Option<usize>>,
}

impl Site {
    /// Keeps the address fit to be passed on. Lessons count from 1.
    pub(super) fn link(&mut self, lesson: Option<usize>) {
        if self.linked_lesson.replace(lesson) != Some(lesson) {
            page::link_lesson(lesson);
        }
    }

    fn draw_samples(&mut self, app: &AppContext) {
        self.samples.start_sliced(app.jobs(), Pool::Study, (), || {
            let folder = app.workspace.samples_folder();
            async move |progress: &_| scenes::showcase_in_slices(&folder, progress).await
        });
    }

    /// What the window shows until the sample scenes are there.
    pub(super) fn waiting_ui(&self, ui: &mut Ui) {
        let fraction = self.samples.progress().and_then(|progress| progress.fraction()).unwrap_or(0.0);
        widgets::empty_state(ui, Icon::Images, "Drawing the sample scenes…", "", |ui| {
            widgets::meter(ui, 200.0, fraction as f32, theme::colors(ui).accent);
        });
        ui.request_repaint_after_secs(0.2);
    }

    fn add_photos(&self, app: &AppContext) {
        let stored = page::take_photos().into_iter().map(|(name, jpeg)| store(app.dataset(), &name, &jpeg?));
        let paths = Vec::from_iter(stored.filter_map(|path| app.messages().or_report(path)));
        if !paths.is_empty() {
            app.send(WorkspaceCommand::AddPhotos(paths));
            app.send(Command::OpenTab(Tab::Inspect));
            app.messages().note(ABOUT_PHOTOS);
        }
    }
}

/// Gives its path within the dataset.
fn store(dataset: &Dataset, name: &str, jpeg: &[u8]) -> Result<PathBuf> {
    let mut names = [name.to_owned()].into_iter().chain((2..).map(|number| format!("{name} ({number})")));
    let name = names.find(|name| !files::exists(&dataset.root.join(name))).unwrap_or_default();
    files::write_atomically(&dataset.root.join(&name), jpeg).map(|()| name.into())
}

impl Part for Site {
    fn actions(&self, _app: &AppContext) -> Vec<Action<Self>> {
        let choose = Action::of(ActionId::TryPhoto, |_, _| page::choose_photos());
        vec![choose.icon(Icon::ImagePlus).ctrl(Key::O).menu(Menu::File)]
    }

    fn update(&mut self, ctx: &Context, app: &AppContext) {
        // A lesson draws its own scenes, and has the one thread to itself.
        if app.tab != Tab::Learn || page::has_photos() {
            self.draw_samples(app);
        }
        if app.workspace.current().is_some() {
            self.add_photos(app);
        }
        if self.samples.collect()
            && let Some(samples) = self.samples.outcome().and_then(|samples| app.messages().or_report(samples))
        {
            app.send(WorkspaceCommand::Show(Dataset::clone(&samples)));
            app.send(WorkspaceCommand::LoadAtLaunch(LoadRequest::Model(ModelSource::Builtin, Default::default())));
            ctx.request_repaint();
        }
        widgets::drop_advice(ctx, "Drop photos to see what the model makes of them. They stay on this device.");
    }
}
