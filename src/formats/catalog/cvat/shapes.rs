//! Changing, removing and adding the shapes of one image.

use roxmltree::Node;
use rustc_hash::FxHashMap;

use super::CAPABILITIES;
use super::bodies::{Body, point_text};
use super::read::{Group, flag_node, group_id, groups, has_flag};
use crate::formats::catalog::toolkit::*;

pub fn shape_lines(objects: &[Object], classes: &[Class]) -> Vec<String> {
    let mut patcher = CvatPatcher::default();
    for object in objects {
        patcher.add(object, &classes[object.class]);
    }
    patcher.added
}

/// The patch for an `<image>` that begins at `offset` in its file.
pub fn patch_image(image: Node, offset: usize, changes: &Changes) -> Patch {
    let by_start: FxHashMap<_, _> =
        groups(image).into_iter().map(|group| (offset + group.shape.range().start, group)).collect();
    let ids = image.children().filter_map(|shape| xml::attribute(shape, "group_id")?.parse::<u32>().ok());
    let mut patcher = CvatPatcher { last_group: ids.max().map_or(0, u64::from), ..CvatPatcher::default() };
    for group in changes.removed.iter().filter_map(|start| by_start.get(start)) {
        patcher.remove(group);
    }
    // An object that is as it was has the first claim to its group.
    let (altered, others): (Vec<&Kept>, Vec<_>) = changes.kept.iter().partition(|kept| may_join_others(kept));
    for kept in others.into_iter().chain(altered) {
        if let Some(group) = by_start.get(&kept.start) {
            patcher.change(group, kept);
        }
    }
    for (name, side) in changes.new_sides(["width", "height"]) {
        xml::set_attribute(&mut patcher.patch, image, name, &side);
    }
    for object in &changes.added {
        patcher.add(object, &changes.classes[object.class]);
    }
    xml::append(&mut patcher.patch, image, &patcher.added);
    patcher.patch
}

#[derive(Default)]
struct CvatPatcher {
    patch: Patch,
    added: Vec<String>,
    last_group: u64,
    /// Each group and class that an object has, and whether others of those would be taken for part of it.
    claimed: FxHashMap<(String, ClassIndex), bool>,
}

/// Whether an edit could make an object a piece of another, or swap their landmarks.
fn may_join_others(kept: &Kept) -> bool {
    kept.before.class != kept.after.class || kept.has_other_kind()
}

impl CvatPatcher {
    fn remove(&mut self, group: &Group) {
        for node in group.bodies().chain(group.skeleton) {
            xml::remove(&mut self.patch, node);
        }
    }

    fn new_group(&mut self) -> String {
        self.last_group += 1;
        self.last_group.to_string()
    }

    fn add(&mut self, object: &Object, class: &Class) {
        let (bodies, has_skeleton) = (Body::all_of(object), object.rect.is_some() && placed(object).next().is_some());
        let group = (has_skeleton || bodies.len() > 1).then(|| self.new_group());
        let (common, flags) = (common_attributes(class, group.as_deref()), attribute_lines(object, false));
        if let Some(text) = object.shape.text_in(CAPABILITIES.title) {
            let (tag, place) = text.split_once(' ').unwrap_or_default();
            self.added.extend(element(tag, &format!("{common} occluded=\"0\" {place}"), flags));
        } else if !bodies.is_empty() {
            self.add_bodies(bodies, &common, object);
        } else if let Some(points) = plain_points(object).filter(|_| class.landmarks.names.is_empty()) {
            self.added.extend(element("points", &format!("{common} occluded=\"0\" points=\"{points}\""), flags));
        } else {
            self.added.extend(element("skeleton", &common, [flags, skeleton_points(object, class)].concat()));
        }
        if has_skeleton {
            self.added.extend(element("skeleton", &common, skeleton_points(object, class)));
        }
    }

    fn add_bodies(&mut self, bodies: impl IntoIterator<Item = Body>, common: &str, object: &Object) {
        for body in bodies {
            let attributes = format!("{common} occluded=\"0\" {}", body.text());
            self.added.extend(element(body.tag, &attributes, attribute_lines(object, body.is_marked)));
        }
    }

    fn change(&mut self, group: &Group, kept: &Kept) {
        let Kept { before, after, class, .. } = *kept;
        let is_plain = xml::is(group.shape, "points");
        if before.rect.is_some() != after.rect.is_some() || is_plain && plain_points(after).is_none() {
            self.remove(group);
            return self.add(after, class);
        }
        let is_redrawn = kept.is_reshaped() || kept.is_moved() && after.shape.is_box();
        let mut bodies = is_redrawn.then(|| Body::all_of(after).into_iter());
        let gains_skeleton = after.rect.is_some() && group.skeleton.is_none() && placed(after).next().is_some();
        let gains_pieces = group.pieces.is_empty() && bodies.as_ref().is_some_and(|bodies| bodies.len() > 1);
        let needs_group = gains_skeleton || gains_pieces && group_id(group.shape).is_none() || !self.claim(group, kept);
        let new_group = needs_group.then(|| self.new_group());
        for node in group.bodies() {
            let body = bodies.as_mut().map(Iterator::next);
            if let Some(None) = body {
                xml::remove(&mut self.patch, node);
            } else {
                self.change_element(node, kept, body.flatten(), new_group.as_deref());
            }
        }
        let common = common_attributes(class, new_group.as_deref().or(group_id(group.shape)));
        self.add_bodies(bodies.into_iter().flatten(), &common, after);
        if let Some(skeleton) = group.skeleton {
            self.relabel(skeleton, kept, new_group.as_deref());
            let added = self.change_points(skeleton, kept);
            xml::append(&mut self.patch, skeleton, &added);
        } else if gains_skeleton {
            self.added.extend(element("skeleton", &common, skeleton_points(after, class)));
        }
    }

