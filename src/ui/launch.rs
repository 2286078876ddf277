//! Opening the window.

use std::path::{Path, PathBuf};

use super::App;
use crate::detect::model::Overrides;
use crate::formats::OpenOptions;
use crate::pretrained::Source;
use crate::workspace::analysis::ScoringArguments;
use crate::{Error, Result};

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
    let viewport = egui::ViewportBuilder::default()
        .with_app_id("lookonce")
        .with_icon(super::chrome::window_icon())
        .with_inner_size([1440.0, 900.0])
        .with_min_inner_size([960.0, 600.0]);
    let options = eframe::NativeOptions { viewport, dithering: false, ..Default::default() };
    // The app comes first, so that the dataset is listed and its first image decoded while OpenGL starts.
    let ctx = egui::Context::default();
    let mut app = App::new(&ctx, launch);
    app.preload();
    eframe::run_native_ext("lookonce", options, Some(ctx), Box::new(|_| Ok(Box::new(app)))).map_err(explain)
}

fn explain(error: eframe::Error) -> Error {
    let advice = match error {
        eframe::Error::Winit(_) | eframe::Error::WinitEventLoop(_) if !cfg!(target_os = "linux") => {
            "there is no display to open a window on."
        }
        eframe::Error::Winit(_) | eframe::Error::WinitEventLoop(_) => {
            "there is no display to open a window on.\n\
             Run lookonce in a desktop session, or over `ssh -X`. On Debian or Ubuntu it needs the packages \
             libx11-xcb1, libxcursor1, libxi6 and libxkbcommon-x11-0."
        }
        _ if cfg!(windows) => {
            "the window needs OpenGL 2.0, which is not available.\n\
             Install your graphics driver. Without a GPU, as in a virtual machine, put Mesa's opengl32.dll and the \
             files that come with it beside lookonce.exe."
        }
        _ => {
            "the window needs OpenGL 2.0, which is not available.\n\
             Install your graphics driver, or Mesa, which needs no GPU: on Debian or Ubuntu the packages \
             libgl1, libglx-mesa0 and libgl1-mesa-dri."
        }
    };
    // The libraries put their own source lines before the cause.
    let error = error.to_string();
    let cause = error.rsplit(": ").next().unwrap_or_default();
    Error::invalid(format!("{advice}\nThe commands in `lookonce --help` work without a window.\nCause: {cause}"))
}
