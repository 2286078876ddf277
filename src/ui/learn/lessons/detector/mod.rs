mod insight;
mod live_training;

use std::sync::Arc;

use egui::{Align2, Color32, Ui, vec2};

use crate::detect::model::{Detector, Slot};
use crate::eval::DEFAULT_CONFIDENCE;
use crate::geometry::{Point, Rect};
use crate::train::Checkpoint;
use crate::ui::canvas::{CanvasView, Line};
use crate::ui::learn::lesson::{Lesson, LessonInfo, Question, Start};
use crate::ui::learn::materials::{LEAST_SCORE, Materials};
use crate::ui::learn::{notation, photo, stage};
use crate::ui::{AppContext, Icon, overlays, theme, widgets};
use crate::workspace::{Derived, Pool, Same};
use insight::{Insight, MOSAIC};
use live_training::LiveTraining;

pub const INFO: LessonInfo = LessonInfo {
    short_title: "Detector",
    title: "The whole detector",
    paragraphs: &[
        "The network looks *once*. Layer by layer its maps get coarser, and turn from edges and colours into \
         objects. The last ones are the grid's vectors; those that score enough are *candidates*, and NMS picks among them.",
        "Nobody writes the filters. They start random, and every step of training nudges them to lower the *loss*.",
    ],
    hint: "Click a step, or press Space for the next",
    task: "Open the output, and point at a cell whose p_c is over 0.5.",
    question: Question {
        text: "How many times does the network run to find ten objects?",
        choices: &["Once", "Ten times", "Once a cell"],
        answer: 0,
        reason: "Right: all cells answer in the same pass.",
    },
    start: Start::AnyPictures(|materials| {
        Some(Box::new(WholeDetector::new(materials.clone(), materials.detector.clone()?)))
    }),
};

/// An untrained network proposes thousands of boxes.
const MOST_BOXES_DRAWN: usize = 600;

#[derive(Clone, Copy, PartialEq)]
enum Step {
    Image,
    Features,
    Output,
    Candidates,
    Result,
}

const STEPS: [(Step, &str); 5] = [
    (Step::Image, "Image"),
    (Step::Features, "Maps"),
    (Step::Output, "Output"),
    (Step::Candidates, "Candidates"),
    (Step::Result, "After NMS"),
];

struct WholeDetector {
    materials: Arc<Materials>,
    trained: Arc<Detector>,
    training: Option<LiveTraining>,
    picture: usize,
    step: Step,
    /// Counted from 1.
    layer: usize,
    grid: usize,
    pointed: Option<Point>,
    /// By the detector and the picture.
    insight: Derived<(Same<Detector>, usize), Insight>,
}

impl WholeDetector {
    fn new(materials: Arc<Materials>, trained: Arc<Detector>) -> Self {
        let step = if trained.model().is_some() { Step::Features } else { Step::Output };
        let insight = Derived::default();
        Self { materials, trained, training: None, picture: 0, step, layer: 1, grid: 0, pointed: None, insight }
    }

    fn keep_up(&mut self, ctx: &egui::Context, app: &AppContext) {
        app.workspace.messages().or_report(self.training.as_mut().map_or(Ok(()), LiveTraining::poll));
        if self.insight.collect() {
            self.insight.error().inspect(|error| app.workspace.messages().error(error));
            ctx.request_repaint();
        }
        let detector = self.training.as_ref().and_then(LiveTraining::detector).unwrap_or(&self.trained);
        self.insight.start(app.workspace.jobs(), Pool::Study, (Same(detector.clone()), self.picture), || {
            let (ctx, detector, photo) =
                (ctx.clone(), detector.clone(), self.materials.pictures[self.picture].photo.clone());
            move |_: &_| Insight::of(&ctx, &detector, &photo)
        });
    }

