//! The three sliders, which every plot and overlay follows.

use egui::Ui;

use super::Scoring;
use crate::detect::nms::Method;
use crate::ui::widgets;
use crate::workspace::WorkspaceCommand;

pub fn ui(ui: &mut Ui, scoring: &Scoring) {
    let (app, settings) = (scoring.app, scoring.settings);
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 1.0;
        // A slider rounds the value that it is given, which must not undo a finer one set from a plot.
        let slider = |ui: &mut Ui, name: &str, mut value: f64, least: f64, help: &str| {
            let before = (value * 100.0).round() / 100.0;
            widgets::slider(ui, name, &mut value, least..=1.0).on_hover_text(help);
            Some(value).filter(|value| (value - before).abs() > 0.009)
        };
        let help = "The least score that is drawn and counted. AP does not depend on it.";
        if let Some(confidence) = slider(ui, "Confidence", settings.confidence, 0.0, help) {
            app.send(WorkspaceCommand::SetConfidence(confidence));
        }

        let nms = &settings.nms;
        let (name, value, least, help) = match nms.method {
            Method::Off => ("NMS (off)", 1.0, 0.0, "These boxes are taken as final. Drag to suppress them."),
            Method::SoftGaussian => {
                ("NMS sigma", nms.sigma, 0.01, "The smaller it is, the more an overlap lowers a score.")
            }
            _ => ("NMS IoU", nms.iou, 0.0, "A box that overlaps a better one by more than this is suppressed."),
        };
        if let Some(tolerance) = slider(ui, name, value, least, help) {
            scoring.adjust_nms(|nms| nms.set_tolerance(None, tolerance));
        }

        let name = format!("Match {}", settings.rules.protocol.overlap_name());
        let help = match settings.rules.protocol.is_coco() {
            true => "How well a box must fit a label to have found it. At 0.50, AP is the mean over 0.50 to 0.95.",
            false => "How well a box must fit a label to have found it.",
        };
        if let Some(iou) = slider(ui, &name, settings.rules.iou, 0.01, help) {
            app.adjust(&settings.rules, WorkspaceCommand::SetRules, |rules| rules.iou = iou);
        }
    });
    in_force_ui(ui, scoring);
}

/// What else bears on every figure, each with a way to be rid of it.
fn in_force_ui(ui: &mut Ui, scoring: &Scoring) {
    let (settings, own) = (scoring.settings, &scoring.settings.class_confidence);
    let classes = own.len() + settings.nms.class_iou.keys().filter(|class| !own.contains_key(class)).count();
    let verb = if classes == 1 { "its" } else { "their" };
    if classes > 0
        && widgets::removable(ui, &format!("{} with {verb} own thresholds", widgets::counted(classes, "class")))
    {
        scoring.apply("Clear the classes' thresholds", |new| {
            (new.nms.class_iou, new.class_confidence) = Default::default()
        });
    }
    if settings.rules.slice.is_some_and(|slice| widgets::removable(ui, &format!("Only {}", slice.describe()))) {
        scoring.apply("Score all objects", |new| new.rules.slice = None);
    }
    let is_filtered = scoring.analysis.scope.only.as_ref().is_some_and(|only| *only != Default::default());
    if is_filtered && widgets::removable(ui, "Only the listed images") {
        scoring.app.send(WorkspaceCommand::ScoreOnly(None));
    }
}
