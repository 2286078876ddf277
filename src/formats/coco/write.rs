//! Patching COCO files, and making new ones.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::document::Outline;
use crate::Result;
use crate::dataset::{Class, ClassIndex, Dataset, ImageIndex, LandmarkTemplate, Object, Shape};
use crate::formats::discovery::names::{file_name, relative_to, with_slashes};
use crate::formats::revision::{Kept, Revision, Rewrite, Writer, padded, placed};
use crate::formats::sidecar::size_of;
use crate::formats::storage::Baselines;
use crate::formats::syntax::json::{Id, quoted};
use crate::formats::syntax::json_edit::{ObjectText, add_member, edit_list, list, object};
use crate::formats::syntax::{Draft, Parse, Patch, pixels};
use crate::formats::{NewFile, Placement};
use crate::geometry::Rect;

#[derive(Default)]
pub struct CocoWriter {
    pub books: Vec<Book>,
    /// One for each image of the dataset.
    pub homes: Vec<Home>,
}

/// One file as it was opened.
pub struct Book {
    pub file: PathBuf,
    pub text: Arc<String>,
    pub outline: Outline,
    pub image_folder: PathBuf,
    pub categories: Vec<KnownCategory>,
    pub last_image_id: i64,
}

pub struct KnownCategory {
    /// Among the classes that the dataset was opened with.
    pub class: ClassIndex,
    pub id: Id,
    /// `None` if annotations use it but the file does not list it.
    pub start: Option<usize>,
}

/// The file that lists an image, or that will once the image has labels.
pub struct Home {
    pub book: usize,
    pub is_listed: bool,
}

impl Writer for CocoWriter {
    fn rewrite(&self, revision: &Revision, baselines: &mut Baselines) -> Result<Vec<Rewrite>> {
        let changed = revision.changed_since(revision.opened);
        let ids = category_ids(&revision.now.classes);
        let mut rewrites = Vec::new();
        for (index, book) in self.books.iter().enumerate() {
            baselines.remember(&book.file, Some(book.text.clone()));
            let mut editor = Editor::new(book, revision, &ids);
            let mut images = changed.iter().filter(|&&image| self.homes[image].book == index);
            let outcome = images.try_for_each(|&image| editor.change_image(image, self.homes[image].is_listed));
            let patch = outcome.and_then(|()| editor.finish()).map_err(|flaw| flaw.in_file(&book.file, &book.text))?;
            rewrites.push((book.file.clone(), Some(Draft::new(book.text.clone(), patch))));
        }
        Ok(rewrites)
    }
}

#[derive(Default)]
struct ListEdit {
    removed: Vec<usize>,
    added: Vec<String>,
}

struct Editor<'a> {
    book: &'a Book,
    revision: &'a Revision<'a>,
    /// Where each class that the dataset was opened with is now.
    places: Vec<Option<ClassIndex>>,
    /// This file's id for each present class.
    ids: Vec<Id>,
    is_used: Vec<bool>,
    last_image_id: i64,
    last_annotation_id: i64,
    patch: Patch,
    images: ListEdit,
    annotations: ListEdit,
}

impl<'a> Editor<'a> {
    fn new(book: &'a Book, revision: &'a Revision, usual_ids: &[i64]) -> Self {
        let places = revision.class_places();
        let mut own = vec![None; usual_ids.len()];
        for category in &book.categories {
            if let Some(class) = places[category.class] {
                own[class] = Some(category.id.clone());
            }
        }
        // The id of a deleted class is not given out again: predictions made earlier still use it.
        let taken: FxHashSet<_> = book.categories.iter().filter_map(|category| category.id.number()).collect();
        let mut spare = *taken.iter().chain(usual_ids).max().unwrap_or(&0);
        let mut fresh = |usual: i64| {
            spare = spare.wrapping_add(taken.contains(&usual).into());
            Id::Number(if taken.contains(&usual) { spare } else { usual })
        };
        Self {
            ids: own.into_iter().zip(usual_ids).map(|(own, &usual)| own.unwrap_or_else(|| fresh(usual))).collect(),
            is_used: vec![false; usual_ids.len()],
            last_image_id: book.last_image_id,
            last_annotation_id: book.outline.last_annotation_id,
            patch: Patch::default(),
            images: ListEdit::default(),
            annotations: ListEdit::default(),
            book,
            revision,
            places,
        }
    }

