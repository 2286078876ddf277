//! Rows, and lists of them.

use egui::{Align, ComboBox, Label, Layout, Response, RichText, ScrollArea, Ui, WidgetText};

use crate::ui::theme::{self, ROW_HEIGHT};

/// Lays `content` out from the right end of the row.
pub fn from_right<R>(ui: &mut Ui, content: impl FnOnce(&mut Ui) -> R) -> R {
    ui.with_layout(Layout::right_to_left(Align::Center), content).inner
}

/// Lays `trailing` out from the right end of the row, and gives the room that is left to `name`.
pub fn name_with(ui: &mut Ui, name: impl Into<WidgetText>, trailing: impl FnOnce(&mut Ui)) {
    from_right(ui, |ui| {
        trailing(ui);
        ui.with_layout(Layout::left_to_right(Align::Center), |ui| ui.add(Label::new(name).truncate()));
    });
}

/// A row of a bold title, with `buttons` laid out from its right end.
pub fn title_row(ui: &mut Ui, title: impl Into<String>, buttons: impl FnOnce(&mut Ui)) {
    ui.horizontal(|ui| name_with(ui, RichText::new(title).font(theme::bold(13.0)).strong(), buttons));
}

/// A scrolling list that fills what is left of `ui`. Only the rows on screen are built.
pub fn list<T>(ui: &mut Ui, items: &[T], mut row: impl FnMut(&mut Ui, &T)) {
    ui.spacing_mut().item_spacing.y = 0.0;
    ScrollArea::vertical().auto_shrink(false).show_rows(ui, ROW_HEIGHT, items.len(), |ui, rows| {
        for item in &items[rows] {
            row(ui, item);
        }
    });
}

/// A drop-down list that sets `value` to one of `choices`.
pub fn drop_down<T: PartialEq + Clone, Name: Into<WidgetText>>(
    ui: &mut Ui,
    combo: ComboBox,
    value: &mut T,
    choices: impl IntoIterator<Item = T>,
    name: impl Fn(T) -> Name,
) -> Response {
    let shown = combo.selected_text(name(value.clone())).show_ui(ui, |ui| {
        for choice in choices {
            ui.selectable_value(value, choice.clone(), name(choice));
        }
    });
    shown.response
}
