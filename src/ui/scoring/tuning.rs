//! Finding the best thresholds, overall and for each class.

use egui::{Align, Button, Label, Layout, RichText, Ui, Vec2, vec2};

use super::{Scoring, scores};
use crate::detect::nms::Method;
use crate::report::Settings;
use crate::report::advice::Advice;
use crate::report::sweep::Sweep;
use crate::ui::plots::sweep::SweepPlots;
use crate::ui::{Icon, widgets};
use crate::workspace::WorkspaceCommand;
use crate::workspace::analysis::{Finding, Results, Study, Topic};

/// The Inspect tab's view: both plots, one over the other.
pub fn ui(ui: &mut Ui, scoring: &Scoring) {
    with_sweep(ui, scoring, |ui, results, tuning| {
        tuning.advice_ui(ui, results);
        scores::class_choice_ui(ui, scoring, results);
        let size = vec2(ui.available_width(), ((ui.available_height() - 76.0) / 2.0).clamp(100.0, 340.0));
        tuning.average_precision_ui(ui, size - vec2(0.0, 10.0));
        tuning.f1_ui(ui, size + vec2(0.0, 10.0));
    });
}

/// A sweep and what it recommends.
#[derive(Clone, Copy)]
pub struct Tuning<'a> {
    scoring: &'a Scoring<'a>,
    sweep: &'a Sweep,
    advice: &'a Advice,
    /// Whether it is of the thresholds in force. While they change, the plots stay but nothing is offered.
    is_current: bool,
}

/// Calls `content` once there is a sweep, and until then says why there is none.
pub fn with_sweep(ui: &mut Ui, scoring: &Scoring, content: impl FnOnce(&mut Ui, &Results, &Tuning)) {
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
        Study { finding: Some(Finding::Sweep(sweep, advice)), is_current, .. }
            if is_current || sweep.is_like(&results.settings) =>
        {
            if let Some(note) = results.coverage.tuning_note() {
                widgets::hint(ui, note);
            }
            let is_current = is_current && results.settings.nms == scoring.settings.nms;
            content(ui, results, &Tuning { scoring, sweep, advice, is_current });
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

impl Tuning<'_> {
    pub fn advice_ui(&self, ui: &mut Ui, results: &Results) {
        let settings = self.scoring.settings;
        let text = match self.is_current {
            true => self.advice.describe(&settings.nms, results.pairing.names(), &settings.rules.ap_name(true)),
            false => "Trying the thresholds on images that had no part in the tuning…".to_owned(),
        };
        let help = "The thresholds are tuned on half of the images and scored on the other half, 30 times over. \
                    They are recommended only if that gains in three of four, and by more than chance could.";
        let lines = if ui.available_width() < 600.0 { 3.0 } else { 1.5 };
        ui.allocate_ui(vec2(ui.available_width(), 16.0 * lines), |ui| {
            widgets::from_right(ui, |ui| {
                ui.set_min_height(16.0 * lines);
                if let Some(nms) = self.advice.nms.as_ref().filter(|_| self.is_current)
                    && widgets::primary_button(ui, "Apply").accessible_name("Apply the recommendation").clicked()
                {
                    self.scoring.apply("Apply the recommended thresholds", |new| new.nms = nms.clone());
                }
                ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                    ui.add(Label::new(RichText::new(text).size(12.0)).wrap()).on_hover_text(help)
                });
            })
        });
    }

    pub fn average_precision_ui(&self, ui: &mut Ui, size: Vec2) {
        let (Self { scoring, sweep, .. }, class) = (*self, self.scoring.attention.class);
        // Pinned settings that differ only in their threshold would give the same line.
        let is_other = |other: &Results| {
            scoring.analysis.compared.predictor().is_some()
                || other.settings.nms.with_tolerance(0.0) != scoring.settings.nms.with_tolerance(0.0)
        };
        let second =
            scoring.baseline().filter(|(_, other)| other.settings.nms.method != Method::Off && is_other(other));
        let baseline = second.and_then(|(_, other)| scoring.study(Topic::Sweep, other).finding);
        let baseline = if let Some(Finding::Sweep(sweep, _)) = baseline { Some(sweep) } else { None };
        let clicked = SweepPlots { sweep, baseline, class, settings: scoring.settings }.average_precision_ui(ui, size);
        if let Some(tolerance) = clicked {
            scoring.adjust_nms(|nms| nms.set_tolerance(class, tolerance));
        }
        if let Some(best) = sweep.best_ap(class) {
            let (score, tolerance) =
                (scoring.settings.rules.ap_name(class.is_none()), scoring.settings.nms.method.tolerance_name());
            let text = format!("Best {score} here: {:.3} at {tolerance} {:.2}", best.ap, best.nms);
            if self.offer_ui(ui, text, "Apply the best AP", scoring.settings.nms.tolerance_of(class) != best.nms) {
                scoring.apply("Apply the best AP", |new| new.nms.set_tolerance(class, best.nms));
            }
        }
    }

    pub fn f1_ui(&self, ui: &mut Ui, size: Vec2) {
        let (Self { scoring, sweep, .. }, class) = (*self, self.scoring.attention.class);
        let set = |new: &mut Settings, (tolerance, confidence)| {
            new.nms.set_tolerance(class, tolerance);
            new.set_confidence(class, confidence);
        };
        if let Some(clicked) = (SweepPlots { sweep, baseline: None, class, settings: scoring.settings }).f1_ui(ui, size)
        {
            scoring.app.adjust(scoring.settings, WorkspaceCommand::DragThresholds, |new| set(new, clicked));
        }
        if let Some(best) = sweep.best_f1(class) {
            let text = format!("Best F1 here: {:.3} at NMS {:.2}, conf. {:.2}", best.f1, best.nms, best.confidence);
            let in_force = (scoring.settings.nms.tolerance_of(class), scoring.settings.confidence_of(class));
            if self.offer_ui(ui, text, "Apply the best F1", in_force != (best.nms, best.confidence)) {
                scoring.apply("Apply the best F1", |new| set(new, (best.nms, best.confidence)));
            }
        }
    }

    fn offer_ui(&self, ui: &mut Ui, text: String, name: &str, is_new: bool) -> bool {
        let (text, mut is_clicked) = (RichText::new(widgets::icon_text(Icon::Diamond, text)).size(12.0), false);
        let help = "It is the best on these images, which does not make it so on others. Ctrl+Z undoes it.";
        let apply = |ui: &mut Ui| {
            let button = ui.add_enabled(is_new && self.is_current, Button::new("Apply"));
            is_clicked = button.accessible_name(name).on_hover_text(help).clicked();
        };
        ui.horizontal(|ui| widgets::name_with(ui, if self.is_current { text } else { text.weak() }, apply));
        is_clicked
    }
}
