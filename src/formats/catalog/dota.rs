//! DOTA: `x1 y1 x2 y2 x3 y3 x4 y4 class [difficult]` in pixels, a file per image, perhaps after a header.

use super::toolkit::*;

const HEADER: [&str; 3] = ["imagesource:", "gsd:", "acquisition dates:"];

struct Dota;

const CAPABILITIES: Capabilities = Capabilities { has_file_per_image: true, ..Capabilities::plain("DOTA") };

pub const FORMAT: Definition = Definition::new(CAPABILITIES, &["txt"], recognises, list);

fn is_header(row: &Row) -> bool {
    HEADER.iter().any(|key| row.text.get(..key.len()).is_some_and(|start| start.eq_ignore_ascii_case(key)))
}

pub fn recognises(_: &Path, head: &str) -> bool {
    let is_object = |row: Row| {
        let fields = row.fields();
        (9..=10).contains(&fields.len())
            && !is_number(fields[8])
            && !fields[8].starts_with('#')
            && read_row(row).is_ok()
    };
    rows(head).take(4).any(|row| is_header(&row) || is_object(row))
}

fn list(input: &ReaderInput) -> Result<Contents> {
    let mut labels = texts_in_recognised_folders(input);
    labels.retain(|file| !is_called(file, "classes.txt"));
    let contents = pair(input, labels);
    Ok(Contents { reader: Some(Box::new(Dota)), ..contents })
}

impl SidecarReader for Dota {
    fn parse(&self, text: &str, _: &Path) -> Parse<Labels> {
        Ok(Labels::of_rows(rows(text).filter(|row| !is_header(row)), read_row))
    }
}

fn read_row(row: Row) -> Parse<NamedObject> {
    let mut fields = row.fields();
    if fields.len() < 9 {
        return Err(row.flaw("expected `x1 y1 x2 y2 x3 y3 x4 y4 class difficult`"));
    }
    // The tools that cut photos into tiles write 2 for an object that they have cut.
    let difficulty = if fields.len() > 9 { fields.pop_if(|last| is_number(last)) } else { None };
    let numbers = row.numbers(&fields[..8])?;
    for &number in &numbers {
        coordinate(number).map_err(|message| row.flaw(message))?;
    }
    let corners = std::array::from_fn(|corner| Point::new(numbers[2 * corner], numbers[2 * corner + 1]));
    let mut object = outlined(Geometry::OrientedBox(corners));
    object.flags.difficult = difficulty.is_some_and(|stated| number(stated) != Ok(0.0));
    Ok(NamedObject::new(row.joined(&fields[8..]), row.start, object))
}
