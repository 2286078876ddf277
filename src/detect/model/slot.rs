//! What one cell and anchor predicts, and the candidates that follow.

use std::cell::LazyCell;
use std::sync::Arc;

use super::prototypes::Prototypes;
use crate::dataset::{Class, DetectedShape, Detection, Geometry, Landmark, Origin};
use crate::geometry::{PixelSize, Rect, Transform};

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
    /// Of an oriented box, before it is turned.
    pub rect: Rect,
    /// The angle in radians of an oriented box, or the weights of a mask. Otherwise empty.
    pub shape_values: Vec<f32>,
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

/// What a slot's [`shape_values`](Slot::shape_values) mean on one image.
pub(super) enum Shaping<'a> {
    None,
    Turn,
    Mask(Prototypes<'a>),
}

impl Shaping<'_> {
    /// The slot's box, and its shape.
    fn apply(&self, slot: &Slot, image: PixelSize) -> (Rect, Option<Arc<DetectedShape>>) {
        match (self, &slot.shape_values[..]) {
            (Self::Turn, &[angle]) if angle.is_finite() => {
                let geometry = Geometry::OrientedBox(slot.rect.turned_corners(f64::from(angle).to_degrees()));
                (geometry.extent().unwrap_or(slot.rect), Some(DetectedShape::new(geometry, image, false)))
            }
            (Self::Mask(prototypes), weights) => {
                (slot.rect, Some(DetectedShape::new(Geometry::Mask(prototypes.mask(weights, &slot.rect)), image, true)))
            }
            _ => (slot.rect, None),
        }
    }
}

pub(super) fn candidates(
    slots: &[Slot],
    classes: &[Class],
    floor: f32,
    shaping: &Shaping,
    image: PixelSize,
) -> Vec<Detection> {
    let mut candidates = Vec::new();
    for slot in slots.iter().filter(|slot| slot.rect.area().is_finite()) {
        let (shaped, mut shared) = (LazyCell::new(|| shaping.apply(slot, image)), None::<Arc<[Landmark]>>);
        for (class, probability) in slot.class_probabilities.iter().enumerate() {
            let score = slot.objectness * probability;
            if score > floor {
                let count = classes[class].landmarks.names.len();
                if shared.as_ref().map_or(0, |landmarks| landmarks.len()) != count {
                    shared = (count > 0).then(|| slot.landmarks[..count].into());
                }
                let (score, landmarks, (rect, shape)) = (score.into(), shared.clone(), shaped.clone());
                candidates.push(Detection { class, score, rect, shape, landmarks, origin: slot.origin });
            }
        }
    }
    best_of(candidates, MOST_CANDIDATES)
}

pub(super) fn best_of(mut candidates: Vec<Detection>, most: usize) -> Vec<Detection> {
    if candidates.len() > most {
        candidates.select_nth_unstable_by(most, |a, b| b.score.total_cmp(&a.score));
        candidates.truncate(most);
    }
    candidates.shrink_to_fit();
    candidates
}
