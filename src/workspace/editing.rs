//! The one path by which labels change: edits, undo and redo.

use super::Workspace;
use super::completeness::Completeness;
use super::history::Step;
use crate::dataset::{Change, Edit, Object};
use crate::formats::Refusal;

impl Workspace {
    /// Makes an edit as one undoable step, or tells the user why it cannot be made.
    pub fn apply(&mut self, edit: Edit) {
        self.apply_rejecting(edit, Vec::new());
    }

    /// Like [`apply`](Self::apply), and in the same step turns down proposals of the image on screen.
    pub fn apply_rejecting(&mut self, edit: Edit, rejected: Vec<Object>) {
        if let Some(inverse) = self.make(edit, rejected) {
            self.history.record(inverse);
        }
    }

    /// Turns down proposals of the image on screen, as one undoable step.
    pub fn reject(&mut self, rejected: Vec<Object>) {
        let description = if rejected.len() == 1 { "Reject proposal" } else { "Reject proposals" };
        self.apply_rejecting(Edit { description: description.into(), changes: Vec::new() }, rejected);
    }

    /// Like [`apply`](Self::apply), but a quick run of the same edit, such as nudges, is one step.
    pub fn apply_repeated(&mut self, edit: Edit) {
        if let Some(inverse) = self.make(edit, Vec::new()) {
            self.history.record_repeat(inverse);
        }
    }

    fn make(&mut self, mut edit: Edit, rejected: Vec<Object>) -> Option<Step> {
        edit.changes.retain(|change| match change {
            Change::Image(image, entry) => self.dataset.images.get(*image).is_some_and(|old| old != entry),
            Change::Classes(classes) => *classes != self.dataset.classes,
        });
        if edit.changes.is_empty() && rejected.is_empty() {
            return None;
        }
        self.state_photo_sizes(&mut edit);
        self.completeness.follow_objects(&self.dataset, &mut edit);
        if let Some(image) = self.current() {
            Completeness::follow_proposals(&self.dataset, image, &mut edit, &self.proposals, &rejected);
        }
        match self.check(&edit) {
            Ok(()) => {
                let all = [self.proposals.rejected(self.current), &rejected].concat();
                return Some(
                    self.take_step(Step { edit, rejected: (!rejected.is_empty()).then_some((self.current, all)) }),
                );
            }
            Err(refusal) if refusal.needs_other_format => self.refused = Some((refusal, edit)),
            Err(refusal) => self.messages.warn(refusal),
        }
        None
    }

    fn check(&self, edit: &Edit) -> Result<(), Refusal> {
        if self.is_opening() {
            return Err(Refusal::new("The labels are still being read. Try again in a moment."));
        }
        self.source.as_ref().map_or(Ok(()), |source| source.saver.check(&self.dataset, edit))
    }

    /// Returns the step that takes it back.
    fn take_step(&mut self, Step { edit, rejected }: Step) -> Step {
        self.checks.notice(&self.dataset, &edit);
        self.completeness.notice(&self.dataset, &edit);
        let edit = edit.apply(&mut self.dataset);
        self.note_change();
        Step { edit, rejected: rejected.map(|(image, objects)| (image, self.proposals.set_rejected(image, objects))) }
    }

    /// The last edit that was refused only because the dataset's format cannot hold it.
    pub fn take_refused(&mut self) -> Option<(Refusal, Edit)> {
        self.refused.take()
    }

    pub fn undo(&mut self) {
        if self.may_step()
            && let Some(step) = self.history.pop_undo()
        {
            let inverse = self.show_step("Undid", step);
            self.history.push_redo(inverse);
        }
    }

    pub fn redo(&mut self) {
        if self.may_step()
            && let Some(step) = self.history.pop_redo()
        {
            let inverse = self.show_step("Redid", step);
            self.history.push_undo(inverse);
        }
    }

    /// A step through history leads to a state that the files have held, so only saving as such can stand in its way.
    fn may_step(&self) -> bool {
        let nothing = Edit { description: String::new(), changes: Vec::new() };
        self.check(&nothing).inspect_err(|refusal| self.messages.warn(refusal)).is_ok()
    }

    /// Takes a step through history, says what it did, and goes to its image if it has just one.
    fn show_step(&mut self, verb: &str, step: Step) -> Step {
        let image = match (&step.edit.changes[..], &step.rejected) {
            ([Change::Image(image, _)], _) | ([], Some((image, _))) => *image,
            _ => self.current,
        };
        let place = match std::mem::replace(&mut self.current, image) {
            left if left == image => String::new(),
            _ => format!(" on {}", self.dataset.images[image].path.display()),
        };
        self.messages.info(format!("{verb} “{}”{place}", step.edit.description));
        self.take_step(step)
    }
}
