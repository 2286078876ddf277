//! The precision/recall curve, with its envelope, its AP shaded and the operating point.

use std::sync::Arc;

use egui::{Color32, CursorIcon, Ui, Vec2};
use egui_plot::{FilledArea, LineStyle};

use super::{BASELINE_STYLE, frame, handle, line, read_out, with_axes};
use crate::eval::intervals::Interval;
use crate::eval::{Counts, Curve, Ranked};
use crate::ui::theme;

/// More classes than this would hide their mean.
const MOST_CLASS_LINES: usize = 6;
const MEAN_SAMPLES: usize = 200;
const POOLED_SAMPLES: u32 = 60;

pub struct PrecisionRecall<'a> {
    /// One class's curve, or several to show their mean, each with its colour.
    pub curves: Vec<(&'a Curve, Color32)>,
    /// The same classes of another model or setting.
    pub baseline: Vec<&'a Curve>,
    /// The interval of the curve's height at each recall, if that is known.
    pub band: &'a [(f64, Interval)],
    /// The counts over all the boxes at any confidence. The operating point is of these.
    pub counts_at: &'a dyn Fn(f64) -> Counts,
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
            let recalls: Vec<_> = self.band.iter().map(|(recall, _)| *recall).collect();
            let [low, high] = [0, 1].map(|end| Vec::from_iter(self.band.iter().map(|(_, ends)| ends[end])));
            if !recalls.is_empty() {
                plot.add(
                    FilledArea::new("", &recalls, &low, &high)
                        .fill_color(colors.text_weak.gamma_multiply(0.3))
                        .allow_hover(false),
                );
            }
            plot.line(line(outline(&curves), 2.0, colors.accent).fill(0.0).fill_alpha(0.22));
            if let [curve] = curves[..] {
                plot.line(line(curve.raw_outline(), 1.0, colors.text_weak));
            } else if curves.len() <= MOST_CLASS_LINES {
                for (curve, color) in &self.curves {
                    plot.line(line(curve.outline(), 1.0, *color));
                }
            }
            if curves.len() > 1 {
                plot.line(line(self.pooled_line(), 1.3, colors.text_strong));
            }
            if !self.baseline.is_empty() {
                plot.line(line(outline(&self.baseline), 1.5, colors.warning).style(BASELINE_STYLE));
            }
            if let Some(point) = self.point_at(self.confidence) {
                let plumb_line = line(vec![[point[0], 0.0], point], 1.0, colors.text_weak);
                plot.line(plumb_line.style(LineStyle::Dashed { length: 3.0 }));
                handle(plot, point);
            }
        });
        let response = shown.response.accessible_name("Precision and recall plot");
        super::picture::offer(&response, shown.transform.frame(), size, "precision-recall");
        let pointer = super::pointer(&response)?;
        let score = self.score_at(&curves, shown.transform.value_from_position(pointer).x)?;
        let [recall, precision] = self.point_at(score)?;
        ui.set_cursor_icon(if response.dragged() { CursorIcon::Grabbing } else { CursorIcon::Grab });
        if response.dragged_by(egui::PointerButton::Primary) {
            return Some(Gesture::Confidence((score * 1000.0).floor() / 1000.0));
        }
        let at = shown.transform.position_from_point(&[recall, precision].into());
        ui.painter().circle_stroke(at, 4.0, (1.5, colors.text_strong));
        let of = if curves.len() > 1 { "\nover the boxes of all classes" } else { "" };
        let figures = format!("Confidence {score:.3}\nprecision {precision:.3}\nrecall {recall:.3}{of}");
        read_out(&response, figures + "\nDrag to set it; click for the boxes");
        response.clicked().then_some(Gesture::Point(score))
    }

    fn point_at(&self, confidence: f64) -> Option<[f64; 2]> {
        let counts = (self.counts_at)(confidence);
        Some([counts.recall()?, counts.precision()?])
    }

    /// The way that the operating point goes. No confidence leads to any point of the mean of several curves.
    fn pooled_line(&self) -> Vec<[f64; 2]> {
        // Squaring puts more samples where most scores are.
        let mut scores =
            Vec::from_iter((0..POOLED_SAMPLES).map(|at| (f64::from(at) / f64::from(POOLED_SAMPLES)).powi(2)));
        scores.insert(scores.partition_point(|score| *score < self.confidence), self.confidence);
        scores.into_iter().rev().filter_map(|score| self.point_at(score)).collect()
    }

    /// The highest score at which the recall is `recall`, or as near as the curves come.
    fn score_at(&self, curves: &[&Curve], recall: f64) -> Option<f64> {
        let scores = |end: fn(&[Ranked]) -> Option<&Ranked>| {
            curves.iter().filter_map(move |curve| Some(end(curve.ranked())?.score))
        };
        let (mut low, mut high) = (scores(<[_]>::last).reduce(f64::min)?, scores(<[_]>::first).reduce(f64::max)?);
        let recall_at = |score| (self.counts_at)(score).recall().unwrap_or(0.0);
        let recall = recall.min(recall_at(low));
        for _ in 0..20 {
            let middle = (low + high) / 2.0;
            if recall_at(middle) >= recall {
                low = middle;
            } else {
                high = middle;
            }
        }
        // The lowest score that is still counted: that of a real detection.
        let counted = curves.iter().filter_map(|curve| curve.ranked()[..curve.counts(low).detections()].last());
        counted.map(|entry| entry.score).reduce(f64::min)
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
