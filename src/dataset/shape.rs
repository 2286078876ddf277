//! What an object looks like within its box.

use std::fmt;
use std::sync::Arc;

use super::{Geometry, Object};
use crate::geometry::Point;

/// How an object's box goes with its [`Geometry`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BoxRole {
    /// The file states both, and either can change without the other.
    Stated,
    /// The box is the geometry's extent, and stretches it when it changes.
    Handle,
    /// The box only shows the geometry's extent.
    Extent,
}

/// An object's [`Geometry`]; by default it has none, and is a plain box. It is cheap to clone, and compares by value.
#[derive(Clone, Default)]
pub struct Shape(Option<Stored>);

#[derive(Clone)]
enum Stored {
    Parsed(Arc<ParsedShape>),
    /// The record at an offset of a file.
    Unparsed(Arc<ShapeFile>, u32),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ParsedShape {
    pub geometry: Geometry,
    pub box_role: BoxRole,
    /// The title of the format that it was read from and its text there, which can say more than the geometry.
    pub verbatim: Option<(&'static str, String)>,
}

/// A file that states a box beside each shape, and has so many that parsing them all would slow opening.
pub(crate) struct ShapeFile {
    pub text: Arc<String>,
    pub parse: fn(&str, usize) -> Option<ParsedShape>,
}

impl Shape {
    /// A shape that no file has a text for.
    pub fn new(geometry: Geometry, box_role: BoxRole) -> Self {
        ParsedShape { geometry, box_role, verbatim: None }.into()
    }

    pub(crate) fn unparsed(file: Arc<ShapeFile>, start: usize) -> Self {
        Self(Some(Stored::Unparsed(file, start as u32)))
    }

    /// Whether there is nothing to it but the object's box or landmarks.
    pub fn is_box(&self) -> bool {
        self.0.is_none()
    }

    /// `None` for a plain box.
    pub fn box_role(&self) -> Option<BoxRole> {
        self.0.as_ref().map(|stored| if let Stored::Parsed(shape) = stored { shape.box_role } else { BoxRole::Stated })
    }

    fn parsed(&self) -> Option<Arc<ParsedShape>> {
        match self.0.as_ref()? {
            Stored::Parsed(shape) => Some(shape.clone()),
            Stored::Unparsed(file, start) => (file.parse)(&file.text, *start as usize).map(Arc::new),
        }
    }

    /// Its text, if it was read from the format of this title.
    pub(crate) fn text_in(&self, title: &str) -> Option<String> {
        self.parsed()?.verbatim.as_ref().filter(|(own, _)| *own == title).map(|(_, text)| text.clone())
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
            (Some(Stored::Unparsed(a, i)), Some(Stored::Unparsed(b, j))) if Arc::ptr_eq(a, b) && i == j => true,
            (Some(Stored::Parsed(a)), Some(Stored::Parsed(b))) if Arc::ptr_eq(a, b) => true,
            _ => self.box_role() == other.box_role() && self.parsed() == other.parsed(),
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
        Some(Arc::unwrap_or_clone(self.shape.parsed()?).geometry)
    }

    /// Its geometry, if that is a single polygon.
    pub(crate) fn only_polygon(&self) -> Option<Vec<Point>> {
        if let [polygon] = self.geometry()?.polygons()[..] { Some(polygon.to_vec()) } else { None }
    }
}
