use egui::{Color32, Frame, Label, Margin, Response, RichText, Sense, TextEdit, Ui, Vec2, vec2};

use crate::support::wording::noun_after;
use crate::ui::{Icon, theme};
use crate::workspace::Level;

/// A number with its thousands set apart: "50,000".
pub fn count(number: usize) -> String {
    if number < 1000 { number.to_string() } else { format!("{},{:03}", count(number / 1000), number % 1000) }
}

/// A number and its noun: "1 box", "3 boxes".
pub fn counted(number: usize, noun: &str) -> String {
    format!("{} {}", count(number), noun_after(number, noun))
}

/// A quiet line of explanation.
pub fn hint(ui: &mut Ui, text: impl Into<String>) -> Response {
    ui.add(Label::new(RichText::new(text).size(12.0).weak()).wrap())
}

/// Says, in the middle of the space left, why there is nothing to see, with `buttons` for what to do about it.
pub fn empty_state(ui: &mut Ui, icon: Icon, title: &str, advice: &str, buttons: impl FnOnce(&mut Ui)) {
    ui.vertical_centered(|ui| {
        ui.add_space((ui.available_height() / 2.0 - 90.0).clamp(8.0, 400.0));
        ui.set_max_width(ui.available_width().min(380.0));
        ui.label(RichText::new(icon.unicode()).size(28.0).weak());
        ui.label(RichText::new(title).font(theme::bold(14.0)).strong());
        hint(ui, advice);
        ui.add_space(4.0);
        buttons(ui);
    });
}

/// An [`empty_state`] for while the work goes on.
pub fn waiting(ui: &mut Ui, title: &str, advice: &str) {
    empty_state(ui, Icon::Hourglass, title, advice, |_| ());
}

/// A message with the icon of its level.
pub fn notice(ui: &mut Ui, level: Level, text: impl Into<String>) {
    let colors = theme::colors(ui);
    let (icon, color) = match level {
        Level::Info => (Icon::Info, colors.accent),
        Level::Warning => (Icon::TriangleAlert, colors.warning),
        Level::Error => (Icon::CircleX, colors.bad),
    };
    ui.horizontal_top(|ui| {
        ui.colored_label(color, icon.unicode().to_string());
        ui.add(Label::new(text.into()).wrap());
    });
}

/// A headline figure over its name.
pub fn stat(ui: &mut Ui, name: &str, value: impl Into<String>) -> Response {
    let figure = |ui: &mut Ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        ui.add(Label::new(RichText::new(value).font(theme::bold(17.0)).strong()).extend());
        ui.add(Label::new(RichText::new(name).small().weak()).extend());
    };
    ui.vertical(figure).response
}

/// A [`stat`] that leads somewhere. `help` says where.
pub fn stat_link(ui: &mut Ui, name: &str, value: impl Into<String>, help: &str) -> Response {
    let place = stat(ui, name, value).rect;
    let link = ui.interact(place, ui.scope_id().with(name), Sense::click());
    link.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Link, true, help));
    link.on_hover_cursor(egui::CursorIcon::PointingHand).on_hover_text(help)
}

pub fn key_cap(ui: &mut Ui, key: &str) {
    let colors = theme::colors(ui);
    let text = ui.painter().layout_no_wrap(key.to_owned(), egui::FontId::proportional(theme::SMALL_SIZE), colors.text);
    let (rect, _) = ui.allocate_exact_size(vec2((text.size().x + 10.0).max(17.0), 17.0), Sense::hover());
    ui.painter().rect(rect, 3, colors.control, (1.0, colors.hovered), egui::StrokeKind::Inside);
    ui.painter().galley(rect.center() - text.size() / 2.0, text, colors.text);
}

/// A small square of a class's colour.
pub fn swatch(ui: &mut Ui, color: Color32) {
    let (rect, _) = ui.allocate_exact_size(Vec2::splat(10.0), Sense::hover());
    ui.painter().rect_filled(rect, 3, color);
}

/// A thin bar filled to `fraction`.
pub fn meter(ui: &mut Ui, width: f32, fraction: f32, color: Color32) -> Response {
    let (rect, response) = ui.allocate_exact_size(vec2(width, 4.0), Sense::hover());
    ui.painter().rect_filled(rect, 2, theme::colors(ui).hovered);
    if fraction > 0.0 {
        ui.painter().rect_filled(rect.with_max_x(rect.left() + width * fraction.min(1.0)), 2, color);
    }
    response
}

/// A text field with a magnifier that fills its row.
pub fn search_field(ui: &mut Ui, text: &mut String, prompt: &'static str) -> Response {
    let (colors, fill) = (theme::colors(ui), ui.visuals().extreme_bg_color);
    let frame = Frame::new().fill(fill).stroke((1.0, colors.border)).corner_radius(theme::RADIUS);
    let field = TextEdit::singleline(text)
        .id_salt(prompt)
        .frame(frame.inner_margin(Margin::symmetric(6, 3)))
        .prefix(RichText::new(Icon::Search.unicode()).weak())
        .hint_text(prompt)
        .desired_width(f32::INFINITY);
    ui.add(field).accessible_name(prompt)
}
