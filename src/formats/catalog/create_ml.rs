//! CreateML: a JSON list of images, in one file or, from labelImg, in a file per image.

use serde::Deserialize;
use serde_json::Value;

use super::toolkit::*;

#[derive(Deserialize)]
struct Image {
    #[serde(alias = "imagefilename", alias = "imageFilename")]
    image: String,
    /// Read one by one, so that a bad one does not cost the others.
    #[serde(alias = "annotation")]
    annotations: Vec<Value>,
}

#[derive(Deserialize)]
struct Annotation<'a> {
    #[serde(borrow)]
    label: Text<'a>,
    coordinates: Centred,
}

#[derive(Deserialize)]
struct Centred {
    x: Number,
    y: Number,
    width: Number,
    height: Number,
}

pub const FORMAT: Definition =
    Definition::new(Capabilities::plain("CreateML"), &["json"], recognises, |input| list_documents(input, parse));

fn recognises(_: &Path, head: &str) -> bool {
    let is_empty = has_key(head, "image", "\"") && has_key(head, "annotations", "[") && !has_key(head, "data", "{");
    opens_with(head, '[') && (has_key(head, "coordinates", "{") || is_empty)
}

fn parse(_: &Path, text: &str) -> Parse<ParsedDocument> {
    let mut parsed = ParsedDocument::default();
    let list = json::items(text, json::document_start(text), |start, image: Parse<Image>| {
        let Image { image: name, annotations } = match image {
            Ok(image) => image,
            Err(flaw) => return parsed.flaws.push(flaw),
        };
        let mut listed = ListedImage { name, ..ListedImage::default() };
        for annotation in &annotations {
            let found =
                read_box(annotation, start).map_err(|message| Flaw::new(start, format!("box skipped: {message}")));
            listed.take(found, &mut parsed.flaws);
        }
        parsed.images.push(listed);
    })?;
    json::expect_end(text, list.end).map(|()| parsed)
}

fn read_box(annotation: &Value, start: usize) -> Result<NamedObject, String> {
    let Annotation { label, coordinates } = Annotation::deserialize(annotation).map_err(|error| error.to_string())?;
    let Centred { x, y, width, height } = coordinates;
    let rect = corner_and_size([x.0 - width.0 / 2.0, y.0 - height.0 / 2.0, width.0, height.0])?;
    Ok(NamedObject::new(label.0, start, Object::boxed(0, rect)))
}
