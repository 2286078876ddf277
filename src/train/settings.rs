use std::sync::Arc;

use super::Backbone;
use super::batch::BATCH;
use crate::detect::model::Detector;
use crate::detect::tiling::Tiles;
use crate::geometry::Size;

/// How to train. What is left empty is chosen from the labels and the budget.
#[derive(Clone, Default)]
pub struct Settings {
    pub budget: Budget,
    pub backbone: Backbone,
    /// The side of the square input, a multiple of 32.
    pub input_size: Option<u32>,
    /// Whether photos are learned, and later run, in tiles.
    pub tiles: Tiles,
    /// The share of its side that a tile has in common with the next.
    pub tile_overlap: Option<f64>,
    /// The cells along one side of each grid.
    pub grids: Vec<u32>,
    /// In pixels of the input. They are shared out among the grids by area, the smallest to the finest.
    pub anchors: Vec<Size>,
    pub assignment: Assignment,
    /// Whether a mirror image is of the same class. Off by default, since text and logos are not.
    pub mirror: bool,
    pub seed: u64,
    /// An earlier result, whose weights are taken over wherever the new network has the same layers.
    pub start_from: Option<Arc<Detector>>,
}

/// When training ends.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Budget {
    /// By the clock, from the call to its return, a download aside.
    Seconds(f64),
    /// After so many updates. With the same seed, labels and machine, the result is the same.
    Steps(u32),
}

impl Default for Budget {
    fn default() -> Self {
        Self::Seconds(60.0)
    }
}

impl Budget {
    /// About what two cores manage. The model's shape follows from it, and so is the same on any machine.
    const STEPS_PER_SECOND: f64 = 25.0;

    pub(super) fn nominal_steps(self) -> f64 {
        match self {
            Self::Seconds(seconds) => (seconds * Self::STEPS_PER_SECOND).max(1.0),
            Self::Steps(steps) => steps.max(1).into(),
        }
    }

    /// How often each of so many images is seen in the nominal steps.
    pub(super) fn nominal_passes(self, images: usize) -> f64 {
        self.nominal_steps() * BATCH as f64 / images as f64
    }

    /// How many times the nominal work so many cores get through.
    pub(super) fn speed_up(self, cores: usize) -> f64 {
        match self {
            Self::Seconds(_) => (cores as f64 / 2.0).max(1.0),
            Self::Steps(_) => 1.0,
        }
    }

    pub(super) fn nominal_seconds(self) -> f64 {
        self.nominal_steps() / Self::STEPS_PER_SECOND
    }
}

/// Which cells and anchors learn an object.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum, serde::Serialize, serde::Deserialize)]
pub enum Assignment {
    /// Its own cell and the two nearest, with every anchor of about its size
    #[default]
    Generous,
    /// Only the cell that holds its midpoint and the anchor most like it
    Textbook,
}
