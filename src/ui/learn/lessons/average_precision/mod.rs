mod sums;
pub mod words;

use std::sync::Arc;

use egui::{ComboBox, Ui};
use egui_plot::{Line, MarkerShape, PlotUi, Points};

use crate::dataset::ClassIndex;
use crate::eval::{Curve, Scoreboard};
use crate::ui::learn::lesson::{Direction, Lesson, Slide};
use crate::ui::learn::materials::Materials;
use crate::ui::learn::{controls, notation, ranking, stage};
use crate::ui::{AppContext, canvas, theme, widgets};
use words::{AREA, ELEVEN_POINTS, ENVELOPE, MEAN, RANKING};

/// Few enough for the table to be worked through in class.
const PICTURES: usize = 4;
const WRONG_ONES_AT_THE_END: usize = 3;
const LEAST_STEPS: usize = 3;
/// After so many rows, a step counts a whole run of right or of wrong ones.
const SINGLE_ROWS: usize = 3;

struct AveragePrecision {
    materials: Arc<Materials>,
    scores: Scoreboard,
    iou: f64,
    class: ClassIndex,
    /// The row that is looked at, counted from 1. It may be past the end.
    row: usize,
    has_clicked: bool,
}

fn start(materials: &Arc<Materials>) -> Option<Box<dyn Lesson>> {
    // The class whose curve has the most teeth shows best what the envelope does.
    let at = |iou: f64| {
        let scores = materials.scored(PICTURES, iou);
        let teeth = |class: &ClassIndex| (scores.curves()[*class].steps().len(), scores.curves()[*class].labels());
        let class = (0..materials.classes.len()).rev().max_by_key(teeth).unwrap_or(0);
        AveragePrecision { materials: materials.clone(), scores, iou, class, row: 1, has_clicked: false }
    };
    // A good model has none at the usual IoU, and its curve would teach nothing.
    let mut stricter = (10..=18).map(|twentieths| at(f64::from(twentieths) / 20.0));
    let toothed = || stricter.find(|lesson| lesson.curve().steps().len() >= LEAST_STEPS).unwrap_or_else(|| at(0.5));
    materials.has_predictions().then(toothed).map(|lesson| Box::new(lesson) as _)
}

impl AveragePrecision {
    fn curve(&self) -> &Curve {
        &self.scores.curves()[self.class]
    }

    fn labelled_classes(&self) -> Vec<ClassIndex> {
        (0..self.materials.classes.len()).filter(|&class| self.scores.curves()[class].labels() > 0).collect()
    }

    fn area(&self, class: ClassIndex) -> f64 {
        sums::area(&self.scores.curves()[class]).unwrap_or(0.0)
    }

    /// The row of the last right detection, or 0.
    fn last_right_row(&self) -> usize {
        self.curve().ranked().iter().rposition(|entry| entry.hit).map_or(0, |rank| rank + 1)
    }

    /// The list stops soon after its last right detection, since the wrong ones that follow add no area.
    fn rows(&self) -> usize {
        self.curve().ranked().len().min(self.last_right_row() + WRONG_ONES_AT_THE_END)
    }

    /// The position of the row that is looked at, unless the list is empty.
    fn rank(&self) -> Option<usize> {
        self.row.min(self.rows()).checked_sub(1)
    }

    /// How many rows are on the curve.
    fn counted(&self, slide: Slide) -> usize {
        if slide == RANKING { self.row.min(self.rows()) } else { self.rows() }
    }

    fn table_ui(&mut self, ui: &mut Ui, area: egui::Rect, slide: Slide) {
        let (colors, curve, counted) = (theme::colors(ui), self.curve(), self.counted(slide));
        let columns = [("#", 0.0), ("Score", 0.11), ("Verdict", 0.3), ("Precision", 0.53), ("Recall", 0.8)];
        let clicked = ranking::table_ui(ui, area, &columns, self.rows(), self.rank(), |rank| {
            let (entry, point) = (curve.ranked()[rank], curve.point(rank));
            let (verdict, color) = if entry.hit { ("right", colors.good) } else { ("wrong", colors.bad) };
            let (number, score) = ((rank + 1).to_string(), format!("{:.2}", entry.score));
            let mut cells = vec![(number, colors.text_weak), (score, colors.text), (verdict.to_owned(), color)];
            if rank < counted {
                cells.extend([point.precision, point.recall].map(|share| (format!("{share:.2}"), colors.text_strong)));
            }
            cells
        });
        if let Some(rank) = clicked {
            (self.row, self.has_clicked) = (rank + 1, true);
        }
    }

