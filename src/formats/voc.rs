//! Pascal VOC: an XML file per image, and lists of splits in `ImageSets/Main`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use roxmltree::Node;
use rustc_hash::FxHashMap;

use super::contents::{Contents, Source};
use super::discovery::names::{file_name, folder_of, split_in, stated_path, stem, usual_split_name};
use super::discovery::pairing::pair;
use super::gathering::{Found, rotate};
use super::revision::{Changes, Kept};
use super::sidecar::{Labels, SidecarReader, SidecarWriter, Sidecars, Subject, create_all};
use super::syntax::{Parse, Patch, coordinate, corners, is_yes, number, pixels, rows, stated_size, xml};
use super::{Format, LabelFormat, NewFile, Placement, unsupported};
use crate::Result;
use crate::dataset::{Class, Dataset, Flags, ImageEntry, LabelState, Object, Outline, Shape};
use crate::geometry::{Point, Rect};

const SIDES: [&str; 4] = ["xmin", "ymin", "xmax", "ymax"];
const LISTS: &str = "ImageSets/Main";

pub struct Voc;

impl LabelFormat for Voc {
    fn extensions(&self) -> &'static [&'static str] {
        &["xml"]
    }

    fn recognises(&self, _: &Path, head: &str) -> bool {
        xml::begins_with(head, "annotation")
    }

    fn list(&self, source: &Source) -> Result<Contents> {
        let mut contents = pair(source, Format::Voc, source.survey.with_extension(&["xml"]).collect());
        read_splits(source, &mut contents)?;
        Ok(Contents { reader: Some(Box::new(Self)), writer: Some(Box::new(Sidecars(Self))), ..contents })
    }

    fn image_folder(&self, _: &ImageEntry, _: &Dataset) -> PathBuf {
        "JPEGImages".into()
    }

    fn create(&self, dataset: &Dataset, placement: Placement) -> Result<Vec<NewFile>> {
        if placement == Placement::InPlace {
            return create_all(self, dataset, |image| image.with_extension("xml"));
        }
        let mut files =
            create_all(self, dataset, |image| Path::new("Annotations").join(format!("{}.xml", stem(image))))?;
        let mut lists: BTreeMap<&str, String> = BTreeMap::new();
        for image in &dataset.images {
            *lists.entry(image.split.as_deref().unwrap_or("default")).or_default() +=
                &format!("{}\n", stem(&image.path));
        }
        files.extend(lists.into_iter().map(|(split, list)| (Path::new(LISTS).join(format!("{split}.txt")), list)));
        Ok(files)
    }
}

fn read_splits(source: &Source, contents: &mut Contents) -> Result<()> {
    // `cat_train.txt` says which images show a cat; it is no split.
    let is_split = |list: &&PathBuf| stem(list).rsplit_once('_').and_then(|(_, last)| split_in(last)).is_none();
    let is_list = |list: &&PathBuf| folder_of(list).ends_with(LISTS) || folder_of(list).ends_with("ImageSets");
    let mut lists: Vec<_> = source.survey.with_extension(&["txt"]).filter(is_list).filter(is_split).collect();
    if lists.is_empty() {
        return Ok(());
    }
    lists.sort_by_key(|list| split_in(&stem(list)).is_none());
    let mut by_stem: FxHashMap<String, Vec<_>> = FxHashMap::default();
    for (index, image) in contents.images.iter().enumerate() {
        by_stem.entry(stem(&image.path).trim().to_owned()).or_default().push(index);
    }
    for list in lists {
        let split = Arc::from(usual_split_name(&stem(list)));
        let home = list.ancestors().find(|folder| folder.ends_with("ImageSets")).map_or(Path::new(""), folder_of);
        for row in rows::lines(&source.read(list)?) {
            let stated = stated_path(row.text);
            let images = by_stem.get(&*file_name(&stated)).or_else(|| by_stem.get(&*stem(&stated)));
            let is_at_home = |&image: &usize| contents.images[image].path.starts_with(home);
            let mut images: Vec<_> = images.into_iter().flatten().copied().filter(is_at_home).collect();
            // The masks in `SegmentationClass` are named after their photos, but are no images without objects.
            let is_photo = |&image: &usize| {
                folder_of(&contents.images[image].path).ends_with("JPEGImages")
                    || source.root().join(&contents.label_files[image]).exists()
            };
            if images.len() > 1 && images.iter().any(is_photo) {
                images.retain(is_photo);
            }
            for image in images {
                contents.images[image].state = LabelState::Labelled;
                if &*split != "default" {
                    contents.assign_split(image, &split);
                }
            }
        }
    }
    Ok(())
}

