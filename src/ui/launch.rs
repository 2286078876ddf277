//! Opening the window.

use std::path::{Path, PathBuf};

use super::App;
use super::learn::LESSONS;
use crate::Result;
use crate::detect::model::Overrides;
use crate::formats::OpenOptions;
use crate::platform::{page, window};
use crate::pretrained::Source;
use crate::workspace::analysis::ScoringArguments;
use crate::workspace::live_training;

/// What the window starts with.
#[derive(Clone, Debug)]
pub struct Launch {
    /// Without one, the last dataset is opened, or else the sample scenes.
    pub dataset: Option<PathBuf>,
    pub options: OpenOptions,
    pub model: Option<String>,
    pub overrides: Overrides,
    pub predictions: Option<PathBuf>,
    /// If any is given, they take the place of the thresholds that the dataset was left with.
    pub scoring: ScoringArguments,
    pub lesson: Option<usize>,
    pub settings_folder: PathBuf,
    pub cache_folder: PathBuf,
    /// Where the pretrained networks are to be had. Without it, they are not offered.
    pub pretrained: Option<Source>,
    /// Whether to try the system's file dialogs before our own.
    pub system_dialogs: bool,
}

impl Launch {
    /// A launch that keeps to `folder` and shows no system dialog, as tests need.
    pub fn contained_in(folder: &Path) -> Self {
        Self {
            dataset: None,
            options: OpenOptions::default(),
            model: None,
            overrides: Overrides::default(),
            predictions: None,
            scoring: ScoringArguments::default(),
            lesson: None,
            settings_folder: folder.join("settings"),
            cache_folder: folder.join("cache"),
            pretrained: None,
            system_dialogs: false,
        }
    }
}

/// Shows the window until the user closes it.
pub fn run(launch: Launch) -> Result<()> {
    window::show(super::chrome::window_icon(), |ctx| {
        let mut app = App::new(ctx, launch);
        app.preload();
        Box::new(app)
    })
}

/// Starts the program as a web page does, or as that page's worker.
pub fn run_in_page() -> Result<()> {
    if page::serve_if_worker(live_training::learn) {
        return Ok(());
    }
    let lesson = page::linked_lesson().filter(|number| (1..=LESSONS).contains(number));
    run(Launch { lesson, settings_folder: page::settings_folder(), ..Launch::contained_in(Path::new("/")) })
}
