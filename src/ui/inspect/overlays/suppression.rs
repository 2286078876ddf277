//! What NMS did: the candidates before it, the ghosts of those it dropped, one step of it, and two settings compared.

use egui::{Align2, Color32, vec2};

use super::predictions::MOST_BOXES;
use crate::dataset::Detection;
use crate::eval::Confidence;
use crate::report::Settings;
use crate::ui::canvas::{CanvasView, Line};
use crate::ui::inspect::Inspection;
use crate::ui::inspect::inspection::TracedImage;
use crate::ui::{overlays, theme};

pub const GHOST: Color32 = Color32::from_rgb(226, 214, 255);
/// With more ghosts than this, only those under the pointer have their overlap written.
const MOST_NUMBERED: usize = 12;

/// The candidates that pass the confidence threshold before NMS, which are in order of score.
pub fn contenders<'a>(traced: &'a TracedImage, confidence: &'a Settings) -> impl Iterator<Item = usize> + use<'a> {
    let (all, least) = (traced.trace.candidates.iter().enumerate(), confidence.least());
    let within_reach = all.take_while(move |(_, candidate)| candidate.score >= least);
    within_reach.filter(|(_, own)| own.score >= confidence.of(own.class)).map(|(at, _)| at).take(MOST_BOXES)
}

/// Those of the [`contenders`] that were suppressed or lowered by a kept box that `is_wanted`.
pub fn victims<'a>(
    traced: &'a TracedImage,
    confidence: &'a Settings,
    is_wanted: impl Fn(usize) -> bool + 'a,
) -> impl Iterator<Item = usize> + 'a {
    contenders(traced, confidence)
        .filter(move |at| traced.trace.outcome.fates[*at].rival.is_some_and(|rival| is_wanted(rival.candidate)))
}

/// Outlines the box that NMS compares, which is turned if the candidate is oriented.
pub fn compared_box(view: &CanvasView, candidate: &Detection, stroke: (f32, Color32), line: Line) {
    overlays::region(view, &candidate.rect, candidate.corners().and(candidate.geometry()), stroke, line);
}

pub fn before(view: &CanvasView, inspection: &Inspection, traced: &TracedImage) {
    for candidate in contenders(traced, inspection.settings).map(|at| traced.candidate(at)) {
        let color = inspection.class_color(candidate.class).lerp_to_gamma(Color32::WHITE, 0.3);
        compared_box(view, candidate, (1.0, color), Line::Dashed);
        view.dark_tag(&candidate.rect, traced.raw_caption(candidate), color);
    }
}

/// Each suppressed box, tied to its suppressor if that `is_wanted`.
pub fn ghosts(view: &CanvasView, inspection: &Inspection, traced: &TracedImage, is_wanted: impl Fn(usize) -> bool) {
    let ghosts: Vec<_> = victims(traced, inspection.settings, is_wanted).collect();
    for &ghost in &ghosts {
        let rect = traced.candidate(ghost).rect;
        let is_numbered = ghosts.len() <= MOST_NUMBERED || view.pointer().is_some_and(|pointer| rect.contains(pointer));
        compared_box(view, traced.candidate(ghost), (1.0, GHOST.gamma_multiply(0.75)), Line::Dotted);
        if let Some(rival) = traced.trace.outcome.fates[ghost].rival {
            tie(view, traced.candidate(ghost), traced.candidate(rival.candidate), None);
            if is_numbered {
                view.dark_tag(&rect, format!("IoU {:.2}", rival.overlap), GHOST);
            }
        }
    }
}

