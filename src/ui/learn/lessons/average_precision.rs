use std::sync::Arc;

use egui::{ComboBox, Ui};
use egui_plot::{Line, MarkerShape, Points};

use crate::dataset::ClassIndex;
use crate::eval::{self, Curve, Interpolation, Protocol, Scoreboard};
use crate::ui::learn::lesson::{Lesson, LessonInfo, Question, Start};
use crate::ui::learn::materials::Materials;
use crate::ui::learn::{notation, ranking, stage};
use crate::ui::{AppContext, canvas, theme, widgets};

pub const INFO: LessonInfo = LessonInfo {
    short_title: "AP",
    title: "AP and mAP",
    paragraphs: &[
        "Rank one class's detections by score and go down the list. Each right one steps the curve to the right; \
         each wrong one pulls it down.",
        "Raise every precision to the highest at any greater recall: that is the *envelope*, and the area under it \
         is the *average precision*. The mean over the classes is *mAP*. Older benchmarks sample the envelope \
         at 11 recalls instead.",
    ],
    hint: "Space counts the next detection · Click a row to count as far as there",
    task: "Count every detection, then shade the area.",
    question: Question {
        text: "Two objects. The ranking is right, wrong, right. What is the AP?",
        choices: &["0.67", "0.75", "0.83", "1"],
        answer: 2,
        reason: "Right: half the recall at precision 1, and half at 2/3.",
    },
    start: Start::AnyPictures(|materials| {
        materials.has_predictions().then(|| Box::new(AveragePrecision::new(materials.clone())) as _)
    }),
};

/// Few enough for the table to be worked through in class.
const PICTURES: usize = 4;
const WRONG_ONES_AT_THE_END: usize = 3;
const LEAST_STEPS: usize = 3;
const MOST_CLASSES_LISTED: usize = 6;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Show {
    Curve,
    Envelope,
    Area,
    ElevenPoints,
}

const SHOWS: [(Show, &str); 4] =
    [(Show::Curve, "Curve"), (Show::Envelope, "Envelope"), (Show::Area, "Area"), (Show::ElevenPoints, "11 points")];

struct AveragePrecision {
    materials: Arc<Materials>,
    scores: Scoreboard,
    iou: f64,
    class: ClassIndex,
    /// How many detections have been counted. It may be more than there are.
    counted: usize,
    show: Show,
}

impl AveragePrecision {
    fn new(materials: Arc<Materials>) -> Self {
        // The class whose curve has the most teeth shows best what the envelope does.
        let at = |iou: f64| {
            let scores = materials.scored(PICTURES, iou);
            let teeth = |class: &ClassIndex| (scores.curves()[*class].steps().len(), scores.curves()[*class].labels());
            let class = (0..materials.classes.len()).rev().max_by_key(teeth).unwrap_or(0);
            Self { materials: materials.clone(), scores, iou, class, counted: 1, show: Show::Curve }
        };
        // A good model has none at the usual IoU, and its curve would teach nothing.
        let mut stricter = (10..=18).map(|twentieths| at(f64::from(twentieths) / 20.0));
        stricter.find(|lesson| lesson.whole().steps().len() >= LEAST_STEPS).unwrap_or_else(|| at(0.5))
    }

    fn whole(&self) -> &Curve {
        &self.scores.curves()[self.class]
    }

    /// The list stops soon after its last right detection, since the wrong ones that follow add no area.
    fn rows(&self) -> usize {
        let ranked = self.whole().ranked();
        ranked.len().min(ranked.iter().rposition(|entry| entry.hit).map_or(0, |last| last + 1) + WRONG_ONES_AT_THE_END)
    }

    fn counted(&self) -> usize {
        self.counted.min(self.rows())
    }

    fn so_far(&self, protocol: Protocol) -> Curve {
        Curve::new(self.whole().ranked()[..self.counted()].to_vec(), self.whole().labels(), protocol.interpolation())
    }

    /// The envelope's height at recall 0, 0.1 … 1.
    fn eleven_points(&self) -> Vec<[f64; 2]> {
        let steps = self.so_far(Protocol::Voc).steps();
        let height = |recall: f64| steps.iter().find(|step| step.recall >= recall).map_or(0.0, |step| step.precision);
        (0..=10).map(|tenths| f64::from(tenths) * 0.1).map(|recall| [recall, height(recall)]).collect()
    }

    fn table_ui(&mut self, ui: &mut Ui, area: egui::Rect) {
        let (colors, curve, counted) = (theme::colors(ui), self.whole(), self.counted());
        let columns = [("#", 0.0), ("Score", 0.11), ("Verdict", 0.3), ("Precision", 0.53), ("Recall", 0.81)];
        let clicked = ranking::table_ui(ui, area, &columns, self.rows(), counted.checked_sub(1), |rank| {
            let (entry, point) = (curve.ranked()[rank], curve.point(rank));
            let (verdict, color) = if entry.hit { ("right", colors.good) } else { ("wrong", colors.bad) };
            let (number, score) = ((rank + 1).to_string(), format!("{:.2}", entry.score));
            let mut cells = vec![(number, colors.text_weak), (score, colors.text), (verdict.to_owned(), color)];
            if rank < counted {
                cells.extend([point.precision, point.recall].map(|share| (format!("{share:.2}"), colors.text_strong)));
            }
            cells
        });
        self.counted = clicked.map_or(self.counted, |rank| rank + 1);
    }

