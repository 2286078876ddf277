//! LabelMe and X-AnyLabeling: a JSON file beside each image.
//!
//! A shape and the points that share its `group_id` are one object, and each point's label names a landmark.
//! Polygons that share a label and a `group_id` are the pieces of one object.

mod bodies;
mod embedded;
mod groups;
mod read;
mod write;

use super::toolkit::*;

use bodies::Dialect;

/// How many label files are looked at to tell which program wrote them.
const FILES_JUDGED: usize = 24;

#[derive(Clone, Copy)]
struct LabelMe(Dialect);

const CAPABILITIES: Capabilities = Capabilities {
    is_writable: true,
    has_file_per_image: true,
    flags: Capabilities::ALL_FLAGS,
    landmarks: Landmarks::ByName,
    shapes: Shapes::ForBox,
    ..Capabilities::plain("LabelMe")
};

pub const FORMAT: Definition = Definition {
    image_folder: |image, _| image.split.as_deref().unwrap_or_default().into(),
    create,
    ..Definition::new(CAPABILITIES, &["json"], recognises, list)
};

fn create(dataset: &Dataset, _: Placement) -> Result<Vec<NewFile>> {
    let writer = LabelMe(Dialect::Common);
    create_all(&writer, dataset, |image| writer.label_file(image))
}

fn recognises(_: &Path, head: &str) -> bool {
    opens_with(head, '{') && (has_key(head, "shapes", "[") || has_key(head, "imageData", "\""))
}

fn list(input: &ReaderInput) -> Result<Contents> {
    let mut contents = pair(input, input.survey.with_extension(&["json"]).collect());
    embedded::add_images(input, &mut contents);
    let heads = input.survey.with_extension(&["json"]).take(FILES_JUDGED).map(|file| head(&input.root().join(file)));
    let labelme = LabelMe(heads.filter_map(|head| Dialect::of(&head)).next().unwrap_or(Dialect::Common));
    Ok(Contents { reader: Some(Box::new(labelme)), writer: Some(Box::new(Sidecars(labelme))), ..contents })
}
