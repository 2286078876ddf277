//! Changing JSON in place, in the spacing that it already has.

use std::borrow::Cow;
use std::ops::Range;

use super::json::{members, quoted, skip_space, value_end};
use super::{Parse, Patch};

/// The members of one object of a text.
pub struct ObjectText<'a> {
    text: &'a str,
    pub span: Range<usize>,
    values: Vec<(Cow<'a, str>, Range<usize>)>,
}

impl<'a> ObjectText<'a> {
    pub fn at(text: &'a str, start: usize) -> Parse<Self> {
        let mut values = Vec::new();
        let end = members(text, start, |key, start| {
            let end = value_end(text, start)?;
            values.push((key, start..end));
            Ok(end)
        })?;
        Ok(Self { text, span: start..end, values })
    }

    pub fn value(&self, key: &str) -> Option<Range<usize>> {
        self.values.iter().rfind(|(name, _)| name == key).map(|(_, span)| span.clone())
    }

    /// Gives `key` a value, which is JSON. The object must have some member already.
    pub fn set(&self, patch: &mut Patch, key: &str, value: impl AsRef<str>) {
        match self.value(key) {
            Some(span) => patch.replace(span, value.as_ref()),
            None => add_member(patch, self.text, self.span.clone(), key, value.as_ref()),
        }
    }
}

/// Adds a member to an object that has some already.
pub fn add_member(patch: &mut Patch, text: &str, object: Range<usize>, key: &str, value: &str) {
    let member = format!("{}{}: {value}", separator(text, object.start), quoted(key));
    patch.insert(space_start(text, object.end - 1), member);
}

/// Removes the items that begin at `removed` from a list, and puts `added` at its end.
pub fn edit_list(
    patch: &mut Patch,
    text: &str,
    list: Range<usize>,
    mut removed: Vec<usize>,
    added: &[String],
) -> Parse<()> {
    let close = list.end - 1;
    removed.sort_unstable();
    removed.dedup();
    let mut first_kept = skip_space(text, list.start + 1);
    for start in removed {
        let end = value_end(text, start)?;
        if start == first_kept {
            let after = skip_space(text, end);
            first_kept = if after == close { close } else { skip_space(text, after + 1) };
            patch.remove(start..if after == close { end } else { first_kept });
        } else {
            patch.remove(space_start(text, start) - 1..end);
        }
    }
    if added.is_empty() {
        return Ok(());
    }
    let end = space_start(text, close);
    if end == list.start + 1 {
        // The list was empty, so it has no spacing to follow: an item a line.
        let line = &text[text[..end].rfind('\n').map_or(0, |at| at + 1)..];
        let indent = format!("{}{}", super::line_end(text), &line[..line.len() - line.trim_start_matches(' ').len()]);
        patch.replace(end..close, format!("{indent}  {}{indent}", added.join(&format!(",{indent}  "))));
    } else {
        let separator = separator(text, list.start);
        patch.insert(end, format!("{}{}", if first_kept == close { "" } else { &separator }, added.join(&separator)));
    }
    Ok(())
}

/// An object on one line, from keys and values that are JSON.
pub fn object(members: &[(&str, String)]) -> String {
    let members: Vec<_> = members.iter().map(|(key, value)| format!("\"{key}\": {value}")).collect();
    format!("{{{}}}", members.join(", "))
}

/// A list on one line, from items that are JSON.
pub fn list(items: impl IntoIterator<Item = String>) -> String {
    format!("[{}]", items.into_iter().collect::<Vec<_>>().join(", "))
}

/// What goes between the elements of the list or object that opens at `open`.
fn separator(text: &str, open: usize) -> String {
    let space = &text[open + 1..skip_space(text, open + 1)];
    format!(",{}", if space.is_empty() { " " } else { space })
}

fn space_start(text: &str, before: usize) -> usize {
    text[..before].trim_ascii_end().len()
}
