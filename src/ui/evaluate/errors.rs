//! TIDE's six kinds of error, and the mAP that each costs.

use std::sync::Arc;

use egui::{Color32, Rect, RichText, Ui, vec2};

use crate::eval::errors::ErrorKind;
use crate::ui::plots::picture;
use crate::ui::scoring::Scoring;
use crate::ui::{theme, widgets};
use crate::workspace::analysis::{Finding, Query, Results, Topic};

pub fn ui(ui: &mut Ui, scoring: &Scoring, results: &Arc<Results>) {
    let errors_of = |results| match scoring.study(Topic::Errors, results).finding? {
        Finding::Errors(errors) => Some(errors),
        _ => None,
    };
    let Some(errors) = errors_of(results) else {
        return widgets::waiting(ui, "Sorting the errors", "This takes a moment.");
    };
    let baseline = scoring.baseline().and_then(|(name, other)| Some((name, errors_of(other)?)));
    let highest =
        errors.costs.iter().chain(baseline.iter().flat_map(|(_, other)| &other.costs)).copied().fold(0.001, f64::max);
    let (colors, top) = (theme::colors(ui), ui.cursor().min);
    widgets::section(ui, "The mAP that fixing each kind of error would gain", |ui| {
        let iou = results.settings.rules.iou;
        let method = format!("By TIDE at IoU {iou:.2}, over each image's best 100 detections at any confidence.");
        widgets::hint(ui, method + " The gains do not add up.");
        let mut rows = Vec::new();
        for kind in ErrorKind::ALL {
            let (query, at) = (Query::Error(kind), kind as usize);
            let other = baseline.as_ref().map(|(_, other)| (other.costs[at], colors.warning));
            let bars: Vec<_> = [(errors.costs[at], colors.accent)].into_iter().chain(other).collect();
            let is_open = scoring.attention.query.as_ref() == Some(&query);
            let row = widgets::list_row(ui, kind.name(), 58.0, is_open, |ui| {
                name_ui(ui, kind, errors.counts[at]);
                bars_ui(ui, &bars, highest);
            });
            if row.clicked() {
                scoring.open_gallery(query);
            }
            rows.push(row);
        }
        if let Some((name, _)) = &baseline {
            ui.colored_label(colors.warning, format!("The lower bar of each pair is {name}."));
        }
        for row in &rows {
            picture::offer_rect(row, Rect::from_min_max(top, ui.min_rect().max), "errors");
        }
    });
}

fn name_ui(ui: &mut Ui, kind: ErrorKind, count: usize) {
    let width = (ui.available_width() * 0.5).min(330.0);
    ui.allocate_ui_with_layout(vec2(width, 38.0), egui::Layout::top_down(egui::Align::Min), |ui| {
        ui.set_width(width);
        ui.spacing_mut().item_spacing.y = 2.0;
        let title = format!("{} · {}", kind.name(), widgets::count(count));
        ui.label(RichText::new(title).font(theme::bold(13.0)).strong());
        ui.label(RichText::new(kind.explanation()).size(12.0).weak());
    });
}

fn bars_ui(ui: &mut Ui, bars: &[(f64, Color32)], highest: f64) {
    let (_, place) = ui.allocate_space(vec2(ui.available_width() - 60.0, 18.0 * bars.len() as f32));
    for (index, &(cost, color)) in bars.iter().enumerate() {
        let size = vec2((place.width() * (cost / highest) as f32).max(1.0), 14.0);
        let bar = Rect::from_min_size(place.min + vec2(0.0, 18.0 * index as f32 + 2.0), size);
        ui.painter().rect_filled(bar, 2, color);
        let (end, font) = (bar.right_center() + vec2(6.0, 0.0), egui::FontId::proportional(12.0));
        ui.painter().text(end, egui::Align2::LEFT_CENTER, format!("+{cost:.3}"), font, theme::colors(ui).text);
    }
}
