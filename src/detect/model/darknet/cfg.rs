//! Darknet's `.cfg` syntax: sections of `key=value` lines.

use std::fmt::Display;
use std::path::Path;
use std::str::FromStr;

use crate::{Error, Result};

pub struct Section<'a> {
    /// In lower case, without its brackets.
    pub name: String,
    path: &'a Path,
    line: usize,
    /// Each key in lower case, with its value and line.
    options: Vec<(String, &'a str, usize)>,
}

pub fn sections<'a>(path: &'a Path, text: &'a str) -> Result<Vec<Section<'a>>> {
    let mut sections: Vec<Section<'_>> = Vec::new();
    let line_end = if text.contains('\n') { '\n' } else { '\r' };
    for (line, content) in (1..).zip(text.split(line_end)) {
        let content = content.split(['#', ';']).next().unwrap_or_default().trim();
        if let Some(name) = content.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            sections.push(Section { name: name.trim().to_lowercase(), path, line, options: Vec::new() });
        } else if let (Some(section), Some((key, value))) = (sections.last_mut(), content.split_once('=')) {
            section.options.push((key.trim().to_lowercase(), value.trim(), line));
        } else if !content.is_empty() {
            return Err(Error::line(path, line, "expected a [section], or key=value within one"));
        }
    }
    Ok(sections)
}

impl Section<'_> {
    /// An error about the section as a whole.
    pub fn error(&self, message: impl Display) -> Error {
        Error::line(self.path, self.line, format!("[{}] {message}", self.name))
    }

    /// The comma-separated values of a key; none if it is absent. As in Darknet, the first of repeated keys counts.
    pub fn list<T: FromStr>(&self, key: &str) -> Result<Vec<T>> {
        let Some((_, values, line)) = self.options.iter().find(|(name, ..)| name == key) else { return Ok(Vec::new()) };
        if values.is_empty() {
            return Err(Error::line(self.path, *line, format!("{key} has no value")));
        }
        let parse = |value: &str| {
            value.parse().map_err(|_| Error::line(self.path, *line, format!("\"{value}\" is not a valid {key}")))
        };
        values.split(',').map(str::trim).filter(|value| !value.is_empty()).map(parse).collect()
    }

    pub fn get<T: FromStr>(&self, key: &str, default: T) -> Result<T> {
        let mut values = self.list(key)?;
        if values.len() > 1 {
            return Err(self.error(format!("takes one value for {key}")));
        }
        Ok(values.pop().unwrap_or(default))
    }

    /// A size or a count. These are kept small, so that their products cannot overflow.
    pub fn count(&self, key: &str, default: usize) -> Result<usize> {
        Ok(self.list::<u16>(key)?.first().map_or(default, |&count| count.into()))
    }

    /// Fails if any of these options, which would change the results, is switched on.
    pub fn refuse(&self, keys: &[&str]) -> Result<()> {
        let is_on =
            |(key, value, _): &&(String, &str, usize)| keys.contains(&key.as_str()) && !["0", "none"].contains(value);
        match self.options.iter().find(is_on) {
            Some((key, _, line)) => {
                Err(Error::line(self.path, *line, format!("[{}] {key} is not supported", self.name)))
            }
            None => Ok(()),
        }
    }
}
