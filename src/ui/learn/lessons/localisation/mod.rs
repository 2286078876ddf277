mod guess;
pub mod words;

use egui::{Align2, Color32, Ui, vec2};

use crate::dataset::{Landmark, Object};
use crate::detect::grid::{TargetVector, VectorShape};
use crate::eval;
use crate::geometry::{Point, Rect};
use crate::ui::canvas::{CanvasView, Line};
use crate::ui::learn::lesson::{Direction, Lesson, Slide};
use crate::ui::learn::movable::MovableObjects;
use crate::ui::learn::{controls, dragging, notation, photo, stage, vector};
use crate::ui::{AppContext, overlays, theme};
use guess::Guess;
use words::{EXERCISES, LANDMARKS, LOSS, NOTHING, ORDER};

struct Localisation {
    movable: MovableObjects,
    /// The part of the backdrop that is this lesson's picture.
    picture: Rect,
    /// It has landmarks only on the slides that are about them.
    label: Object,
    guess: Guess,
    is_present: bool,
    /// The share of a training set whose landmarks are in reverse order.
    reversed: f64,
}

fn start(movable: MovableObjects) -> Box<dyn Lesson> {
    let (picture, label) = (movable.backdrop.around(&movable.rect(0), 10.0 / 7.0, 1.0), movable.objects[0].clone());
    let guess = Guess::new(label.class, movable.rect(0));
    Box::new(Localisation { movable, picture, label, guess, is_present: true, reversed: 0.0 })
}

impl Localisation {
    fn shape(&self) -> VectorShape {
        VectorShape { classes: self.movable.classes.len(), landmarks: self.label.landmarks.len() }
    }

    fn vector(&self) -> TargetVector {
        if self.is_present { self.shape().encode(&self.label, &self.picture) } else { self.shape().background() }
    }

    fn errors(&self) -> guess::Errors {
        self.guess.errors(self.shape(), &self.picture, &self.vector())
    }

    /// A box that misses the object by a fair amount.
    fn loose_rect(&self) -> Rect {
        let truth = self.movable.rect(0);
        let (dx, dy) = ((truth.width() * 0.1).round(), (truth.height() * 0.3).round());
        Rect::new(truth.x1 - dx, truth.y1 - dy, truth.x2 - dx, truth.y2).clipped(&self.picture)
    }

    fn rect(&self) -> Rect {
        self.label.rect.unwrap_or_default()
    }

    /// Each landmark, and the answer for it with the least squared error over the muddled training set.
    fn best_guesses(&self) -> Vec<(Point, Point)> {
        let pairs = self.label.landmarks.iter().zip(self.label.landmarks.iter().rev());
        let guess =
            |(own, other): (&Landmark, &Landmark)| (own.position, own.position.towards(other.position, self.reversed));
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
            view.painter.text(middle, Align2::CENTER_CENTER, number, theme::bold(13.0), Color32::BLACK);
        }
    }
    fn meanings(&self) -> Vec<String> {
        let template = &self.movable.classes[self.label.class].landmarks;
        let points = (0..self.label.landmarks.len()).flat_map(|index| {
            let name = template.names.get(index).map_or("point", String::as_str);
            ["across", "down"].map(|axis| format!("{name}, {axis}"))
        });
        vector::meanings(&self.movable.classes).into_iter().chain(points).collect()
    }

    fn box_formula(&self) -> Vec<String> {
        let (rect, values) = (self.rect().translated(-self.picture.x1, -self.picture.y1), self.vector());
        let part = |name: &str, pixels: f64, side: f64, entry: usize| {
            format!("{name} = {} / {side} = *{}*", notation::pixels(pixels), vector::entry(values[entry]))
        };
        let (middle, width, height) = (rect.center(), self.picture.width(), self.picture.height());
        vec![
            [part("b_x", middle.x, width, 1), part("b_y", middle.y, height, 2)].join("      "),
            [part("b_h", rect.height(), height, 3), part("b_w", rect.width(), width, 4)].join("      "),
        ]
    }

    fn order_formula(&self) -> Vec<String> {
        let error = eval::mean(self.best_guesses().into_iter().map(|(labelled, guess)| labelled.distance(guess)));
        let Some(error) = error else { return vec!["this object has no landmarks to put in order".to_owned()] };
        vec![
            format!("learnt point = {:.2} × its own + {:.2} × its opposite", 1.0 - self.reversed, self.reversed),
            format!("on average *{error:.1} px* off"),
        ]
    }
}

