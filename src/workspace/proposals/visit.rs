//! The user's stay on one image, during which its proposals must not shift under their hand.

use std::sync::Arc;

use super::stream::Stream;
use super::{Proposal, SAME_OBJECT};
use crate::dataset::query::Summary;
use crate::dataset::{Detection, ImageEntry, ImageIndex, Object};
use crate::detect::nms::NmsSettings;
use crate::track::Tracked;
use crate::workspace::analysis::Analysis;
use crate::workspace::learning::Learning;
use crate::workspace::tracking::Tracking;

#[derive(Default)]
pub struct Visit {
    pub image: ImageIndex,
    /// The image's entry on arrival.
    pub found: Arc<ImageEntry>,
    pub detections: Vec<Detection>,
    pub tracked: Option<Arc<[Tracked]>>,
    /// Where the user has lowered the least score to, for this stay alone.
    pub lowered_to: Option<f64>,
    /// What the image's unfinished mark is to become.
    pub mark: Option<bool>,
    pub is_mark_in_doubt: bool,
    /// The detections as they were before the user's first step here.
    unaided: Option<Vec<Detection>>,
    change: Change,
    /// Whether `detections` are of only some of the image's tiles. Those of the others come whatever the user does.
    is_partial: bool,
    /// The revisions of the model and of what is learned, and the settings, that `detections` are of.
    made_from: Option<((u64, Option<u64>), NmsSettings)>,
}

/// How what is learned from the user's last step may change the proposals.
#[derive(Clone, Copy, Default, PartialEq)]
enum Change {
    /// They have drawn something, and want the others like it.
    #[default]
    Any,
    /// They have turned something down, and want the others like it gone.
    Fewer,
    /// They are accepting what they see, and the next key must accept nothing else.
    None,
}

impl Visit {
    pub fn new(image: ImageIndex, entry: &Arc<ImageEntry>) -> Self {
        Self { image, found: entry.clone(), ..Self::default() }
    }

    /// What was detected without the help of this image's own labels.
    pub fn unaided(&self) -> &[Detection] {
        self.unaided.as_ref().unwrap_or(&self.detections)
    }

    pub fn tracked(&self) -> &[Tracked] {
        self.tracked.as_deref().unwrap_or_default()
    }

    /// What is tracked holds still from the user's first step here, which may make this a frame to track from.
    pub fn is_tracked_anew(&self, tracking: &Tracking) -> bool {
        self.tracked.as_ref() != tracking.found(self.image) && (self.unaided.is_none() || self.tracked.is_none())
    }

    pub fn clear(&mut self) {
        self.tracked = None;
        (self.detections, self.made_from, self.change) = (Vec::new(), None, Change::Any);
    }

    /// For an undo or a redo, after which the proposals are what the labels now teach.
    pub fn release(&mut self) {
        self.change = Change::Any;
    }

    pub fn note_step(&mut self, open: &[Proposal], old: &ImageEntry, new: &ImageEntry, rejects: bool) {
        self.unaided.get_or_insert_with(|| self.detections.clone());
        let is_alike = |a: &Object, b: &Object| (a.class, a.rect) == (b.class, b.rect);
        let is_drawn = |object: &Object| {
            !old.objects.iter().chain(open.iter().map(|proposal| &proposal.object)).any(|known| is_alike(known, object))
        };
        self.change = match rejects {
            _ if new.objects.iter().any(is_drawn) => Change::Any,
            true => Change::Fewer,
            false => Change::None,
        };
    }

    pub fn is_outdated(
        &self,
        entry: &Arc<ImageEntry>,
        analysis: &Analysis,
        learning: &Learning,
        retraining: bool,
    ) -> bool {
        let Some((old @ (_, learned), nms)) = &self.made_from else { return true };
        let is_held = match learning.is_awake() {
            true => learned.is_some() && self.change == Change::None && !self.is_partial,
            false => learned.is_none() && retraining && !Arc::ptr_eq(entry, &self.found),
        };
        *nms != analysis.settings.nms
            || *old != revisions(analysis, learning) && (!is_held || self.detections.is_empty())
    }

    pub fn refresh(&mut self, analysis: &Analysis, learning: &Learning, summary: &Summary) {
        let candidates = analysis.main.predictor().and_then(|predictor| predictor.candidates(self.image));
        let learned = learning.findings().map_or(&[][..], |findings| &findings.detections);
        let new = Stream::new(analysis, learning, summary).detections(candidates.map_or(&[], |all| all), learned);
        let only_learning_is_new = self
            .made_from
            .as_ref()
            .is_some_and(|((_, learned), nms)| learned.is_some() && *nms == analysis.settings.nms);
        if self.change == Change::Fewer && learning.is_awake() && only_learning_is_new && !self.is_partial {
            for old in &mut self.detections {
                let same = new.iter().find(|new| new.class == old.class && new.rect.iou(&old.rect) >= SAME_OBJECT);
                old.score = old.score.min(same.map_or(0.0, |same| same.score));
            }
            self.detections.sort_by(|a, b| b.score.total_cmp(&a.score));
        } else {
            self.detections = new;
        }
        self.is_partial = learning.findings().is_some_and(|findings| findings.is_partial);
        self.made_from = Some((revisions(analysis, learning), analysis.settings.nms.clone()));
    }
}

fn revisions(analysis: &Analysis, learning: &Learning) -> (u64, Option<u64>) {
    (analysis.revision(), learning.revision())
}
