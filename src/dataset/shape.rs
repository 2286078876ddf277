//! How an object keeps its [`Geometry`].

use std::fmt;
use std::sync::Arc;

use super::{Geometry, Object};
use crate::geometry::Rect;

/// A side of a box agrees with its shape if it is within this many pixels of it, or this share of the shape's size.
/// Tools round boxes, and count the last pixel of a mask or do not.
const SLACK_PIXELS: f64 = 2.0;
const SLACK_SHARE: f64 = 0.02;

/// An object's [`Geometry`]; by default it has none, and is a plain box. It is cheap to clone, and compares by value.
#[derive(Clone, Default)]
pub struct Shape(Option<Stored>);

#[derive(Clone)]
enum Stored {
    Parsed(Arc<ParsedShape>),
    /// The record at an offset of a file, and the sides of its extent.
    Unparsed(Arc<ShapeFile>, u32, [f32; 4]),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ParsedShape {
    pub geometry: Geometry,
    /// The title of the format that it was read from and its text there, which can say more than the geometry.
    pub verbatim: Option<(&'static str, String)>,
}

/// A file whose text is kept anyway, and that may have too many shapes to keep them parsed as well.
pub(crate) struct ShapeFile {
    pub text: Arc<String>,
    pub parse: fn(&str, usize) -> Option<ParsedShape>,
}

impl Shape {
    /// A shape that no file has a text for.
    pub fn new(geometry: Geometry) -> Self {
        ParsedShape { geometry, verbatim: None }.into()
    }

    pub(crate) fn unparsed(file: Arc<ShapeFile>, start: usize, extent: Rect) -> Self {
        Self(Some(Stored::Unparsed(file, start as u32, extent.sides().map(|side| side as f32))))
    }

    /// Whether there is nothing to it but the object's box or landmarks.
    pub fn is_box(&self) -> bool {
        self.0.is_none()
    }

    pub(crate) fn parsed(&self) -> Option<Arc<ParsedShape>> {
        match self.0.as_ref()? {
            Stored::Parsed(shape) => Some(shape.clone()),
            Stored::Unparsed(file, start, _) => (file.parse)(&file.text, *start as usize).map(Arc::new),
        }
    }

    /// Whether it has a geometry, and `test` holds for that.
    pub(crate) fn is(&self, test: impl FnOnce(&Geometry) -> bool) -> bool {
        self.parsed().is_some_and(|shape| test(&shape.geometry))
    }

    pub(crate) fn is_oriented_box(&self) -> bool {
        self.is(|geometry| matches!(geometry, Geometry::OrientedBox(_)))
    }

    /// Near enough that of its geometry, which need not be parsed for it.
    fn extent(&self) -> Option<Rect> {
        match *self.0.as_ref()? {
            Stored::Parsed(ref shape) => shape.geometry.extent(),
            Stored::Unparsed(_, _, [x1, y1, x2, y2]) => Some(Rect::new(x1.into(), y1.into(), x2.into(), y2.into())),
        }
    }

    /// Whether it is a line, a circle or the like, or could not be read. Such a shape cannot follow its box.
    pub(crate) fn is_rigid(&self) -> bool {
        !self.is_box() && self.extent().is_none()
    }

    /// Its text, if it was read from the format of this title.
    pub(crate) fn text_in(&self, title: &str) -> Option<String> {
        self.parsed()?.text_in(title).map(str::to_owned)
    }
}

impl ParsedShape {
    pub fn text_in(&self, title: &str) -> Option<&str> {
        self.verbatim.as_ref().filter(|(own, _)| *own == title).map(|(_, text)| &**text)
    }
}

impl From<ParsedShape> for Shape {
    fn from(shape: ParsedShape) -> Self {
        Self(Some(Stored::Parsed(Arc::new(shape))))
    }
}

impl PartialEq for Shape {
    fn eq(&self, other: &Self) -> bool {
        match (&self.0, &other.0) {
            (Some(Stored::Unparsed(a, i, _)), Some(Stored::Unparsed(b, j, _))) if Arc::ptr_eq(a, b) && i == j => true,
            (Some(Stored::Parsed(a)), Some(Stored::Parsed(b))) if Arc::ptr_eq(a, b) => true,
            _ => self.parsed() == other.parsed(),
        }
    }
}

impl fmt::Debug for Shape {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.parsed().fmt(formatter)
    }
}

impl Object {
    /// What it looks like within its box. `None` for a plain box.
    pub fn geometry(&self) -> Option<Geometry> {
        Some(match Arc::try_unwrap(self.shape.parsed()?) {
            Ok(shape) => shape.geometry,
            Err(shared) => shared.geometry.clone(),
        })
    }

    /// The extent of its shape, if its box is elsewhere.
    pub(crate) fn stray_extent(&self) -> Option<Rect> {
        let (rect, extent) = self.rect.zip(self.shape.extent())?;
        let slack = [extent.width(), extent.height()].map(|length| SLACK_PIXELS.max(SLACK_SHARE * length));
        (0..4).any(|side| (rect.sides()[side] - extent.sides()[side]).abs() > slack[side % 2]).then_some(extent)
    }
}
