//! Patching CVAT files, and making new ones.

use std::path::Path;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::read::{label_list, owner};
use super::shapes::{element, patch_image, shape_lines};
use crate::Result;
use crate::dataset::{Class, Dataset, ImageIndex};
use crate::formats::Placement;
use crate::formats::discovery::names::{relative_to, with_slashes};
use crate::formats::documents::{Book, Library};
use crate::formats::revision::{Revision, Rewrite, Writer};
use crate::formats::storage::Baselines;
use crate::formats::syntax::xml::{self, escaped};
use crate::formats::syntax::{Draft, Parse, Patch, line_end};

pub struct CvatWriter(pub Library);

impl Writer for CvatWriter {
    fn rewrite(&self, revision: &Revision, baselines: &mut Baselines) -> Result<Vec<Rewrite>> {
        let changed = revision.changed_since(revision.opened);
        let rewrite = |(index, book): (usize, &Book)| {
            baselines.remember(&book.file, Some(book.text.clone()));
            let patch =
                self.patch_book(index, &changed, revision).map_err(|flaw| flaw.in_file(&book.file, &book.text))?;
            Ok((book.file.clone(), Some(Draft::new(book.text.clone(), patch))))
        };
        self.0.books.iter().enumerate().map(rewrite).collect()
    }
}

impl CvatWriter {
    /// Only the elements that change are parsed again, since the file may be huge.
    fn patch_book(&self, index: usize, changed: &[ImageIndex], revision: &Revision) -> Parse<Patch> {
        let Book { text, image_folder, header, .. } = &self.0.books[index];
        let mut patch = Patch::default();
        if let Some(header) = header.clone().filter(|_| revision.opened.classes != revision.now.classes) {
            patch.include(header.start, patch_labels(&text[header], revision)?);
        }
        let mut new_lines = Vec::new();
        let mut next_id =
            self.0.homes.iter().filter(|home| home.book == index).map(|home| home.spans.len()).sum::<usize>()..;
        for &image in changed.iter().filter(|&&image| self.0.homes[image].book == index) {
            let (spans, mut changes) = (&self.0.homes[image].spans, revision.changes(image));
            if spans.is_empty() && revision.now.images[image].is_labelled() {
                new_lines.extend(image_lines(revision.now, image, next_id.next().unwrap_or(0), image_folder));
            }
            for span in spans {
                let document = xml::parse(&text[span.clone()])?;
                patch.include(span.start, patch_image(document.root_element(), span.start, &changes));
                changes.added.clear();
                let mut sides = Patch::default();
                for (name, side) in changes.new_sides(["width", "height"]) {
                    xml::set_attribute(&mut sides, document.root_element(), name, &side);
                }
                patch.include(span.start, sides);
            }
        }
        if !new_lines.is_empty() {
            let end = text.rfind("</").map_or(0, |end| text[..end].trim_ascii_end().len());
            patch.insert(end, indented(&new_lines, line_end(text)));
        }
        Ok(patch)
    }
}

/// Lines for the inside of the outer element, each after a line end.
fn indented(lines: &[String], line_end: &str) -> String {
    lines.iter().flat_map(|line| [line_end, "  ", line]).collect::<String>().replace('\t', "  ")
}

fn patch_labels(meta: &str, revision: &Revision) -> Parse<Patch> {
    let document = xml::parse(meta)?;
    let Some(list) = label_list(document.root()) else { return Ok(Patch::default()) };
    let (opened, now) = (&revision.opened.classes, &revision.now.classes);
    let by_name: FxHashMap<_, _> = opened.iter().map(|class| &class.name).zip(0..).collect();
    let (mut patch, mut is_listed) = (Patch::default(), vec![false; now.len()]);
    let mut added = Vec::new();
    for label in xml::children(list, "label") {
        let (name, is_landmark) = owner(label);
        let Some(&place): Option<&usize> = by_name.get(&name) else { continue };
        let (class, has_same_landmarks) = (&now[place], now[place].landmarks.names == opened[place].landmarks.names);
        if class.is_removed() {
            xml::remove(&mut patch, label);
            continue;
        }
        if !std::mem::replace(&mut is_listed[place], true) && !has_same_landmarks {
            added.extend(landmark_label_lines(class));
        }
        if is_landmark && !has_same_landmarks {
            xml::remove(&mut patch, label);
        } else if let Some(field) =
            xml::child(label, if is_landmark { "parent" } else { "name" }).filter(|_| class.name != name)
        {
            xml::set_text(&mut patch, field, &class.name);
        }
    }
    added.extend(
        now.iter()
            .zip(is_listed)
            .filter(|(class, is_listed)| !is_listed && class.record.is_none() && !class.is_removed())
            .flat_map(|(class, _)| label_lines(class)),
    );
    xml::append(&mut patch, list, &added);
    Ok(patch)
}

fn field(tag: &str, text: &str) -> String {
    format!("<{tag}>{}</{tag}>", escaped(text))
}

fn label_lines(class: &Class) -> Vec<String> {
    let mut fields = vec![field("name", &class.name)];
    fields.extend(class.color.map(|[red, green, blue]| field("color", &format!("#{red:02x}{green:02x}{blue:02x}"))));
    fields.extend([field("type", "any"), field("attributes", "")]);
    [element("label", "", fields), landmark_label_lines(class)].concat()
}

fn landmark_label_lines(class: &Class) -> Vec<String> {
    let fields = |name: &str| {
        vec![field("name", name), field("type", "points"), field("attributes", ""), field("parent", &class.name)]
    };
    class.landmarks.names.iter().flat_map(|name| element("label", "", fields(name))).collect()
}

fn image_lines(dataset: &Dataset, image: ImageIndex, id: usize, folder: &Path) -> Vec<String> {
    let entry = &dataset.images[image];
    let mut attributes = format!("id=\"{id}\" name=\"{}\"", escaped(&with_slashes(&relative_to(&entry.path, folder))));
    attributes.extend(entry.split.as_ref().map(|split| format!(" subset=\"{}\"", escaped(split))));
    attributes
        .extend(dataset.image_size(image).map(|size| format!(" width=\"{}\" height=\"{}\"", size.width, size.height)));
    element("image", &attributes, shape_lines(&entry.objects, &dataset.classes))
}

pub fn create(dataset: &Dataset, placement: Placement) -> String {
    let folder = Path::new(if placement == Placement::Exported { "images" } else { "" });
    let labels = element("labels", "", dataset.classes.iter().flat_map(label_lines).collect());
    let task = [vec![field("size", &dataset.images.len().to_string()), field("mode", "annotation")], labels].concat();
    let head = [vec![field("version", "1.1")], element("meta", "", element("task", "", task))].concat();
    let images: String = (0..dataset.images.len())
        .into_par_iter()
        .map(|image| indented(&image_lines(dataset, image, image, folder), "\n"))
        .collect();
    format!(
        "<?xml version=\"1.0\" encoding=\"utf-8\"?>\n<annotations>{}{images}\n</annotations>\n",
        indented(&head, "\n")
    )
}