impl SidecarReader for Voc {
    fn parse(&self, text: &str, _: &Path) -> Parse<Labels> {
        let text = xml::parsable(text);
        let document = xml::parse(&text)?;
        let root = xml::root(&document, "annotation")?;
        let side = |name| number(&xml::child_text(xml::child(root, "size")?, name)?).ok();
        let size = stated_size(side("width"), side("height"));
        let mut labels = Labels { size, image_name: xml::child_text(root, "filename"), ..Labels::default() };
        for node in xml::children(root, "object") {
            if xml::child(node, "robndbox").is_some() && xml::child(node, "bndbox").is_none() {
                labels.skipped.push(xml::flaw(node, unsupported::message("roLabelImg")));
                labels.is_unusable = true;
            } else {
                labels.take(read_object(node));
            }
        }
        Ok(labels)
    }
}

fn read_object(node: Node) -> Parse<Found> {
    let bounds = xml::child(node, "bndbox").ok_or_else(|| xml::flaw(node, "an object has no <bndbox>"))?;
    let mut sides = [0.0; 4];
    for (side, name) in sides.iter_mut().zip(SIDES) {
        let stated = xml::child(bounds, name).ok_or_else(|| xml::flaw(bounds, format!("<bndbox> has no <{name}>")))?;
        *side = number(&xml::text(stated)).map_err(|message| xml::flaw(stated, message))?;
    }
    let flag = |name| xml::child_text(node, name).is_some_and(|text| is_yes(&text));
    let outline = xml::child(node, "polygon").map(read_polygon);
    let mut object = Object {
        flags: Flags { difficult: flag("difficult"), truncated: flag("truncated"), crowd: false },
        shape: if outline.is_some() { Shape::BoxWithOutline } else { Shape::Box },
        outline: outline.map(Into::into),
        ..Object::boxed(0, corners(sides).map_err(|message| xml::flaw(bounds, message))?)
    };
    let mut attributes = xml::children(node, "attributes").flat_map(|list| xml::children(list, "attribute"));
    let rotation =
        attributes.find(|attribute| xml::child_text(*attribute, "name").is_some_and(|name| name == "rotation"));
    if let Some(degrees) = rotation.and_then(|attribute| number(&xml::child_text(attribute, "value")?).ok()) {
        rotate(&mut object, degrees);
    }
    Ok(Found::new(xml::child_text(node, "name").unwrap_or_default(), node.range().start, object))
}

/// Roboflow's `<x1>`, `<y1>`, `<x2>` and so on, or points with an `<x>` and a `<y>` each.
fn read_polygon(polygon: Node) -> Outline {
    let coordinates = polygon.descendants().filter(|node| node.tag_name().name().starts_with(['x', 'y', 'X', 'Y']));
    let numbers: Result<Vec<_>, _> = coordinates.map(|node| number(&xml::text(node)).and_then(coordinate)).collect();
    Outline::new(numbers.map(|numbers| numbers.as_chunks().0.iter().map(|&[x, y]| Point::new(x, y)).collect()), false)
}

impl SidecarWriter for Voc {
    fn blank(&self, subject: &Subject) -> String {
        let element = |name: &str, text: &str| format!("\t<{name}>{}</{name}>\n", xml::escaped(text));
        let mut text = "<annotation>\n".to_owned();
        text += &element("folder", &file_name(folder_of(subject.path())));
        text += &element("filename", &file_name(subject.path()));
        if let Some(size) = subject.size() {
            let sides = [("width", size.width), ("height", size.height), ("depth", 3)];
            text += &format!(
                "\t<size>\n\t{}\t</size>\n",
                sides.map(|(name, side)| element(name, &side.to_string())).join("\t")
            );
        }
        text + &element("segmented", "0") + "</annotation>\n"
    }

