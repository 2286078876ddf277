//! Undo and redo.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use crate::dataset::{Change, Edit};

const MOST_STEPS: usize = 2_000;
/// Bounds the memory that dataset-wide steps hold on to. The latest step is kept whatever its size.
const MOST_OBJECTS: usize = 2_000_000;
/// The longest pause between repeats, such as nudges, that still count as one step.
const REPEAT_PAUSE: Duration = Duration::from_secs(1);

/// The inverses of the edits made so far, and of those undone.
#[derive(Default)]
pub struct History {
    undo: VecDeque<Edit>,
    redo: Vec<Edit>,
    objects_held: usize,
    last_repeat: Option<Instant>,
}

impl History {
    pub fn next_undo(&self) -> Option<&Edit> {
        self.undo.back()
    }

    pub fn next_redo(&self) -> Option<&Edit> {
        self.redo.last()
    }

    /// Records a new step by its inverse.
    pub(super) fn record(&mut self, inverse: Edit) {
        self.redo.clear();
        self.push_undo(inverse);
    }

    /// Records a step that joins the one before it if it repeats it.
    pub(super) fn record_repeat(&mut self, inverse: Edit) {
        let recent = self.last_repeat.is_some_and(|last| last.elapsed() < REPEAT_PAUSE);
        if !(recent && self.next_undo().is_some_and(|last| is_repeat(last, &inverse))) {
            self.record(inverse);
        }
        self.last_repeat = Some(Instant::now());
    }

    /// Hands the latest step's inverse to `apply`, which returns the inverse of that.
    pub(super) fn undo(&mut self, apply: impl FnOnce(Edit) -> Edit) {
        if let Some(inverse) = self.undo.pop_back() {
            self.objects_held -= weight(&inverse);
            self.last_repeat = None;
            self.redo.push(apply(inverse));
        }
    }

    pub(super) fn redo(&mut self, apply: impl FnOnce(Edit) -> Edit) {
        if let Some(edit) = self.redo.pop() {
            self.push_undo(apply(edit));
        }
    }

    fn push_undo(&mut self, inverse: Edit) {
        self.last_repeat = None;
        self.objects_held += weight(&inverse);
        self.undo.push_back(inverse);
        while self.undo.len() > MOST_STEPS || (self.objects_held > MOST_OBJECTS && self.undo.len() > 1) {
            self.objects_held -= self.undo.pop_front().as_ref().map_or(0, weight);
        }
    }
}

fn weight(edit: &Edit) -> usize {
    let of_change = |change: &Change| match change {
        Change::Image(_, entry) => 1 + entry.objects.len(),
        Change::Classes(classes) => classes.len(),
    };
    edit.changes.iter().map(of_change).sum()
}

fn is_repeat(first: &Edit, second: &Edit) -> bool {
    let target = |change: &Change| match change {
        Change::Image(image, _) => Some(*image),
        Change::Classes(_) => None,
    };
    first.description == second.description && first.changes.iter().map(target).eq(second.changes.iter().map(target))
}
