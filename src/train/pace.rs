//! How hard to hold a run back from learning its photos by heart, from how often it will see each.

use super::Budget;
use super::batch::{self, BATCH};

/// The last share of a run, over which the views come to look like plain photos.
const CALM_SHARE: f64 = 0.175;
const CALMEST: f64 = 0.3;

pub struct Pace {
    /// The views in one update.
    pub batch: usize,
    /// A pretrained backbone's share of the learning rate. It falls so that many passes move it no further than few.
    pub backbone_rate: f32,
    augmentation: f64,
}

impl Pace {
    pub fn new(budget: Budget, cores: usize, images: usize) -> Self {
        let batch = batch::size(budget, cores);
        let passes = budget.nominal_steps() * budget.speed_up(cores) * BATCH as f64 / images as f64;
        // Larger updates are fewer, and each is surer.
        let boldness = (batch as f64 / BATCH as f64).sqrt();
        Self {
            batch,
            backbone_rate: (1.2 * boldness / passes.sqrt()).min(0.4) as f32,
            augmentation: (passes / 30.0).powf(0.15).clamp(0.8, 1.6),
        }
    }

    /// The strength of augmentation at a point of the run, from 0 to 1.
    pub fn augmentation_at(&self, fraction: f64) -> f64 {
        self.augmentation * (CALMEST + (1.0 - CALMEST) * ((1.0 - fraction) / CALM_SHARE).min(1.0))
    }
}
