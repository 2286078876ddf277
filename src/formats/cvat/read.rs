//! Reading CVAT's labels, images and shapes.

use roxmltree::Node;
use rustc_hash::FxHashMap;

use crate::dataset::{Class, Flags, Landmark, Object, Outline, Shape, Visibility};
use crate::formats::Format;
use crate::formats::contents::class_name;
use crate::formats::discovery::names::usual_split_name;
use crate::formats::documents::{Listed, Sheet};
use crate::formats::gathering::Found;
use crate::formats::syntax::xml::{self, attribute, number_attribute};
use crate::formats::syntax::{Parse, coordinate, corner_and_size, is_yes, number, stated_size};
use crate::geometry::{Point, Rect, Size};

pub fn parse(text: &str) -> Parse<Sheet> {
    let text = xml::parsable(text);
    let document = xml::parse(&text)?;
    let root = xml::root(&document, "annotations")?;
    if let Some(track) = xml::child(root, "track") {
        return Err(xml::flaw(track, "holds video tracks; export the task as \"CVAT for images\""));
    }
    let mut sheet = Sheet { classes: label_list(root).map(read_classes).unwrap_or_default(), ..Sheet::default() };
    sheet.header = xml::child(root, "meta").map(|meta| meta.range());
    for node in xml::children(root, "image") {
        let Some(name) = attribute(node, "name") else {
            sheet.flaws.push(xml::flaw(node, "an image has no name"));
            continue;
        };
        let subset = attribute(node, "subset").filter(|subset| !subset.is_empty());
        let mut image = Listed {
            name: name.to_owned(),
            span: node.range(),
            size: stated_size(number_attribute(node, "width").ok(), number_attribute(node, "height").ok()),
            split: subset.filter(|subset| *subset != "default").map(|subset| usual_split_name(subset).into()),
            subset: subset.map(str::to_lowercase),
            ..Listed::default()
        };
        groups(node).into_iter().for_each(|group| image.take(group.found(), &mut sheet.flaws));
        sheet.images.push(image);
    }
    Ok(sheet)
}

pub fn label_list<'a, 'i>(root: Node<'a, 'i>) -> Option<Node<'a, 'i>> {
    xml::child(root, "meta")?.descendants().find(|node| xml::is(*node, "labels"))
}

/// The class of a `<label>`, and whether the label is only one of that class's landmarks.
pub fn owner(label: Node) -> (String, bool) {
    let parent = xml::child_text(label, "parent").filter(|parent| !parent.is_empty());
    let is_landmark = parent.is_some();
    (class_name(&parent.or_else(|| xml::child_text(label, "name")).unwrap_or_default()).to_owned(), is_landmark)
}

fn read_classes(list: Node) -> Vec<Class> {
    let (mut classes, mut places) = (Vec::new(), FxHashMap::default());
    for label in xml::children(list, "label") {
        let (name, is_landmark) = owner(label);
        let place = *places.entry(name).or_insert_with_key(|name| {
            classes.push(Class::named(name));
            classes.len() - 1
        });
        if is_landmark {
            classes[place].landmarks.names.extend(xml::child_text(label, "name"));
        } else {
            let color = xml::child_text(label, "color")
                .and_then(|color| u32::from_str_radix(color.strip_prefix('#')?, 16).ok());
            classes[place].color = color.map(u32::to_be_bytes).map(|[_, red, green, blue]| [red, green, blue]);
        }
    }
    classes
}

/// The elements that make one object.
#[derive(Clone, Copy)]
pub struct Group<'a, 'i> {
    pub shape: Node<'a, 'i>,
    /// The landmarks of a box.
    pub skeleton: Option<Node<'a, 'i>>,
}

pub fn groups<'a, 'i>(image: Node<'a, 'i>) -> Vec<Group<'a, 'i>> {
    let key = |node| Some((attribute(node, "group_id")?, attribute(node, "label")));
    let mut skeletons: FxHashMap<_, _> =
        xml::children(image, "skeleton").filter_map(|node| Some((key(node)?, node))).collect();
    let boxes = xml::children(image, "box").map(|shape| Group {
        shape,
        skeleton: key(shape).filter(|_| rotation(shape) == 0.0).and_then(|key| skeletons.remove(&key)),
    });
    let mut groups: Vec<_> = boxes.collect();
    let taken: rustc_hash::FxHashSet<_> = groups.iter().filter_map(|group| Some(group.skeleton?.id())).collect();
    let others = image.children().filter(|node| node.is_element() && !xml::is(*node, "box") && !xml::is(*node, "tag"));
    groups.extend(others.filter(|node| !taken.contains(&node.id())).map(|shape| Group { shape, skeleton: None }));
    groups.sort_by_key(|group| group.shape.range().start);
    groups
}

pub fn flag_node<'a, 'i>(shape: Node<'a, 'i>, name: &str) -> Option<Node<'a, 'i>> {
    xml::children(shape, "attribute").find(|node| attribute(*node, "name") == Some(name))
}

