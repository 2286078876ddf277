//! Walking JSON by byte offset. serde_json reads the values; long lists are read on every core.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use rayon::prelude::*;
use serde::de::{self, IgnoredAny, Visitor};
use serde::{Deserialize, Deserializer};

use super::{Flaw, Parse, content_start};

/// How much of a long list one thread reads at a time.
const STRETCH_BYTES: usize = 256 << 10;
const STRETCHES_PER_THREAD: usize = 4;

/// What Python writes for numbers that JSON has no form for.
const NOT_NUMBERS: [&str; 3] = ["NaN", "Infinity", "-Infinity"];

pub fn skip_space(text: &str, at: usize) -> usize {
    at + text.as_bytes()[at..].iter().take_while(|byte| byte.is_ascii_whitespace()).count()
}

pub fn byte_at(text: &str, at: usize) -> Option<u8> {
    text.as_bytes().get(at).copied()
}

/// Where the document's one value begins.
pub fn document_start(text: &str) -> usize {
    skip_space(text, content_start(text))
}

/// Fails unless the document stops at `end`.
pub fn expect_end(text: &str, end: usize) -> Parse<()> {
    let rest = skip_space(text, end);
    if rest == text.len() { Ok(()) } else { Err(Flaw::new(rest, "more text follows the end of the JSON")) }
}

/// The value that begins at `start`, and its end.
pub fn value_at<'a, T: Deserialize<'a>>(text: &'a str, start: usize) -> Parse<(T, usize)> {
    let rest = &text[start..];
    let mut stream = serde_json::Deserializer::from_str(rest).into_iter();
    match stream.next() {
        Some(Ok(value)) => Ok((value, start + stream.byte_offset())),
        Some(Err(error)) => {
            let line_start: usize = rest.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
            let offset = text.floor_char_boundary(start + line_start + error.column().saturating_sub(1));
            // In a string, such a word follows a stray backslash.
            if !rest.trim_start().starts_with('"') && NOT_NUMBERS.iter().any(|word| text[offset..].starts_with(word)) {
                return value_with_not_numbers(text, start, offset);
            }
            Err(Flaw::new(offset, cause_of(&error)))
        }
        None => Err(Flaw::new(start, "the file ends before its JSON does")),
    }
}

fn cause_of(error: &serde_json::Error) -> String {
    let message = error.to_string();
    message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause).to_owned()
}

/// As [`value_at`], with `null` for each of [`NOT_NUMBERS`], the first of which is at `first`.
#[cold]
fn value_with_not_numbers<'a, T: Deserialize<'a>>(text: &str, start: usize, first: usize) -> Parse<(T, usize)> {
    let (mut plain, mut at, mut depth) = (String::new(), start, 0);
    while at == start || depth > 0 {
        let rest = &text[at..];
        let word = NOT_NUMBERS.iter().find(|word| rest.starts_with(**word));
        let length = match rest.chars().next().ok_or_else(|| Flaw::new(at, "the file ends before its JSON does"))? {
            '"' => value_end(text, at)? - at,
            symbol => {
                depth += i32::from(matches!(symbol, '[' | '{')) - i32::from(matches!(symbol, ']' | '}'));
                word.map_or(symbol.len_utf8(), |word| word.len())
            }
        };
        plain.push_str(if word.is_some() { "null" } else { &rest[..length] });
        at += length;
    }
    let value = serde_json::from_str::<serde_json::Value>(&plain).and_then(T::deserialize);
    let flaw = |error| Flaw::new(first, cause_of(&error).replace("invalid type: null", "found NaN or Infinity"));
    Ok((value.map_err(flaw)?, at))
}

pub fn value_end(text: &str, start: usize) -> Parse<usize> {
    Ok(value_at::<IgnoredAny>(text, start)?.1)
}

fn expect(text: &str, at: usize, symbol: u8) -> Parse<usize> {
    match byte_at(text, at) {
        Some(found) if found == symbol => Ok(skip_space(text, at + 1)),
        Some(_) => Err(Flaw::new(at, format!("expected `{}`", symbol as char))),
        None => Err(Flaw::new(at, "the file ends before its JSON does")),
    }
}

/// The start of the next element after one that ends at `end`, or the position of the closing bracket.
fn step_over_comma(text: &str, end: usize, closer: u8) -> Parse<usize> {
    let at = skip_space(text, end);
    if byte_at(text, at) == Some(closer) {
        return Ok(at);
    }
    let next = expect(text, at, b',')?;
    if byte_at(text, next) == Some(closer) { Err(Flaw::new(at, "trailing comma")) } else { Ok(next) }
}

