//! TopLogo-10: FlickrLogos-32's `jpg` and `masks` folders, without `classes` around them.

use super::toolkit::*;
use super::{flickr32, image_sets};

const CAPABILITIES: Capabilities =
    Capabilities { lists_classes: true, has_file_per_image: true, ..Capabilities::plain("TopLogo-10") };

pub const FORMAT: Definition = Definition::new(CAPABILITIES, &["txt"], recognises, list).distinctive();

fn recognises(path: &Path, _: &str) -> bool {
    let masks = folder_of(folder_of(path));
    file_name(path).ends_with(".bboxes.txt") && masks.ends_with("masks") && !masks.ends_with("classes/masks")
}

fn list(input: &ReaderInput) -> Result<Contents> {
    let mut contents = flickr32::pair_photos(input, "jpg", &input.survey.documents(input.format))?;
    image_sets::assign_splits(input, &mut contents)?;
    Ok(contents)
}
