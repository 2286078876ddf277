//! Changing, removing and adding shapes.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::read::{Group, Stated, read};
use super::{CAPABILITIES, LabelMe};
use crate::formats::catalog::toolkit::*;

/// On the points of an object without a box, the key that holds its class.
const CLASS_KEY: &str = "object_label";

impl SidecarWriter for LabelMe {
    fn label_file(&self, image: &Path) -> PathBuf {
        image.with_extension("json")
    }

    fn blank(&self, target: &LabelTarget) -> String {
        let size = target.size();
        let file = serde_json::json!({
            "version": "5.5.0",
            "flags": {},
            "shapes": [],
            "imagePath": with_slashes(&relative_to(target.path(), folder_of(target.label_file))),
            "imageData": null,
            "imageHeight": size.map(|size| size.height),
            "imageWidth": size.map(|size| size.width),
        });
        format!("{file:#}\n")
    }

    fn patch(&self, text: &str, changes: &Changes, target: &LabelTarget) -> Parse<Patch> {
        let document = read(text)?;
        let groups: FxHashMap<_, _> = document.groups.iter().map(|group| (group.first().0, group)).collect();
        // Outlines keep their groups, so the numbers for new groups must come after those.
        let texts: Vec<_> = changes.added.iter().map(|object| object.shape.text_in(CAPABILITIES.title)).collect();
        let pieces = texts.iter().map(|text| pieces_of(text.as_deref().unwrap_or("[]"))).collect::<Parse<Vec<_>>>()?;
        let present = document.groups.iter().flat_map(Group::shapes).map(|(_, shape)| shape);
        let shapes = present.chain(pieces.iter().flatten().map(|(_, shape)| shape));
        let last_id = shapes.filter_map(|shape| shape.group_id.as_ref()?.number()).max().unwrap_or(0);
        let mut patcher = LabelMePatcher { text, last_id, ..LabelMePatcher::default() };
        for group in changes.removed.iter().filter_map(|start| groups.get(start)) {
            patcher.remove(group);
        }
        let (renamed, others): (Vec<_>, Vec<_>) = changes.kept.iter().partition(|kept| kept.is_renamed());
        let group_of = |kept: &Kept| groups.get(&kept.start).ok_or_else(|| Flaw::new(kept.start, "a shape has gone"));
        for kept in others.into_iter().chain(renamed) {
            patcher.keep_apart(group_of(kept)?, kept)?;
        }
        for kept in &changes.kept {
            patcher.change(group_of(kept)?, kept)?;
        }
        for (added, pieces) in changes.added.iter().zip(&pieces) {
            let class = &changes.classes[added.class];
            if !pieces.is_empty() {
                patcher.add_pieces(pieces, class, added.flags)?;
            } else if let Some(points) = added.only_polygon().as_deref().map(points_text) {
                patcher.added.push(object(&shape_members(&class.name, points, "null", "polygon", added.flags)));
            } else {
                patcher.add(added, class);
            }
        }
        if changes.new_size.is_some() {
            let file = ObjectText::at(text, json::document_start(text))?;
            // LabelMe would show a copy of the old photo in place of the file. Without a file, the copy is the photo.
            let stale_copy =
                (changes.old_size.is_some() && !is_embedded(target.path())).then(|| ("imageData", "null".to_owned()));
            for (key, value) in changes.new_sides(["imageWidth", "imageHeight"]).chain(stale_copy) {
                if let Some(span) = file.value(key) {
                    patcher.patch.replace(span, value);
                }
            }
        }
        edit_list(&mut patcher.patch, text, document.shapes, patcher.removed, &patcher.added)?;
        Ok(patcher.patch)
    }
}

#[derive(Default)]
struct LabelMePatcher<'a> {
    text: &'a str,
    last_id: i64,
    patch: Patch,
    removed: Vec<usize>,
    added: Vec<String>,
    /// Each label and group that an object has, and whether that object is a box.
    instances: FxHashMap<(String, Id), bool>,
}

