//! The confusion matrix, readable at any size and with any number of classes.

use std::cmp::Reverse;
use std::f32::consts::FRAC_PI_4;

use egui::epaint::TextShape;
use egui::{Align2, CursorIcon, FontId, Rect, Sense, Ui, UiBuilder, Vec2, pos2, vec2};
use egui_plot::Heatmap;
use rustc_hash::FxHashMap;

use super::{fitted, read_out};
use crate::dataset::ClassIndex;
use crate::eval::ConfusionMatrix;
use crate::ui::theme;

/// The least height and width of a cell that leave its name and count readable.
const LEAST_CELL: Vec2 = vec2(22.0, 14.0);
const LARGEST_CELL: Vec2 = vec2(96.0, 64.0);
const NAME_SIZE: f32 = 10.0;
const LONGEST_NAME: f32 = 72.0;
const TITLE_ROOM: f32 = 15.0;

/// A row or a column: one class, several folded together, or the background, which is `[None]`.
///
/// The folded classes have a second column, which is empty here, for where one of them is taken for another.
pub type Group = Vec<Option<ClassIndex>>;

/// What the user clicked.
pub enum Picked {
    /// A row and a column.
    Cell(Group, Group),
    /// One of the two cells in which the folded classes meet themselves.
    Folded { classes: Group, are_right: bool },
}

pub struct Matrix<'a> {
    pub matrix: &'a ConfusionMatrix,
    pub names: &'a [String],
    /// Shows each count as a share of its row.
    pub rates: bool,
    /// Scrolls through every class. Otherwise those that do not fit, the rarest, are folded into one row and column.
    pub all_classes: bool,
    /// A class that is never folded, with those it is confused with first in line.
    pub focus: Option<ClassIndex>,
}

impl<'a> Matrix<'a> {
    pub fn new(matrix: &'a ConfusionMatrix, names: &'a [String]) -> Self {
        Self { matrix, names, rates: false, all_classes: false, focus: None }
    }

    pub fn ui(&self, ui: &mut Ui, size: Vec2) -> Option<Picked> {
        let (outer, _) = ui.allocate_exact_size(size, Sense::hover());
        let in_use = self.matrix.classes_in_use();
        let margins = |slanted: bool| Vec2::splat(TITLE_ROOM) + vec2(LONGEST_NAME, column_names_height(slanted));
        let slanted = (size.x - margins(false).x) / ((in_use.len() + 1) as f32) < 60.0;
        let room = (size - margins(slanted)).max(LEAST_CELL * 3.0);
        let fitting = (room / LEAST_CELL).floor();
        let [all_rows, all_columns] = self.groups(in_use, if self.all_classes { Vec2::INFINITY } else { fitting });
        let whole = vec2(all_columns.len() as f32, all_rows.len() as f32);
        let visible = fitting.min(whole);
        let cell = (room / visible).min(LARGEST_CELL).floor();
        let cell = vec2(cell.x, cell.y.min(cell.x));
        let area = Rect::from_min_size(outer.min + vec2(margins(slanted).x, 0.0), cell * visible);
        let first = scroll(ui, area, cell, whole - visible);
        let columns = &all_columns[first.x as usize..][..visible.x as usize];
        let rows = &all_rows[first.y as usize..][..visible.y as usize];

        let cells = self.cells(rows, columns);
        let shown = self.heat_ui(ui, area, &cells, columns.len());
        let response = shown.accessible_name("Confusion matrix plot");
        super::picture::offer_rect(&response, outer, "confusion-matrix");
        let hovered = super::pointer(&response)
            .map(|pointer| ((pointer - area.min) / cell).floor().clamp(Vec2::ZERO, visible - Vec2::splat(1.0)));
        let hovered = hovered.map(|at| (at.y as usize, at.x as usize));
        self.paint_counts(ui, area, cell, &cells, columns.len());
        self.paint_names(ui, outer, area, [rows, columns], hovered, slanted);

        let (row, column) = hovered?;
        let Cell { count, share, .. } = cells[row * columns.len() + column];
        let place = Rect::from_min_size(area.min + cell * vec2(column as f32, row as f32), cell);
        ui.painter().rect_stroke(place, 0, (1.5, theme::colors(ui).text_strong), egui::StrokeKind::Inside);
        let (labelled, predicted, percent) = (self.name(&rows[row]), self.name(&columns[column]), share * 100.0);
        let text = match (&rows[row][..], &columns[column][..]) {
            ([None], [None]) => "True negatives cannot be counted for boxes".to_owned(),
            ([_, _, ..], []) => {
                format!("One of the {labelled} taken for another of them\n{count}, or {percent:.0}% of the row")
            }
            (_, []) => return None,
            ([_, _, ..], [_, _, ..]) => {
                format!("The {labelled}, predicted rightly\n{count}, or {percent:.0}% of the row")
            }
            _ => format!("Labelled {labelled}\nPredicted {predicted}\n{count}, or {percent:.0}% of the row"),
        };
        read_out(&response, text);
        if count == 0 {
            return None;
        }
        ui.set_cursor_icon(CursorIcon::PointingHand);
        response.clicked().then(|| match (rows[row].clone(), &columns[column]) {
            (classes, column) if classes.len() > 1 && column.len() != 1 => {
                Picked::Folded { classes, are_right: !column.is_empty() }
            }
            (row, column) => Picked::Cell(row, column.clone()),
        })
    }

