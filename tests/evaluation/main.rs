//! NMS, class pairing, scoring and what is built on them.

mod nms;
mod pairing;
mod scoring;

use lookonce::dataset::{Detection, Object};
use lookonce::geometry::Rect;

/// A box 100 pixels square. Two that are `d` apart have an IoU of (100 − d) / (100 + d).
fn square(x: f64) -> Rect {
    Rect::from_xywh(x, 0.0, 100.0, 100.0)
}

fn label(class: usize, x: f64) -> Object {
    Object::boxed(class, square(x))
}

fn guess(class: usize, x: f64, score: f64) -> Detection {
    Detection { class, score, rect: square(x), ..Detection::default() }
}

/// Boxes on a coarse lattice with few distinct scores, so that overlaps and ties are common.
fn crowd_of_guesses(random: &mut fastrand::Rng, count: usize) -> Vec<Detection> {
    (0..count)
        .map(|_| guess(random.usize(..3), 10.0 * f64::from(random.u8(..30)), f64::from(random.u8(1..20)) / 20.0))
        .collect()
}