    fn change_image(&mut self, image: ImageIndex, is_listed: bool) -> Parse<()> {
        let (dataset, changes) = (self.revision.now, self.revision.changes(image));
        let entry = &dataset.images[image];
        if !is_listed && entry.is_labelled() {
            self.last_image_id = self.last_image_id.wrapping_add(1);
            let name = with_slashes(&relative_to(&entry.path, &self.book.image_folder));
            self.images.added.push(image_text(dataset, image, &Id::Number(self.last_image_id), &name));
        }
        let id = entry.text_id.clone().map_or(Id::Number(entry.id.unwrap_or(self.last_image_id)), Id::Text);
        self.annotations.removed.extend(changes.removed);
        for added in changes.added {
            self.last_annotation_id = self.last_annotation_id.wrapping_add(1);
            self.is_used[added.class] = true;
            let class = &dataset.classes[added.class];
            self.annotations.added.push(annotation_text(
                added,
                class,
                self.last_annotation_id,
                &id,
                &self.ids[added.class],
            ));
        }
        changes.kept.iter().try_for_each(|kept| self.change_annotation(kept))
    }

    fn change_annotation(&mut self, kept: &Kept) -> Parse<()> {
        let Kept { before, after, old_class, class, .. } = *kept;
        let mut members = Vec::new();
        if self.places[before.class] != Some(after.class) {
            self.is_used[after.class] = true;
            members.push(("category_id", self.ids[after.class].to_string()));
        }
        if let Some(bounds) = after.bounds().filter(|_| after.bounds() != before.bounds()) {
            members.push(("bbox", box_text(bounds)));
            members.extend((before.shape == Shape::Box).then(|| ("area", pixels(bounds.area()))));
        }
        if kept.has_other_landmarks() || old_class.landmarks.names.len() != class.landmarks.names.len() {
            members.extend(keypoint_members(after, class));
        }
        let switches = switches(before).into_iter().zip(switches(after)).filter(|(old, new)| old != new);
        members.extend(switches.map(|(_, (key, is_on))| (key, u8::from(is_on).to_string())));
        if !members.is_empty() {
            let annotation = ObjectText::at(&self.book.text, kept.start)?;
            members.iter().for_each(|(key, value)| annotation.set(&mut self.patch, key, value));
        }
        Ok(())
    }

    fn change_categories(&mut self) -> Parse<ListEdit> {
        let (opened, now) = (&self.revision.opened.classes, &self.revision.now.classes);
        let mut edit = ListEdit::default();
        let mut is_wanted: Vec<_> =
            now.iter().zip(&self.is_used).map(|(class, &is_used)| is_used || class.record.is_none()).collect();
        for category in &self.book.categories {
            let Some(index) = self.places[category.class] else {
                edit.removed.extend(category.start);
                continue;
            };
            let (old, class) = (&opened[category.class], &now[index]);
            let Some(start) = category.start else {
                is_wanted[index] |= old.name != class.name;
                continue;
            };
            is_wanted[index] = false;
            let mut members = Vec::from_iter((old.name != class.name).then(|| ("name", quoted(&class.name))));
            if (&old.landmarks.names, &old.landmarks.edges) != (&class.landmarks.names, &class.landmarks.edges) {
                members.extend(template_members(&class.landmarks));
            }
            let text = ObjectText::at(&self.book.text, start)?;
            members.iter().for_each(|(key, value)| text.set(&mut self.patch, key, value));
        }
        edit.added.extend(
            (0..now.len()).filter(|&class| is_wanted[class]).map(|class| category_text(&now[class], &self.ids[class])),
        );
        Ok(edit)
    }

    fn finish(mut self) -> Parse<Patch> {
        let categories = self.change_categories()?;
        let Book { text, outline, .. } = self.book;
        let mut apply = |key, span: &Option<Range<usize>>, edit: ListEdit| match span {
            Some(span) => edit_list(&mut self.patch, text, span.clone(), edit.removed, &edit.added),
            None if edit.added.is_empty() => Ok(()),
            None => {
                add_member(&mut self.patch, text, outline.whole.clone(), key, &list(edit.added));
                Ok(())
            }
        };
        apply("images", &outline.images, self.images)?;
        apply("annotations", &outline.annotations, self.annotations)?;
        apply("categories", &outline.categories, categories)?;
        Ok(self.patch)
    }
}

/// Each one's own id, or the next free one from 1 where it has none or shares it with an earlier one.
fn distinct_ids(own: impl Iterator<Item = Option<i64>> + Clone) -> Vec<i64> {
    let (mut last, mut taken) = (own.clone().flatten().max().unwrap_or(0), FxHashSet::default());
    let next = |own: Option<i64>| {
        own.filter(|&id| taken.insert(id)).unwrap_or_else(|| {
            last = last.wrapping_add(1);
            last
        })
    };
    own.map(next).collect()
}

pub fn category_ids(classes: &[Class]) -> Vec<i64> {
    distinct_ids(classes.iter().map(|class| class.id))
}

pub fn image_ids(dataset: &Dataset) -> Vec<i64> {
    distinct_ids(dataset.images.iter().map(|image| image.id))
}

