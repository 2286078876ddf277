//! What the app asks of each part of the window.

use egui::{Context, Ui};
use serde_json::Value;

use super::actions::Action;
use super::context::AppContext;

/// A piece of the window with state of its own.
pub trait Part {
    /// Its rows of the table behind the keys, menus, palette and key sheet.
    fn actions(&self, _app: &AppContext) -> Vec<Action<Self>>
    where
        Self: Sized,
    {
        Vec::new()
    }

    /// Called every frame, whichever tab is open: the place to poll jobs and show dialogs.
    fn update(&mut self, _ctx: &Context, _app: &AppContext) {}

    /// Its share of the status line, laid out from right to left.
    fn status_ui(&mut self, _ui: &mut Ui, _app: &AppContext) {}

    /// What it wants back through [`restore`](Self::restore) at the next launch. Asked often, so keep it small.
    fn settings(&self) -> Value {
        Value::Null
    }

    fn restore(&mut self, _settings: Value, _app: &AppContext) {}
}
