//! LabelMe and X-AnyLabeling: a JSON file beside each image.
//!
//! A rectangle and the points that share its `group_id` are one object, and each point's label names a landmark.
//! Polygons that share a label and a `group_id` are the pieces of one object.

mod embedded;
mod read;
mod write;

use super::toolkit::*;

struct LabelMe;

const CAPABILITIES: Capabilities = Capabilities {
    is_writable: true,
    has_file_per_image: true,
    flags: Capabilities::ALL_FLAGS,
    landmarks: Landmarks::ByName,
    shapes: Shapes::OnePolygonForBox,
    ..Capabilities::plain("LabelMe")
};

pub const FORMAT: Definition = Definition {
    image_folder: |image, _| image.split.as_deref().unwrap_or_default().into(),
    create: |dataset, _| create_all(&LabelMe, dataset, |image| LabelMe.label_file(image)),
    ..Definition::new(CAPABILITIES, &["json"], recognises, list)
};

fn recognises(_: &Path, head: &str) -> bool {
    opens_with(head, '{') && (has_key(head, "shapes", "[") || has_key(head, "imageData", "\""))
}

fn list(input: &ReaderInput) -> Result<Contents> {
    let mut contents = pair(input, input.survey.with_extension(&["json"]).collect());
    embedded::add_images(input, &mut contents);
    Ok(Contents { reader: Some(Box::new(LabelMe)), writer: Some(Box::new(Sidecars(LabelMe))), ..contents })
}
