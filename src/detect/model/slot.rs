//! What one cell and anchor predicts, and the candidates that follow.

use std::sync::Arc;

use crate::dataset::{Class, Detection, Landmark, Origin};
use crate::geometry::{Rect, Transform};

/// A class of a box becomes a candidate if it scores over this.
pub const CANDIDATE_FLOOR: f32 = 0.001;
/// Only an untrained network yields more candidates for one image; the best are kept.
const MOST_CANDIDATES: usize = 30_000;

/// The decoded vector of one cell and anchor.
#[derive(Clone, Debug, PartialEq)]
pub struct Slot {
    /// Unknown where the model's output does not reveal its grids.
    pub origin: Option<Origin>,
    /// p_c. For a model without one, the best class's score.
    pub objectness: f32,
    pub rect: Rect,
    /// A class's score is this times `objectness`.
    pub class_probabilities: Vec<f32>,
    pub landmarks: Vec<Landmark>,
}

impl Slot {
    pub(super) fn transformed(mut self, target_from_source: &Transform) -> Self {
        self.rect = target_from_source.rect(&self.rect);
        for landmark in &mut self.landmarks {
            landmark.position = target_from_source.point(landmark.position);
        }
        self
    }
}

pub(super) fn candidates(slots: &[Slot], classes: &[Class], floor: f32) -> Vec<Detection> {
    let mut candidates = Vec::new();
    for slot in slots.iter().filter(|slot| slot.rect.area().is_finite()) {
        let mut shared: Option<Arc<[Landmark]>> = None;
        for (class, probability) in slot.class_probabilities.iter().enumerate() {
            let score = slot.objectness * probability;
            if score > floor {
                let count = classes[class].landmarks.names.len();
                if shared.as_ref().map_or(0, |landmarks| landmarks.len()) != count {
                    shared = (count > 0).then(|| slot.landmarks[..count].into());
                }
                let (score, landmarks) = (score.into(), shared.clone());
                candidates.push(Detection {
                    class,
                    score,
                    rect: slot.rect,
                    shape: None,
                    landmarks,
                    origin: slot.origin,
                });
            }
        }
    }
    if candidates.len() > MOST_CANDIDATES {
        candidates.select_nth_unstable_by(MOST_CANDIDATES, |a, b| b.score.total_cmp(&a.score));
        candidates.truncate(MOST_CANDIDATES);
    }
    candidates.shrink_to_fit();
    candidates
}
