use std::cmp::Reverse;
use std::ops::Range;
use std::sync::Arc;

use egui::Ui;
use egui_plot::{PlotBounds, VLine};

use crate::dataset::Detection;
use crate::eval::{ConfusionMatrix, Counts, DEFAULT_CONFIDENCE, Scoreboard};
use crate::ui::canvas::{CanvasView, Line};
use crate::ui::learn::lesson::{Lesson, LessonInfo, Question, Start};
use crate::ui::learn::materials::{LEAST_SCORE, Materials, Specimen};
use crate::ui::learn::{notation, photo, stage};
use crate::ui::plots::matrix::Matrix;
use crate::ui::{AppContext, theme};

pub const INFO: LessonInfo = LessonInfo {
    short_title: "Precision",
    title: "Precision and recall",
    paragraphs: &[
        "A detection that fits a label of its class is a *true positive*. Any other, a second one on the same \
         object too, is a *false positive*. A label left without one is a *false negative*.",
        "*Precision* is the share of detections that are right, and *recall* the share of objects that are found. \
         The score threshold buys one with the other. The confusion matrix shows what was taken for what.",
    ],
    hint: "Drag the line among the scores to move the threshold",
    task: "Find the threshold with the highest F_1, the balance of the two.",
    question: Question {
        text: "You raise the threshold. Which of these can never go up?",
        choices: &["Precision", "Recall", "False negatives"],
        answer: 1,
        reason: "Right: detections only disappear, so no new object is found.",
    },
    start: Start::AnyPictures(|materials| {
        materials.has_predictions().then(|| Box::new(Confusion::new(materials.clone())) as _)
    }),
};

struct Confusion {
    materials: Arc<Materials>,
    scores: Scoreboard,
    threshold: f64,
    iou: f64,
    picture: usize,
    has_moved: bool,
}

impl Confusion {
    fn new(materials: Arc<Materials>) -> Self {
        let (iou, threshold) = (0.5, DEFAULT_CONFIDENCE);
        let scores = materials.scored(usize::MAX, iou);
        // A picture on which the threshold has something to decide, but no crowd of boxes hides it.
        let clarity = |picture: &usize| {
            let detections = &materials.pictures[*picture].detections;
            let count =
                |scores: Range<f64>| detections.iter().filter(|detection| scores.contains(&detection.score)).count();
            (count(0.2..0.6).min(3), Reverse(count(0.2..2.0)))
        };
        let picture = (0..materials.pictures.len()).rev().max_by_key(clarity).unwrap_or(0);
        Self { materials, scores, threshold, iou, picture, has_moved: false }
    }

    fn counts(&self, threshold: f64) -> Counts {
        self.scores.counts(0..self.materials.classes.len(), threshold)
    }

    fn verdicts_ui(&self, view: &CanvasView) {
        let picture = &self.materials.pictures[self.picture];
        let Some(score) = self.scores.image(self.picture) else { return };
        photo::dim(view, 40);
        let mut boxes = Vec::new();
        for (&Detection { rect, score, .. }, scored) in picture.detections.iter().zip(&score.detections) {
            match scored.verdict.is_hit().filter(|_| score >= self.threshold) {
                Some(true) => boxes.push((rect, format!("TP {score:.2}"), theme::DARK.good, Line::Solid)),
                Some(false) => boxes.push((rect, format!("FP {score:.2}"), theme::DARK.bad, Line::Dashed)),
                None => {}
            }
        }
        let is_missed = |label: &usize| !score.labels[*label].ignored && !score.is_found(*label, self.threshold);
        for rect in (0..score.labels.len()).filter(is_missed).filter_map(|label| picture.objects[label].rect) {
            boxes.push((rect, "FN".to_owned(), theme::DARK.warning, Line::Dotted));
        }
        for (rect, _, color, line) in &boxes {
            view.outline(rect, (2.0, *color), *line);
        }
        for (rect, name, color, _) in boxes.into_iter().rev() {
            view.tag(&rect, name, color);
        }
    }

