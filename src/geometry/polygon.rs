//! Polygons, each a list of vertices whose last is joined to its first.
//!
//! A point is inside if a ray from it crosses the edges an odd number of times. So one polygon can have holes, or be in
//! pieces, if they are [`join`]ed by seams of no width.

use contour::ContourBuilder;
use geo::{Area, BooleanOps, LineString, MinimumRotatedRect, MultiPolygon, Polygon, Simplify};

use super::{PixelSize, Point, Rect};

/// Each edge's start and end.
pub fn edges(polygon: &[Point]) -> impl Iterator<Item = (Point, Point)> {
    polygon.iter().copied().zip(polygon.iter().copied().cycle().skip(1))
}

/// Positive if the vertices go clockwise on the screen.
pub fn signed_area(polygon: &[Point]) -> f64 {
    to_geo(polygon).signed_area()
}

/// The area that any of the polygons covers.
pub fn area(polygons: &[&[Point]]) -> f64 {
    let extents: Vec<_> = polygons.iter().filter_map(|polygon| Rect::enclosing(polygon.iter().copied())).collect();
    let meets_earlier = |at: usize| extents[..at].iter().any(|earlier| earlier.intersection_area(&extents[at]) > 0.0);
    if (1..extents.len()).any(meets_earlier) || polygons.iter().any(|polygon| crosses_itself(polygon)) {
        let add = |all: MultiPolygon, polygon: &&[Point]| all.union(&to_geo(polygon));
        return polygons.iter().fold(MultiPolygon::empty(), add).unsigned_area();
    }
    polygons.iter().map(|polygon| signed_area(polygon).abs()).sum()
}

/// Only a polygon that is short enough to have been drawn by hand is examined. Traced ones do not cross themselves.
fn crosses_itself(polygon: &[Point]) -> bool {
    const MOST_EXAMINED: usize = 300;
    let side = |(a, b): (Point, Point), of: Point| (b.x - a.x) * (of.y - a.y) - (b.y - a.y) * (of.x - a.x);
    let parts = |line: (Point, Point), (a, b): (Point, Point)| side(line, a) * side(line, b) < 0.0;
    let crosses_earlier =
        |(at, edge)| edges(polygon).take(at).any(|earlier| parts(edge, earlier) && parts(earlier, edge));
    polygon.len() <= MOST_EXAMINED && edges(polygon).enumerate().any(crosses_earlier)
}

/// The area that lies in both.
pub fn shared_area(a: &[Point], b: &[Point]) -> f64 {
    to_geo(a).intersection(&to_geo(b)).unsigned_area()
}

/// Intersection over union; 0 if neither has an area.
pub fn iou(a: &[Point], b: &[Point]) -> f64 {
    super::rect::over_union(shared_area(a, b), signed_area(a).abs(), signed_area(b).abs())
}

pub fn contains(polygon: &[Point], point: Point) -> bool {
    let is_crossed = |(a, b): &(Point, Point)| {
        (a.y > point.y) != (b.y > point.y) && point.x < a.x + (point.y - a.y) / (b.y - a.y) * (b.x - a.x)
    };
    edges(polygon).filter(is_crossed).count() % 2 == 1
}

/// The pieces that lie within `bounds`.
pub fn clip(polygon: &[Point], bounds: &Rect) -> Vec<Vec<Point>> {
    if polygon.iter().all(|point| bounds.contains(*point)) {
        return vec![polygon.to_vec()];
    }
    let mut pieces = from_geo(&to_geo(polygon).intersection(&to_geo(&bounds.turned_corners(0.0))));
    // Clipping rounds to a fine grid, which may leave a vertex a hair outside.
    for point in pieces.iter_mut().flatten() {
        *point = bounds.nearest(*point);
    }
    pieces
}

/// Fewer of the vertices, such that none of the others is further than `tolerance` from the edges. At least three stay.
pub fn simplify(polygon: &[Point], tolerance: f64) -> Vec<Point> {
    vertices(to_geo(polygon).simplify(tolerance).exterior())
}

