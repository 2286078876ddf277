//! The confusion matrix, with each cell named as TP, FP or FN.

use std::cmp::Reverse;

use egui::{Rect, Ui};

use crate::dataset::{Class, ClassIndex};
use crate::eval::ConfusionMatrix;
use crate::ui::learn::tally::{self, Cell};
use crate::ui::theme;

/// With more classes than this, the rarest share the last of these rows.
const MOST_ROWS: usize = 4;

pub fn ui(ui: &Ui, area: Rect, matrix: &ConfusionMatrix, classes: &[Class]) {
    let colors = theme::colors(ui);
    let mut named = matrix.classes_in_use();
    let has_others = named.len() > MOST_ROWS;
    if has_others {
        let labels = |class: &ClassIndex| sum(matrix, |labelled, _| labelled == Some(*class));
        named.sort_by_cached_key(|class| Reverse(labels(class)));
        named.truncate(MOST_ROWS - 1);
        named.sort_unstable();
    }
    let names = named.iter().map(|class| classes[*class].name.as_str()).chain(has_others.then_some("others"));
    let names = Vec::from_iter(names.chain(["nothing"]).map(String::from));
    let background = names.len() - 1;
    let place = |class: Option<ClassIndex>| {
        class.map_or(background, |class| named.iter().position(|own| *own == class).unwrap_or(named.len()))
    };
    tally::table_ui(ui, area, &names, &names, |row, column| {
        let count = |is_right: bool| {
            sum(matrix, |labelled, predicted| {
                (place(labelled), place(predicted), labelled == predicted) == (row, column, is_right)
            })
        };
        let (count, wrong, letters, tint) = match (row == background, column == background) {
            (true, true) => return Cell { lines: vec!["TN".to_owned(), "countless".to_owned()], tint: None },
            (true, false) => (count(false), 0, "FP", colors.bad),
            (false, true) => (count(false), 0, "FN", colors.warning),
            _ if row == column => (count(true), count(false), "TP", colors.good),
            _ => (count(false), 0, "FP + FN", colors.bad),
        };
        // Only among the others can a cell of the diagonal hold mistakes too.
        let lines = match wrong {
            0 => vec![format!("*{count}*"), letters.to_owned()],
            _ => vec![format!("*{count}* TP"), format!("*{wrong}* FP+FN")],
        };
        Cell { lines, tint: (count + wrong > 0).then_some(tint) }
    });
}

fn sum(matrix: &ConfusionMatrix, is_wanted: impl Fn(Option<ClassIndex>, Option<ClassIndex>) -> bool) -> u32 {
    matrix.cells().filter(|(labelled, predicted, _)| is_wanted(*labelled, *predicted)).map(|(.., count)| count).sum()
}

pub fn formula(matrix: &ConfusionMatrix) -> Vec<String> {
    let hits = sum(matrix, |labelled, predicted| labelled == predicted);
    let (invented, missed) =
        (sum(matrix, |labelled, _| labelled.is_none()), sum(matrix, |_, predicted| predicted.is_none()));
    let confused = sum(matrix, |_, _| true) - hits - invented - missed;
    vec![
        format!(
            "TP = the diagonal = *{hits}*      FP = {invented} on nothing + {confused} of a wrong class = *{}*",
            invented + confused
        ),
        format!("FN = {missed} missed + {confused} taken for another class = *{}*", missed + confused),
    ]
}