    /// Every detection as a mark at its score, and the threshold as a line to drag.
    fn scores_ui(&mut self, ui: &mut Ui, area: egui::Rect) {
        let (colors, threshold) = (theme::colors(ui), self.threshold);
        let ranked: Vec<_> = self.scores.curves().iter().flat_map(|curve| curve.ranked()).collect();
        let plot = stage::large_plot(ui, "scores", area, ["", ""]).show_grid([true, false]);
        let rows = |_| [0.0, 1.0].map(|value| egui_plot::GridMark { value, step_size: 10.0 }).into();
        let plot = plot
            .y_grid_spacer(rows)
            .y_axis_formatter(|mark, _| if mark.value > 0.5 { "right" } else { "wrong" }.to_owned());
        let dragged_to = plot.show(ui, |plot| {
            plot.set_plot_bounds(PlotBounds::from_min_max([0.0, -0.55], [1.02, 1.55]));
            for (is_hit, is_shown) in [(true, true), (true, false), (false, true), (false, false)] {
                let own = ranked
                    .iter()
                    .zip(0..)
                    .filter(|(entry, _)| entry.hit == is_hit && (entry.score >= threshold) == is_shown);
                // Steps of the golden ratio scatter equal scores evenly over the height of a row.
                let height = |index: u32| f64::from(is_hit) + (f64::from(index) * 0.618).fract() * 0.66 - 0.33;
                let marks = stage::verdict_marks(plot, is_hit, own.map(|(entry, index)| [entry.score, height(index)]));
                plot.points(if is_shown { marks } else { marks.filled(false).color(colors.text_weak) }.radius(3.2));
            }
            plot.vline(VLine::new("", threshold).stroke((2.5, colors.accent)));
            plot.pointer_coordinate().filter(|_| plot.response().is_pointer_button_down_on())
        });
        if let Some(point) = dragged_to.inner {
            (self.threshold, self.has_moved) = (((point.x * 100.0).round() / 100.0).clamp(LEAST_SCORE, 1.0), true);
            ui.request_repaint();
        }
    }
}

impl Lesson for Confusion {
    fn controls_ui(&mut self, ui: &mut Ui, _app: &AppContext) {
        self.has_moved |= stage::threshold_ui(ui, "Threshold", &mut self.threshold, LEAST_SCORE..=1.0);
        if stage::threshold_ui(ui, "Match IoU", &mut self.iou, 0.1..=0.95) {
            self.scores = self.materials.scored(usize::MAX, self.iou);
        }
        stage::picture_slider_ui(ui, &mut self.picture, self.materials.pictures.len());
    }

    fn stage_ui(&mut self, ui: &mut Ui, area: egui::Rect, _app: &AppContext) {
        let (top, bottom) = stage::above(area, 0.75);
        let (left, right) = stage::beside(top, 0.58);
        let (photo, pictures) = (&self.materials.pictures[self.picture].photo, self.materials.pictures.len());
        let left = stage::captioned(ui, left, &format!("Picture {} of {pictures}", self.picture + 1));
        let Specimen { objects, detections, .. } = &self.materials.pictures[self.picture];
        let rects =
            objects.iter().filter_map(|object| object.rect).chain(detections.iter().map(|detection| detection.rect));
        let subject = rects.reduce(|a, b| a.hull(&b)).unwrap_or(photo.whole());
        let region = photo.around(&subject, 1.1, left.aspect_ratio().into());
        photo.show(ui, "picture", left, region, |view| self.verdicts_ui(view));
        let right = stage::captioned(ui, right, &format!("The confusion matrix of all {pictures}"));
        let matrix = ConfusionMatrix::new(&self.scores, self.threshold);
        let names: Vec<_> = self.materials.classes.iter().map(|class| class.name.clone()).collect();
        Matrix::new(&matrix, &names).ui(&mut stage::within(ui, right, "matrix"), right.size());
        let bottom = stage::captioned(ui, bottom, "Every detection by its score: those past the line count");
        self.scores_ui(&mut stage::within(ui, bottom, "scores"), bottom);
    }

    fn formula(&self) -> Vec<String> {
        let counts = self.counts(self.threshold);
        let Counts { true_positives: hits, false_positives, false_negatives } = counts;
        let [precision, recall] = [counts.precision(), counts.recall()].map(notation::share);
        let f1 = counts.f1().unwrap_or(0.0);
        vec![
            format!("precision = TP / (TP + FP) = {hits} / ({hits} + {false_positives}) = *{precision}*"),
            format!("recall = TP / (TP + FN) = {hits} / ({hits} + {false_negatives}) = *{recall}*"),
            format!("F_1 = 2 × precision × recall / (precision + recall) = *{f1:.3}*"),
        ]
    }

    fn is_task_done(&self) -> bool {
        let f1 = |threshold: f64| self.counts(threshold).f1().unwrap_or(0.0);
        let best = (5..=100).map(|hundredths| f1(f64::from(hundredths) / 100.0)).fold(0.0, f64::max);
        self.has_moved && f1(self.threshold) >= best - 0.001
    }
}
