//! The polygon or mask behind a box. It is never shown or edited, but a copy of the dataset should have it.

use std::fmt;
use std::sync::Arc;

use super::{Object, Shape};
use crate::geometry::Point;

/// An object's shape, in pixels.
#[derive(Clone)]
pub(crate) struct Outline {
    /// Empty for a mask, a line or an ellipse.
    pub polygons: Vec<Vec<Point>>,
    /// Whether the object's box is only this shape's extent, rather than stated beside it.
    pub defines_box: bool,
    verbatim: Option<(&'static str, String)>,
}

impl Outline {
    /// Polygons of fewer than three points are left out.
    pub fn new(polygons: impl IntoIterator<Item = Vec<Point>>, defines_box: bool) -> Self {
        let polygons = polygons.into_iter().filter(|polygon| polygon.len() >= 3).collect();
        Self { polygons, defines_box, verbatim: None }
    }

    /// Adds the text that one format has for the shape, which can say more than polygons can.
    pub fn written_as(self, format: &'static str, text: String) -> Self {
        Self { verbatim: Some((format, text)), ..self }
    }

    pub fn text_in(&self, format: &str) -> Option<&str> {
        self.verbatim.as_ref().filter(|(own, _)| *own == format).map(|(_, text)| &**text)
    }

    pub fn only_polygon(&self) -> Option<&[Point]> {
        if let [polygon] = &self.polygons[..] { Some(polygon) } else { None }
    }

    pub fn area(&self) -> f64 {
        let doubled = |points: &Vec<Point>| -> f64 {
            points.iter().zip(points.iter().cycle().skip(1)).map(|(a, b)| a.x * b.y - b.x * a.y).sum()
        };
        self.polygons.iter().map(|polygon| doubled(polygon).abs() / 2.0).sum()
    }
}

type Trace = dyn Fn(&Object) -> Option<Outline> + Send + Sync;

/// Finds an object's polygons or mask when an export asks for them. Parsing them all would slow every opening.
#[derive(Clone)]
pub struct OutlineSource(Arc<Box<Trace>>);

impl OutlineSource {
    pub(crate) fn new(trace: impl Fn(&Object) -> Option<Outline> + Send + Sync + 'static) -> Self {
        Self(Arc::new(Box::new(trace)))
    }
}

impl From<Outline> for OutlineSource {
    fn from(outline: Outline) -> Self {
        Self::new(move |_| Some(outline.clone()))
    }
}

/// No edit changes an outline, so it never tells two states of an object apart.
impl PartialEq for OutlineSource {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl fmt::Debug for OutlineSource {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("OutlineSource")
    }
}

impl Object {
    pub(crate) fn trace_outline(&self) -> Option<Outline> {
        self.outline.as_ref().filter(|_| self.shape != Shape::Box)?.0(self)
    }
}
