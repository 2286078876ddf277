//! The live figures and plots of the whole dataset.

use std::sync::Arc;

use egui::{ComboBox, Ui, Vec2, vec2};

use super::{Scoring, Trust};
use crate::eval::{Counts, Rules};
use crate::report::fraction_text;
use crate::ui::plots::matrix::{Matrix, Picked};
use crate::ui::plots::precision_recall::{self, Gesture, PrecisionRecall};
use crate::ui::{Icon, widgets};
use crate::workspace::WorkspaceCommand;
use crate::workspace::analysis::{Finding, MatchKind, Query, Results, Topic};

/// The Inspect tab's first view: everything at a glance.
pub fn ui(ui: &mut Ui, scoring: &Scoring) {
    let Some(results) = scoring.results() else { return missing_ui(ui, scoring) };
    figures_ui(ui, scoring, results);
    ui.horizontal(|ui| {
        class_choice_ui(ui, scoring, results);
        widgets::from_right(ui, |ui| coverage_ui(ui, results));
    });
    let (width, height) = (ui.available_width(), ui.available_height() - ui.spacing().item_spacing.y);
    let curve_height = (height * 0.46).min(width * 0.9).floor();
    curve_ui(ui, scoring, results, vec2(width, curve_height));
    let matrix = Matrix { focus: scoring.attention.class, ..Matrix::new(&results.matrix, results.pairing.names()) };
    matrix_ui(ui, scoring, results, &matrix, vec2(width, (height - curve_height).max(110.0)));
}

/// Says why there are no scores.
pub fn missing_ui(ui: &mut Ui, scoring: &Scoring) {
    let coverage = scoring.analysis.main.results().map(|results| results.coverage);
    let is_detecting = scoring.analysis.main.predictor().is_some_and(|predictor| predictor.is_detecting());
    match coverage.map(|coverage| coverage.waiting + coverage.scored) {
        Some(0) if coverage.is_some_and(|coverage| coverage.filtered_out > 0) => {
            let advice = "The scores follow the image list, and no listed image has labels.";
            widgets::empty_state(ui, Icon::SearchX, "Nothing to score", advice, |_| {});
        }
        Some(0) => {
            let advice = "Scores compare predictions with labels. Label a few images and the plots appear here.";
            widgets::empty_state(ui, Icon::ChartLine, "Nothing to score yet", advice, |_| {});
        }
        Some(_) if !is_detecting => {
            let advice = "The model has not been run on any of the labelled images.";
            widgets::empty_state(ui, Icon::ChartLine, "No scores yet", advice, |ui| {
                super::model::resume_ui(ui, scoring)
            });
        }
        _ => widgets::waiting(ui, "Running the model", "The plots fill in as it works."),
    }
}

/// AP and the counts of the class in view, or of all.
pub fn class_figures(results: &Results, class: Option<usize>) -> (Option<f64>, Counts) {
    let counts = class.map_or(results.totals, |class| results.board.counts([class], &results.settings));
    (results.board.average_precision(class), counts)
}

/// The counts of one class, or of all, at any confidence. Among all, a class with its own keeps that.
pub fn counts_at(results: &Results, class: Option<usize>) -> impl Fn(f64) -> Counts {
    move |confidence| match class {
        Some(class) => results.board.counts([class], confidence),
        None => {
            let own = |class| results.settings.class_confidence.get(&class).copied().unwrap_or(confidence);
            (0..results.pairing.dataset_classes()).map(|class| results.board.counts([class], own(class))).sum()
        }
    }
}

/// A row of headline figures. The counts are links to their boxes.
pub fn figures_ui(ui: &mut Ui, scoring: &Scoring, results: &Arc<Results>) {
    const INTERVAL_WIDTH: f32 = 76.0;
    let (class, rules) = (scoring.attention.class, &results.settings.rules);
    let ((ap, counts), trust) = (class_figures(results, class), scoring.trust(ui, results, class));
    let short = |count: usize| if count < 10_000 { count.to_string() } else { format!("{}k", (count + 500) / 1000) };
    ui.horizontal(|ui| {
        let is_wide = ui.available_width() > 420.0;
        let taken = if is_wide { 310.0 + INTERVAL_WIDTH } else { 285.0 };
        ui.spacing_mut().item_spacing.x = ((ui.available_width() - taken) / 5.0).clamp(6.0, 32.0);
        let help = format!("{}\n{}", rules.describe(), trust.sentence());
        widgets::stat(ui, &rules.ap_name(class.is_none()), fraction_text(ap)).on_hover_text(&help);
        if is_wide {
            ui.add_space(10.0 - ui.spacing().item_spacing.x);
            let interval = |ui: &mut Ui| {
                ui.set_width(INTERVAL_WIDTH);
                ui.spacing_mut().item_spacing.y = 0.0;
                ui.add_space(4.5);
                ui.add(egui::Label::new(trust.short()).extend());
                let name = if let Trust::TooFew(_) = trust { "too few to tell" } else { "95% interval" };
                ui.add(egui::Label::new(egui::RichText::new(name).small().weak()).extend());
            };
            ui.vertical(interval).response.on_hover_text(help);
        }
        widgets::stat(ui, "precision", fraction_text(counts.precision()))
            .on_hover_text("The share of detections that are right");
        widgets::stat(ui, "recall", fraction_text(counts.recall())).on_hover_text("The share of labels that are found");
        for (name, meaning, count, outcome) in [
            ("TP", "true positives", counts.true_positives, MatchKind::TruePositive),
            ("FP", "false positives", counts.false_positives, MatchKind::FalsePositive),
            ("FN", "missed objects", counts.false_negatives, MatchKind::FalseNegative),
        ] {
            let help = format!("Show the {} {meaning}", widgets::count(count));
            if widgets::stat_link(ui, name, short(count), &help).clicked() {
                scoring.open_gallery(Query::Matches(class, outcome));
            }
        }
    });
}

