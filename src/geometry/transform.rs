use super::{Point, Rect, Size};

/// A scale along each axis followed by a shift. Name values `target_from_source`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transform {
    pub scale_x: f64,
    pub scale_y: f64,
    pub offset: Point,
}

impl Transform {
    pub const IDENTITY: Self = Self { scale_x: 1.0, scale_y: 1.0, offset: Point::new(0.0, 0.0) };

    /// The transform that lays `source` exactly over `target`.
    pub fn between(source: &Rect, target: &Rect) -> Self {
        let (scale_x, scale_y) = (target.width() / source.width(), target.height() / source.height());
        let offset = Point::new(target.x1 - source.x1 * scale_x, target.y1 - source.y1 * scale_y);
        Self { scale_x, scale_y, offset }
    }

    pub fn shift(dx: f64, dy: f64) -> Self {
        Self { offset: Point::new(dx, dy), ..Self::IDENTITY }
    }

    pub fn inverse(&self) -> Self {
        let offset = Point::new(-self.offset.x / self.scale_x, -self.offset.y / self.scale_y);
        Self { scale_x: 1.0 / self.scale_x, scale_y: 1.0 / self.scale_y, offset }
    }

    pub fn point(&self, point: Point) -> Point {
        Point::new(point.x * self.scale_x + self.offset.x, point.y * self.scale_y + self.offset.y)
    }

    pub fn size(&self, size: Size) -> Size {
        Size::new(size.width * self.scale_x.abs(), size.height * self.scale_y.abs())
    }

    pub fn rect(&self, rect: &Rect) -> Rect {
        let (a, b) = (self.point(Point::new(rect.x1, rect.y1)), self.point(Point::new(rect.x2, rect.y2)));
        Rect::new(a.x, a.y, b.x, b.y)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn maps_source_onto_target_and_back() {
        let (source, target) = (Rect::new(2.0, 4.0, 6.0, 12.0), Rect::new(10.0, 0.0, 18.0, 2.0));
        let target_from_source = Transform::between(&source, &target);
        assert_eq!(target_from_source.rect(&source), target);
        assert_eq!(target_from_source.inverse().rect(&target), source);
    }
}
