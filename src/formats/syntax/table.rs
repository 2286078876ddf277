//! CSV text, with the position of each record.

use csv::{ReaderBuilder, StringRecord};

use super::rows::lines;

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

/// All the records, trimmed, and split at whichever delimiter the first line has most of.
pub fn records(text: &str) -> impl Iterator<Item = (usize, StringRecord)> {
    let (start, first) = lines(text).next().map_or((text.len(), ""), |row| (row.start, row.text));
    let delimiter = [b'\t', b';', b','].into_iter().max_by_key(|&mark| first.matches(mark as char).count());
    records_from(text, start, delimiter.unwrap_or(b',')).map(|(start, mut record)| {
        record.trim();
        (start, record)
    })
}

/// A column's title in lower case, with only its letters and digits.
pub fn plain_title(title: &str) -> String {
    title.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "")
}

/// Where each of these plain titles is in a header, if all are there.
pub fn columns<const N: usize>(header: &StringRecord, titles: [&str; N]) -> Option<[usize; N]> {
    let found = titles.iter().map(|title| header.iter().position(|own| plain_title(own) == *title));
    found.collect::<Option<Vec<_>>>()?.try_into().ok()
}

/// The first record of a text.
pub fn header(text: &str) -> StringRecord {
    records(text).next().map(|(_, record)| record).unwrap_or_default()
}
