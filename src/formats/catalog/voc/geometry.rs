//! An object's `<bndbox>`, and the ways that tools add a shape to it: Roboflow's `<polygon>`, roLabelImg's
//! `<robndbox>`, and CVAT's rotation.

use roxmltree::Node;

use crate::formats::catalog::toolkit::*;

const SIDES: [&str; 4] = ["xmin", "ymin", "xmax", "ymax"];
/// The angle is in radians, clockwise.
const TURNED: [&str; 5] = ["cx", "cy", "w", "h", "angle"];
/// DIOR-R's form of a `<robndbox>`.
const CORNERS: [&str; 8] = [
    "x_left_top",
    "y_left_top",
    "x_right_top",
    "y_right_top",
    "x_right_bottom",
    "y_right_bottom",
    "x_left_bottom",
    "y_left_bottom",
];

/// An object with the box and the shape.
pub fn read(object: Node) -> Parse<Object> {
    let (upright, turned) = (xml::child(object, "bndbox"), xml::child(object, "robndbox"));
    if let Some(corners) = turned.map(read_turned).filter(|corners| corners.is_ok() || upright.is_none()) {
        return Ok(outlined(Geometry::OrientedBox(corners?)));
    }
    let upright = upright.ok_or_else(|| xml::flaw(object, "an object has no <bndbox>"))?;
    let mut read = Object::boxed(0, corners(numbers(upright, SIDES)?).map_err(|message| xml::flaw(upright, message))?);
    if let Some(polygon) = xml::child(object, "polygon").and_then(read_polygon) {
        let is_oriented = xml::child_text(object, ORIENTED).is_some_and(|mark| is_yes(&mark));
        read.shape = Shape::new(if is_oriented { shapes::oriented(polygon) } else { polygon });
    }
    if let Some((_, degrees)) = rotation(object) {
        rotate(&mut read, degrees);
    }
    Ok(read)
}

fn numbers<const COUNT: usize>(parent: Node, names: [&'static str; COUNT]) -> Parse<[f64; COUNT]> {
    let mut numbers = [0.0; COUNT];
    for (value, name) in numbers.iter_mut().zip(names) {
        let lacking = || xml::flaw(parent, format!("<{}> has no <{name}>", parent.tag_name().name()));
        let stated = xml::child(parent, name).ok_or_else(lacking)?;
        *value = number(&xml::text(stated)).and_then(coordinate).map_err(|message| xml::flaw(stated, message))?;
    }
    Ok(numbers)
}

fn read_turned(turned: Node) -> Parse<[Point; 4]> {
    if xml::child(turned, CORNERS[0]).is_some() {
        let numbers = numbers(turned, CORNERS)?;
        return Ok(std::array::from_fn(|corner| Point::new(numbers[2 * corner], numbers[2 * corner + 1])));
    }
    let [x, y, width, height, angle] = numbers(turned, TURNED)?;
    Ok(Rect::from_center_size(Point::new(x, y), Size::new(width, height)).turned_corners(angle.to_degrees()))
}

/// `<x1>`, `<y1>`, `<x2>` and so on, or points with an `<x>` and a `<y>` each. `None` if there are too few.
fn read_polygon(polygon: Node) -> Option<Geometry> {
    let coordinates = polygon.descendants().filter(|node| node.tag_name().name().starts_with(['x', 'y', 'X', 'Y']));
    let numbers: Result<Vec<_>, _> = coordinates.map(|node| number(&xml::text(node)).and_then(coordinate)).collect();
    let Ok(numbers) = numbers else { return Some(Geometry::Other) };
    (numbers.len() >= 6).then(|| shapes::split(numbers.as_chunks().0.iter().map(|&[x, y]| Point::new(x, y)).collect()))
}

/// The `<value>` of a rotation other than none, and its degrees.
fn rotation<'a, 'i>(object: Node<'a, 'i>) -> Option<(Node<'a, 'i>, f64)> {
    let mut attributes = xml::children(object, "attributes").flat_map(|list| xml::children(list, "attribute"));
    let rotation = attributes.find(|one| xml::child_text(*one, "name").is_some_and(|name| name == "rotation"))?;
    let value = xml::child(rotation, "value")?;
    number(&xml::text(value)).ok().filter(|degrees| degrees % 360.0 != 0.0).map(|degrees| (value, degrees))
}

/// The elements of a new object.
pub fn lines(object: &Object, has_type: bool) -> Vec<String> {
    let mut lines = Vec::from_iter(has_type.then(|| field("type", type_of(object))));
    lines.extend(fields("bndbox", &SIDES, &object.bounds().unwrap_or_default().sides()));
    lines.extend(shape_lines(object));
    lines
}

fn type_of(object: &Object) -> &'static str {
    if object.shape.is(|geometry| turned_numbers(geometry).is_some()) { "robndbox" } else { "bndbox" }
}

