pub mod words;

use egui::{Align2, Color32, Ui, pos2, vec2};

use crate::geometry::Rect;
use crate::ui::canvas::{CanvasView, Line, strips_around};
use crate::ui::learn::lesson::{Direction, Lesson, Slide};
use crate::ui::learn::movable::MovableObjects;
use crate::ui::learn::{controls, dragging, notation, photo, stage};
use crate::ui::{AppContext, theme, widgets};
use words::{HALF, STRICTER};

const SHARED: Color32 = theme::DARK.warning;
const COVERED: Color32 = theme::DARK.accent;

struct Iou {
    movable: MovableObjects,
    picture: Rect,
    label: Rect,
    prediction: Rect,
    threshold: f64,
    /// A position among the slide's [examples](Self::examples).
    example: usize,
}

fn start(movable: MovableObjects) -> Box<dyn Lesson> {
    let label = movable.rect(0);
    let picture = movable.backdrop.around(&label, 1.6, 1.4);
    Box::new(Iou { movable, picture, label, prediction: label, threshold: 0.5, example: 0 })
}

impl Iou {
    /// The predictions that a slide goes through, each with its threshold. Their whole pixels err towards passing.
    fn examples(&self, slide: Slide) -> Vec<(Rect, f64)> {
        let label = self.movable.rect(0);
        let (width, height) = (label.width(), label.height());
        let shifted = |iou: f64| {
            let share = 1.0 - (2.0 * iou / (1.0 + iou)).sqrt();
            (label.translated((width * share).floor(), -(height * share).floor()), iou)
        };
        let grown = |dx: f64, dy: f64| (Rect::new(label.x1 - dx, label.y1 - dy, label.x2 + dx, label.y2 + dy), 0.5);
        let margin = |side: f64| (side * (2_f64.sqrt() - 1.0) / 2.0).floor();
        match slide {
            HALF => vec![shifted(0.5), grown(-(width / 4.0).floor(), 0.0), grown(margin(width), margin(height))],
            STRICTER => vec![shifted(0.75), shifted(0.9)],
            _ => vec![(label.translated((width / 4.0).round(), -(height * 0.4).round()), 0.5)],
        }
    }

    fn show_example(&mut self, slide: Slide, example: usize) {
        let (prediction, threshold) = self.examples(slide)[example];
        (self.label, self.prediction) = (self.movable.rect(0), prediction.clipped(&self.picture));
        (self.example, self.threshold) = (example, threshold);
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
            let room = half.shrink2(vec2(4.0, 16.0)).translate(vec2(0.0, if name == "union" { 12.0 } else { -12.0 }));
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
            notation::heading(ui, pos2(half.center().x, y), Align2::CENTER_CENTER, name, 16.0);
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
    fn enter(&mut self, slide: Slide) {
        self.show_example(slide, 0);
    }

    fn step(&mut self, slide: Slide, direction: Direction) -> bool {
        let mut example = self.example;
        let has_moved = direction.advance(&mut example, 0..self.examples(slide).len());
        self.show_example(slide, example);
        has_moved
    }

    fn controls_ui(&mut self, ui: &mut Ui, _slide: Slide, _app: &AppContext) {
        controls::threshold(ui, "Match IoU", &mut self.threshold, 0.05..=0.95);
    }

    fn stage_ui(&mut self, ui: &mut Ui, area: egui::Rect, _slide: Slide, _app: &AppContext) {
        let (left, right) = stage::beside(area, if stage::is_roomy(area) { 0.74 } else { 0.6 });
        let frame = self.movable.backdrop.clone().show(ui, "picture", left, self.picture, |view| {
            self.picture_ui(ui, view);
            view.response.rect
        });
        self.fraction_ui(ui, right.with_max_y(frame.bottom()));
    }

    fn formula(&self, _slide: Slide) -> Vec<String> {
        let (shared, iou) = (self.prediction.clipped(&self.label), self.label.iou(&self.prediction));
        let union = self.label.area() + self.prediction.area() - shared.area();
        let [label, prediction, intersection, union] =
            [self.label.area(), self.prediction.area(), shared.area(), union]
                .map(|area| widgets::count(area.round() as usize));
        let verdict = if iou >= self.threshold { "right" } else { "wrong" };
        let (threshold, [width, height]) = (self.threshold, [shared.width(), shared.height()].map(notation::pixels));
        vec![
            format!(
                "intersection = {width} × {height} = *{intersection}*      union = {label} + {prediction} − {intersection} = *{union}*"
            ),
            format!("IoU = {intersection} / {union} = *{iou:.3}*, so at {threshold:.2} the prediction is *{verdict}*"),
        ]
    }

    fn is_task_done(&self) -> bool {
        (self.label.iou(&self.prediction) - 0.5).abs() <= 0.01
    }
}
