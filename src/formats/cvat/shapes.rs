//! Changing, removing and adding the shapes of one image.

use roxmltree::Node;
use rustc_hash::FxHashMap;

use super::read::{Group, flag_node, groups};
use crate::dataset::{Class, Flags, Landmark, Object, Visibility};
use crate::formats::Format;
use crate::formats::revision::{Changes, Kept, padded, placed};
use crate::formats::syntax::xml::{self, escaped};
use crate::formats::syntax::{Patch, pixels};
use crate::geometry::Point;

pub fn shape_lines(objects: &[Object], classes: &[Class]) -> Vec<String> {
    let mut editor = Editor::default();
    objects.iter().for_each(|object| editor.add(object, &classes[object.class]));
    editor.added
}

/// The patch for an `<image>` that begins at `offset` in its file.
pub fn patch_image(image: Node, offset: usize, changes: &Changes) -> Patch {
    let by_start: FxHashMap<_, _> =
        groups(image).into_iter().map(|group| (offset + group.shape.range().start, group)).collect();
    let ids = image.children().filter_map(|shape| xml::attribute(shape, "group_id")?.parse::<u32>().ok());
    let mut editor = Editor { patch: Patch::default(), added: Vec::new(), last_group: ids.max().map_or(0, u64::from) };
    changes.removed.iter().filter_map(|start| by_start.get(start)).for_each(|group| editor.remove(*group));
    for kept in &changes.kept {
        if let Some(group) = by_start.get(&kept.start) {
            editor.change(*group, kept);
        }
    }
    changes.added.iter().for_each(|object| editor.add(object, &changes.classes[object.class]));
    xml::append(&mut editor.patch, image, &editor.added);
    editor.patch
}

#[derive(Default)]
struct Editor {
    patch: Patch,
    added: Vec<String>,
    last_group: u64,
}

impl Editor {
    fn remove(&mut self, group: Group) {
        [group.shape].into_iter().chain(group.skeleton).for_each(|node| xml::remove(&mut self.patch, node));
    }

    fn new_group(&mut self) -> String {
        self.last_group += 1;
        self.last_group.to_string()
    }

    fn add(&mut self, object: &Object, class: &Class) {
        let group = (object.rect.is_some() && placed(object).next().is_some()).then(|| self.new_group());
        let common = common_attributes(class, group.as_deref());
        let flags: Vec<_> =
            flag_values(object.flags).into_iter().filter(|(_, is_set)| *is_set).map(flag_line).collect();
        if let Some(outline) = object.trace_outline() {
            let points = Vec::from_iter(outline.polygons.iter().flatten().copied().map(point_text)).join(";");
            let polygon = format!("polygon points=\"{points}\"");
            let (tag, geometry) =
                outline.text_in(Format::Cvat.title()).unwrap_or(&polygon).split_once(' ').unwrap_or_default();
            self.added.extend(element(tag, &format!("{common} occluded=\"0\" {geometry}"), flags));
        } else if let Some(rect) = object.rect {
            let [x1, y1, x2, y2] = [rect.x1, rect.y1, rect.x2, rect.y2].map(pixels);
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
        for ((name, was_set), flag) in flag_values(before.flags).into_iter().zip(flag_values(after.flags)) {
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
                self.added.extend(element(
                    "skeleton",
                    &common_attributes(kept.class, Some(&id)),
                    skeleton_points(kept.after, kept.class),
                ));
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
            points.into_iter().for_each(|point| xml::remove(&mut self.patch, point));
            return skeleton_points(kept.after, kept.class);
        }
        for (point, landmark) in points.into_iter().zip(landmarks) {
            if super::read::landmark(point).ok() != Some(landmark) {
                point_attributes(&landmark)
                    .iter()
                    .for_each(|(name, value)| xml::set_attribute(&mut self.patch, point, name, value));
            }
        }
        Vec::new()
    }
}

pub fn element(tag: &str, attributes: &str, inside: Vec<String>) -> Vec<String> {
    let open = format!("<{tag}{}{attributes}>", if attributes.is_empty() { "" } else { " " });
    [open].into_iter().chain(inside.into_iter().map(|line| format!("\t{line}"))).chain([format!("</{tag}>")]).collect()
}

fn common_attributes(class: &Class, group: Option<&str>) -> String {
    let group = group.map(|id| format!(" group_id=\"{id}\"")).unwrap_or_default();
    format!("label=\"{}\" source=\"manual\" z_order=\"0\"{group}", escaped(&class.name))
}

fn flag_values(flags: Flags) -> [(&'static str, bool); 3] {
    [("difficult", flags.difficult), ("truncated", flags.truncated), ("crowd", flags.crowd)]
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
        format!("<points label=\"{}\" source=\"manual\" {attributes}></points>", escaped(&class.landmarks.name(slot)))
    };
    padded(object, class.landmarks.names.len()).enumerate().map(line).collect()
}
