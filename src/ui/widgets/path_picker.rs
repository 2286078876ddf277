//! Choosing a file or folder: the system's dialog, or one of our own where there is none.

use std::path::{Path, PathBuf};
use std::time::Duration;

use egui::Context;

use super::dialog;
use super::path_browser::{PathBrowser, Pick, Purpose};
use crate::platform::{Instant, PathWanted, files, window};
use crate::ui::AppContext;
use crate::workspace::Job;

/// A missing system dialog answers exactly like Cancel, only sooner than a person can.
const QUICKEST_CANCEL: Duration = Duration::from_millis(500);

/// Call [`open`](Self::open) or [`save`](Self::save) once, and [`poll`](Self::poll) every frame.
#[derive(Default)]
pub struct PathPicker {
    title: &'static str,
    /// Shown unless the system's dialog is.
    browser: Option<PathBrowser>,
    /// What the system's dialog gives, and how long it took.
    system: Option<Job<(Option<PathBuf>, Duration)>>,
    last_folder: Option<PathBuf>,
    /// The answer where the user has no say.
    foregone: Option<PathBuf>,
}

impl PathPicker {
    pub fn open(&mut self, app: &AppContext, title: &'static str, pick: Pick) {
        self.start(app, title, Purpose::Open(pick));
    }

    /// Asks where to write a file, suggesting `name`. The answer has that name's extension, and may be overwritten.
    pub fn save(&mut self, app: &AppContext, title: &'static str, name: &str) {
        let extension = Path::new(name).extension().unwrap_or_default().display().to_string();
        self.start(app, title, Purpose::Save { name: name.to_owned(), extension });
    }

    fn start(&mut self, app: &AppContext, title: &'static str, purpose: Purpose) {
        if let Some(folder) = files::SAVING_FOLDER.map(PathBuf::from) {
            self.foregone = Some(if let Purpose::Save { name, .. } = purpose { folder.join(name) } else { folder });
            return app.jobs().wake();
        }
        if self.system.is_some() {
            return;
        }
        let folder = self.last_folder.clone().unwrap_or_else(|| first_folder(app));
        (self.title, self.browser) = (title, Some(PathBrowser::new(&folder, purpose.clone())));
        let wanted = match purpose {
            Purpose::Open(Pick::Folder) => PathWanted::Folder,
            Purpose::Open(Pick::File(extensions)) => PathWanted::File(extensions),
            Purpose::Save { name, extension } => PathWanted::NewFile { name, extension },
        };
        let ask = move |_: &_| {
            let started = Instant::now();
            Ok((window::ask_for_path(title, &folder, wanted), started.elapsed()))
        };
        self.system = app.system_dialogs.then(|| app.workspace.jobs().spawn_unlisted("The file dialog", ask));
    }

    /// The user's choice, on the frame that it is made.
    pub fn poll(&mut self, ctx: &Context, app: &AppContext) -> Option<PathBuf> {
        let Some(browser) = &mut self.browser else { return self.foregone.take() };
        let mut chosen = None;
        let is_open = match Job::take_finished(&mut self.system) {
            Some(Ok((Some(path), _))) => {
                chosen = browser.take_over(path);
                true
            }
            Some(Ok((None, took))) if took > QUICKEST_CANCEL => false,
            _ => self.system.is_some() || dialog(ctx, self.title, 520.0, |ui| chosen = browser.ui(ui, app)),
        };
        if let Some(path) = &chosen {
            self.last_folder = path.parent().map(Path::to_owned);
        }
        self.browser.take_if(|_| !is_open || chosen.is_some());
        chosen
    }
}

/// Beside the user's own dataset, or else where the program was started.
fn first_folder(app: &AppContext) -> PathBuf {
    let is_own = app.workspace.files().is_some_and(|source| source.path != app.workspace.samples_folder());
    let beside = app.dataset().root.parent().filter(|_| is_own);
    beside.map_or_else(|| std::env::current_dir().unwrap_or_default(), Path::to_owned)
}
