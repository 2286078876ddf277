//! Finding the best thresholds, overall and for each class.

use egui::{Button, Ui, Vec2, vec2};

use super::{Desk, scores};
use crate::detect::nms::Method;
use crate::report::sweep::Sweep;
use crate::ui::plots::sweep::SweepPlots;
use crate::ui::{Icon, widgets};
use crate::workspace::analysis::Results;

/// The Inspect tab's view: both plots, one over the other.
pub(super) fn ui(ui: &mut Ui, desk: &mut Desk) {
    with_sweep(ui, desk, |ui, desk, results, sweep| {
        ui.horizontal(|ui| {
            scores::class_choice_ui(ui, desk, results);
            every_class_ui(ui, desk, results, sweep);
        });
        let size = vec2(ui.available_width(), ((ui.available_height() - 76.0) / 2.0).clamp(100.0, 340.0));
        average_precision_ui(ui, desk, sweep, size);
        f1_ui(ui, desk, sweep, size);
    });
}

/// Calls `content` once there is a sweep, and until then says why there is none.
pub fn with_sweep(ui: &mut Ui, desk: &mut Desk, content: impl FnOnce(&mut Ui, &mut Desk, &Results, &Sweep)) {
    let Some(results) = desk.results() else { return scores::missing_ui(ui, desk) };
    if desk.analysis.main.source().is_some_and(|source| source.is_detecting()) {
        return widgets::empty_state(
            ui,
            Icon::Hourglass,
            "Running the model",
            "Thresholds are tried once it has seen every image.",
            |_| {},
        );
    }
    if !results.coverage.can_tune() {
        let advice =
            "Thresholds chosen on a test split would flatter its score. Score a validation split to find them.";
        return widgets::empty_state(ui, Icon::ChartLine, "Only test images", advice, |_| {});
    }
    if results.settings.nms.method == Method::Off {
        return widgets::empty_state(
            ui,
            Icon::Layers,
            "NMS is off",
            "These boxes are taken as final. If they are raw, turn NMS on.",
            |ui| {
                if widgets::primary_button(ui, "Turn NMS on").clicked() {
                    desk.settings.nms.method = Method::default();
                }
            },
        );
    }
    let study = desk.analysis.sweep(desk.jobs, results);
    match (study.value, study.working) {
        (Some(sweep), None) => {
            if let Some(note) = results.coverage.tuning_note() {
                widgets::hint(ui, note);
            }
            content(ui, desk, results, &sweep);
        }
        (_, working) => {
            widgets::empty_state(ui, Icon::Hourglass, "Trying every threshold", "From 0.05 to 0.95.", |ui| {
                widgets::meter(
                    ui,
                    160.0,
                    working.and_then(|progress| progress.fraction()).unwrap_or(0.0) as f32,
                    ui.visuals().hyperlink_color,
                );
                ui.request_repaint_after_secs(0.25);
            })
        }
    }
}

pub fn average_precision_ui(ui: &mut Ui, desk: &mut Desk, sweep: &Sweep, size: Vec2) {
    let class = desk.attention.class;
    // Pinned settings that differ only in their threshold would give the same line.
    let is_other = |other: &Results| {
        desk.analysis.second.source().is_some()
            || other.settings.nms.with_tolerance(0.0) != desk.settings.nms.with_tolerance(0.0)
    };
    let second = desk.baseline().filter(|(_, other)| other.settings.nms.method != Method::Off && is_other(other));
    let baseline = second.and_then(|(_, other)| desk.analysis.sweep(desk.jobs, other).value);
    let plots = SweepPlots { sweep, baseline: baseline.as_deref(), class, settings: &desk.settings };
    let clicked = plots.average_precision_ui(ui, size);
    let offered = sweep.best_ap(class).filter(|best| {
        let text = format!(
            "Best {} {:.3} at {} {:.2}",
            if class.is_some() { "AP" } else { "mAP" },
            best.ap,
            desk.settings.nms.method.tolerance_name(),
            best.nms
        );
        offer_ui(ui, text, "Apply the best AP", desk.settings.nms.tolerance_of(class) != best.nms)
    });
    if let Some(tolerance) = clicked.or(offered.map(|best| best.nms)) {
        desk.settings.nms.set_tolerance(class, tolerance);
    }
}

pub fn f1_ui(ui: &mut Ui, desk: &mut Desk, sweep: &Sweep, size: Vec2) {
    let class = desk.attention.class;
    let clicked = SweepPlots { sweep, baseline: None, class, settings: &desk.settings }.f1_ui(ui, size);
    let offered = sweep.best_f1(class).filter(|best| {
        let text = format!("Best F1 {:.3} at NMS {:.2}, confidence {:.2}", best.f1, best.nms, best.confidence);
        let in_force = (desk.settings.nms.tolerance_of(class), desk.settings.confidence);
        offer_ui(ui, text, "Apply the best F1", in_force != (best.nms, best.confidence))
    });
    if let Some((tolerance, confidence)) = clicked.or(offered.map(|best| (best.nms, best.confidence))) {
        desk.settings.nms.set_tolerance(class, tolerance);
        desk.settings.confidence = confidence;
    }
}

pub fn every_class_ui(ui: &mut Ui, desk: &mut Desk, results: &Results, sweep: &Sweep) {
    let button =
        ui.add_enabled(desk.settings.nms.method != Method::SoftGaussian, Button::new("Apply each class's best"));
    let help = "Gives each class the NMS threshold with its highest AP. With few labels to a class, that fits these images more than it will others.";
    if button.on_hover_text(help).clicked() {
        let best =
            |class| Some((class, sweep.best_ap(Some(class))?.nms)).filter(|(_, best)| *best != desk.settings.nms.iou);
        desk.settings.nms.class_iou = (0..results.pairing.dataset_classes()).filter_map(best).collect();
    }
}

fn offer_ui(ui: &mut Ui, text: String, name: &str, is_new: bool) -> bool {
    let row = |ui: &mut Ui| {
        let is_clicked = ui.add_enabled(is_new, Button::new("Apply")).accessible_name(name).clicked();
        let label =
            egui::Label::new(egui::RichText::new(widgets::icon_text(Icon::Diamond, text)).size(12.0)).truncate();
        ui.with_layout(egui::Layout::left_to_right(egui::Align::Center), |ui| ui.add(label));
        is_clicked
    };
    ui.horizontal(|ui| ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), row).inner).inner
}
