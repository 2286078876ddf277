//! The XML of dlib's imglab: boxes, with named parts as landmarks.

use std::path::Path;

use roxmltree::Node;

use crate::Result;
use crate::dataset::{Landmark, Object};
use crate::formats::contents::{Contents, Source};
use crate::formats::discovery::names::stem;
use crate::formats::documents::{self, Listed, Sheet};
use crate::formats::gathering::Found;
use crate::formats::syntax::xml::{self, attribute, number_attribute};
use crate::formats::syntax::{Parse, is_yes, stated_size};
use crate::formats::{Format, LabelFormat};
use crate::geometry::{Point, Rect};

pub struct Dlib;

impl LabelFormat for Dlib {
    fn extensions(&self) -> &'static [&'static str] {
        &["xml"]
    }

    fn recognises(&self, _: &Path, head: &str) -> bool {
        xml::begins_with(head, "dataset")
    }

    fn stands_alone(&self, _: &Path) -> bool {
        true
    }

    fn list(&self, source: &Source) -> Result<Contents> {
        Ok(documents::read(source, Format::Dlib, parse)?.0)
    }
}

fn parse(file: &Path, text: &str) -> Parse<Sheet> {
    let text = xml::parsable(text);
    let document = xml::parse(&text)?;
    let root = xml::root(&document, "dataset")?;
    // Most of these files have one class and do not name it.
    let title = xml::child_text(root, "name").unwrap_or_default() + &stem(file);
    let usual_class = if title.to_lowercase().contains("face") { "face" } else { "object" };
    let mut sheet = Sheet::default();
    for node in xml::children(root, "images").flat_map(|images| xml::children(images, "image")) {
        let name = attribute(node, "file").ok_or_else(|| xml::flaw(node, "an image has no file"))?.to_owned();
        let size = stated_size(number_attribute(node, "width").ok(), number_attribute(node, "height").ok());
        let mut image = Listed { name, size, ..Listed::default() };
        xml::children(node, "box").for_each(|node| image.take(read_box(node, usual_class), &mut sheet.flaws));
        sheet.images.push(image);
    }
    Ok(sheet)
}

fn read_box(node: Node, usual_class: &str) -> Parse<Found> {
    let [left, top, width, height] = ["left", "top", "width", "height"].map(|name| number_attribute(node, name));
    let class = xml::child_text(node, "label").unwrap_or_else(|| usual_class.to_owned());
    let mut found =
        Found::new(class, node.range().start, Object::boxed(0, Rect::from_xywh(left?, top?, width?, height?)));
    found.object.flags.difficult = ["ignore", "difficult"].iter().any(|name| attribute(node, name).is_some_and(is_yes));
    // imglab sorts parts as text, which puts 10 before 2.
    let mut parts: Vec<_> =
        xml::children(node, "part").map(|part| (attribute(part, "name").unwrap_or_default(), part)).collect();
    parts.sort_by_key(|(name, _)| name.parse::<u32>().ok());
    for (name, part) in parts {
        found.landmark_names.push(name.to_owned());
        found
            .object
            .landmarks
            .push(Landmark::visible(Point::new(number_attribute(part, "x")?, number_attribute(part, "y")?)));
    }
    Ok(found)
}
