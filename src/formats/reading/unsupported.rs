//! Label formats that are not read. Knowing them by sight keeps them from being misread as another, or as no labels.

use std::path::Path;

use crate::formats::paths::{file_name, folder_of};
use crate::formats::syntax::json::has_key;
use crate::formats::syntax::rows::{Row, is_number, lines, rows};
use crate::formats::syntax::{is_fraction, number};
use crate::imaging::is_image_name;
use crate::support::has_extension;

/// Whether a file that begins with the text is in a format.
type Recogniser = fn(&Path, &str) -> bool;

/// The name, the extension and the recogniser of each.
const FORMATS: [(&str, &str, Recogniser); 9] = [
    ("KITTI", "txt", is_kitti),
    ("MOT", "txt", is_mot),
    ("VisDrone", "txt", is_visdrone),
    ("WIDER FACE", "txt", is_wider_face),
    ("TopLogo-10", "txt", is_top_logo),
    ("Open Images", "csv", |_, head| has_columns(head, &["imageid", "labelname", "xmin"])),
    ("makesense.ai", "csv", is_makesense),
    ("VIA", "csv", |_, head| has_columns(head, &["region_shape_attributes"])),
    ("VIA", "json", |_, head| {
        ["shape_attributes", "file_attributes", "_via_settings"].iter().any(|key| has_key(head, key, "{"))
    }),
];

/// The name of the format of a file that begins with `head`, if it is one of these.
pub fn recognise(path: &Path, head: &str) -> Option<&'static str> {
    let found = FORMATS.iter().find(|(_, extension, fits)| has_extension(path, &[extension]) && fits(path, head));
    found.map(|(name, ..)| *name)
}

/// Worded to follow the name of a file.
pub fn message(format: &str) -> String {
    format!("looks like {format} labels, which lookonce does not read")
}

fn first_fields(head: &str) -> Vec<&str> {
    rows(head).next().map(|row| row.fields()).unwrap_or_default()
}

fn are_numbers(fields: &[&str]) -> bool {
    fields.iter().all(|field| is_number(field))
}

/// The numbers of a first row that has commas between them.
fn comma_numbers(head: &str) -> Vec<f64> {
    let fields = rows(head).next().map(|row| row.text.trim_end_matches(',').split(','));
    fields.and_then(|fields| fields.map(|field| number(field).ok()).collect()).unwrap_or_default()
}

fn are_pixels(numbers: &[f64]) -> bool {
    !numbers.iter().all(|number| is_fraction(*number))
}

fn has_columns(head: &str, wanted: &[&str]) -> bool {
    let is_header =
        |row: Row| wanted.iter().all(|name| row.fields().iter().any(|field| field.eq_ignore_ascii_case(name)));
    lines(head).take(1).any(is_header)
}

/// `class truncated occluded alpha left top right bottom`, seven numbers for the box in space, and perhaps a score.
fn is_kitti(_: &Path, head: &str) -> bool {
    matches!(&first_fields(head)[..], [class, rest @ ..] if !is_number(class) && !is_image_name(Path::new(class)) && (14..=15).contains(&rest.len()) && are_numbers(rest))
}

/// `frame,id,left,top,width,height` and up to four more.
fn is_mot(path: &Path, head: &str) -> bool {
    let numbers = comma_numbers(head);
    let least = if ["gt.txt", "det.txt"].contains(&&*file_name(path)) { 6 } else { 9 };
    (least..=10).contains(&numbers.len())
        && numbers[..2].iter().all(|number| number.fract() == 0.0)
        && are_pixels(&numbers[2..6])
        && numbers[5] > 0.0
}

/// `left,top,width,height,score,class,truncation,occlusion`.
fn is_visdrone(_: &Path, head: &str) -> bool {
    let numbers = comma_numbers(head);
    numbers.len() == 8
        && numbers.iter().all(|number| number.fract() == 0.0)
        && are_pixels(&numbers[..4])
        && numbers[4] <= 1.0
}

/// A photo's name, the number of its faces and a row for each; or RetinaFace's `# name` and the rows.
fn is_wider_face(_: &Path, head: &str) -> bool {
    let mut lines = lines(head).map(|row| (row.text, row.fields()));
    let (Some((name, _)), Some((_, second))) = (lines.next(), lines.next()) else { return false };
    let is_face = |fields: &[&str]| fields.len() >= 4 && fields[..4].iter().all(|field| field.parse::<i32>().is_ok());
    let is_counted =
        second.len() == 1 && are_numbers(&second) && lines.next().is_some_and(|(_, third)| is_face(&third));
    is_image_name(Path::new(name)) && (is_counted || name.starts_with('#') && is_face(&second))
}

/// FlickrLogos-32's files, without their header and without the folder `classes`.
fn is_top_logo(path: &Path, head: &str) -> bool {
    let fields = first_fields(head);
    file_name(path).ends_with(".bboxes.txt")
        && !folder_of(folder_of(path)).ends_with("classes/masks")
        && fields.len() == 4
        && are_numbers(&fields)
}

/// `class,left,top,width,height,image,image width,image height`, in older versions without a header.
fn is_makesense(_: &Path, head: &str) -> bool {
    let fields = Vec::from_iter(lines(head).take(1).flat_map(|row| row.text.split(',')));
    has_columns(head, &["label_name", "bbox_x"])
        || fields.len() == 8
            && are_numbers(&fields[1..5])
            && is_image_name(Path::new(fields[5]))
            && are_numbers(&fields[6..])
}
