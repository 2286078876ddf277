use serde::{Deserialize, Serialize};

use super::{PixelSize, Point, Size};

/// An axis-aligned box, by its top left and bottom right corners.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Rect {
    pub x1: f64,
    pub y1: f64,
    pub x2: f64,
    pub y2: f64,
}

impl Rect {
    /// Above this [`nesting`](Self::nesting), one box counts as lying in the other.
    pub(crate) const NESTED: f64 = 0.8;

    /// The box between two opposite corners, given in any order.
    #[inline]
    pub fn new(x1: f64, y1: f64, x2: f64, y2: f64) -> Self {
        Self { x1: x1.min(x2), y1: y1.min(y2), x2: x1.max(x2), y2: y1.max(y2) }
    }

    #[inline]
    pub fn from_xywh(x: f64, y: f64, width: f64, height: f64) -> Self {
        Self::new(x, y, x + width, y + height)
    }

    pub fn from_center_size(center: Point, size: Size) -> Self {
        let (dx, dy) = (size.width / 2.0, size.height / 2.0);
        Self::new(center.x - dx, center.y - dy, center.x + dx, center.y + dy)
    }

    /// The smallest box around the points, if there are any.
    pub fn enclosing(points: impl IntoIterator<Item = Point>) -> Option<Self> {
        points.into_iter().map(|p| Self::new(p.x, p.y, p.x, p.y)).reduce(|a, b| a.hull(&b))
    }

    /// Left, top, right and bottom.
    #[inline]
    pub fn sides(&self) -> [f64; 4] {
        [self.x1, self.y1, self.x2, self.y2]
    }

    #[inline]
    pub fn width(&self) -> f64 {
        self.x2 - self.x1
    }

    #[inline]
    pub fn height(&self) -> f64 {
        self.y2 - self.y1
    }

    #[inline]
    pub fn size(&self) -> Size {
        Size::new(self.width(), self.height())
    }

    #[inline]
    pub fn area(&self) -> f64 {
        self.width() * self.height()
    }

    #[inline]
    pub fn longer_side(&self) -> f64 {
        self.width().max(self.height())
    }

    pub fn diagonal(&self) -> f64 {
        self.width().hypot(self.height())
    }

    #[inline]
    pub fn center(&self) -> Point {
        Point::new((self.x1 + self.x2) / 2.0, (self.y1 + self.y2) / 2.0)
    }

    /// The corners, clockwise from the top left, once the box is turned clockwise about its centre.
    pub fn turned_corners(&self, degrees: f64) -> [Point; 4] {
        let Self { x1, y1, x2, y2 } = *self;
        [(x1, y1), (x2, y1), (x2, y2), (x1, y2)].map(|(x, y)| Point::new(x, y).turned(self.center(), degrees))
    }

    pub fn contains(&self, point: Point) -> bool {
        (self.x1..=self.x2).contains(&point.x) && (self.y1..=self.y2).contains(&point.y)
    }

    /// The point within it that is nearest to `point`.
    pub fn nearest(&self, point: Point) -> Point {
        Point::new(point.x.max(self.x1).min(self.x2), point.y.max(self.y1).min(self.y2))
    }

    pub fn translated(&self, dx: f64, dy: f64) -> Self {
        Self { x1: self.x1 + dx, y1: self.y1 + dy, x2: self.x2 + dx, y2: self.y2 + dy }
    }

    /// The part inside `bounds`; a box wholly outside collapses onto the nearest edge.
    #[inline]
    pub fn clipped(&self, bounds: &Self) -> Self {
        let x = |x: f64| x.max(bounds.x1).min(bounds.x2);
        let y = |y: f64| y.max(bounds.y1).min(bounds.y2);
        Self { x1: x(self.x1), y1: y(self.y1), x2: x(self.x2), y2: y(self.y2) }
    }

    /// Whether it lies in an image of this size, or past its edges by at most the fraction `overhang`.
    pub(crate) fn is_within(&self, Size { width, height }: Size, overhang: f64) -> bool {
        let (before, after) = (-overhang, 1.0 + overhang);
        self.clipped(&Self::new(before * width, before * height, after * width, after * height)) == *self
    }

    /// The smallest box around both.
    pub fn hull(&self, other: &Self) -> Self {
        Self {
            x1: self.x1.min(other.x1),
            y1: self.y1.min(other.y1),
            x2: self.x2.max(other.x2),
            y2: self.y2.max(other.y2),
        }
    }

    #[inline]
    pub fn intersection_area(&self, other: &Self) -> f64 {
        let width = lesser(self.x2, other.x2) - greater(self.x1, other.x1);
        let height = lesser(self.y2, other.y2) - greater(self.y1, other.y1);
        greater(width, 0.0) * greater(height, 0.0)
    }

    /// Whether the two at most touch.
    #[inline]
    pub(crate) fn is_apart(&self, other: &Self) -> bool {
        // One branch, not four: which side a box lies on cannot be predicted.
        (other.x1 >= self.x2) | (other.x2 <= self.x1) | (other.y1 >= self.y2) | (other.y2 <= self.y1)
    }

    /// Intersection over union; 0 if neither box has an area.
    #[inline]
    pub fn iou(&self, other: &Self) -> f64 {
        over_union(self.intersection_area(other), self.area(), other.area())
    }

    /// With each edge at the nearest whole pixel.
    pub fn rounded(&self) -> Self {
        Self::new(self.x1.round(), self.y1.round(), self.x2.round(), self.y2.round())
    }

    /// The share of the smaller box that lies in the larger.
    pub fn nesting(&self, other: &Self) -> f64 {
        self.intersection_area(other) / self.area().min(other.area()).max(f64::MIN_POSITIVE)
    }
}

// One instruction each, where `f64::min` and `max` spend several on NaN.
#[inline]
pub(super) fn lesser(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}

#[inline]
fn greater(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

#[inline]
pub(super) fn over_union(intersection: f64, area: f64, other_area: f64) -> f64 {
    if intersection > 0.0 { intersection / (area + other_area - intersection) } else { 0.0 }
}

impl From<Size> for Rect {
    fn from(size: Size) -> Self {
        Self::new(0.0, 0.0, size.width, size.height)
    }
}

impl From<PixelSize> for Rect {
    fn from(size: PixelSize) -> Self {
        Size::from(size).into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn iou_of_overlapping_touching_and_empty_boxes() {
        let square = Rect::new(0.0, 0.0, 2.0, 2.0);
        assert_eq!(square.iou(&Rect::new(3.0, 3.0, 1.0, 1.0)), 1.0 / 7.0);
        assert_eq!(square.iou(&square.translated(2.0, 0.0)), 0.0);
        assert_eq!(square.iou(&square.translated(5.0, 5.0)), 0.0);
        assert_eq!(Rect::default().iou(&Rect::default()), 0.0);
    }
}
