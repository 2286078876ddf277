//! Text with a record on each line.

use std::ops::Range;

use super::{Flaw, Parse, Patch, content_start, line_end};

/// A line that is neither blank nor a comment, without the space around it.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub start: usize,
    pub text: &'a str,
}

/// The lines that are not blank.
pub fn lines(text: &str) -> impl Iterator<Item = Row<'_>> {
    let lines = text[content_start(text)..].split(['\n', '\r']).map(|line| line.trim_matches(is_padding));
    lines.filter(|line| !line.is_empty()).map(|line| Row { start: offset_in(text, line), text: line })
}

pub fn rows(text: &str) -> impl Iterator<Item = Row<'_>> {
    lines(text).filter(|row| !row.text.starts_with('#') && row.text.contains(char::is_alphanumeric))
}

/// Space, a byte-order mark left by joining files, or the end-of-file mark of DOS.
fn is_padding(character: char) -> bool {
    character.is_whitespace() || matches!(character, '\u{feff}' | '\u{1a}')
}

fn offset_in(whole: &str, part: &str) -> usize {
    part.as_ptr().addr() - whole.as_ptr().addr()
}

impl<'a> Row<'a> {
    pub fn at(text: &'a str, start: usize) -> Self {
        Self { start, text: text[start..].split(['\n', '\r']).next().unwrap_or_default().trim_end_matches(is_padding) }
    }

    pub fn span(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }

    pub fn span_of(&self, field: &str) -> Range<usize> {
        let start = self.start + offset_in(self.text, field);
        start..start + field.len()
    }

    /// The text from the first of these fields to the last, such as a name with spaces.
    pub fn joined(&self, fields: &[&'a str]) -> &'a str {
        let (Some(first), Some(last)) = (fields.first(), fields.last()) else { return "" };
        &self.text[offset_in(self.text, first)..offset_in(self.text, last) + last.len()]
    }

    /// The fields, split at spaces, tabs, semicolons, and commas unless those are decimal marks.
    pub fn fields(&self) -> Vec<&'a str> {
        let split = |at_commas: bool| -> Vec<&'a str> {
            let is_gap = |c: char| c.is_whitespace() || c == ';' || (at_commas && c == ',');
            self.text.split(is_gap).map(|field| field.trim_matches('"')).filter(|field| !field.is_empty()).collect()
        };
        let fields = split(false);
        let separates = |field: &&str| field.contains(',') && (field.ends_with(',') || super::number(field).is_err());
        if self.text.contains(',') && fields.iter().rev().take(4).any(separates) { split(true) } else { fields }
    }

    pub fn flaw(&self, message: impl std::fmt::Display) -> Flaw {
        Flaw::new(self.start, message)
    }

    pub fn numbers(&self, fields: &[&str]) -> Parse<Vec<f64>> {
        fields.iter().map(|field| super::number(field).map_err(|message| self.flaw(message))).collect()
    }

    /// Removes the row with its line end.
    pub fn remove(&self, patch: &mut Patch, text: &str) {
        let start = text[..self.start].trim_end_matches([' ', '\t']).len();
        let rest = &text[self.start..];
        let end = rest.find(['\n', '\r']).map_or(rest.len(), |at| at + 1 + usize::from(rest[at..].starts_with("\r\n")));
        patch.remove(start..self.start + end);
    }
}

/// Whether a field is a number.
pub fn is_number(field: &str) -> bool {
    super::number(field).is_ok()
}

/// Adds lines at the end of the text.
pub fn append(patch: &mut Patch, text: &str, lines: impl IntoIterator<Item = String>) {
    let newline = line_end(text);
    let added: String = lines.into_iter().map(|line| line + newline).collect();
    if !added.is_empty() {
        let is_open = text.len() > content_start(text) && !text.ends_with(['\n', '\r']);
        patch.insert(text.len(), if is_open { format!("{newline}{added}") } else { added });
    }
}
