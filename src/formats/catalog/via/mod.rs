//! The VGG Image Annotator, versions 1 and 2: a project, or its regions as JSON or CSV.

mod regions;

use serde_json::Value;

use super::toolkit::*;
use regions::{ClassSource, Region};

const TITLES: [&str; 3] = ["filename", "regionshapeattributes", "regionattributes"];

/// An image's name and its regions, each of which may be unreadable.
type Entry = (String, Vec<Parse<Region>>);

pub const FORMAT: Definition =
    Definition::new(Capabilities::plain("VIA"), &["json", "csv"], recognises, list).distinctive();

fn recognises(path: &Path, head: &str) -> bool {
    if has_extension(path, &["csv"]) {
        return Table::find(head, TITLES).is_some();
    }
    // Converters leave VIA's keys in the files of other formats.
    let is_converted = ["annotations", "images", "shapes"].iter().any(|key| has_key(head, key, "["));
    has_key(head, "_via_settings", "{")
        || has_key(head, "base64_img_data", "\"")
        || !is_converted && ["shape_attributes", "file_attributes"].iter().any(|key| has_key(head, key, "{"))
}

fn list(input: &ReaderInput) -> Result<Contents> {
    let (mut contents, documents) = read_documents(input, parse)?;
    contents.remarks.extend(documents.files.into_iter().filter_map(|file| file.layout));
    contents.remarks.dedup();
    Ok(contents)
}

/// The layout is a remark on where the classes came from.
fn parse(file: &Path, text: &str) -> Parse<ParsedDocument<Option<String>>> {
    let (mut parsed, mut entries, mut declared) = (ParsedDocument::default(), Vec::new(), Value::Null);
    if has_extension(file, &["csv"]) {
        entries = read_table(text, &mut parsed.flaws)?;
    } else {
        let end = json::members(text, json::document_start(text), |key, start| match &*key {
            "_via_img_metadata" => json::members(text, start, |_, start| read_entry(text, start, &mut entries)),
            "_via_attributes" => {
                let end;
                (declared, end) = json::value_at(text, start)?;
                Ok(end)
            }
            key if key.starts_with("_via_") => json::value_end(text, start),
            _ => read_entry(text, start, &mut entries),
        })?;
        json::expect_end(text, end)?;
    }
    let source = ClassSource::choose(entries.iter().flat_map(|(_, regions)| regions).flatten(), &declared["region"]);
    parsed.layout = source.remark();
    for (name, regions) in entries {
        // A project lists its images from the start, so one without regions may not have been looked at.
        let mut image = ListedImage { name, is_unlabelled: regions.is_empty(), ..ListedImage::default() };
        for region in regions {
            image.take(region.and_then(|region| region.object(&source)), &mut parsed.flaws);
        }
        parsed.images.push(image);
    }
    Ok(parsed)
}

/// Returns the entry's end.
fn read_entry(text: &str, start: usize, entries: &mut Vec<Entry>) -> Parse<usize> {
    let (mut name, mut regions) = (None, Vec::new());
    let end = json::members(text, start, |key, start| match (&*key, json::byte_at(text, start)) {
        ("filename", _) => {
            let (Text(stated), end) = json::value_at(text, start)?;
            name = Some(stated.into_owned());
            Ok(end)
        }
        ("regions", Some(b'[')) => {
            let visit = |start, region: Parse<Region>| regions.push(region.map(|region| Region { start, ..region }));
            Ok(json::items(text, start, visit)?.end)
        }
        // Version 1 has them under their numbers.
        ("regions", Some(b'{')) => json::members(text, start, |_, start| {
            regions.push(json::value_at::<Region>(text, start).map(|(region, _)| Region { start, ..region }));
            json::value_end(text, start)
        }),
        _ => json::value_end(text, start),
    })?;
    entries.push((name.ok_or_else(|| Flaw::new(start, "an image has no filename"))?, regions));
    Ok(end)
}

fn read_table(text: &str, flaws: &mut Vec<Flaw>) -> Parse<Vec<Entry>> {
    let lacks_header = || Flaw::new(0, "needs a header with filename, region_shape_attributes and region_attributes");
    let table = Table::find(text, TITLES).ok_or_else(lacks_header)?;
    let mut entries = Vec::new();
    for (start, record) in table.records() {
        let [Some(name), Some(shape), Some(attributes)] = table.columns.map(|column| record.get(column)) else {
            flaws.push(Flaw::new(
                start,
                format!("has {} fields, where the header has {}", record.len(), table.header.len()),
            ));
            continue;
        };
        let region = || {
            let (shape_attributes, region_attributes) =
                (serde_json::from_str(shape)?, serde_json::from_str(attributes)?);
            Ok(Region { start, shape_attributes, region_attributes })
        };
        let flaw = |error: serde_json::Error| Flaw::new(start, format!("has a field that is not JSON: {error}"));
        entries.push((name.to_owned(), Vec::from_iter((shape != "{}").then(|| region().map_err(flaw)))));
    }
    Ok(entries)
}
