//! Patching COCO files.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::document::Layout;
use super::records::{
    BOX_ONLY, GeometryText, annotation_text, box_text, category_text, has_shapes, image_text, keypoint_members,
    switches, template_members,
};
use crate::formats::catalog::toolkit::*;

impl PatchDocument for Layout {
    fn patch(document: &DocumentFile<Self>, images: &ChangedImages, revision: &Revision) -> Parse<Patch> {
        let mut patcher = CocoPatcher::new(document, revision, &category_ids(&revision.now.classes));
        for &(image, spans) in images {
            patcher.change_image(image, spans.first().map(|span| span.start))?;
        }
        patcher.finish()
    }
}

#[derive(Default)]
struct ListEdit {
    removed: Vec<usize>,
    added: Vec<String>,
}

struct CocoPatcher<'a> {
    document: &'a DocumentFile<Layout>,
    revision: &'a Revision<'a>,
    /// Where each class that the files list is in the dataset.
    places: Vec<ClassIndex>,
    /// This file's id for each present class.
    ids: Vec<Id>,
    is_used: Vec<bool>,
    has_shapes: bool,
    last_image_id: i64,
    last_annotation_id: i64,
    patch: Patch,
    images: ListEdit,
    annotations: ListEdit,
}

impl<'a> CocoPatcher<'a> {
    fn new(document: &'a DocumentFile<Layout>, revision: &'a Revision, usual_ids: &[i64]) -> Self {
        let places = revision.listed_classes();
        let mut own = vec![None; usual_ids.len()];
        for category in &document.layout.known_categories {
            own[places[category.class]] = Some(category.id.clone());
        }
        // The id of a deleted class is not given out again: predictions made earlier still use it.
        let taken: FxHashSet<_> =
            document.layout.known_categories.iter().filter_map(|category| category.id.number()).collect();
        let mut spare = *taken.iter().chain(usual_ids).max().unwrap_or(&0);
        let mut fresh = |usual: i64| {
            spare = spare.wrapping_add(taken.contains(&usual).into());
            Id::Number(if taken.contains(&usual) { spare } else { usual })
        };
        Self {
            ids: own.into_iter().zip(usual_ids).map(|(own, &usual)| own.unwrap_or_else(|| fresh(usual))).collect(),
            is_used: vec![false; usual_ids.len()],
            has_shapes: has_shapes(revision.now),
            last_image_id: document.layout.last_image_id,
            last_annotation_id: document.layout.last_annotation_id,
            patch: Patch::default(),
            images: ListEdit::default(),
            annotations: ListEdit::default(),
            document,
            revision,
            places,
        }
    }

    fn change_image(&mut self, image: ImageIndex, start: Option<usize>) -> Parse<()> {
        let (dataset, changes) = (self.revision.now, self.revision.changes(image));
        let entry = &dataset.images[image];
        if self.revision.is_withdrawn(image) {
            self.images.removed.extend(start);
        } else if let Some(start) = start {
            for (key, side) in changes.new_sides(["width", "height"]) {
                ObjectText::at(&self.document.text, start)?.set(&mut self.patch, key, side);
            }
        } else if entry.is_labelled() {
            self.last_image_id = self.last_image_id.wrapping_add(1);
            let name = with_slashes(&relative_to(&entry.path, &self.document.image_folder));
            self.images.added.push(image_text(dataset, image, &Id::Number(self.last_image_id), &name));
        }
        let listed = &self.revision.opened.images[image];
        let id = listed.text_id.clone().map_or(Id::Number(listed.id.unwrap_or(self.last_image_id)), Id::Text);
        self.annotations.removed.extend(changes.removed);
        for added in changes.added {
            self.last_annotation_id = self.last_annotation_id.wrapping_add(1);
            self.is_used[added.class] = true;
            let ids = (self.last_annotation_id, &id, &self.ids[added.class]);
            let geometry = GeometryText::of(added, dataset, image, self.has_shapes);
            self.annotations.added.push(annotation_text(added, &dataset.classes[added.class], geometry, ids));
        }
        for kept in &changes.kept {
            let is_mask = |geometry: &Geometry| matches!(geometry, Geometry::Mask(_));
            let is_reshaped = kept.is_reshaped() || changes.new_size.is_some() && kept.after.shape.is(is_mask);
            if is_reshaped || kept.after.bounds() != kept.before.bounds() {
                self.change_geometry(kept, image, is_reshaped)?;
            }
            self.change_annotation(kept)?;
        }
        Ok(())
    }

