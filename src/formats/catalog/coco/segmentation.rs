//! An annotation's polygons or mask.

use serde::Deserialize;
use serde_json::Value;

use super::CAPABILITIES;
use crate::formats::catalog::toolkit::*;

/// The `segmentation` of the annotation at `start`.
pub fn shape_at(text: &str, start: usize) -> Option<ParsedShape> {
    let stated = &text[ObjectText::at(text, start).ok()?.value("segmentation")?];
    let point = |&[x, y]: &[f64; 2]| Some(Point::new(coordinate(x).ok()?, coordinate(y).ok()?));
    let polygon = |numbers: &Vec<f64>| numbers.as_chunks().0.iter().filter_map(point).collect();
    let geometry = match serde_json::from_str::<Vec<Vec<f64>>>(stated) {
        Ok(polygons) => Geometry::of_polygons(polygons.iter().map(polygon)),
        Err(_) => mask(stated).map_or(Geometry::Other, Geometry::Mask),
    };
    // A file that was saved with indentation has a line for each number.
    let one_line = stated.lines().map(str::trim).collect();
    Some(ParsedShape { geometry, box_role: BoxRole::Stated, verbatim: Some((CAPABILITIES.title, one_line)) })
}

fn mask(stated: &str) -> Option<Mask> {
    let stated: Value = serde_json::from_str(stated).ok()?;
    let [height, width] = Deserialize::deserialize(&stated["size"]).ok()?;
    let runs = stated["counts"].as_str().map_or_else(|| Vec::deserialize(&stated["counts"]).ok(), unpack)?;
    Mask::from_column_runs(PixelSize::new(width, height), &runs)
}

/// Each number is signed, with five bits to a letter. From the fourth on, it is added to the run before the last.
fn unpack(counts: &str) -> Option<Vec<u32>> {
    let (digits, mut runs) = (Vec::from_iter(counts.bytes().map(|letter| letter.wrapping_sub(b'0'))), Vec::new());
    for digits in digits.split_inclusive(|digit| digit & 32 == 0) {
        let sign = -i64::from(digits.last()? & 16 != 0);
        let number = digits.iter().rev().fold(sign, |number, digit| number << 5 | i64::from(digit & 31));
        let earlier = if runs.len() > 2 { runs[runs.len() - 2] } else { 0 };
        runs.push(u32::try_from(number.checked_add(i64::from(earlier))?).ok()?);
    }
    Some(runs)
}
