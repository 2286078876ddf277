//! Oriented boxes, polygons and masks, and turning one into another.

use crate::geometry::{Mask, PixelSize, Point, Rect, Transform, polygon};

/// A shape that is more than an upright box, in pixels of the upright image.
#[derive(Clone, Debug, PartialEq)]
pub enum Geometry {
    /// The corners of a turned box, in order.
    OrientedBox([Point; 4]),
    /// The pieces of one object, each of three points or more.
    Polygons(Vec<Vec<Point>>),
    /// The pixels that it covers.
    Mask(Mask),
    /// A line, a circle or an ellipse, which only its own format can hold.
    Other,
}

impl Geometry {
    /// Polygons of fewer than three points are left out.
    pub fn of_polygons(polygons: impl IntoIterator<Item = Vec<Point>>) -> Self {
        let polygons: Vec<_> = polygons.into_iter().filter(|polygon| polygon.len() >= 3).collect();
        if polygons.is_empty() { Self::Other } else { Self::Polygons(polygons) }
    }

    /// What it is called in the window and in messages.
    pub fn noun(&self) -> &'static str {
        match self {
            Self::OrientedBox(_) => "oriented box",
            Self::Polygons(_) => "polygon",
            Self::Mask(_) => "mask",
            Self::Other => "shape",
        }
    }

    /// The polygons, of which an oriented box is one. A mask has none.
    pub fn polygons(&self) -> Vec<&[Point]> {
        match self {
            Self::OrientedBox(corners) => vec![corners],
            Self::Polygons(polygons) => polygons.iter().map(Vec::as_slice).collect(),
            Self::Mask(_) | Self::Other => Vec::new(),
        }
    }

    /// The box around it, unless it is empty or of another kind.
    pub fn extent(&self) -> Option<Rect> {
        match self {
            Self::Mask(mask) => mask.extent(),
            _ => Rect::enclosing(self.polygons().into_iter().flatten().copied()),
        }
    }

    /// In square pixels. Where pieces overlap, they count once.
    pub fn area(&self) -> f64 {
        if let Self::Mask(mask) = self { mask.area() } else { polygon::area(&self.polygons()) }
    }

    /// Whether the point lies in it.
    pub fn contains(&self, point: Point) -> bool {
        match self {
            Self::Mask(mask) => mask.contains(point),
            _ => self.polygons().into_iter().any(|polygon| polygon::contains(polygon, point)),
        }
    }

    /// Moved and stretched. A mask stays in whole pixels.
    pub fn transformed(&self, new_from_old: &Transform) -> Self {
        let moved = |polygon: &Vec<Point>| polygon.iter().map(|point| new_from_old.point(*point)).collect();
        match self {
            Self::OrientedBox(corners) => Self::OrientedBox(corners.map(|corner| new_from_old.point(corner))),
            Self::Polygons(polygons) => Self::Polygons(polygons.iter().map(moved).collect()),
            Self::Mask(mask) => Self::Mask(mask.transformed(new_from_old)),
            Self::Other => Self::Other,
        }
    }

    /// The part within `bounds`, if there is one. An oriented box is not cut, as it would be one no more.
    pub fn clipped(&self, bounds: &Rect) -> Option<Self> {
        let clipped = match self {
            Self::Polygons(polygons) => Self::of_polygons(polygons.iter().flat_map(|one| polygon::clip(one, bounds))),
            Self::Mask(mask) => Self::Mask(mask.clipped(bounds)),
            Self::OrientedBox(_) | Self::Other => self.clone(),
        };
        (clipped.extent()?.intersection_area(bounds) > 0.0).then_some(clipped)
    }

    /// Its polygons, or those around a mask's pixels.
    pub fn to_polygons(&self) -> Vec<Vec<Point>> {
        if let Self::Mask(mask) = self { mask.polygons() } else { self.polygons().into_iter().map(Vec::from).collect() }
    }

    /// The pixels that it covers in an image of this size.
    pub fn to_mask(&self, size: PixelSize) -> Mask {
        if let Self::Mask(mask) = self {
            mask.clipped(&size.into())
        } else {
            Mask::from_polygons(&self.polygons(), size)
        }
    }

    /// Its corners, or those of the smallest turned box around it.
    pub fn to_oriented_box(&self) -> Option<[Point; 4]> {
        match self {
            Self::OrientedBox(corners) => Some(*corners),
            Self::Mask(mask) => polygon::smallest_box(&mask.corners()),
            _ => polygon::smallest_box(&self.polygons().concat()),
        }
    }
}
