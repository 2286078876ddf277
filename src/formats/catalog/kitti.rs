//! KITTI's objects: `class truncated occluded alpha left top right bottom` and seven numbers for the box in space,
//! a file per image.

use super::image_sets;
use super::toolkit::*;

/// The class of the regions in which nothing was labelled.
const DONT_CARE: &str = "DontCare";
/// How many numbers follow the class. A score may follow those.
const NUMBERS: usize = 14;

struct Kitti;

const CAPABILITIES: Capabilities = Capabilities { has_file_per_image: true, ..Capabilities::plain("KITTI") };

pub const FORMAT: Definition = Definition::new(CAPABILITIES, &["txt"], recognises, list).distinctive();

fn recognises(_: &Path, head: &str) -> bool {
    // A name, a box and five landmarks make a row just as long.
    let fits = |row: Row| {
        let numbers = Vec::from_iter(row.fields().into_iter().filter_map(|field| number(field).ok()));
        matches!(numbers[..], [-1.0..=2.0, -1.0 | 0.0 | 1.0 | 2.0 | 3.0, ..]) && read_row(row).is_ok()
    };
    rows(head).take(4).any(fits)
}

fn list(input: &ReaderInput) -> Result<Contents> {
    let mut contents = Contents { reader: Some(Box::new(Kitti)), ..pair_distinctive(input) };
    image_sets::assign_splits(input, &mut contents)?;
    Ok(contents)
}

impl SidecarReader for Kitti {
    fn parse(&self, text: &str, _: &Path) -> Parse<Labels> {
        Ok(Labels::of_rows(rows(text), read_row))
    }
}

fn read_row(row: Row) -> Parse<NamedObject> {
    let misfit = || row.flaw("expected `class truncated occluded alpha left top right bottom` and seven more numbers");
    let fields = row.fields();
    let (name, numbers) = fields.split_at(fields.iter().take_while(|field| !is_number(field)).count());
    let class = row.joined(name);
    if name.is_empty() || is_image_name(Path::new(name[0])) || !(NUMBERS..=NUMBERS + 1).contains(&numbers.len()) {
        return Err(misfit());
    }
    let [truncation, _, _, x1, y1, x2, y2, ..] = row.numbers(numbers)?[..] else { return Err(misfit()) };
    let mut object = Object::boxed(0, corners([x1, y1, x2, y2]).map_err(|message| row.flaw(message))?);
    object.flags.truncated = truncation > 0.0;
    object.flags.crowd = class.eq_ignore_ascii_case(DONT_CARE);
    object.is_of_every_class = object.flags.crowd;
    Ok(NamedObject::new(class, row.start, object))
}
