//! The CSV of TensorFlow's object detection tutorials: `filename,width,height,class,xmin,ymin,xmax,ymax`.

use std::path::Path;

use csv::{ReaderBuilder, StringRecord};

use crate::Result;
use crate::dataset::Object;
use crate::formats::contents::{Contents, Source};
use crate::formats::documents::{self, Listed, Sheet};
use crate::formats::gathering::Found;
use crate::formats::syntax::{Flaw, Parse, corners, number, rows, stated_size};
use crate::formats::{Format, LabelFormat};
use crate::imaging::is_image_name;

/// How far below titles and notes the header may be.
const LAST_HEADER_LINE: usize = 20;

pub struct TensorFlowCsv;

struct Header {
    start: usize,
    delimiter: u8,
    width: usize,
    file: usize,
    class: usize,
    sides: [usize; 4],
    size: Option<(usize, usize)>,
}

impl Header {
    fn find(text: &str) -> Option<Self> {
        let mut lines = rows::lines(text).take(LAST_HEADER_LINE);
        lines.find_map(|row| {
            let start = text[..row.start].trim_end_matches([' ', '\t']).len();
            b",;\t|".iter().find_map(|&delimiter| Self::of(&text[start..row.span().end], start, delimiter))
        })
    }

    fn of(line: &str, start: usize, delimiter: u8) -> Option<Self> {
        let plain = |name: &str| name.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
        let names: Vec<_> = line.split(delimiter as char).map(plain).collect();
        let column = |wanted: &[&str]| wanted.iter().find_map(|wanted| names.iter().position(|name| name == wanted));
        Some(Self {
            start,
            delimiter,
            width: names.len(),
            file: column(&["filename", "file", "image", "imagename", "imagepath", "path", "imageid"])?,
            class: column(&["class", "label", "classname", "category", "name"])?,
            sides: [
                column(&["xmin", "x1"])?,
                column(&["ymin", "y1"])?,
                column(&["xmax", "x2"])?,
                column(&["ymax", "y2"])?,
            ],
            size: column(&["width"]).zip(column(&["height"])),
        })
    }

    fn read(&self, record: &StringRecord, start: usize) -> Result<Listed, String> {
        let field = |column: usize| record.get(column).unwrap_or_default().trim();
        if record.iter().skip(self.width).any(|extra| !extra.trim().is_empty()) {
            return Err(format!("has {} fields, where the header has {}", record.len(), self.width));
        }
        if field(self.file).is_empty() || field(self.class).is_empty() && !is_image_name(Path::new(field(self.file))) {
            return Err("names no image and class".to_owned());
        }
        let size =
            self.size.and_then(|(width, height)| stated_size(number(field(width)).ok(), number(field(height)).ok()));
        let mut listed = Listed { name: record[self.file].to_owned(), size, ..Listed::default() };
        if self.sides.iter().chain([&self.class]).any(|&column| !field(column).is_empty()) {
            let [x1, y1, x2, y2] = self.sides.map(|column| number(field(column)));
            listed.objects.push(Found::new(field(self.class), start, Object::boxed(0, corners([x1?, y1?, x2?, y2?])?)));
        }
        Ok(listed)
    }
}

impl LabelFormat for TensorFlowCsv {
    fn extensions(&self) -> &'static [&'static str] {
        &["csv", "tsv"]
    }

    fn recognises(&self, _: &Path, head: &str) -> bool {
        Header::find(head).is_some()
    }

    fn stands_alone(&self, _: &Path) -> bool {
        true
    }

    fn list(&self, source: &Source) -> Result<Contents> {
        Ok(documents::read(source, Format::Csv, |_, text| parse(text))?.0)
    }
}

fn parse(text: &str) -> Parse<Sheet> {
    let header = Header::find(text)
        .ok_or_else(|| Flaw::new(0, "needs a header with filename, class, xmin, ymin, xmax and ymax"))?;
    let body = &text[header.start..];
    let mut reader = ReaderBuilder::new().delimiter(header.delimiter).flexible(true).from_reader(body.as_bytes());
    let titles = reader.headers().map_err(|error| Flaw::new(header.start, error))?.clone();
    let (mut sheet, mut record) = (Sheet::default(), StringRecord::new());
    while reader.read_record(&mut record).map_err(|error| Flaw::new(header.start, error))? {
        let rest =
            body.as_bytes().get(record.position().map_or(0, |position| position.byte() as usize)..).unwrap_or_default();
        let start = text.len() - rest.trim_ascii_start().len();
        if record.iter().all(|field| field.trim().is_empty()) || record == titles {
            continue;
        }
        match header.read(&record, start) {
            Ok(listed) => sheet.images.push(listed),
            Err(message) => sheet.flaws.push(Flaw::new(start, message)),
        }
    }
    Ok(sheet)
}
