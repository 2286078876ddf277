//! Tables of true and false positives and negatives, with every cell named.

use egui::{Align2, Color32, Rect, Ui, Vec2, pos2, vec2};

use super::notation::{self, LABEL_SIZE};
use super::stage;
use crate::eval::Counts;
use crate::ui::{plots, theme, widgets};

const LARGEST_CELL: Vec2 = vec2(170.0, 110.0);
const LONGEST_NAME: f32 = 96.0;
const LINE_HEIGHT: f32 = 20.0;

/// What a cell says, line by line, and its colour unless it counts nothing.
#[derive(Clone, Default)]
pub struct Cell {
    pub lines: Vec<String>,
    pub tint: Option<Color32>,
}

/// A table with the truth down its side and the detector's answers across its top.
pub fn table_ui(ui: &Ui, area: Rect, rows: &[String], columns: &[String], cell_at: impl Fn(usize, usize) -> Cell) {
    let (colors, painter) = (theme::colors(ui), ui.painter());
    let name = |name: &String, width: f32| plots::fitted(ui, name, LABEL_SIZE, width, colors.text);
    let side = rows.iter().map(|row| name(row, LONGEST_NAME).size().x).fold(52.0, f32::max) + 8.0;
    let corner = area.min + vec2(side, 2.0 * LINE_HEIGHT);
    let size = ((area.max - corner) / vec2(columns.len() as f32, rows.len() as f32)).min(LARGEST_CELL).floor();
    let top = pos2(corner.x + size.x * columns.len() as f32 / 2.0, area.top());
    notation::paint(ui, top, Align2::CENTER_TOP, "predicted", LABEL_SIZE, colors.text_weak);
    notation::paint(ui, corner - vec2(8.0, 1.0), Align2::RIGHT_BOTTOM, "labelled", LABEL_SIZE, colors.text_weak);
    for (column, text) in columns.iter().enumerate() {
        let (text, foot) = (name(text, size.x), stage::cell(corner, size, column, 0).center_top() - vec2(0.0, 3.0));
        painter.galley(Align2::CENTER_BOTTOM.anchor_size(foot, text.size()).min, text, colors.text);
    }
    for (row, text) in rows.iter().enumerate() {
        let (galley, end) =
            (name(text, LONGEST_NAME), stage::cell(corner, size, 0, row).left_center() - vec2(8.0, 0.0));
        painter.galley(Align2::RIGHT_CENTER.anchor_size(end, galley.size()).min, galley, colors.text);
        for (column, heading) in columns.iter().enumerate() {
            let (place, cell) = (stage::cell(corner, size, column, row), cell_at(row, column));
            cell.ui(ui, place);
            notation::describe(ui, place, format!("{text}, {heading}: {}", cell.lines.join(", ").replace('*', "")));
        }
    }
}

impl Cell {
    fn ui(&self, ui: &Ui, place: Rect) {
        let colors = theme::colors(ui);
        let (fill, color) = match self.tint {
            Some(tint) => (colors.raised.lerp_to_gamma(tint, 0.3), colors.text_strong),
            None => (colors.panel.lerp_to_gamma(colors.control, 0.6), colors.text_weak),
        };
        ui.painter().rect_filled(place.shrink(1.5), 4, fill);
        let is_large = place.width() >= 104.0 && place.height() >= 54.0;
        let pitch = if is_large { 24.0 } else { 17.0 };
        for (index, line) in self.lines.iter().enumerate() {
            let middle = place.center() + vec2(0.0, pitch * (index as f32 - (self.lines.len() - 1) as f32 / 2.0));
            let size = if is_large && index == 0 { 18.0 } else { LABEL_SIZE };
            notation::paint(ui, middle, Align2::CENTER_CENTER, line, size, color);
        }
    }
}

/// The four outcomes of a question that has the answers yes and no. True negatives may be past counting.
pub fn outcomes_ui(ui: &Ui, area: Rect, counts: Counts, true_negatives: Option<usize>) {
    let colors = theme::colors(ui);
    let cells = [
        (Some(counts.true_positives), "TP", "true positives", colors.good),
        (Some(counts.false_negatives), "FN", "false negatives", colors.warning),
        (Some(counts.false_positives), "FP", "false positives", colors.bad),
        (true_negatives, "TN", "true negatives", colors.accent),
    ];
    let names = ["object", "nothing"].map(String::from);
    table_ui(ui, area, &names, &names, |row, column| match cells[2 * row + column] {
        (Some(count), letters, name, tint) => {
            Cell { lines: vec![format!("*{} {letters}*", widgets::count(count)), name.to_owned()], tint: Some(tint) }
        }
        (None, letters, ..) => Cell { lines: vec![format!("*{letters}*"), "countless".to_owned()], tint: None },
    });
}

/// The share of all answers that are right, written out.
pub fn accuracy_formula(counts: Counts, true_negatives: usize) -> String {
    let all = counts.labels() + counts.false_positives + true_negatives;
    let accuracy = (counts.true_positives + true_negatives) as f64 / all.max(1) as f64;
    let [hits, negatives, all] = [counts.true_positives, true_negatives, all].map(widgets::count);
    format!("accuracy = (TP + TN) / all = ({hits} + {negatives}) / {all} = *{accuracy:.3}*")
}
