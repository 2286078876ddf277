//! The models' suggestions for labels. They become labels only when accepted.

mod bulk;
mod calibration;
mod stream;
mod tracked;
mod visit;

pub(super) use bulk::accept_matches;
pub use bulk::{Match, Outlook};
pub use calibration::Calibration;

use std::collections::HashMap;

use super::analysis::Analysis;
use super::learning::Learning;
use super::open_dataset::Tick;
use super::tracking::Tracking;
use crate::dataset::editing::objects::{copy_within, set_geometry};
use crate::dataset::{Detection, Effect, Geometry, ImageEntry, ImageIndex, LabelState, Object};
use crate::geometry::{Point, Rect, RectIndex, polygon};
use crate::track::Tracked;
use tracked::{LEAST_TRACKED, with_tracked};
use visit::Visit;

/// From this IoU on, two boxes of one class are the same object.
pub const SAME_OBJECT: f64 = 0.5;
/// From this IoU on, two boxes are the same object whatever their classes.
pub const SAME_BOX: f64 = 0.7;

/// Nothing less sure than this is proposed, unless the user sets the score by hand.
pub(super) const LOWEST_SCORE: f64 = 0.1;
/// A box that lies in or around a label is that label's object, boxed worse, from this IoU on. Below, it may be a part.
const SAME_IF_NESTED: f64 = 0.25;

/// An object that the user may accept.
#[derive(Clone, Debug, PartialEq)]
pub struct Proposal {
    pub object: Object,
    pub rect: Rect,
    pub score: f64,
}

/// The proposals among `detections`, which are sorted best first: those that reach `least_score`, cut to `bounds`,
/// but none that repeats one of the `labels`, the `rejected` or a better proposal.
pub fn propose<'a>(
    detections: &[Detection],
    least_score: f64,
    bounds: &Rect,
    labels: &[Object],
    rejected: impl Iterator<Item = &'a Object>,
) -> Vec<Proposal> {
    let proposal = |detection: &Detection| {
        let object = detected(detection, bounds)?;
        Some(Proposal { rect: object.rect?, object, score: detection.score })
    };
    let all = Vec::from_iter(detections.iter().filter(|detection| detection.score >= least_score).filter_map(proposal));
    if all.is_empty() {
        return all;
    }
    // A photo in tiles may have thousands of each, and this runs in every frame.
    let mut others = Vec::from_iter(labels);
    for object in rejected {
        others.push(object);
    }
    let first_proposal = others.len();
    others.extend(all.iter().map(|proposal| &proposal.object));
    let index = RectIndex::new((0..).zip(&others).filter_map(|(at, other)| Some((at, other.bounds()?))));
    // For each of `others` so far. A proposal that is left out rules out no other.
    let mut stands = vec![true; first_proposal];
    for Proposal { object, rect, .. } in &all {
        let rules_out = |at: usize| match stands.get(at) {
            _ if at < labels.len() => is_answered_by(object, others[at]),
            Some(true) => is_repeat(object, others[at]),
            _ => false,
        };
        stands.push(!index.touching(rect).into_iter().any(|at| rules_out(at as usize)));
    }
    all.into_iter().zip(&stands[first_proposal..]).filter_map(|(proposal, stands)| stands.then_some(proposal)).collect()
}

/// The label that a detection would make, cut to `bounds`, unless nothing of it lies there.
pub(super) fn detected(detection: &Detection, bounds: &Rect) -> Option<Object> {
    let mut object = Object::boxed(detection.class, detection.rect.rounded());
    if let Some(geometry) = detection.geometry() {
        set_geometry(&mut object, geometry.clone());
    }
    object.landmarks = detection.landmarks.as_deref().unwrap_or_default().to_vec();
    for point in &mut object.landmarks {
        point.position = point.position.to_tenths();
    }
    copy_within(&object, bounds)
}

/// Whether `new` would label the thing that `old` does.
pub fn is_repeat(new: &Object, old: &Object) -> bool {
    let Some((a, b)) = new.bounds().zip(old.bounds()) else { return false };
    // Slanting things that lie side by side have nearly the same upright box.
    let is_turned = a.intersection_area(&b) > 0.0 && !new.shape.is_box() && !old.shape.is_box();
    let iou = match is_turned.then(|| new.geometry().zip(old.geometry())).flatten() {
        Some((Geometry::OrientedBox(new), Geometry::OrientedBox(old))) => polygon::iou(&new, &old),
        _ if a == b => return true,
        _ => a.iou(&b),
    };
    iou >= if new.class == old.class { SAME_OBJECT } else { SAME_BOX }
}

/// Whether `label` leaves nothing for a proposal to add: it repeats the label, or is a looser or tighter box of it.
pub fn is_answered_by(proposal: &Object, label: &Object) -> bool {
    let Some((a, b)) = proposal.bounds().zip(label.bounds()) else { return false };
    let least = if proposal.class == label.class { SAME_IF_NESTED } else { SAME_OBJECT };
    is_repeat(proposal, label) || a.nesting(&b) > Rect::NESTED && a.iou(&b) >= least
}

/// The proposal that a click at `pointer` is for, when the click tool would otherwise take `likeliest`.
/// As among labels, the smaller box is in front.
pub fn meant_proposal<'a>(
    proposals: impl IntoIterator<Item = &'a Proposal>,
    pointer: Point,
    likeliest: &Rect,
) -> Option<&'a Proposal> {
    let is_in_front =
        |rect: &Rect| rect.contains(pointer) && (rect.iou(likeliest) >= SAME_BOX || rect.area() < likeliest.area());
    proposals
        .into_iter()
        .filter(|proposal| is_in_front(&proposal.rect))
        .min_by(|a, b| a.rect.area().total_cmp(&b.rect.area()))
}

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