/// As [`simplify`], for a line that is not closed. Its ends stay.
pub fn simplify_line(line: &[Point], tolerance: f64) -> Vec<Point> {
    let line = LineString::from_iter(line.iter().map(|point| (point.x, point.y)));
    line.simplify(tolerance).coords().map(|point| Point::new(point.x, point.y)).collect()
}

/// The corners of the turned box of least area around the points, clockwise from the one nearest the top left.
pub fn smallest_box(points: &[Point]) -> Option<[Point; 4]> {
    let mut corners: [Point; 4] = vertices(to_geo(points).minimum_rotated_rect()?.exterior()).try_into().ok()?;
    if signed_area(&corners) < 0.0 {
        corners.reverse();
    }
    let first = (0..4).min_by(|&a, &b| (corners[a].x + corners[a].y).total_cmp(&(corners[b].x + corners[b].y)))?;
    corners.rotate_left(first);
    Some(corners)
}

/// The upright box, and the centre and degrees that turn it onto the corners.
pub fn unturned(corners: &[Point; 4]) -> (Rect, Point, f64) {
    let (centre, degrees) = (corners[0].towards(corners[2], 0.5), corners[0].bearing(corners[1]));
    (Rect::enclosing(corners.map(|corner| corner.turned(centre, -degrees))).unwrap_or_default(), centre, degrees)
}

/// One polygon of `first` and `others`, each tied by a seam from its first vertex to the nearest one of `first`.
///
/// For the area to be right, a hole must wind against `first`, and a separate piece with it.
pub fn join(first: &[Point], others: &[Vec<Point>]) -> Vec<Point> {
    let mut tied: Vec<Vec<&[Point]>> = vec![Vec::new(); first.len()];
    for other in others.iter().filter(|other| !other.is_empty()) {
        let distance = |at: &usize| (first[*at].x - other[0].x).powi(2) + (first[*at].y - other[0].y).powi(2);
        if let Some(nearest) = (0..first.len()).min_by(|a, b| distance(a).total_cmp(&distance(b))) {
            tied[nearest].push(other);
        }
    }
    let mut joined = Vec::new();
    for (&vertex, others) in first.iter().zip(tied) {
        joined.push(vertex);
        for other in others {
            joined.extend_from_slice(other);
            joined.extend([other[0], vertex]);
        }
    }
    joined
}

/// A polygon around each region where `values`, given row by row at the middles of pixels, reach `threshold`.
///
/// Holes are [`join`]ed to their regions.
pub fn trace(values: &[f64], size: PixelSize, threshold: f64) -> Vec<Vec<Point>> {
    let traced = tracer(size).and_then(|tracer| tracer.contours(values, &[threshold]).ok());
    traced.iter().flatten().flat_map(|contour| from_geo(contour.geometry())).collect()
}

/// As [`trace`], but a hole is a ring of its own. Holes wind anticlockwise on the screen, and regions clockwise.
pub fn trace_rings(values: &[f64], size: PixelSize, threshold: f64) -> Vec<Vec<Point>> {
    let traced = tracer(size).and_then(|tracer| tracer.lines(values, &[threshold]).ok());
    let clockwise = |ring: &LineString| vertices(ring).into_iter().rev().collect();
    traced.iter().flatten().flat_map(|line| line.geometry()).map(clockwise).collect()
}

fn tracer(size: PixelSize) -> Option<ContourBuilder> {
    (size.width > 0 && size.height > 0).then(|| ContourBuilder::new(size.width as usize, size.height as usize, true))
}

fn to_geo(polygon: &[Point]) -> Polygon {
    Polygon::new(polygon.iter().map(|point| (point.x, point.y)).collect(), Vec::new())
}

fn from_geo(polygons: &MultiPolygon) -> Vec<Vec<Point>> {
    let joined = |polygon: &Polygon| {
        join(&vertices(polygon.exterior()), &Vec::from_iter(polygon.interiors().iter().map(vertices)))
    };
    polygons.iter().map(joined).collect()
}

/// Without the last, which repeats the first.
fn vertices(ring: &LineString) -> Vec<Point> {
    ring.lines().map(|line| Point::new(line.start.x, line.start.y)).collect()
}
