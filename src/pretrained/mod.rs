//! The large pretrained networks, run on our own engine from their weights as published.

mod dino;
mod files;
mod layers;
mod names;
mod owl;
mod sam;

pub use files::{Files, SamFiles, Source};
#[doc(hidden)]
pub use {
    dino::Dino,
    names::NameEncoder,
    owl::{Calibration, Owl, Sighting},
    sam::{Cue, Features, Logits, Sam},
};

/// The mean and the deviation of each colour in ImageNet's photos, from 0 to 1.
pub(crate) const IMAGENET_STATISTICS: [[f32; 3]; 2] = [[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]];
