//! The forms that label files give to polygons and oriented boxes.

use rustc_hash::FxHashMap;

use crate::dataset::{Geometry, Object, Shape};
use crate::geometry::{Point, Rect, Size, polygon};

/// The field by which lookonce tells an oriented box from any other polygon of four corners.
pub const ORIENTED: &str = "oriented";

/// How far a corner may be from that of a true rectangle, in pixels.
const SQUARENESS: f64 = 0.01;
/// A longer polygon is left in one piece, as the search for seams can take the square of its length.
const LONGEST_SPLIT: usize = 20_000;

/// An object whose box is the extent of its shape, if that has one.
pub fn outlined(geometry: Geometry) -> Object {
    Object { rect: geometry.extent(), shape: Shape::new(geometry), ..Object::default() }
}

/// The corners of an oriented box, or of a single polygon that has four.
pub fn four_corners(geometry: &Geometry) -> Option<[Point; 4]> {
    if let [only] = geometry.polygons()[..] { only.try_into().ok() } else { None }
}

/// An oriented box, if the geometry has four corners. Otherwise it stays as it is.
pub fn oriented(geometry: Geometry) -> Geometry {
    four_corners(&geometry).map_or(geometry, Geometry::OrientedBox)
}

/// An upright box and the degrees that turn it clockwise onto an oriented box. Corners drawn by hand have none.
pub fn box_and_turn(geometry: &Geometry) -> Option<(Rect, f64)> {
    let Geometry::OrientedBox(mut corners) = *geometry else { return None };
    if polygon::signed_area(&corners) < 0.0 {
        corners = [corners[1], corners[0], corners[3], corners[2]];
    }
    let [a, b, c, _] = corners;
    let center = Point::new((a.x + c.x) / 2.0, (a.y + c.y) / 2.0);
    let rect = Rect::from_center_size(center, Size::new(a.distance(b), b.distance(c)));
    // The longer side gives the angle more exactly.
    let angle = if rect.width() >= rect.height() { direction(&corners) } else { (b.x - c.x).atan2(c.y - b.y) };
    let degrees = (angle.to_degrees() * 1e6).round().rem_euclid(360e6) / 1e6;
    let is_same = |(turned, corner): (Point, Point)| turned.distance(corner) <= SQUARENESS;
    rect.turned_corners(degrees).into_iter().zip(corners).all(is_same).then_some((rect, degrees))
}

/// The angle of the first side, clockwise from the x axis, from 0 to 2π.
pub fn direction([a, b, ..]: &[Point; 4]) -> f64 {
    (b.y - a.y).atan2(b.x - a.x).rem_euclid(std::f64::consts::TAU)
}

/// The upright box around an ellipse that is turned about its centre.
pub fn ellipse_extent(center: Point, [radius_x, radius_y]: [f64; 2], radians: f64) -> Rect {
    let (sin, cos) = radians.sin_cos();
    let size = Size::new(2.0 * (radius_x * cos).hypot(radius_y * sin), 2.0 * (radius_x * sin).hypot(radius_y * cos));
    Rect::from_center_size(center, size)
}

/// One polygon for all the pieces, which short seams of no width tie to the first.
pub fn joined(geometry: &Geometry) -> Vec<Point> {
    let mut pieces = geometry.to_polygons();
    let Some((first, others)) = pieces.split_first_mut() else { return Vec::new() };
    let middle = Rect::enclosing(first.iter().copied()).unwrap_or_default().center();
    for other in others.iter_mut() {
        if polygon::signed_area(other) * polygon::signed_area(first) < 0.0 {
            other.reverse();
        }
        let nearest = (0..other.len()).min_by(|&a, &b| middle.distance(other[a]).total_cmp(&middle.distance(other[b])));
        other.rotate_left(nearest.unwrap_or(0));
    }
    polygon::join(first, others)
}

/// The pieces that [`joined`] or Ultralytics has tied together. Holes stay tied to their pieces.
pub fn split(points: Vec<Point>) -> Geometry {
    if !(8..=LONGEST_SPLIT).contains(&points.len()) {
        return Geometry::of_polygons([points]);
    }
    let (mut first, mut others) = (Vec::<Point>::with_capacity(points.len()), Vec::new());
    let mut places = FxHashMap::with_capacity_and_hasher(points.len(), Default::default());
    let mut rest = &points[..];
    while let [point, after @ ..] = rest {
        rest = after;
        let place: &mut usize = places.entry((point.x.to_bits(), point.y.to_bits())).or_insert(first.len());
        if first.get(*place) != Some(point) {
            *place = first.len();
        }
        // A piece ends where it began, and the next vertex is the one that its seam came from.
        let is_tied =
            *place > 0 && first.len() >= *place + 3 && first[*place - 1] == *rest.first().unwrap_or(&points[0]);
        if is_tied && !polygon::contains(&[&first[..*place], rest].concat(), *point) {
            others.push(first.split_off(*place));
            rest = rest.get(1..).unwrap_or_default();
        } else {
            first.push(*point);
        }
    }
    if !others.is_empty() && first.len() > 3 && first.first() == first.last() {
        first.pop();
    }
    Geometry::of_polygons([first].into_iter().chain(others))
}
