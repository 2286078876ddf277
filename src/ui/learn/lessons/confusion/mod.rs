mod matrix;
pub mod words;

use std::cmp::Reverse;
use std::sync::Arc;

use egui::{ComboBox, Ui};
use egui_plot::{PlotBounds, VLine};

use crate::dataset::{ClassIndex, Detection};
use crate::eval::{ConfusionMatrix, Counts, DEFAULT_CONFIDENCE, Presence, Scoreboard};
use crate::ui::canvas::{CanvasView, Line};
use crate::ui::learn::lesson::{Direction, Lesson, Slide};
use crate::ui::learn::materials::{LEAST_SCORE, Materials, Specimen};
use crate::ui::learn::{controls, notation, photo, stage, tally};
use crate::ui::{AppContext, theme, widgets};
use words::{MATRIX, NEGATIVES, THRESHOLD, VERDICTS};

const USUAL_IOU: f64 = 0.5;
const THRESHOLDS: [f64; 4] = [LEAST_SCORE, DEFAULT_CONFIDENCE, 0.5, 0.8];

struct Confusion {
    materials: Arc<Materials>,
    scores: Scoreboard,
    threshold: f64,
    iou: f64,
    picture: usize,
    /// The one that whole pictures are asked about.
    class: ClassIndex,
    has_moved: bool,
}

fn start(materials: &Arc<Materials>) -> Option<Box<dyn Lesson>> {
    let (scores, threshold) = (materials.scored(usize::MAX, USUAL_IOU), DEFAULT_CONFIDENCE);
    // A picture with each kind of verdict, but no crowd of boxes to hide them.
    let clarity = |picture: &usize| {
        let counts =
            scores.image(*picture).map(|score| score.counts(threshold, materials.classes.len())).unwrap_or_default();
        (kinds(counts), Reverse(counts.labels() + counts.false_positives))
    };
    let picture = (0..materials.pictures.len()).rev().max_by_key(clarity).unwrap_or(0);
    // A class that some pictures have and some lack.
    let presences = Presence::of_classes(&scores, threshold);
    let balance = |class: &ClassIndex| presences[*class].counts.labels().min(presences[*class].true_negatives);
    let class = (0..presences.len()).max_by_key(balance)?;
    let lesson =
        Confusion { materials: materials.clone(), scores, threshold, iou: USUAL_IOU, picture, class, has_moved: false };
    materials.has_predictions().then(|| Box::new(lesson) as _)
}

/// How many of the three counts are not 0.
fn kinds(counts: Counts) -> usize {
    [counts.true_positives, counts.false_positives, counts.false_negatives].iter().filter(|count| **count > 0).count()
}

impl Confusion {
    fn counts(&self, threshold: f64) -> Counts {
        self.scores.counts(0..self.materials.classes.len(), threshold)
    }

    fn picture_counts(&self) -> Counts {
        let score = self.scores.image(self.picture);
        score.map(|score| score.counts(self.threshold, self.materials.classes.len())).unwrap_or_default()
    }

    fn presence(&self) -> Presence {
        Presence::of_classes(&self.scores, self.threshold)[self.class]
    }

    fn picture_ui(&self, ui: &Ui, area: egui::Rect) {
        let Specimen { photo, objects, detections, .. } = &self.materials.pictures[self.picture];
        let area =
            stage::captioned(ui, area, &format!("Picture {} of {}", self.picture + 1, self.materials.pictures.len()));
        let rects =
            objects.iter().filter_map(|object| object.rect).chain(detections.iter().map(|detection| detection.rect));
        let subject = rects.reduce(|a, b| a.hull(&b)).unwrap_or(photo.whole());
        let region = photo.around(&subject, 1.1, area.aspect_ratio().max(4.0 / 3.0).into());
        photo.show(ui, "picture", area, region, |view| self.verdicts_ui(view));
    }

    fn matrix_ui(&self, ui: &Ui, area: egui::Rect) {
        let area =
            stage::captioned(ui, area, &format!("All {}", widgets::counted(self.materials.pictures.len(), "picture")));
        matrix::ui(ui, area, &ConfusionMatrix::new(&self.scores, self.threshold), &self.materials.classes);
    }

    /// The boxes of one class, which have no true negatives, beside whole pictures, which have.
    fn negatives_ui(&self, ui: &Ui, area: egui::Rect) {
        let ((left, right), name) =
            (stage::beside(area, 0.5), notation::plain(&self.materials.classes[self.class].name));
        let boxes = self.scores.counts([self.class], self.threshold);
        tally::outcomes_ui(ui, stage::captioned(ui, left, &format!("Boxes: where is each {name}?")), boxes, None);
        let Presence { counts, true_negatives } = self.presence();
        let right = stage::captioned(ui, right, &format!("Pictures: is there any {name}?"));
        tally::outcomes_ui(ui, right, counts, Some(true_negatives));
    }

