//! Fitting a dataset to a format, and counting what does not fit.

use std::collections::BTreeMap;
use std::iter::repeat_n;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::losses::Loss;
use super::naming::{Namer, word};
use super::shapes::{ShapeChoice, fit_shape, press_into};
use crate::dataset::problems::{Problem, ProblemKind, file_problems, label_problems};
use crate::dataset::{Class, Dataset, ImageEntry, ImageIndex, LabelState, Landmark, Object, SplitRole};
use crate::formats::Format;
use crate::formats::capabilities::{Capabilities, Feature, Landmarks, Shapes, Splits};
use crate::formats::saving::image_ids;
use crate::geometry::Rect;
use crate::imaging::MAX_PIXELS;
use crate::support::Progress;
use crate::{Error, Result};

/// The user's say in what a copy holds.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ExportOptions {
    /// Whether it takes in the unfinished images that have any object.
    pub with_unfinished: bool,
    /// What becomes of polygons, masks and oriented boxes.
    pub shapes: ShapeChoice,
}

/// A dataset as a format will hold it.
pub struct ExportPlan {
    pub(super) dataset: Dataset,
    pub(super) format: Format,
    /// What the format holds, with the shapes that were chosen.
    holds: Capabilities,
    shapes: ShapeChoice,
    losses: BTreeMap<Loss, usize>,
    problems: Arc<[Problem]>,
}

impl ExportPlan {
    /// The plan for a copy of the finished images. Fails for a format that can only be read. Writes nothing.
    pub fn new(dataset: &Dataset, format: Format) -> Result<Self> {
        Self::with_options(dataset, format, ExportOptions::default(), &Progress::default())
    }

    /// As [`new`](Self::new), with every choice. Fails for a kind of shape that the format does not hold.
    pub fn with_options(
        dataset: &Dataset,
        format: Format,
        options: ExportOptions,
        progress: &Progress,
    ) -> Result<Self> {
        let ExportOptions { with_unfinished, shapes } = options;
        if !ShapeChoice::offered_by(format).contains(&shapes) {
            return Err(Error::invalid(format!("{} holds neither polygons nor oriented boxes", format.title())));
        }
        let mut plan = Self::in_place(dataset, format, shapes, find_problems(dataset, progress)?)?;
        let mut losses = Vec::new();
        plan.dataset.images.retain(|image| {
            if image.excluded {
                losses.push(Loss::Excluded);
                return false;
            }
            // Other tools would take an unfinished image without objects for a confirmed background.
            let is_kept = !image.unfinished || with_unfinished && !image.objects.is_empty();
            if image.unfinished {
                losses.push(if is_kept { Loss::UnfinishedKept } else { Loss::Unfinished });
            }
            is_kept
        });
        let is_missing = |image: &&Arc<ImageEntry>| !dataset.root.join(&image.path).is_file();
        losses.par_extend(plan.dataset.images.par_iter().filter(is_missing).map(|_| Loss::NoImageFile));
        plan.count(losses);
        plan.fit_splits();
        Ok(plan)
    }

    /// Gives every image a split if any has one, with a name that can be a folder's.
    fn fit_splits(&mut self) {
        let images = &mut self.dataset.images;
        let has_splits = images.iter().any(|image| image.split.is_some());
        let mut losses = Vec::new();
        if has_splits {
            let mut namer = Namer::without(self.format.capabilities().reserved_folders);
            let mut folders = BTreeMap::<Arc<str>, Arc<str>>::new();
            for image in images.iter_mut().map(Arc::make_mut) {
                if image.split.is_none() {
                    losses.push(Loss::NoSplit);
                }
                let split = folders.entry(image.split.take().unwrap_or_else(|| "train".into()));
                image.split = Some(split.or_insert_with_key(|split| namer.unique(&word(split)).into()).clone());
            }
        }
        let count = |role| images.iter().filter(|image| image.split_role() == role).count();
        let (training, validation) = (count(SplitRole::Training), count(SplitRole::Validation));
        match self.format.capabilities().needs_splits {
            Splits::TrainAndVal if training == 0 => losses.extend(repeat_n(Loss::NoTraining, images.len())),
            Splits::TrainAndVal if validation == 0 => losses.extend(repeat_n(Loss::NoValidation, training)),
            Splits::Any if !has_splits => losses.extend(repeat_n(Loss::NoValidation, images.len())),
            _ => {}
        }
        self.count(losses);
    }

