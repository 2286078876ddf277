//! What a tab adds to a part.

use egui::Ui;

use super::canvas::Canvas;
use super::context::AppContext;
use super::part::Part;

/// A part that fills the window while its tab is open.
pub trait TabUi: Part {
    /// Adds its panels to `ui`, and then, if it shows the image, gives what is left to `canvas`.
    fn ui(&mut self, ui: &mut Ui, app: &AppContext, canvas: &mut Canvas);

    fn surround(&self) -> Surround {
        Surround::ImageList
    }
}

/// What the app draws around a tab.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Surround {
    /// The menu bar, the status line and the image list.
    ImageList,
    /// The menu bar and the status line.
    Bars,
    /// Nothing, for presenting.
    Nothing,
}
