//! CVAT for images 1.1: one XML file.
//!
//! A shape and a skeleton that share a label and a `group_id` are one object, and so are such polygons.

mod bodies;
mod read;
mod shapes;
mod write;

use super::toolkit::*;

const CAPABILITIES: Capabilities = Capabilities {
    is_writable: true,
    lists_classes: true,
    flags: Capabilities::ALL_FLAGS,
    landmarks: Landmarks::ByName,
    shapes: Shapes::ForBox,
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
