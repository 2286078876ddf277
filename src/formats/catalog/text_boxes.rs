//! The text files of the mAP tools: `class left top right bottom [difficult]`, a file per image.

use rayon::prelude::*;

use super::toolkit::*;

/// A row's class, its four numbers, and whether it is difficult.
fn split(row: Row<'_>) -> Parse<(&str, [f64; 4], bool)> {
    let mut fields = row.fields();
    let is_difficult = fields.pop_if(|last| last.eq_ignore_ascii_case("difficult")).is_some();
    let Some((name, numbers)) = fields.split_last_chunk::<4>().filter(|(name, _)| !name.is_empty()) else {
        return Err(row.flaw("expected `class left top right bottom`"));
    };
    if name.len() > 1
        && name.last().is_some_and(|last| number(last).is_ok_and(|score| score <= 1.0 || score.fract() != 0.0))
    {
        return Err(row.flaw("has a score, as predictions do"));
    }
    let numbers = row.numbers(numbers)?;
    Ok((row.joined(name), [numbers[0], numbers[1], numbers[2], numbers[3]], is_difficult))
}

const CAPABILITIES: Capabilities = Capabilities { has_file_per_image: true, ..Capabilities::plain("Text boxes") };

pub const FORMAT: Definition = Definition::new(CAPABILITIES, &["txt"], recognises, list);

fn recognises(_: &Path, head: &str) -> bool {
    let is_label = |name: &str| !name.contains(' ') || !name.rsplit(' ').next().is_some_and(is_number);
    rows(head).take(4).any(|row| split(row).is_ok_and(|(name, ..)| is_label(name)))
}

fn list(input: &ReaderInput) -> Result<Contents> {
    let labels = texts_in_recognised_folders(input);
    // One row that cannot be corners puts all the others in doubt.
    let misfit = labels.par_iter().find_map_first(|file| {
        let text = input.read(file).ok()?;
        let mut boxes = rows(&text).filter_map(|row| Some((row, split(row).ok()?.1)));
        let (row, numbers) = boxes.find(|(_, numbers)| !input.box_layout.fits(*numbers))?;
        Some(input.error(file, &text, input.box_layout.rect(row, numbers).err()?))
    });
    let mut contents = misfit.map_or_else(|| Ok(pair(input, labels)), Err)?;
    contents.remarks.push(input.box_layout.description().to_owned());
    Ok(Contents { reader: Some(Box::new(input.box_layout)), ..contents })
}

impl SidecarReader for BoxLayout {
    fn parse(&self, text: &str, image: &Path) -> Parse<Labels> {
        let mut labels = Labels::default();
        let sides = || rows(text).filter_map(|row| split(row).ok()).flat_map(|(_, numbers, _)| numbers);
        let is_in_fractions = sides().all(is_fraction) && sides().any(|side| side.fract() != 0.0);
        let mut scale = Size::new(1.0, 1.0);
        if let Some(first) = rows(text).next().filter(|_| is_in_fractions) {
            labels.size = upright_size(image).ok();
            match labels.size {
                Some(size) => scale = size.into(),
                None => labels
                    .doubts
                    .push(first.flaw("is in fractions of an image that cannot be read, which VOC's IoU misjudges")),
            }
        }
        let pixels_from_stated = Transform::between(&Size::new(1.0, 1.0).into(), &scale.into());
        let read = |row: Row| {
            let (class, numbers, is_difficult) = split(row)?;
            let mut object = Object::boxed(0, pixels_from_stated.rect(&self.rect(row, numbers)?));
            object.flags.difficult = is_difficult;
            Ok(NamedObject::new(class, row.start, object))
        };
        for row in rows(text) {
            labels.take(read(row));
        }
        Ok(labels)
    }
}
