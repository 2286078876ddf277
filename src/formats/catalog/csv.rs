//! The CSV of TensorFlow's object detection tutorials: `filename,width,height,class,xmin,ymin,xmax,ymax`.

use std::cmp::Ordering;

use csv::StringRecord;

use super::toolkit::*;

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
        let mut lines = rows::lines(text).take(table::LAST_HEADER_LINE);
        lines.find_map(|row| {
            let start = table::line_start(text, row);
            b",;\t|".iter().find_map(|&delimiter| Self::of(&text[start..row.span().end], start, delimiter))
        })
    }

    fn of(line: &str, start: usize, delimiter: u8) -> Option<Self> {
        let names: Vec<_> = line.split(delimiter as char).map(table::plain_title).collect();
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

    fn read(&self, record: &StringRecord, start: usize, grouping: Grouping) -> Result<ListedImage, String> {
        let number = |field| grouping.number(field);
        let field = |column: usize| record.get(column).unwrap_or_default().trim();
        if record.iter().skip(self.width).any(|extra| !extra.trim().is_empty()) {
            return Err(format!("has {} fields, where the header has {}", record.len(), self.width));
        }
        if field(self.file).is_empty() || field(self.class).is_empty() && !is_image_name(Path::new(field(self.file))) {
            return Err("names no image and class".to_owned());
        }
        let size =
            self.size.and_then(|(width, height)| stated_size(number(field(width)).ok(), number(field(height)).ok()));
        let mut listed = ListedImage { name: record[self.file].to_owned(), size, ..ListedImage::default() };
        if self.sides.iter().chain([&self.class]).any(|&column| !field(column).is_empty()) {
            let [x1, y1, x2, y2] = self.sides.map(|column| number(field(column)));
            let object = Object::boxed(0, corners([x1?, y1?, x2?, y2?])?);
            listed.objects.push(NamedObject::new(field(self.class), start, object));
        }
        Ok(listed)
    }

    /// The mark that separates thousands in this file. `1,200` may be 1200 or 1.2, so the other numbers must tell.
    fn grouping(&self, records: &[(usize, StringRecord)]) -> Parse<Grouping> {
        let columns: Vec<_> = self.sides.into_iter().chain(self.size.into_iter().flat_map(<[_; 2]>::from)).collect();
        let fields = records.iter().flat_map(|(start, record)| {
            columns.iter().filter_map(move |&column| Some((*start, record.get(column)?.trim())))
        });
        for mark in [',', '.'] {
            let grouping = Grouping(Some(mark));
            let mut marked = fields.clone().filter(|(_, field)| field.contains(mark));
            let first = marked.clone().find(|(_, field)| grouping.could_group(field));
            let Some((start, field)) = first else { continue };
            let is_plain_thousands = |field: &str| field.parse::<f64>().is_ok_and(|number| number >= 1000.0);
            if marked.any(|(_, field)| grouping.rules_out(field))
                || fields.clone().any(|(_, field)| is_plain_thousands(field))
            {
                continue;
            }
            let misfits =
                |grouping| records.iter().filter(|(_, record)| self.fits(record, grouping) == Some(false)).count();
            let has_decimal_points = || fields.clone().any(|(_, field)| Grouping(Some('.')).rules_out(field));
            match misfits(grouping).cmp(&misfits(Grouping(None))) {
                Ordering::Less => return Ok(grouping),
                Ordering::Equal if mark == ',' && has_decimal_points() => return Ok(grouping),
                Ordering::Equal if mark == ',' => {
                    let message = format!(
                        "the comma in {field:?} could be a thousands separator or a decimal mark; save the file without separators, or with decimal points"
                    );
                    return Err(Flaw::new(start, message));
                }
                _ => {}
            }
        }
        Ok(Grouping(None))
    }

    /// Whether a row's corners are in order, and in an image of whole pixels. `None` if it has no box.
    fn fits(&self, record: &StringRecord, grouping: Grouping) -> Option<bool> {
        let number = |column: usize| grouping.number(record.get(column)?).ok();
        let [x1, y1, x2, y2] = self.sides.map(number);
        let (x1, y1, x2, y2) = (x1?, y1?, x2?, y2?);
        let size = self.size.and_then(|(width, height)| number(width).zip(number(height)));
        let is_inside = |(width, height): (f64, f64)| {
            width.fract() == 0.0 && height.fract() == 0.0 && x2 <= 2.0 * width && y2 <= 2.0 * height
        };
        Some(x1 <= x2 && y1 <= y2 && size.is_none_or(is_inside))
    }
}

pub const FORMAT: Definition =
    Definition::new(Capabilities::plain("TensorFlow CSV"), &["csv", "tsv"], recognises, |input| {
        list_documents(input, parse)
    });

fn recognises(_: &Path, head: &str) -> bool {
    Header::find(head).is_some()
}

fn parse(_: &Path, text: &str) -> Parse<ParsedDocument> {
    let header = Header::find(text)
        .ok_or_else(|| Flaw::new(0, "needs a header with filename, class, xmin, ymin, xmax and ymax"))?;
    let mut records = table::records_from(text, header.start, header.delimiter);
    let titles = records.next().unwrap_or_default().1;
    let records: Vec<_> = records.filter(|(_, record)| *record != titles).collect();
    let (mut parsed, grouping) = (ParsedDocument::default(), header.grouping(&records)?);
    for (start, record) in records {
        match header.read(&record, start, grouping) {
            Ok(listed) => parsed.images.push(listed),
            Err(message) => parsed.flaws.push(Flaw::new(start, message)),
        }
    }
    Ok(parsed)
}
