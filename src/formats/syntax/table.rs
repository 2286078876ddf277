//! CSV text, with the position of each record.

use csv::{ReaderBuilder, StringRecord};

use super::rows::{Row, lines};

/// How far below titles and notes a header may be.
pub const LAST_HEADER_LINE: usize = 20;

/// The records from `start` on that are not blank, each with its offset.
pub fn records_from(text: &str, start: usize, delimiter: u8) -> impl Iterator<Item = (usize, StringRecord)> {
    let body = &text.as_bytes()[start..];
    let reader = ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(body);
    let placed = move |record: StringRecord| {
        let rest = body.get(record.position().map_or(0, |position| position.byte() as usize)..).unwrap_or_default();
        (text.len() - rest.trim_ascii_start().len(), record)
    };
    // Text in memory whose records may have any length gives no errors.
    reader.into_records().flatten().filter(|record| record.iter().any(|field| !field.trim().is_empty())).map(placed)
}

/// The trimmed records from `line` on, split at whichever delimiter it has most of.
fn records_at<'a>(text: &'a str, line: Row) -> impl Iterator<Item = (usize, StringRecord)> + use<'a> {
    let delimiter = [b'\t', b';', b','].into_iter().max_by_key(|&mark| line.text.matches(mark as char).count());
    records_from(text, line_start(text, line), delimiter.unwrap_or(b',')).map(|(start, mut record)| {
        record.trim();
        (start, record)
    })
}

/// Where a line begins, with the tabs of any empty fields.
pub fn line_start(text: &str, line: Row) -> usize {
    text[..line.start].trim_end_matches([' ', '\t']).len()
}

/// The records of a text that has no header.
pub fn records(text: &str) -> impl Iterator<Item = (usize, StringRecord)> {
    lines(text).take(1).flat_map(|first| records_at(text, first))
}

/// A column's title in lower case, with only its letters and digits.
pub fn plain_title(title: &str) -> String {
    title.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "")
}

/// A text with a header.
pub struct Table<'a, const N: usize> {
    text: &'a str,
    line: Row<'a>,
    pub header: StringRecord,
    /// Where each of the titles is that it was found by.
    pub columns: [usize; N],
}

impl<'a, const N: usize> Table<'a, N> {
    /// Looks for a header with all these plain titles.
    pub fn find(text: &'a str, titles: [&str; N]) -> Option<Self> {
        let could_be_header = |line: &Row| plain_title(line.text).contains(titles[0]);
        lines(text).take(LAST_HEADER_LINE).filter(could_be_header).find_map(|line| {
            let mut table = Self { text, line, header: records_at(text, line).next()?.1, columns: [0; N] };
            table.columns =
                titles.iter().map(|title| table.column(title)).collect::<Option<Vec<_>>>()?.try_into().ok()?;
            Some(table)
        })
    }

    pub fn column(&self, title: &str) -> Option<usize> {
        self.header.iter().position(|own| plain_title(own) == title)
    }

    /// Those below the header, which may be repeated.
    pub fn records(&self) -> impl Iterator<Item = (usize, StringRecord)> {
        records_at(self.text, self.line).filter(|(_, record)| *record != self.header)
    }
}