impl Lesson for Localisation {
    fn enter(&mut self, slide: Slide) {
        self.label = self.movable.objects[0].clone();
        if !matches!(slide, LANDMARKS | ORDER) {
            self.label.landmarks.clear();
        }
        if slide == EXERCISES {
            self.label.rect = Some(self.loose_rect());
        }
        self.guess = Guess::new(self.label.class, self.loose_rect());
        (self.is_present, self.reversed) = (slide != NOTHING, if slide == ORDER { 0.25 } else { 0.0 });
    }

    fn step(&mut self, slide: Slide, direction: Direction) -> bool {
        match slide {
            LOSS => std::mem::replace(&mut self.is_present, direction == Direction::Back) != self.is_present,
            ORDER if self.label.landmarks.len() > 1 => direction.advance(&mut self.reversed, [0.25, 0.5]),
            _ => false,
        }
    }

    fn controls_ui(&mut self, ui: &mut Ui, slide: Slide, _app: &AppContext) {
        if matches!(slide, NOTHING | LOSS) {
            ui.checkbox(&mut self.is_present, "The picture holds an object");
        }
        if slide == LOSS {
            controls::threshold(ui, "Confidence", &mut self.guess.presence, 0.0..=1.0);
        }
        if slide == ORDER && self.label.landmarks.len() > 1 {
            controls::threshold(ui, "Reversed", &mut self.reversed, 0.0..=0.5);
        }
    }

    fn stage_ui(&mut self, ui: &mut Ui, area: egui::Rect, slide: Slide, _app: &AppContext) {
        let width = vector::width(self.shape().entries(), area.height() - stage::CAPTION_HEIGHT);
        let (left, right) = stage::with_side(area, width.max(if slide == LOSS { guess::WIDTH } else { 300.0 }));
        let color = theme::class_color(&self.movable.classes, self.label.class);
        let left = stage::captioned(ui, left, "(0, 0) is top left, (1, 1) bottom right");
        self.movable.backdrop.clone().show(ui, "picture", left, self.picture, |view| {
            if self.is_present {
                self.movable.paint(view, 0);
            }
            match (slide, self.is_present) {
                (LOSS, is_present) => self.guess.ui(ui, view, is_present.then(|| (self.movable.rect(0), color))),
                (_, true) => self.label_ui(ui, view, color),
                (_, false) => {}
            }
        });
        if slide == LOSS {
            self.errors().ui(ui, right, &self.shape().names(), color);
        } else {
            let right = stage::captioned(ui, right, "Its label, y");
            vector::ui(ui, right, &self.shape().names(), &self.vector(), &self.meanings(), color);
        }
    }

    fn formula(&self, slide: Slide) -> Vec<String> {
        let shape = self.shape();
        match slide {
            LOSS => self.errors().formula(),
            _ if !self.is_present => vec!["p_c = *0*, and no other entry counts".to_owned()],
            LANDMARKS => {
                let (VectorShape { classes, landmarks }, entries) = (shape, shape.entries());
                vec![format!("outputs = 1 + 4 + {classes} classes + 2 × {landmarks} landmarks = *{entries}*")]
            }
            ORDER => self.order_formula(),
            EXERCISES => vec![format!("overlap with the object = *{:.2}*", self.rect().iou(&self.movable.rect(0)))],
            _ => self.box_formula(),
        }
    }

    fn is_task_done(&self) -> bool {
        self.rect().iou(&self.movable.rect(0)) >= 0.895
    }
}
