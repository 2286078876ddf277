//! A slight turn and shear of a photo within a view.

use image::imageops::interpolate_bilinear;
use image::{Rgb, RgbImage};

use crate::geometry::{Point, Rect, Size};

/// A box's object is taken to be between an ellipse (2) and a rectangle (1), which decides how its box grows.
const ROUNDNESS: f64 = 1.5;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tilt {
    /// The point that stays where it is.
    pub pivot: Point,
    /// How far a point moves right for each pixel below the pivot, and down for each to its right.
    pub slopes: [f64; 2],
}

impl Tilt {
    pub fn is_level(&self) -> bool {
        self.slopes == [0.0; 2]
    }

    pub fn point(&self, point: Point) -> Point {
        let ([across, down], pivot) = (self.slopes, self.pivot);
        Point::new(point.x + across * (point.y - pivot.y), point.y + down * (point.x - pivot.x))
    }

    /// The box of the object in `rect`, once it is tilted.
    pub fn rect(&self, rect: &Rect) -> Rect {
        if self.is_level() {
            return *rect;
        }
        let ([across, down], Size { width, height }) = (self.slopes, rect.size());
        let side = |own: f64, other: f64| (own.powf(ROUNDNESS) + other.abs().powf(ROUNDNESS)).powf(ROUNDNESS.recip());
        let size = Size::new(side(width, across * height), side(height, down * width));
        Rect::from_center_size(self.point(rect.center()), size)
    }

    /// All that comes to lie in `frame`.
    pub fn source_of(&self, frame: &Rect) -> Rect {
        Rect::enclosing(frame.turned_corners(0.0).map(|corner| self.source(corner))).unwrap_or(*frame)
    }

    /// What `frame` shows of `pixels`, which have their top left corner at `corner` before the tilt.
    pub fn pixels(&self, pixels: &RgbImage, corner: Point, frame: &Rect, padding: Rgb<u8>) -> RgbImage {
        RgbImage::from_fn(frame.width() as u32, frame.height() as u32, |x, y| {
            let from = self.source(Point::new(frame.x1 + f64::from(x) + 0.5, frame.y1 + f64::from(y) + 0.5));
            let (x, y) = (from.x - corner.x - 0.5, from.y - corner.y - 0.5);
            interpolate_bilinear(pixels, x as f32, y as f32).unwrap_or(padding)
        })
    }

    fn source(&self, point: Point) -> Point {
        let ([across, down], x, y) = (self.slopes, point.x - self.pivot.x, point.y - self.pivot.y);
        let area = 1.0 - across * down;
        Point::new(self.pivot.x + (x - across * y) / area, self.pivot.y + (y - down * x) / area)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_box_follows_the_pixels_of_its_object() {
        let (object, frame) = (Rect::new(100.0, 40.0, 160.0, 80.0), Rect::new(20.0, 10.0, 220.0, 150.0));
        let photo = RgbImage::from_fn(240, 160, |x, y| {
            let offsets = [(f64::from(x) + 0.5 - 130.0) / 30.0, (f64::from(y) + 0.5 - 60.0) / 20.0];
            Rgb([if offsets.iter().map(|offset| offset.abs().powi(3)).sum::<f64>() < 1.0 { 255 } else { 0 }; 3])
        });
        for slopes in [[0.3, -0.3], [-0.35, 0.1], [0.2, 0.25]] {
            let tilt = Tilt { pivot: Point::new(90.0, 100.0), slopes };
            let pixels = tilt.pixels(&photo, Point::default(), &frame, Rgb([0; 3]));
            let lit = pixels.enumerate_pixels().filter(|(.., pixel)| pixel[0] > 127);
            let seen = lit.map(|(x, y, _)| Rect::from_xywh(frame.x1 + f64::from(x), frame.y1 + f64::from(y), 1.0, 1.0));
            assert!(seen.reduce(|all, one| all.hull(&one)).unwrap().iou(&tilt.rect(&object)) > 0.95, "{slopes:?}");
        }
    }
}
