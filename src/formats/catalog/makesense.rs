//! The CSV of makesense.ai: `class,left,top,width,height,image,image width,image height`.

use csv::StringRecord;

use super::toolkit::*;

/// Older versions write no header.
const TITLES: [&str; 8] =
    ["labelname", "bboxx", "bboxy", "bboxwidth", "bboxheight", "imagename", "imagewidth", "imageheight"];
const USUAL_COLUMNS: [usize; 8] = [0, 1, 2, 3, 4, 5, 6, 7];

pub const FORMAT: Definition =
    Definition::new(Capabilities::plain("makesense.ai CSV"), &["csv"], recognises, |input| {
        list_documents(input, parse)
    })
    .distinctive();

fn recognises(_: &Path, head: &str) -> bool {
    let fits = |(_, record): (usize, StringRecord)| {
        record.len() == TITLES.len()
            && is_image_name(Path::new(&record[5]))
            && [1, 2, 3, 4, 6, 7].iter().all(|&column| is_number(&record[column]))
    };
    Table::find(head, TITLES).is_some() || table::records(head).next().is_some_and(fits)
}

fn parse(_: &Path, text: &str) -> Parse<ParsedDocument> {
    let mut parsed = ParsedDocument::default();
    let (columns, column_count, records): (_, _, Vec<_>) = match Table::find(text, TITLES) {
        Some(table) => (table.columns, table.header.len(), table.records().collect()),
        None => (USUAL_COLUMNS, TITLES.len(), table::records(text).collect()),
    };
    for (start, record) in records {
        let [class, left, top, width, height, name, image_width, image_height] =
            columns.map(|column| record.get(column).unwrap_or_default());
        // It does not quote a name with a comma, whose row is then longer.
        if name.is_empty() || record.iter().skip(column_count).any(|extra| !extra.is_empty()) {
            parsed.flaws.push(Flaw::new(start, "expected `class,left,top,width,height,image,width,height`"));
            continue;
        }
        let size = stated_size(number(image_width).ok(), number(image_height).ok());
        let mut image = ListedImage { name: name.to_owned(), size, ..ListedImage::default() };
        let rect = || corner_and_size([number(left)?, number(top)?, number(width)?, number(height)?]);
        let found = rect().map(|rect| NamedObject::new(class, start, Object::boxed(0, rect)));
        image.take(found.map_err(|message| Flaw::new(start, message)), &mut parsed.flaws);
        parsed.images.push(image);
    }
    Ok(parsed)
}
