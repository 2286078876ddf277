//! A window of the system's, and its file dialog.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use egui::{Context, IconData, Ui, Vec2, ViewportCommand, vec2};

use crate::platform::PathWanted;
use crate::{Error, Result};

const SIZE: Vec2 = vec2(1440.0, 900.0);
/// It fits under a title bar and over a panel on a screen of 1366×768 at 125%.
const LEAST_SIZE: Vec2 = vec2(960.0, 520.0);
/// What a desktop may take of the screen for title bar, panels and dock.
const DESKTOP_SHARE: Vec2 = vec2(80.0, 130.0);

/// Shows the app until the user closes it.
pub fn show(icon: IconData, make_app: impl FnOnce(&Context) -> Box<dyn eframe::App> + 'static) -> Result<()> {
    let viewport = egui::ViewportBuilder::default()
        .with_app_id("lookonce")
        .with_icon(icon)
        .with_inner_size(SIZE)
        .with_min_inner_size(LEAST_SIZE);
    let options = eframe::NativeOptions { viewport, dithering: false, ..Default::default() };
    // The app comes first, so that the dataset is listed and its first image decoded while OpenGL starts.
    let ctx = Context::default();
    let app = make_app(&ctx);
    let create: eframe::AppCreator = Box::new(|creation| {
        fit_screen(creation);
        Ok(app)
    });
    eframe::run_native_ext("lookonce", options, Some(ctx), create).map_err(explain)
}

/// Only the desktop knows how much of a small screen is free, so there it is asked to maximise the window.
fn fit_screen(creation: &eframe::CreationContext) {
    let Some(window) = creation.winit_window() else { return };
    // Wayland names no monitor for a window that is not yet shown.
    let Some(monitor) = window.current_monitor().or_else(|| window.available_monitors().next()) else { return };
    let (screen, needed) = (monitor.size().to_logical::<f32>(monitor.scale_factor()), SIZE + DESKTOP_SHARE);
    if screen.width < needed.x || screen.height < needed.y {
        // Weston crashes on maximising a window that has drawn nothing yet.
        let maximise = |ui: &mut Ui| match ui.cumulative_frame_nr() {
            0 => ui.request_repaint(),
            1 => ui.send_viewport_cmd(ViewportCommand::Maximized(true)),
            _ => {}
        };
        creation.egui_ctx.on_end_pass("maximise", Arc::new(maximise));
    }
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

pub fn set_fullscreen(ctx: &Context, is_on: bool) {
    ctx.send_viewport_cmd(ViewportCommand::Fullscreen(is_on));
}

/// Blocks until the user has answered. `None` also if the system has no dialog.
pub fn ask_for_path(title: &str, folder: &Path, wanted: PathWanted) -> Option<PathBuf> {
    let dialog = rfd::FileDialog::new().set_title(title).set_directory(folder);
    match wanted {
        PathWanted::Folder => dialog.pick_folder(),
        PathWanted::File(extensions) => dialog.add_filter(extensions.join(", "), extensions).pick_file(),
        PathWanted::NewFile { name, extension } => {
            dialog.add_filter(&extension, &[&extension]).set_file_name(name).save_file()
        }
    }
}

/// Shows `text` in a dialog if nobody would see it printed, as when the window is started from Explorer.
pub fn tell_without_console(text: &str) {
    let lacks_console = cfg_select! {
        windows => std::os::windows::io::AsRawHandle::as_raw_handle(&std::io::stderr()).is_null(),
        _ => false,
    };
    if lacks_console {
        rfd::MessageDialog::new().set_title("lookonce").set_description(text).show();
    }
}
