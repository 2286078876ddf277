//! Changing the vertices of an object's polygons, turning it, and giving it another kind of shape.
//!
//! An object's box and area follow each change. One that does not fit the object's shape does nothing.

use super::objects::{set_geometry, set_rect};
use crate::dataset::{Geometry, Object};
use crate::geometry::{Point, Rect, Transform, polygon};

/// How far, in pixels, the polygon made of a mask may stray from the mask's edge.
const MASK_TOLERANCE: f64 = 0.75;

/// A vertex of an object's polygons.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Vertex {
    /// Which of the polygons.
    pub piece: usize,
    /// Its position in that one.
    pub index: usize,
}

/// Puts a vertex somewhere else.
pub fn move_vertex(object: &mut Object, vertex: Vertex, to: Point) {
    edit_piece(object, vertex, |piece| piece[vertex.index] = to);
}

/// Adds a vertex on the edge that starts at `after`.
pub fn add_vertex(object: &mut Object, after: Vertex, at: Point) {
    edit_piece(object, after, |piece| piece.insert(after.index + 1, at));
}

/// Removes a vertex. A triangle goes as a whole, unless it is the object's only piece.
pub fn remove_vertex(object: &mut Object, vertex: Vertex) {
    edit_piece(object, vertex, |piece| {
        piece.remove(vertex.index);
    });
}

/// Removes the polygon that has this vertex, unless it is the object's only one.
pub fn remove_piece(object: &mut Object, vertex: Vertex) {
    edit_piece(object, vertex, Vec::clear);
}

fn edit_piece(object: &mut Object, vertex: Vertex, change: impl FnOnce(&mut Vec<Point>)) {
    if let Some(Geometry::Polygons(mut pieces)) = object.geometry()
        && let Some(piece) = pieces.get_mut(vertex.piece).filter(|piece| vertex.index < piece.len())
    {
        change(piece);
        set_geometry(object, Geometry::of_polygons(pieces));
    }
}

/// Whether it has a shape that another piece can be added to.
pub fn has_pieces(object: &Object) -> bool {
    object.geometry().is_some_and(|geometry| geometry != Geometry::Other)
}

/// Adds a polygon to what the object covers. A mask stays a mask.
pub fn add_piece(object: &mut Object, piece: Vec<Point>) {
    let geometry = match object.geometry() {
        None | Some(Geometry::Other) => return,
        Some(Geometry::Mask(mask)) => Geometry::Mask(mask.with_polygon(&piece)),
        Some(old) => Geometry::of_polygons(old.to_polygons().into_iter().chain([piece])),
    };
    set_geometry(object, geometry);
}

/// Makes it an oriented box: the smallest around its shape, or else its box as it stands.
pub fn make_oriented_box(object: &mut Object) {
    if let Some(corners) = corners(object) {
        set_geometry(object, Geometry::OrientedBox(corners));
    }
}

/// Makes it polygons whose vertices can be edited.
pub fn make_polygons(object: &mut Object) {
    let pieces = match object.geometry() {
        Some(Geometry::Mask(mask)) => {
            mask.polygons().iter().map(|one| polygon::simplify(one, MASK_TOLERANCE)).collect()
        }
        Some(geometry) => geometry.to_polygons(),
        None => Vec::from_iter(corners(object).map(Vec::from)),
    };
    set_geometry(object, Geometry::of_polygons(pieces));
}

/// Turns its oriented box or polygons clockwise about their middle.
pub fn turn(object: &mut Object, degrees: f64) {
    let Some(mut geometry) = object.geometry() else { return };
    let points = match &mut geometry {
        Geometry::OrientedBox(corners) => corners.iter_mut().collect(),
        Geometry::Polygons(pieces) => Vec::from_iter(pieces.iter_mut().flatten()),
        Geometry::Mask(_) | Geometry::Other => return,
    };
    // Unlike the middle of the box, the mean of the vertices stays put, so that turning back undoes it.
    let mean = |of: fn(&Point) -> f64| points.iter().map(|point| of(point)).sum::<f64>() / points.len() as f64;
    let centre = Point::new(mean(|point| point.x), mean(|point| point.y));
    for point in points {
        *point = point.turned(centre, degrees);
    }
    set_geometry(object, geometry);
}

/// Resizes an object along its own sides. `resized` gets its box as if it were upright, and what takes points there.
pub fn resize(object: &mut Object, resized: impl FnOnce(Rect, &dyn Fn(Point) -> Point) -> Rect) {
    let Some(rect) = object.rect else { return };
    let Some(Geometry::OrientedBox(corners)) = object.geometry() else {
        let rect = resized(rect, &|point| point);
        if rect.area() > 0.0 {
            set_rect(object, rect);
        }
        return;
    };
    let (upright, centre, degrees) = polygon::unturned(&corners);
    let new = resized(upright, &|point| point.turned(centre, -degrees));
    if upright.area() > 0.0 && new.area() > 0.0 {
        let stretched = |corner: Point| Transform::between(&upright, &new).point(corner.turned(centre, -degrees));
        set_geometry(object, Geometry::OrientedBox(corners.map(|corner| stretched(corner).turned(centre, degrees))));
    }
}

fn corners(object: &Object) -> Option<[Point; 4]> {
    object.geometry().map_or(object.rect.map(|rect| rect.turned_corners(0.0)), |geometry| geometry.to_oriented_box())
}