impl LabelMePatcher<'_> {
    fn remove(&mut self, group: &Group) {
        self.removed.extend(group.shapes().map(|(start, _)| start));
    }

    fn new_id(&mut self) -> String {
        self.last_id = self.last_id.wrapping_add(1);
        self.last_id.to_string()
    }

    /// A new group for an object that would otherwise be read as a piece of another.
    fn id_to_stay_apart<'s>(&mut self, bodies: impl Iterator<Item = &'s Stated<'s>>, class: &Class) -> Option<String> {
        let mut bodies = bodies.peekable();
        let id = bodies.peek()?.group_id.clone()?;
        let is_box = bodies.all(Stated::is_box);
        match self.instances.entry((class.name.clone(), id)) {
            Entry::Occupied(other) if !(is_box && *other.get()) => Some(self.new_id()),
            entry => {
                entry.or_insert(is_box);
                None
            }
        }
    }

    fn keep_apart(&mut self, group: &Group, kept: &Kept) -> Parse<()> {
        // A box with landmarks is never a piece.
        if !group.points.is_empty() || placed(kept.after).next().is_some() {
            return Ok(());
        }
        let id = self.id_to_stay_apart(group.bodies().map(|(_, body)| body), kept.class);
        if let Some(id) = id.filter(|_| kept.is_renamed()) {
            for (start, _) in group.bodies() {
                ObjectText::at(self.text, *start)?.set(&mut self.patch, "group_id", &id);
            }
        }
        Ok(())
    }

    fn add_pieces(&mut self, pieces: &[(&str, Stated)], class: &Class, flags: Flags) -> Parse<()> {
        let id = self.id_to_stay_apart(pieces.iter().map(|(_, piece)| piece), class);
        for (text, piece) in pieces {
            let (shape, mut patch) = (ObjectText::at(text, 0)?, Patch::default());
            shape.set(&mut patch, "label", quoted(&class.name));
            shape.set(&mut patch, "flags", flags_text(flags, &piece.flags));
            if let Some(value) = shape.value("difficult") {
                patch.replace(value, flags.difficult.to_string());
            }
            if let Some(id) = &id {
                shape.set(&mut patch, "group_id", id);
            }
            self.added.push(patch.apply(text));
        }
        Ok(())
    }

    fn add(&mut self, added: &Object, class: &Class) {
        let slots: Vec<_> = placed(added).collect();
        if let ([(0, landmark)], None) = (&slots[..], added.rect) {
            return self.added.push(point_text(&class.name, landmark, "null", None, added.flags));
        }
        let id = if slots.is_empty() { "null".to_owned() } else { self.new_id() };
        if let Some(rect) = added.rect {
            let mut members = shape_members(&class.name, corners_text(rect, 2), &id, "rectangle", added.flags);
            members.extend(added.flags.difficult.then(|| ("difficult", "true".to_owned())));
            self.added.push(object(&members));
        }
        let (owner, flags) =
            if added.rect.is_some() { (None, Flags::default()) } else { (Some(&*class.name), added.flags) };
        let points =
            slots.iter().map(|(slot, landmark)| point_text(&class.landmarks.name(*slot), landmark, &id, owner, flags));
        self.added.extend(points);
    }

    fn change(&mut self, group: &Group, kept: &Kept) -> Parse<()> {
        let Kept { before, after, class, .. } = *kept;
        let has_same_slots = placed(before).map(|(slot, _)| slot).eq(placed(after).map(|(slot, _)| slot));
        if before.rect.is_some() != after.rect.is_some() || before.rect.is_none() && !has_same_slots {
            self.remove(group);
            self.add(after, class);
            return Ok(());
        }
        let (start, first) = group.first();
        let first_text = ObjectText::at(self.text, *start)?;
        for (start, shape) in [group.first()].into_iter().chain(&group.pieces) {
            let text = ObjectText::at(self.text, *start)?;
            if kept.is_renamed() && shape.object_label.is_none() {
                text.set(&mut self.patch, "label", quoted(&class.name));
            }
            if before.flags != after.flags {
                text.set(&mut self.patch, "flags", flags_text(after.flags, &shape.flags));
                if group.body.is_some() && before.flags.difficult != after.flags.difficult {
                    text.set(&mut self.patch, "difficult", after.flags.difficult.to_string());
                }
            }
        }
        if let Some(rect) = after.rect.filter(|_| kept.is_moved()) {
            first_text.set(&mut self.patch, "points", corners_text(rect, first.points.len()));
        }
        if group.body.is_none() && first.object_label.is_none() {
            change_point(&mut self.patch, &first_text, first, &after.landmarks[0]);
            return Ok(());
        }
        if has_same_slots { self.change_points(group, kept) } else { self.replace_points(group, kept, &first_text) }
    }

    fn change_points(&mut self, group: &Group, kept: &Kept) -> Parse<()> {
        for (slot, landmark) in placed(kept.after) {
            let Some((start, point)) = group.point(&kept.old_class.landmarks.name(slot)) else { continue };
            let point_text = ObjectText::at(self.text, *start)?;
            change_point(&mut self.patch, &point_text, point, &landmark);
            if kept.class.landmarks.name(slot) != point.label() {
                point_text.set(&mut self.patch, "label", quoted(&kept.class.landmarks.name(slot)));
            }
            if kept.is_renamed() && point.object_label.is_some() {
                point_text.set(&mut self.patch, CLASS_KEY, quoted(&kept.class.name));
            }
        }
        Ok(())
    }

    /// Lists a box's points anew, so that they stay in the template's order. Those that were there keep their text.
    fn replace_points(&mut self, group: &Group, kept: &Kept, body: &ObjectText) -> Parse<()> {
        self.removed.extend(group.points.iter().map(|(start, _)| start));
        let shared_id = group.points.first().and_then(|(_, point)| point.group_id.as_ref()).map(Id::to_string);
        let id = shared_id.unwrap_or_else(|| {
            let id = self.new_id();
            body.set(&mut self.patch, "group_id", &id);
            id
        });
        for (slot, landmark) in placed(kept.after) {
            let name = kept.class.landmarks.name(slot);
            self.added.push(match group.point(&name) {
                Some((start, point)) => {
                    let (text, mut patch) = (&self.text[*start..json::value_end(self.text, *start)?], Patch::default());
                    change_point(&mut patch, &ObjectText::at(text, 0)?, point, &landmark);
                    patch.apply(text)
                }
                None => point_text(&name, &landmark, &id, None, Flags::default()),
            });
        }
        Ok(())
    }
}

