//! Training the landmark stage, on crops of the labelled objects.

mod crops;
mod learner;
mod loss;
mod mirror;
mod network;
mod placer;
mod specimens;

pub(super) use learner::Learner;
pub use placer::{Placer, usual_landmarks};
pub(super) use specimens::Material;

/// In pixels of the square that a crop is stretched to.
const SIDE: usize = 128;
/// How many times as wide and high as its box a crop is. More would cost detail, and a vote can point outside the crop.
const REACH: f64 = 1.2;
