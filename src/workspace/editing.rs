//! The one path by which labels change: edits, undo and redo.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::analysis::Judgements;
use super::completeness::Completeness;
use super::history::Step;
use super::proposals::{Match, accept_matches};
use super::{Event, Workspace};
use crate::dataset::{Change, Edit, ImageEntry, ImageIndex, Object};
use crate::formats::Refusal;

fn no_change(description: &str) -> Edit {
    Edit { description: description.into(), changes: Vec::new() }
}

impl Workspace {
    /// Makes an edit as one undoable step, in which `rejected` proposals of the image on screen are turned down.
    /// Returns whether it did; if not for want of a change, the user is told why.
    pub(super) fn apply(&mut self, edit: Edit, rejected: Vec<Object>) -> bool {
        let Some(inverse) = self.make(edit, rejected) else { return false };
        self.open.history.record(inverse);
        true
    }

    /// Like [`apply`](Self::apply), but a quick run of the same edit, such as nudges, is one step.
    pub(super) fn apply_repeated(&mut self, edit: Edit) {
        if let Some(inverse) = self.make(edit, Vec::new()) {
            self.open.history.record_repeat(inverse);
        }
    }

    /// Changes thresholds or dismisses suspects, as one step. If it `repeats`, as a drag does, it joins the last one.
    pub(super) fn judge(&mut self, description: &str, repeats: bool, change: impl FnOnce(&mut Judgements)) {
        let mut new = self.analysis.judgements();
        change(&mut new);
        if new != self.analysis.judgements() {
            let judgements = Some(self.open.analysis.set_judgements(new).into());
            let inverse = Step { judgements, ..self.step(no_change(description), Vec::new()) };
            if repeats { self.open.history.record_repeat(inverse) } else { self.open.history.record(inverse) }
        }
    }

    pub(super) fn reject(&mut self, rejected: Vec<Object>) {
        self.apply(no_change(if rejected.len() == 1 { "Reject proposal" } else { "Reject proposals" }), rejected);
    }

    /// Nobody has seen the rest of their images, so nothing that usually finishes an image applies.
    pub(super) fn accept_matches(&mut self, matches: &[Match]) {
        let mut edit = accept_matches(&self.dataset, matches);
        self.state_photo_sizes(&mut edit, self.messages());
        self.give_track_ids(&mut edit);
        if let Some(edit) = self.allowed(edit).filter(|edit| !edit.changes.is_empty()) {
            self.open.proposals.restart_visit();
            let inverse = self.take_step(self.step(edit, Vec::new()));
            self.open.history.record(inverse);
        }
    }

    pub(super) fn reject_matches(&mut self, matches: Vec<Match>) {
        let mut lists = BTreeMap::new();
        for Match { image, proposal, .. } in matches {
            lists.entry(image).or_insert_with(|| self.proposals.rejected(image).to_vec()).push(proposal.object);
        }
        if !lists.is_empty() && self.may_step() {
            let inverse = self.take_step(self.step(no_change("Reject matches"), lists.into_iter().collect()));
            self.open.history.record(inverse);
        }
    }

    /// Keeps the unfinished mark true when proposals come or go. That belongs to the step that led to it.
    pub(super) fn follow_proposals(&mut self) {
        let Some((image, unfinished)) = self.open.proposals.take_mark() else { return };
        let old = &self.dataset.images[image];
        let changes = vec![Change::Image(image, Arc::new(ImageEntry { unfinished, ..ImageEntry::clone(old) }))];
        let edit = Edit { description: String::new(), changes };
        if old.unfinished != unfinished && !old.objects.is_empty() && self.check(&edit).is_ok() {
            self.take_step(self.step(edit, Vec::new()));
        }
    }

    pub(super) fn fix(&mut self, edit: Option<Edit>, orphans: Vec<PathBuf>) {
        let edit = edit.unwrap_or_else(|| no_change("Remove labels"));
        if orphans.is_empty() {
            self.apply(edit, Vec::new());
        } else if let Some(edit) = self.allowed(edit) {
            let inverse = self.take_step(Step { orphans, ..self.step(edit, Vec::new()) });
            self.open.history.record(inverse);
        }
    }

    /// Takes in an edit that only says which of these images' photos have come or gone. It is no step, and is not saved.
    pub(super) fn follow_disk(&mut self, edit: Edit, images: &[ImageIndex]) {
        self.open.change(edit);
        if let Some(files) = &self.files {
            files.saver.take_in(&self.dataset, images);
        }
        self.open.note_change();
        self.open.leave_removed_image();
    }

    pub(super) fn unreject(&mut self) {
        if self.may_step() {
            let inverse =
                self.take_step(self.step(no_change("Bring back proposals"), vec![(self.current, Vec::new())]));
            self.open.proposals.release();
            self.open.history.record(inverse);
        }
    }

    fn step(&self, edit: Edit, rejected: Vec<(ImageIndex, Vec<Object>)>) -> Step {
        Step {
            edit,
            image: self.current,
            selection: self.selection.clone(),
            orphans: Vec::new(),
            rejected,
            judgements: None,
        }
    }