/// The shapes of an outline that was read from a LabelMe file, each with its text.
fn pieces_of(text: &str) -> Parse<Vec<(&str, Stated<'_>)>> {
    let mut pieces = Vec::new();
    json::items(text, 0, |start, shape: Parse<Stated>| {
        pieces.push(shape.and_then(|shape| Ok((&text[start..json::value_end(text, start)?], shape))));
    })?;
    pieces.into_iter().collect()
}

fn change_point(patch: &mut Patch, text: &ObjectText, point: &Stated, landmark: &Landmark) {
    if point.landmark().position != landmark.position {
        text.set(patch, "points", points_text(&[landmark.position]));
    }
    if point.landmark().visibility != landmark.visibility {
        text.set(patch, "difficult", (landmark.visibility == Visibility::Hidden).to_string());
    }
}

fn point_text(label: &str, landmark: &Landmark, id: &str, class: Option<&str>, flags: Flags) -> String {
    let mut members = shape_members(label, points_text(&[landmark.position]), id, "point", flags);
    members.extend((landmark.visibility == Visibility::Hidden).then(|| ("difficult", "true".to_owned())));
    members.extend(class.map(|class| (CLASS_KEY, quoted(class))));
    object(&members)
}

fn shape_members(label: &str, points: String, id: &str, kind: &str, flags: Flags) -> Vec<(&'static str, String)> {
    vec![
        ("label", quoted(label)),
        ("points", points),
        ("group_id", id.to_owned()),
        ("description", quoted("")),
        ("shape_type", quoted(kind)),
        ("flags", flags_text(flags, &serde_json::Value::Null)),
    ]
}

/// The flags that a shape had, with ours set among them.
fn flags_text(flags: Flags, others: &serde_json::Value) -> String {
    let mut all = others.as_object().cloned().unwrap_or_default();
    for (name, is_set) in flags.named() {
        if is_set || all.contains_key(name) {
            all.insert(name.to_owned(), is_set.into());
        }
    }
    serde_json::Value::from(all).to_string()
}

/// LabelMe gives a rectangle two corners, X-AnyLabeling four.
fn corners_text(Rect { x1, y1, x2, y2 }: Rect, count: usize) -> String {
    let corners = [(x1, y1), (x2, y1), (x2, y2), (x1, y2)].map(|(x, y)| Point::new(x, y));
    if count == 4 { points_text(&corners) } else { points_text(&[corners[0], corners[2]]) }
}

fn points_text(points: &[Point]) -> String {
    list(points.iter().map(|point| list([pixels(point.x), pixels(point.y)])))
}
