use std::sync::Arc;

use super::{ClassIndex, Geometry, Landmark};
use crate::geometry::Rect;

/// One scored box from a model, in pixels of the upright image. Before NMS it is called a candidate.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Detection {
    /// Among the classes of the model or file that gave it.
    pub class: ClassIndex,
    /// The confidence, usually from 0 to 1.
    pub score: f64,
    /// It may reach past the image.
    pub rect: Rect,
    /// What it looks like within the box, if that is known.
    pub geometry: Option<Arc<Geometry>>,
    /// Shared by the candidates that one box yields for different classes.
    pub landmarks: Option<Arc<[Landmark]>>,
    /// Unknown for detections read from a file.
    pub origin: Option<Origin>,
}

/// The place in the network's output that a candidate came from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Origin {
    /// A position among the model's grids.
    pub grid: u8,
    /// A position among that grid's anchors.
    pub anchor: u8,
    /// Of the cell, from 0 at the left.
    pub column: u16,
    /// Of the cell, from 0 at the top.
    pub row: u16,
}

impl Origin {
    /// From positions that fit: no model has 256 grids or anchors, or 65,536 cells along a side.
    pub fn new(grid: usize, anchor: usize, column: usize, row: usize) -> Self {
        Self { grid: grid as u8, anchor: anchor as u8, column: column as u16, row: row as u16 }
    }
}
