//! Writing class names into the files that list them.

use std::ops::Range;

use super::YAML;
use super::config::yaml_names;
use crate::formats::catalog::toolkit::*;

/// Makes a `data.yaml`, a `.data` or a plain list say `names`.
pub fn patch(file: &Path, text: &str, names: &[&str]) -> Result<Patch> {
    let mut patch = Patch::default();
    if has_extension(file, YAML) {
        patch_yaml(&mut patch, text, yaml_names(file, text)?.as_deref(), names);
        let is_right = |written: Vec<String>| written.iter().map(|name| class_name(name)).eq(names.iter().copied());
        if !yaml_names(file, &patch.clone().apply(text)).is_ok_and(|written| written.is_none_or(is_right)) {
            return Err(Error::file(file, "is laid out in a way that keeps its names from being changed"));
        }
    } else if has_extension(file, &["data"]) {
        set_count(&mut patch, text, rows::rows(text).find(|row| row.text.starts_with("classes")), names.len());
    } else {
        let old: Vec<_> = rows::lines(text).collect();
        for (row, name) in old.iter().zip(names).filter(|(row, name)| row.text != **name) {
            patch.replace(row.span(), *name);
        }
        for row in old.iter().skip(names.len()) {
            row.remove(&mut patch, text);
        }
        rows::append(&mut patch, text, names.iter().skip(old.len()).map(|name| (*name).to_owned()));
    }
    Ok(patch)
}

fn set_count(patch: &mut Patch, text: &str, row: Option<Row>, count: usize) {
    let digits = row.and_then(|row| {
        row.text.split(|c: char| !c.is_ascii_digit()).find(|part| !part.is_empty()).map(|digits| row.span_of(digits))
    });
    if let Some(digits) = digits.filter(|digits| text[digits.clone()] != count.to_string()) {
        patch.replace(digits, count.to_string());
    }
}

/// Without `old` names, they are in another file and only their number is here.
fn patch_yaml(patch: &mut Patch, text: &str, old: Option<&[String]>, names: &[&str]) {
    let is_outer = |row: &Row| row.start == content_start(text) || text[..row.start].ends_with(['\n', '\r']);
    let is_key = |row: &Row, key: &str| {
        is_outer(row) && row.text.split(':').next().is_some_and(|found| found.trim_matches(['"', '\'', ' ']) == key)
    };
    let lines: Vec<_> = rows::lines(text).filter(|row| !row.text.starts_with('#')).collect();
    for row in lines.iter().filter(|row| is_key(row, "nc")) {
        set_count(patch, text, Some(*row), names.len());
    }
    let Some(old) = old else { return };
    let flow = format!("names: [{}]", names.iter().map(|name| quoted(name)).collect::<Vec<_>>().join(", "));
    let Some(key) = lines.iter().rposition(|row| is_key(row, "names")) else {
        return rows::append(patch, text, [flow]);
    };
    let is_entry =
        |row: &&Row| !is_outer(row) || row.text.starts_with(['-', ']', '}', '\'', '"']) && !row.text.starts_with("---");
    let entries: Vec<_> = lines[key + 1..].iter().take_while(is_entry).copied().collect();
    let markers: Option<Vec<_>> = entries.iter().enumerate().map(|(index, row)| marker(*row, index)).collect();
    let last = entries.last().unwrap_or(&lines[key]);
    let Some(markers) = markers.filter(|markers| markers.len() == old.len() && !old.is_empty() && !names.is_empty())
    else {
        return patch.replace(lines[key].start..last.span().end, flow);
    };
    for (index, (row, marker)) in entries.iter().zip(markers).enumerate() {
        match names.get(index) {
            Some(name) if *name == class_name(&old[index]) => {}
            Some(name) => patch.replace(marker.end..row.span().end, format!(" {}", scalar(name))),
            None => row.remove(patch, text),
        }
    }
    let indent = &text[text[..last.start].trim_end_matches(' ').len()..last.start];
    for (index, name) in names.iter().enumerate().skip(old.len()) {
        let marker = if last.text.starts_with('-') { "-".to_owned() } else { format!("{index}:") };
        patch.insert(last.span().end, format!("{}{indent}{marker} {}", line_end(text), scalar(name)));
    }
}

/// The `-` or the `3:` that begins the entry for class `index`.
fn marker(row: Row, index: usize) -> Option<Range<usize>> {
    let (key, _) = row.text.split_once(':').unwrap_or_default();
    let length = if row.text.starts_with('-') {
        1
    } else {
        (key.trim_matches(['"', '\'', ' ']).parse() == Ok(index)).then_some(key.len() + 1)?
    };
    Some(row.start..row.start + length)
}

/// A name in quotes, unless no version of YAML could take it for anything but text.
pub fn scalar(name: &str) -> String {
    let is_plain = name.starts_with(char::is_alphabetic)
        && name.chars().all(|c| c.is_alphanumeric() || matches!(c, ' ' | '_' | '-'))
        && !["y", "n", "yes", "no", "on", "off", "true", "false", "null", "nan", "inf"]
            .contains(&&*name.to_lowercase());
    if is_plain { name.to_owned() } else { quoted(name) }
}
