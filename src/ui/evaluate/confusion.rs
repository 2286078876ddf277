//! The confusion matrix, beside the pairs of classes that are confused most.

use egui::{Margin, Panel, Ui, vec2};

use crate::eval::Confusion;
use crate::ui::plots::matrix::Matrix;
use crate::ui::scoring::{Scoring, scores};
use crate::ui::{theme, widgets};
use crate::workspace::analysis::{Query, Results};

#[derive(Default)]
pub struct ConfusionPage {
    rates: bool,
    all_classes: bool,
}

impl ConfusionPage {
    pub fn ui(&mut self, ui: &mut Ui, scoring: &Scoring, results: &Results) {
        let frame = egui::Frame::new().inner_margin(Margin { right: 10, ..Margin::ZERO });
        let pairs = Panel::left("confusions").frame(frame).resizable(false).exact_size(200.0);
        pairs.show(ui, |ui| widgets::section(ui, "Most confused", |ui| pairs_ui(ui, scoring, results)));
        let frame = egui::Frame::new().inner_margin(Margin { left: 10, ..Margin::ZERO });
        frame.show(ui, |ui| self.matrix_ui(ui, scoring, results));
    }

    fn matrix_ui(&mut self, ui: &mut Ui, scoring: &Scoring, results: &Results) {
        ui.horizontal(|ui| {
            widgets::segmented(ui, &mut self.rates, &[(false, "Counts"), (true, "Rates")]);
            widgets::segmented(ui, &mut self.all_classes, &[(false, "What fits"), (true, "Every class")]);
        });
        let (rates, all_classes, focus) = (self.rates, self.all_classes, scoring.attention.class);
        let matrix = Matrix { rates, all_classes, focus, ..Matrix::new(&results.matrix, results.pairing.names()) };
        ui.add_space(4.0);
        scores::matrix_ui(ui, scoring, results, &matrix, ui.available_size() - vec2(6.0, 0.0));
    }
}

fn pairs_ui(ui: &mut Ui, scoring: &Scoring, results: &Results) {
    let involves =
        |pair: &&Confusion| scoring.attention.class.is_none_or(|c| pair.labelled == c || pair.predicted == c);
    let (names, pairs) = (results.pairing.names(), Vec::from_iter(results.matrix.confusions().iter().filter(involves)));
    let advice = match pairs[..] {
        [] => "\nNo class is taken for another.",
        [first, second, ..] if first.count == second.count => {
            "\nThe first pairs tie, and are ranked by their highest score."
        }
        _ => "",
    };
    let (iou, confidence) = (results.settings.rules.iou, results.settings.describe_confidence());
    widgets::hint(ui, format!("Labelled → predicted, at IoU {iou:.2} and {confidence}.{advice}"));
    widgets::list(ui, &pairs, |ui, &&Confusion { labelled, predicted, count, .. }| {
        let query = Query::Confusion { labelled: vec![Some(labelled)], predicted: vec![Some(predicted)] };
        let name = format!("{} → {}", names[labelled], names[predicted]);
        let content = |ui: &mut Ui| widgets::name_with(ui, &name, |ui| drop(ui.strong(widgets::count(count as usize))));
        if widgets::list_row(ui, &name, theme::ROW_HEIGHT, scoring.attention.query.as_ref() == Some(&query), content)
            .clicked()
        {
            scoring.open_gallery(query);
        }
    });
}
