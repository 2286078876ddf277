//! The one order in which detections are ranked: by falling score, the earlier first among equals.

use crate::dataset::Detection;

/// An integer that rises as the score falls. Integers sort about twice as fast as floats.
#[inline]
pub fn key(score: f64) -> u64 {
    // Adding zero makes −0 equal to 0.
    let bits = (score + 0.0).to_bits();
    if bits >> 63 == 0 { !bits ^ (1 << 63) } else { bits }
}

/// Each detection's [`key`] and position, best first.
pub fn by_score(detections: &[Detection]) -> Vec<(u64, u32)> {
    let mut order: Vec<_> = detections.iter().map(|detection| key(detection.score)).zip(0..).collect();
    order.sort_by_key(|(key, _)| *key);
    order
}
