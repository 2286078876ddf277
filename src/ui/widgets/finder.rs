//! A floating list that is narrowed by typing.

use egui::{Align2, Context, Id, Key, Modal, Modifiers, ScrollArea, Ui};

use super::{list_row, search_field};

const ROW_HEIGHT: f32 = 28.0;
const ROWS_SHOWN: usize = 12;

#[derive(Default)]
pub struct Finder {
    typed: String,
    /// Set once the arrow keys have been used.
    highlighted: Option<usize>,
}

/// One row of a [`Finder`].
pub struct Found<T> {
    pub value: T,
    pub name: String,
    /// Whether Enter may pick it without the user having moved to it.
    pub is_obvious: bool,
}

pub enum FinderState<T> {
    Open,
    Closed,
    Picked(T),
}

impl Finder {
    /// `find` gives the rows for what has been typed, and `footer` is shown under them.
    pub fn show<T>(
        &mut self,
        ctx: &Context,
        prompt: &'static str,
        footer: &str,
        find: impl FnOnce(&str) -> Vec<Found<T>>,
        row_ui: impl Fn(&mut Ui, &Found<T>),
    ) -> FinderState<T> {
        let id = Id::unique(prompt);
        let area = Modal::default_area(id).anchor(Align2::CENTER_TOP, [0.0, 90.0]);
        let modal = Modal::new(id).area(area).backdrop_color(egui::Color32::from_black_alpha(60)).show(ctx, |ui| {
            ui.set_width(460.0);
            let pressed = |key| ui.input_mut(|input| input.consume_key(Modifiers::NONE, key));
            let (up, down, entered) = (pressed(Key::ArrowUp), pressed(Key::ArrowDown), pressed(Key::Enter));
            let field = search_field(ui, &mut self.typed, prompt);
            if !field.has_focus() {
                field.request_focus();
            }
            let mut rows = find(self.typed.trim());
            let first = rows.first().filter(|row| row.is_obvious).map(|_| 0);
            self.highlighted.take_if(|row| field.changed() || *row >= rows.len());
            if (up || down) && !rows.is_empty() {
                let step = if down { 1 } else { rows.len() - 1 };
                self.highlighted = Some(self.highlighted.or(first).map_or(0, |row| (row + step) % rows.len()));
            }
            let highlighted = self.highlighted.or(first);
            let clicked = rows_ui(ui, &rows, highlighted, up || down || field.changed(), row_ui);
            super::hint(ui, if rows.is_empty() && !self.typed.is_empty() { "Nothing matches." } else { footer });
            clicked.or(highlighted.filter(|_| entered)).map(|row| rows.swap_remove(row).value)
        });
        let should_close = modal.should_close();
        modal.inner.map_or(if should_close { FinderState::Closed } else { FinderState::Open }, FinderState::Picked)
    }
}

/// Returns the row that was clicked.
fn rows_ui<T>(
    ui: &mut Ui,
    rows: &[Found<T>],
    highlighted: Option<usize>,
    follow: bool,
    row_ui: impl Fn(&mut Ui, &Found<T>),
) -> Option<usize> {
    let height = ROW_HEIGHT * rows.len().min(ROWS_SHOWN) as f32;
    let mut area = ScrollArea::vertical().max_height(height).min_scrolled_height(height);
    if follow {
        area = area.vertical_scroll_offset(highlighted.unwrap_or(0).saturating_sub(ROWS_SHOWN - 2) as f32 * ROW_HEIGHT);
    }
    let mut clicked = None;
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        area.show_rows(ui, ROW_HEIGHT, rows.len(), |ui, shown| {
            for (index, row) in shown.clone().zip(&rows[shown]) {
                if list_row(ui, &row.name, ROW_HEIGHT, highlighted == Some(index), |ui| row_ui(ui, row)).clicked() {
                    clicked = Some(index);
                }
            }
        });
    });
    clicked
}
