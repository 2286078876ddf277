mod insight;
mod loss;
mod pipeline;
mod relatives;
pub mod words;

use std::sync::Arc;

use egui::Ui;

use crate::detect::model::Detector;
use crate::eval::DEFAULT_CONFIDENCE;
use crate::train::Checkpoint;
use crate::ui::learn::lesson::{Direction, Lesson, Slide};
use crate::ui::learn::materials::{LEAST_SCORE, Materials};
use crate::ui::learn::{controls, notation, stage};
use crate::ui::{AppContext, Icon, widgets};
use crate::workspace::live_training::LiveTraining;
use crate::workspace::{Derived, Pool, Same};
use insight::Insight;
use pipeline::{Choice, Pipeline, STAGES};
use words::{ANCHOR_FREE, CANDIDATES, EXERCISES, IMAGE, LOSS, MAPS, OUTPUT, PROPOSALS, RESULT, SSD};

struct WholeDetector {
    materials: Arc<Materials>,
    trained: Arc<Detector>,
    /// The student has asked for a new training, which has yet to start.
    wants_training: bool,
    training: Option<LiveTraining>,
    picture: usize,
    choice: Choice,
    wanted_slide: Option<Slide>,
    /// The cell that is pointed at has been clicked, and not just passed over.
    is_chosen: bool,
    /// By the detector and the picture.
    insight: Derived<(Same<Detector>, usize), Insight>,
}

fn start(materials: &Arc<Materials>) -> Option<Box<dyn Lesson>> {
    Some(Box::new(WholeDetector {
        materials: materials.clone(),
        trained: materials.detector.clone()?,
        wants_training: false,
        training: None,
        picture: 0,
        choice: Choice { layer: 1, grid: 0, threshold: DEFAULT_CONFIDENCE, pointed: None },
        wanted_slide: None,
        is_chosen: false,
        insight: Derived::default(),
    }))
}

/// The stage of the pipeline that a slide shows large.
fn stage_of(slide: Slide) -> Slide {
    match slide {
        EXERCISES => OUTPUT,
        LOSS => RESULT,
        _ => slide,
    }
}

impl WholeDetector {
    fn keep_up(&mut self, ctx: &egui::Context, app: &AppContext) {
        if std::mem::take(&mut self.wants_training) {
            self.training = Some(LiveTraining::start(app.workspace.jobs()));
        }
        app.workspace.messages().or_report(self.training.as_mut().map_or(Ok(()), LiveTraining::poll));
        if self.insight.collect() {
            self.insight.error().inspect(|error| app.workspace.messages().error(error));
            self.choice.pointed = None;
            ctx.request_repaint();
        }
        let detector = self.training.as_ref().and_then(LiveTraining::detector).unwrap_or(&self.trained);
        self.insight.start_sliced(app.workspace.jobs(), Pool::Study, (Same(detector.clone()), self.picture), || {
            let (ctx, detector, photo) =
                (ctx.clone(), detector.clone(), self.materials.pictures[self.picture].photo.clone());
            async move |_: &_| Insight::of(&ctx, &detector, &photo).await
        });
    }

    fn pipeline(&self) -> Option<Pipeline<'_>> {
        Some(Pipeline { insight: self.insight.latest()?, choice: self.choice })
    }

    fn training_ui(&mut self, ui: &mut Ui) {
        ui.horizontal(|ui| match &self.training {
            Some(training) if training.is_learning() => {
                if ui.button(widgets::icon_text(Icon::Square, "Stop training")).clicked() {
                    training.stop();
                }
            }
            _ => {
                self.wants_training |= ui.button(widgets::icon_text(Icon::Brain, "Train one from scratch")).clicked();
                if self.training.is_some() && ui.button("Use the built-in one").clicked() {
                    self.training = None;
                }
            }
        });
    }

    fn awaits_new_network(&self) -> bool {
        self.training.is_some() && self.insight.key().is_none_or(|(shown, _)| Arc::ptr_eq(&shown.0, &self.trained))
    }

    fn training_caption(&self) -> &'static str {
        match &self.training {
            None => "A network that has been trained",
            Some(_) if self.awaits_new_network() => "The new network has yet to answer",
            Some(_) => "The new network",
        }
    }

    fn training_formula(&self) -> Vec<String> {
        let progress = match self.training.as_ref().map(|training| &training.latest) {
            Some(Some(Checkpoint { step, seconds, score, .. })) => {
                let map = notation::share(score.map(|score| score.ap50));
                format!("after {step} steps in {seconds:.0} seconds, mAP on held-out scenes = *{map}*")
            }
            _ if self.materials.is_sample => "each step: weight → weight − a little × the slope of the loss".to_owned(),
            _ => "choose the sample to see a network learn".to_owned(),
        };
        vec![loss::formula(self.training.as_ref()), progress]
    }
}