    fn verdicts_ui(&self, view: &CanvasView) {
        let picture = &self.materials.pictures[self.picture];
        let Some(score) = self.scores.image(self.picture) else { return };
        photo::dim(view, 40);
        let mut boxes = Vec::new();
        for (&Detection { rect, score, .. }, scored) in picture.detections.iter().zip(&score.detections) {
            match scored.verdict.is_hit().filter(|_| score >= self.threshold) {
                Some(true) => boxes.push((rect, "TP".to_owned(), theme::DARK.good, Line::Solid)),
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
        let area = stage::captioned(ui, area, "Detections by score: those past the line count");
        let ui = &mut stage::within(ui, area, "scores");
        let ranked: Vec<_> = self.scores.curves().iter().flat_map(|curve| curve.ranked()).collect();
        let plot = stage::large_plot(ui, "scores", area, ["score", ""]).show_grid([true, false]);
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
    fn enter(&mut self, slide: Slide) {
        (self.threshold, self.has_moved) = (if slide == THRESHOLD { THRESHOLDS[0] } else { DEFAULT_CONFIDENCE }, false);
        if std::mem::replace(&mut self.iou, USUAL_IOU) != USUAL_IOU {
            self.scores = self.materials.scored(usize::MAX, self.iou);
        }
    }

    fn step(&mut self, slide: Slide, direction: Direction) -> bool {
        slide == THRESHOLD && direction.advance(&mut self.threshold, THRESHOLDS)
    }

    fn controls_ui(&mut self, ui: &mut Ui, slide: Slide, _app: &AppContext) {
        self.has_moved |= controls::threshold(ui, "Threshold", &mut self.threshold, LEAST_SCORE..=1.0);
        if slide == NEGATIVES {
            let (classes, combo) = (&self.materials.classes, ComboBox::from_id_salt("class"));
            let labelled = (0..classes.len()).filter(|&class| self.scores.curves()[class].labels() > 0);
            let name = |class: ClassIndex| &classes[class].name;
            controls::named(ui, "Class", |ui| widgets::drop_down(ui, combo, &mut self.class, labelled, name));
        } else if slide == VERDICTS {
            controls::picture(ui, &mut self.picture, self.materials.pictures.len());
        } else if controls::threshold(ui, "Match IoU", &mut self.iou, 0.1..=0.95) {
            self.scores = self.materials.scored(usize::MAX, self.iou);
        }
    }

    fn stage_ui(&mut self, ui: &mut Ui, area: egui::Rect, slide: Slide, _app: &AppContext) {
        match slide {
            VERDICTS => {
                let (left, right) = stage::with_side(area, 300.0);
                self.picture_ui(ui, left);
                tally::outcomes_ui(ui, stage::captioned(ui, right, "Its boxes"), self.picture_counts(), None);
            }
            NEGATIVES => self.negatives_ui(ui, area),
            MATRIX => self.matrix_ui(ui, area.shrink2(egui::vec2(area.width() * 0.08, 0.0))),
            _ if stage::is_roomy(area) => {
                let (top, bottom) = stage::above(area, 0.68);
                let (left, right) = stage::beside(top, 0.48);
                self.picture_ui(ui, left);
                self.matrix_ui(ui, right);
                self.scores_ui(ui, bottom);
            }
            _ => {
                let (left, right) = stage::beside(area, 0.46);
                self.picture_ui(ui, left);
                self.scores_ui(ui, right);
            }
        }
    }

    fn formula(&self, slide: Slide) -> Vec<String> {
        let counts = if slide == VERDICTS { self.picture_counts() } else { self.counts(self.threshold) };
        let Counts { true_positives: hits, false_positives, false_negatives } = counts;
        let [precision, recall] = [counts.precision(), counts.recall()].map(notation::share);
        match slide {
            VERDICTS => vec![
                format!("detections = TP + FP = {hits} + {false_positives} = *{}*", counts.detections()),
                format!("labels = TP + FN = {hits} + {false_negatives} = *{}*", counts.labels()),
            ],
            NEGATIVES => {
                let Presence { counts, true_negatives } = self.presence();
                let pictures = format!("pictures: {}", tally::accuracy_formula(counts, true_negatives));
                vec!["boxes: no TN, and so no accuracy".to_owned(), pictures]
            }
            MATRIX => matrix::formula(&ConfusionMatrix::new(&self.scores, self.threshold)),
            THRESHOLD => vec![
                format!("precision = TP / (TP + FP) = {hits} / ({hits} + {false_positives}) = *{precision}*"),
                format!("recall = TP / (TP + FN) = {hits} / ({hits} + {false_negatives}) = *{recall}*"),
            ],
            _ => vec![
                format!("at {:.2}:   precision = {precision}      recall = {recall}", self.threshold),
                format!("F_1 = 2 × precision × recall / (precision + recall) = *{:.3}*", counts.f1().unwrap_or(0.0)),
            ],
        }
    }

    fn is_task_done(&self) -> bool {
        let f1 = |threshold: f64| self.counts(threshold).f1().unwrap_or(0.0);
        let best = (5..=100).map(|hundredths| f1(f64::from(hundredths) / 100.0)).fold(0.0, f64::max);
        self.has_moved && f1(self.threshold) >= best - 0.001
    }
}
