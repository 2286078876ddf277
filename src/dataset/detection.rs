use std::fmt;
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
        Some(self.shape.as_ref()?.geometry())
    }

    /// Its corners, if it is an oriented box.
    #[inline]
    pub fn corners(&self) -> Option<&[Point; 4]> {
        if let Geometry::OrientedBox(corners) = self.shape.as_ref()?.geometry.get()? { Some(corners) } else { None }
    }
}

/// A detection's [`Geometry`]. A model's mask is worked out when it is first asked for, which for most is never.
pub struct DetectedShape {
    /// That of the image. A label's mask is cut to it before the two are compared.
    pub image_size: PixelSize,
    /// Whether the detection has a box of its own. COCO's size ranges then go by that, and otherwise by the mask.
    pub has_own_box: bool,
    geometry: OnceLock<Geometry>,
    make_mask: Option<Box<dyn Fn() -> Mask + Send + Sync>>,
    /// The pixels of a geometry that is not a mask.
    pixels: OnceLock<Mask>,
}

impl DetectedShape {
    /// For a detection whose box is only the extent of the geometry.
    pub fn new(geometry: Geometry, image_size: PixelSize) -> Self {
        Self { image_size, has_own_box: false, geometry: geometry.into(), make_mask: None, pixels: OnceLock::new() }
    }

    /// For a detection that has a box of its own, and the mask that `make_mask` will give.
    pub fn deferred(make_mask: impl Fn() -> Mask + Send + Sync + 'static, image_size: PixelSize) -> Self {
        let make_mask = Some(Box::new(make_mask) as _);
        Self { image_size, has_own_box: true, geometry: OnceLock::new(), make_mask, pixels: OnceLock::new() }
    }

    /// In pixels of the upright image.
    pub fn geometry(&self) -> &Geometry {
        self.geometry.get_or_init(|| Geometry::Mask(self.make_mask.as_ref().map(|make| make()).unwrap_or_default()))
    }

    /// The pixels that it covers.
    pub fn mask(&self) -> &Mask {
        match self.geometry() {
            Geometry::Mask(mask) => mask,
            other => self.pixels.get_or_init(|| other.to_mask(self.image_size)),
        }
    }
}

impl PartialEq for DetectedShape {
    fn eq(&self, other: &Self) -> bool {
        self.geometry() == other.geometry()
    }
}

impl fmt::Debug for DetectedShape {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.geometry().fmt(formatter)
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
