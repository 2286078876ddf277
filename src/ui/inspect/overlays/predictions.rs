//! Labels and predictions, marked by how they matched.

use egui::{Color32, vec2};

use super::suppression::{GHOST, compared_box, ghosts, tie};
use super::verdict_style;
use crate::dataset::{Landmark, Object};
use crate::detect::nms::Fate;
use crate::geometry::Rect;
use crate::report::diagnosis::Diagnosis;
use crate::ui::canvas::{CanvasView, Line};
use crate::ui::inspect::Inspection;
use crate::ui::inspect::inspection::TracedImage;
use crate::ui::{overlays, theme};
use crate::workspace::analysis::Subject;

/// More boxes than this cannot be told apart, and their dashes take milliseconds.
pub const MOST_BOXES: usize = 300;
/// With more missed labels than this, their names would bury the image, and only those under the pointer have one.
const MOST_NAMED_MISSES: usize = 8;
/// Likewise for right predictions, which have less to tell.
const MOST_NAMED_HITS: usize = 5;

/// A found label is drawn thin and without its name, which the prediction that found it already gives.
pub fn labels(view: &CanvasView, inspection: &Inspection, objects: &[Object], traced: Option<&TracedImage>) {
    let classes = &inspection.app.dataset().classes;
    let misses =
        traced.map_or(0, |traced| traced.trace.diagnoses.iter().filter(|diagnosis| diagnosis.is_miss()).count());
    let is_named = |bounds: &Rect| misses <= MOST_NAMED_MISSES || view.pointer().is_some_and(|at| bounds.contains(at));
    let scores_boxes = traced.is_some() && !inspection.settings.rules.protocol.scores_shapes();
    for (label, object) in objects.iter().enumerate() {
        if let Some(rect) = object.rect.filter(|_| scores_boxes && !object.shape.is_box()) {
            view.outline(&rect, (1.0, inspection.class_color(object.class)), Line::Solid);
        }
        match (traced.map(|traced| traced.trace.diagnoses[label]), object.bounds()) {
            (None | Some(Diagnosis::Ignored), _) | (_, None) => overlays::label(view, classes, object, 1.5),
            (Some(diagnosis), Some(bounds)) => {
                let color = inspection.class_color(object.class);
                let width = if diagnosis.is_miss() { 1.5 } else { 1.0 };
                overlays::region(view, &bounds, object.geometry().as_ref(), (width, color), Line::Solid);
                if diagnosis.is_miss() && is_named(&bounds) {
                    view.tag(&bounds, format!("{} · missed", overlays::class_name(classes, object.class)), color);
                } else if diagnosis.is_miss() {
                    view.tag(&bounds, "!", color);
                }
            }
        }
    }
}

/// The wrong ones come first, so that their tags find room.
pub fn predictions(view: &CanvasView, inspection: &Inspection, traced: &TracedImage) {
    let (hits, others): (Vec<usize>, Vec<usize>) =
        traced.shown.iter().take(MOST_BOXES).partition(|&&candidate| traced.is_hit(candidate) == Some(true));
    for candidate in others {
        prediction(view, inspection, traced, candidate, 1.5);
    }
    for &candidate in &hits {
        let detection = traced.candidate(candidate);
        if hits.len() <= MOST_NAMED_HITS || view.pointer().is_some_and(|at| detection.rect.contains(at)) {
            prediction(view, inspection, traced, candidate, 1.5);
        } else {
            overlays::detection(view, detection, (1.5, color_of(inspection, traced, candidate)), Line::Dashed);
        }
    }
}

