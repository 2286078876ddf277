//! The precision/recall curve, with its envelope, its AP shaded and the operating point.

use std::sync::Arc;

use egui::{Color32, CursorIcon, Ui, Vec2};
use egui_plot::{LineStyle, Points};

use super::{BASELINE_STYLE, frame, handle, line, read_out, with_axes};
use crate::eval::{Curve, Ranked, mean};
use crate::ui::theme;

/// More classes than this would hide their mean.
const MOST_CLASS_LINES: usize = 6;
const MEAN_SAMPLES: usize = 200;

pub struct PrecisionRecall<'a> {
    /// One class's curve, or several to show their mean, each with its colour.
    pub curves: Vec<(&'a Curve, Color32)>,
    /// The same classes of another model or setting.
    pub baseline: Vec<&'a Curve>,
    pub confidence: f64,
}

/// What the user did to the plot.
pub enum Gesture {
    /// Dragged the operating point to this confidence.
    Confidence(f64),
    /// Clicked the point of the curve that this score leads to.
    Point(f64),
}

/// Those of the curves that can be drawn: the one of `class`, or else all that have labels.
pub fn chosen(curves: &[Arc<Curve>], class: Option<usize>) -> impl Iterator<Item = (usize, &Curve)> {
    let curves = curves.iter().map(|curve| &**curve).enumerate();
    curves.filter(move |(index, curve)| curve.labels() > 0 && class.is_none_or(|class| class == *index))
}

impl PrecisionRecall<'_> {
    pub fn ui(&self, ui: &mut Ui, size: Vec2) -> Option<Gesture> {
        let colors = theme::colors(ui);
        let curves: Vec<_> = self.curves.iter().map(|(curve, _)| *curve).collect();
        let shown = with_axes(ui, "Precision and recall", size, ["recall", "precision"]).show(ui, |plot| {
            frame(plot, 0.0..=1.0, 0.0..=1.0);
            plot.line(line(outline(&curves), 2.0, colors.accent).fill(0.0).fill_alpha(0.3));
            if let [curve] = curves[..] {
                plot.line(line(curve.raw_outline(), 1.0, colors.text_weak));
            } else if curves.len() <= MOST_CLASS_LINES {
                for (curve, color) in &self.curves {
                    plot.line(line(curve.outline(), 1.0, *color));
                    let point = Vec::from_iter(point_at(&[curve], self.confidence));
                    plot.points(Points::new("", point).radius(2.5).color(*color));
                }
            }
            if !self.baseline.is_empty() {
                plot.line(line(outline(&self.baseline), 1.5, colors.warning).style(BASELINE_STYLE));
            }
            if let Some(point) = point_at(&curves, self.confidence) {
                let plumb_line = line(vec![[point[0], 0.0], point], 1.0, colors.text_weak);
                plot.line(plumb_line.style(LineStyle::Dashed { length: 3.0 }));
                handle(plot, point);
            }
        });
        let response = shown.response.accessible_name("Precision and recall plot");
        super::picture::offer(&response, shown.transform.frame(), size, "precision-recall");
        let pointer = super::pointer(&response)?;
        let score = score_at(&curves, shown.transform.value_from_position(pointer).x)?;
        let [recall, precision] = point_at(&curves, score)?;
        ui.set_cursor_icon(if response.dragged() { CursorIcon::Grabbing } else { CursorIcon::Grab });
        if response.dragged_by(egui::PointerButton::Primary) {
            return Some(Gesture::Confidence((score * 1000.0).floor() / 1000.0));
        }
        let at = shown.transform.position_from_point(&[recall, precision].into());
        ui.painter().circle_stroke(at, 4.0, (1.5, colors.text_strong));
        let of = if curves.len() > 1 { "mean " } else { "" };
        let figures = format!("Confidence {score:.3}\n{of}precision {precision:.3}\n{of}recall {recall:.3}");
        read_out(&response, figures + "\nDrag to set it; click for the boxes");
        response.clicked().then_some(Gesture::Point(score))
    }
}

/// One curve's envelope, or the mean of several: the area under that is their mAP.
fn outline(curves: &[&Curve]) -> Vec<[f64; 2]> {
    if let [curve] = curves {
        return curve.outline();
    }
    let recall = |sample: usize| sample as f64 / MEAN_SAMPLES as f64;
    let mut heights = [0.0; MEAN_SAMPLES];
    for curve in curves {
        let mut start = 0;
        for step in curve.steps() {
            let end = (step.recall * MEAN_SAMPLES as f64).round() as usize;
            for height in &mut heights[start..end] {
                *height += step.precision / curves.len() as f64;
            }
            start = end;
        }
    }
    let reached = heights.iter().take_while(|height| **height > 0.0).count();
    let steps =
        (0..reached).flat_map(|sample| [[recall(sample), heights[sample]], [recall(sample + 1), heights[sample]]]);
    let mut corners: Vec<_> = steps.chain([[recall(reached), 0.0]]).collect();
    corners.dedup();
    corners
}

/// The mean recall and precision at a confidence.
fn point_at(curves: &[&Curve], confidence: f64) -> Option<[f64; 2]> {
    let counts: Vec<_> = curves.iter().map(|curve| curve.counts(confidence)).collect();
    Some([mean(counts.iter().filter_map(|c| c.recall()))?, mean(counts.iter().filter_map(|c| c.precision()))?])
}

/// The highest score at which the mean recall is `recall`, or as near as the curves come.
fn score_at(curves: &[&Curve], recall: f64) -> Option<f64> {
    let scores =
        |end: fn(&[Ranked]) -> Option<&Ranked>| curves.iter().filter_map(move |curve| Some(end(curve.ranked())?.score));
    let (mut low, mut high) = (scores(<[_]>::last).reduce(f64::min)?, scores(<[_]>::first).reduce(f64::max)?);
    let recall_at = |score| mean(curves.iter().filter_map(|curve| curve.counts(score).recall())).unwrap_or(0.0);
    let recall = recall.min(recall_at(low));
    for _ in 0..20 {
        let middle = (low + high) / 2.0;
        *(if recall_at(middle) >= recall { &mut low } else { &mut high }) = middle;
    }
    // The lowest score that is still counted: that of a real detection.
    let counted = curves.iter().filter_map(|curve| curve.ranked()[..curve.counts(low).detections()].last());
    counted.map(|entry| entry.score).reduce(f64::min)
}