/// Calls `visit` with each key of the object at `start` and the start of its value; it returns the value's end.
/// Returns the object's end.
pub fn members<'a>(
    text: &'a str,
    start: usize,
    mut visit: impl FnMut(Cow<'a, str>, usize) -> Parse<usize>,
) -> Parse<usize> {
    let mut at = expect(text, start, b'{')?;
    while byte_at(text, at) != Some(b'}') {
        expect(text, at, b'"')?;
        let (Text(key), key_end) = value_at(text, at)?;
        let end = visit(key, expect(text, skip_space(text, key_end), b':')?)?;
        at = step_over_comma(text, end, b'}')?;
    }
    Ok(at + 1)
}

/// Calls `visit` with the start of each item of the list at `start`, in order, and the item or why it is not a `T`.
/// Returns the list's extent. Only broken syntax is an error.
pub fn items<'a, T: Deserialize<'a> + Send>(
    text: &'a str,
    start: usize,
    mut visit: impl FnMut(usize, Parse<T>),
) -> Parse<Range<usize>> {
    let mut at = expect(text, start, b'[')?;
    let mut batch = Vec::new();
    while byte_at(text, at) != Some(b']') {
        if batch.is_empty() {
            // The first stretch is read alone, so that a short list costs no threads.
            batch = guess_stretches(text, at, 1);
        }
        let is_last = |guess: &Guess<T>| guess.read.as_ref().is_some_and(|read| byte_at(text, read.next) == Some(b']'));
        let more = batch.last().filter(|_| !batch.iter().any(is_last)).map(|guess| guess.span.end);
        let current = std::mem::take(&mut batch);
        // The next batch is read while this one is visited.
        rayon::in_place_scope(|scope| {
            if let Some(from) = more {
                let (batch, count) = (&mut batch, rayon::current_num_threads() * STRETCHES_PER_THREAD);
                scope.spawn(move |_| *batch = guess_stretches(text, from, count));
            }
            for Guess { span, read } in current {
                let stretch =
                    read.filter(|_| span.start == at).map_or_else(|| read_stretch(text, at, span.end, false), Ok)?;
                for (start, item) in stretch.items {
                    visit(start, item);
                }
                at = stretch.next;
            }
            Ok(())
        })?;
    }
    Ok(start..at + 1)
}

/// A part of a list whose start may fall inside a string or another list. It counts only if the part before it stops
/// right there.
struct Guess<T> {
    span: Range<usize>,
    read: Option<Stretch<T>>,
}

fn guess_stretches<'a, T: Deserialize<'a> + Send>(text: &'a str, from: usize, count: usize) -> Vec<Guess<T>> {
    let bounds = std::iter::successors(Some(from), |start| Some(guess_item_start(text, start + STRETCH_BYTES)));
    let guess =
        |pair: &[usize]| Guess { span: pair[0]..pair[1], read: read_stretch(text, pair[0], pair[1], true).ok() };
    Vec::from_iter(bounds.take(count + 1)).par_windows(2).map(guess).collect()
}

struct Stretch<T> {
    items: Vec<(usize, Parse<T>)>,
    next: usize,
}

fn read_stretch<'a, T: Deserialize<'a>>(text: &'a str, mut at: usize, limit: usize, guess: bool) -> Parse<Stretch<T>> {
    let mut items = Vec::new();
    while (at < limit || at == text.len()) && byte_at(text, at) != Some(b']') {
        let (item, end) = match value_at(text, at) {
            Ok((item, end)) => (Ok(item), end),
            Err(flaw) if guess && items.is_empty() => return Err(flaw),
            Err(flaw) => (Err(flaw), value_end(text, at)?),
        };
        items.push((at, item));
        at = step_over_comma(text, end, b']')?;
    }
    Ok(Stretch { items, next: at })
}

/// The first `{` from `from` on that follows `},`.
fn guess_item_start(text: &str, from: usize) -> usize {
    let bytes = text.as_bytes();
    let from = from.min(bytes.len());
    let follows_item = |&at: &usize| {
        bytes[..at].trim_ascii_end().strip_suffix(b",").is_some_and(|before| before.trim_ascii_end().ends_with(b"}"))
    };
    memchr::memchr_iter(b'{', &bytes[from..]).map(|at| from + at).find(follows_item).unwrap_or(bytes.len())
}