/// Skeletons where there are only labels or only predictions. Both at once would bury the image, so together they
/// are dots for the labelled points and crosses for the predicted ones.
pub fn landmarks(
    view: &CanvasView,
    inspection: &Inspection,
    objects: &[Object],
    traced: Option<&TracedImage>,
    candidates: &[usize],
) {
    let predicted = candidates.iter().take(MOST_BOXES).filter_map(|&candidate| {
        let (traced, raw) = (traced?, traced?.predictor.candidates(traced?.image)?);
        let template = &traced.predictor.classes[raw[candidate].class].landmarks;
        Some((template, &**raw[candidate].landmarks.as_ref()?, color_of(inspection, traced, candidate)))
    });
    let classes = &inspection.app.dataset().classes;
    let labelled =
        objects.iter().filter(|object| !object.landmarks.is_empty()).map(|Object { class, landmarks, .. }| {
            (&classes[*class].landmarks, &landmarks[..], inspection.class_color(*class))
        });
    let (labelled, predicted): (Vec<_>, Vec<_>) = (labelled.collect(), predicted.collect());
    if labelled.is_empty() || predicted.is_empty() || labelled.len() + predicted.len() == 2 {
        for (template, points, color) in labelled.into_iter().chain(predicted) {
            overlays::landmarks(view, template, points, color);
        }
        return;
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
fn color_of(inspection: &Inspection, traced: &TracedImage, candidate: usize) -> Color32 {
    let of_class = || inspection.class_color(traced.candidate(candidate).class).lerp_to_gamma(Color32::WHITE, 0.3);
    traced.is_hit(candidate).map_or_else(of_class, |is_hit| verdict_style(is_hit).1)
}

fn prediction(view: &CanvasView, inspection: &Inspection, traced: &TracedImage, candidate: usize, width: f32) {
    let (detection, color) = (traced.candidate(candidate), color_of(inspection, traced, candidate));
    let rect = overlays::tag_place(&detection.rect, detection.corners().and(detection.geometry()));
    let icon = traced.is_hit(candidate).map(|is_hit| format!("{} ", verdict_style(is_hit).0.unicode()));
    overlays::detection(view, detection, (width, color), Line::Dashed);
    view.dark_tag(&rect, icon.unwrap_or_default() + &traced.caption(candidate), color);
}

/// The box that is being explained and those that explain it, alone and at full strength.
pub fn subject(
    view: &CanvasView,
    inspection: &Inspection,
    objects: &[Object],
    traced: Option<&TracedImage>,
    subject: Subject,
    with_landmarks: bool,
) {
    let (label, candidate) = match subject {
        Subject::Label(label) => {
            (Some(label), traced.and_then(|traced| Some(traced.trace.diagnoses[label].attempt()?.candidate)))
        }
        Subject::Candidate(..) => {
            let candidate = traced.and_then(|traced| traced.find(subject));
            (traced.zip(candidate).and_then(|(traced, candidate)| traced.trace.verdict(candidate)?.label()), candidate)
        }
    };
    if with_landmarks {
        landmarks(view, inspection, label.map_or(&[], |label| &objects[label..=label]), traced, candidate.as_slice());
    }
    // Earlier tags get room first, and in a crowd the suppressor's is the one that matters.
    let fate =
        traced.zip(candidate).map(|(traced, candidate)| (traced, candidate, traced.trace.outcome.fates[candidate]));
    if let Some((traced, _, Fate { rival: Some(rival), .. })) = fate {
        let winner = traced.candidate(rival.candidate).rect;
        compared_box(view, traced.candidate(rival.candidate), (2.5, theme::DARK.warning), Line::Dashed);
        view.dark_tag(&winner, format!("suppressor: {}", traced.caption(rival.candidate)), theme::DARK.warning);
    }
    if let Some(label) = label {
        overlays::label(view, &inspection.app.dataset().classes, &objects[label], 2.5);
    }
    let Some((traced, candidate, fate)) = fate else { return };
    let detection = traced.candidate(candidate);
    if traced.shown.contains(&candidate) {
        prediction(view, inspection, traced, candidate, 2.5);
    } else {
        overlays::detection(view, detection, (2.0, GHOST), Line::Dotted);
        view.dark_tag(&detection.rect, format!("candidate: {}", traced.raw_caption(detection)), GHOST);
    }
    if let Some(rival) = fate.rival {
        tie(view, detection, traced.candidate(rival.candidate), Some(rival.overlap));
    }
    if matches!(subject, Subject::Candidate(..)) {
        ghosts(view, inspection, traced, |rival| rival == candidate);
    }
}
