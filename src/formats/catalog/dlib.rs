//! The XML of dlib's imglab: boxes, with named parts as landmarks.

use roxmltree::Node;

use super::toolkit::*;

pub const FORMAT: Definition =
    Definition::new(Capabilities::plain("dlib XML"), &["xml"], recognises, |input| list_documents(input, parse));

fn recognises(_: &Path, head: &str) -> bool {
    xml::begins_with(head, "dataset")
}

fn parse(file: &Path, text: &str) -> Parse<ParsedDocument> {
    let text = xml::parsable(text);
    let document = xml::parse(&text)?;
    let root = xml::root(&document, "dataset")?;
    // Most of these files have one class and do not name it.
    let title = xml::child_text(root, "name").unwrap_or_default() + &stem(file);
    let usual_class = if title.to_lowercase().contains("face") { "face" } else { "object" };
    let mut parsed = ParsedDocument::default();
    for node in xml::children(root, "images").flat_map(|images| xml::children(images, "image")) {
        let name = attribute(node, "file").ok_or_else(|| xml::flaw(node, "an image has no file"))?.to_owned();
        let size = stated_size(number_attribute(node, "width").ok(), number_attribute(node, "height").ok());
        let mut image = ListedImage { name, size, ..ListedImage::default() };
        for node in xml::children(node, "box") {
            image.take(read_box(node, usual_class), &mut parsed.flaws);
        }
        parsed.images.push(image);
    }
    Ok(parsed)
}

fn read_box(node: Node, usual_class: &str) -> Parse<NamedObject> {
    let [left, top, width, height] = ["left", "top", "width", "height"].map(|name| number_attribute(node, name));
    let class = xml::child_text(node, "label").unwrap_or_else(|| usual_class.to_owned());
    let mut found =
        NamedObject::new(class, node.range().start, Object::boxed(0, Rect::from_xywh(left?, top?, width?, height?)));
    found.object.flags.difficult = ["ignore", "difficult"].iter().any(|name| attribute(node, name).is_some_and(is_yes));
    // imglab sorts parts as text, which puts 10 before 2.
    let mut parts: Vec<_> =
        xml::children(node, "part").map(|part| (attribute(part, "name").unwrap_or_default(), part)).collect();
    parts.sort_by_key(|(name, _)| name.parse::<u32>().ok());
    for (name, part) in parts {
        found.landmark_names.push(name.to_owned());
        let position = Point::new(number_attribute(part, "x")?, number_attribute(part, "y")?);
        found.object.landmarks.push(Landmark::visible(position));
    }
    Ok(found)
}
