//! Finding the best thresholds, overall and for each class.

use egui::{Button, Ui, Vec2, vec2};

use super::{Scoring, scores};
use crate::detect::nms::Method;
use crate::report::sweep::Sweep;
use crate::ui::plots::sweep::SweepPlots;
use crate::ui::{Icon, widgets};
use crate::workspace::WorkspaceCommand;
use crate::workspace::analysis::{Finding, Results, Study, Topic};

/// The Inspect tab's view: both plots, one over the other.
pub fn ui(ui: &mut Ui, scoring: &Scoring) {
    with_sweep(ui, scoring, |ui, scoring, results, sweep| {
        ui.horizontal(|ui| {
            scores::class_choice_ui(ui, scoring, results);
            every_class_ui(ui, scoring, results, sweep);
        });
        let size = vec2(ui.available_width(), ((ui.available_height() - 76.0) / 2.0).clamp(100.0, 340.0));
        average_precision_ui(ui, scoring, sweep, size);
        f1_ui(ui, scoring, sweep, size);
    });
}

/// Calls `content` once there is a sweep, and until then says why there is none.
pub fn with_sweep(ui: &mut Ui, scoring: &Scoring, content: impl FnOnce(&mut Ui, &Scoring, &Results, &Sweep)) {
    let Some(results) = scoring.results() else { return scores::missing_ui(ui, scoring) };
    if scoring.analysis.main.predictor().is_some_and(|predictor| predictor.is_detecting()) {
        return widgets::waiting(ui, "Running the model", "Thresholds are tried once it has seen every image.");
    }
    if !results.coverage.can_tune() {
        let advice =
            "Thresholds chosen on a test split would flatter its score. Score a validation split to find them.";
        return widgets::empty_state(ui, Icon::ChartLine, "Only test images", advice, |_| {});
    }
    if results.settings.nms.method == Method::Off {
        let advice = "These boxes are taken as final. If they are raw, turn NMS on.";
        return widgets::empty_state(ui, Icon::Layers, "NMS is off", advice, |ui| {
            if widgets::primary_button(ui, "Turn NMS on").clicked() {
                scoring.adjust_nms(|nms| nms.method = Method::default());
            }
        });
    }
    match scoring.study(Topic::Sweep, results) {
        Study { finding: Some(Finding::Sweep(sweep)), is_current: true, .. } => {
            if let Some(note) = results.coverage.tuning_note() {
                widgets::hint(ui, note);
            }
            content(ui, scoring, results, sweep);
        }
        Study { progress, .. } => {
            widgets::empty_state(ui, Icon::Hourglass, "Trying every threshold", "From 0.05 to 0.95.", |ui| {
                let fraction = progress.and_then(|progress| progress.fraction()).unwrap_or(0.0);
                widgets::meter(ui, 160.0, fraction as f32, ui.visuals().hyperlink_color);
                ui.request_repaint_after_secs(0.25);
            })
        }
    }
}

pub fn average_precision_ui(ui: &mut Ui, scoring: &Scoring, sweep: &Sweep, size: Vec2) {
    let class = scoring.attention.class;
    // Pinned settings that differ only in their threshold would give the same line.
    let is_other = |other: &Results| {
        scoring.analysis.compared.predictor().is_some()
            || other.settings.nms.with_tolerance(0.0) != scoring.settings.nms.with_tolerance(0.0)
    };
    let second = scoring.baseline().filter(|(_, other)| other.settings.nms.method != Method::Off && is_other(other));
    let baseline = second.and_then(|(_, other)| scoring.study(Topic::Sweep, other).finding);
    let baseline = if let Some(Finding::Sweep(sweep)) = baseline { Some(sweep) } else { None };
    let plots = SweepPlots { sweep, baseline, class, settings: scoring.settings };
    let clicked = plots.average_precision_ui(ui, size);
    let offered = sweep.best_ap(class).filter(|best| {
        let (score, tolerance) = (class.map_or("mAP", |_| "AP"), scoring.settings.nms.method.tolerance_name());
        let text = format!("Best {score} {:.3} at {tolerance} {:.2}", best.ap, best.nms);
        offer_ui(ui, text, "Apply the best AP", scoring.settings.nms.tolerance_of(class) != best.nms)
    });
    if let Some(tolerance) = clicked.or(offered.map(|best| best.nms)) {
        scoring.adjust_nms(|nms| nms.set_tolerance(class, tolerance));
    }
}

pub fn f1_ui(ui: &mut Ui, scoring: &Scoring, sweep: &Sweep, size: Vec2) {
    let class = scoring.attention.class;
    let clicked = SweepPlots { sweep, baseline: None, class, settings: scoring.settings }.f1_ui(ui, size);
    let offered = sweep.best_f1(class).filter(|best| {
        let text = format!("Best F1 {:.3} at NMS {:.2}, confidence {:.2}", best.f1, best.nms, best.confidence);
        let in_force = (scoring.settings.nms.tolerance_of(class), scoring.settings.confidence);
        offer_ui(ui, text, "Apply the best F1", in_force != (best.nms, best.confidence))
    });
    if let Some((tolerance, confidence)) = clicked.or(offered.map(|best| (best.nms, best.confidence))) {
        scoring.adjust_nms(|nms| nms.set_tolerance(class, tolerance));
        scoring.app.send(WorkspaceCommand::SetConfidence(confidence));
    }
}

pub fn every_class_ui(ui: &mut Ui, scoring: &Scoring, results: &Results, sweep: &Sweep) {
    let button =
        ui.add_enabled(scoring.settings.nms.method != Method::SoftGaussian, Button::new("Apply each class's best"));
    let help = "Gives each class the NMS threshold with its highest AP. With few labels to a class, that fits these images more than it will others.";
    if button.on_hover_text(help).clicked() {
        let best = |class| {
            Some((class, sweep.best_ap(Some(class))?.nms)).filter(|(_, best)| *best != scoring.settings.nms.iou)
        };
        scoring.adjust_nms(|nms| nms.class_iou = (0..results.pairing.dataset_classes()).filter_map(best).collect());
    }
}

fn offer_ui(ui: &mut Ui, text: String, name: &str, is_new: bool) -> bool {
    let (text, mut is_clicked) = (egui::RichText::new(widgets::icon_text(Icon::Diamond, text)).size(12.0), false);
    let apply = |ui: &mut Ui| is_clicked = ui.add_enabled(is_new, Button::new("Apply")).accessible_name(name).clicked();
    ui.horizontal(|ui| widgets::name_with(ui, text, apply));
    is_clicked
}
