//! The elements that give an object's box, polygons or mask.

use roxmltree::Node;

use super::CAPABILITIES;
use crate::formats::catalog::toolkit::*;

const PLACING: [&str; 15] =
    ["points", "xtl", "ytl", "xbr", "ybr", "cx", "cy", "rx", "ry", "rotation", "rle", "left", "top", "width", "height"];

/// An element's tag, and those of its attributes that say where it is.
pub struct Body {
    pub tag: &'static str,
    attributes: Vec<(&'static str, String)>,
    /// Whether it is an oriented box although it does not look like one: not turned, or not quite a rectangle.
    pub is_marked: bool,
}

impl Body {
    /// One for each piece of an object, and none if it has no box.
    pub fn all_of(object: &Object) -> Vec<Self> {
        let Some(rect) = object.rect else { return Vec::new() };
        let Some(geometry) = object.geometry() else { return vec![Self::of_box(rect, 0.0)] };
        match (&geometry, shapes::box_and_turn(&geometry)) {
            (_, Some((rect, degrees))) => vec![Self { is_marked: degrees == 0.0, ..Self::of_box(rect, degrees) }],
            (Geometry::OrientedBox(corners), _) => vec![Self { is_marked: true, ..Self::of_polygon(corners) }],
            (Geometry::Polygons(pieces), _) => pieces.iter().map(|piece| Self::of_polygon(piece)).collect(),
            (Geometry::Mask(mask), _) => vec![Self::of_mask(mask)],
            (Geometry::Other, _) => vec![Self::of_box(rect, 0.0)],
        }
    }

    fn of_box(rect: Rect, degrees: f64) -> Self {
        let sides = ["xtl", "ytl", "xbr", "ybr"].into_iter().zip(rect.sides());
        let numbers = sides.chain((degrees != 0.0).then_some(("rotation", degrees)));
        Self {
            tag: "box",
            attributes: numbers.map(|(name, number)| (name, pixels(number))).collect(),
            is_marked: false,
        }
    }

    fn of_polygon(points: &[Point]) -> Self {
        let points = Vec::from_iter(points.iter().copied().map(point_text)).join(";");
        Self { tag: "polygon", attributes: vec![("points", points)], is_marked: false }
    }

    /// The runs go along the rows of the box around the mask.
    fn of_mask(mask: &Mask) -> Self {
        let (extent, (cropped, size)) = (mask.extent().unwrap_or_default(), mask_forms::cropped(mask));
        let runs = mask_forms::transposed(&cropped).column_runs(PixelSize::new(size.height, size.width));
        let mut attributes = vec![("rle", Vec::from_iter(runs.iter().map(u32::to_string)).join(", "))];
        let place = [extent.x1, extent.y1, size.width.into(), size.height.into()].map(pixels);
        attributes.extend(["left", "top", "width", "height"].into_iter().zip(place));
        Self { tag: "mask", attributes, is_marked: false }
    }

    /// The attributes, as they stand in a tag.
    pub fn text(&self) -> String {
        Vec::from_iter(self.attributes.iter().map(|(name, value)| format!("{name}=\"{value}\""))).join(" ")
    }

    /// Makes an element say this. Its other attributes and its content stay.
    pub fn write_over(&self, patch: &mut Patch, node: Node) {
        if !xml::is(node, self.tag) {
            xml::rename(patch, node, self.tag);
        }
        for name in PLACING {
            let old = attribute(node, name);
            let is_same = |new: &str| {
                old == Some(new)
                    || old.is_some_and(|old| name != "points" && number(old).is_ok() && number(old) == number(new))
            };
            match self.attributes.iter().find(|(own, _)| *own == name) {
                Some((_, new)) if is_same(new) => {}
                Some((_, new)) => xml::set_attribute(patch, node, name, new),
                None if name == "rotation" && self.tag == "box" && is_same("0") => {}
                None => xml::remove_attribute(patch, node, name),
            }
        }
    }
}

pub fn point_text(point: Point) -> String {
    format!("{},{}", pixels(point.x), pixels(point.y))
}

/// A shape that only CVAT can hold. Its text is the tag and the attributes that say where it is.
pub fn rigid_shape(node: Node) -> Shape {
    let attributes =
        PLACING.into_iter().filter_map(|name| Some(format!(" {name}=\"{}\"", escaped(attribute(node, name)?))));
    let text = node.tag_name().name().to_owned() + &attributes.collect::<String>();
    ParsedShape { geometry: Geometry::Other, verbatim: Some((CAPABILITIES.title, text)) }.into()
}