    fn change_geometry(&mut self, kept: &Kept, image: ImageIndex, mut is_reshaped: bool) -> Parse<()> {
        let text = &self.document.text;
        let annotation = ObjectText::at(text, kept.start)?;
        let is_marked = |key| annotation.value(key).is_some_and(|mark| is_yes(&text[mark]));
        let has_corners = is_marked(BOX_ONLY) && kept.before.shape.is_box();
        is_reshaped |= has_corners;
        // Without its old text, a mask is written for the size that the image has now.
        let after = Object { shape: kept.after.geometry().map(Shape::new).unwrap_or_default(), ..kept.after.clone() };
        let mut new = GeometryText::of(&after, self.revision.now, image, self.has_shapes || has_corners);
        // A shape that is no `segmentation` comes from a rotation, and stays one for as long as it can.
        if !kept.before.shape.is_box() && kept.before.shape.text_in(super::CAPABILITIES.title).is_none() {
            let turned = kept.after.geometry().and_then(|geometry| shapes::box_and_turn(&geometry));
            let turned = turned.filter(|(_, degrees)| *degrees != 0.0);
            let attributes = annotation.value("attributes").and_then(|span| ObjectText::at(text, span.start).ok());
            if let Some(span) = attributes.and_then(|all| all.value("rotation")).or(annotation.value("rotation")) {
                self.patch.replace(span, pixels(turned.map_or(0.0, |(_, degrees)| degrees)));
            }
            if let Some((rect, _)) = turned {
                new.bbox = box_text(rect);
            }
            is_reshaped = turned.is_none();
        }
        annotation.set(&mut self.patch, "bbox", new.bbox);
        annotation.set(&mut self.patch, "area", new.area);
        if kept.before.rect.or(kept.after.rect).is_none() && !is_marked("points_only") {
            annotation.set(&mut self.patch, "points_only", "1");
        }
        if is_reshaped {
            annotation.set(&mut self.patch, "segmentation", new.segmentation.as_deref().unwrap_or("[]"));
            for (key, is_on) in new.marks.into_iter().filter(|&(key, is_on)| is_on != is_marked(key)) {
                annotation.set(&mut self.patch, key, u8::from(is_on).to_string());
            }
        }
        Ok(())
    }

    fn change_annotation(&mut self, kept: &Kept) -> Parse<()> {
        let Kept { before, after, old_class, class, .. } = *kept;
        let mut members = Vec::new();
        if before.class != after.class {
            self.is_used[after.class] = true;
            members.push(("category_id", self.ids[after.class].to_string()));
        }
        if kept.has_other_landmarks() || old_class.landmarks.names.len() != class.landmarks.names.len() {
            members.extend(keypoint_members(after, class));
        }
        members.extend(kept.new_track().map(|track| (TRACK_ID, track)));
        let switches = switches(before).into_iter().zip(switches(after)).filter(|(old, new)| old != new);
        members.extend(switches.map(|(_, (key, is_on))| (key, u8::from(is_on).to_string())));
        if !members.is_empty() {
            let annotation = ObjectText::at(&self.document.text, kept.start)?;
            for (key, value) in &members {
                annotation.set(&mut self.patch, key, value);
            }
        }
        Ok(())
    }

    fn change_categories(&mut self) -> Parse<ListEdit> {
        let (opened, now) = (&self.revision.opened.classes, &self.revision.now.classes);
        let mut edit = ListEdit::default();
        let is_new = |class: &Class| class.record.is_none() && !class.is_removed();
        let mut is_wanted: Vec<_> = now.iter().zip(&self.is_used).map(|(class, &used)| used || is_new(class)).collect();
        for category in &self.document.layout.known_categories {
            let index = self.places[category.class];
            let (old, class) = (&opened[index], &now[index]);
            if class.is_removed() {
                edit.removed.extend(category.start);
                continue;
            }
            let Some(start) = category.start else {
                is_wanted[index] |= old.name != class.name;
                continue;
            };
            is_wanted[index] = false;
            let mut members = Vec::from_iter((old.name != class.name).then(|| ("name", quoted(&class.name))));
            if (&old.landmarks.names, &old.landmarks.edges) != (&class.landmarks.names, &class.landmarks.edges) {
                members.extend(template_members(&class.landmarks));
            }
            let text = ObjectText::at(&self.document.text, start)?;
            for (key, value) in &members {
                text.set(&mut self.patch, key, value);
            }
        }
        let wanted = (0..now.len()).filter(|&class| is_wanted[class]);
        edit.added.extend(wanted.map(|class| category_text(&now[class], &self.ids[class])));
        Ok(edit)
    }

    fn finish(mut self) -> Parse<Patch> {
        let categories = self.change_categories()?;
        let DocumentFile { text, layout: parts, .. } = self.document;
        let mut apply = |key, span: &Option<Range<usize>>, edit: ListEdit| match span {
            Some(span) => edit_list(&mut self.patch, text, span.clone(), edit.removed, &edit.added),
            None if edit.added.is_empty() => Ok(()),
            None => {
                add_member(&mut self.patch, text, parts.whole.clone(), key, &list(edit.added));
                Ok(())
            }
        };
        apply("images", &parts.images, self.images)?;
        apply("annotations", &parts.annotations, self.annotations)?;
        apply("categories", &parts.categories, categories)?;
        Ok(self.patch)
    }
}
