//! Labels and predictions, marked by how they matched.

use egui::Color32;

use super::suppression::{GHOST, ghosts, tie};
use super::verdict_style;
use crate::dataset::Object;
use crate::detect::nms::Fate;
use crate::report::diagnosis::Diagnosis;
use crate::ui::canvas::{CanvasView, Line};
use crate::ui::inspect::Desk;
use crate::ui::inspect::desk::{Scene, score_text};
use crate::ui::{overlays, theme};
use crate::workspace::analysis::Subject;

/// More boxes than this cannot be told apart, and their dashes take milliseconds.
pub const MOST_BOXES: usize = 300;

/// A found label goes without its name, which the prediction that found it already gives.
pub fn labels(view: &CanvasView, desk: &Desk, objects: &[Object], scene: Option<&Scene>) {
    let classes = &desk.app.dataset().classes;
    for (label, object) in objects.iter().enumerate() {
        match (scene.map(|scene| scene.trace.diagnoses[label]), object.bounds()) {
            (None | Some(Diagnosis::Ignored), _) | (_, None) => overlays::label(view, classes, object, 1.5),
            (Some(diagnosis), Some(bounds)) => {
                let color = desk.class_color(object.class);
                view.outline(&bounds, (1.5, color), Line::Solid);
                if !matches!(diagnosis, Diagnosis::Found(_)) {
                    view.tag(&bounds, format!("{} · missed", overlays::class_name(classes, object.class)), color);
                }
            }
        }
    }
}

pub fn predictions(view: &CanvasView, desk: &Desk, scene: &Scene, with_landmarks: bool) {
    for &candidate in scene.shown(desk.settings.confidence).iter().take(MOST_BOXES) {
        let color = prediction(view, desk, scene, candidate, 1.5);
        let detection = scene.candidate(candidate);
        let model_class = scene.source.candidates(scene.image).map(|raw| raw[candidate].class);
        if let (true, Some(points), Some(class)) = (with_landmarks, &detection.landmarks, model_class) {
            overlays::landmarks(view, &scene.source.classes[class].landmarks, points, color);
        }
    }
}

/// Paints one kept candidate and returns its colour: that of its verdict, or without one that of its class.
pub fn prediction(view: &CanvasView, desk: &Desk, scene: &Scene, candidate: usize, width: f32) -> Color32 {
    let (detection, caption) = (scene.candidate(candidate), scene.caption(candidate));
    let (text, color) = match scene.is_hit(candidate).map(verdict_style) {
        Some((icon, color)) => (format!("{} {caption}", icon.unicode()), color),
        None => (caption, desk.class_color(detection.class).lerp_to_gamma(Color32::WHITE, 0.3)),
    };
    view.outline(&detection.rect, (width, color), Line::Dashed);
    view.dark_tag(&detection.rect, text, color);
    color
}

/// The box that is being explained and those that explain it, alone and at full strength.
pub fn subject(view: &CanvasView, desk: &Desk, objects: &[Object], scene: Option<&Scene>, subject: Subject) {
    let (label, candidate) = match subject {
        Subject::Label(label) => {
            (Some(label), scene.and_then(|scene| Some(scene.trace.diagnoses[label].attempt()?.candidate)))
        }
        Subject::Candidate(..) => {
            let candidate = scene.and_then(|scene| scene.find(subject));
            (scene.zip(candidate).and_then(|(scene, candidate)| scene.trace.verdict(candidate)?.label()), candidate)
        }
    };
    // Earlier tags get room first, and in a crowd the suppressor's is the one that matters.
    let fate = scene.zip(candidate).map(|(scene, candidate)| (scene, candidate, scene.trace.outcome.fates[candidate]));
    if let Some((scene, _, Fate { rival: Some(rival), .. })) = fate {
        let winner = scene.candidate(rival.candidate).rect;
        view.outline(&winner, (2.5, theme::DARK.warning), Line::Dashed);
        view.dark_tag(&winner, format!("suppressor: {}", scene.caption(rival.candidate)), theme::DARK.warning);
    }
    if let Some(label) = label {
        overlays::label(view, &desk.app.dataset().classes, &objects[label], 2.5);
    }
    let Some((scene, candidate, fate)) = fate else { return };
    let detection = scene.candidate(candidate);
    if scene.shown(desk.settings.confidence).contains(&candidate) {
        prediction(view, desk, scene, candidate, 2.5);
    } else {
        view.outline(&detection.rect, (2.0, GHOST), Line::Dotted);
        view.dark_tag(&detection.rect, format!("candidate: {} {}", scene.name(detection.class), score_text(detection.score)), GHOST);
    }
    if let Some(rival) = fate.rival {
        tie(view, &detection.rect, &scene.candidate(rival.candidate).rect, Some(rival.overlap));
    }
    if matches!(subject, Subject::Candidate(..)) {
        ghosts(view, desk, scene, |rival| rival == candidate);
    }
}
