//! Rows of a name and of figures in fixed columns.

use egui::{Align, Align2, FontId, Layout, Rect, Response, Sense, Ui, UiBuilder, vec2};

use crate::ui::theme::{self, ROW_HEIGHT};

const LEAST_NAME_WIDTH: f32 = 90.0;
const MOST_NAME_WIDTH: f32 = 170.0;

/// The widths of a table's columns, after that of the names.
pub struct Columns<'a> {
    name: f32,
    widths: &'a [f32],
}

impl<'a> Columns<'a> {
    /// The last columns are left out where there is no room for them.
    pub fn fitting(ui: &Ui, mut widths: &'a [f32]) -> Self {
        let room = |widths: &[f32]| ui.available_width() - 16.0 - widths.iter().sum::<f32>();
        while let [rest @ .., _] = widths
            && room(widths) < LEAST_NAME_WIDTH
        {
            widths = rest;
        }
        Self { name: room(widths).min(MOST_NAME_WIDTH), widths }
    }

    pub fn heading(&self, ui: &mut Ui, names: &[&str]) {
        let (colors, (_, row)) = (theme::colors(ui), ui.allocate_space(vec2(self.width(), 18.0)));
        for (place, name) in self.places(row).into_iter().zip(names) {
            let font = FontId::proportional(12.0);
            ui.painter().text(place.right_center(), Align2::RIGHT_CENTER, name, font, colors.text_weak);
        }
        ui.painter().hline(row.x_range(), row.bottom(), (1.0, colors.border));
    }

    /// Starts a row with its name. Gives the row, which can be clicked, and the place of each [`cell`].
    pub fn row(&self, ui: &mut Ui, name: &str, is_selected: bool) -> (Response, Vec<Rect>) {
        let (colors, (row, response)) =
            (theme::colors(ui), ui.allocate_exact_size(vec2(self.width(), ROW_HEIGHT), Sense::click()));
        if is_selected || ui.rect_contains_pointer(row) {
            ui.painter().rect_filled(row, theme::RADIUS, if is_selected { colors.selected } else { colors.raised });
        }
        let (start, font) = (row.left_center() + vec2(4.0, 0.0), FontId::proportional(12.0));
        let painter = ui.painter_at(row.with_max_x(row.left() + self.name));
        painter.text(start, Align2::LEFT_CENTER, name, font, colors.text_strong);
        (response.accessible_name(name), self.places(row))
    }

    fn width(&self) -> f32 {
        self.name + self.widths.iter().sum::<f32>() + 4.0
    }

    fn places(&self, row: Rect) -> Vec<Rect> {
        let mut right = row.left() + self.name;
        let place = |width: &f32| {
            right += width;
            Rect::from_x_y_ranges(right - width..=right, row.y_range())
        };
        self.widths.iter().map(place).collect()
    }
}

/// Lays `content` out from the right end of a place in a row, if the table has room for that.
pub fn cell<R>(ui: &mut Ui, place: Option<&Rect>, content: impl FnOnce(&mut Ui) -> R) -> Option<R> {
    let builder =
        UiBuilder::new().id_salt(place?.left() as i32).max_rect(*place?).layout(Layout::right_to_left(Align::Center));
    Some(content(&mut ui.new_child(builder)))
}
