//! Patching CVAT files, and making new ones.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::read::{Layout, label_list, owner};
use super::shapes::{patch_image, shape_lines};
use crate::formats::catalog::toolkit::*;

impl PatchDocument for Layout {
    /// Only the elements that change are parsed again, since the file may be huge.
    fn patch(document: &DocumentFile<Self>, images: &ChangedImages, revision: &Revision) -> Parse<Patch> {
        let DocumentFile { text, image_folder, layout, .. } = document;
        let mut patch = Patch::default();
        if let Some(meta) = layout.meta.clone().filter(|_| revision.opened.classes != revision.now.classes) {
            patch.include(meta.start, patch_labels(&text[meta], revision)?);
        }
        let (mut new_lines, mut next_id) = (Vec::new(), layout.next_image_id);
        for &(image, spans) in images {
            let mut changes = revision.changes(image);
            if spans.is_empty() && revision.now.images[image].is_labelled() {
                new_lines.extend(image_lines(revision.now, image, next_id, image_folder, layout));
                next_id += 1;
            }
            for span in spans {
                if revision.is_withdrawn(image) {
                    patch.remove(text[..span.start].trim_ascii_end().len()..span.end);
                } else {
                    let element = xml::parse(&text[span.clone()])?;
                    patch.include(span.start, patch_image(element.root_element(), span.start, &changes));
                    changes.added.clear();
                }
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
    for (class, is_listed) in now.iter().zip(is_listed) {
        if !is_listed && class.record.is_none() && !class.is_removed() {
            added.extend(label_lines(class));
        }
    }
    xml::append(&mut patch, list, &added);
    Ok(patch)
}

fn label_lines(class: &Class) -> Vec<String> {
    let mut fields = vec![field("name", &class.name)];
    fields.extend(class.color.map(|[red, green, blue]| field("color", format!("#{red:02x}{green:02x}{blue:02x}"))));
    fields.extend([field("type", "any"), field("attributes", "")]);
    [element("label", "", fields), landmark_label_lines(class)].concat()
}

fn landmark_label_lines(class: &Class) -> Vec<String> {
    let fields = |name: &str| {
        vec![field("name", name), field("type", "points"), field("attributes", ""), field("parent", &class.name)]
    };
    class.landmarks.names.iter().flat_map(|name| element("label", "", fields(name))).collect()
}

fn image_lines(dataset: &Dataset, image: ImageIndex, id: usize, folder: &Path, layout: &Layout) -> Vec<String> {
    let entry = &dataset.images[image];
    let path = with_slashes(&relative_to(&entry.path, folder));
    let in_subset = layout.subsets.iter().find_map(|subset| Some((name_within(&path, subset)?, Some(&**subset))));
    let (name, subset) = in_subset.unwrap_or((&path, entry.split.as_deref()));
    let mut attributes = format!("id=\"{id}\" name=\"{}\"", escaped(name));
    attributes.extend(subset.map(|subset| format!(" subset=\"{}\"", escaped(subset))));
    attributes
        .extend(dataset.image_size(image).map(|size| format!(" width=\"{}\" height=\"{}\"", size.width, size.height)));
    element("image", &attributes, shape_lines(&entry.objects, &dataset.classes))
}

pub fn create(dataset: &Dataset, placement: Placement) -> String {
    let folder = Path::new(if placement == Placement::Exported { "images" } else { "" });
    let labels = element("labels", "", dataset.classes.iter().flat_map(label_lines).collect());
    let task = [vec![field("size", dataset.images.len()), field("mode", "annotation")], labels].concat();
    let head = [vec![field("version", "1.1")], element("meta", "", element("task", "", task))].concat();
    let image_text = |image| indented(&image_lines(dataset, image, image, folder, &Layout::default()), "\n");
    let images: String = (0..dataset.images.len()).into_par_iter().map(image_text).collect();
    let head = indented(&head, "\n");
    format!("<?xml version=\"1.0\" encoding=\"utf-8\"?>\n<annotations>{head}{images}\n</annotations>\n")
}
