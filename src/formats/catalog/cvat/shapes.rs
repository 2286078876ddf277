//! Changing, removing and adding the shapes of one image.

use roxmltree::Node;
use rustc_hash::FxHashMap;

use super::CAPABILITIES;
use super::read::{Group, flag_node, groups};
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
    let mut patcher =
        CvatPatcher { patch: Patch::default(), added: Vec::new(), last_group: ids.max().map_or(0, u64::from) };
    for group in changes.removed.iter().filter_map(|start| by_start.get(start)) {
        patcher.remove(*group);
    }
    for (group, kept) in changes.kept.iter().filter_map(|kept| by_start.get(&kept.start).zip(Some(kept))) {
        patcher.change(*group, kept);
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
}

impl CvatPatcher {
    fn remove(&mut self, group: Group) {
        for node in [group.shape].into_iter().chain(group.skeleton) {
            xml::remove(&mut self.patch, node);
        }
    }

    fn new_group(&mut self) -> String {
        self.last_group += 1;
        self.last_group.to_string()
    }

    fn add(&mut self, object: &Object, class: &Class) {
        let group = (object.rect.is_some() && placed(object).next().is_some()).then(|| self.new_group());
        let common = common_attributes(class, group.as_deref());
        let flags: Vec<_> = object.flags.named().into_iter().filter(|(_, is_set)| *is_set).map(flag_line).collect();
        if let Some(geometry) = object.geometry() {
            let points = Vec::from_iter(geometry.polygons().concat().into_iter().map(point_text)).join(";");
            let text = object.shape.text_in(CAPABILITIES.title).unwrap_or(format!("polygon points=\"{points}\""));
            let (tag, geometry) = text.split_once(' ').unwrap_or_default();
            self.added.extend(element(tag, &format!("{common} occluded=\"0\" {geometry}"), flags));
        } else if let Some(rect) = object.rect {
            let [x1, y1, x2, y2] = rect.sides().map(pixels);
            let attributes = format!("{common} occluded=\"0\" xtl=\"{x1}\" ytl=\"{y1}\" xbr=\"{x2}\" ybr=\"{y2}\"");
            self.added.extend(element("box", &attributes, flags));
            self.added.extend(group.iter().flat_map(|_| element("skeleton", &common, skeleton_points(object, class))));
        } else if let Some(points) = plain_points(object).filter(|_| class.landmarks.names.is_empty()) {
            self.added.extend(element("points", &format!("{common} occluded=\"0\" points=\"{points}\""), flags));
        } else {
            self.added.extend(element("skeleton", &common, [flags, skeleton_points(object, class)].concat()));
        }
    }

    fn change(&mut self, group: Group, kept: &Kept) {
        let (Kept { before, after, class, .. }, shape) = (*kept, group.shape);
        let is_plain = xml::is(shape, "points");
        if before.rect.is_some() != after.rect.is_some() || is_plain && plain_points(after).is_none() {
            self.remove(group);
            return self.add(after, class);
        }
        if kept.is_renamed() {
            xml::set_attribute(&mut self.patch, shape, "label", &class.name);
        }
        if let Some(new) = after.rect.filter(|_| kept.is_moved()) {
            for (name, side) in [("xtl", new.x1), ("ytl", new.y1), ("xbr", new.x2), ("ybr", new.y2)] {
                if xml::number_attribute(shape, name).ok() != Some(side) {
                    xml::set_attribute(&mut self.patch, shape, name, &pixels(side));
                }
            }
        }
        let mut inside = Vec::new();
        for ((name, was_set), flag) in before.flags.named().into_iter().zip(after.flags.named()) {
            match flag_node(shape, name) {
                _ if was_set == flag.1 => {}
                Some(node) => xml::set_text(&mut self.patch, node, &flag.1.to_string()),
                None => inside.push(flag_line(flag)),
            }
        }
        if is_plain {
            if let Some(points) = plain_points(after).filter(|_| kept.has_other_landmarks()) {
                xml::set_attribute(&mut self.patch, shape, "points", &points);
            }
        } else if xml::is(shape, "skeleton") {
            inside.extend(self.change_points(shape, kept));
        } else {
            self.change_skeleton(group, kept);
        }
        xml::append(&mut self.patch, shape, &inside);
    }

    fn change_skeleton(&mut self, group: Group, kept: &Kept) {
        match group.skeleton {
            Some(skeleton) => {
                if kept.is_renamed() {
                    xml::set_attribute(&mut self.patch, skeleton, "label", &kept.class.name);
                }
                let added = self.change_points(skeleton, kept);
                xml::append(&mut self.patch, skeleton, &added);
            }
            None if placed(kept.after).next().is_some() => {
                let id = self.new_group();
                xml::set_attribute(&mut self.patch, group.shape, "group_id", &id);
                let common = common_attributes(kept.class, Some(&id));
                self.added.extend(element("skeleton", &common, skeleton_points(kept.after, kept.class)));
            }
            None => {}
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
    let group = group.map(|id| format!(" group_id=\"{id}\"")).unwrap_or_default();
    format!("label=\"{}\" input=\"manual\" z_order=\"0\"{group}", escaped(&class.name))
}

fn flag_line((name, is_set): (&str, bool)) -> String {
    format!("<attribute name=\"{name}\">{is_set}</attribute>")
}

fn point_text(point: Point) -> String {
    format!("{},{}", pixels(point.x), pixels(point.y))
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
        format!("<points label=\"{}\" input=\"manual\" {attributes}></points>", escaped(&class.landmarks.name(slot)))
    };
    padded(object, class.landmarks.names.len()).enumerate().map(line).collect()
}