fn fields(tag: &str, names: &[&str], numbers: &[f64]) -> Vec<String> {
    element(tag, "", names.iter().zip(numbers).map(|(name, number)| field(name, text_of(name, *number))).collect())
}

fn text_of(name: &str, number: f64) -> String {
    if name == "angle" { decimal(number, 9) } else { pixels(number) }
}

/// roLabelImg keeps its angles below π.
fn turned_numbers(geometry: &Geometry) -> Option<[f64; 5]> {
    let (rect, degrees) = shapes::box_and_turn(geometry)?;
    Some([rect.center().x, rect.center().y, rect.width(), rect.height(), (degrees % 180.0).to_radians()])
}

fn shape_lines(object: &Object) -> Vec<String> {
    let Some(geometry) = object.geometry() else { return Vec::new() };
    if let Some(numbers) = turned_numbers(&geometry) {
        return fields("robndbox", &TURNED, &numbers);
    }
    let point = |(n, Point { x, y })| format!("<x{n}>{}</x{n}><y{n}>{}</y{n}>", pixels(x), pixels(y));
    let mut lines = element("polygon", "", (1..).zip(shapes::joined(&geometry)).map(point).collect());
    lines.extend(matches!(geometry, Geometry::OrientedBox(_)).then(|| field(ORIENTED, 1)));
    lines
}

/// Gives an object's element another box and shape, in the form that it has if that can hold them.
/// Returns the lines that must be added to it.
pub fn change(patch: &mut Patch, object: Node, kept: &Kept) -> Vec<String> {
    let (geometry, mut rect) = (kept.after.geometry(), kept.after.bounds().unwrap_or_default());
    let mut is_written = !kept.is_reshaped();
    if let Some((value, _)) = rotation(object).filter(|_| !is_written) {
        let has_no_other = ["polygon", "robndbox"].into_iter().all(|tag| xml::child(object, tag).is_none());
        let turned =
            geometry.as_ref().and_then(shapes::box_and_turn).filter(|(_, degrees)| has_no_other && *degrees != 0.0);
        xml::set_text(patch, value, &pixels(turned.map_or(0.0, |(_, degrees)| degrees)));
        (rect, is_written) = turned.map_or((rect, false), |(upright, _)| (upright, true));
    } else if let Some((turned, geometry)) = xml::child(object, "robndbox").zip(geometry).filter(|_| !is_written) {
        is_written = match (&geometry, turned_numbers(&geometry)) {
            (Geometry::OrientedBox(corners), _) if numbers(turned, CORNERS).is_ok() => {
                set_numbers(patch, turned, &CORNERS, corners.map(|corner| [corner.x, corner.y]).as_flattened());
                true
            }
            (_, Some(new)) if numbers(turned, TURNED).is_ok() => {
                set_numbers(patch, turned, &TURNED, &new);
                true
            }
            _ => false,
        };
    }
    let mut added = Vec::new();
    match xml::child(object, "bndbox") {
        Some(upright) => set_numbers(patch, upright, &SIDES, &rect.sides()),
        None if is_written => {}
        None => added.extend(fields("bndbox", &SIDES, &rect.sides())),
    }
    if !is_written {
        for old in ["polygon", "robndbox", ORIENTED].into_iter().flat_map(|tag| xml::children(object, tag)) {
            xml::remove(patch, old);
        }
        match xml::children(object, "type").find(|stated| xml::text(*stated).ends_with("bndbox")) {
            Some(stated) => xml::set_text(patch, stated, type_of(kept.after)),
            None => added.extend((type_of(kept.after) == "robndbox").then(|| field("type", "robndbox"))),
        }
        added.extend(shape_lines(kept.after));
    }
    added
}

fn set_numbers(patch: &mut Patch, parent: Node, names: &[&'static str], numbers: &[f64]) {
    for (name, &new) in names.iter().zip(numbers) {
        let has_changed = |field: &Node| !number(&xml::text(*field)).is_ok_and(|old| (old - new).abs() < 1e-7);
        if let Some(field) = xml::child(parent, name).filter(has_changed) {
            xml::set_text(patch, field, &text_of(name, new));
        }
    }
}
