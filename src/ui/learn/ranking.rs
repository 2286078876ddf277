//! A table of boxes by falling score, worked through from the top.

use egui::{Color32, Rect, Role, ScrollArea, Sense, Ui, WidgetInfo, pos2, vec2};

use super::notation::LABEL_SIZE;
use super::stage;
use crate::ui::{plots, theme};

const ROW_HEIGHT: f32 = 24.0;

/// A column's heading, and where it starts as a share of the width.
pub type Column = (&'static str, f32);

/// Shows the table, keeping `current` in view, and returns the row that was clicked.
pub fn table_ui(
    ui: &mut Ui,
    area: Rect,
    columns: &[Column],
    rows: usize,
    current: Option<usize>,
    cells_of: impl Fn(usize) -> Vec<(String, Color32)>,
) -> Option<usize> {
    let colors = theme::colors(ui);
    let write = |ui: &Ui, column: usize, y: f32, text: &str, color: Color32| {
        let left =
            |column: usize| area.left() + 6.0 + columns.get(column).map_or(1.0, |own| own.1) * (area.width() - 6.0);
        let text = plots::fitted(ui, text, LABEL_SIZE, left(column + 1) - left(column) - 2.0, color);
        ui.painter().galley(pos2(left(column), y - text.size().y / 2.0), text, color);
    };
    for (column, (heading, _)) in columns.iter().enumerate() {
        write(ui, column, area.top() + 10.0, heading, colors.text_weak);
    }
    ui.painter().hline(area.x_range(), area.top() + ROW_HEIGHT - 2.0, (1.0, colors.border));
    let body = area.with_min_y(area.top() + ROW_HEIGHT);
    let shown = (body.height() / ROW_HEIGHT) as usize;
    let ui = &mut stage::within(ui, body.with_max_y(body.top() + shown as f32 * ROW_HEIGHT), "ranking");
    ui.spacing_mut().item_spacing.y = 0.0;
    let (id, mut scroll) = (ui.scope_id().with("followed"), ScrollArea::vertical().auto_shrink(false));
    if ui.data(|data| data.get_temp(id)) != Some((current, shown)) {
        ui.data_mut(|data| data.insert_temp(id, (current, shown)));
        let first = (current.unwrap_or(0) + 3).min(rows).saturating_sub(shown);
        scroll = scroll.vertical_scroll_offset(first as f32 * ROW_HEIGHT);
    }
    let mut clicked = None;
    scroll.show_rows(ui, ROW_HEIGHT, rows, |ui, shown| {
        for row in shown {
            let (place, response) = ui.allocate_exact_size(vec2(ui.available_width(), ROW_HEIGHT), Sense::click());
            let cells = cells_of(row);
            let words = || Vec::from_iter(cells.iter().map(|(text, _)| text.as_str())).join(", ");
            response.widget_info(|| WidgetInfo::labeled(Role::Button, true, words()));
            if current == Some(row) || response.hovered() {
                let fill = if current == Some(row) { colors.selected } else { colors.control };
                ui.painter().rect_filled(place, theme::RADIUS, fill);
            }
            for (column, (text, color)) in cells.iter().enumerate() {
                write(ui, column, place.center().y, text, *color);
            }
            clicked = clicked.or(response.clicked().then_some(row));
        }
    });
    clicked
}
