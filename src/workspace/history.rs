//! Undo and redo.

use std::collections::VecDeque;
use std::time::Duration;

use super::Selection;
use super::analysis::Judgements;
use crate::dataset::{Change, Edit, ImageIndex, Object, ObjectId};
use crate::platform::Instant;

const MOST_STEPS: usize = 2_000;
/// Bounds the memory that dataset-wide steps hold on to. The latest step is kept whatever its size.
const MOST_OBJECTS: usize = 2_000_000;
/// The longest pause between repeats, such as nudges, that still count as one step.
const REPEAT_PAUSE: Duration = Duration::from_secs(1);

/// What one undo or redo does.
pub(super) struct Step {
    pub edit: Edit,
    /// The image that was on screen, with the selection to put back there.
    pub image: ImageIndex,
    pub selection: Selection<ObjectId>,
    /// Images, each with the list of rejected proposals to put back.
    pub rejected: Vec<(ImageIndex, Vec<Object>)>,
    /// Label files without a photo, to set aside or, if they have been, to bring back.
    pub orphans: Vec<std::path::PathBuf>,
    /// The thresholds to put back, if it is about those. It then changes nothing else.
    pub judgements: Option<Box<Judgements>>,
}

/// The inverses of the steps made so far, and of those undone.
#[derive(Default)]
pub struct History {
    undo: VecDeque<Step>,
    redo: Vec<Step>,
    objects_held: usize,
    last_repeat: Option<Instant>,
}

impl History {
    pub fn next_undo(&self) -> Option<&Edit> {
        self.undo.back().map(|step| &step.edit)
    }

    pub fn next_redo(&self) -> Option<&Edit> {
        self.redo.last().map(|step| &step.edit)
    }

    /// Whether the next undo, and the next redo, leave the dataset alone.
    pub(super) fn next_are_judgements(&self) -> [bool; 2] {
        [self.undo.back(), self.redo.last()].map(|step| step.is_some_and(|step| step.judgements.is_some()))
    }

    /// Records a new step by its inverse. Moving a slider does not forfeit edits that could be redone.
    pub(super) fn record(&mut self, inverse: Step) {
        self.redo.retain(|step| inverse.judgements.is_some() && step.judgements.is_none());
        self.push_undo(inverse);
    }

    /// Records a step that joins the one before it if it repeats it.
    pub(super) fn record_repeat(&mut self, inverse: Step) {
        let recent = self.last_repeat.is_some_and(|last| last.elapsed() < REPEAT_PAUSE);
        if !(recent && self.next_undo().is_some_and(|last| is_repeat(last, &inverse.edit))) {
            self.record(inverse);
        }
        self.last_repeat = Some(Instant::now());
    }

    /// Takes out the step that undoes the latest one. Its inverse is owed to [`push_redo`](Self::push_redo).
    pub(super) fn pop_undo(&mut self) -> Option<Step> {
        self.last_repeat = None;
        self.undo.pop_back().inspect(|step| self.objects_held -= weight(step))
    }

    pub(super) fn pop_redo(&mut self) -> Option<Step> {
        self.redo.pop()
    }

    pub(super) fn push_redo(&mut self, inverse: Step) {
        self.redo.push(inverse);
    }

    pub(super) fn push_undo(&mut self, inverse: Step) {
        self.last_repeat = None;
        self.objects_held += weight(&inverse);
        self.undo.push_back(inverse);
        while self.undo.len() > MOST_STEPS || (self.objects_held > MOST_OBJECTS && self.undo.len() > 1) {
            self.objects_held -= self.undo.pop_front().as_ref().map_or(0, weight);
        }
    }
}

fn weight(step: &Step) -> usize {
    let of_change = |change: &Change| match change {
        Change::Image(_, entry) => 1 + entry.objects.len(),
        Change::Classes(classes) => classes.len(),
    };
    step.edit.changes.iter().map(of_change).sum()
}

fn is_repeat(first: &Edit, second: &Edit) -> bool {
    let target = |change: &Change| match change {
        Change::Image(image, _) => Some(*image),
        Change::Classes(_) => None,
    };
    first.description == second.description && first.changes.iter().map(target).eq(second.changes.iter().map(target))
}
