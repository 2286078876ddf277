//! Reading shapes, and grouping them into objects.

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;

use super::bodies::read_mask;
use super::{CAPABILITIES, LabelMe};
use crate::formats::catalog::toolkit::*;

#[derive(Deserialize)]
pub struct Stated<'a> {
    #[serde(borrow)]
    label: Option<Text<'a>>,
    pub points: Vec<[Number; 2]>,
    pub group_id: Option<Id>,
    shape_type: Option<Text<'a>>,
    pub object_label: Option<Text<'a>>,
    /// On a point, X-AnyLabeling's way to say that it is hidden.
    #[serde(default)]
    difficult: Switch,
    #[serde(default)]
    pub flags: serde_json::Value,
    #[serde(default)]
    mask: serde_json::Value,
    #[serde(default)]
    oriented: serde_json::Value,
    #[serde(default)]
    track_id: serde_json::Value,
}

impl Stated<'_> {
    pub fn label(&self) -> &str {
        class_name(self.label.as_ref().map_or("", |label| &label.0))
    }

    pub fn is(&self, kind: &str) -> bool {
        self.shape_type.as_ref().is_some_and(|stated| stated.0.trim().eq_ignore_ascii_case(kind))
    }

    /// Rectangles that share a label and a group stay apart, as in LabelMe's own export of boxes.
    pub fn is_box(&self) -> bool {
        ["rectangle", "rotation", "oriented_rectangle"].iter().any(|kind| self.is(kind))
            || self.oriented == true && self.is("polygon") && self.points.len() == 4
    }

    fn polygon(&self) -> Option<Vec<Point>> {
        if self.is("rectangle") {
            return Some(self.extent()?.turned_corners(0.0).to_vec());
        }
        let is_closed = self.shape_type.is_none() || self.is("polygon") || self.is("quadrilateral") || self.is_box();
        is_closed.then(|| self.corners())
    }

    pub fn corners(&self) -> Vec<Point> {
        (0..self.points.len()).map(|index| self.point(index)).collect()
    }

    fn mask(&self) -> Option<Mask> {
        let Rect { x1, y1, .. } = self.extent().filter(|_| self.is("mask"))?;
        read_mask(self.mask.as_str()?, Point::new(x1, y1))
    }

    fn point(&self, index: usize) -> Point {
        Point::new(self.points[index][0].0, self.points[index][1].0)
    }

    pub fn landmark(&self) -> Landmark {
        Landmark {
            position: self.point(0),
            visibility: if self.difficult.0 { Visibility::Hidden } else { Visibility::Visible },
        }
    }

    fn extent(&self) -> Option<Rect> {
        if self.is("circle") && self.points.len() == 2 {
            let diameter = 2.0 * self.point(0).distance(self.point(1));
            return Some(Rect::from_center_size(self.point(0), Size::new(diameter, diameter)));
        }
        Rect::enclosing(self.corners())
    }

    fn flags(&self) -> Flags {
        Flags::by_name(|name| self.flags[name] == true || name == "difficult" && self.difficult.0 && !self.is("point"))
    }
}

