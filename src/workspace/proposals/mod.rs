//! The detector's suggestions for labels. They become labels only when accepted.

mod bulk;
mod calibration;

pub use bulk::Outlook;
pub use calibration::Calibration;

use std::collections::HashMap;
use std::sync::Arc;

use super::analysis::Analysis;
use super::open_dataset::Tick;
use crate::dataset::editing::objects::copy_within;
use crate::dataset::{Detection, Effect, ImageEntry, ImageIndex, LabelState, Object};
use crate::detect::nms::NmsSettings;
use crate::geometry::{Point, Rect};

/// From this IoU on, two boxes of one class are the same object.
pub const SAME_OBJECT: f64 = 0.5;
/// From this IoU on, two boxes are the same object whatever their classes.
pub const SAME_BOX: f64 = 0.7;

/// Nothing less sure than this is proposed, unless the user sets the score by hand.
const LOWEST_SCORE: f64 = 0.1;

/// An object that the user may accept.
#[derive(Clone, Debug, PartialEq)]
pub struct Proposal {
    pub object: Object,
    pub rect: Rect,
    pub score: f64,
}

/// The proposals among `detections`, which are sorted best first: those that reach `least_score`, cut to `bounds`,
/// but none that repeats one of `taken` or a better proposal.
pub fn propose<'a>(
    detections: &[Detection],
    least_score: f64,
    bounds: &Rect,
    taken: impl Iterator<Item = &'a Object> + Clone,
) -> Vec<Proposal> {
    let mut proposals: Vec<Proposal> = Vec::new();
    for detection in detections.iter().filter(|detection| detection.score >= least_score) {
        let Rect { x1, y1, x2, y2 } = detection.rect;
        let mut object = Object::boxed(detection.class, Rect::new(x1.round(), y1.round(), x2.round(), y2.round()));
        object.landmarks = detection.landmarks.as_deref().unwrap_or_default().to_vec();
        for point in &mut object.landmarks {
            point.position = to_tenths(point.position);
        }
        let Some(object @ Object { rect: Some(rect), .. }) = copy_within(&object, bounds) else { continue };
        let repeats = |other: &Object| is_repeat(&object, other);
        if !taken.clone().any(repeats) && !proposals.iter().any(|better| repeats(&better.object)) {
            proposals.push(Proposal { object, rect, score: detection.score });
        }
    }
    proposals
}

/// Whether `new` would label the thing that `old` does.
pub fn is_repeat(new: &Object, old: &Object) -> bool {
    let Some((a, b)) = new.bounds().zip(old.bounds()) else { return false };
    a == b || a.iou(&b) >= if new.class == old.class { SAME_OBJECT } else { SAME_BOX }
}

/// Landmarks are kept to a tenth of a pixel, which keeps label files readable.
pub fn to_tenths(point: Point) -> Point {
    Point::new((point.x * 10.0).round() / 10.0, (point.y * 10.0).round() / 10.0)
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

/// The user's stay on one image.
#[derive(Default)]
struct Visit {
    image: ImageIndex,
    /// The image's entry on arrival.
    found: Arc<ImageEntry>,
    detections: Vec<Detection>,
    /// Where the user has lowered the least score to, for this stay alone.
    lowered_to: Option<f64>,
    /// The predictor's revision and the settings that `detections` are of.
    made_from: Option<(u64, NmsSettings)>,
}

impl Proposals {
    pub fn least_score(&self) -> f64 {
        self.fixed_score.unwrap_or(self.calibration.least_score())
    }

    /// The proposals for the image on screen.
    pub fn on(&self, image: ImageIndex, entry: &ImageEntry, bounds: &Rect) -> Vec<Proposal> {
        self.scoring_at_least(self.least_score_here(), image, entry, bounds, &[])
    }

    /// How many would be open if the image on screen had this entry and `rejected` were turned down too.
    pub(super) fn count_open(&self, image: ImageIndex, entry: &ImageEntry, rejected: &[Object]) -> usize {
        self.scoring_at_least(self.least_score_here(), image, entry, &bounds_of(entry), rejected).len()
    }

    /// The score of the best proposal for the image on screen that is too unsure to be shown.
    pub fn next_score(&self, image: ImageIndex, entry: &ImageEntry) -> Option<f64> {
        let all = self.scoring_at_least(LOWEST_SCORE, image, entry, &bounds_of(entry), &[]);
        all.into_iter().map(|proposal| proposal.score).find(|&score| score < self.least_score_here())
    }

    /// Shows proposals down to `score`, until the user leaves the image.
    pub(super) fn lower_here(&mut self, score: f64) {
        if let Some(visit) = &mut self.visit {
            visit.lowered_to = Some(score);
        }
    }

    fn least_score_here(&self) -> f64 {
        self.visit.as_ref().and_then(|visit| visit.lowered_to).unwrap_or(1.0).min(self.least_score())
    }

    fn scoring_at_least(
        &self,
        score: f64,
        image: ImageIndex,
        entry: &ImageEntry,
        bounds: &Rect,
        rejected: &[Object],
    ) -> Vec<Proposal> {
        let is_open =
            !self.hidden && !entry.reviewed && matches!(entry.state, LabelState::Labelled | LabelState::Unlabelled);
        let visit = self.visit.as_ref().filter(|visit| visit.image == image && is_open);
        let detections = visit.map_or(&[][..], |visit| &visit.detections);
        propose(detections, score, bounds, entry.objects.iter().chain(self.rejected(image)).chain(rejected))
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
            (visit.detections, visit.made_from) = (Vec::new(), None);
        }
    }

    /// Starts over on images whose photos have changed.
    pub(super) fn forget(&mut self, images: &[ImageIndex]) {
        self.visit.take_if(|visit| images.contains(&visit.image));
        for image in images {
            self.rejected.remove(image);
        }
    }

    /// While `retraining`, a new model does not change the proposals that the user has begun to work through.
    pub(super) fn poll(&mut self, tick: &Tick, analysis: &Analysis, retraining: bool) {
        let is_over = |visit: &Visit| Some(visit.image) != tick.current || visit.found.state == LabelState::Pending;
        if self.visit.as_ref().is_some_and(is_over) {
            self.leave(tick);
        }
        let Some(image) = tick.current else { return };
        let entry = &tick.dataset.images[image];
        let visit = self.visit.get_or_insert_with(|| Visit { image, found: entry.clone(), ..Visit::default() });
        let (revision, nms) = (analysis.revision(), &analysis.settings.nms);
        let is_held = retraining && !Arc::ptr_eq(entry, &visit.found) && !visit.detections.is_empty();
        if !visit.made_from.as_ref().is_some_and(|(old, old_nms)| old_nms == nms && (*old == revision || is_held)) {
            (visit.detections, visit.made_from) =
                (analysis.kept(image).unwrap_or_default(), Some((revision, nms.clone())));
        }
    }

    fn leave(&mut self, tick: &Tick) {
        let Some(Visit { image, found, detections, .. }) = &self.visit else { return };
        let entry = &tick.dataset.images[*image];
        let is_first_labelling = found.state == LabelState::Unlabelled && entry.is_complete() && !entry.is_test();
        if is_first_labelling && !self.hidden {
            self.calibration.learn(detections, &bounds_of(entry), &entry.objects);
        }
        self.visit = None;
    }
}

fn bounds_of(entry: &ImageEntry) -> Rect {
    entry.size.map_or(Rect::new(0.0, 0.0, f64::MAX, f64::MAX), Rect::from)
}
