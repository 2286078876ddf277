//! What the Inspect tab paints on the image. Labels are solid, predictions dashed, and all else dotted.

pub mod compared;
pub mod grid;
pub mod predictions;
pub mod suppression;

use egui::Color32;

use crate::ui::{Icon, theme};

/// A verdict's icon and its colour over an image.
pub fn verdict_style(is_hit: bool) -> (Icon, Color32) {
    if is_hit { (Icon::Check, theme::DARK.good) } else { (Icon::X, theme::DARK.bad) }
}
