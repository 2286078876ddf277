//! How large the labelled objects are, which decides whether tiles are needed and of what size.

use std::collections::HashMap;

use super::longer_side;
use crate::dataset::{ClassIndex, ImageEntry};
use crate::geometry::{PixelSize, Rect};

/// Photos go in whole as long as an input of this side will do.
const USUAL_INPUT: u32 = 768;
/// An object that is shrunk to fewer pixels across than this is mostly missed.
const TOO_SMALL: f64 = 14.0;
/// Tiles are not worth their seams unless they show it this many times larger.
const LEAST_GAIN: f64 = 1.5;

/// Every class weighs the same, however many boxes it has, and all weigh 1.
pub struct ObjectSizes(Vec<(Rect, PixelSize, f64)>);

impl ObjectSizes {
    /// The share of objects that may be smaller than the size planned for.
    pub const SMALL_SHARE: f64 = 0.15;

    /// From each object's class, its box, and the size of its image.
    pub fn new(objects: impl Iterator<Item = (ClassIndex, Rect, PixelSize)>) -> Self {
        let (objects, mut counts) = (Vec::from_iter(objects), HashMap::<_, usize>::new());
        for (class, ..) in &objects {
            *counts.entry(*class).or_default() += 1;
        }
        let weight = |class| 1.0 / (counts[&class] * counts.len()) as f64;
        Self(objects.into_iter().map(|(class, rect, image)| (rect, image, weight(class))).collect())
    }

    /// Of a dataset's boxes, in the images that state their size.
    pub fn of<'a>(images: impl Iterator<Item = &'a ImageEntry>) -> Self {
        Self::new(images.flat_map(|image| {
            let objects = image.objects.iter().filter(|object| !object.flags.crowd);
            objects.filter_map(|object| Some((object.class, object.rect?, image.size?)))
        }))
    }

    /// Whether too many would be lost by shrinking their images to an input of this side.
    ///
    /// A small input is a wish for speed, and no reason for tiles.
    pub fn need_tiles(&self, input: u32) -> bool {
        let input = f64::from(input.max(USUAL_INPUT));
        let is_lost = |(rect, image, _): &&(Rect, PixelSize, f64)| {
            let shrinking = longer_side(*image) / input;
            shrinking >= LEAST_GAIN && rect.area().sqrt() / shrinking < TOO_SMALL
        };
        self.0.iter().filter(is_lost).map(|(.., weight)| weight).sum::<f64>() >= Self::SMALL_SHARE
    }

    /// How many pixels across the small ones are.
    pub fn small_side(&self) -> f64 {
        self.quantile(Self::SMALL_SHARE, |rect, _| Some(rect.area().sqrt()))
    }

    /// The value that this `share` of the objects do not exceed, among those that have one.
    pub fn quantile(&self, share: f64, measure: impl Fn(&Rect, PixelSize) -> Option<f64>) -> f64 {
        let measured = self.0.iter().filter_map(|(rect, image, weight)| Some((measure(rect, *image)?, *weight)));
        let mut values = Vec::from_iter(measured);
        values.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut left = share * values.iter().map(|(_, weight)| weight).sum::<f64>();
        let found = values.iter().find(|(_, weight)| {
            left -= weight;
            left <= 0.0
        });
        found.or(values.last()).map_or(0.0, |(value, _)| *value)
    }
}
