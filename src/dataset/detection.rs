use std::sync::{Arc, OnceLock};

use super::{ClassIndex, Geometry, Landmark};
use crate::geometry::{Mask, PixelSize, Point, Rect};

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
    pub shape: Option<Arc<DetectedShape>>,
    /// Shared by the candidates that one box yields for different classes.
    pub landmarks: Option<Arc<[Landmark]>>,
    /// Unknown for detections read from a file.
    pub origin: Option<Origin>,
}

impl Detection {
    /// Its oriented box, polygons or mask.
    pub fn geometry(&self) -> Option<&Geometry> {
        Some(&self.shape.as_ref()?.geometry)
    }

    /// Its corners, if it is an oriented box.
    #[inline]
    pub fn corners(&self) -> Option<&[Point; 4]> {
        if let Geometry::OrientedBox(corners) = self.geometry()? { Some(corners) } else { None }
    }
}

/// A detection's [`Geometry`], and what scoring needs to know beside it.
#[derive(Debug)]
pub struct DetectedShape {
    /// In pixels of the upright image.
    pub geometry: Geometry,
    /// That of the image. A label's mask is cut to it before the two are compared.
    pub image_size: PixelSize,
    /// Whether the detection's box is more than the geometry's extent. COCO's size ranges then go by the box.
    pub has_own_box: bool,
    /// The pixels of a geometry that is not a mask, once they have been asked for.
    pixels: OnceLock<Mask>,
}

impl DetectedShape {
    /// See the fields.
    pub fn new(geometry: Geometry, image_size: PixelSize, has_own_box: bool) -> Arc<Self> {
        Arc::new(Self { geometry, image_size, has_own_box, pixels: OnceLock::new() })
    }

    /// The pixels that it covers.
    pub fn mask(&self) -> &Mask {
        match &self.geometry {
            Geometry::Mask(mask) => mask,
            other => self.pixels.get_or_init(|| other.to_mask(self.image_size)),
        }
    }
}

impl PartialEq for DetectedShape {
    fn eq(&self, other: &Self) -> bool {
        (&self.geometry, self.image_size, self.has_own_box) == (&other.geometry, other.image_size, other.has_own_box)
    }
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