    /// `problems` are those that [`find_problems`] finds in `dataset`.
    pub(super) fn in_place(
        dataset: &Dataset,
        format: Format,
        shapes: ShapeChoice,
        problems: Arc<[Problem]>,
    ) -> Result<Self> {
        if !format.is_exportable() {
            return Err(Error::invalid(format!("{} can be read but not written", format.title())));
        }
        let (dataset, mut holds) = (&dataset.clone().compacted(), format.capabilities().clone());
        let shapes = shapes.settled(dataset, &holds);
        if holds.shapes == Shapes::Rows && shapes != ShapeChoice::Boxes {
            holds.landmarks = Landmarks::None;
        }
        let mut folders = Namer::without(holds.reserved_folders);
        let mut classes = dataset.classes.to_vec();
        for Class { name, .. } in &mut classes {
            *name =
                if holds.has_class_folders { folders.unique(&word(name)) } else { name.replace(char::is_control, " ") };
        }
        let renamed = classes.iter().zip(dataset.classes.iter()).filter(|(new, old)| new.name != old.name).count();
        if holds.landmarks == Landmarks::ByTemplate {
            name_every_landmark(&mut classes, dataset);
        }
        let ids = image_ids(dataset);
        // Where the stated size is repeated, the mismatch shows in the copy as it did in the dataset.
        let misfits =
            problems.iter().filter(|problem| !holds.states_image_size && problem.kind == ProblemKind::WrongSize);
        let misfits: FxHashSet<_> = misfits.filter_map(|problem| problem.image).collect();
        let fit = |image: ImageIndex| {
            if misfits.contains(&image) && dataset.images[image].is_labelled() {
                return (None, vec![Loss::WrongSize]);
            }
            let mut losses = Vec::new();
            let entry = fit_image(dataset, image, &holds, shapes, &mut losses);
            (entry.map(|entry| Arc::new(ImageEntry { id: Some(ids[image]), ..entry })), losses)
        };
        let present = (0..dataset.images.len()).into_par_iter().filter(|&image| !dataset.images[image].is_removed());
        let (images, losses): (Vec<_>, Vec<_>) = present.map(fit).unzip();
        let images = images.into_iter().flatten().collect();
        let dataset = Dataset { root: dataset.root.clone(), classes: Arc::new(classes), images };
        let mut plan = Self { dataset, format, holds, shapes, losses: BTreeMap::new(), problems };
        plan.count(losses.into_iter().flatten().chain(repeat_n(Loss::ClassName, renamed)));
        Ok(plan)
    }

    fn count(&mut self, losses: impl IntoIterator<Item = Loss>) {
        for loss in losses {
            *self.losses.entry(loss).or_default() += 1;
        }
    }

    /// How many images the copy will have.
    pub fn image_count(&self) -> usize {
        self.dataset.images.len()
    }

    /// What its rows are, in a format whose rows are all of one kind, unless they are plain boxes.
    pub(crate) fn kind_of_rows(&self) -> Option<&'static str> {
        match self.shapes {
            ShapeChoice::Polygons if self.holds.shapes == Shapes::Rows => Some("segments"),
            ShapeChoice::Oriented if self.holds.shapes == Shapes::Rows => Some("oriented boxes"),
            _ => None,
        }
    }

    /// How many objects the copy will have.
    pub fn object_count(&self) -> usize {
        self.dataset.images.iter().map(|image| image.objects.len()).sum()
    }

    /// Each way in which the result differs from the dataset, and how often.
    pub fn losses(&self) -> impl Iterator<Item = (&'static str, usize)> {
        self.losses.iter().map(|(loss, count)| (loss.description(&self.holds), *count))
    }

    /// What `lookonce check` finds in the dataset's objects and image files, with wrong sizes first.
    pub fn problems(&self) -> &[Problem] {
        &self.problems
    }

    /// Whether the format's tools expect splits that the dataset lacks.
    #[doc(hidden)]
    pub fn lacks_splits(&self) -> bool {
        self.losses.contains_key(&Loss::NoValidation) || self.losses.contains_key(&Loss::NoTraining)
    }

    /// As [`losses`](Self::losses), without the images that have no labels to lose.
    #[doc(hidden)]
    pub fn lost_labels(&self) -> impl Iterator<Item = (&'static str, usize)> {
        self.losses().skip(usize::from(self.losses.contains_key(&Loss::Unlabelled)))
    }
}

