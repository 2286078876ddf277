//! Why objects are missed, and TIDE's six kinds of error with the mAP that each costs.

use std::sync::Arc;

use egui::{Color32, Rect, RichText, ScrollArea, Ui, vec2};

use crate::eval::errors::ErrorKind;
use crate::ui::plots::picture;
use crate::ui::scoring::Scoring;
use crate::ui::{theme, widgets};
use crate::workspace::analysis::{Finding, Query, Results, Topic};

pub fn ui(ui: &mut Ui, scoring: &Scoring, results: &Arc<Results>) {
    let of = scoring.attention.class.map(|class| format!(": {}", results.pairing.names()[class])).unwrap_or_default();
    let measure = if scoring.attention.class.is_some() { "AP" } else { "mAP" };
    ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
        let title = format!("The {measure} that fixing each kind of error would gain{of}");
        widgets::section(ui, &title, |ui| kinds_ui(ui, scoring, results));
        let title = format!("Why objects are missed at {}{of}", results.settings.describe_confidence());
        widgets::section(ui, &title, |ui| misses_ui(ui, scoring, results));
    });
}

fn kinds_ui(ui: &mut Ui, scoring: &Scoring, results: &Arc<Results>) {
    let errors_of = |results| match scoring.study(Topic::Errors, results).finding? {
        Finding::Errors(errors) => Some(errors.get(scoring.attention.class)),
        _ => None,
    };
    let Some((counts, costs)) = errors_of(results) else { return drop(widgets::hint(ui, "Sorting the errors…")) };
    let baseline = scoring.baseline().and_then(|(name, other)| Some((name, errors_of(other)?.1)));
    let highest = costs.into_iter().chain(baseline.iter().flat_map(|(_, other)| *other)).fold(0.001, f64::max);
    let (colors, top, iou) = (theme::colors(ui), ui.cursor().min, results.settings.rules.iou);
    let method = format!("By TIDE at IoU {iou:.2}, over each image's best 100 detections at any confidence.");
    widgets::hint(ui, method + " The gains do not add up.");
    ui.spacing_mut().item_spacing.y = 0.0;
    let mut rows = Vec::new();
    for kind in ErrorKind::ALL {
        let (query, at) = (Query::Error(kind), kind as usize);
        let other = baseline.as_ref().map(|(_, other)| (other[at], colors.warning));
        let bars = [(costs[at], colors.accent)].into_iter().chain(other);
        let bars: Vec<_> = bars.map(|(cost, color)| (cost / highest, format!("+{cost:.3}"), color)).collect();
        let is_open = scoring.attention.query.as_ref() == Some(&query);
        let row = widgets::list_row(ui, kind.name(), 44.0, is_open, |ui| {
            name_ui(ui, kind, counts[at]);
            bars_ui(ui, &bars);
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
}

fn misses_ui(ui: &mut Ui, scoring: &Scoring, results: &Arc<Results>) {
    let Some(Finding::Misses(misses)) = scoring.study(Topic::Misses, results).finding else {
        return drop(widgets::hint(ui, "Looking into each…"));
    };
    let tally @ [(_, most), ..] = misses.tally(scoring.attention.class);
    if most == 0 {
        widgets::hint(ui, "None is missed.");
    }
    ui.spacing_mut().item_spacing.y = 0.0;
    for (reason, count) in tally.into_iter().filter(|(_, count)| *count > 0) {
        let (query, name) = (Query::Missed(reason), format!("Missed, {}: {count}", reason.name().to_lowercase()));
        let row =
            widgets::list_row(ui, &name, theme::ROW_HEIGHT, scoring.attention.query.as_ref() == Some(&query), |ui| {
                let (_, place) = ui.allocate_space(vec2(name_width(ui), theme::ROW_HEIGHT));
                let (title, text) = place.split_left_right_at_x(place.left() + 106.0);
                let texts = [
                    RichText::new(reason.name()).font(theme::bold(12.0)).strong(),
                    RichText::new(reason.explanation()).size(12.0).weak(),
                ];
                for (place, text) in [title, text].into_iter().zip(texts) {
                    ui.new_child(egui::UiBuilder::new().max_rect(place)).label(text);
                }
                bars_ui(ui, &[(count as f64 / most as f64, widgets::count(count), theme::colors(ui).text_weak)]);
            });
        if row.clicked() {
            scoring.open_gallery(query);
        }
    }
}

fn name_width(ui: &Ui) -> f32 {
    (ui.available_width() * 0.6).min(440.0)
}

fn name_ui(ui: &mut Ui, kind: ErrorKind, count: usize) {
    let width = name_width(ui);
    ui.allocate_ui_with_layout(vec2(width, 38.0), egui::Layout::top_down(egui::Align::Min), |ui| {
        ui.set_width(width);
        ui.spacing_mut().item_spacing.y = 2.0;
        let title = format!("{} · {}", kind.name(), widgets::count(count));
        ui.label(RichText::new(title).font(theme::bold(13.0)).strong());
        ui.label(RichText::new(kind.explanation()).size(12.0).weak());
    });
}

/// Each is its share of the longest, and what to write after it.
fn bars_ui(ui: &mut Ui, bars: &[(f64, String, Color32)]) {
    let (_, place) = ui.allocate_space(vec2(ui.available_width() - 60.0, 18.0 * bars.len() as f32));
    for (index, (share, text, color)) in bars.iter().enumerate() {
        let size = vec2((place.width() * *share as f32).max(1.0), 14.0);
        let bar = Rect::from_min_size(place.min + vec2(0.0, 18.0 * index as f32 + 2.0), size);
        ui.painter().rect_filled(bar, 2, *color);
        let (end, font) = (bar.right_center() + vec2(6.0, 0.0), egui::FontId::proportional(12.0));
        ui.painter().text(end, egui::Align2::LEFT_CENTER, text, font, theme::colors(ui).text);
    }
}
