//! VisDrone's photos: `left,top,width,height,score,class,truncation,occlusion`, a file per image.

use super::toolkit::*;

/// From class 1. The last is not scored.
const CLASSES: [&str; 11] =
    ["pedestrian", "people", "bicycle", "car", "van", "truck", "tricycle", "awning-tricycle", "bus", "motor", "others"];
/// Class 0.
const IGNORED: &str = "ignored region";

struct VisDrone;

const CAPABILITIES: Capabilities =
    Capabilities { lists_classes: true, has_file_per_image: true, ..Capabilities::plain("VisDrone") };

pub const FORMAT: Definition = Definition::new(CAPABILITIES, &["txt"], recognises, list).distinctive();

fn recognises(_: &Path, head: &str) -> bool {
    let fits = |row: Row| {
        let numbers = row.numbers(&row.fields()).unwrap_or_default();
        row.text.contains(',')
            && matches!(numbers[..], [_, _, _, _, 0.0 | 1.0, _, 0.0..=2.0, 0.0..=2.0])
            && numbers.iter().all(|number| number.fract() == 0.0)
            && !numbers[1..4].iter().all(|number| is_fraction(*number))
    };
    rows(head).take(4).any(fits)
}

fn list(input: &ReaderInput) -> Result<Contents> {
    let mut contents = Contents { reader: Some(Box::new(VisDrone)), ..pair_distinctive(input) };
    adapt(&mut contents);
    Ok(contents)
}

/// Declares the scored classes, and takes splits from folders such as `VisDrone2019-DET-val`.
pub(super) fn adapt(contents: &mut Contents) {
    for name in &CLASSES[..10] {
        contents.classes.declare_if_new(Class::named(*name));
    }
    for image in contents.images.iter_mut().filter(|image| image.split.is_none()) {
        let folders = folder_of(&image.path).iter().map(|folder| folder.to_string_lossy().to_lowercase());
        let mut own = folders.filter(|folder| folder.starts_with("visdrone"));
        image.split = own.find_map(|folder| split_in(&folder)).map(Arc::from);
    }
}

impl SidecarReader for VisDrone {
    fn parse(&self, text: &str, _: &Path) -> Parse<Labels> {
        Ok(Labels::of_rows(rows(text), |row| read_object(row, &row.numbers(&row.fields())?)))
    }
}

/// The rows of VisDrone's videos end in the same numbers.
pub(super) fn read_object(row: Row, numbers: &[f64]) -> Parse<NamedObject> {
    let &[left, top, width, height, score, class, truncation, _] = numbers else {
        return Err(row.flaw("expected `left,top,width,height,score,class,truncation,occlusion`"));
    };
    if score != 0.0 && score != 1.0 {
        return Err(row.flaw("has a score, as predictions do"));
    }
    let rect = corner_and_size([left, top, width, height]).map_err(|message| row.flaw(message))?;
    let class = super::yolo::class_number(row, class)?;
    let name = class.checked_sub(1).map_or(Some(&IGNORED), |index| CLASSES.get(index));
    let name = name.map_or_else(|| placeholder_name(class), |name| (*name).to_owned());
    let flags = Flags { crowd: class == 0, difficult: class != 0 && score == 0.0, truncated: truncation > 0.0 };
    Ok(NamedObject::new(name, row.start, Object { flags, is_of_every_class: flags.crowd, ..Object::boxed(0, rect) }))
}
