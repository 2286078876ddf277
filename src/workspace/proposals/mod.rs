//! The models' suggestions for labels. They become labels only when accepted.

mod bulk;
mod calibration;
mod choosing;
mod stream;
mod tracked;
mod visit;

pub(super) use bulk::accept_matches;
pub use bulk::{Match, Outlook};
pub use calibration::Calibration;
pub(super) use choosing::detected;
pub use choosing::{Proposal, SAME_BOX, SAME_OBJECT, is_answered_by, is_repeat, meant_proposal, propose};

use std::collections::HashMap;

use super::analysis::Analysis;
use super::learning::Learning;
use super::open_dataset::Tick;
use super::tracking::Tracking;
use crate::dataset::{Effect, ImageEntry, ImageIndex, LabelState, Object};
use crate::geometry::Rect;
use crate::track::Tracked;
use tracked::{LEAST_TRACKED, with_tracked};
use visit::Visit;

/// Nothing less sure than this is proposed, unless the user sets the score by hand.
pub(super) const LOWEST_SCORE: f64 = 0.1;

/// Whether an image may be given proposals from a distance, as when many are accepted at once.
pub(super) fn is_open(entry: &ImageEntry, with_labelled: bool) -> bool {
    !entry.reviewed
        && !entry.excluded
        && (entry.state == LabelState::Unlabelled || entry.is_unfinished() || with_labelled && entry.is_labelled())
}

/// What has been proposed and turned down in the open dataset.
#[derive(Default)]
pub struct Proposals {
    pub hidden: bool,
    /// The user's choice of the least score. Without one, it follows what they have kept.
    pub fixed_score: Option<f64>,
    /// Kept by place, so that a retrained model does not propose them again.
    pub(super) rejected: HashMap<ImageIndex, Vec<Object>>,
    pub(super) calibration: Calibration,
    visit: Option<Visit>,
}

impl Proposals {
    pub fn least_score(&self) -> f64 {
        self.fixed_score.unwrap_or(self.calibration.least_score())
    }

    /// The proposals for the image on screen.
    pub fn on(&self, image: ImageIndex, entry: &ImageEntry, bounds: &Rect) -> Vec<Proposal> {
        self.scoring_at_least(self.least_scores_here(), image, entry, bounds, &[])
    }

    /// How many would be open if the image on screen had this entry and `rejected` were turned down too.
    pub(super) fn count_open(&self, image: ImageIndex, entry: &ImageEntry, rejected: &[Object]) -> usize {
        self.scoring_at_least(self.least_scores_here(), image, entry, &bounds_of(entry), rejected).len()
    }

    /// The score of the best proposal for the image on screen that is too unsure to be shown.
    pub fn next_score(&self, image: ImageIndex, entry: &ImageEntry) -> Option<f64> {
        let all = self.scoring_at_least([LOWEST_SCORE; 2], image, entry, &bounds_of(entry), &[]);
        let is_unsure = |proposal: &Proposal| proposal.score < self.least_scores_here()[0];
        // Only tracked ones are shown below the least score.
        let mut shown =
            if self.tracked(image).is_empty() { Vec::new() } else { self.on(image, entry, &bounds_of(entry)) };
        shown.retain(is_unsure);
        all.into_iter()
            .filter(|proposal| is_unsure(proposal) && !shown.contains(proposal))
            .map(|proposal| proposal.score)
            .reduce(f64::max)
    }

    /// Shows proposals down to `score`, until the user leaves the image.
    pub(super) fn lower_here(&mut self, score: f64) {
        if let Some(visit) = &mut self.visit {
            visit.lowered_to = Some(score);
        }
    }

    /// For the models' proposals, and for tracked ones.
    fn least_scores_here(&self) -> [f64; 2] {
        let lowered_to = self.visit.as_ref().and_then(|visit| visit.lowered_to).unwrap_or(1.0);
        [self.least_score(), self.fixed_score.unwrap_or(LEAST_TRACKED)].map(|score| score.min(lowered_to))
    }

    /// What tracking offers on the image on screen, answered or not.
    pub(super) fn tracked(&self, image: ImageIndex) -> &[Tracked] {
        self.visit.as_ref().filter(|visit| visit.image == image).map_or(&[], Visit::tracked)
    }

    fn scoring_at_least(
        &self,
        [score, tracked_score]: [f64; 2],
        image: ImageIndex,
        entry: &ImageEntry,
        bounds: &Rect,
        rejected: &[Object],
    ) -> Vec<Proposal> {
        let is_open = !self.hidden
            && !entry.reviewed
            && !entry.excluded
            && matches!(entry.state, LabelState::Labelled | LabelState::Unlabelled);
        let visit = self.visit.as_ref().filter(|visit| visit.image == image && is_open);
        let detections = visit.map_or(&[][..], |visit| &visit.detections);
        let detected = propose(detections, score, bounds, &entry.objects, self.rejected(image).iter().chain(rejected));
        let answers = [&entry.objects, self.rejected(image), rejected];
        with_tracked(detected, image, visit.map_or(&[], Visit::tracked), tracked_score, bounds, &answers)
    }