/// What the figures are of: the protocol and the images.
pub fn coverage_ui(ui: &mut Ui, results: &Results) {
    let coverage = results.coverage;
    let images = match coverage.waiting {
        0 => widgets::counted(coverage.scored, "image"),
        waiting => {
            format!("{} of {}", widgets::count(coverage.scored), widgets::counted(coverage.scored + waiting, "image"))
        }
    };
    let mut detail = match (coverage.trained_scored, coverage.left_out()) {
        _ if coverage.is_too_few() => format!("{images}: too few to tell"),
        _ if coverage.in_trained_clips > 0 => format!("{images}, video trained on"),
        (0, 0) if coverage.filtered_out > 0 => format!("{images}, filtered"),
        (0, 0) => images,
        (0, left_out) => format!("{images}, {} left out", widgets::count(left_out)),
        _ => format!("{images}, trained on"),
    };
    if coverage.gaps.assumed_empty > 0 {
        detail += &format!("\n{} taken as background", widgets::count(coverage.gaps.assumed_empty));
    }
    let measure = Rules { slice: None, ..results.settings.rules.clone() }.describe();
    let text = egui::RichText::new(format!("{measure}\n{detail}")).size(10.5);
    let text = if coverage.trained_scored + coverage.in_trained_clips > 0 || coverage.is_too_few() {
        text.color(ui.visuals().warn_fg_color)
    } else {
        text.weak()
    };
    let notes = [coverage.gaps.notes(), coverage.notes()].concat();
    let label = ui.add(egui::Label::new(text).extend());
    if !notes.is_empty() {
        label.on_hover_text(notes.join("\n"));
    }
}

pub fn class_choice_ui(ui: &mut Ui, scoring: &Scoring, results: &Results) {
    let names = results.pairing.names();
    let name = |class: Option<usize>| class.map_or("All classes", |class| &names[class]);
    let classes = precision_recall::chosen(results.board.curves(), None).map(|(class, _)| Some(class));
    let combo = ComboBox::from_id_salt("class").width(130.0).truncate();
    scoring.app.adjust(&scoring.attention.class, WorkspaceCommand::FocusOn, |class| {
        let choices = [None].into_iter().chain(classes);
        widgets::drop_down(ui, combo, class, choices, name).accessible_name("Class in the plots");
    });
}

pub fn curve_ui(ui: &mut Ui, scoring: &Scoring, results: &Arc<Results>, size: Vec2) {
    let class = scoring.attention.class;
    let curves = precision_recall::chosen(results.board.curves(), class)
        .map(|(class, curve)| (curve, scoring.class_color(class)));
    let baseline =
        scoring.baseline().into_iter().flat_map(|(_, other)| precision_recall::chosen(other.board.curves(), class));
    let band =
        scoring.trust(ui, results, class).interval().and_then(|_| scoring.settled(ui, Topic::Band(class), results));
    let plot = PrecisionRecall {
        curves: curves.collect(),
        baseline: baseline.map(|(_, curve)| curve).collect(),
        band: if let Some(Finding::Band(band)) = band { band } else { &[] },
        counts_at: &counts_at(results, class),
        confidence: scoring.settings.confidence_of(class),
    };
    match plot.ui(ui, size) {
        Some(Gesture::Confidence(confidence)) => scoring.drag_confidence(class, confidence),
        Some(Gesture::Point(score)) => scoring.open_gallery(Query::FromScore(class, score)),
        None => {}
    }
}

/// The matrix, over a line that accounts for any difference between its diagonal and the true positives.
pub fn matrix_ui(ui: &mut Ui, scoring: &Scoring, results: &Results, matrix: &Matrix, size: Vec2) {
    const NOTE_HEIGHT: f32 = 13.0;
    ui.spacing_mut().item_spacing.y = 0.0;
    match matrix.ui(ui, size - vec2(0.0, NOTE_HEIGHT)) {
        Some(Picked::Cell(labelled, predicted)) => scoring.open_gallery(Query::Confusion { labelled, predicted }),
        Some(Picked::Folded { classes, are_right }) => scoring.open_gallery(Query::Folded { classes, are_right }),
        None => {}
    }
    let right =
        (0..results.matrix.classes()).map(|class| results.matrix.count(Some(class), Some(class)) as usize).sum();
    if right != results.totals.true_positives {
        let [right, hits] = [right, results.totals.true_positives].map(widgets::count);
        let note = egui::RichText::new(format!("Diagonal {right}, TP {hits}: the matrix pairs by plain IoU alone."))
            .size(10.5);
        ui.add(egui::Label::new(note.weak()).truncate()).on_hover_text(
            "TP, FP and FN follow the protocol: the best score chooses its label first, and VOC counts each box one \
             pixel wider and higher. So a box on the edge of matching can count in one and not in the other.",
        );
    }
}
