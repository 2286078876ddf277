//! An annotation's polygons or mask.

use std::fmt;

use serde::de::{IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::CAPABILITIES;
use crate::formats::catalog::toolkit::*;

/// Any JSON value as a `segmentation`: `None` if it is empty, and [`Geometry::Other`] if it cannot be understood.
#[derive(Default)]
pub struct Segmentation(pub Option<Geometry>);

impl<'de> Deserialize<'de> for Segmentation {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(match Part::deserialize(deserializer)? {
            Part::Empty => None,
            Part::Numbers(numbers) => polygons(&[numbers]),
            Part::Lists(lists) => polygons(&lists),
            Part::Mask(mask) => Some(Geometry::Mask(mask)).filter(|mask| mask.extent().is_some()),
            Part::Number(_) | Part::Text(_) | Part::Odd => Some(Geometry::Other),
        }))
    }
}

fn polygons(lists: &[Vec<f64>]) -> Option<Geometry> {
    if lists.iter().flatten().any(|&number| coordinate(number).is_err()) {
        return Some(Geometry::Other);
    }
    let polygon = |numbers: &Vec<f64>| numbers.as_chunks().0.iter().map(|&[x, y]| Point::new(x, y)).collect();
    // Some tools write one polygon as a list of its points.
    if lists.iter().all(|numbers| numbers.len() == 2) && lists.len() > 2 {
        return Some(Geometry::Polygons(vec![polygon(&lists.concat())]));
    }
    Some(Geometry::of_polygons(lists.iter().map(polygon))).filter(|geometry| *geometry != Geometry::Other)
}

/// A value within a `segmentation`. One of a wrong type must not cost the annotation its box.
enum Part {
    Empty,
    Number(f64),
    Text(String),
    Numbers(Vec<f64>),
    Lists(Vec<Vec<f64>>),
    Mask(Mask),
    Odd,
}

impl<'de> Deserialize<'de> for Part {
    #[inline]
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(PartVisitor)
    }
}

struct PartVisitor;

impl<'de> Visitor<'de> for PartVisitor {
    type Value = Part;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("polygons or a mask")
    }

    fn visit_unit<E>(self) -> Result<Part, E> {
        Ok(Part::Empty)
    }

    fn visit_bool<E>(self, _: bool) -> Result<Part, E> {
        Ok(Part::Empty)
    }

    fn visit_i64<E>(self, number: i64) -> Result<Part, E> {
        Ok(Part::Number(number as f64))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Part, E> {
        Ok(Part::Number(number as f64))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Part, E> {
        Ok(Part::Number(number))
    }

    fn visit_str<E>(self, text: &str) -> Result<Part, E> {
        Ok(if text.is_empty() { Part::Empty } else { Part::Text(text.to_owned()) })
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Part, A::Error> {
        /// Room for the numbers of a usual polygon.
        const LIKELY_NUMBERS: usize = 64;
        let (mut numbers, mut lists, mut has_gaps, mut is_odd) = (Vec::new(), Vec::new(), false, false);
        while let Some(item) = items.next_element()? {
            match item {
                Part::Number(number) => {
                    if numbers.is_empty() {
                        numbers.reserve(LIKELY_NUMBERS);
                    }
                    numbers.push(number);
                }
                Part::Numbers(inner) => lists.push(inner),
                Part::Lists(points) if points.iter().all(|point| point.len() == 2) => lists.push(points.concat()),
                Part::Empty => has_gaps = true,
                _ => is_odd = true,
            }
        }
        Ok(match (numbers.is_empty(), lists.is_empty()) {
            (true, true) if !is_odd => Part::Empty,
            (true, false) if !is_odd => Part::Lists(lists),
            (false, true) if !is_odd && !has_gaps => Part::Numbers(numbers),
            _ => Part::Odd,
        })
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<Part, A::Error> {
        let (mut size, mut counts) = (Part::Empty, Part::Empty);
        while let Some(Text(key)) = members.next_key()? {
            match &*key {
                "size" => size = members.next_value()?,
                "counts" => counts = members.next_value()?,
                _ => drop(members.next_value::<IgnoredAny>()?),
            }
        }
        Ok(if let Part::Empty = counts { Part::Empty } else { mask(size, counts).map_or(Part::Odd, Part::Mask) })
    }
}

fn mask(size: Part, counts: Part) -> Option<Mask> {
    let whole = |part: Part| match part {
        Part::Numbers(numbers) => numbers.into_iter().map(|n| (f64::from(n as u32) == n).then_some(n as u32)).collect(),
        _ => None,
    };
    let runs: Vec<_> = if let Part::Text(packed) = counts { unpack(&packed)? } else { whole(counts)? };
    let [height, width] = whole(size)?[..] else { return None };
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

/// What [`unpack`] reads.
fn pack(runs: &[u32]) -> String {
    let mut letters = String::new();
    for (index, &run) in runs.iter().enumerate() {
        let mut rest = i64::from(run) - if index > 2 { i64::from(runs[index - 2]) } else { 0 };
        while !(-16..16).contains(&rest) {
            letters.push(char::from(b'0' + 32 + (rest & 31) as u8));
            rest >>= 5;
        }
        letters.push(char::from(b'0' + (rest & 31) as u8));
    }
    letters
}

/// The `segmentation` of a shape in an image of this size. A mask's runs are packed, except for a crowd, as in COCO.
pub fn segmentation_text(geometry: &Geometry, size: PixelSize, is_crowd: bool) -> String {
    let Geometry::Mask(mask) = geometry else {
        let numbers = |polygon: &[Point]| list(polygon.iter().flat_map(|point| [point.x, point.y]).map(pixels));
        return list(geometry.polygons().into_iter().map(numbers));
    };
    let runs = mask.column_runs(size);
    let counts = if is_crowd { list(runs.iter().map(u32::to_string)) } else { quoted(&pack(&runs)) };
    object(&[("size", format!("[{}, {}]", size.height, size.width)), ("counts", counts)])
}

/// The shape of the annotation at `start`.
pub fn shape_at(text: &str, start: usize) -> Option<ParsedShape> {
    let annotation = ObjectText::at(text, start).ok()?;
    let stated = annotation.value("segmentation")?;
    let mut geometry = json::value_at::<Segmentation>(text, stated.start).ok()?.0.0?;
    if annotation.value(ORIENTED).is_some_and(|mark| is_yes(&text[mark])) {
        geometry = shapes::oriented(geometry);
    }
    // A file that was saved with indentation has a line for each number.
    let one_line = text[stated].lines().map(str::trim).collect();
    Some(ParsedShape { geometry, verbatim: Some((CAPABILITIES.title, one_line)) })
}
