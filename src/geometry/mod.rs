//! Points, boxes, polygons, masks, overlap, and the transforms between image, network and grid space.
//!
//! Coordinates are continuous: the image's top left corner is (0, 0) and its bottom right (width, height).

pub mod polygon;

mod mask;
mod raster;
mod rect;
mod rect_index;
mod transform;

pub use mask::Mask;
pub use rect::Rect;
pub(crate) use rect_index::RectIndex;
pub use transform::Transform;

use serde::{Deserialize, Serialize};

/// A position, x to the right and y down.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

impl Point {
    pub const fn new(x: f64, y: f64) -> Self {
        Self { x, y }
    }

    pub fn distance(self, other: Self) -> f64 {
        (self.x - other.x).hypot(self.y - other.y)
    }

    /// The point that is this fraction of the way to `other`.
    pub fn towards(self, other: Self, fraction: f64) -> Self {
        Self::new(self.x + (other.x - self.x) * fraction, self.y + (other.y - self.y) * fraction)
    }

    /// To a tenth of a pixel, which keeps label files readable.
    pub(crate) fn to_tenths(self) -> Self {
        Self::new((self.x * 10.0).round() / 10.0, (self.y * 10.0).round() / 10.0)
    }

    /// Turned clockwise on the screen about `centre`.
    pub fn turned(self, centre: Self, degrees: f64) -> Self {
        let ((sin, cos), dx, dy) = (degrees.to_radians().sin_cos(), self.x - centre.x, self.y - centre.y);
        if degrees == 0.0 { self } else { Self::new(centre.x + dx * cos - dy * sin, centre.y + dx * sin + dy * cos) }
    }

    /// The direction in which `other` lies, in degrees clockwise from the right.
    pub fn bearing(self, other: Self) -> f64 {
        (other.y - self.y).atan2(other.x - self.x).to_degrees()
    }

    /// The nearest point on the straight line between two others.
    pub fn nearest_between(self, start: Self, end: Self) -> Self {
        let along = (self.x - start.x) * (end.x - start.x) + (self.y - start.y) * (end.y - start.y);
        start.towards(end, (along / start.distance(end).powi(2).max(f64::MIN_POSITIVE)).clamp(0.0, 1.0))
    }
}

/// A width and height without a position, such as an anchor's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Size {
    pub width: f64,
    pub height: f64,
}

impl Size {
    pub const fn new(width: f64, height: f64) -> Self {
        Self { width, height }
    }

    pub fn area(self) -> f64 {
        self.width * self.height
    }

    /// The IoU of the two shapes when they share a midpoint.
    #[inline]
    pub fn iou(self, other: Self) -> f64 {
        let intersection = rect::lesser(self.width, other.width) * rect::lesser(self.height, other.height);
        rect::over_union(intersection, self.area(), other.area())
    }
}

/// The size of an image in whole pixels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct PixelSize {
    pub width: u32,
    pub height: u32,
}

impl PixelSize {
    pub const fn new(width: u32, height: u32) -> Self {
        Self { width, height }
    }
}

impl From<(u32, u32)> for PixelSize {
    fn from((width, height): (u32, u32)) -> Self {
        Self { width, height }
    }
}

impl From<PixelSize> for Size {
    fn from(size: PixelSize) -> Self {
        Self::new(size.width.into(), size.height.into())
    }
}
