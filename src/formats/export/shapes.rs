//! Fitting polygons, masks and oriented boxes to a format, and to the kind that the user asked for.

use super::losses::Loss;
use crate::dataset::editing::objects::{placed, remove_geometry, set_geometry};
use crate::dataset::{Dataset, Geometry, Object};
use crate::formats::Format;
use crate::formats::capabilities::{Capabilities, Shapes};
use crate::formats::shapes::{box_and_turn, four_corners, oriented};
use crate::geometry::{PixelSize, Rect, polygon};

/// What the shapes of a dataset become in a copy.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum ShapeChoice {
    /// As they are, or else the nearest thing that the format holds
    #[default]
    Keep,
    /// Plain boxes
    Boxes,
    /// Polygons; in YOLO, segments
    #[value(alias = "segments")]
    Polygons,
    /// Oriented boxes
    #[value(alias = "obb")]
    Oriented,
}

impl ShapeChoice {
    /// Those that give different results in a format.
    pub fn offered_by(format: Format) -> &'static [Self] {
        match format.capabilities().shapes {
            Shapes::None | Shapes::Pictures => &[Self::Keep, Self::Boxes],
            _ => &[Self::Keep, Self::Boxes, Self::Polygons, Self::Oriented],
        }
    }

    /// Rows are all of one kind, so keeping their shapes means choosing the kind that loses least. A dataset
    /// without shapes misses no masks.
    pub(super) fn settled(self, dataset: &Dataset, holds: &Capabilities) -> Self {
        if self != Self::Keep || !matches!(holds.shapes, Shapes::Rows | Shapes::Pictures) {
            return self;
        }
        let mut objects = dataset.images.iter().filter(|image| image.is_labelled()).flat_map(|image| &image.objects);
        let mut shapes =
            objects.clone().map(|object| &object.shape).filter(|shape| !shape.is_box() && !shape.is_rigid());
        if holds.shapes == Shapes::Pictures && shapes.clone().next().is_some() {
            Self::Keep
        } else if shapes.clone().next().is_none() || objects.any(|object| placed(object).next().is_some()) {
            Self::Boxes
        } else if shapes.all(|shape| shape.is(|geometry| four_corners(geometry).is_some())) {
            Self::Oriented
        } else {
            Self::Polygons
        }
    }
}

/// Leaves an object a shape that the format holds, or none. `choice` is [settled](ShapeChoice::settled).
pub(super) fn fit_shape(
    object: &mut Object,
    choice: ShapeChoice,
    holds: &Capabilities,
    size: Option<PixelSize>,
    losses: &mut Vec<Loss>,
) {
    if holds.shapes == Shapes::Pictures && choice == ShapeChoice::Keep && object.shape.is_box() {
        losses.push(Loss::NoMask);
    }
    let was_stray = object.stray_extent().is_some();
    let is_kept = choice == ShapeChoice::Keep && holds.shapes != Shapes::Pictures && holds.holds(&object.shape);
    if let Some(old) = if is_kept { None } else { object.geometry() } {
        match fitted(old.clone(), choice, holds, size) {
            Some((new, _)) if new == old => {}
            Some((new, loss)) => {
                set_geometry(object, new);
                losses.extend(loss);
            }
            None => {
                remove_geometry(object);
                losses.push(Loss::Outline);
            }
        }
    }
    let keeps_its_box = object.stray_extent().is_some() && !matches!(holds.shapes, Shapes::ForBox | Shapes::Rows);
    if was_stray && !object.shape.is_box() && !keeps_its_box {
        losses.push(Loss::StrayBox);
    }
    if holds.shapes == Shapes::Rows && choice != ShapeChoice::Boxes && object.shape.is_box() {
        set_geometry(object, Geometry::OrientedBox(object.bounds().unwrap_or_default().turned_corners(0.0)));
        losses.push(Loss::BoxAsCorners);
    }
}

/// The geometry to write and what that loses, unless only the box can be written.
fn fitted(
    geometry: Geometry,
    choice: ShapeChoice,
    holds: &Capabilities,
    size: Option<PixelSize>,
) -> Option<(Geometry, Option<Loss>)> {
    let is_mask = matches!(geometry, Geometry::Mask(_));
    let (geometry, loss) = match choice {
        ShapeChoice::Boxes => return None,
        _ if holds.shapes == Shapes::None => return None,
        _ if holds.shapes == Shapes::Pictures => {
            (Geometry::Mask(geometry.to_mask(size?)), (!is_mask).then_some(Loss::Filled))
        }
        ShapeChoice::Keep | ShapeChoice::Polygons => {
            (Geometry::of_polygons(geometry.to_polygons()), is_mask.then_some(Loss::Traced))
        }
        ShapeChoice::Oriented => match oriented(geometry) {
            // Rows hold any four corners. Other tools turn a true rectangle.
            same @ Geometry::OrientedBox(_) if holds.shapes == Shapes::Rows || box_and_turn(&same).is_some() => {
                (same, None)
            }
            Geometry::OrientedBox(corners) => {
                (Geometry::OrientedBox(polygon::smallest_box(&corners)?), Some(Loss::Oriented))
            }
            other => (Geometry::OrientedBox(other.to_oriented_box()?), Some(Loss::Oriented)),
        },
    };
    geometry.extent().map(|_| (geometry, loss))
}

/// Brings an object's box and shape into the frame. An oriented box keeps its four corners.
pub(super) fn press_into(object: &mut Object, frame: &Rect) {
    let Some(geometry) = object.geometry() else {
        object.rect = object.rect.map(|rect| rect.clipped(frame));
        return;
    };
    let pressed = || {
        let pressed = |polygon: &[_]| polygon.iter().map(|point| frame.nearest(*point)).collect();
        oriented(Geometry::of_polygons(geometry.polygons().into_iter().map(pressed)))
    };
    let cut = geometry.clipped(frame).filter(|_| four_corners(&geometry).is_none());
    set_geometry(object, cut.unwrap_or_else(pressed));
}
