//! The three sliders, which every plot and overlay follows.

use egui::Ui;

use super::Desk;
use crate::detect::nms::Method;
use crate::ui::widgets;

pub fn ui(ui: &mut Ui, desk: &mut Desk) {
    let settings = &mut desk.settings;
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 1.0;
        // A slider rounds the value that it is given, which must not undo a finer one set from a plot.
        let slider = |ui: &mut Ui, name: &str, mut value: f64, least: f64, help: &str| {
            let before = (value * 100.0).round() / 100.0;
            widgets::slider(ui, name, &mut value, least..=1.0).on_hover_text(help);
            Some(value).filter(|value| (value - before).abs() > 0.009)
        };
        let help = "The least score that is drawn and counted. AP does not depend on it.";
        settings.confidence = slider(ui, "Confidence", settings.confidence, 0.0, help).unwrap_or(settings.confidence);

        let nms = &mut settings.nms;
        let (name, value, least, help) = match nms.method {
            Method::Off => ("NMS (off)", 1.0, 0.0, "These boxes are taken as final. Drag to suppress them."),
            Method::SoftGaussian => {
                ("NMS sigma", nms.sigma, 0.01, "The smaller it is, the more an overlap lowers a score.")
            }
            _ => ("NMS IoU", nms.iou, 0.0, "A box that overlaps a better one by more than this is suppressed."),
        };
        if let Some(tolerance) = slider(ui, name, value, least, help) {
            let class_iou = std::mem::take(&mut nms.class_iou);
            nms.set_tolerance(None, tolerance);
            nms.class_iou = class_iou;
        }

        let name = format!("Match {}", settings.rules.protocol.overlap_name());
        let help = "How well a box must fit a label to have found it.";
        settings.rules.iou = slider(ui, &name, settings.rules.iou, 0.01, help).unwrap_or(settings.rules.iou);
    });
    if !settings.nms.class_iou.is_empty() {
        ui.horizontal(|ui| {
            ui.small(format!("Classes with an NMS threshold of their own: {}", settings.nms.class_iou.len()));
            if ui.small_button("Clear").clicked() {
                settings.nms.class_iou.clear();
            }
        });
    }
}
