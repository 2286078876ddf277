//! TIDE's six kinds of error, and the mAP that each costs.

use std::sync::Arc;

use egui::{RichText, Ui, vec2};

use crate::eval::errors::ErrorKind;
use crate::ui::plots::picture;
use crate::ui::scoring::Scoring;
use crate::ui::{Icon, theme, widgets};
use crate::workspace::analysis::{Finding, Query, Results, Topic};

pub fn ui(ui: &mut Ui, scoring: &Scoring, results: &Arc<Results>) {
    let errors_of = |results| match scoring.study(Topic::Errors, results).finding? {
        Finding::Errors(errors) => Some(errors),
        _ => None,
    };
    let Some(errors) = errors_of(results) else {
        return widgets::empty_state(ui, Icon::Hourglass, "Sorting the errors", "This takes a moment.", |_| {});
    };
    let baseline = scoring.baseline().and_then(|(name, other)| Some((name, errors_of(other)?)));
    let highest =
        errors.costs.iter().chain(baseline.iter().flat_map(|(_, other)| &other.costs)).copied().fold(0.001, f64::max);
    let (colors, top) = (theme::colors(ui), ui.cursor().min);
    widgets::section(ui, "The mAP that fixing each kind of error would gain", |ui| {
        let iou = results.settings.rules.iou;
        widgets::hint(
            ui,
            format!(
                "By TIDE at IoU {iou:.2}, over each image's best 100 detections at any confidence. The gains do not add up."
            ),
        );
        let mut rows = Vec::new();
        for kind in ErrorKind::ALL {
            let (query, at) = (Query::Error(kind), kind as usize);
            let row =
                widgets::list_row(ui, kind.name(), 58.0, scoring.attention.query.as_ref() == Some(&query), |ui| {
                    let text_width = (ui.available_width() * 0.5).min(330.0);
                    ui.allocate_ui_with_layout(
                        vec2(text_width, 38.0),
                        egui::Layout::top_down(egui::Align::Min),
                        |ui| {
                            ui.set_width(text_width);
                            ui.spacing_mut().item_spacing.y = 2.0;
                            ui.label(
                                RichText::new(format!("{} · {}", kind.name(), widgets::count(errors.counts[at])))
                                    .font(theme::bold(13.0))
                                    .strong(),
                            );
                            ui.label(RichText::new(kind.explanation()).size(12.0).weak());
                        },
                    );
                    let bars = [
                        Some((errors.costs[at], colors.accent)),
                        baseline.as_ref().map(|(_, other)| (other.costs[at], colors.warning)),
                    ];
                    let bars: Vec<_> = bars.into_iter().flatten().collect();
                    let (place, _) = ui.allocate_exact_size(
                        vec2(ui.available_width() - 60.0, 18.0 * bars.len() as f32),
                        egui::Sense::hover(),
                    );
                    for (index, (cost, color)) in bars.into_iter().enumerate() {
                        let bar = egui::Rect::from_min_size(
                            place.min + vec2(0.0, 18.0 * index as f32 + 2.0),
                            vec2((place.width() * (cost / highest) as f32).max(1.0), 14.0),
                        );
                        ui.painter().rect_filled(bar, 2, color);
                        let font = egui::FontId::proportional(12.0);
                        ui.painter().text(
                            bar.right_center() + vec2(6.0, 0.0),
                            egui::Align2::LEFT_CENTER,
                            format!("+{cost:.3}"),
                            font,
                            colors.text,
                        );
                    }
                });
            row.clicked().then(|| scoring.open_gallery(query));
            rows.push(row);
        }
        if let Some((name, _)) = &baseline {
            ui.colored_label(colors.warning, format!("The lower bar of each pair is {name}."));
        }
        rows.iter()
            .for_each(|row| picture::offer_rect(row, egui::Rect::from_min_max(top, ui.min_rect().max), "errors"));
    });
}