    /// The detection counted last, and the labels of its class.
    fn detection_ui(&self, ui: &Ui, area: egui::Rect) {
        let Some(entry) = self.whole().ranked().get(self.counted().saturating_sub(1)) else { return };
        let picture = &self.materials.pictures[entry.image as usize];
        let rect = picture.detections[entry.detection as usize].rect;
        let region = picture.photo.around(&rect, 1.5, area.aspect_ratio().into());
        picture.photo.show(ui, "detection", area, region, |view| {
            let labels = picture.objects.iter().filter(|object| object.class == self.class);
            for label in labels.filter_map(|object| object.rect) {
                view.outline(&label, (1.5, egui::Color32::WHITE), canvas::Line::Solid);
            }
            let (name, color) = if entry.hit { ("right", theme::DARK.good) } else { ("wrong", theme::DARK.bad) };
            view.outline(&rect, (2.5, color), canvas::Line::Dashed);
            view.tag(&rect, name, color);
        });
    }

    fn curve_ui(&self, ui: &mut Ui, area: egui::Rect) {
        let (colors, curve) = (theme::colors(ui), self.so_far(Protocol::Voc));
        let points: Vec<_> =
            (0..self.counted()).map(|rank| curve.point(rank)).map(|point| [point.recall, point.precision]).collect();
        let envelope = curve.outline();
        stage::plot(ui, "curve", area, ["recall", "precision"], [[-0.02, -0.02], [1.03, 1.05]], |plot| {
            if self.show >= Show::Envelope {
                let line = Line::new("", envelope).stroke((3.0, colors.accent)).allow_band(false);
                plot.line(if self.show >= Show::Area { line.fill(0.0).fill_alpha(0.25) } else { line });
            }
            plot.line(Line::new("", points.clone()).stroke((1.2, colors.text)).allow_band(false));
            for is_hit in [true, false] {
                let marks = points.iter().zip(curve.ranked()).filter(|(_, entry)| entry.hit == is_hit);
                plot.points(stage::verdict_marks(plot, is_hit, marks.map(|(point, _)| *point)).radius(4.5));
            }
            let latest = Points::new("", Vec::from_iter(points.last().copied()));
            plot.points(latest.color(colors.text_strong).filled(false).radius(9.0));
            if self.show == Show::ElevenPoints {
                let samples = Points::new("", self.eleven_points()).shape(MarkerShape::Square);
                plot.points(samples.color(colors.warning).radius(6.0).stems(0.0));
            }
        });
    }

    fn mean_formula(&self) -> String {
        let exact = |curve: &Arc<Curve>| Curve::new(curve.ranked().to_vec(), curve.labels(), Interpolation::AllPoints);
        let each: Vec<_> = self.scores.curves().iter().filter_map(|curve| exact(curve).average_precision()).collect();
        let mut terms: Vec<_> = each.iter().take(MOST_CLASSES_LISTED).map(|area| format!("{area:.3}")).collect();
        terms.extend((each.len() > MOST_CLASSES_LISTED).then(|| "…".to_owned()));
        let (classes, mean) = (each.len(), eval::mean(each).unwrap_or(0.0));
        format!("mAP of the whole lists = ({}) / {classes} = *{mean:.3}*", terms.join(" + "))
    }
}

impl Lesson for AveragePrecision {
    fn controls_ui(&mut self, ui: &mut Ui, _app: &AppContext) {
        let all = self.rows();
        stage::stepper_ui(ui, &mut self.counted, all);
        widgets::segmented(ui, &mut self.show, &SHOWS);
        let (classes, combo) = (&self.materials.classes, ComboBox::from_id_salt("class"));
        let labelled = (0..classes.len()).filter(|&class| self.scores.curves()[class].labels() > 0);
        let name = |class: ClassIndex| &classes[class].name;
        widgets::property(ui, "Class", |ui| widgets::drop_down(ui, combo, &mut self.class, labelled, name));
        if stage::threshold_ui(ui, "Match IoU", &mut self.iou, 0.1..=0.95) {
            self.scores = self.materials.scored(PICTURES, self.iou);
        }
    }

    fn stage_ui(&mut self, ui: &mut Ui, area: egui::Rect, _app: &AppContext) {
        let (left, right) = stage::beside(area, 0.4);
        let pictures = widgets::counted(self.materials.pictures.len().min(PICTURES), "picture");
        let class = self.materials.classes[self.class].name.replace(['*', '_'], " ");
        let caption = format!("{class}: {} in {pictures}", widgets::counted(self.whole().labels(), "label"));
        let (table, detection) = stage::above(stage::captioned(ui, left, &caption), 0.72);
        self.table_ui(ui, table);
        self.detection_ui(ui, detection);
        let right =
            stage::captioned(ui, right, &format!("The curve, where right means an IoU of {:.2} or more", self.iou));
        self.curve_ui(ui, right);
    }

    fn formula(&self) -> Vec<String> {
        let (counted, labels) = (self.counted(), self.whole().labels());
        let counts = self.so_far(Protocol::Voc).counts(f64::MIN);
        let (hits, [precision, recall]) =
            (counts.true_positives, [counts.precision(), counts.recall()].map(notation::share));
        let [all_points, eleven] =
            [Protocol::Voc, Protocol::Voc07].map(|protocol| self.so_far(protocol).average_precision().unwrap_or(0.0));
        let sum = eleven * 11.0;
        vec![
            format!("precision = {hits} / {counted} = *{precision}*      recall = {hits} / {labels} = *{recall}*"),
            format!(
                "AP = Σ recall step × envelope = *{all_points:.3}*      11-point AP = {sum:.2} / 11 = *{eleven:.3}*"
            ),
            self.mean_formula(),
        ]
    }

    fn is_task_done(&self) -> bool {
        self.counted >= self.rows() && self.show >= Show::Area
    }

    /// Counts the next detection and, after the last, goes on to the envelope and the area.
    fn step(&mut self) {
        if self.counted < self.rows() {
            self.counted += 1;
        } else {
            self.show = SHOWS[(self.show as usize + 1).min(SHOWS.len() - 1)].0;
        }
    }
}
