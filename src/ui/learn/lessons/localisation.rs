use egui::{Align2, Color32, Ui, vec2};

use crate::dataset::{Landmark, Object};
use crate::detect::grid::{TargetVector, VectorShape};
use crate::eval;
use crate::geometry::{Point, Rect};
use crate::ui::canvas::{CanvasView, Line};
use crate::ui::learn::lesson::{Lesson, LessonInfo, Question, Start};
use crate::ui::learn::movable::MovableObjects;
use crate::ui::learn::{dragging, notation, photo, stage};
use crate::ui::{AppContext, overlays, theme, widgets};

pub const INFO: LessonInfo = LessonInfo {
    short_title: "Localisation",
    title: "Localisation and landmarks",
    paragraphs: &[
        "A classifier says what is in a picture. To have it say *where*, give it more outputs: a midpoint, a height \
         and a width, as fractions of the picture. Each *landmark* is two outputs more.",
        "The network knows a landmark only by its place in the vector. If labels disagree about the order, its best \
         answer is their average, which is on neither point.",
    ],
    hint: "Drag the box, its corners or the numbered points",
    task: "Drag the box and its corners until it fits the object: an overlap of 0.90 or more.",
    question: Question {
        text: "How many outputs for one box, 3 classes and 64 landmarks?",
        choices: &["72", "128", "136", "200"],
        answer: 2,
        reason: "Right: 1 for presence, 4 for the box, 3 for the classes and 2 × 64.",
    },
    start: Start::OnePicture(|movable| Box::new(Localisation::new(movable))),
};

struct Localisation {
    movable: MovableObjects,
    /// The part of the backdrop that is this lesson's picture.
    picture: Rect,
    label: Object,
    is_present: bool,
    /// The share of a training set whose landmarks are in reverse order.
    reversed: f64,
}

impl Localisation {
    fn new(movable: MovableObjects) -> Self {
        let truth = movable.rect(0);
        let picture = movable.backdrop.around(&truth, 10.0 / 7.0, 1.0);
        let (dx, dy) = ((truth.width() * 0.1).round(), (truth.height() * 0.3).round());
        let loose = Rect::new(truth.x1 - dx, truth.y1 - dy, truth.x2 - dx, truth.y2).clipped(&picture);
        let label = Object { rect: Some(loose), ..movable.objects[0].clone() };
        Self { movable, picture, label, is_present: true, reversed: 0.0 }
    }

    fn shape(&self) -> VectorShape {
        VectorShape { classes: self.movable.classes.len(), landmarks: self.label.landmarks.len() }
    }

    fn vector(&self) -> TargetVector {
        if self.is_present { self.shape().encode(&self.label, &self.picture) } else { self.shape().background() }
    }

    fn rect(&self) -> Rect {
        self.label.rect.unwrap_or_default()
    }

    /// Each landmark, and the answer for it with the least squared error over the muddled training set.
    fn best_guesses(&self) -> Vec<(Point, Point)> {
        let pairs = self.label.landmarks.iter().zip(self.label.landmarks.iter().rev());
        let guess = |(own, other): (&Landmark, &Landmark)| {
            let (own, other) = (own.position, other.position);
            (own, Point::new(own.x + (other.x - own.x) * self.reversed, own.y + (other.y - own.y) * self.reversed))
        };
        pairs.filter(|(own, other)| own.is_placed() && other.is_placed()).map(guess).collect()
    }