/// A line from a loser's midpoint to the winner's, with their overlap if it is given.
pub fn tie(view: &CanvasView, loser: &Detection, winner: &Detection, overlap: Option<f64>) {
    let (is_upright, loser, winner) = (loser.corners().is_none(), &loser.rect, &winner.rect);
    let (painter, ends) = (&view.painter, [view.to_screen(loser.center()), view.to_screen(winner.center())]);
    painter.line_segment(ends, (3.0, theme::HALO));
    painter.line_segment(ends, (1.2, GHOST));
    painter.circle(ends[0], 2.5, theme::HALO, (1.2, GHOST));
    painter.circle(ends[1], 3.0, theme::DARK.warning, (1.0, theme::HALO));
    if let Some(overlap) = overlap {
        if is_upright {
            view.fill(&loser.clipped(winner), GHOST.gamma_multiply(0.18));
        }
        let text = painter.layout_no_wrap(format!("IoU {overlap:.2}"), theme::bold(theme::SMALL_SIZE), GHOST);
        let place = Align2::CENTER_TOP.anchor_size(ends[0].lerp(ends[1], 0.5) + vec2(0.0, 9.0), text.size());
        painter.rect_filled(place.expand2(vec2(4.0, 1.0)), 2, theme::DARK.canvas.gamma_multiply(0.88));
        painter.galley(place.min, text, GHOST);
    }
}

/// NMS part of the way through. Each kept box takes two steps: it is chosen, and then it suppresses.
pub fn step(view: &CanvasView, inspection: &Inspection, traced: &TracedImage, step: usize) {
    let (confidence, fates) = (inspection.settings, &traced.trace.outcome.fates);
    let shown = &traced.shown;
    let chosen = &shown[..step.div_ceil(2).min(shown.len())];
    let current = chosen.last().copied().filter(|_| step <= 2 * shown.len());
    if let Some(current) = current {
        let caption = format!("keep {}", traced.caption(current));
        view.dark_tag(&traced.candidate(current).rect, caption, theme::DARK.warning);
    }
    for candidate in contenders(traced, confidence).filter(|candidate| !chosen.contains(candidate)) {
        let rect = traced.candidate(candidate).rect;
        match fates[candidate].rival.filter(|rival| chosen.contains(&rival.candidate)) {
            Some(rival) if Some(rival.candidate) == current && step.is_multiple_of(2) => {
                compared_box(view, traced.candidate(candidate), (1.5, theme::DARK.bad), Line::Dotted);
                view.dark_tag(&rect, format!("IoU {:.2}", rival.overlap), theme::DARK.bad);
                tie(view, traced.candidate(candidate), traced.candidate(rival.candidate), None);
            }
            Some(rival) if Some(rival.candidate) != current && !shown.contains(&candidate) => {}
            _ => compared_box(view, traced.candidate(candidate), (1.0, GHOST.gamma_multiply(0.8)), Line::Dashed),
        }
    }
    for &kept in chosen {
        let stroke = if Some(kept) == current { (3.0, theme::DARK.warning) } else { (2.0, theme::DARK.good) };
        compared_box(view, traced.candidate(kept), stroke, Line::Solid);
    }
}

/// The candidates that are on show under one setting and not under the other.
pub fn only_in(traced: &TracedImage, other: &TracedImage) -> Vec<usize> {
    let others: rustc_hash::FxHashSet<_> = other.shown.iter().collect();
    traced.shown.iter().filter(|candidate| !others.contains(candidate)).take(MOST_BOXES).copied().collect()
}

/// Marks the boxes that the settings in force and the pinned ones disagree on.
pub fn differences(view: &CanvasView, now: &TracedImage, pinned: &TracedImage) {
    let sides = [(now, pinned, "+ now only", theme::DARK.accent), (pinned, now, "− pinned only", theme::DARK.warning)];
    for (traced, other, mark, color) in sides {
        for candidate in only_in(traced, other) {
            let rect = traced.candidate(candidate).rect;
            if traced.candidate(candidate).corners().is_none() {
                view.fill(&rect, color.gamma_multiply(0.14));
            }
            compared_box(view, traced.candidate(candidate), (2.5, color), Line::Dotted);
            view.tag(&rect, format!("{mark}: {}", traced.caption(candidate)), color);
        }
    }
}
