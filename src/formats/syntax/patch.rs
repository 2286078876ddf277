//! Changes to a text, kept apart from it so that a small edit to a huge file stays small.

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// Replacements of parts of a text that do not overlap. Insertions at one place keep their order.
#[derive(Clone, Debug, Default)]
pub struct Patch(Vec<(Range<usize>, String)>);

impl Patch {
    pub fn replace(&mut self, range: Range<usize>, text: impl Into<String>) {
        self.0.push((range, text.into()));
    }

    pub fn insert(&mut self, at: usize, text: impl Into<String>) {
        self.replace(at..at, text);
    }

    pub fn remove(&mut self, range: Range<usize>) {
        self.replace(range, "");
    }

    /// Takes over a patch that was made for the part of the text that begins at `start`.
    pub fn include(&mut self, start: usize, inner: Self) {
        self.0.extend(inner.0.into_iter().map(|(range, text)| (range.start + start..range.end + start, text)));
    }

    pub fn apply(self, base: &str) -> String {
        self.into_pieces(base.len()).iter().map(|piece| piece.text(base)).collect()
    }

    fn into_pieces(mut self, length: usize) -> Vec<Piece> {
        self.0.sort_by_key(|(range, _)| (range.start, range.end));
        let (mut pieces, mut done) = (Vec::new(), 0);
        for (range, text) in self.0.into_iter().chain([(length..length, String::new())]) {
            if range.start > done {
                pieces.push(Piece::Kept(done, range.start));
            }
            if !text.is_empty() {
                pieces.push(Piece::New(text));
            }
            done = done.max(range.end);
        }
        pieces
    }
}

/// A stretch of a changed text.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Piece {
    /// The start and end, in bytes, of a part of the old text.
    Kept(usize, usize),
    New(String),
}

impl Piece {
    fn text<'a>(&'a self, base: &'a str) -> &'a str {
        match self {
            Self::Kept(start, end) => &base[*start..*end],
            Self::New(text) => text,
        }
    }
}

/// The content that a file is to have.
#[derive(Clone, Debug)]
pub struct PatchedText {
    base: Arc<String>,
    pieces: Vec<Piece>,
}

impl PatchedText {
    pub fn new(base: Arc<String>, patch: Patch) -> Self {
        Self { pieces: patch.into_pieces(base.len()), base }
    }

    pub fn unchanged(base: Arc<String>) -> Self {
        Self::new(base, Patch::default())
    }

    pub fn parts(&self) -> impl Iterator<Item = &str> {
        self.pieces.iter().map(|piece| piece.text(&self.base))
    }

    /// The same text, with `change` made to all that it adds to its base.
    pub fn with_new_text(mut self, change: impl Fn(&str) -> String) -> Self {
        for piece in &mut self.pieces {
            if let Piece::New(text) = piece {
                *text = change(text);
            }
        }
        self
    }

    /// The same content, as pieces of the content of `old`.
    pub fn relative_to(&self, old: Option<&Self>) -> Vec<Piece> {
        // Each part of the base that `old` still has, with its position there.
        let mut available = Vec::new();
        let mut position = 0;
        for piece in old.filter(|old| Arc::ptr_eq(&old.base, &self.base)).iter().flat_map(|old| &old.pieces) {
            if let Piece::Kept(start, end) = piece {
                available.push((*start..*end, position));
            }
            position += piece.text(&self.base).len();
        }
        let mut pieces = Vec::new();
        for piece in &self.pieces {
            let Piece::Kept(mut start, end) = *piece else {
                pieces.push(piece.clone());
                continue;
            };
            while start < end {
                let next = available.get(available.partition_point(|(part, _)| part.end <= start));
                let stop;
                if let Some((part, position)) = next.filter(|(part, _)| part.start <= start) {
                    stop = end.min(part.end);
                    pieces.push(Piece::Kept(position + start - part.start, position + stop - part.start));
                } else {
                    stop = next.map_or(end, |(part, _)| end.min(part.start));
                    pieces.push(Piece::New(self.base[start..stop].to_owned()));
                }
                start = stop;
            }
        }
        pieces
    }
}

impl From<String> for PatchedText {
    fn from(text: String) -> Self {
        Self::unchanged(Arc::new(text))
    }
}