impl Lesson for WholeDetector {
    fn enter(&mut self, slide: Slide) {
        // The new network's maps and output can be looked at by going back.
        if !STAGES.contains(&slide) && slide != LOSS {
            (self.training, self.wants_training) = (None, false);
        }
        (self.choice.layer, self.choice.pointed) = (1, None);
    }

    fn step(&mut self, slide: Slide, direction: Direction) -> bool {
        match (slide, direction) {
            (MAPS, _) => {
                let layers = self.insight.latest().map_or(0, |insight| insight.layers.len());
                direction.advance(&mut self.choice.layer, (0..3).map(|thirds| 1 + layers * thirds / 3))
            }
            (LOSS, Direction::On) if self.materials.is_sample && self.training.is_none() => {
                !std::mem::replace(&mut self.wants_training, true)
            }
            _ => false,
        }
    }

    fn finish(&mut self, slide: Slide) {
        while slide != LOSS && self.step(slide, Direction::On) {}
    }

    fn controls_ui(&mut self, ui: &mut Ui, slide: Slide, _app: &AppContext) {
        let Some(insight) = self.insight.latest().cloned() else { return };
        match slide {
            PROPOSALS | SSD | ANCHOR_FREE => return,
            LOSS if self.materials.is_sample => return self.training_ui(ui),
            MAPS if insight.layers.len() > 1 => {
                _ = controls::slider(ui, "Layer", &mut self.choice.layer, 1..=insight.layers.len())
            }
            OUTPUT | EXERCISES if insight.grids.len() > 1 => {
                let names = Vec::from_iter(
                    insight.grids.iter().map(|grid| format!("{}×{}", grid.shape.height, grid.shape.width)),
                );
                let choices: Vec<_> = names.iter().map(String::as_str).enumerate().collect();
                if controls::named(ui, "Grid", |ui| widgets::segmented(ui, &mut self.choice.grid, &choices)) {
                    self.choice.pointed = None;
                }
            }
            CANDIDATES | RESULT => {
                _ = controls::threshold(ui, "Least score", &mut self.choice.threshold, LEAST_SCORE..=0.95)
            }
            _ => {}
        }
        controls::picture(ui, &mut self.picture, self.materials.pictures.len());
    }

    fn stage_ui(&mut self, ui: &mut Ui, area: egui::Rect, slide: Slide, app: &AppContext) {
        self.keep_up(ui, app);
        if matches!(slide, PROPOSALS | SSD | ANCHOR_FREE) {
            return relatives::ui(ui, area, slide, &self.materials.street);
        }
        let (Some(insight), Some(&(_, picture))) = (self.insight.latest().cloned(), self.insight.key()) else { return };
        self.choice.layer = self.choice.layer.min(insight.layers.len().max(1));
        self.choice.grid = self.choice.grid.min(insight.grids.len().saturating_sub(1));
        let mut pipeline = Pipeline { insight: &insight, choice: self.choice };
        if slide == OUTPUT {
            pipeline.choice.pointed = pipeline.choice.pointed.or(pipeline.surest_cell());
        }
        let photo = self.materials.pictures[picture].photo.clone();
        // The trained network's boxes must not pass for the new one's.
        let shown = if slide == LOSS && self.awaits_new_network() { IMAGE } else { stage_of(slide) };
        let large = if slide == LOSS {
            let (large, plot) = stage::beside(area, 0.5);
            loss::ui(ui, plot, self.training.as_ref());
            stage::captioned(ui, large, self.training_caption())
        } else {
            let (strip, large) = stage::beside(area, 0.28);
            self.wanted_slide = pipeline.strip_ui(ui, strip, &photo, shown).filter(|clicked| *clicked != shown);
            stage::captioned(ui, large, &pipeline.caption(shown))
        };
        photo.show(ui, "picture", large, photo.whole(), |view| {
            pipeline.choice.pointed = view.pointer().or(pipeline.choice.pointed).filter(|_| shown == OUTPUT);
            self.is_chosen = view.response.clicked();
            pipeline.overlay_ui(view, shown, true);
        });
        self.choice = pipeline.choice;
    }

    fn wanted_slide(&mut self) -> Option<Slide> {
        self.wanted_slide.take()
    }

    fn formula(&self, slide: Slide) -> Vec<String> {
        let Some(pipeline) = self.pipeline() else { return Vec::new() };
        match slide {
            LOSS => self.training_formula(),
            PROPOSALS | SSD | ANCHOR_FREE => relatives::formula(slide, pipeline.insight),
            _ => pipeline.formula(stage_of(slide)),
        }
    }

    fn is_task_done(&self) -> bool {
        let cell = self.pipeline().and_then(|pipeline| pipeline.pointed_cell());
        self.is_chosen && cell.is_some_and(|(_, slot)| slot.objectness > 0.5)
    }
}
