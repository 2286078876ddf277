//! Label vectors, written out and painted.

use egui::{Align2, Color32, Rect, Ui, pos2, vec2};

use super::notation::{self, LABEL_SIZE};
use crate::dataset::Class;
use crate::ui::{plots, theme};

/// A column in which the sample's longest meaning has room.
const COLUMN_WIDTH: f32 = 228.0;
const LEAST_ROW_HEIGHT: f32 = 26.0;

/// An entry of a label vector: two decimals, whole numbers bare, and "?" for "don't care".
pub fn entry(value: Option<f64>) -> String {
    match value {
        None => "?".to_owned(),
        Some(value) if value == 0.0 || value == 1.0 => format!("{:.0}", value.abs()),
        Some(value) => format!("{value:.2}").replace('-', "−"),
    }
}

/// Paints one entry in a box of its own.
pub fn entry_ui(ui: &Ui, place: Rect, value: Option<f64>, tint: Color32) {
    let colors = theme::colors(ui);
    let (fill, text) = match value {
        Some(_) => (colors.raised.lerp_to_gamma(tint, 0.28), colors.text_strong),
        None => (colors.control, colors.text_weak),
    };
    ui.painter().rect_filled(place.shrink(1.0), 3, fill);
    let size = (place.height() * 0.62).min(place.width() * 0.36).min(17.0).round();
    ui.painter().text(place.center(), Align2::CENTER_CENTER, entry(value), theme::bold(size), text);
}

pub fn text(values: &[Option<f64>]) -> String {
    format!("[{}]", values.iter().map(|&value| entry(value)).collect::<Vec<_>>().join(", "))
}

/// In how many columns [`ui`] sets so many entries, in an area of this height.
fn columns(entries: usize, height: f32) -> usize {
    if entries as f32 * LEAST_ROW_HEIGHT <= height { 1 } else { 2 }
}

/// The width that [`ui`] needs.
pub fn width(entries: usize, height: f32) -> f32 {
    columns(entries, height) as f32 * COLUMN_WIDTH
}

/// A label vector from the top down, each entry between its name and its meaning.
pub fn ui(ui: &Ui, area: Rect, names: &[String], values: &[Option<f64>], meanings: &[String], tint: Color32) {
    let (colors, columns) = (theme::colors(ui), columns(values.len(), area.height()));
    let rows = values.len().div_ceil(columns);
    let size = vec2(area.width() / columns as f32, (area.height() / rows as f32).min(44.0).floor());
    for (index, ((name, &value), meaning)) in names.iter().zip(values).zip(meanings).enumerate() {
        let row = super::stage::cell(area.min, size, index / rows, index % rows);
        let place = Rect::from_min_size(row.min + vec2(30.0, 0.0), vec2(54.0, size.y));
        notation::paint(
            ui,
            pos2(row.left() + 2.0, row.center().y),
            Align2::LEFT_CENTER,
            name,
            16.0,
            colors.text_strong,
        );
        entry_ui(ui, place, value, tint);
        let (meaning, color) =
            if value.is_some() { (meaning.as_str(), colors.text) } else { ("don't care", colors.text_weak) };
        let meaning = plots::fitted(ui, meaning, LABEL_SIZE, row.right() - place.right() - 8.0, color);
        ui.painter().galley(place.right_center() + vec2(7.0, -meaning.size().y / 2.0), meaning, color);
    }
    notation::describe(ui, area, format!("y = {}", text(values)));
}

/// What the first five entries mean, and then each class's.
pub fn meanings(classes: &[Class]) -> Vec<String> {
    let fixed = ["is an object here?", "midpoint, across", "midpoint, down", "height", "width"].map(String::from);
    fixed.into_iter().chain(classes.iter().map(|class| format!("{}?", class.name))).collect()
}
