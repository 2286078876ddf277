//! FlickrLogos-47: `x1 y1 x2 y2 class dummy mask difficult truncated` in a `.gt_data.txt` beside each photo.

use rustc_hash::FxHashSet;

use super::toolkit::*;
use super::yolo::class_number;

const CLASS_LIST: &str = "className2ClassID.txt";

struct Flickr47;

const CAPABILITIES: Capabilities =
    Capabilities { lists_classes: true, has_file_per_image: true, ..Capabilities::plain("FlickrLogos-47") };

pub const FORMAT: Definition = Definition::new(CAPABILITIES, &["txt"], recognises, list);

fn recognises(path: &Path, _: &str) -> bool {
    file_name(path).ends_with(".gt_data.txt") || path.ends_with(CLASS_LIST)
}

fn list(input: &ReaderInput) -> Result<Contents> {
    let mut contents = Contents { reader: Some(Box::new(Flickr47)), has_labels: true, ..Contents::default() };
    let surveyed = input.survey.texts.iter().find(|file| file.ends_with(CLASS_LIST)).cloned();
    let above = ["..", "../.."].into_iter().map(|folder| native_path(folder).join(CLASS_LIST));
    if let Some(list) = surveyed.into_iter().chain(above).find(|list| input.root().join(list).is_file()) {
        let text = input.read(&list)?;
        let mut numbers = FxHashSet::default();
        for row in rows(&text) {
            let fields = row.fields();
            let (name, number) = fields.split_at(fields.len().saturating_sub(1));
            let class = row.numbers(number).and_then(|number| class_number(row, number[0]));
            let class = class.map_err(|flaw| input.error(&list, &text, flaw))?;
            if !numbers.insert(class) {
                return Err(input.error(&list, &text, row.flaw(format!("names class {class} a second time"))));
            }
            contents.classes.reach(class);
            contents.classes.list[class].name = class_name(row.joined(name)).to_owned();
        }
    }
    let paths: FxHashSet<_> = input.survey.images.iter().collect();
    // `1.mask00.png` is a mask of `1.png`.
    let is_mask =
        |image: &Path| stem(image).contains('.') && paths.contains(&image.with_extension("").with_extension("png"));
    for path in input.survey.images.iter().filter(|image| !is_mask(image)) {
        let mut image = unlabelled(path);
        if path.iter().any(|folder| folder == "no-logo") {
            image.state = LabelState::Labelled;
        }
        contents.push(image, path.with_extension("gt_data.txt").into());
    }
    Ok(contents)
}

impl SidecarReader for Flickr47 {
    fn parse(&self, text: &str, _: &Path) -> Parse<Labels> {
        Ok(Labels::of_rows(rows(text), read_row))
    }
}

fn read_row(row: Row) -> Parse<NamedObject> {
    let fields = row.fields();
    let [x1, y1, x2, y2, class] = row.numbers(&fields[..fields.len().min(5)])?[..] else {
        return Err(row.flaw("expected `x1 y1 x2 y2 class …`"));
    };
    let flag = |column: usize| fields.get(column).is_some_and(|field| is_yes(field));
    let object = Object {
        flags: Flags { difficult: flag(7), truncated: flag(8), crowd: false },
        record: Some(row.start as u32),
        ..Object::boxed(class_number(row, class)?, corners([x1, y1, x2, y2]).map_err(|message| row.flaw(message))?)
    };
    Ok(NamedObject { object, ..NamedObject::default() })
}
