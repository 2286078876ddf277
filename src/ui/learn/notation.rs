//! Text with mathematics in it.
//!
//! `b_x` is a letter with a subscript, and what stands between asterisks is stressed.

use egui::text::LayoutJob;
use egui::{Align, Align2, Color32, FontId, Label, Pos2, Rect, Role, Sense, TextFormat, Ui, WidgetInfo, pos2, vec2};

use crate::scenes;
use crate::support::text::escape;
use crate::train::classifier::Probabilities;
use crate::ui::theme;

/// Of what is written on the stage: captions, axes, tags and tables.
pub const LABEL_SIZE: f32 = 14.0;
const FORMULA_SIZE: f32 = 17.0;
const FORMULA_LINE: f32 = 23.0;
pub const FORMULA_HEIGHT: f32 = 2.0 * FORMULA_LINE + 8.0;

/// A stretch of text that is all set alike.
struct Run<'a> {
    text: &'a str,
    is_stressed: bool,
    is_subscript: bool,
}

fn runs(text: &str) -> Vec<Run<'_>> {
    let mut runs = Vec::new();
    for (stretch, is_stressed) in text.split('*').zip([false, true].into_iter().cycle()) {
        for (index, part) in stretch.split('_').enumerate() {
            let length = if index == 0 { 0 } else { part.find(|c: char| !c.is_alphanumeric()).unwrap_or(part.len()) };
            runs.push(Run { text: &part[..length], is_stressed, is_subscript: true });
            runs.push(Run { text: &part[length..], is_stressed, is_subscript: false });
        }
    }
    runs.retain(|run| !run.text.is_empty());
    runs
}

fn append(job: &mut LayoutJob, text: &str, size: f32, plain: Color32, stressed: Color32) {
    for Run { text, is_stressed, is_subscript } in runs(text) {
        let format = |size: f32| match is_stressed {
            true => TextFormat::simple(theme::bold(size), stressed),
            false => TextFormat::simple(FontId::proportional(size), plain),
        };
        if is_subscript {
            job.append(text, 0.5, TextFormat { valign: Align::BOTTOM, ..format(size * 0.8) });
        } else {
            job.append(text, 0.0, TextFormat { line_height: Some((size * 1.36).round()), ..format(size) });
        }
    }
}

fn layout(text: &str, size: f32, plain: Color32, stressed: Color32) -> LayoutJob {
    let mut job = LayoutJob::default();
    append(&mut job, text, size, plain, stressed);
    job
}

pub fn html(text: &str) -> String {
    let within =
        |tag: &str, is_wanted: bool, html: String| if is_wanted { format!("<{tag}>{html}</{tag}>") } else { html };
    let html = |run: Run| within("b", run.is_stressed, within("sub", run.is_subscript, escape(run.text)));
    runs(text).into_iter().map(html).collect()
}

/// A name of the user's, without the signs that mean something here.
pub fn plain(name: &str) -> String {
    name.replace(['*', '_'], " ")
}

pub fn paragraph(ui: &mut Ui, text: &str, size: f32) {
    let colors = theme::colors(ui);
    ui.add(Label::new(layout(text, size, colors.text, colors.text_strong)).wrap());
}

/// A [`paragraph`] that begins with its heading.
pub fn headed_paragraph(ui: &mut Ui, heading: &str, text: &str, size: f32) {
    let colors = theme::colors(ui);
    let mut job = layout(&format!("*{heading}.* "), size, colors.accent, colors.accent);
    append(&mut job, text, size, colors.text, colors.text_strong);
    ui.add(Label::new(job).wrap());
}

/// Paints one line, and returns its place.
pub fn paint(ui: &Ui, position: Pos2, anchor: Align2, text: &str, size: f32, color: Color32) -> Rect {
    let galley = ui.painter().layout_job(layout(text, size, color, color));
    let place = anchor.anchor_size(position, galley.size());
    ui.painter().galley(place.min, galley, color);
    place
}

/// Paints as many lines as it takes, from the top of an area.
pub fn paint_wrapped(ui: &Ui, area: Rect, text: &str, color: Color32) {
    let mut job = layout(text, LABEL_SIZE, color, color);
    job.wrap.max_width = area.width();
    ui.painter().galley(area.min, ui.painter().layout_job(job), color);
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
        paint(ui, row.left_center(), Align2::LEFT_CENTER, name, LABEL_SIZE, colors.text);
        let (middle, end) = (row.center().y, row.right() - 22.0 - 9.0 * decimals as f32);
        let track = Rect::from_x_y_ranges(row.left() + 88.0..=end, middle - 5.0..=middle + 5.0);
        ui.painter().rect_filled(track, 3, colors.control);
        ui.painter().rect_filled(track.with_max_x(track.left() + track.width() * probability), 3, color);
        let figure = format!("{probability:.decimals$}");
        paint(ui, row.right_center(), Align2::RIGHT_CENTER, &figure, LABEL_SIZE, colors.text_strong);
    }
    describe(ui, area, format!("{name}: {probabilities:.5?}"));
}
