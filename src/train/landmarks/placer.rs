//! Landmarks for a box that the user has drawn.

use std::sync::Arc;

use super::specimens::{Cutout, has_landmarks};
use super::{Learner, Material};
use crate::dataset::{Class, ClassIndex, Dataset, ImageEntry, Landmark, Object, Visibility};
use crate::detect::InputSpec;
use crate::detect::model::{LandmarkStage, Locator, Model};
use crate::geometry::{PixelSize, Point, Rect, Transform};
use crate::imaging::Picture;
use crate::support::Progress;
use crate::train::examples::example;
use crate::train::{Backbone, Budget, Settings};
use crate::{Result, eval};

/// A few seconds' worth. Each round of learning goes on from the last.
const STEPS: u32 = 300;
/// The most photos that a round learns from.
const MOST_PHOTOS: usize = 64;
/// The most objects that the usual places are taken from.
const MOST_USUAL: usize = 500;

/// A landmark stage on its own, which takes its crops from the photo itself.
pub struct Placer {
    /// Those whose landmarks it has learned.
    classes: Vec<Class>,
    input: InputSpec,
    stage: LandmarkStage,
    locator: Locator,
    /// What [`Self::learn`] took it from.
    photos: Vec<Arc<ImageEntry>>,
}

impl Placer {
    /// `None` if the model has no landmark stage.
    pub fn of_model(model: &Model) -> Option<Self> {
        let (stage, classes) = (model.landmark_stage.clone()?, model.info.classes.clone());
        Some(Self { classes, input: model.info.input, locator: stage.prepared(), stage, photos: Vec::new() })
    }

    /// Learns from the landmarks that are placed, those of unfinished images too, and downloads nothing.
    ///
    /// `None` if there are none, or none but those that `earlier` has learned.
    pub fn learn(dataset: &Dataset, earlier: Option<&Self>, progress: &Progress) -> Result<Option<Self>> {
        let all = Vec::from_iter(teaching(dataset).filter(|image| taught(image, dataset).next().is_some()));
        let photos = Vec::from_iter(all.iter().step_by(all.len().div_ceil(MOST_PHOTOS).max(1)).copied().cloned());
        let mut classes = Vec::clone(&dataset.classes);
        for (index, class) in classes.iter_mut().enumerate() {
            if !photos.iter().flat_map(|image| taught(image, dataset)).any(|object| object.class == index) {
                class.landmarks = Default::default();
            }
        }
        let has_learned = |earlier: &Self| {
            let [old, new] = [&earlier.photos, &photos].map(|all| all.iter().flat_map(|image| taught(image, dataset)));
            earlier.classes == classes && old.eq(new)
        };
        if earlier.is_some_and(has_learned) {
            return Ok(None);
        }
        let examples = Vec::from_iter(photos.iter().filter_map(|image| example(dataset, image).ok()));
        let settings = Settings {
            budget: Budget::Steps(STEPS),
            backbone: Some(Backbone::MobileNet).filter(|own| !own.needs_download()).unwrap_or(Backbone::None),
            seed: examples.iter().map(|example| example.objects.len() as u64).sum(),
            ..Settings::default()
        };
        let material = Material { classes: &classes, examples: &examples, settings: &settings, plan: None };
        let Some(mut learner) = Learner::new(material, earlier.map(|earlier| &earlier.stage), progress)? else {
            return Ok(None);
        };
        for step in 0..STEPS {
            progress.check()?;
            learner.step(f64::from(step) / f64::from(STEPS), progress);
        }
        let Learner { stage, input, .. } = learner;
        Ok(Some(Self { classes, input, locator: stage.prepared(), stage, photos }))
    }

    /// Whether it has learned a class of this name with these landmarks, in this order.
    pub fn knows(&self, class: &Class) -> bool {
        is_among(class, &self.classes)
    }

    /// The same for [`Self::of_model`], without making one.
    pub fn model_knows(model: &Model, class: &Class) -> bool {
        model.landmark_stage.is_some() && is_among(class, &model.info.classes)
    }

    /// As many landmarks as the longest template has.
    pub fn place(&self, picture: &Picture, rect: &Rect) -> Vec<Landmark> {
        let cutout = Cutout::new(picture, rect, 1.0);
        let size = PixelSize::from(cutout.pixels.dimensions());
        let input = InputSpec { size, ..self.input }.tensor(&cutout.pixels, &size.into());
        let image_from_own = cutout.own_from_image.inverse();
        let in_image = |own: Landmark| Landmark { position: image_from_own.point(own.position), ..own };
        self.locator.locate(&input, &cutout.rect).into_iter().map(in_image).collect()
    }
}

/// The mean places of a class's landmarks in their boxes, laid into `rect`. One that most objects lack is absent.
pub fn usual_landmarks(dataset: &Dataset, class: ClassIndex, rect: &Rect) -> Vec<Landmark> {
    let alike = teaching(dataset).flat_map(|image| taught(image, dataset)).filter(|object| object.class == class);
    let boxed = alike.filter_map(|object| Some((object, object.bounds().filter(|own| own.area() > 0.0)?)));
    let objects = Vec::from_iter(boxed.take(MOST_USUAL));
    let usual = |slot: usize| {
        let own = objects.iter().filter_map(|(object, own)| {
            let landmark = object.landmarks.get(slot).filter(|landmark| landmark.is_placed())?;
            Some((Transform::between(own, rect).point(landmark.position), landmark.visibility))
        });
        let (points, states): (Vec<Point>, Vec<Visibility>) = own.unzip();
        let position = Point::new(eval::mean(points.iter().map(|at| at.x))?, eval::mean(points.iter().map(|at| at.y))?);
        let is_hidden = 2 * states.iter().filter(|&&state| state == Visibility::Hidden).count() > states.len();
        let visibility = if is_hidden { Visibility::Hidden } else { Visibility::Visible };
        (2 * points.len() >= objects.len()).then_some(Landmark { position, visibility })
    };
    (0..dataset.classes[class].landmarks.names.len()).map(|slot| usual(slot).unwrap_or_default()).collect()
}

fn teaching(dataset: &Dataset) -> impl Iterator<Item = &Arc<ImageEntry>> {
    dataset.labelled().map(|(_, image)| image).filter(|image| !image.excluded && !image.is_test())
}

fn taught<'a>(image: &'a ImageEntry, dataset: &'a Dataset) -> impl Iterator<Item = &'a Object> {
    image.objects.iter().filter(|object| !object.flags.crowd && has_landmarks(object, &dataset.classes))
}

fn is_among(class: &Class, known: &[Class]) -> bool {
    known.iter().any(|own| own.name == class.name && own.landmarks.names == class.landmarks.names)
}
