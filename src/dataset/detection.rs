use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{ClassIndex, Landmark};
use crate::geometry::Rect;

/// One scored box from a model, in pixels of the upright image. Before NMS it is called a candidate.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Detection {
    pub class: ClassIndex,
    pub score: f64,
    pub rect: Rect,
    /// Shared by the candidates that one box yields for different classes.
    pub landmarks: Option<Arc<[Landmark]>>,
    /// Unknown for detections read from a file.
    pub origin: Option<Origin>,
}

/// The place in the network's output that a candidate came from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Origin {
    pub grid: u8,
    pub anchor: u8,
    pub column: u16,
    pub row: u16,
}
