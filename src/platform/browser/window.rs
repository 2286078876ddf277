//! The page's canvas, as the window.

use std::path::{Path, PathBuf};

use egui::{Context, IconData};
use wasm_bindgen::prelude::*;

use super::host;
use crate::Result;
use crate::platform::PathWanted;

/// Returns at once, and leaves the app running.
pub fn show(_icon: IconData, make_app: impl FnOnce(&Context) -> Box<dyn eframe::App> + 'static) -> Result<()> {
    wasm_bindgen_futures::spawn_local(async {
        let (runner, options) =
            (eframe::WebRunner::new(), eframe::WebOptions { dithering: false, ..Default::default() });
        let create: eframe::AppCreator = Box::new(|creation| {
            let ctx = creation.egui_ctx.clone();
            let app = make_app(&ctx);
            host::started(Closure::<dyn Fn()>::new(move || ctx.request_repaint()).into_js_value());
            Ok(app)
        });
        if let Err(error) = runner.start(host::canvas().unchecked_into(), options, create).await {
            host::fail(&error.as_string().unwrap_or_else(|| format!("{error:?}")));
        }
    });
    Ok(())
}

pub fn set_fullscreen(_ctx: &Context, is_on: bool) {
    host::set_fullscreen(is_on);
}

pub fn ask_for_path(_title: &str, _folder: &Path, _wanted: PathWanted) -> Option<PathBuf> {
    None
}

pub fn tell_without_console(_text: &str) {}