    fn make(&mut self, mut edit: Edit, rejected: Vec<Object>) -> Option<Step> {
        edit.changes.retain(|change| match change {
            Change::Image(image, entry) => self.dataset.images.get(*image) != Some(entry),
            Change::Classes(classes) => *classes != self.dataset.classes,
        });
        if edit.changes.is_empty() && rejected.is_empty() {
            return None;
        }
        self.state_photo_sizes(&mut edit, self.messages());
        self.completeness.follow_objects(&self.dataset, &mut edit);
        if let Some(image) = self.current() {
            Completeness::follow_proposals(&self.dataset, image, &mut edit, &self.proposals, &rejected);
        }
        self.give_track_ids(&mut edit);
        let edit = self.allowed(edit)?;
        let (image, old) = (self.current, self.current_entry().cloned().unwrap_or_default());
        let all = (!rejected.is_empty()).then(|| (image, [self.proposals.rejected(image), &rejected].concat()));
        let new = edit.changes.iter().find_map(|change| match change {
            Change::Image(changed, new) if *changed == image => Some(new),
            _ => None,
        });
        if new.is_some() || all.is_some() {
            self.open.proposals.note_step(image, &old, new.unwrap_or(&old), all.is_some());
        }
        Some(self.take_step(self.step(edit, Vec::from_iter(all))))
    }

    /// Ids that could not be saved are left out: they must not stand in the way of the boxes.
    fn give_track_ids(&self, edit: &mut Edit) {
        if self.tracking.has_found() {
            let mut with_ids = edit.clone();
            self.tracking.give_ids(&self.dataset, &mut with_ids, (self.current, self.proposals.tracked(self.current)));
            if self.check(&with_ids).is_ok() {
                *edit = with_ids;
            }
        }
    }

    /// The edit, unless it cannot be saved. Then the user is told why.
    fn allowed(&mut self, edit: Edit) -> Option<Edit> {
        match self.check(&edit) {
            Ok(()) => return Some(edit),
            Err(refusal) if refusal.needs_other_format => self.events.push(Event::Refused(refusal, edit)),
            Err(refusal) => self.messages().warn(refusal),
        }
        None
    }

    fn check(&self, edit: &Edit) -> Result<(), Refusal> {
        if self.is_opening() {
            return Err(Refusal::new("The labels are still being read. Try again in a moment."));
        }
        self.files.as_ref().map_or(Ok(()), |files| files.saver.check(&self.dataset, edit))
    }

    /// Returns the step that takes it back.
    fn take_step(&mut self, Step { edit, image, selection, orphans, rejected, .. }: Step) -> Step {
        let open = &mut self.open;
        let edit = open.change(edit);
        if let Some((files, first)) = open.files.as_ref().zip(orphans.first()) {
            let aside = !open.checks.set_aside.contains(first);
            open.checks.set_aside = &open.checks.set_aside ^ &orphans.iter().cloned().collect();
            files.saver.set_orphans_aside(orphans.clone(), aside);
        }
        open.note_change();
        let left = if open.current == image { std::mem::replace(&mut open.selection, selection) } else { selection };
        open.leave_removed_image();
        let mut earlier = Vec::new();
        for (image, objects) in rejected {
            open.learning.note_edit(image);
            earlier.push((image, open.proposals.set_rejected(image, objects)));
        }
        Step { edit, image, selection: left, orphans, rejected: earlier, judgements: None }
    }

    pub(super) fn undo(&mut self) {
        let [is_judgement, _] = self.history.next_are_judgements();
        if (is_judgement || self.may_step())
            && let Some(step) = self.open.history.pop_undo()
        {
            let inverse = self.show_step("Undid", step);
            self.open.history.push_redo(inverse);
            if !is_judgement {
                self.open.proposals.doubt_mark();
            }
        }
    }

    pub(super) fn redo(&mut self) {
        let [_, is_judgement] = self.history.next_are_judgements();
        if (is_judgement || self.may_step())
            && let Some(step) = self.open.history.pop_redo()
        {
            let inverse = self.show_step("Redid", step);
            self.open.history.push_undo(inverse);
        }
    }

    /// A step through history leads to a state that the files have held, so only saving as such can stand in its way.
    fn may_step(&self) -> bool {
        self.check(&no_change("")).inspect_err(|refusal| self.messages().warn(refusal)).is_ok()
    }

    /// Takes a step through history, says what it did, and goes to its image if it has just one.
    fn show_step(&mut self, verb: &str, mut step: Step) -> Step {
        if let Some(judgements) = step.judgements.take() {
            self.messages().info(format!("{verb} “{}”", step.edit.description));
            return Step { judgements: Some(self.open.analysis.set_judgements(*judgements).into()), ..step };
        }
        let (left, image) = match &step.edit.changes[..] {
            [Change::Image(image, _)] => (self.current, *image),
            [] => (self.current, step.image),
            _ => (self.current, self.current),
        };
        let place =
            if left == image { String::new() } else { format!(" on {}", self.dataset.images[image].path.display()) };
        self.messages().info(format!("{verb} “{}”{place}", step.edit.description));
        self.open.go_to(image);
        self.open.proposals.release();
        let inverse = self.take_step(step);
        // A removed image can be gone to only once it is back.
        self.open.go_to(image);
        inverse
    }
}
