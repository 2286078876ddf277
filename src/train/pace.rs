//! How hard to hold a run back from learning its photos by heart, from how often it will see each.

use super::Budget;
use super::augment::Variety;
use super::batch::{self, BATCH};

/// The last share of a run, over which the views come to look like plain photos.
const CALM_SHARE: f64 = 0.175;
const CALMEST: f64 = 0.3;
/// Tilted and mirrored photos are harder to learn, which pays only after many passes. They come in between so many.
const DISTORTING_PASSES: [f64; 2] = [35.0, 100.0];
/// Mirror images fade out over this part of the run, so that it ends on photos the right way round.
const MIRRORS_FADE: [f64; 2] = [0.8, 0.95];

pub struct Pace {
    /// The views in one update.
    pub batch: usize,
    /// A pretrained backbone's share of the learning rate. It falls so that many passes move it no further than few.
    pub backbone_rate: f32,
    augmentation: f64,
    distortion: f64,
}

impl Pace {
    pub fn new(budget: Budget, cores: usize, images: usize, is_pretrained: bool) -> Self {
        let batch = batch::size(budget, cores);
        let passes = budget.nominal_passes(images) * budget.speed_up(cores);
        // Larger updates are fewer, and each is surer.
        let boldness = (batch as f64 / BATCH as f64).sqrt();
        Self {
            batch,
            backbone_rate: (1.2 * boldness / passes.sqrt()).min(0.4) as f32,
            augmentation: (passes / 30.0).powf(0.15).clamp(0.8, 1.6),
            // From scratch, a network is still short of steps after that many.
            distortion: if is_pretrained { ramp(passes.ln(), DISTORTING_PASSES.map(f64::ln)) } else { 0.0 },
        }
    }

    /// How much the views vary at a point of the run, from 0 to 1.
    pub fn variety_at(&self, fraction: f64) -> Variety {
        Variety {
            strength: self.augmentation * (CALMEST + (1.0 - CALMEST) * ramp(1.0 - fraction, [0.0, CALM_SHARE])),
            tilts: self.distortion,
            mirrors: self.distortion * (1.0 - ramp(fraction, MIRRORS_FADE)),
        }
    }
}

/// 0 up to `from` and 1 from `to` on.
pub fn ramp(value: f64, [from, to]: [f64; 2]) -> f64 {
    ((value - from) / (to - from)).clamp(0.0, 1.0)
}
