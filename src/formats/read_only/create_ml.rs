//! CreateML: a JSON list of images, in one file or, from labelImg, in a file per image.

use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use crate::Result;
use crate::dataset::Object;
use crate::formats::contents::{Contents, Source};
use crate::formats::documents::{self, Listed, Sheet};
use crate::formats::gathering::Found;
use crate::formats::syntax::json::{self, Number, Text, has_key, opens_with};
use crate::formats::syntax::{Flaw, Parse, corner_and_size};
use crate::formats::{Format, LabelFormat};

pub struct CreateMl;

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

impl LabelFormat for CreateMl {
    fn extensions(&self) -> &'static [&'static str] {
        &["json"]
    }

    fn recognises(&self, _: &Path, head: &str) -> bool {
        let is_empty = has_key(head, "image", "\"") && has_key(head, "annotations", "[") && !has_key(head, "data", "{");
        opens_with(head, '[') && (has_key(head, "coordinates", "{") || is_empty)
    }

    fn stands_alone(&self, _: &Path) -> bool {
        true
    }

    fn list(&self, source: &Source) -> Result<Contents> {
        Ok(documents::read(source, Format::CreateMl, |_, text| parse(text))?.0)
    }
}

fn parse(text: &str) -> Parse<Sheet> {
    let mut sheet = Sheet::default();
    let list = json::items(text, json::document_start(text), |start, image: Parse<Image>| {
        let Image { image: name, annotations } = match image {
            Ok(image) => image,
            Err(flaw) => return sheet.flaws.push(flaw),
        };
        let mut listed = Listed { name, ..Listed::default() };
        for annotation in &annotations {
            let found =
                read_box(annotation, start).map_err(|message| Flaw::new(start, format!("box skipped: {message}")));
            listed.take(found, &mut sheet.flaws);
        }
        sheet.images.push(listed);
    })?;
    json::expect_end(text, list.end).map(|()| sheet)
}

fn read_box(annotation: &Value, start: usize) -> Result<Found, String> {
    let Annotation { label, coordinates } = Annotation::deserialize(annotation).map_err(|error| error.to_string())?;
    let Centred { x, y, width, height } = coordinates;
    let rect = corner_and_size([x.0 - width.0 / 2.0, y.0 - height.0 / 2.0, width.0, height.0])?;
    Ok(Found::new(label.0, start, Object::boxed(0, rect)))
}
