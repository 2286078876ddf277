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
    let first = table::header(head);
    table::columns(&first, TITLES).is_some()
        || first.len() == TITLES.len()
            && is_image_name(Path::new(&first[5]))
            && [1, 2, 3, 4, 6, 7].iter().all(|&column| is_number(&first[column]))
}

fn parse(_: &Path, text: &str) -> Parse<ParsedDocument> {
    let (mut parsed, header) = (ParsedDocument::default(), table::header(text));
    let titled = table::columns(&header, TITLES);
    for (start, record) in table::records(text).filter(|(_, record)| titled.is_none() || *record != header) {
        let [class, left, top, width, height, name, image_width, image_height] =
            titled.unwrap_or(USUAL_COLUMNS).map(|column| record.get(column).unwrap_or_default());
        if name.is_empty() || !is_as_wide(&record, &header) {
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

/// It does not quote a name with a comma, whose row is then longer.
fn is_as_wide(record: &StringRecord, first: &StringRecord) -> bool {
    record.iter().skip(first.len()).all(str::is_empty) && record.len() >= TITLES.len()
}
