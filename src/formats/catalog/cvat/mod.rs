//! CVAT for images 1.1: one XML file.
//!
//! A box and a skeleton that share a `group_id` are one object.

mod read;
mod shapes;
mod write;

use super::toolkit::*;

const CAPABILITIES: Capabilities = Capabilities {
    is_writable: true,
    lists_classes: true,
    flags: Capabilities::ALL_FLAGS,
    landmarks: Landmarks::ByName,
    shapes: Shapes::OnePolygonForBox,
    ..Capabilities::plain("CVAT XML")
};

pub const FORMAT: Definition = Definition {
    create: |dataset, placement| Ok(vec![("annotations.xml".into(), write::create(dataset, placement))]),
    ..Definition::new(CAPABILITIES, &["xml"], recognises, list)
};

fn recognises(_: &Path, head: &str) -> bool {
    xml::begins_with(head, "annotations")
}

fn list(input: &ReaderInput) -> Result<Contents> {
    let (contents, documents) = read_documents(input, |_, text| read::parse(text))?;
    Ok(Contents { writer: Some(Box::new(documents)), ..contents })
}
