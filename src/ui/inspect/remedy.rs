//! The setting that would find a missed label, and what it would cost over the whole dataset.

use std::sync::Arc;

use egui::{Button, Id, Ui};

use super::Inspection;
use super::inspection::TracedImage;
use crate::eval::{Case, Counts};
use crate::report::diagnosis::{self, Diagnosis, Trace};
use crate::report::{Settings, fraction_text};
use crate::ui::widgets;
use crate::workspace::analysis::{Finding, Results, Topic};
use crate::workspace::{Level, WorkspaceCommand};

/// A smaller loss of mAP or F1 is not worth a warning.
const LEAST_LOSS: f64 = 0.005;

/// Offers the setting, having tried it.
pub fn ui(ui: &mut Ui, inspection: &Inspection, traced: &TracedImage, label: usize, diagnosis: Diagnosis) {
    let (Diagnosis::Suppressed(attempt, _) | Diagnosis::LowScore(attempt)) = diagnosis else { return };
    let (mut remedy, mut changes, class) = (inspection.settings.clone(), Vec::new(), traced.entry.objects[label].class);
    if matches!(diagnosis, Diagnosis::LowScore(_)) {
        let score = traced.trace.outcome.fates[attempt.candidate].score;
        let precision = if score < 0.01 { 1000.0 } else { 100.0 };
        let confidence = (score * precision).floor() / precision;
        remedy.set_confidence(remedy.class_confidence.contains_key(&class).then_some(class), confidence);
        changes.push(format!("confidence {confidence}"));
    }
    if !traced.trace.score.is_found(label, &remedy) {
        let Some(tolerance) = recovering_tolerance(ui, traced, label, &remedy) else {
            return drop(widgets::hint(ui, "No NMS threshold brings it back."));
        };
        remedy.nms.set_tolerance(diagnosis::owner_of_tolerance(class, &remedy), tolerance);
        changes.push(format!("{} {tolerance:.2}", remedy.nms.method.tolerance_name()));
    }
    let trial =
        inspection.results().map(|results| (results, inspection.study(Topic::Trial(remedy.clone()), results).finding));
    let text = format!("Bring it back: {}", changes.join(", "));
    let button = match trial {
        Some((results, Some(&Finding::Trial(mean_ap, counts)))) => match cost_ui(ui, results, mean_ap, counts) {
            true => ui.button(text),
            false => widgets::primary_button(ui, text),
        },
        Some(_) => {
            widgets::hint(ui, "Working out what that would cost…");
            ui.add_enabled(false, Button::new(text))
        }
        None => ui.button(text),
    };
    inspection
        .app
        .on_click(button.on_hover_text("Ctrl+Z undoes it"), WorkspaceCommand::SetThresholds("Bring it back", remedy));
}

/// Tells whether it is a loss.
fn cost_ui(ui: &mut Ui, results: &Results, mean_ap: Option<f64>, counts: Counts) -> bool {
    let (before, ap_before) = (results.totals, results.board.mean_average_precision());
    let change = |after: usize, before: usize| format!("{:+}", after as i64 - before as i64);
    let text = format!(
        "Over all images that gives {} TP and {} FP, and {} goes from {} to {}.",
        change(counts.true_positives, before.true_positives),
        change(counts.false_positives, before.false_positives),
        results.settings.rules.ap_name(true),
        fraction_text(ap_before),
        fraction_text(mean_ap),
    );
    let is_loss = [(mean_ap, ap_before), (counts.f1(), before.f1())]
        .iter()
        .any(|(after, before)| after.map(|after| after + LEAST_LOSS) < *before);
    widgets::notice(ui, if is_loss { Level::Warning } else { Level::Info }, text);
    is_loss
}

/// Runs NMS dozens of times, so the answer is kept for as long as the trace is.
fn recovering_tolerance(ui: &Ui, traced: &TracedImage, label: usize, settings: &Settings) -> Option<f64> {
    type Answer = (Arc<Trace>, usize, Option<f64>);
    let id = Id::unique("recovering tolerance");
    let known = ui.data(|data| data.get_temp::<Answer>(id));
    if let Some((.., tolerance)) = known.filter(|known| Arc::ptr_eq(&known.0, &traced.trace) && known.1 == label) {
        return tolerance;
    }
    let raw = Case { objects: &traced.entry.objects, detections: traced.predictor.candidates(traced.image)? };
    let tolerance = diagnosis::recovering_tolerance(raw, label, traced.predictor.pairing(), settings);
    ui.data_mut(|data| data.insert_temp::<Answer>(id, (traced.trace.clone(), label, tolerance)));
    tolerance
}
