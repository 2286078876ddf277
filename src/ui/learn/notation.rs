//! Text with mathematics in it, and label vectors.
//!
//! `b_x` is a letter with a subscript, and what stands between asterisks is stressed.

use egui::text::LayoutJob;
use egui::{Align, Align2, Color32, FontId, Label, Pos2, Rect, Role, Sense, TextFormat, Ui, WidgetInfo, pos2, vec2};

use crate::dataset::Class;
use crate::scenes;
use crate::train::classifier::Probabilities;
use crate::ui::{plots, theme};

pub const TEXT_SIZE: f32 = 14.5;
const FORMULA_SIZE: f32 = 17.0;
const FORMULA_LINE: f32 = 25.0;
pub const FORMULA_HEIGHT: f32 = 3.0 * FORMULA_LINE + 14.0;

fn layout(text: &str, size: f32, plain: Color32, stressed: Color32) -> LayoutJob {
    let mut job = LayoutJob::default();
    for (index, run) in text.split('*').enumerate() {
        let format = |size: f32| match index % 2 {
            0 => TextFormat::simple(FontId::proportional(size), plain),
            _ => TextFormat::simple(theme::bold(size), stressed),
        };
        let line = TextFormat { line_height: Some((size * 1.36).round()), ..format(size) };
        for (index, part) in run.split('_').enumerate() {
            let length = if index == 0 { 0 } else { part.find(|c: char| !c.is_alphanumeric()).unwrap_or(part.len()) };
            if length > 0 {
                job.append(&part[..length], 0.5, TextFormat { valign: Align::BOTTOM, ..format(size * 0.76) });
            }
            job.append(&part[length..], 0.0, line.clone());
        }
    }
    job
}

pub fn paragraph(ui: &mut Ui, text: &str, size: f32) {
    let colors = theme::colors(ui);
    ui.add(Label::new(layout(text, size, colors.text, colors.text_strong)).wrap());
}

/// Paints one line.
pub fn paint(ui: &Ui, position: Pos2, anchor: Align2, text: &str, size: f32, color: Color32) {
    let galley = ui.painter().layout_job(layout(text, size, color, color));
    ui.painter().galley(anchor.anchor_size(position, galley.size()).min, galley, color);
}

/// Paints one line, all of it stressed.
pub fn heading(ui: &Ui, position: Pos2, anchor: Align2, text: &str, size: f32) {
    paint(ui, position, anchor, &format!("*{text}*"), size, theme::colors(ui).text_strong);
}

/// Tells screen readers what a painted area says.
pub fn describe(ui: &Ui, area: Rect, text: String) {
    let id = ui.scope_id().with(("description", area.min.x as i32, area.min.y as i32));
    ui.interact(area, id, Sense::hover()).widget_info(|| WidgetInfo::labeled(Role::Image, true, &text));
}

/// The card under the pictures. A line that is too long is set smaller.
pub fn formula_ui(ui: &Ui, area: Rect, lines: &[String]) {
    let colors = theme::colors(ui);
    ui.painter().rect(area, 6, colors.raised, (1.0, colors.border), egui::StrokeKind::Inside);
    let top = area.center().y - lines.len() as f32 * FORMULA_LINE / 2.0;
    for (index, line) in lines.iter().enumerate() {
        let set = |size| ui.painter().layout_job(layout(line, size, colors.text, colors.accent));
        let room = (area.width() - 20.0) / set(FORMULA_SIZE).size().x;
        let galley = set((FORMULA_SIZE * room.min(1.0)).floor().max(6.0));
        let place =
            Rect::from_center_size(pos2(area.center().x, top + (index as f32 + 0.5) * FORMULA_LINE), galley.size());
        ui.painter().galley(place.min, galley, colors.text);
        describe(ui, place, line.replace('*', ""));
    }
}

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
    let size = (place.height() * 0.62).min(place.width() * 0.36).min(15.0).round();
    ui.painter().text(place.center(), Align2::CENTER_CENTER, entry(value), theme::bold(size), text);
}

pub fn vector_text(values: &[Option<f64>]) -> String {
    format!("[{}]", values.iter().map(|&value| entry(value)).collect::<Vec<_>>().join(", "))
}

/// The width in which [`vector_ui`] has room for the sample's longest meaning.
pub const VECTOR_WIDTH: f32 = 236.0;

/// A label vector as a column, each entry between its name and its meaning.
pub fn vector_ui(ui: &Ui, area: Rect, names: &[String], values: &[Option<f64>], meanings: &[String], tint: Color32) {
    let (colors, height) = (theme::colors(ui), (area.height() / values.len() as f32).min(38.0).floor());
    for (index, ((name, &value), meaning)) in names.iter().zip(values).zip(meanings).enumerate() {
        let place = Rect::from_min_size(area.min + vec2(34.0, index as f32 * height), vec2(60.0, height));
        paint(ui, pos2(area.left() + 2.0, place.center().y), Align2::LEFT_CENTER, name, 15.0, colors.text_strong);
        entry_ui(ui, place, value, tint);
        let (meaning, color) =
            if value.is_some() { (meaning.as_str(), colors.text) } else { ("don't care", colors.text_weak) };
        let meaning = plots::fitted(ui, meaning, 13.0, area.right() - place.right() - 10.0, color);
        ui.painter().galley(place.right_center() + vec2(10.0, -meaning.size().y / 2.0), meaning, color);
    }
    describe(ui, area, format!("y = {}", vector_text(values)));
}

/// What the first five entries mean, and then each class's.
pub fn meanings(classes: &[Class]) -> Vec<String> {
    let fixed = ["is an object here?", "midpoint, across", "midpoint, down", "height", "width"].map(String::from);
    fixed.into_iter().chain(classes.iter().map(|class| format!("{}?", class.name))).collect()
}

/// A length, with a decimal unless it is whole.
pub fn pixels(length: f64) -> String {
    ((length * 10.0).round() / 10.0).to_string()
}

/// A share to two decimals, or a dash where it is undefined.
pub fn share(value: Option<f64>) -> String {
    value.map_or("–".to_owned(), |value| format!("{value:.2}"))
}

/// The window classifier's four answers, as bars.
pub fn probabilities_ui(ui: &Ui, area: Rect, name: &str, probabilities: &Probabilities, decimals: usize) {
    let (colors, classes, height) = (theme::colors(ui), scenes::classes(), area.height() / 4.0);
    for (class, probability) in probabilities.iter().enumerate() {
        let row = Rect::from_min_size(area.min + vec2(0.0, class as f32 * height), vec2(area.width(), height));
        let (name, color) = classes
            .get(class)
            .map_or(("background", colors.text_weak), |known| (&known.name, theme::class_color(&classes, class)));
        paint(ui, row.left_center(), Align2::LEFT_CENTER, name, 13.0, colors.text);
        let (middle, end) = (row.center().y, row.right() - 22.0 - 8.0 * decimals as f32);
        let track = Rect::from_x_y_ranges(row.left() + 82.0..=end, middle - 5.0..=middle + 5.0);
        ui.painter().rect_filled(track, 3, colors.control);
        ui.painter().rect_filled(track.with_max_x(track.left() + track.width() * probability), 3, color);
        let figure = format!("{probability:.decimals$}");
        paint(ui, row.right_center(), Align2::RIGHT_CENTER, &figure, 13.0, colors.text_strong);
    }
    describe(ui, area, format!("{name}: {probabilities:.5?}"));
}