    pub fn rejected(&self, image: ImageIndex) -> &[Object] {
        self.rejected.get(&image).map_or(&[], Vec::as_slice)
    }

    /// Replaces what is turned down on an image, and returns what was.
    pub(super) fn set_rejected(&mut self, image: ImageIndex, objects: Vec<Object>) -> Vec<Object> {
        self.rejected.insert(image, objects).unwrap_or_default()
    }

    /// What goes on to the next dataset.
    pub(super) fn carried_over(self) -> Self {
        Self { hidden: self.hidden, fixed_score: self.fixed_score, ..Self::default() }
    }

    pub(super) fn follow(&mut self, effect: &Effect) {
        if let Some(visit) = self.visit.as_mut().filter(|_| !matches!(effect, Effect::Image(..))) {
            visit.clear();
        }
    }

    /// To be told of each step that the user makes on the image on screen, before it is taken.
    pub(super) fn note_step(&mut self, image: ImageIndex, old: &ImageEntry, new: &ImageEntry, rejects: bool) {
        let open = self.on(image, old, &bounds_of(old));
        if let Some(visit) = self.visit.as_mut().filter(|visit| visit.image == image) {
            visit.note_step(&open, old, new, rejects);
        }
    }

    /// Takes the image on screen as it will next be, as if the user had only just come to it.
    pub(super) fn restart_visit(&mut self) {
        self.visit = None;
    }

    /// For an undo, which may bring back an entry from before the open proposals had come.
    pub(super) fn doubt_mark(&mut self) {
        if let Some(visit) = &mut self.visit {
            visit.is_mark_in_doubt = true;
        }
    }

    /// Lets the proposals of the image on screen change again.
    pub(super) fn release(&mut self) {
        if let Some(visit) = &mut self.visit {
            visit.release();
        }
    }

    /// Whether the image on screen is now unfinished or finished, if a change of its proposals has made it so.
    pub(super) fn take_mark(&mut self) -> Option<(ImageIndex, bool)> {
        self.visit.as_mut().and_then(|visit| Some((visit.image, visit.mark.take()?)))
    }

    /// Starts over on images whose photos have changed.
    pub(super) fn forget(&mut self, images: &[ImageIndex]) {
        self.visit.take_if(|visit| images.contains(&visit.image));
        for image in images {
            self.rejected.remove(image);
        }
    }

    /// While `retraining`, a new model does not change the proposals that the user has begun to work through.
    pub(super) fn poll(
        &mut self,
        tick: &Tick,
        analysis: &Analysis,
        learning: &Learning,
        tracking: &Tracking,
        retraining: bool,
    ) {
        let is_over = |visit: &Visit| Some(visit.image) != tick.current || visit.found.state == LabelState::Pending;
        if self.visit.as_ref().is_some_and(is_over) {
            self.leave(tick);
        }
        let Some(image) = tick.current else { return };
        let entry = &tick.dataset.images[image];
        let visit = self.visit.get_or_insert_with(|| Visit::new(image, entry));
        let is_outdated = visit.is_outdated(entry, analysis, learning, retraining);
        let is_tracked_anew = visit.is_tracked_anew(tracking);
        if !is_outdated && !is_tracked_anew {
            return;
        }
        let was_open = self.count_open(image, entry, &[]) > 0;
        if let Some(visit) = self.visit.as_mut().filter(|_| is_outdated) {
            visit.refresh(analysis, learning, tick.summary);
        }
        if let Some(visit) = self.visit.as_mut().filter(|_| is_tracked_anew) {
            visit.tracked = tracking.found(image).cloned();
        }
        let is_open = self.count_open(image, entry, &[]) > 0;
        if let Some(visit) = &mut self.visit
            && (learning.is_awake() || is_tracked_anew)
            && (std::mem::take(&mut visit.is_mark_in_doubt) && is_open || is_open != was_open)
            && !entry.objects.is_empty()
            && visit.found.objects.is_empty()
        {
            visit.mark = Some(is_open);
            tick.jobs.wake();
        }
    }

    fn leave(&mut self, tick: &Tick) {
        let Some(visit) = self.visit.take() else { return };
        let entry = &tick.dataset.images[visit.image];
        let is_first_labelling = visit.found.state == LabelState::Unlabelled && entry.is_complete() && !entry.is_test();
        if is_first_labelling && !self.hidden {
            self.calibration.learn(visit.unaided(), &bounds_of(entry), &entry.objects);
        }
    }
}

pub(super) fn bounds_of(entry: &ImageEntry) -> Rect {
    entry.size.map_or(Rect::new(0.0, 0.0, f64::MAX, f64::MAX), Rect::from)
}