    /// The rows and the columns, as many as fit, in the classes' order and ending with the background.
    fn groups(&self, mut classes: Vec<ClassIndex>, fitting: Vec2) -> [Vec<Group>; 2] {
        let mut folded = Vec::new();
        if classes.len() as f32 >= fitting.min_elem() {
            // For each class, its counts with the one in focus and all its counts.
            let mut weights = vec![(0, 0); self.matrix.classes()];
            for (labelled, predicted, count) in self.matrix.cells().filter(|(labelled, ..)| labelled.is_some()) {
                for (class, other) in [(labelled, predicted), (predicted, labelled)] {
                    if let Some((with_focus, involved)) = class.map(|class| &mut weights[class]) {
                        *with_focus += count * u32::from(self.focus.is_some() && other == self.focus);
                        *involved += count;
                    }
                }
            }
            classes.sort_by_key(|class| Reverse((self.focus == Some(*class), weights[*class])));
            folded = classes.split_off((fitting - vec2(3.0, 2.0)).min_elem() as usize).into_iter().map(Some).collect();
            classes.sort_unstable();
        }
        let singles = classes.into_iter().map(|class| vec![Some(class)]);
        let rows: Vec<_> = singles.chain((!folded.is_empty()).then(|| folded.clone())).chain([vec![None]]).collect();
        let mut columns = rows.clone();
        if !folded.is_empty() {
            columns.insert(rows.len() - 1, Group::new());
        }
        [rows, columns]
    }

    fn cells(&self, rows: &[Group], columns: &[Group]) -> Vec<Cell> {
        let places = |groups: &[Group]| -> FxHashMap<_, _> {
            groups.iter().enumerate().flat_map(|(at, group)| group.iter().map(move |class| (*class, at))).collect()
        };
        let (row_of, column_of, among_folded) = (places(rows), places(columns), columns.iter().position(Vec::is_empty));
        let (mut cells, mut totals) = (vec![Cell::default(); rows.len() * columns.len()], vec![0; rows.len()]);
        for (labelled, predicted, count) in self.matrix.cells() {
            let Some(&row) = row_of.get(&labelled) else { continue };
            totals[row] += count;
            let (is_right, is_in_row) = (labelled == predicted, row_of.get(&predicted) == Some(&row));
            if let Some(column) = if is_in_row && !is_right { among_folded } else { column_of.get(&predicted).copied() }
            {
                let cell = &mut cells[row * columns.len() + column];
                (cell.count, cell.is_right) = (cell.count + count, is_right);
            }
        }
        for (index, cell) in cells.iter_mut().enumerate() {
            cell.share = f64::from(cell.count) / f64::from(totals[index / columns.len()].max(1));
        }
        cells
    }

    /// The diagonal is blue and mistakes are orange. A cell's strength follows the figure that is shown in it.
    fn heat_ui(&self, ui: &mut Ui, area: Rect, cells: &[Cell], columns: usize) -> egui::Response {
        let colors = theme::colors(ui);
        let largest = f64::from(cells.iter().map(|cell| cell.count).max().unwrap_or(0).max(1));
        let strength = |cell: &Cell| if self.rates { cell.share } else { f64::from(cell.count) / largest }.sqrt();
        let values = cells.iter().map(|cell| if cell.is_right { strength(cell) } else { -strength(cell) }).collect();
        let empty = colors.panel.lerp_to_gamma(colors.control, 0.5);
        let color = move |value: f64| {
            let full = if value > 0.0 { colors.accent } else { colors.warning };
            if value == 0.0 { empty } else { empty.lerp_to_gamma(full, 0.12 + 0.5 * value.abs() as f32) }
        };
        let ui = &mut ui.new_child(UiBuilder::new().max_rect(area));
        let plot = super::fixed(ui, "Confusion matrix", area.size()).min_size(Vec2::ZERO).invert_y(true);
        let shown = plot.show_axes(false).show_grid(false).show(ui, |plot| {
            plot.set_plot_bounds_x(0.0..=columns as f64);
            plot.set_plot_bounds_y(0.0..=(cells.len() / columns) as f64);
            plot.heatmap(Heatmap::new(values, columns).custom_mapping(Box::new(color)).show_labels(false));
        });
        shown.response
    }