    fn pointed_cell<'a>(&self, insight: &'a Insight) -> Option<&'a (Rect, Slot)> {
        let (cells, pointed) = (&insight.grids.get(self.grid)?.cells, self.pointed?);
        cells.iter().find(|(cell, _)| cell.contains(pointed))
    }

    fn summary(&self, insight: &Insight, step: Step) -> String {
        match step {
            Step::Image => insight.input.to_string(),
            Step::Features => {
                insight.layers.get(self.layer - 1).map_or("not shown".to_owned(), |layer| layer.shape.to_string())
            }
            Step::Output => insight.grids.get(self.grid).map_or("not shown".to_owned(), |grid| grid.shape.to_string()),
            Step::Candidates => widgets::counted(insight.candidates.len(), "box"),
            Step::Result => widgets::counted(insight.kept.len(), "box"),
        }
    }

    fn step_ui(&self, view: &CanvasView, insight: &Insight, step: Step, is_large: bool) {
        let color = |class| theme::class_color(&insight.classes, class);
        match step {
            Step::Image => {}
            Step::Features if insight.layers.is_empty() => photo::dim(view, 200),
            Step::Features => {
                let (frame, across) = (view.response.rect, if is_large { MOSAIC } else { 1 });
                photo::dim(view, 255);
                let maps = insight.layers.get(self.layer - 1).into_iter().flat_map(|layer| &layer.maps);
                for (index, map) in maps.enumerate().take(across * across) {
                    let place = stage::cell(frame.min, frame.size() / across as f32, index % across, index / across);
                    widgets::paint_texture(&view.painter, map, place.shrink(1.5));
                }
            }
            Step::Output => {
                photo::dim(view, 150);
                for (cell, slot) in insight.grids.get(self.grid).into_iter().flat_map(|grid| &grid.cells) {
                    let sureness = slot.objectness.clamp(0.0, 1.0);
                    let fill = Color32::from_white_alpha(14).lerp_to_gamma(theme::DARK.warning, sureness);
                    let gap = if is_large { 0.8 } else { 0.0 };
                    view.painter.rect_filled(view.rect_to_screen(cell).shrink(gap), 0, fill);
                }
                if let Some((cell, slot)) = self.pointed_cell(insight).filter(|_| is_large) {
                    view.outline(cell, (2.0, Color32::WHITE), Line::Solid);
                    view.outline(&slot.rect, (2.0, Color32::WHITE), Line::Dashed);
                }
            }
            Step::Candidates => {
                photo::dim(view, 110);
                for candidate in insight.candidates.iter().take(MOST_BOXES_DRAWN) {
                    let stroke = (1.0, color(candidate.class).gamma_multiply(0.4 + 0.6 * candidate.score as f32));
                    view.painter.rect_stroke(view.rect_to_screen(&candidate.rect), 0, stroke, egui::StrokeKind::Middle);
                }
            }
            Step::Result => {
                for detection in &insight.kept {
                    let width = if is_large { 2.0 } else { 1.0 };
                    view.outline(&detection.rect, (width, color(detection.class)), Line::Solid);
                    if is_large {
                        let name = overlays::class_name(&insight.classes, detection.class);
                        view.tag(&detection.rect, format!("{name} {:.2}", detection.score), color(detection.class));
                    }
                }
            }
        }
    }

    fn training_ui(&mut self, ui: &mut Ui, app: &AppContext) {
        ui.horizontal(|ui| match &self.training {
            Some(training) if training.is_learning() => {
                if ui.button(widgets::icon_text(Icon::Square, "Stop training")).clicked() {
                    training.stop();
                }
            }
            _ => {
                if widgets::primary_button(ui, widgets::icon_text(Icon::Brain, "Train one from scratch")).clicked() {
                    (self.training, self.step) = (Some(LiveTraining::start(app.workspace.jobs())), Step::Result);
                }
                if self.training.is_some() && ui.button("Use the built-in one").clicked() {
                    self.training = None;
                }
            }
        });
    }
}

fn loss_ui(ui: &mut Ui, area: egui::Rect, training: &LiveTraining) {
    const SMOOTHING: usize = 4;
    let mean = |points: &[[f64; 2]]| {
        [0, 1].map(|axis| points.iter().map(|point| point[axis]).sum::<f64>() / points.len() as f64)
    };
    let points: Vec<_> = training.losses.chunks(SMOOTHING).map(mean).collect();
    let (losses, color) = (points.iter().map(|point| point[1]), theme::colors(ui).accent);
    let highest = losses.clone().fold(1.0, f64::max);
    let lowest = losses.fold(highest * 0.7, f64::min);
    let ends = [[0.0, lowest * 0.95], [live_training::SECONDS, highest * 1.02]];
    stage::plot(ui, "loss", area, ["seconds", "loss"], ends, |plot| {
        plot.line(egui_plot::Line::new("", points).stroke((2.0, color)).allow_band(false));
    });
}

impl Lesson for WholeDetector {
    fn controls_ui(&mut self, ui: &mut Ui, app: &AppContext) {
        if let Some(insight) = self.insight.latest() {
            let layers = insight.layers.len().max(1);
            self.layer = self.layer.min(layers);
            if layers > 1 && widgets::slider(ui, "Layer", &mut self.layer, 1..=layers).changed() {
                self.step = Step::Features;
            }
            self.grid = self.grid.min(insight.grids.len().saturating_sub(1));
            let names: Vec<_> =
                insight.grids.iter().map(|grid| format!("{}×{}", grid.shape.height, grid.shape.width)).collect();
            let choices: Vec<_> = names.iter().map(String::as_str).enumerate().collect();
            if choices.len() > 1 && widgets::property(ui, "Grid", |ui| widgets::segmented(ui, &mut self.grid, &choices))
            {
                self.step = Step::Output;
            }
        }
        stage::picture_slider_ui(ui, &mut self.picture, self.materials.pictures.len());
        if self.materials.is_sample {
            self.training_ui(ui, app);
        }
    }

