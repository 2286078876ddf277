//! The first page: the headline figures, the two curves, and COCO's summary.

use std::sync::Arc;

use egui::{Ui, Vec2, vec2};
use egui_plot::LineStyle;

use crate::eval::coco::Summary;
use crate::eval::intervals::FEWEST_IMAGES;
use crate::report::{fraction_text, interval_text};
use crate::ui::plots::{self, BASELINE_STYLE};
use crate::ui::scoring::{Scoring, scores};
use crate::ui::{theme, widgets};
use crate::workspace::WorkspaceCommand;
use crate::workspace::analysis::{Finding, Query, Results, Topic};

pub fn ui(ui: &mut Ui, scoring: &Scoring, results: &Arc<Results>) {
    ui.horizontal(|ui| {
        ui.allocate_ui(vec2((ui.available_width() - 150.0).min(540.0), 36.0), |ui| {
            scores::figures_ui(ui, scoring, results)
        });
        widgets::from_right(ui, |ui| scores::coverage_ui(ui, results));
    });
    ui.scope(|ui| super::comparison::ui(ui, scoring, results));
    ui.add_space(6.0);
    widgets::footer("summary").show(ui, |ui| summary_ui(ui, scoring, results));
    let rules = &results.settings.rules;
    let title = format!("Precision against recall, at {} {:.2}", rules.protocol.overlap_name(), rules.iou);
    side_by_side(ui, 38.0, |ui, index, size| match index {
        0 => widgets::section(ui, &title, |ui| curve_ui(ui, scoring, results, size)),
        _ => widgets::section(ui, "Against the confidence threshold", |ui| confidence_ui(ui, scoring, results, size)),
    });
}

/// Two plots beside each other, or one over the other where that leaves them larger. Each has `extra` height besides.
pub fn side_by_side(ui: &mut Ui, extra: f32, mut plot: impl FnMut(&mut Ui, usize, Vec2)) {
    const GAP: f32 = 24.0;
    let room = ui.available_size();
    if room.x / 2.0 > room.y / 2.0 + 60.0 {
        let width = (room.x - GAP) / 2.0;
        ui.spacing_mut().item_spacing.x = GAP;
        ui.columns(2, |columns| {
            for (index, ui) in columns.iter_mut().enumerate() {
                ui.spacing_mut().item_spacing.x = 6.0;
                plot(ui, index, vec2(width, (room.y - extra).min(width * 1.1)));
            }
        });
    } else {
        for index in 0..2 {
            plot(ui, index, vec2(room.x, room.y / 2.0 - extra - 4.0));
        }
    }
}

fn curve_ui(ui: &mut Ui, scoring: &Scoring, results: &Arc<Results>, size: Vec2) {
    let colors = theme::colors(ui);
    scores::curve_ui(ui, scoring, results, size - vec2(0.0, 28.0));
    let is_single = plots::precision_recall::chosen(results.board.curves(), scoring.attention.class).count() == 1;
    let area = results.settings.rules.at_one_threshold();
    let name = if is_single { format!("monotone; area: {area}") } else { format!("mean; area: m{area}") };
    let thin = if is_single { ("raw", colors.text_weak) } else { ("all boxes", colors.text_strong) };
    let mut entries = vec![(name.as_str(), colors.accent, LineStyle::Solid), (thin.0, thin.1, LineStyle::Solid)];
    entries.push(("95%", colors.text_weak.gamma_multiply(0.6), LineStyle::Solid));
    entries.extend(scoring.baseline().map(|(name, _)| (name, colors.warning, BASELINE_STYLE)));
    plots::legend(ui, &entries);
}

fn confidence_ui(ui: &mut Ui, scoring: &Scoring, results: &Results, size: Vec2) {
    let class = scoring.attention.class;
    let (own, baseline) =
        (scores::counts_at(results, class), scoring.baseline().map(|(_, other)| scores::counts_at(other, class)));
    let (baseline, in_force) = (baseline.as_ref().map(|counts| counts as _), scoring.settings.confidence_of(class));
    if let Some(confidence) = plots::confidence::ui(ui, size, &own, baseline, in_force) {
        scoring.drag_confidence(class, confidence);
    }
}

fn summary_ui(ui: &mut Ui, scoring: &Scoring, results: &Arc<Results>) {
    let summary_of = |results| match scoring.study(Topic::Summary, results).finding? {
        Finding::Summary(summary) => Some(summary),
        _ => None,
    };
    let (summary, other) = (summary_of(results), scoring.baseline().and_then(|(_, other)| summary_of(other)));
    let intervals = match scoring.settled(ui, Topic::SummaryIntervals, results) {
        Some(Finding::SummaryIntervals(intervals)) if results.coverage.scored >= FEWEST_IMAGES => &intervals[..],
        _ => &[],
    };
    widgets::section(ui, &format!("All classes by {}", results.settings.rules.describe_summary()), |ui| {
        let Some(Summary { figures, over_cap, .. }) = summary else {
            return drop(widgets::stat(ui, "working", "…"));
        };
        let per_row = if ui.available_width() >= 12.0 * 66.0 { figures.len() } else { figures.len().div_ceil(2) };
        let width = (ui.available_width() / per_row as f32 - 8.0).min(100.0);
        egui::Grid::new("figures").min_col_width(width).show(ui, |ui| {
            for (index, (name, value)) in figures.iter().enumerate() {
                ui.vertical(|ui| {
                    ui.spacing_mut().item_spacing.y = 0.0;
                    let (query, shown) = (Query::Objects(Summary::slice_of(name)), name.replace('_', " "));
                    if widgets::stat_link(ui, &shown, fraction_text(*value), &format!("{shown}: show its objects"))
                        .clicked()
                    {
                        scoring.app.send(WorkspaceCommand::FocusOn(None));
                        scoring.open_gallery(query);
                    }
                    let interval = intervals.iter().find(|(own, _)| own == name).map(|(_, ends)| *ends);
                    let text = egui::RichText::new(interval_text(interval)).size(10.0).weak();
                    ui.add(egui::Label::new(text).extend())
                        .on_hover_text("Its 95% interval, from resampling the images");
                    if let Some((_, value)) = other.as_ref().and_then(|other| other.figures.get(index)) {
                        ui.colored_label(theme::colors(ui).warning, fraction_text(*value));
                    }
                });
                if (index + 1).is_multiple_of(per_row) {
                    ui.end_row();
                }
            }
        });
        if *over_cap > 0 {
            let cap = results.settings.rules.for_summary().detections_per_class().unwrap_or_default();
            let cut = widgets::count(*over_cap);
            let text = format!("COCO scores an image's best {cap} detections of each class, which leaves out {cut}.");
            widgets::hint(ui, text);
        }
    });
}
