//! The open image with its labels, and with what the model makes of it so far.

use egui::{Color32, RichText, Ui};

use crate::dataset::ImageIndex;
use crate::detect::model::Detector;
use crate::ui::canvas::{Canvas, CanvasView, Line, PrimaryDrag};
use crate::ui::{AppContext, Icon, overlays, theme, widgets};
use crate::workspace::{Derived, Photo, Pool, Same};

const MOST_BOXES: usize = 300;
/// A model that is still learning is sure of nothing, so its best guesses show faintly.
const LEAST_GUESS: f64 = 0.03;
const MOST_GUESSES: usize = 5;

pub struct Picture {
    labels: bool,
    predictions: bool,
    was_trained_on: Derived<(Same<Detector>, Photo), bool>,
}

impl Default for Picture {
    fn default() -> Self {
        Self { labels: true, predictions: true, was_trained_on: Derived::default() }
    }
}

impl Picture {
    pub fn ui(&mut self, ui: &mut Ui, app: &AppContext, canvas: &mut Canvas) {
        widgets::toolbar(ui, "train overlays", |ui| {
            widgets::chip(ui, &mut self.labels, Icon::Square, "Labels");
            widgets::chip(ui, &mut self.predictions, Icon::SquareDashed, "Predictions");
            self.familiarity_ui(ui, app);
            canvas.controls_ui(ui);
        });
        canvas.show(ui, app, PrimaryDrag::Pans, |view, image| {
            app.hint("Labels are solid and predictions dashed · drag to pan · scroll to zoom");
            if self.predictions {
                paint_predictions(view, app, image);
            }
            let (dataset, is_alone) = (app.dataset(), !self.predictions || app.analysis().main.predictor().is_none());
            let objects = if self.labels { &dataset.images[image].objects[..] } else { &[] };
            if is_alone {
                overlays::labels(view, &dataset.classes, objects, true);
            } else {
                for object in objects {
                    overlays::label_box(view, &dataset.classes, object, 1.0);
                }
            }
        });
    }

    /// Says whether good predictions here prove anything.
    fn familiarity_ui(&mut self, ui: &mut Ui, app: &AppContext) {
        let shown = app.analysis().detector().filter(|detector| !detector.info().trained_on.is_empty());
        let Some((detector, image)) = shown.zip(app.workspace.current()) else { return };
        let photo = app.workspace.photo(image);
        let key = || (Same(detector.clone()), photo.clone());
        let known = self.was_trained_on.follow(app.jobs(), Pool::Interactive, key(), || {
            let (Same(detector), photo) = key();
            move |_| Ok(detector.info().was_trained_on(&photo.path))
        });
        let (icon, text, color) = match known.latest().filter(|_| known.key().is_some_and(|key| key.1 == photo)) {
            Some(was) if **was => (Icon::GraduationCap, "Trained on", theme::colors(ui).text_weak),
            Some(_) => (Icon::EyeOff, "Never seen", theme::colors(ui).good),
            None => return,
        };
        ui.add_space(8.0);
        ui.label(RichText::new(widgets::icon_text(icon, text)).color(color))
            .on_hover_text("Only images that the model has never seen show how good it is");
    }
}

fn paint_predictions(view: &CanvasView, app: &AppContext, image: ImageIndex) {
    let (analysis, classes) = (app.analysis(), &app.dataset().classes);
    let kept = analysis.kept(image).unwrap_or_default();
    for (rank, detection) in kept.iter().enumerate().take(MOST_BOXES) {
        let Some(class) = classes.get(detection.class) else { continue };
        let color = theme::class_color(classes, detection.class).lerp_to_gamma(Color32::WHITE, 0.3);
        let rect = detection.rect.clipped(&view.size.into());
        if detection.score >= analysis.settings.confidence_of(Some(detection.class)) {
            view.outline(&rect, (2.0, color), Line::Dashed);
            view.dark_tag(&rect, format!("{} {:.2}", class.name, detection.score), color);
            overlays::landmarks(view, &class.landmarks, detection.landmarks.as_deref().unwrap_or_default(), color);
        } else if app.workspace.training().is_running() && rank < MOST_GUESSES && detection.score >= LEAST_GUESS {
            view.outline(&rect, (1.2, color.gamma_multiply(0.7)), Line::Dotted);
        }
    }
}
