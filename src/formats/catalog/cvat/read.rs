//! Reading CVAT's labels, images and shapes.

use std::collections::BTreeSet;
use std::ops::Range;

use roxmltree::Node;
use rustc_hash::FxHashMap;

use super::bodies::rigid_shape;
use crate::formats::catalog::toolkit::*;

/// What saving needs to know of a file.
#[derive(Default)]
pub struct Layout {
    pub meta: Option<Range<usize>>,
    pub next_image_id: usize,
    /// The subsets whose images' names leave out the subset's folder, as the file spells them.
    pub subsets: BTreeSet<String>,
}

pub fn parse(text: &str) -> Parse<ParsedDocument<Layout>> {
    let text = xml::parsable(text);
    let document = xml::parse(&text)?;
    let root = xml::root(&document, "annotations")?;
    if let Some(track) = xml::child(root, "track") {
        return Err(xml::flaw(track, "holds video tracks; export the task as \"CVAT for images\""));
    }
    let mut parsed = ParsedDocument::<Layout> {
        classes: label_list(root).map(read_classes).unwrap_or_default(),
        ..ParsedDocument::default()
    };
    parsed.layout.meta = xml::child(root, "meta").map(|meta| meta.range());
    for node in xml::children(root, "image") {
        let Some(name) = attribute(node, "name") else {
            parsed.flaws.push(xml::flaw(node, "an image has no name"));
            continue;
        };
        let subset = attribute(node, "subset").filter(|subset| !subset.is_empty());
        if let Some(subset) = subset.filter(|subset| name_within(name, subset).is_none()) {
            parsed.layout.subsets.insert(subset.to_owned());
        }
        let id = attribute(node, "id").and_then(|id| id.parse::<u32>().ok()).unwrap_or(0);
        parsed.layout.next_image_id = parsed.layout.next_image_id.max(parsed.images.len().max(id as usize) + 1);
        let mut image = ListedImage {
            name: name.to_owned(),
            span: node.range(),
            size: stated_size(number_attribute(node, "width").ok(), number_attribute(node, "height").ok()),
            split: subset.filter(|subset| *subset != "default").map(|subset| usual_split_name(subset).into()),
            subset: subset.map(str::to_lowercase),
            ..ListedImage::default()
        };
        for group in groups(node) {
            image.take(group.found(), &mut parsed.flaws);
        }
        parsed.images.push(image);
    }
    Ok(parsed)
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
pub struct Group<'a, 'i> {
    pub shape: Node<'a, 'i>,
    /// Further polygons, as when something in front cuts the object in two.
    pub pieces: Vec<Node<'a, 'i>>,
    /// The landmarks of a box or another shape.
    pub skeleton: Option<Node<'a, 'i>>,
}

/// CVAT's group 0 is none.
pub fn group_id<'a>(node: Node<'a, '_>) -> Option<&'a str> {
    attribute(node, "group_id").filter(|id| *id != "0")
}

pub fn groups<'a, 'i>(image: Node<'a, 'i>) -> Vec<Group<'a, 'i>> {
    let key = |node| Some((group_id(node)?, attribute(node, "label")));
    let (skeletons, mut shapes): (Vec<_>, Vec<_>) = image
        .children()
        .filter(|node| node.is_element() && !xml::is(*node, "tag"))
        .partition(|node| xml::is(*node, "skeleton"));
    // A skeleton goes with an upright box if its group has one.
    shapes.sort_by_key(|node| !xml::is(*node, "box") || rotation(*node) != 0.0);
    let (mut groups, mut outlines, mut owners) = (Vec::<Group>::new(), FxHashMap::default(), FxHashMap::default());
    for shape in shapes {
        if let Some(key) = key(shape).filter(|_| xml::is(shape, "polygon") && !has_flag(shape, ORIENTED)) {
            let first = *outlines.entry(key).or_insert(groups.len());
            if let Some(group) = groups.get_mut(first) {
                group.pieces.push(shape);
                continue;
            }
        }
        if let Some(key) = key(shape).filter(|_| !xml::is(shape, "points")) {
            owners.entry(key).or_insert(groups.len());
        }
        groups.push(Group { shape, pieces: Vec::new(), skeleton: None });
    }
    for skeleton in skeletons {
        match key(skeleton).and_then(|key| owners.remove(&key)) {
            Some(owner) => groups[owner].skeleton = Some(skeleton),
            None => groups.push(Group { shape: skeleton, pieces: Vec::new(), skeleton: None }),
        }
    }
    groups.sort_by_key(|group| group.shape.range().start);
    groups
}

pub fn has_flag(shape: Node, name: &str) -> bool {
    flag_node(shape, name).is_some_and(|flag| is_yes(&xml::text(flag)))
}

pub fn flag_node<'a, 'i>(shape: Node<'a, 'i>, name: &str) -> Option<Node<'a, 'i>> {
    xml::children(shape, "attribute").find(|node| attribute(*node, "name") == Some(name))
}

impl<'a, 'i> Group<'a, 'i> {
    /// The shape and its further pieces.
    pub fn bodies(&self) -> impl Iterator<Item = Node<'a, 'i>> {
        [self.shape].into_iter().chain(self.pieces.iter().copied())
    }

    /// `None` for a plain box.
    fn geometry(&self) -> Parse<Option<Geometry>> {
        let (node, is_marked) = (self.shape, has_flag(self.shape, ORIENTED));
        Ok(if xml::is(node, "box") {
            let is_oriented = is_marked || rotation(node) != 0.0;
            if is_oriented { Some(Geometry::OrientedBox(box_corners(node)?)) } else { None }
        } else if xml::is(node, "polygon") {
            let polygons = Geometry::of_polygons(self.bodies().map(points).collect::<Parse<Vec<_>>>()?);
            Some(if is_marked { shapes::oriented(polygons) } else { polygons })
        } else if xml::is(node, "mask") {
            Some(mask(node).map_or(Geometry::Other, Geometry::Mask))
        } else {
            Some(Geometry::Other)
        })
    }

    fn found(self) -> Parse<NamedObject> {
        let node = self.shape;
        let label = attribute(node, "label").unwrap_or_default();
        let track = flag_node(node, TRACK_ID).and_then(|stated| track_in_text(&xml::text(stated)));
        let object = Object { flags: Flags::by_name(|name| has_flag(node, name)), track, ..Object::default() };
        let mut found = NamedObject::new(label, node.range().start, object);
        if xml::is(node, "points") {
            found.object.landmarks = points(node)?.into_iter().map(Landmark::visible).collect();
        } else if !xml::is(node, "skeleton") {
            let geometry = self.geometry()?;
            found.object.rect = Some(geometry.as_ref().and_then(Geometry::extent).map_or_else(|| extent(node), Ok)?);
            found.object.shape = match geometry {
                Some(Geometry::Other) => rigid_shape(node),
                other => other.map(Shape::new).unwrap_or_default(),
            };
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

fn mask(node: Node) -> Option<Mask> {
    let [left, top, width, height] = four(node, ["left", "top", "width", "height"]).ok()?;
    let runs: Vec<u32> =
        attribute(node, "rle")?.split(',').map(|run| run.trim().parse().ok()).collect::<Option<_>>()?;
    let size =
        stated_size(Some(width), Some(height)).filter(|_| width * height <= crate::imaging::MAX_PIXELS as f64)?;
    let mask = mask_forms::transposed(&Mask::from_column_runs(PixelSize::new(size.height, size.width), &runs)?);
    Some(mask.transformed(&Transform::shift(left, top))).filter(|mask| mask.extent().is_some())
}

fn extent(node: Node) -> Parse<Rect> {
    if xml::is(node, "box") {
        Ok(Rect::enclosing(box_corners(node)?).unwrap_or_default())
    } else if xml::is(node, "ellipse") {
        let [x, y, rx, ry] = four(node, ["cx", "cy", "rx", "ry"])?;
        Ok(shapes::ellipse_extent(Point::new(x, y), [rx, ry], rotation(node).to_radians()))
    } else if xml::is(node, "mask") {
        corner_and_size(four(node, ["left", "top", "width", "height"])?).map_err(|message| xml::flaw(node, message))
    } else {
        let unknown = || xml::flaw(node, format!("<{}> is not a shape that lookonce shows", node.tag_name().name()));
        Rect::enclosing(points(node)?).ok_or_else(unknown)
    }
}