    fn paint_counts(&self, ui: &Ui, area: Rect, cell: Vec2, cells: &[Cell], columns: usize) {
        let (colors, painter) = (theme::colors(ui), ui.painter());
        for column in 1..columns {
            painter.vline(area.left() + cell.x * column as f32, area.y_range(), (1.0, colors.panel));
        }
        for row in 1..cells.len() / columns {
            painter.hline(area.x_range(), area.top() + cell.y * row as f32, (1.0, colors.panel));
        }
        let font = FontId::proportional(if cell.x >= 40.0 && cell.y >= 20.0 { 12.0 } else { 9.5 });
        for (index, Cell { count, share, .. }) in cells.iter().enumerate().filter(|(_, cell)| cell.count > 0) {
            let text = match *count {
                _ if self.rates && *share < 0.005 => "<1".to_owned(),
                _ if self.rates => format!("{:.0}{}", share * 100.0, if cell.x >= 40.0 { "%" } else { "" }),
                1000.. if cell.x < 48.0 => format!("{}k", (count + 500) / 1000),
                _ => count.to_string(),
            };
            let center = area.min + cell * vec2((index % columns) as f32 + 0.5, (index / columns) as f32 + 0.5);
            painter.text(center, Align2::CENTER_CENTER, text, font.clone(), colors.text_strong);
        }
    }

    fn paint_names(
        &self,
        ui: &Ui,
        outer: Rect,
        area: Rect,
        [rows, columns]: [&[Group]; 2],
        hovered: Option<(usize, usize)>,
        slanted: bool,
    ) {
        let (colors, painter) = (theme::colors(ui), ui.painter());
        let cell = area.size() / vec2(columns.len() as f32, rows.len() as f32);
        let (hovered_row, hovered_column) = hovered.unzip();
        let name = |group: &Group, width: f32, is_hovered: bool| {
            fitted(ui, self.name(group), NAME_SIZE, width, if is_hovered { colors.accent } else { colors.text })
        };
        for (index, row) in rows.iter().enumerate() {
            let name = name(row, LONGEST_NAME - 5.0, hovered_row == Some(index));
            let end = pos2(area.left() - 5.0, area.top() + cell.y * (index as f32 + 0.5));
            painter.galley(end - vec2(name.size().x, name.size().y / 2.0), name, colors.text);
        }
        for (index, column) in columns.iter().enumerate() {
            let width = if slanted { LONGEST_NAME - 10.0 } else { cell.x };
            let name = name(column, width, hovered_column == Some(index));
            let top = pos2(area.left() + cell.x * (index as f32 + 0.5), area.bottom() + 3.0);
            let (start, angle) = match slanted {
                true => (top - Vec2::angled(-FRAC_PI_4) * name.size().x - vec2(4.0, 2.0), -FRAC_PI_4),
                false => (top - vec2(name.size().x / 2.0, 0.0), 0.0),
            };
            painter.add(TextShape::new(start, name, colors.text).with_angle(angle));
        }
        let title = |title| fitted(ui, title, theme::SMALL_SIZE, 100.0, colors.text_weak);
        let (across, down) = (title("predicted"), title("labelled"));
        let below = area.bottom() + column_names_height(slanted);
        painter.galley(pos2(area.center().x - across.size().x / 2.0, below), across, colors.text);
        let start = pos2(outer.left() - 2.0, area.center().y + down.size().x / 2.0);
        painter.add(TextShape::new(start, down, colors.text).with_angle(-2.0 * FRAC_PI_4));
    }

    fn name(&self, group: &[Option<ClassIndex>]) -> String {
        match group {
            [Some(class)] => self.names[*class].clone(),
            [None] => "background".to_owned(),
            [] => "mixed up".to_owned(),
            _ => format!("{} others", group.len()),
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Cell {
    count: u32,
    /// Of its whole row.
    share: f64,
    is_right: bool,
}

fn column_names_height(slanted: bool) -> f32 {
    if slanted { LONGEST_NAME * 0.72 } else { 18.0 }
}

/// The first visible column and row. The wheel follows the diagonal and a drag goes anywhere, both by whole cells.
fn scroll(ui: &Ui, area: Rect, cell: Vec2, hidden: Vec2) -> Vec2 {
    let id = ui.scope_id().with("matrix scroll");
    let mut first: Vec2 = ui.data(|data| data.get_temp(id)).unwrap_or_default();
    if ui.rect_contains_pointer(area) {
        let drag =
            |input: &egui::InputState| if input.pointer.primary_down() { input.pointer.delta() } else { Vec2::ZERO };
        let (wheel, dragged) = ui.input(|input| (input.smooth_scroll_delta() / cell, drag(input) / cell));
        first -= dragged + vec2(wheel.x + wheel.y * hidden.x / hidden.y.max(1.0), wheel.y);
    }
    first = first.clamp(Vec2::ZERO, hidden);
    ui.data_mut(|data| data.insert_temp(id, first));
    let whole = area.size() + hidden * cell;
    let start = area.min + first.round() * cell / whole * area.size();
    let end = area.max - (hidden - first.round()) * cell / whole * area.size();
    let stroke = (3.0, theme::colors(ui).text_weak);
    if hidden.x > 0.0 {
        ui.painter().hline(start.x..=end.x, area.top() - 3.0, stroke);
    }
    if hidden.y > 0.0 {
        ui.painter().vline(area.right() + 3.0, start.y..=end.y, stroke);
    }
    first.round()
}