    /// The detection that is looked at, and the labels of its class.
    fn detection_ui(&self, ui: &Ui, area: egui::Rect) {
        let Some(entry) = self.rank().map(|rank| self.curve().ranked()[rank]) else { return };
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

    fn classes_ui(&mut self, ui: &mut Ui, area: egui::Rect) {
        let (colors, classes) = (theme::colors(ui), self.labelled_classes());
        let (columns, current) =
            ([("Class", 0.0), ("Labels", 0.5), ("AP", 0.76)], classes.iter().position(|class| *class == self.class));
        let clicked = ranking::table_ui(ui, area, &columns, classes.len(), current, |row| {
            let (name, curve) = (&self.materials.classes[classes[row]].name, &self.scores.curves()[classes[row]]);
            let area = format!("{:.3}", self.area(classes[row]));
            vec![(name.clone(), colors.text), (curve.labels().to_string(), colors.text), (area, colors.text_strong)]
        });
        self.class = clicked.map_or(self.class, |row| classes[row]);
    }

    fn curve_ui(&self, plot: &mut PlotUi, slide: Slide) {
        let (colors, curve) = (theme::colors(plot.ctx()), self.curve());
        let line =
            |points: Vec<[f64; 2]>, width: f32, color| Line::new("", points).stroke((width, color)).allow_band(false);
        if slide != RANKING {
            let envelope = line(curve.outline(), 3.0, colors.accent);
            plot.line(if matches!(slide, AREA | MEAN) { envelope.fill(0.0).fill_alpha(0.25) } else { envelope });
        }
        match slide {
            AREA => {
                for step in curve.steps() {
                    plot.line(line(vec![[step.recall, 0.0], [step.recall, step.precision]], 1.5, colors.accent));
                }
            }
            ELEVEN_POINTS => {
                let samples = Points::new("", sums::eleven_points(curve)).shape(MarkerShape::Square);
                return plot.points(samples.color(colors.warning).radius(6.0).stems(0.0));
            }
            MEAN => return,
            _ => {}
        }
        let point = |rank| curve.point(rank);
        let points = Vec::from_iter((0..self.counted(slide)).map(point).map(|point| [point.recall, point.precision]));
        plot.line(line(points.clone(), 1.2, colors.text));
        for is_hit in [true, false] {
            let marks = points.iter().zip(curve.ranked()).filter(|(_, entry)| entry.hit == is_hit);
            plot.points(stage::verdict_marks(plot, is_hit, marks.map(|(point, _)| *point)).radius(4.5));
        }
        let latest = Points::new("", Vec::from_iter(self.rank().map(|rank| points[rank])));
        plot.points(latest.color(colors.text_strong).filled(false).radius(9.0));
    }

    fn row_formula(&self, slide: Slide) -> Vec<String> {
        let Some(rank) = self.rank() else { return vec!["nothing of this class was detected".to_owned()] };
        let (curve, row) = (self.curve(), rank + 1);
        let (point, hits) = (curve.point(rank), curve.ranked()[..row].iter().filter(|entry| entry.hit).count());
        let precision = format!("precision = {hits} / {row} = *{:.2}*", point.precision);
        let recall = format!("recall = {hits} / {} = *{:.2}*", curve.labels(), point.recall);
        let second = match slide {
            RANKING => format!(
                "{} so far, {hits} of them right, for {}",
                widgets::counted(row, "detection"),
                widgets::counted(curve.labels(), "label")
            ),
            _ => format!(
                "the highest precision at this recall or beyond = *{:.2}*",
                sums::envelope_at(curve, point.recall)
            ),
        };
        vec![format!("row {row}:   {precision}      {recall}"), second]
    }
}

impl Lesson for AveragePrecision {
    fn enter(&mut self, slide: Slide) {
        (self.row, self.has_clicked) = (1, false);
        if slide == ENVELOPE {
            // The deepest dip that a right detection climbs out of.
            let curve = self.curve();
            let lift =
                |rank: &usize| sums::envelope_at(curve, curve.point(*rank).recall) - curve.point(*rank).precision;
            self.row += (0..self.last_right_row()).max_by(|a, b| lift(a).total_cmp(&lift(b))).unwrap_or(0);
        }
    }

    fn step(&mut self, slide: Slide, direction: Direction) -> bool {
        let (ranked, rows) = (self.scores.curves()[self.class].ranked(), self.rows());
        let ends_a_run = |row: &usize| *row <= SINGLE_ROWS || *row == rows || ranked[row - 1].hit != ranked[*row].hit;
        slide == RANKING && direction.advance(&mut self.row, (1..=rows).filter(ends_a_run))
    }

    fn controls_ui(&mut self, ui: &mut Ui, _slide: Slide, _app: &AppContext) {
        let (labelled, combo) = (self.labelled_classes(), ComboBox::from_id_salt("class"));
        let name = |class: ClassIndex| &self.materials.classes[class].name;
        controls::named(ui, "Class", |ui| widgets::drop_down(ui, combo, &mut self.class, labelled, name));
        if controls::threshold(ui, "Match IoU", &mut self.iou, 0.1..=0.95) {
            (self.scores, self.has_clicked) = (self.materials.scored(PICTURES, self.iou), false);
        }
    }

    fn stage_ui(&mut self, ui: &mut Ui, area: egui::Rect, slide: Slide, _app: &AppContext) {
        let (left, right) = stage::beside(area, 0.42);
        let pictures = widgets::counted(self.materials.pictures.len().min(PICTURES), "picture");
        let class = notation::plain(&self.materials.classes[self.class].name);
        if slide == MEAN {
            self.classes_ui(ui, stage::captioned(ui, left, &format!("Each class in {pictures}")));
        } else {
            let caption = format!("{class}: {} in {pictures}", widgets::counted(self.curve().labels(), "label"));
            let (table, detection) = stage::above(stage::captioned(ui, left, &caption), 0.72);
            self.table_ui(ui, if stage::is_roomy(area) { table } else { table.union(detection) }, slide);
            if stage::is_roomy(area) {
                self.detection_ui(ui, detection);
            }
        }
        let right = stage::captioned(ui, right, &format!("Right means an IoU of {:.2} or more", self.iou));
        let ends = [[-0.02, -0.02], [1.04, 1.06]];
        stage::plot(ui, "curve", right, ["recall", "precision"], ends, |plot| self.curve_ui(plot, slide));
    }

    fn formula(&self, slide: Slide) -> Vec<String> {
        match slide {
            AREA => sums::area_formula(self.curve()),
            ELEVEN_POINTS => sums::eleven_points_formula(self.curve()),
            MEAN => sums::mean_formula(self.labelled_classes().into_iter().map(|class| self.area(class)).collect()),
            _ => self.row_formula(slide),
        }
    }

    fn is_task_done(&self) -> bool {
        self.has_clicked && self.row == self.last_right_row()
    }
}
