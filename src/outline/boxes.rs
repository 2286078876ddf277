//! Outlines for boxes that are already labelled.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rayon::prelude::*;

use super::regions::regions_for;
use super::{Form, Outliner, Prompt};
use crate::dataset::editing::objects::{ObjectAddress, set_geometry};
use crate::dataset::{Change, Dataset, Edit, Geometry, ImageEntry, ImageIndex, Object};
use crate::geometry::{Point, Rect, Transform};
use crate::support::{Progress, Urgency};
use crate::{Error, Result, imaging};

/// An outline whose extent has a lower IoU with its box is of something else, or of a part.
const LEAST_FIT: f64 = 0.5;
/// An outline that falls short of a side of its box by up to this share, or a pixel, is drawn out to it.
const SLACK: f64 = 0.04;

/// What became of the boxes that were to be outlined.
#[derive(Debug, Default)]
pub struct Outlined {
    /// Those of the images that were looked at.
    pub boxes: BTreeMap<ImageIndex, Vec<OutlinedBox>>,
    /// Why other images were not.
    pub left_out: Vec<Error>,
}

/// One object, as it was, and its outline.
#[derive(Debug)]
pub struct OutlinedBox {
    /// Its position among its image's objects.
    pub position: usize,
    /// The object when it was asked about.
    pub object: Object,
    /// `None` if nothing was found that fills its box, or if it is a crowd.
    pub geometry: Option<Geometry>,
}

impl Outlined {
    /// How many boxes got an outline, and how many did not.
    pub fn counts(&self) -> (usize, usize) {
        let count = |is_found| self.boxes.values().flatten().filter(|one| one.geometry.is_some() == is_found).count();
        (count(true), count(false))
    }

    /// Drops the objects that have since been moved, reshaped or deleted, and finds the others' new positions.
    pub fn follow(&mut self, dataset: &Dataset) {
        for (&image, boxes) in &mut self.boxes {
            let objects = dataset.images.get(image).map_or(&[][..], |entry| &entry.objects);
            boxes.retain_mut(|OutlinedBox { position, object: old, .. }| {
                let now =
                    objects.iter().position(|new| (new.id, new.rect, &new.shape) == (old.id, old.rect, &old.shape));
                *position = now.unwrap_or(*position);
                now.is_some()
            });
        }
    }

    /// The one step that gives the objects their outlines.
    pub fn edit(&self, dataset: &Dataset) -> Edit {
        let mut changes = Vec::new();
        for (&image, boxes) in self.boxes.iter().filter(|(_, boxes)| boxes.iter().any(|one| one.geometry.is_some())) {
            let mut entry = ImageEntry::clone(&dataset.images[image]);
            for (position, geometry) in boxes.iter().filter_map(|one| Some((one.position, one.geometry.clone()?))) {
                set_geometry(&mut entry.objects[position], geometry);
            }
            changes.push(Change::Image(image, Arc::new(entry)));
        }
        let description = match self.counts().0 {
            1 => "Outline box".into(),
            count => format!("Outline {count} boxes"),
        };
        Edit { description, changes }
    }
}

impl Outliner {
    /// Outlines the objects' boxes, as polygons unless `form` is an oriented box. Small ones are looked at closely.
    /// If `progress` is cancelled, it returns those of the images that were done by then.
    pub fn outline_boxes(
        &self,
        dataset: &Dataset,
        objects: &BTreeSet<ObjectAddress>,
        form: Form,
        progress: &Progress,
    ) -> Outlined {
        let (objects, mut outlined) = (Vec::from_iter(objects.iter().copied()), Outlined::default());
        let images = Vec::from_iter(objects.chunk_by(|a, b| a.0 == b.0));
        let urgency = if images.len() == 1 { Urgency::Now } else { Urgency::Later };
        progress.begin("Outlining", objects.len() as u64);
        for objects in images {
            let (image, mut boxes) = (objects[0].0, Vec::new());
            for &(_, position) in objects {
                boxes.push(OutlinedBox {
                    position,
                    object: dataset.images[image].objects[position].clone(),
                    geometry: None,
                });
            }
            match self.outline_image(dataset, image, &mut boxes, form, urgency, progress) {
                Ok(()) => drop(outlined.boxes.insert(image, boxes)),
                Err(Error::Cancelled) => break,
                Err(error) => outlined.left_out.push(error),
            }
            if progress.advance(objects.len() as u64).is_err() {
                break;
            }
        }
        outlined
    }

    fn outline_image(
        &self,
        dataset: &Dataset,
        image: ImageIndex,
        boxes: &mut [OutlinedBox],
        form: Form,
        urgency: Urgency,
        progress: &Progress,
    ) -> Result<()> {
        let path = dataset.image_path(image);
        let size = imaging::upright_size(&path)?;
        dataset.images[image].check_size(&dataset.root, size)?;
        let rect_of = |object: &Object| {
            Some(object.rect?.clipped(&size.into())).filter(|rect| rect.area() > 0.0 && !object.flags.crowd)
        };
        let (rects, mut boxes): (Vec<_>, Vec<_>) =
            boxes.iter_mut().filter_map(|one| Some((rect_of(&one.object)?, one))).unzip();
        for (region, members) in regions_for(&rects, size) {
            let view = [self.view(&path, Some(region), urgency, progress)?];
            let outline = |&at: &usize| {
                progress.check()?;
                let guesses = self.guesses(&view, &Prompt::boxed(rects[at]));
                let outline = guesses.likeliest().filter(|outline| outline.extent().iou(&rects[at]) >= LEAST_FIT);
                Ok(outline
                    .and_then(|outline| shaped(Geometry::Polygons(outline.polygons().to_vec()), &rects[at], form)))
            };
            let geometries: Vec<_> = self.pool.install(|| members.par_iter().map(outline).collect::<Result<_>>())?;
            for (at, geometry) in members.into_iter().zip(geometries) {
                boxes[at].geometry = geometry;
            }
        }
        Ok(())
    }
}

/// Where the box was drawn tightly, it stays as it is.
fn shaped(polygons: Geometry, rect: &Rect, form: Form) -> Option<Geometry> {
    let (extent, lengths) = (polygons.extent()?, [rect.width(), rect.height()]);
    let [x1, y1, x2, y2] = std::array::from_fn(|side| {
        let (own, drawn) = (extent.sides()[side], rect.sides()[side]);
        if (own - drawn).abs() <= (lengths[side % 2] * SLACK).max(1.0) { drawn } else { own }
    });
    let stretch = Transform::between(&extent, &Rect::new(x1, y1, x2, y2));
    let stretched = |point| {
        let Point { x, y } = stretch.point(point);
        let tidied = |value: f64, [low, high]: [f64; 2]| {
            [low, high].into_iter().find(|side| (side - value).abs() < 0.1).unwrap_or((value * 10.0).round() / 10.0)
        };
        Point::new(tidied(x, [x1, x2]), tidied(y, [y1, y2]))
    };
    let polygons = Geometry::of_polygons(
        polygons.to_polygons().into_iter().map(|piece| piece.into_iter().map(stretched).collect()),
    );
    if form == Form::OrientedBox { polygons.to_oriented_box().map(Geometry::OrientedBox) } else { Some(polygons) }
}