/// The shapes that make one object.
#[derive(Default)]
pub struct Group<'a> {
    pub body: Option<(usize, Stated<'a>)>,
    /// Further pieces of the body, as when something in front cuts the object in two.
    pub pieces: Vec<(usize, Stated<'a>)>,
    pub points: Vec<(usize, Stated<'a>)>,
}

impl<'a> Group<'a> {
    pub fn shapes(&self) -> impl Iterator<Item = &(usize, Stated<'a>)> {
        self.bodies().chain(&self.points)
    }

    pub fn bodies(&self) -> impl Iterator<Item = &(usize, Stated<'a>)> {
        self.body.iter().chain(&self.pieces)
    }

    pub fn point(&self, name: &str) -> Option<&(usize, Stated<'a>)> {
        self.points.iter().find(|(_, point)| point.label() == name)
    }

    pub fn first(&self) -> &(usize, Stated<'a>) {
        self.body.as_ref().unwrap_or_else(|| &self.points[0])
    }

    fn found(&self, text: &str) -> NamedObject {
        let (start, first) = self.first();
        let rect = self.bodies().filter_map(|(_, body)| body.extent()).reduce(|a, b| a.hull(&b));
        let landmarks = self.points.iter().map(|(_, point)| point.landmark()).collect();
        let is_box = self.bodies().all(|(_, body)| body.is("rectangle"));
        let shape = (!is_box).then(|| self.shape(text));
        let rect = shape.as_ref().and_then(|shape| shape.geometry.extent()).or(rect);
        let shape = shape.map(Shape::from).unwrap_or_default();
        let object = Object {
            rect,
            landmarks,
            shape,
            flags: first.flags(),
            track: track_in_json(&first.track_id),
            ..Object::default()
        };
        let class = first.object_label.as_ref().map(|label| &*label.0);
        let mut found =
            NamedObject::new(class.or(first.label.as_ref().map(|label| &*label.0)).unwrap_or_default(), *start, object);
        if self.body.is_some() || class.is_some() {
            found.landmark_names = self.points.iter().map(|(_, point)| point.label().to_owned()).collect();
        }
        found
    }

    /// Its own text is a list of the pieces.
    fn shape(&self, text: &str) -> ParsedShape {
        let end = |start: usize| json::value_end(text, start).unwrap_or(start);
        let text = list(self.bodies().map(|&(start, _)| text[start..end(start)].lines().map(str::trim).collect()));
        let polygons: Vec<_> = self.bodies().map(|(_, body)| body.polygon()).collect::<Option<_>>().unwrap_or_default();
        let geometry = match &polygons[..] {
            [only] if only.len() == 4 && self.first().1.is_box() => {
                Geometry::OrientedBox(std::array::from_fn(|at| only[at]))
            }
            [] => {
                let masks: Option<Vec<_>> = self.bodies().map(|(_, body)| body.mask()).collect();
                masks.map_or(Geometry::Other, |masks| {
                    Geometry::Mask(Mask::from_spans(masks.iter().flat_map(Mask::spans)))
                })
            }
            _ => Geometry::of_polygons(polygons),
        };
        ParsedShape { geometry, verbatim: Some((CAPABILITIES.title, text)) }
    }
}

pub struct Document<'a> {
    pub shapes: std::ops::Range<usize>,
    pub groups: Vec<Group<'a>>,
    labels: Labels,
}

pub fn read(text: &str) -> Parse<Document<'_>> {
    let (mut labels, mut stated, mut shapes) = (Labels::default(), Vec::new(), None);
    let (mut width, mut height) = (None, None);
    let start = json::document_start(text);
    let end = json::members(text, start, |key, start| {
        let number = || json::value_at::<Number>(text, start).ok().map(|(number, _)| number.0);
        match &*key {
            "shapes" => {
                let list = json::items(text, start, |start, shape: Parse<Stated>| {
                    match shape.and_then(|shape| checked(start, shape)) {
                        Ok(shape) => stated.push((start, shape)),
                        Err(flaw) => labels.skipped.push(flaw),
                    }
                })?;
                return Ok(shapes.insert(list).end);
            }
            "imageWidth" => width = number(),
            "imageHeight" => height = number(),
            "imagePath" => labels.image_name = json::value_at(text, start).ok().map(|(name, _)| name),
            _ => {}
        }
        json::value_end(text, start)
    })?;
    json::expect_end(text, end)?;
    labels.size = stated_size(width, height);
    let shapes = shapes.ok_or_else(|| Flaw::new(start, "has no \"shapes\", so it is not a LabelMe file"))?;
    Ok(Document { shapes, groups: group(stated, &mut labels.doubts), labels })
}

fn checked(start: usize, shape: Stated) -> Parse<Stated> {
    for number in shape.points.iter().flatten() {
        coordinate(number.0).map_err(|message| Flaw::new(start, message))?;
    }
    if shape.points.is_empty() { Err(Flaw::new(start, "a shape has no points")) } else { Ok(shape) }
}

fn group<'a>(shapes: Vec<(usize, Stated<'a>)>, doubts: &mut Vec<Flaw>) -> Vec<Group<'a>> {
    let (points, bodies): (Vec<_>, Vec<_>) = shapes.into_iter().partition(|(_, shape)| shape.is("point"));
    let (mut groups, mut by_id, mut named) = (Vec::new(), FxHashMap::default(), FxHashSet::default());
    let with_points: FxHashSet<_> = points.iter().filter_map(|(_, point)| point.group_id.clone()).collect();
    let instance = |body: &Stated| Some((body.group_id.clone()?, body.label().to_owned()));
    let outlined: FxHashSet<_> =
        bodies.iter().filter(|(_, body)| !body.is_box()).filter_map(|(_, body)| instance(body)).collect();
    let mut by_instance = FxHashMap::default();
    for (start, body) in bodies {
        let is_piece = |key: &(Id, String)| outlined.contains(key) && !(body.is_box() && with_points.contains(&key.0));
        if let Some(key) = instance(&body).filter(is_piece) {
            let owner = *by_instance.entry(key).or_insert(groups.len());
            if let Some(Group { pieces, .. }) = groups.get_mut(owner) {
                pieces.push((start, body));
                continue;
            }
        }
        if let Some(id) = body.group_id.clone().filter(|_| body.is("rectangle")) {
            by_id.entry(id).or_insert(groups.len());
        }
        groups.push(Group { body: Some((start, body)), ..Group::default() });
    }
    // Points go with a rectangle if their group has one, and otherwise with its first shape.
    for (place, group) in groups.iter().enumerate() {
        if let Some(id) = group.first().1.group_id.clone() {
            by_id.entry(id).or_insert(place);
        }
    }
    for (start, point) in points {
        let mut owner = point.group_id.as_ref().and_then(|id| by_id.get(id).copied());
        if owner.is_some() && !named.insert((owner, point.label().to_owned())) {
            doubts.push(Flaw::new(start, format!("a group has two landmarks called {:?}", point.label())));
            owner = None;
        }
        let owner = owner.unwrap_or_else(|| {
            if let Some(id) = point.group_id.clone().filter(|_| point.object_label.is_some()) {
                by_id.entry(id).or_insert(groups.len());
            }
            groups.push(Group::default());
            groups.len() - 1
        });
        groups[owner].points.push((start, point));
    }
    groups.sort_by_key(|group| group.first().0);
    groups
}

impl SidecarReader for LabelMe {
    fn parse(&self, text: &str, _: &Path) -> Parse<Labels> {
        let Document { groups, labels, .. } = read(text)?;
        Ok(Labels { objects: groups.iter().map(|group| group.found(text)).collect(), ..labels })
    }
}