    /// Notes that an object has its group. Returns whether it can keep that, and still be read apart from the others.
    fn claim(&mut self, group: &Group, kept: &Kept) -> bool {
        let Some(id) = group_id(group.shape) else { return true };
        let has_skeleton = group.skeleton.is_some() || xml::is(group.shape, "skeleton");
        let joins = has_skeleton || kept.after.shape.is(|geometry| matches!(geometry, Geometry::Polygons(_)));
        let key = (id.to_owned(), kept.after.class);
        if may_join_others(kept) && self.claimed.get(&key).is_some_and(|&other_joins| joins || other_joins) {
            return false;
        }
        *self.claimed.entry(key).or_default() |= joins;
        true
    }

    fn relabel(&mut self, node: Node, kept: &Kept, new_group: Option<&str>) {
        if kept.is_renamed() {
            xml::set_attribute(&mut self.patch, node, "label", &kept.class.name);
        }
        if let Some(id) = new_group {
            xml::set_attribute(&mut self.patch, node, "group_id", id);
        }
    }

    /// `body` is what the element is to become, unless it stays where it is.
    fn change_element(&mut self, node: Node, kept: &Kept, body: Option<Body>, new_group: Option<&str>) {
        self.relabel(node, kept, new_group);
        let flags = kept.before.flags.named().into_iter().zip(kept.after.flags.named());
        let mut flags: Vec<_> = flags.filter(|(old, new)| old != new).map(|(_, new)| new).collect();
        if let Some(body) = &body {
            body.write_over(&mut self.patch, node);
            flags.extend((has_flag(node, ORIENTED) != body.is_marked).then_some((ORIENTED, body.is_marked)));
        }
        let mut inside = Vec::new();
        let flags = flags.into_iter().map(|(name, is_set)| (name, is_set.to_string()));
        for (name, value) in flags.chain(kept.new_track().map(|track| (TRACK_ID, track))) {
            match flag_node(node, name) {
                Some(stated) => xml::set_text(&mut self.patch, stated, &value),
                None => inside.push(attribute_line(name, value)),
            }
        }
        if xml::is(node, "skeleton") {
            inside.extend(self.change_points(node, kept));
        } else if xml::is(node, "points")
            && let Some(points) = plain_points(kept.after).filter(|_| kept.has_other_landmarks())
        {
            xml::set_attribute(&mut self.patch, node, "points", &points);
        }
        match body.filter(|body| !xml::is(node, body.tag)) {
            Some(body) => xml::append_renamed(&mut self.patch, node, body.tag, &inside),
            None => xml::append(&mut self.patch, node, &inside),
        }
    }

    /// Returns the points that must be added to the skeleton.
    fn change_points(&mut self, skeleton: Node, kept: &Kept) -> Vec<String> {
        if !kept.has_other_landmarks() && kept.old_class.landmarks.names == kept.class.landmarks.names {
            return Vec::new();
        }
        let (template, points) = (&kept.class.landmarks, Vec::from_iter(xml::children(skeleton, "points")));
        let landmarks: Vec<_> = padded(kept.after, template.names.len()).collect();
        let names = points.iter().map(|point| xml::attribute(*point, "label").unwrap_or_default().to_owned());
        if !names.eq((0..landmarks.len()).map(|slot| template.name(slot))) {
            for point in points {
                xml::remove(&mut self.patch, point);
            }
            return skeleton_points(kept.after, kept.class);
        }
        for (point, landmark) in points.into_iter().zip(landmarks) {
            if super::read::landmark(point).ok() != Some(landmark) {
                for (name, value) in point_attributes(&landmark) {
                    xml::set_attribute(&mut self.patch, point, name, &value);
                }
            }
        }
        Vec::new()
    }
}

fn common_attributes(class: &Class, group: Option<&str>) -> String {
    let group = group.map(|id| format!(" group_id=\"{}\"", escaped(id))).unwrap_or_default();
    format!("label=\"{}\" source=\"manual\" z_order=\"0\"{group}", escaped(&class.name))
}

fn attribute_line(name: &str, value: impl std::fmt::Display) -> String {
    format!("<attribute name=\"{name}\">{value}</attribute>")
}

fn attribute_lines(object: &Object, is_marked: bool) -> Vec<String> {
    let flags = object.flags.named().into_iter().chain([(ORIENTED, is_marked)]).filter(|(_, is_set)| *is_set);
    let flags = flags.map(|(name, is_set)| attribute_line(name, is_set));
    flags.chain(object.track.map(|track| attribute_line(TRACK_ID, track))).collect()
}

/// The value for a `<points>`, which cannot skip a landmark or hide one.
fn plain_points(object: &Object) -> Option<String> {
    let points = placed(object).enumerate().map(|(count, (slot, landmark))| {
        (count == slot && landmark.visibility == Visibility::Visible).then(|| point_text(landmark.position))
    });
    points.collect::<Option<Vec<_>>>().map(|points| points.join(";"))
}

fn point_attributes(landmark: &Landmark) -> [(&'static str, String); 3] {
    let is = |state| u8::from(landmark.visibility == state).to_string();
    [
        ("outside", is(Visibility::Absent)),
        ("occluded", is(Visibility::Hidden)),
        ("points", point_text(landmark.position)),
    ]
}

fn skeleton_points(object: &Object, class: &Class) -> Vec<String> {
    let line = |(slot, landmark)| {
        let attributes = point_attributes(&landmark).map(|(name, value)| format!("{name}=\"{value}\"")).join(" ");
        format!("<points label=\"{}\" source=\"manual\" {attributes}></points>", escaped(&class.landmarks.name(slot)))
    };
    padded(object, class.landmarks.names.len()).enumerate().map(line).collect()
}
