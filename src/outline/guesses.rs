//! What SAM is asked, and what it answers.

use std::sync::Arc;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::tracing::Grid;
use super::{Outliner, View};
use crate::dataset::editing::objects::{remove_geometry, set_geometry, set_rect};
use crate::dataset::{Geometry, Object};
use crate::geometry::{Point, Rect, Transform, polygon};
use crate::pretrained::Cue;

const MOST_GUESSES: usize = 3;
/// Outlines whose boxes and areas agree this well look the same.
const ALIKE: f64 = 0.98;

/// What an outline becomes in a label.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Form {
    /// A polygon of few vertices for each piece.
    #[default]
    Polygon,
    /// The smallest turned box around it.
    OrientedBox,
    /// The upright box around it.
    Box,
}

/// What the user has said of one object, in pixels of the image.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Prompt {
    /// A box around it. No outline goes beyond that.
    pub rect: Option<Rect>,
    /// Points on it.
    pub inside: Vec<Point>,
    /// Points that are not on it.
    pub outside: Vec<Point>,
    /// The outline that the last point corrects.
    pub earlier: Option<Outline>,
}

/// One answer to a [`Prompt`]. It is cheap to clone.
#[derive(Clone, Debug, PartialEq)]
pub struct Outline {
    polygons: Arc<[Vec<Point>]>,
    extent: Rect,
    grid: Arc<Grid>,
}

/// The outlines that a prompt may mean.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Guesses {
    /// Up to three, from the smallest to the largest.
    pub outlines: Vec<Outline>,
    /// The position of the likeliest.
    pub position: usize,
}

impl Prompt {
    /// One point on the object.
    pub fn click(point: Point) -> Self {
        Self { inside: vec![point], ..Self::default() }
    }

    /// A box around the object.
    pub fn boxed(rect: Rect) -> Self {
        Self { rect: Some(rect), ..Self::default() }
    }

    /// With one more point, which is on the object or not. The box grows to take in one that is.
    pub fn corrected(&self, earlier: Option<Outline>, point: Point, is_inside: bool) -> Self {
        let mut prompt = Self { earlier, ..self.clone() };
        if is_inside {
            prompt.inside.push(point);
        } else {
            prompt.outside.push(point);
        }
        // How far the added part reaches is not known, so the box gives way to a point on what it held.
        if let Some(rect) = prompt.rect.take_if(|rect| is_inside && !rect.contains(point)) {
            let held = prompt.earlier.as_ref().map_or(rect.center(), |earlier| earlier.grid.surest_point());
            prompt.inside.insert(0, held);
        }
        prompt
    }

    fn cues(&self) -> impl Iterator<Item = (Cue, Point)> {
        let corners = |rect: Rect| {
            [(Cue::TopLeft, Point::new(rect.x1, rect.y1)), (Cue::BottomRight, Point::new(rect.x2, rect.y2))]
        };
        let (inside, outside) = (self.inside.iter(), self.outside.iter());
        (self.rect.into_iter().flat_map(corners))
            .chain(inside.map(|&point| (Cue::Inside, point)))
            .chain(outside.map(|&point| (Cue::Outside, point)))
    }
}

impl Outline {
    /// One for each piece, with its holes [joined](polygon::join) to it.
    pub fn polygons(&self) -> &[Vec<Point>] {
        &self.polygons
    }

    /// The box around it.
    pub fn extent(&self) -> Rect {
        self.extent
    }

    /// Whether the point lies in it.
    pub fn contains(&self, point: Point) -> bool {
        self.polygons.iter().any(|piece| polygon::contains(piece, point))
    }

    /// `None` for a plain box.
    pub fn geometry(&self, form: Form) -> Option<Geometry> {
        match form {
            Form::Polygon => Some(Geometry::Polygons(self.polygons.to_vec())),
            Form::OrientedBox => polygon::smallest_box(&self.polygons.concat()).map(Geometry::OrientedBox),
            Form::Box => None,
        }
    }

    /// Makes it the object's shape and box.
    pub fn give_to(&self, object: &mut Object, form: Form) {
        if let Some(geometry) = self.geometry(form) {
            return set_geometry(object, geometry);
        }
        remove_geometry(object);
        set_rect(object, Some(self.extent.rounded()).filter(|rect| rect.area() > 0.0).unwrap_or(self.extent));
    }

