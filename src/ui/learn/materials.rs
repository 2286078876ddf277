//! The pictures, labels and predictions that lessons work on: the sample's, or the open dataset's.

use std::sync::Arc;

use egui::Context;
use rayon::prelude::*;

use super::movable::MovableObjects;
use super::photo::LessonPhoto;
use crate::dataset::{Class, Dataset, Detection, ImageIndex, Object};
use crate::detect::model::{Detector, ModelSource};
use crate::detect::nms::{self, NmsSettings};
use crate::detect::pairing::Pairing;
use crate::eval::{Case, Protocol, Rules, Scoreboard};
use crate::geometry::{PixelSize, Rect, Size, Transform};
use crate::platform::map_in_slices;
use crate::support::Progress;
use crate::workspace::{SlicedWork, Workspace};
use crate::{Error, Result, imaging, scenes};

/// Candidates that score less are left out, so that lists stay short enough to read.
pub const LEAST_SCORE: f64 = 0.05;

const PICTURES: usize = 16;
const SCENES_FOR_BOXES: u32 = 40;
const MOST_BOXES: usize = 3000;
const LARGEST_PICTURE: PixelSize = PixelSize::new(1280, 1280);

pub struct Materials {
    pub is_sample: bool,
    pub classes: Arc<Vec<Class>>,
    /// There is at least one.
    pub pictures: Vec<Specimen>,
    pub movable: MovableObjects,
    /// Always the sample's.
    pub street: MovableObjects,
    /// The boxes of many more pictures, each stretched to the size of a scene.
    pub boxes: Vec<Vec<Rect>>,
    pub detector: Option<Arc<Detector>>,
}

/// A labelled picture and what the model makes of it, in the labels' classes.
pub struct Specimen {
    pub photo: Arc<LessonPhoto>,
    pub objects: Vec<Object>,
    pub candidates: Vec<Detection>,
    /// What NMS keeps of the candidates, by falling score.
    pub detections: Vec<Detection>,
}

/// Tells whether materials made from the open dataset are still true to it.
#[derive(Default, PartialEq)]
pub struct WorkspaceVersion {
    revision: u64,
    current: Option<ImageIndex>,
    /// The detector's address or, with predictions from a file, their revision.
    predictions: u64,
}

impl WorkspaceVersion {
    pub fn of(workspace: &Workspace) -> Self {
        let analysis = workspace.analysis();
        let predictions =
            analysis.detector().map_or(analysis.revision(), |detector| Arc::as_ptr(detector).addr() as u64);
        Self { revision: workspace.revision(), current: workspace.current(), predictions }
    }
}

impl Materials {
    /// The work that makes them.
    pub fn of_sample(ctx: &Context, street: MovableObjects) -> impl SlicedWork<Self> + use<> {
        let ctx = ctx.clone();
        async move |progress: &Progress| {
            let (classes, detector) = (scenes::classes(), Detector::load(&ModelSource::Builtin, progress)?);
            let draw = |index| progress.check().map(|()| scenes::showcase_scene(index));
            let scenes = map_in_slices(0..SCENES_FOR_BOXES, draw).await?;
            let boxes = scenes.iter().map(|scene| stretched(&scene.objects, scenes::SIZE)).collect();
            let pictures = map_in_slices(scenes.into_iter().take(PICTURES), |scene| {
                progress.check()?;
                Specimen::detected(
                    LessonPhoto::new(&ctx, scene.pixels, scenes::SIZE),
                    scene.objects,
                    &detector,
                    &classes,
                )
            });
            let pictures = pictures.await?;
            let (classes, detector) = (Arc::new(classes), Some(Arc::new(detector)));
            Ok(Self { is_sample: true, classes, pictures, movable: street.clone(), street, boxes, detector })
        }
    }

