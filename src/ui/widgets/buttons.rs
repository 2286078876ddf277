use egui::{
    Align, Button, Color32, Frame, Layout, Response, RichText, Role, Sense, Ui, UiBuilder, Vec2, WidgetInfo, vec2,
};

use crate::ui::{Icon, theme};

/// An icon and a text, for any label or button.
pub fn icon_text(icon: Icon, text: impl std::fmt::Display) -> String {
    format!("{}  {text}", icon.unicode())
}

/// A button that shows only an icon. `name` is its tooltip and its name for screen readers.
pub fn icon_button(ui: &mut Ui, icon: Icon, name: &str) -> Response {
    icon_toggle(ui, icon, name, false)
}

/// An [`icon_button`] that is lit while `on`.
pub fn icon_toggle(ui: &mut Ui, icon: Icon, name: &str, on: bool) -> Response {
    let colors = theme::colors(ui);
    let (rect, response) = ui.allocate_exact_size(Vec2::splat(theme::ROW_HEIGHT), Sense::click());
    response.widget_info(|| WidgetInfo::selected(Role::Button, ui.is_enabled(), on, name));
    paint_highlight(ui, &response, on);
    let color = if on { colors.accent } else { ui.style().interact(&response).text_color() };
    paint_icon(ui, rect, icon, color);
    response.on_hover_text(name)
}

/// Paints an icon in the middle of `place`.
pub fn paint_icon(ui: &Ui, place: egui::Rect, icon: Icon, color: Color32) {
    let font = egui::FontId::proportional(15.0);
    ui.painter().text(place.center(), egui::Align2::CENTER_CENTER, icon.unicode(), font, color);
}

fn paint_highlight(ui: &Ui, response: &Response, selected: bool) {
    let colors = theme::colors(ui);
    if selected || response.contains_pointer() && ui.is_enabled() || response.has_focus() {
        ui.painter().rect_filled(response.rect, theme::RADIUS, if selected { colors.selected } else { colors.control });
    }
}

/// The button for the step that the user most likely wants.
pub fn primary_button(ui: &mut Ui, text: impl Into<String>) -> Response {
    ui.add(Button::new(RichText::new(text).color(Color32::WHITE)).fill(theme::colors(ui).accent_fill))
}

/// A switch with an icon and a name, such as an overlay's.
pub fn chip(ui: &mut Ui, on: &mut bool, icon: Icon, name: &str) -> Response {
    let colors = theme::colors(ui);
    let text = RichText::new(icon_text(icon, name)).color(if *on { colors.text_strong } else { colors.text_weak });
    let button = Button::new(text).frame_when_inactive(*on);
    let mut response = ui.add(if *on { button.fill(colors.selected) } else { button });
    if response.clicked() {
        *on = !*on;
        response.mark_changed();
    }
    response.widget_info(|| WidgetInfo::selected(Role::CheckBox, ui.is_enabled(), *on, name));
    response
}

/// A row of choices of which one is on. Returns whether it changed.
pub fn segmented<T: PartialEq + Clone>(ui: &mut Ui, value: &mut T, choices: &[(T, &str)]) -> bool {
    let colors = theme::colors(ui);
    let before = value.clone();
    // In a row of ordinary controls it takes their height, to stay level with them.
    let is_in_row = ui.layout().is_horizontal() && ui.available_height() <= ui.spacing().interact_size.y;
    let frame =
        Frame::new().fill(colors.canvas).corner_radius(theme::RADIUS + 2).inner_margin(if is_in_row { 1 } else { 2 });
    frame.show(ui, |ui| {
        if is_in_row {
            ui.spacing_mut().interact_size.y -= 2.0;
            ui.spacing_mut().button_padding.y -= 1.0;
        }
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = 2.0;
            let mut choices: Vec<_> = choices.iter().collect();
            if ui.layout().prefer_right_to_left() {
                choices.reverse();
            }
            for (choice, name) in choices {
                let on = *choice == before;
                let text = RichText::new(*name).color(if on { colors.text_strong } else { colors.text_weak });
                let fill = if ui.visuals().dark_mode { colors.hovered } else { colors.raised };
                let button = Button::new(text).frame_when_inactive(on);
                if ui.add(if on { button.fill(fill) } else { button }).clicked() {
                    *value = choice.clone();
                }
            }
        })
    });
    *value != before
}

/// A clickable row as wide as its list, with `content` laid out from left to right. Buttons in it keep their clicks.
pub fn list_row(ui: &mut Ui, name: &str, height: f32, selected: bool, content: impl FnOnce(&mut Ui)) -> Response {
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), height), Sense::click());
    response.widget_info(|| WidgetInfo::selected(Role::Button, ui.is_enabled(), selected, name));
    if ui.is_rect_visible(rect) {
        paint_highlight(ui, &response, selected);
        let inside =
            UiBuilder::new().max_rect(rect.shrink2(vec2(6.0, 0.0))).layout(Layout::left_to_right(Align::Center));
        let mut ui = ui.new_child(inside);
        ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Truncate);
        content(&mut ui);
    }
    response
}

/// A filter in force. Returns whether the user removed it.
pub fn removable(ui: &mut Ui, name: &str) -> bool {
    let content = |ui: &mut Ui| {
        ui.label(Icon::X.unicode().to_string());
        ui.strong(name);
    };
    list_row(ui, &format!("Remove the filter {name}"), 22.0, true, content).clicked()
}
