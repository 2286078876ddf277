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
            scoring.adjust_nms(|new| {
                new.set_tolerance(None, tolerance);
                new.class_iou.clone_from(&nms.class_iou);
            });
        }

        let name = format!("Match {}", settings.rules.protocol.overlap_name());
        let help = "How well a box must fit a label to have found it.";
        if let Some(iou) = slider(ui, &name, settings.rules.iou, 0.01, help) {
            app.adjust(&settings.rules, WorkspaceCommand::SetRules, |rules| rules.iou = iou);
        }
    });
    if !settings.nms.class_iou.is_empty() {
        ui.horizontal(|ui| {
            ui.small(format!("Classes with an NMS threshold of their own: {}", settings.nms.class_iou.len()));
            if ui.small_button("Clear").clicked() {
                scoring.adjust_nms(|nms| nms.class_iou.clear());
            }
        });
    }
}