    /// The work that makes them of the image on screen and the labelled ones after it.
    pub fn of_open_dataset(
        ctx: &Context,
        workspace: &Workspace,
        street: MovableObjects,
    ) -> impl FnOnce(&Progress) -> Result<Self> + use<> {
        let (ctx, dataset, analysis) = (ctx.clone(), workspace.dataset().clone(), workspace.analysis());
        let (start, count) = (workspace.current().unwrap_or(0), dataset.images.len());
        let has_boxes =
            |image: &ImageIndex| dataset.images[*image].is_labelled() && !dataset.images[*image].objects.is_empty();
        let images = (start..count).chain(0..start).filter(has_boxes).take(PICTURES);
        let detector = analysis.detector().cloned();
        let from_file = |image| {
            let predictor = analysis.main.predictor()?;
            let mut candidates = predictor.candidates(image)?.to_vec();
            predictor.pairing().apply(&mut candidates);
            Some(candidates)
        };
        let images: Vec<_> =
            images.map(|image| (image, detector.is_none().then(|| from_file(image)).flatten())).collect();
        let nms = analysis.settings.nms.clone();

        move |_| {
            let specimen = |(image, candidates): (ImageIndex, Option<Vec<Detection>>)| {
                let picture = imaging::load_within(&dataset.image_path(image), LARGEST_PICTURE).ok()?;
                let (photo, objects) =
                    (LessonPhoto::new(&ctx, picture.pixels, picture.full_size), dataset.images[image].objects.clone());
                let candidates = candidates.unwrap_or_default();
                Some(match &detector {
                    Some(detector) => Specimen::detected(photo, objects, detector, &dataset.classes),
                    None => Ok(Specimen::new(photo, objects, candidates, dataset.classes.len(), &nms)),
                })
            };
            let pictures: Vec<_> = images.into_par_iter().filter_map(specimen).collect::<Result<_>>()?;
            let movable = pictures.iter().find_map(|picture| {
                MovableObjects::from_labels(picture.photo.clone(), &dataset.classes, &picture.objects)
            });
            let movable =
                movable.ok_or_else(|| Error::invalid("The open dataset has no readable image with a labelled box."))?;
            let boxes = boxes_of(&dataset);
            Ok(Self { is_sample: false, classes: dataset.classes, pictures, movable, street, boxes, detector })
        }
    }

    pub fn has_predictions(&self) -> bool {
        self.pictures.iter().any(|picture| !picture.detections.is_empty())
    }

    /// The first pictures, matched by the [`rules`].
    pub fn scored(&self, pictures: usize, iou: f64) -> Scoreboard {
        let pictures = self.pictures.iter().take(pictures);
        let cases: Vec<_> = pictures.map(|Specimen { objects, detections, .. }| Case { objects, detections }).collect();
        Scoreboard::of(&cases, self.classes.len(), &rules(iou))
    }
}

impl Specimen {
    fn new(
        photo: LessonPhoto,
        objects: Vec<Object>,
        mut candidates: Vec<Detection>,
        classes: usize,
        nms: &NmsSettings,
    ) -> Self {
        candidates.retain(|candidate| candidate.score >= LEAST_SCORE && candidate.class < classes);
        Self { photo: Arc::new(photo), objects, detections: nms::survivors(&candidates, nms), candidates }
    }

    fn detected(photo: LessonPhoto, objects: Vec<Object>, detector: &Detector, classes: &[Class]) -> Result<Self> {
        let mut candidates = photo.candidates(detector)?;
        Pairing::by_name(&detector.info().classes, classes).apply(&mut candidates);
        Ok(Self::new(photo, objects, candidates, classes.len(), &NmsSettings::default()))
    }
}

/// Matching by IoU just as it is taught. VOC's extra pixel would set the counts at odds with the confusion matrix.
pub fn rules(iou: f64) -> Rules {
    Rules { iou, cap: Some(usize::MAX), ..Protocol::Coco.into() }
}

fn stretched(objects: &[Object], size: PixelSize) -> Vec<Rect> {
    let scene_from_image = Transform::between(&size.into(), &Size::from(scenes::SIZE).into());
    let rects = objects.iter().filter(|object| !object.flags.crowd).filter_map(Object::bounds);
    rects.map(|rect| scene_from_image.rect(&rect)).filter(|rect| rect.area() > 0.0 && rect.area().is_finite()).collect()
}

/// The boxes of images spread evenly over the dataset, as many as a scatter plot can show.
fn boxes_of(dataset: &Dataset) -> Vec<Vec<Rect>> {
    let total: usize = dataset.labelled().map(|(_, image)| image.objects.len()).sum();
    let chosen =
        dataset.labelled().filter(|(_, image)| !image.objects.is_empty()).step_by(total.div_ceil(MOST_BOXES).max(1));
    chosen.filter_map(|(index, image)| Some(stretched(&image.objects, dataset.image_size(index)?))).collect()
}