impl Group<'_, '_> {
    fn found(self) -> Parse<Found> {
        let node = self.shape;
        let flag = |name| flag_node(node, name).is_some_and(|flag| is_yes(&xml::text(flag)));
        let flags = Flags { difficult: flag("difficult"), truncated: flag("truncated"), crowd: flag("crowd") };
        let mut found = Found::new(
            attribute(node, "label").unwrap_or_default(),
            node.range().start,
            Object { flags, ..Object::default() },
        );
        if xml::is(node, "points") {
            found.object.landmarks = points(node)?.into_iter().map(Landmark::visible).collect();
        } else if !xml::is(node, "skeleton") {
            let is_box = xml::is(node, "box") && rotation(node) == 0.0;
            (found.object.rect, found.object.shape) =
                (Some(extent(node)?), if is_box { Shape::Box } else { Shape::Outline });
            found.object.outline = (!is_box).then(|| outline(node)).transpose()?.map(Into::into);
        }
        let skeleton = self.skeleton.or(Some(node).filter(|node| xml::is(*node, "skeleton")));
        for point in skeleton.into_iter().flat_map(|skeleton| xml::children(skeleton, "points")) {
            found.landmark_names.push(attribute(point, "label").unwrap_or_default().to_owned());
            found.object.landmarks.push(landmark(point)?);
        }
        if found.object.bounds().is_none() {
            return Err(xml::flaw(node, "a shape has no points"));
        }
        Ok(found)
    }
}

pub fn landmark(point: Node) -> Parse<Landmark> {
    let is = |name| attribute(point, name).is_some_and(is_yes);
    let Some(&position) = points(point)?.first().filter(|_| !is("outside")) else { return Ok(Landmark::default()) };
    Ok(Landmark { position, visibility: if is("occluded") { Visibility::Hidden } else { Visibility::Visible } })
}

fn rotation(node: Node) -> f64 {
    attribute(node, "rotation").and_then(|degrees| number(degrees).ok()).unwrap_or(0.0)
}

fn points(node: Node) -> Parse<Vec<Point>> {
    let point = |pair: &str| {
        let (x, y) = pair.split_once(',').ok_or("a point needs `x,y`")?;
        Ok(Point::new(coordinate(number(x)?)?, coordinate(number(y)?)?))
    };
    let pairs = attribute(node, "points").unwrap_or_default().split(';').filter(|pair| !pair.trim().is_empty());
    pairs.map(|pair| point(pair).map_err(|message: String| xml::flaw(node, message))).collect()
}

fn four(node: Node, names: [&str; 4]) -> Parse<[f64; 4]> {
    let [a, b, c, d] = names.map(|name| number_attribute(node, name));
    Ok([a?, b?, c?, d?])
}

/// A box turns about its centre.
fn box_corners(node: Node) -> Parse<[Point; 4]> {
    let [x1, y1, x2, y2] = four(node, ["xtl", "ytl", "xbr", "ybr"])?;
    Ok(Rect::new(x1, y1, x2, y2).turned_corners(rotation(node)))
}

/// Its own text is the tag and the attributes that give the geometry.
fn outline(node: Node) -> Parse<Outline> {
    let polygon = match () {
        () if xml::is(node, "box") => box_corners(node)?.to_vec(),
        () if xml::is(node, "polygon") => points(node)?,
        () => Vec::new(),
    };
    let names = [
        "points", "xtl", "ytl", "xbr", "ybr", "cx", "cy", "rx", "ry", "rotation", "rle", "left", "top", "width",
        "height",
    ];
    let attributes =
        names.into_iter().filter_map(|name| Some(format!(" {name}=\"{}\"", xml::escaped(attribute(node, name)?))));
    let text = node.tag_name().name().to_owned() + &attributes.collect::<String>();
    Ok(Outline::new([polygon], true).written_as(Format::Cvat.title(), text))
}

fn extent(node: Node) -> Parse<Rect> {
    let (sin, cos) = rotation(node).to_radians().sin_cos();
    if xml::is(node, "box") {
        Ok(Rect::enclosing(box_corners(node)?).unwrap_or_default())
    } else if xml::is(node, "ellipse") {
        let [x, y, rx, ry] = four(node, ["cx", "cy", "rx", "ry"])?;
        Ok(Rect::from_center_size(
            Point::new(x, y),
            Size::new(2.0 * (rx * cos).hypot(ry * sin), 2.0 * (rx * sin).hypot(ry * cos)),
        ))
    } else if xml::is(node, "mask") {
        corner_and_size(four(node, ["left", "top", "width", "height"])?).map_err(|message| xml::flaw(node, message))
    } else {
        let unknown = || xml::flaw(node, format!("<{}> is not a shape that lookonce shows", node.tag_name().name()));
        Rect::enclosing(points(node)?).ok_or_else(unknown)
    }
}