    fn area(&self) -> f64 {
        self.polygons.iter().map(|piece| polygon::signed_area(piece).abs()).sum()
    }

    /// Whether it reaches an edge of its view that is not the image's, and so may go on unseen.
    fn is_cut(&self, view: &View) -> bool {
        let mut sides =
            self.extent.sides().into_iter().zip(view.region.sides()).zip(Rect::from(view.image_size).sides());
        sides.any(|((own, seen), image)| seen != image && (own - seen).abs() < self.grid.cell_side())
    }
}

impl Guesses {
    /// `None` if SAM sees nothing there.
    pub fn likeliest(&self) -> Option<&Outline> {
        self.outlines.get(self.position)
    }

    /// The position so many larger than the likeliest, or else the nearest that there is.
    pub fn stepped(&self, steps: isize) -> usize {
        self.position.saturating_add_signed(steps).min(self.outlines.len().saturating_sub(1))
    }
}

impl Outliner {
    /// Answers from the first of some views of one image that holds the whole object. So give the closest first.
    pub fn guesses(&self, views: &[Arc<View>], prompt: &Prompt) -> Guesses {
        for view in views.iter().filter(|view| prompt.cues().all(|(_, point)| view.holds(point))) {
            let mut outlines = self.ranked(view, prompt);
            if let Some(likeliest) = outlines.first().filter(|outline| !outline.is_cut(view)).cloned() {
                outlines.retain(|outline| !outline.is_cut(view));
                outlines.sort_by(|a, b| a.area().total_cmp(&b.area()));
                let position = outlines.iter().position(|outline| Arc::ptr_eq(&outline.grid, &likeliest.grid));
                return Guesses { outlines, position: position.unwrap_or(0) };
            }
        }
        Guesses::default()
    }

    /// The likeliest first.
    fn ranked(&self, view: &View, prompt: &Prompt) -> Vec<Outline> {
        let fractions = Transform::between(&view.region, &Rect::new(0.0, 0.0, 1.0, 1.0));
        let cues = Vec::from_iter(prompt.cues().map(|(cue, point)| (cue, fractions.point(view.region.nearest(point)))));
        let earlier = prompt.earlier.as_ref().map(|earlier| earlier.grid.over(&view.region));
        let masks = self.sam.masks(&view.features, &cues, earlier.as_ref());
        // SAM's first mask is for prompts that say more than one click can.
        let traced = masks.into_par_iter().skip(usize::from(cues.len() == 1)).filter_map(|logits| {
            let grid = Grid { logits, region: view.region };
            let polygons = grid.polygons(prompt);
            let extent = Rect::enclosing(polygons.iter().flatten().copied()).filter(|extent| extent.area() > 0.0)?;
            Some(Outline { polygons: polygons.into(), extent, grid: grid.into() })
        });
        let mut outlines: Vec<_> = traced.collect();
        let merit = |outline: &Outline| {
            let misses = prompt.inside.iter().filter(|point| !outline.contains(**point)).count()
                + prompt.outside.iter().filter(|point| outline.contains(**point)).count();
            f64::from(outline.grid.logits.rating) * prompt.rect.map_or(1.0, |rect| rect.iou(&outline.extent))
                - misses as f64
        };
        outlines.sort_by(|a, b| merit(b).total_cmp(&merit(a)));
        // Of four, the one to go is one that repeats the likeliest, or else the least likely.
        let repeats = |other: &Outline| {
            other.extent.iou(&outlines[0].extent) > ALIKE
                && (other.area() / outlines[0].area() - 1.0).abs() < 1.0 - ALIKE
        };
        if outlines.len() > MOST_GUESSES {
            outlines.remove((1..MOST_GUESSES).find(|&at| repeats(&outlines[at])).unwrap_or(MOST_GUESSES));
        }
        outlines
    }
}

impl View {
    /// A box may reach past the image.
    fn holds(&self, point: Point) -> bool {
        self.region.contains(Rect::from(self.image_size).nearest(point))
    }
}
