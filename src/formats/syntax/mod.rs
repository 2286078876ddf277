//! Reading JSON, XML and rows of text with the position of each record, and changing them in place.

pub mod json;
pub mod json_edit;
pub mod rows;
pub mod table;
pub mod thousands;
pub mod xml;

mod patch;

pub use patch::{Patch, PatchedText, Piece};

use std::fmt::Display;
use std::path::Path;

use crate::Error;
use crate::geometry::{PixelSize, Rect};

/// No coordinate is anywhere near this, and sums and areas of smaller ones stay finite.
const LARGEST_COORDINATE: f64 = 1e9;

/// A box may reach past its image, but a number beyond this is in pixels.
const LARGEST_FRACTION: f64 = 2.0;

const LONG_LINE: usize = 200;

pub type Parse<T> = Result<T, Flaw>;

/// Something wrong at a byte offset of a text.
#[derive(Clone, Debug)]
pub struct Flaw {
    pub offset: usize,
    pub message: String,
}

impl Flaw {
    pub fn new(offset: usize, message: impl Display) -> Self {
        Self { offset, message: message.to_string() }
    }

    pub fn in_file(self, path: &Path, text: &str) -> Error {
        let (line, message) = LineIndex::new(text.as_bytes()).place(self);
        Error::line(path, line, message)
    }
}

/// Turns byte offsets into line numbers.
pub struct LineIndex(Vec<usize>);

impl LineIndex {
    pub fn new(text: &[u8]) -> Self {
        let ends = memchr::memchr2_iter(b'\n', b'\r', text).filter(|&at| !text[at..].starts_with(b"\r\n"));
        Self(ends.collect())
    }

    /// A flaw's line and its message, which gives the column too where the line is too long to search.
    pub fn place(&self, flaw: Flaw) -> (usize, String) {
        let line = self.line_at(flaw.offset);
        let column = flaw.offset + 1 - line.checked_sub(2).map_or(0, |before| self.0[before] + 1);
        (line, if column > LONG_LINE { format!("{} (column {column})", flaw.message) } else { flaw.message })
    }

    pub fn line_at(&self, offset: usize) -> usize {
        1 + self.0.partition_point(|&end| end < offset)
    }
}

/// Where the content begins: after the byte-order mark, if there is one.
pub fn content_start(text: &str) -> usize {
    text.len() - text.trim_start_matches('\u{feff}').len()
}

/// The line end that the text uses.
pub fn line_end(text: &str) -> &'static str {
    match memchr::memchr2(b'\n', b'\r', text.as_bytes()).map(|at| &text[at..]) {
        Some(rest) if rest.starts_with("\r\n") => "\r\n",
        Some(rest) if rest.starts_with('\r') => "\r",
        _ => "\n",
    }
}

/// A number as people write one, with a decimal point or comma.
pub fn number(text: &str) -> Result<f64, String> {
    let text = text.trim();
    let value = text.parse().or_else(|_| text.replace(',', ".").replace('−', "-").parse::<f64>());
    let beginning = || &text[..text.floor_char_boundary(40)];
    value.ok().filter(|value| value.is_finite()).ok_or_else(|| format!("{:?} is not a number", beginning()))
}

/// A number that can be a position or a length.
pub fn coordinate(value: f64) -> Result<f64, String> {
    if value.abs() <= LARGEST_COORDINATE { Ok(value) } else { Err(format!("{value:e} is too large for a coordinate")) }
}

pub fn is_fraction(number: f64) -> bool {
    number.abs() <= LARGEST_FRACTION
}

pub fn corners([x1, y1, x2, y2]: [f64; 4]) -> Result<Rect, String> {
    Ok(Rect::new(coordinate(x1)?, coordinate(y1)?, coordinate(x2)?, coordinate(y2)?))
}

pub fn corner_and_size([x, y, width, height]: [f64; 4]) -> Result<Rect, String> {
    corners([x, y, x + width, y + height])
}

/// A stated image size. Tools write 0 when they do not know it.
pub fn stated_size(width: Option<f64>, height: Option<f64>) -> Option<PixelSize> {
    let side = |side: Option<f64>| side.filter(|side| (1.0..=LARGEST_COORDINATE).contains(side)).map(|s| s as u32);
    Some(PixelSize::new(side(width)?, side(height)?))
}

pub fn is_yes(text: &str) -> bool {
    ["1", "1.0", "true", "yes"].iter().any(|yes| text.trim().eq_ignore_ascii_case(yes))
}

/// A number with at most this many decimals and no trailing zeros.
pub fn decimal(value: f64, places: i32) -> String {
    let scale = 10f64.powi(places);
    // Adding zero turns -0 into 0.
    ((value * scale).round() / scale + 0.0).to_string()
}

/// A coordinate in pixels, without the noise that arithmetic leaves in its last digits.
pub fn pixels(value: f64) -> String {
    decimal(value, 6)
}