/// Reads the header of every image, but decodes none that looks whole.
pub(super) fn find_problems(dataset: &Dataset, progress: &Progress) -> Result<Arc<[Problem]>> {
    let mut problems = file_problems(dataset, progress)?;
    problems.extend(label_problems(dataset));
    problems.sort_by_key(|problem| (problem.kind != ProblemKind::WrongSize, problem.kind));
    Ok(problems.into())
}

/// Some tools need every object of a class to have as many landmarks as the class names.
fn name_every_landmark(classes: &mut [Class], dataset: &Dataset) {
    for object in dataset.images.iter().flat_map(|image| &image.objects) {
        let template = &mut classes[object.class].landmarks;
        for slot in template.names.len()..object.landmarks.len() {
            template.names.push(template.name(slot));
        }
    }
}

fn fit_image(
    dataset: &Dataset,
    image: ImageIndex,
    holds: &Capabilities,
    shapes: ShapeChoice,
    losses: &mut Vec<Loss>,
) -> Option<ImageEntry> {
    let entry = &dataset.images[image];
    if !entry.is_labelled() {
        losses.push(if entry.state == LabelState::Unreadable { Loss::Unreadable } else { Loss::Unlabelled });
        return None;
    }
    let mut entry = ImageEntry { size: dataset.image_size(image), text_id: None, ..ImageEntry::clone(entry) };
    if holds.is_in_fractions && entry.size.is_none() && !entry.objects.is_empty() {
        losses.push(Loss::NoSize);
        return None;
    }
    entry.objects.retain_mut(|object| fit_object(object, holds, losses));
    if holds.has_class_folders {
        fit_to_one_class(&mut entry.objects, losses);
    }
    let is_fractional = |rect: Rect| rect.sides().iter().any(|side| (side - side.round()).abs() > 0.01);
    // A mask's picture is as large as its photo, and a label file may state any size for a photo that is missing.
    let picture_size = entry.size.filter(|size| u64::from(size.width) * u64::from(size.height) <= MAX_PIXELS);
    for object in &mut entry.objects {
        fit_shape(object, shapes, holds, picture_size, losses);
        if let Some(size) = entry.size.filter(|_| holds.is_in_fractions) {
            fit_to_frame(object, size.into(), losses);
        }
        if holds.has_whole_pixels && object.rect.is_some_and(is_fractional) {
            losses.push(Loss::Rounded);
        }
    }
    Some(entry)
}

/// Returns whether anything of the object is left.
fn fit_object(object: &mut Object, holds: &Capabilities, losses: &mut Vec<Loss>) -> bool {
    if object.rect.is_none() && holds.lost(object).any(|feature| feature == Feature::Landmarks) {
        losses.push(Loss::Feature(Feature::NoBox));
        return false;
    }
    for feature in holds.lost(object) {
        losses.push(Loss::Feature(feature));
        match feature {
            Feature::Landmarks => object.landmarks.clear(),
            Feature::NoBox => object.rect = object.bounds(),
            Feature::Difficult => object.flags.difficult = false,
            Feature::Truncated => object.flags.truncated = false,
            Feature::Crowd => object.flags.crowd = false,
        }
    }
    true
}

/// Ultralytics skips an image that has any number outside 0 to 1.
fn fit_to_frame(object: &mut Object, frame: Rect, losses: &mut Vec<Loss>) {
    let is_outside = |landmark: &Landmark| landmark.is_placed() && !frame.contains(landmark.position);
    for landmark in object.landmarks.iter_mut().filter(|landmark| is_outside(landmark)) {
        losses.push(Loss::OutsideLandmark);
        *landmark = Landmark::default();
    }
    let is_rejected = |rect: &Rect| {
        !frame.contains(rect.center()) || rect.width() > frame.width() + 0.5 || rect.height() > frame.height() + 0.5
    };
    if object.geometry().map_or(object.rect, |geometry| geometry.extent()).is_some_and(|rect| is_rejected(&rect)) {
        losses.push(Loss::OutsideBox);
        press_into(object, &frame);
    }
}

fn fit_to_one_class(objects: &mut Vec<Object>, losses: &mut Vec<Loss>) {
    let mut counts = BTreeMap::new();
    for object in objects.iter() {
        *counts.entry(object.class).or_insert(0usize) += 1;
    }
    let Some((class, count)) = counts.into_iter().rev().max_by_key(|(_, count)| *count) else { return };
    losses.extend(repeat_n(Loss::OtherClass, objects.len() - count));
    objects.retain(|object| object.class == class);
}
