//! Changing, removing and adding shapes.

use rustc_hash::FxHashMap;

use super::bodies::{Body, Dialect, points_text};
use super::groups::{Groups, has_landmarks, may_join_others};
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
        let dialect = Dialect::of(&text[document.shapes.clone()]).unwrap_or(self.0);
        let mut patcher = LabelMePatcher { text, last_id, dialect, ..LabelMePatcher::default() };
        patcher.groups = Groups::of(&document.groups);
        for group in changes.removed.iter().filter_map(|start| groups.get(start)) {
            patcher.remove(group);
        }
        // An object that is as it was has the first claim to its group.
        let (altered, others): (Vec<&Kept>, Vec<_>) = changes.kept.iter().partition(|kept| may_join_others(kept));
        for kept in others.into_iter().chain(altered) {
            patcher.change(groups.get(&kept.start).ok_or_else(|| Flaw::new(kept.start, "a shape has gone"))?, kept)?;
        }
        for (added, pieces) in changes.added.iter().zip(&pieces) {
            patcher.add(added, &changes.classes[added.class], pieces)?;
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
    dialect: Dialect,
    groups: Groups,
}

impl LabelMePatcher<'_> {
    fn remove(&mut self, group: &Group) {
        self.removed.extend(group.shapes().map(|(start, _)| start));
    }

    fn new_id(&mut self) -> String {
        self.last_id = self.last_id.wrapping_add(1);
        self.last_id.to_string()
    }

    /// `pieces` are the shapes that it was read from, if it has kept them.
    fn add(&mut self, added: &Object, class: &Class, pieces: &[(&str, Stated)]) -> Parse<()> {
        let slots: Vec<_> = placed(added).collect();
        if let ([(0, landmark)], None) = (&slots[..], added.rect) {
            self.added.push(point_text(&class.name, landmark, "null", None, added.flags));
            return Ok(());
        }
        let bodies = if pieces.is_empty() { Body::all_of(added, None, self.dialect) } else { Vec::new() };
        let own_id = pieces.first().and_then(|(_, piece)| piece.group_id.as_ref());
        let needs_id =
            !slots.is_empty() || bodies.len() > 1 || own_id.is_some_and(|id| !self.groups.claim(id, added, class));
        let new_id = needs_id.then(|| self.new_id());
        for (text, piece) in pieces {
            let (shape, mut patch) = (ObjectText::at(text, 0)?, Patch::default());
            shape.set(&mut patch, "label", quoted(&class.name));
            shape.set(&mut patch, "flags", flags_text(added.flags, &piece.flags));
            if added.track.is_some() || shape.value(TRACK_ID).is_some() {
                shape.set(&mut patch, TRACK_ID, track_text(added.track));
            }
            if let Some(value) = shape.value("difficult") {
                patch.replace(value, added.flags.difficult.to_string());
            }
            if let Some(id) = &new_id {
                shape.set(&mut patch, "group_id", id);
            }
            self.added.push(patch.apply(text));
        }
        let id = new_id.as_deref().unwrap_or("null");
        self.added.extend(bodies.into_iter().map(|body| body_text(body, class, id, added)));
        let (owner, flags) =
            if added.rect.is_some() { (None, Flags::default()) } else { (Some(&*class.name), added.flags) };
        let points =
            slots.iter().map(|(slot, landmark)| point_text(&class.landmarks.name(*slot), landmark, id, owner, flags));
        self.added.extend(points);
        Ok(())
    }

    fn change(&mut self, group: &Group, kept: &Kept) -> Parse<()> {
        let Kept { before, after, class, .. } = *kept;
        let has_same_slots = placed(before).map(|(slot, _)| slot).eq(placed(after).map(|(slot, _)| slot));
        if before.rect.is_some() != after.rect.is_some() || before.rect.is_none() && !has_same_slots {
            self.remove(group);
            return self.add(after, class, &[]);
        }
        let (start, first) = group.first();
        let is_redrawn = kept.is_reshaped() || kept.is_moved() && after.shape.is_box();
        let mut bodies = is_redrawn.then(|| Body::all_of(after, Some(first), self.dialect).into_iter());
        let new_id =
            self.needs_new_id(group, kept, bodies.as_ref().map_or(0, ExactSizeIterator::len)).then(|| self.new_id());
        for (start, shape) in [group.first()].into_iter().chain(&group.pieces) {
            let text = ObjectText::at(self.text, *start)?;
            match bodies.as_mut().map(Iterator::next) {
                Some(Some(body)) => body.write_over(&mut self.patch, &text, shape),
                Some(None) => {
                    self.removed.push(*start);
                    continue;
                }
                None => {}
            }
            if let Some(id) = &new_id {
                text.set(&mut self.patch, "group_id", id);
            }
            if let Some(track) = kept.new_track() {
                text.set(&mut self.patch, TRACK_ID, track);
            }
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
        let id = new_id.clone().or(first.group_id.as_ref().map(Id::to_string)).unwrap_or("null".to_owned());
        self.added.extend(bodies.into_iter().flatten().map(|body| body_text(body, class, &id, after)));
        if group.body.is_none() && first.object_label.is_none() {
            change_point(&mut self.patch, &ObjectText::at(self.text, *start)?, first, &after.landmarks[0]);
            return Ok(());
        }
        match has_same_slots && new_id.is_none() {
            true => self.change_points(group, kept),
            false => self.replace_points(group, kept, &id),
        }
    }

    /// Whether an object that is to have this many new bodies must get a group of its own.
    fn needs_new_id(&mut self, group: &Group, kept: &Kept, bodies: usize) -> bool {
        let Some((_, body)) = &group.body else { return false };
        let gains_points = group.points.is_empty() && has_landmarks(kept.after);
        let Some(id) = body.group_id.as_ref().filter(|_| !gains_points) else { return gains_points || bodies > 1 };
        let is_apart = self.groups.claim(id, kept.after, kept.class);
        may_join_others(kept) && !is_apart || kept.has_other_kind() && self.groups.shares_landmarks(id)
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

    /// Lists an object's points anew, so that they stay in the template's order. Those that were there keep their text.
    fn replace_points(&mut self, group: &Group, kept: &Kept, id: &str) -> Parse<()> {
        self.removed.extend(group.points.iter().map(|(start, _)| start));
        for (slot, landmark) in placed(kept.after) {
            let name = kept.class.landmarks.name(slot);
            self.added.push(match group.point(&name) {
                Some((start, point)) => {
                    let (text, mut patch) = (&self.text[*start..json::value_end(self.text, *start)?], Patch::default());
                    let members = ObjectText::at(text, 0)?;
                    change_point(&mut patch, &members, point, &landmark);
                    if point.group_id.as_ref().is_none_or(|old| old.to_string() != id) {
                        members.set(&mut patch, "group_id", id);
                    }
                    patch.apply(text)
                }
                None => point_text(&name, &landmark, id, None, Flags::default()),
            });
        }
        Ok(())
    }
}

fn body_text(body: Body, class: &Class, id: &str, &Object { flags, track, .. }: &Object) -> String {
    let mut members = shape_members(&class.name, body.points, id, body.kind, flags);
    members.extend(track.map(|track| (TRACK_ID, track.to_string())));
    members.extend(flags.difficult.then(|| ("difficult", "true".to_owned())).into_iter().chain(body.extra));
    object(&members)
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