pub fn create(dataset: &Dataset, placement: Placement) -> Vec<NewFile> {
    let mut splits: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (index, image) in dataset.images.iter().enumerate() {
        splits.entry(image.split.as_deref().filter(|_| placement == Placement::Exported)).or_default().push(index);
    }
    if splits.len() <= 1 {
        splits = BTreeMap::from([(None, (0..dataset.images.len()).collect())]);
    }
    let (image_ids, category_ids) = (image_ids(dataset), category_ids(&dataset.classes));
    let counts = dataset.images.iter().map(|image| image.objects.len() as i64);
    let first_ids: Vec<_> = counts.scan(1, |next, count| Some(std::mem::replace(next, *next + count))).collect();
    let listed = |&image: &ImageIndex| {
        let path = &dataset.images[image].path;
        let name = if placement == Placement::Exported { file_name(path).into_owned() } else { with_slashes(path) };
        image_text(dataset, image, &Id::Number(image_ids[image]), &name)
    };
    let annotations = |&image: &ImageIndex| {
        let (id, category_ids) = (Id::Number(image_ids[image]), &category_ids);
        dataset.images[image].objects.iter().zip(first_ids[image]..).map(move |(object, number)| {
            annotation_text(
                object,
                &dataset.classes[object.class],
                number,
                &id,
                &Id::Number(category_ids[object.class]),
            )
        })
    };
    let categories =
        dataset.classes.iter().zip(&category_ids).map(|(class, &id)| category_text(class, &Id::Number(id)));
    let lines = |items: Vec<String>| {
        if items.is_empty() { "[]".to_owned() } else { format!("[\n    {}\n  ]", items.join(",\n    ")) }
    };
    let categories = lines(categories.collect());
    let file = |(split, images): (Option<&str>, Vec<ImageIndex>)| {
        let annotations = lines(images.par_iter().flat_map_iter(annotations).collect());
        let images = lines(images.par_iter().map(listed).collect());
        let text = format!(
            "{{\n  \"info\": {{}},\n  \"licenses\": [],\n  \"images\": {images},\n  \"categories\": {categories},\n  \"annotations\": {annotations}\n}}\n"
        );
        (
            split.map_or("annotations.json".into(), |split| {
                Path::new("annotations").join(format!("instances_{split}.json"))
            }),
            text,
        )
    };
    splits.into_iter().map(file).collect()
}

fn image_text(dataset: &Dataset, image: ImageIndex, id: &Id, name: &str) -> String {
    let mut members = vec![("id", id.to_string()), ("file_name", quoted(name))];
    if let Some(size) = size_of(dataset, image) {
        members.extend([("width", size.width.to_string()), ("height", size.height.to_string())]);
    }
    object(&members)
}

fn category_text(class: &Class, id: &Id) -> String {
    let mut members = vec![("id", id.to_string()), ("name", quoted(&class.name)), ("supercategory", quoted(""))];
    if !class.landmarks.names.is_empty() {
        members.extend(template_members(&class.landmarks));
    }
    object(&members)
}

fn template_members(template: &LandmarkTemplate) -> [(&'static str, String); 2] {
    let edges = template.edges.iter().map(|(a, b)| format!("[{}, {}]", a + 1, b + 1));
    [("keypoints", list(template.names.iter().map(|name| quoted(name)))), ("skeleton", list(edges))]
}

fn annotation_text(annotated: &Object, class: &Class, id: i64, image: &Id, category: &Id) -> String {
    let bounds = annotated.bounds().unwrap_or_default();
    let mut members = vec![
        ("id", id.to_string()),
        ("image_id", image.to_string()),
        ("category_id", category.to_string()),
        ("bbox", box_text(bounds)),
        ("area", pixels(annotated.area.filter(|_| annotated.record.is_some()).unwrap_or(bounds.area()))),
    ];
    let switches = switches(annotated).into_iter().filter(|&(key, is_on)| is_on || key == "iscrowd");
    members.extend(switches.map(|(key, is_on)| (key, u8::from(is_on).to_string())));
    if !class.landmarks.names.is_empty() || !annotated.landmarks.is_empty() {
        members.extend(keypoint_members(annotated, class));
    }
    object(&members)
}

fn switches(object: &Object) -> [(&'static str, bool); 4] {
    let flags = object.flags;
    [
        ("iscrowd", flags.crowd),
        ("difficult", flags.difficult),
        ("truncated", flags.truncated),
        ("points_only", object.rect.is_none()),
    ]
}

fn keypoint_members(object: &Object, class: &Class) -> [(&'static str, String); 2] {
    let triples = padded(object, class.landmarks.names.len()).map(|landmark| match landmark.is_placed() {
        true => {
            format!("{}, {}, {}", pixels(landmark.position.x), pixels(landmark.position.y), landmark.visibility as u8)
        }
        false => "0, 0, 0".to_owned(),
    });
    [("keypoints", list(triples)), ("num_keypoints", placed(object).count().to_string())]
}

fn box_text(rect: Rect) -> String {
    list([rect.x1, rect.y1, rect.width(), rect.height()].map(pixels))
}