    fn label_ui(&mut self, ui: &Ui, view: &CanvasView, color: Color32) {
        let mut rect = self.rect();
        dragging::body(ui, view, "box", &mut rect);
        view.outline(&rect, (2.5, color), Line::Solid);
        dragging::corners(ui, view, "box", &mut rect, color);
        photo::dot(view, rect.center(), color);
        view.tag(&rect, self.movable.name(0), color);
        self.label.rect = Some(rect);

        let template = &self.movable.classes[self.label.class].landmarks;
        overlays::landmarks(view, template, &self.label.landmarks, Color32::WHITE);
        if self.reversed > 0.0 {
            for (labelled, guess) in self.best_guesses() {
                let ends = [view.to_screen(labelled), view.to_screen(guess)];
                view.painter.line_segment(ends, (5.0, theme::HALO));
                view.painter.line_segment(ends, (2.0, theme::DARK.warning));
                view.painter.circle(ends[1], 8.0, Color32::BLACK, (3.0, theme::DARK.warning));
            }
        }
        for (number, landmark) in (1..).zip(&mut self.label.landmarks).filter(|(_, landmark)| landmark.is_placed()) {
            dragging::point(ui, view, &format!("landmark {number}"), &mut landmark.position);
            let position = view.to_screen(landmark.position);
            view.painter.circle(position, 9.0, Color32::WHITE, (1.5, Color32::BLACK));
            let middle = position + vec2(0.0, 0.5);
            view.painter.text(middle, Align2::CENTER_CENTER, number, theme::bold(12.0), Color32::BLACK);
        }
    }
}

impl Lesson for Localisation {
    fn controls_ui(&mut self, ui: &mut Ui, _app: &AppContext) {
        ui.checkbox(&mut self.is_present, "The picture holds an object");
        ui.add_enabled_ui(self.is_present && self.label.landmarks.len() > 1, |ui| {
            stage::threshold_ui(ui, "Reversed", &mut self.reversed, 0.0..=0.5);
        });
        let hint =
            "The share of training images whose points were placed in reverse. Rings show what a network would learn.";
        widgets::hint(ui, hint);
    }

    fn stage_ui(&mut self, ui: &mut Ui, area: egui::Rect, _app: &AppContext) {
        let (left, right) = stage::beside(area, 1.0 - notation::VECTOR_WIDTH / area.width());
        let color = theme::class_color(&self.movable.classes, self.label.class);
        let left = stage::captioned(ui, left, "The picture: (0, 0) at the top left, (1, 1) at the bottom right");
        self.movable.backdrop.clone().show(ui, "picture", left, self.picture, |view| {
            if self.is_present {
                self.movable.paint(view, 0);
                self.label_ui(ui, view, color);
            }
        });
        let template = &self.movable.classes[self.label.class].landmarks;
        let points = (0..self.label.landmarks.len()).flat_map(|index| {
            let name = template.names.get(index).map_or("point", String::as_str);
            ["across", "down"].map(|axis| format!("{name}, {axis}"))
        });
        let meanings: Vec<_> = notation::meanings(&self.movable.classes).into_iter().chain(points).collect();
        let right = stage::captioned(ui, right, "Its label, y");
        notation::vector_ui(ui, right, &self.shape().names(), &self.vector(), &meanings, color);
    }

    fn formula(&self) -> Vec<String> {
        if !self.is_present {
            return vec!["p_c = *0*, so the loss looks at no other entry".to_owned()];
        }
        let (rect, vector) = (self.rect().translated(-self.picture.x1, -self.picture.y1), self.vector());
        let part = |name: &str, pixels: f64, side: f64, entry: usize| {
            format!("{name} = {} / {side} = *{}*", notation::pixels(pixels), notation::entry(vector[entry]))
        };
        let (middle, width, height) = (rect.center(), self.picture.width(), self.picture.height());
        let parts = [
            part("b_x", middle.x, width, 1),
            part("b_y", middle.y, height, 2),
            part("b_h", rect.height(), height, 3),
            part("b_w", rect.width(), width, 4),
        ];
        let overlap = self.rect().iou(&self.movable.rect(0));
        let mut lines = vec![parts.join("      "), format!("overlap with the object = *{overlap:.2}*")];
        let error = eval::mean(self.best_guesses().into_iter().map(|(labelled, guess)| labelled.distance(guess)));
        if let Some(error) = error.filter(|_| self.reversed > 0.0) {
            let mixture = format!("{:.2} × its own + {:.2} × its opposite", 1.0 - self.reversed, self.reversed);
            lines.push(format!("learnt point = {mixture}, on average *{error:.1} px* off"));
        }
        lines
    }

    fn is_task_done(&self) -> bool {
        self.rect().iou(&self.movable.rect(0)) >= 0.895
    }
}
