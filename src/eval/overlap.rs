//! How alike a detection and a label are, by each protocol's own arithmetic.

use super::{Protocol, Rules};
use crate::dataset::{ClassIndex, Detection, Landmark, Object};
use crate::geometry::Rect;

/// Nose, eyes, ears, shoulders, elbows, wrists, hips, knees and ankles.
const PERSON_SIGMAS: [f64; 17] = [
    0.026, 0.025, 0.025, 0.035, 0.035, 0.079, 0.079, 0.072, 0.072, 0.062, 0.062, 0.107, 0.107, 0.087, 0.087, 0.089,
    0.089,
];

/// A label made ready to be compared with many detections.
pub(super) struct Target<'a> {
    pub class: ClassIndex,
    pub rect: Rect,
    /// What COCO's size ranges and OKS go by.
    pub area: f64,
    pub crowd: bool,
    /// Neither finding it nor missing it counts.
    pub ignored: bool,
    box_area: f64,
    landmarks: &'a [Landmark],
}

impl<'a> Target<'a> {
    pub fn all(objects: &'a [Object], protocol: Protocol) -> Vec<Self> {
        objects.iter().map(|object| Self::new(object, protocol)).collect()
    }

    fn new(object: &'a Object, protocol: Protocol) -> Self {
        let bounds = object.bounds();
        let rect = bounds.unwrap_or_default();
        let (box_area, crowd) = (stated_area(&rect), object.flags.crowd);
        let unmeasurable = match protocol {
            Protocol::CocoKeypoints => !object.landmarks.iter().any(Landmark::is_placed),
            _ => bounds.is_none(),
        };
        let ignored = crowd || object.flags.difficult || unmeasurable;
        let area = object.area.unwrap_or(box_area);
        Self { class: object.class, rect, area, crowd, ignored, box_area, landmarks: &object.landmarks }
    }

    /// The measure that the protocol compares with its threshold.
    #[inline]
    pub fn overlap(&self, detection: &Detection, rules: &Rules) -> f64 {
        match rules.protocol {
            Protocol::CocoKeypoints => self.keypoint_similarity(detection, &rules.sigmas),
            _ if self.crowd => self.coverage(&detection.rect),
            Protocol::Coco => self.iou(&detection.rect),
            Protocol::Voc | Protocol::Voc07 => whole_pixels(&self.rect).iou(&whole_pixels(&detection.rect)),
        }
    }

    #[inline]
    pub fn iou(&self, rect: &Rect) -> f64 {
        let shared = self.rect.intersection_area(rect);
        if shared > 0.0 { shared / (stated_area(rect) + self.box_area - shared) } else { 0.0 }
    }

    /// The share of `rect` that lies inside this label.
    pub fn coverage(&self, rect: &Rect) -> f64 {
        let shared = self.rect.intersection_area(rect);
        if shared > 0.0 { shared / stated_area(rect) } else { 0.0 }
    }

    fn keypoint_similarity(&self, detection: &Detection, sigmas: &[f64]) -> f64 {
        let predicted = detection.landmarks.as_deref().unwrap_or_default();
        let count = predicted.len().max(self.landmarks.len());
        let sigmas = if sigmas.is_empty() && count == PERSON_SIGMAS.len() { &PERSON_SIGMAS } else { sigmas };
        let closeness = |slot: usize, distance: f64| {
            let sigma = sigmas.get(slot).or(sigmas.last()).copied().unwrap_or(1.0 / count as f64);
            (-distance.powi(2) / (2.0 * sigma).powi(2) / (self.area + f64::EPSILON) / 2.0).exp()
        };
        let placed = self.landmarks.iter().enumerate().filter(|(_, landmark)| landmark.is_placed());
        let of_placed = super::mean(placed.map(|(slot, landmark)| {
            predicted.get(slot).map_or(0.0, |guess| closeness(slot, guess.position.distance(landmark.position)))
        }));
        // With no landmark to aim at, anything in or near the box is a match, so that it can be ignored.
        let near_box = || {
            let (width, height) = (self.rect.width(), self.rect.height());
            let near = self.rect.translated(-width, -height).hull(&self.rect.translated(width, height));
            super::mean(predicted.iter().enumerate().map(|(slot, Landmark { position, .. })| {
                let dx = (near.x1 - position.x).max(position.x - near.x2).max(0.0);
                let dy = (near.y1 - position.y).max(position.y - near.y2).max(0.0);
                closeness(slot, dx.hypot(dy))
            }))
        };
        of_placed.or_else(near_box).unwrap_or(0.0)
    }
}

impl Rules {
    /// The IoU or OKS of a label and a detection, whatever their classes, as the protocol measures it.
    pub fn overlap(&self, object: &Object, detection: &Detection) -> f64 {
        Target::new(object, self.protocol).overlap(detection, self)
    }
}

/// VOC's corners name pixels that are inside the box, so each side is one longer.
fn whole_pixels(rect: &Rect) -> Rect {
    Rect { x2: rect.x2 + 1.0, y2: rect.y2 + 1.0, ..*rect }
}

/// The area from the width and height as a COCO file states them.
///
/// `(x + 32) - x` is not always 32, and the last bit decides cases that lie exactly on a threshold.
#[inline]
pub(super) fn stated_area(rect: &Rect) -> f64 {
    let stated = |length: f64| {
        let decimal = (length * 1e8 + 0.5) as i64 as f64 / 1e8;
        if (decimal - length).abs() < 1e-11 { decimal } else { length }
    };
    stated(rect.width()) * stated(rect.height())
}
