//! Going from one of the model's mistakes to the next, across the listed images.

use super::inspection::{Inspection, TracedImage};
use crate::dataset::ImageIndex;
use crate::workspace::WorkspaceCommand;
use crate::workspace::analysis::Subject;

/// The search waits for the model wherever an image has no boxes yet.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum MistakeSearch {
    #[default]
    Idle,
    /// For the one after the box that is being explained.
    Next,
    /// For the first in the image that it has gone to.
    First,
}

impl MistakeSearch {
    pub fn advance(&mut self, inspection: &Inspection) {
        let (app, main) = (inspection.app, &inspection.analysis.main);
        if *self == Self::Idle {
            return;
        }
        let is_busy = main.is_loading() || main.predictor().is_some_and(|predictor| predictor.is_detecting());
        let traced = inspection.traced();
        let here = traced.as_ref().map(mistakes).unwrap_or_default();
        let explained = here.iter().position(|mistake| *self == Self::Next && inspection.subject() == Some(*mistake));
        if let Some(&mistake) = here.get(explained.map_or(0, |position| position + 1)) {
            inspection.select(Some(mistake));
        } else if traced.is_none() && is_busy {
            return;
        } else if let Some(image) = next_with_mistakes(inspection).filter(|_| *self == Self::Next) {
            app.send(WorkspaceCommand::GoTo(image));
            *self = Self::First;
            return;
        } else if is_busy {
            return;
        } else {
            app.messages().info("No listed image has a false or a missed box at these thresholds.");
        }
        *self = Self::Idle;
    }
}

/// The false boxes, the surest first, and then the missed labels.
fn mistakes(traced: &TracedImage) -> Vec<Subject> {
    let false_boxes = traced.shown.iter().filter(|&&candidate| traced.is_hit(candidate) == Some(false));
    let missed = traced.trace.diagnoses.iter().enumerate().filter(|(_, diagnosis)| diagnosis.is_miss());
    let false_boxes = false_boxes.map(|&candidate| Subject::of(traced.candidate(candidate)));
    false_boxes.chain(missed.map(|(label, _)| Subject::Label(label))).collect()
}

/// After the last image it goes round to the first.
fn next_with_mistakes(inspection: &Inspection) -> Option<ImageIndex> {
    let (listed, results) = (&inspection.app.listed, inspection.results()?);
    let row = listed.iter().position(|image| Some(*image) == inspection.app.workspace.current());
    let (before, after) = listed.split_at(row.map_or(0, |row| row + 1));
    let mistakes = |image: ImageIndex| Some(results.by_image.get(image)?.as_ref()?.mistakes());
    after.iter().chain(before).copied().find(|&image| mistakes(image) > Some(0))
}