    fn stage_ui(&mut self, ui: &mut Ui, area: egui::Rect, app: &AppContext) {
        self.keep_up(ui, app);
        let (Some(insight), Some(&(_, picture))) = (self.insight.latest().cloned(), self.insight.key()) else { return };
        let (colors, photo) = (theme::colors(ui), self.materials.pictures[picture].photo.clone());
        let (strip, mut large) = stage::beside(area, 0.27);
        let height = strip.height() / STEPS.len() as f32;
        for (index, (step, name)) in STEPS.into_iter().enumerate() {
            let corner = strip.min + vec2(0.0, index as f32 * height);
            let row = egui::Rect::from_min_size(corner, vec2(strip.width(), height - 4.0));
            ui.painter().rect_filled(row, 6, if step == self.step { colors.selected } else { colors.raised });
            let (thumbnail, words) = stage::beside(row.shrink(6.0), 0.53);
            let size = stage::fitted(thumbnail, vec2(photo.size.width as f32, photo.size.height as f32)).size();
            let thumbnail = Align2::CENTER_CENTER.align_size_within_rect(size, thumbnail);
            let overlays = |view: &CanvasView| self.step_ui(view, &insight, step, false);
            photo.show(ui, &format!("{name}, small"), thumbnail, photo.whole(), overlays);
            let anchor = words.left_center() - vec2(6.0, 0.0);
            notation::heading(ui, anchor, Align2::LEFT_BOTTOM, name, 13.0);
            notation::paint(ui, anchor, Align2::LEFT_TOP, &self.summary(&insight, step), 13.0, colors.text);
            let response = ui.interact(row, ui.scope_id().with(index), egui::Sense::click());
            response.widget_info(|| egui::WidgetInfo::selected(egui::Role::Button, true, step == self.step, name));
            if response.clicked() {
                self.step = step;
                ui.request_repaint();
            }
        }
        if let Some(training) = &self.training {
            let loss;
            (large, loss) = stage::above(large, 0.76);
            loss_ui(ui, loss, training);
        }
        let (layer, layers, grids) = (self.layer, insight.layers.len(), insight.grids.len());
        let caption = match self.step {
            _ if self.training.as_ref().is_some_and(|training| training.latest.is_none()) => {
                "Still the built-in model: the new one is taking its first steps".to_owned()
            }
            Step::Image => "The picture, which is resized for the network".to_owned(),
            Step::Features if layers == 0 => "The maps of an ONNX model cannot be shown".to_owned(),
            Step::Features => format!("The liveliest maps of layer {layer} of {layers}: the brighter, the stronger"),
            Step::Output if grids == 0 => "This model does not tell which cell a box came from".to_owned(),
            Step::Output => "p_c in each cell: point at one to see its box".to_owned(),
            Step::Candidates => format!("Every box that scores {LEAST_SCORE} or more"),
            Step::Result => format!("What NMS keeps, from a score of {DEFAULT_CONFIDENCE}"),
        };
        photo.show(ui, "picture", stage::captioned(ui, large, &caption), photo.whole(), |view| {
            self.pointed = view.pointer().or(self.pointed).filter(|_| self.step == Step::Output);
            self.step_ui(view, &insight, self.step, true);
        });
    }

    fn formula(&self) -> Vec<String> {
        let Some(insight) = self.insight.latest() else { return Vec::new() };
        let [slots, candidates] = [insight.slots, insight.candidates.len()].map(widgets::count);
        let (input, kept) = (insight.input, insight.kept.len());
        let layers = match insight.layers.len() {
            0 => "the network".to_owned(),
            layers => widgets::counted(layers, "convolution"),
        };
        let journey = format!("{input} → {layers} → *{slots}* vectors → *{candidates}* candidates → *{kept}* kept");
        let score = self.pointed_cell(insight).and_then(|(_, slot)| {
            let (class, probability) = slot.class_probabilities.iter().enumerate().max_by(|a, b| a.1.total_cmp(b.1))?;
            let (name, sure) =
                (overlays::class_name(&insight.classes, class).replace(['*', '_'], " "), slot.objectness);
            Some(format!("score = p_c × P({name}) = {sure:.3} × {probability:.3} = *{:.2}*", sure * probability))
        });
        let mut lines = vec![journey, score.unwrap_or("score = p_c × P(class)".to_owned())];
        if let Some(Checkpoint { step, seconds, score, .. }) =
            self.training.as_ref().and_then(|training| training.latest.as_ref())
        {
            let map = notation::share(score.map(|score| score.ap50));
            lines.push(format!("after {step} steps in {seconds:.0} seconds, mAP on held-out scenes = *{map}*"));
        } else if let Some(grid) = insight.grids.get(self.grid).filter(|_| self.step == Step::Output) {
            let (classes, vectors) = (insight.classes.len(), widgets::counted(grid.anchors, "vector"));
            let more = (grid.shape.channels / grid.anchors).saturating_sub(5 + classes);
            let landmarks = if more > 0 { format!(" + {more} for landmarks") } else { String::new() };
            lines.push(format!("{}: each cell has {vectors} of 5 + {classes} classes{landmarks}", grid.shape));
        }
        lines
    }

    fn is_task_done(&self) -> bool {
        let cell = self.insight.latest().and_then(|insight| self.pointed_cell(insight));
        cell.is_some_and(|(_, slot)| slot.objectness > 0.5)
    }

    fn step(&mut self) {
        self.step = STEPS[(self.step as usize + 1) % STEPS.len()].0;
    }
}
