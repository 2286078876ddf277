//! The shapes that give an object's box, polygons or mask.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::read::Stated;
use crate::formats::catalog::toolkit::*;

/// LabelMe and X-AnyLabeling each have a `shape_type` for oriented boxes, and refuse a file with the other's.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Dialect {
    /// A marked polygon, which every version of both opens.
    #[default]
    Common,
    LabelMe,
    XAnyLabeling,
}

impl Dialect {
    /// That of a file, if it shows.
    pub fn of(text: &str) -> Option<Self> {
        let has_type = |kind| has_key(text, "shape_type", &quoted(kind));
        if has_type("oriented_rectangle") {
            Some(Self::LabelMe)
        } else if has_type("rotation") || has_key(text, "kie_linking", "[") {
            Some(Self::XAnyLabeling)
        } else {
            None
        }
    }
}

/// The members of a shape that say where it is.
pub struct Body {
    pub kind: &'static str,
    pub points: String,
    /// What its kind needs besides.
    pub extra: Option<(&'static str, String)>,
}

impl Body {
    fn new(kind: &'static str, points: &[Point]) -> Self {
        Self { kind, points: points_text(points), extra: None }
    }

    /// One for each piece of an object, and none if it has no box. `old` is the first that it had.
    pub fn all_of(object: &Object, old: Option<&Stated>, dialect: Dialect) -> Vec<Self> {
        let Some(rect) = object.rect else { return Vec::new() };
        let was = |kind| old.is_some_and(|old| old.is(kind) && old.points.len() == 4);
        let corners = rect.turned_corners(0.0);
        match object.geometry() {
            // LabelMe gives a rectangle two corners, X-AnyLabeling four.
            None | Some(Geometry::Other) if was("rectangle") => vec![Self::new("rectangle", &corners)],
            None | Some(Geometry::Other) => vec![Self::new("rectangle", &[corners[0], corners[2]])],
            Some(Geometry::Polygons(pieces)) => {
                let kind =
                    |piece: &[_]| if was("quadrilateral") && piece.len() == 4 { "quadrilateral" } else { "polygon" };
                pieces.iter().map(|piece| Self::new(kind(piece), piece)).collect()
            }
            Some(Geometry::OrientedBox(corners)) => {
                let (kind, extra) = match dialect {
                    Dialect::Common => ("polygon", Some((ORIENTED, "true".to_owned()))),
                    Dialect::LabelMe => ("oriented_rectangle", None),
                    Dialect::XAnyLabeling => ("rotation", Some(("direction", decimal(shapes::direction(&corners), 9)))),
                };
                vec![Self { extra, ..Self::new(kind, &corners) }]
            }
            Some(Geometry::Mask(mask)) => {
                let (Rect { x1, y1, x2, y2 }, (cropped, size)) =
                    (mask.extent().unwrap_or(rect), mask_forms::cropped(&mask));
                let picture = quoted(&BASE64_STANDARD.encode(mask_forms::picture_of_mask(&cropped, size)));
                // The second point is the last pixel, and not its far corner.
                let points = [Point::new(x1, y1), Point::new(x2 - 1.0, y2 - 1.0)];
                vec![Self { extra: Some(("mask", picture)), ..Self::new("mask", &points) }]
            }
        }
    }

    /// Makes the text of a shape say this.
    pub fn write_over(&self, patch: &mut Patch, text: &ObjectText, old: &Stated) {
        if points_text(&old.corners()) != self.points {
            text.set(patch, "points", &self.points);
        }
        if !old.is(self.kind) {
            text.set(patch, "shape_type", quoted(self.kind));
        }
        if let Some((key, value)) = &self.extra {
            text.set(patch, key, value);
        }
        for (key, nothing) in [("mask", "null"), (ORIENTED, "false")] {
            if let Some(stale) = text.value(key).filter(|_| self.extra.as_ref().is_none_or(|(own, _)| *own != key)) {
                patch.replace(stale, nothing);
            }
        }
    }
}

pub fn points_text(points: &[Point]) -> String {
    list(points.iter().map(|point| list([pixels(point.x), pixels(point.y)])))
}

/// The mask in a shape's picture, whose top left is at `corner`.
pub fn read_mask(picture: &str, corner: Point) -> Option<Mask> {
    let mask = mask_forms::mask_of_picture(&BASE64_STANDARD.decode(picture).ok()?).ok()?;
    Some(mask.transformed(&Transform::shift(corner.x.trunc(), corner.y.trunc()))).filter(|mask| mask.extent().is_some())
}