/// Whether the first bracket of `head` is this one. What comes before it is for the parser to complain of.
pub fn opens_with(head: &str, bracket: char) -> bool {
    head.chars().find(|c| matches!(c, '{' | '[')) == Some(bracket)
}

/// Whether `head` has `key` as a key, with a value that begins with `opening`.
pub fn has_key(head: &str, key: &str, opening: &str) -> bool {
    let quoted = format!("\"{key}\"");
    let values = head.split(&quoted).skip(1).filter_map(|after| after.trim_start().strip_prefix(':'));
    values.into_iter().any(|value| value.trim_start().starts_with(opening))
}

pub fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// A value that tools write as a number, a string or a boolean, as they please.
#[derive(Clone, Debug, PartialEq)]
pub enum Scalar<'a> {
    Whole(i64),
    Real(f64),
    Text(Cow<'a, str>),
}

impl<'de: 'a, 'a> Deserialize<'de> for Scalar<'a> {
    #[inline]
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ScalarVisitor)
    }
}

struct ScalarVisitor;

impl<'de> Visitor<'de> for ScalarVisitor {
    type Value = Scalar<'de>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a number or a string")
    }

    fn visit_bool<E>(self, value: bool) -> Result<Self::Value, E> {
        Ok(Scalar::Whole(value.into()))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Self::Value, E> {
        Ok(Scalar::Whole(value))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Self::Value, E> {
        Ok(i64::try_from(value).map_or_else(|_| Scalar::Text(value.to_string().into()), Scalar::Whole))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Self::Value, E> {
        Ok(Scalar::Real(value))
    }

    fn visit_borrowed_str<E>(self, value: &'de str) -> Result<Self::Value, E> {
        Ok(Scalar::Text(value.into()))
    }

    fn visit_str<E>(self, value: &str) -> Result<Self::Value, E> {
        Ok(Scalar::Text(value.to_owned().into()))
    }
}

/// A number, even if it is in quotes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Number(pub f64);

impl<'de> Deserialize<'de> for Number {
    #[inline]
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Scalar::deserialize(deserializer)? {
            Scalar::Whole(value) => Ok(Self(value as f64)),
            Scalar::Real(value) => Ok(Self(value)),
            Scalar::Text(text) => super::number(&text).map(Self).map_err(de::Error::custom),
        }
    }
}

/// A string, even if it lacks quotes because it looks like a number.
#[derive(Clone, Debug, Default)]
pub struct Text<'a>(pub Cow<'a, str>);

impl<'de: 'a, 'a> Deserialize<'de> for Text<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(match Scalar::deserialize(deserializer)? {
            Scalar::Whole(value) => value.to_string().into(),
            Scalar::Real(value) => value.to_string().into(),
            Scalar::Text(text) => text,
        }))
    }
}

/// A yes or no, however it is spelled. `null` is no.
#[derive(Clone, Copy, Debug, Default)]
pub struct Switch(pub bool);

impl<'de> Deserialize<'de> for Switch {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(match Option::deserialize(deserializer)? {
            None => false,
            Some(Scalar::Whole(value)) => value != 0,
            Some(Scalar::Real(value)) => value != 0.0,
            Some(Scalar::Text(text)) => super::is_yes(&text),
        }))
    }
}

/// What a file calls an image, a class or a group. `1`, `1.0` and `"1"` are the same.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Id {
    Number(i64),
    Text(Box<str>),
}

impl Id {
    pub fn number(&self) -> Option<i64> {
        if let Self::Number(number) = self { Some(*number) } else { None }
    }
}

impl<'de> Deserialize<'de> for Id {
    #[inline]
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(match Scalar::deserialize(deserializer)? {
            Scalar::Whole(value) => Self::Number(value),
            Scalar::Real(value) if value.fract() == 0.0 => Self::Number(value as i64),
            Scalar::Real(value) => Self::Text(value.to_string().into()),
            Scalar::Text(text) => match text.parse::<i64>() {
                Ok(number) if number.to_string() == text => Self::Number(number),
                _ => Self::Text(text.into()),
            },
        })
    }
}

/// Shows the id as JSON.
impl fmt::Display for Id {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(formatter),
            Self::Text(text) => formatter.write_str(&quoted(text)),
        }
    }
}