    fn patch(&self, text: &str, changes: &Changes, _: &Subject) -> Parse<Patch> {
        if let Some(patch) = plain_renaming(text, changes).filter(|_| changes.new_size.is_none()) {
            return Ok(patch);
        }
        let text = xml::parsable(text);
        let document = xml::parse(&text)?;
        let root = document.root_element();
        let nodes: FxHashMap<_, _> = xml::children(root, "object").map(|node| (node.range().start, node)).collect();
        let mut patch = Patch::default();
        changes.removed.iter().filter_map(|start| nodes.get(start)).for_each(|node| xml::remove(&mut patch, *node));
        for kept in &changes.kept {
            change_object(
                &mut patch,
                *nodes.get(&kept.start).ok_or_else(|| xml::flaw(root, "an object has gone"))?,
                kept,
            );
        }
        for (name, side) in changes.new_sides(["width", "height"]) {
            if let Some(field) = xml::child(root, "size").and_then(|size| xml::child(size, name)) {
                xml::set_text(&mut patch, field, &side);
            }
        }
        let added = changes.added.iter().flat_map(|object| object_lines(object, &changes.classes[object.class]));
        xml::append(&mut patch, root, &added.collect::<Vec<_>>());
        Ok(patch)
    }
}

/// The patch for changes that are only new names, if each object begins with its `<name>` as nearly all do.
/// Renaming a class reaches every file, and parsing them would be most of the wait.
fn plain_renaming(text: &str, changes: &Changes) -> Option<Patch> {
    let is_otherwise_same = |kept: &Kept| !kept.is_moved() && kept.before.flags == kept.after.flags;
    if !changes.added.is_empty() || !changes.removed.is_empty() || !changes.kept.iter().all(is_otherwise_same) {
        return None;
    }
    let mut patch = Patch::default();
    for kept in changes.kept.iter().filter(|kept| kept.is_renamed()) {
        let rest = text[kept.start..].strip_prefix("<object>")?.trim_ascii_start().strip_prefix("<name>")?;
        let (start, length) =
            (text.len() - rest.len(), rest.find('<').filter(|&end| rest[end..].starts_with("</name>"))?);
        patch.replace(start..start + length, xml::escaped(&kept.class.name));
    }
    Some(patch)
}

fn sides(rect: Rect) -> [f64; 4] {
    [rect.x1, rect.y1, rect.x2, rect.y2]
}

fn change_object(patch: &mut Patch, node: Node, kept: &Kept) {
    let (before, after) = (kept.before.flags, kept.after.flags);
    let fields = [
        ("name", kept.is_renamed(), kept.class.name.clone()),
        ("truncated", before.truncated != after.truncated, u8::from(after.truncated).to_string()),
        ("difficult", before.difficult != after.difficult, u8::from(after.difficult).to_string()),
    ];
    let mut missing = Vec::new();
    for (name, _, text) in fields.into_iter().filter(|(_, has_changed, _)| *has_changed) {
        match xml::child(node, name) {
            Some(field) => xml::set_text(patch, field, &text),
            None => missing.push(format!("<{name}>{}</{name}>", xml::escaped(&text))),
        }
    }
    xml::append(patch, node, &missing);
    let Some(rect) = kept.after.bounds().filter(|_| kept.is_moved()) else { return };
    for (name, side) in SIDES.into_iter().zip(sides(rect)) {
        let field = xml::child(node, "bndbox").and_then(|bounds| xml::child(bounds, name));
        if let Some(field) = field.filter(|field| number(&xml::text(*field)) != Ok(side)) {
            xml::set_text(patch, field, &pixels(side));
        }
    }
}

fn object_lines(object: &Object, class: &Class) -> Vec<String> {
    let Some(rect) = object.bounds() else { return Vec::new() };
    let mut lines = vec![
        "<object>".to_owned(),
        format!("\t<name>{}</name>", xml::escaped(&class.name)),
        "\t<pose>Unspecified</pose>".to_owned(),
        format!("\t<truncated>{}</truncated>", u8::from(object.flags.truncated)),
        format!("\t<difficult>{}</difficult>", u8::from(object.flags.difficult)),
        "\t<bndbox>".to_owned(),
    ];
    lines.extend(
        SIDES.into_iter().zip(sides(rect)).map(|(name, side)| format!("\t\t<{name}>{}</{name}>", pixels(side))),
    );
    lines.push("\t</bndbox>".to_owned());
    if let Some(polygon) = object.trace_outline().as_ref().and_then(Outline::only_polygon) {
        let point = |(n, point): (usize, &Point)| {
            format!("\t\t<x{n}>{}</x{n}><y{n}>{}</y{n}>", pixels(point.x), pixels(point.y))
        };
        lines.push("\t<polygon>".to_owned());
        lines.extend((1..).zip(polygon).map(point));
        lines.push("\t</polygon>".to_owned());
    }
    lines.push("</object>".to_owned());
    lines
}
