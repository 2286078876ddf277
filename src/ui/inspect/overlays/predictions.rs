//! Labels and predictions, marked by how they matched.

use egui::{Color32, vec2};

use super::suppression::{GHOST, ghosts, tie};
use super::verdict_style;
use crate::dataset::{Landmark, Object};
use crate::detect::nms::Fate;
use crate::geometry::Rect;
use crate::report::diagnosis::Diagnosis;
use crate::ui::canvas::{CanvasView, Line};
use crate::ui::inspect::Desk;
use crate::ui::inspect::desk::{Scene, score_text};
use crate::ui::{overlays, theme};
use crate::workspace::analysis::Subject;

/// More boxes than this cannot be told apart, and their dashes take milliseconds.
pub const MOST_BOXES: usize = 300;
/// With more missed labels than this, their names would bury the image, and only those under the pointer have one.
const MOST_NAMED_MISSES: usize = 8;

/// A found label goes without its name, which the prediction that found it already gives.
pub fn labels(view: &CanvasView, desk: &Desk, objects: &[Object], scene: Option<&Scene>) {
    let classes = &desk.app.dataset().classes;
    let misses = scene.map_or(0, |scene| scene.trace.diagnoses.iter().filter(|diagnosis| diagnosis.is_miss()).count());
    let is_named = |bounds: &Rect| misses <= MOST_NAMED_MISSES || view.pointer().is_some_and(|at| bounds.contains(at));
    for (label, object) in objects.iter().enumerate() {
        match (scene.map(|scene| scene.trace.diagnoses[label]), object.bounds()) {
            (None | Some(Diagnosis::Ignored), _) | (_, None) => overlays::label(view, classes, object, 1.5),
            (Some(diagnosis), Some(bounds)) => {
                let color = desk.class_color(object.class);
                view.outline(&bounds, (1.5, color), Line::Solid);
                if diagnosis.is_miss() && is_named(&bounds) {
                    view.tag(&bounds, format!("{} · missed", overlays::class_name(classes, object.class)), color);
                } else if diagnosis.is_miss() {
                    view.tag(&bounds, "!", color);
                }
            }
        }
    }
}

pub fn predictions(view: &CanvasView, desk: &Desk, scene: &Scene) {
    for &candidate in scene.shown(desk.settings.confidence).iter().take(MOST_BOXES) {
        prediction(view, desk, scene, candidate, 1.5);
    }
}

/// Skeletons where there are only labels or only predictions. Both at once would bury the image, so together they
/// are dots for the labelled points and crosses for the predicted ones.
pub fn landmarks(view: &CanvasView, desk: &Desk, objects: &[Object], scene: Option<&Scene>, candidates: &[usize]) {
    let predicted = candidates.iter().take(MOST_BOXES).filter_map(|&candidate| {
        let (scene, raw) = (scene?, scene?.source.candidates(scene?.image)?);
        let template = &scene.source.classes[raw[candidate].class].landmarks;
        Some((template, &**raw[candidate].landmarks.as_ref()?, color_of(desk, scene, candidate)))
    });
    let labelled = objects.iter().filter(|object| !object.landmarks.is_empty()).map(|object| {
        (&desk.app.dataset().classes[object.class].landmarks, &object.landmarks[..], desk.class_color(object.class))
    });
    let (labelled, predicted): (Vec<_>, Vec<_>) = (labelled.collect(), predicted.collect());
    if labelled.is_empty() || predicted.is_empty() || labelled.len() + predicted.len() == 2 {
        return labelled
            .into_iter()
            .chain(predicted)
            .for_each(|(template, points, color)| overlays::landmarks(view, template, points, color));
    }
    let on_screen = |point: &Landmark| point.is_placed().then(|| view.to_screen(point.position));
    for (_, points, color) in labelled {
        for at in points.iter().filter_map(on_screen) {
            view.painter.circle(at, 2.0, color, (0.8, theme::HALO));
        }
    }
    for at in predicted.into_iter().flat_map(|(_, points, _)| points).filter_map(on_screen) {
        for arm in [vec2(2.5, 0.0), vec2(0.0, 2.5)] {
            view.painter.line_segment([at - arm, at + arm], (1.0, Color32::WHITE));
        }
    }
}

/// That of its verdict, or without one that of its class.
fn color_of(desk: &Desk, scene: &Scene, candidate: usize) -> Color32 {
    let of_class = || desk.class_color(scene.candidate(candidate).class).lerp_to_gamma(Color32::WHITE, 0.3);
    scene.is_hit(candidate).map_or_else(of_class, |is_hit| verdict_style(is_hit).1)
}

fn prediction(view: &CanvasView, desk: &Desk, scene: &Scene, candidate: usize, width: f32) {
    let (rect, color) = (scene.candidate(candidate).rect, color_of(desk, scene, candidate));
    let icon = scene.is_hit(candidate).map(|is_hit| format!("{} ", verdict_style(is_hit).0.unicode()));
    view.outline(&rect, (width, color), Line::Dashed);
    view.dark_tag(&rect, icon.unwrap_or_default() + &scene.caption(candidate), color);
}

/// The box that is being explained and those that explain it, alone and at full strength.
pub fn subject(
    view: &CanvasView,
    desk: &Desk,
    objects: &[Object],
    scene: Option<&Scene>,
    subject: Subject,
    with_landmarks: bool,
) {
    let (label, candidate) = match subject {
        Subject::Label(label) => {
            (Some(label), scene.and_then(|scene| Some(scene.trace.diagnoses[label].attempt()?.candidate)))
        }
        Subject::Candidate(..) => {
            let candidate = scene.and_then(|scene| scene.find(subject));
            (scene.zip(candidate).and_then(|(scene, candidate)| scene.trace.verdict(candidate)?.label()), candidate)
        }
    };
    if with_landmarks {
        landmarks(view, desk, label.map_or(&[], |label| &objects[label..=label]), scene, candidate.as_slice());
    }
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
        view.dark_tag(
            &detection.rect,
            format!("candidate: {} {}", scene.name(detection.class), score_text(detection.score)),
            GHOST,
        );
    }
    if let Some(rival) = fate.rival {
        tie(view, &detection.rect, &scene.candidate(rival.candidate).rect, Some(rival.overlap));
    }
    if matches!(subject, Subject::Candidate(..)) {
        ghosts(view, desk, scene, |rival| rival == candidate);
    }
}
