use egui::{Align2, Color32, Ui, pos2, vec2};

use crate::geometry::Rect;
use crate::ui::canvas::{CanvasView, Line, strips_around};
use crate::ui::learn::lesson::{Lesson, LessonInfo, Question, Start};
use crate::ui::learn::movable::MovableObjects;
use crate::ui::learn::{dragging, notation, photo, stage};
use crate::ui::{AppContext, theme, widgets};

pub const INFO: LessonInfo = LessonInfo {
    short_title: "IoU",
    title: "Intersection over union",
    paragraphs: &[
        "How good is a predicted box? Divide the area that it *shares* with the label by the area that the two \
         *cover together*. Equal boxes give 1, and boxes that do not touch give 0.",
        "Being a ratio, IoU treats large and small objects alike. By custom a prediction is right from 0.5 up, \
         which is looser than most people expect.",
    ],
    hint: "Drag either box, or its corners",
    task: "Make the IoU 0.50, to within 0.01, and see how poor a box still passes.",
    question: Question {
        text: "Slide a box sideways by half its width. What is its IoU with where it was?",
        choices: &["1/4", "1/3", "1/2", "2/3"],
        answer: 1,
        reason: "Right: half a box is shared, and one and a half are covered.",
    },
    start: Start::OnePicture(|movable| Box::new(Iou::new(movable))),
};

const SHARED: Color32 = theme::DARK.warning;
const COVERED: Color32 = theme::DARK.accent;

struct Iou {
    movable: MovableObjects,
    picture: Rect,
    label: Rect,
    prediction: Rect,
    threshold: f64,
}

impl Iou {
    fn new(movable: MovableObjects) -> Self {
        let label = movable.rect(0);
        let picture = movable.backdrop.around(&label, 1.6, 1.1);
        let prediction =
            label.translated((label.width() / 4.0).round(), -(label.height() * 0.4).round()).clipped(&picture);
        Self { movable, picture, label, prediction, threshold: 0.5 }
    }

    fn picture_ui(&mut self, ui: &Ui, view: &CanvasView) {
        self.movable.paint(view, 0);
        photo::dim(view, 50);
        // The smaller box lies on top, so that both can always be reached.
        let mut boxes = [("label", &mut self.label), ("prediction", &mut self.prediction)];
        boxes.sort_by(|a, b| b.1.area().total_cmp(&a.1.area()));
        for (name, rect) in &mut boxes {
            _ = dragging::body(ui, view, name, rect);
        }
        let (label, prediction) = (view.rect_to_screen(&self.label), view.rect_to_screen(&self.prediction));
        for piece in outside(label, prediction).into_iter().chain(outside(prediction, label)) {
            view.painter.rect_filled(piece, 0, COVERED.gamma_multiply(0.45));
        }
        view.fill(&self.prediction.clipped(&self.label), SHARED.gamma_multiply(0.55));
        for (name, rect, line) in
            [("label", &mut self.label, Line::Solid), ("prediction", &mut self.prediction, Line::Dashed)]
        {
            view.outline(rect, (2.5, Color32::WHITE), line);
            dragging::corners(ui, view, name, rect, Color32::WHITE);
            view.tag(rect, name, Color32::WHITE);
        }
    }

    /// The two areas at one scale, as a fraction.
    fn fraction_ui(&self, ui: &Ui, area: egui::Rect) {
        let (colors, hull) = (theme::colors(ui), self.label.hull(&self.prediction));
        let (top, bottom) = stage::above(area, 0.5);
        ui.painter().hline(area.x_range(), area.center().y, (2.5, colors.text_strong));
        let shared = [self.prediction.clipped(&self.label)];
        for (half, name, rects, color) in
            [(top, "intersection", &shared[..], SHARED), (bottom, "union", &[self.label, self.prediction], COVERED)]
        {
            let room = half.shrink2(vec2(4.0, 30.0));
            let scale = (room.size() / vec2(hull.width() as f32, hull.height() as f32)).min_elem();
            let point = |x: f64, y: f64| {
                room.center() + vec2((x - hull.center().x) as f32, (y - hull.center().y) as f32) * scale
            };
            let place = |rect: &Rect| egui::Rect::from_min_max(point(rect.x1, rect.y1), point(rect.x2, rect.y2));
            for rect in rects {
                _ = ui.painter().rect_filled(place(rect), 0, color);
            }
            for rect in [&self.label, &self.prediction] {
                ui.painter().rect_stroke(place(rect), 0, (1.0, colors.text_weak), egui::StrokeKind::Middle);
            }
            let y = if name == "union" { half.top() + 12.0 } else { half.bottom() - 12.0 };
            notation::heading(ui, pos2(half.center().x, y), Align2::CENTER_CENTER, name, 15.0);
        }
    }
}

/// What is left of `rect` without `other`, in pieces that do not overlap.
fn outside(rect: egui::Rect, other: egui::Rect) -> Vec<egui::Rect> {
    let shared = rect.intersect(other);
    if !shared.is_positive() {
        return vec![rect];
    }
    strips_around(shared, rect).into_iter().filter(egui::Rect::is_positive).collect()
}

impl Lesson for Iou {
    fn controls_ui(&mut self, ui: &mut Ui, _app: &AppContext) {
        stage::threshold_ui(ui, "Match IoU", &mut self.threshold, 0.05..=0.95);
    }

    fn stage_ui(&mut self, ui: &mut Ui, area: egui::Rect, _app: &AppContext) {
        let (left, right) = stage::beside(area, 0.74);
        let frame = self.movable.backdrop.clone().show(ui, "picture", left, self.picture, |view| {
            self.picture_ui(ui, view);
            view.response.rect
        });
        self.fraction_ui(ui, right.with_max_y(frame.bottom()));
    }

    fn formula(&self) -> Vec<String> {
        let (shared, iou) = (self.prediction.clipped(&self.label), self.label.iou(&self.prediction));
        let union = self.label.area() + self.prediction.area() - shared.area();
        let [label, prediction, intersection, union] =
            [self.label.area(), self.prediction.area(), shared.area(), union]
                .map(|area| widgets::count(area.round() as usize));
        let verdict = if iou >= self.threshold { "right" } else { "wrong" };
        let threshold = self.threshold;
        vec![
            format!("intersection = {:.0} × {:.0} = *{intersection}*", shared.width(), shared.height()),
            format!("union = {label} + {prediction} − {intersection} = *{union}*"),
            format!("IoU = {intersection} / {union} = *{iou:.3}*, so at {threshold:.2} the prediction is *{verdict}*"),
        ]
    }

    fn is_task_done(&self) -> bool {
        (self.label.iou(&self.prediction) - 0.5).abs() <= 0.01
    }
}
