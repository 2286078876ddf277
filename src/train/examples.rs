//! The images to learn from and those held out.

use std::path::PathBuf;

use rayon::prelude::*;

use crate::dataset::{Class, Dataset, ImageEntry, Landmark, LandmarkTemplate, Object, SplitRole};
use crate::geometry::{PixelSize, Rect, Size};
use crate::support::Progress;
use crate::{Error, Result, imaging};

/// One image in this many is held out where the dataset has no split for that.
const HELD_OUT_ONE_IN: u32 = 10;
/// The least side of the box around landmarks that have none, as a share of the image's longer side.
const LEAST_LANDMARK_BOX: f64 = 0.05;

/// A labelled image whose file can be read.
#[derive(Clone, Debug)]
pub struct Example {
    pub path: PathBuf,
    pub size: PixelSize,
    /// Each has a box with an area inside the image, and a class that is a position in [`Examples::classes`].
    pub objects: Vec<Object>,
}

impl Example {
    /// The objects to find, with their boxes. Crowds are neither taught nor punished.
    pub fn targets(&self) -> impl Iterator<Item = (&Object, Rect)> {
        self.objects.iter().filter(|object| !object.flags.crowd).filter_map(|object| Some((object, object.rect?)))
    }
}

/// What a dataset offers to training.
#[derive(Clone, Debug)]
pub struct Examples {
    /// The dataset's classes that have a box to learn from.
    pub classes: Vec<Class>,
    pub training: Vec<Example>,
    pub held_out: Vec<Example>,
    /// How many images are left out as unlabelled or unfinished.
    pub unlabelled: usize,
    /// Why each labelled image that is left out cannot be read, or does not fit its labels.
    pub unreadable: Vec<Error>,
}

impl Examples {
    /// Holds out the validation split, or failing that a tenth of the images chosen by their names, so that adding
    /// images moves none across. A test split is neither trained on nor held out.
    pub fn of(dataset: &Dataset, progress: &Progress) -> Result<Self> {
        let complete = dataset.images.iter().map(|image| &**image).filter(|image| image.is_complete());
        let (test, usable): (Vec<_>, Vec<_>) = complete.partition(|image| image.is_test());
        let read = |image: &&ImageEntry| progress.check().map(|()| Ok((image.split_role(), example(dataset, image)?)));
        let (mut examples, mut unreadable) = (Vec::new(), Vec::new());
        for outcome in usable.par_iter().map(read).collect::<Result<Vec<_>>>()? {
            match outcome {
                Ok(example) => examples.push(example),
                Err(error) => unreadable.push(error),
            }
        }
        let (training, held_out) = split(examples, dataset.classes.len());
        let unlabelled = dataset.images.len() - usable.len() - test.len();
        let mut examples = Self { classes: Vec::new(), training, held_out, unlabelled, unreadable };
        examples.keep_taught_classes(&dataset.classes);
        if !examples.classes.is_empty() {
            return Ok(examples);
        }
        let has_boxes = |image: &ImageEntry| !image.objects.is_empty();
        Err(Error::invalid(if let Some(error) = examples.unreadable.first() {
            format!("no image with a box can be used; the first is {error}")
        } else if test.into_iter().any(has_boxes) {
            "only the test split has boxes, and that is never learned from: put some images in another split".into()
        } else if dataset.images.iter().any(|image| image.is_unfinished() && has_boxes(image)) {
            "there is nothing to learn from: every image with a box is unfinished".into()
        } else {
            "there is nothing to learn from: draw at least one box first".into()
        }))
    }

    /// How many boxes of each class the training images have.
    pub fn class_counts(&self) -> Vec<usize> {
        count_classes(&self.training, self.classes.len())
    }

    /// How many of the training images have an object to find.
    pub(super) fn with_targets(&self) -> usize {
        self.training.iter().filter(|example| example.targets().next().is_some()).count()
    }

    fn keep_taught_classes(&mut self, classes: &[Class]) {
        let mut has_landmarks = vec![false; classes.len()];
        for (object, _) in self.training.iter().flat_map(Example::targets) {
            has_landmarks[object.class] |= object.landmarks.iter().any(Landmark::is_placed);
        }
        let mut positions = vec![None; classes.len()];
        for (index, count) in count_classes(&self.training, classes.len()).into_iter().enumerate() {
            if count > 0 {
                let Class { name, color, landmarks, .. } = &classes[index];
                let landmarks = if has_landmarks[index] { landmarks.clone() } else { LandmarkTemplate::default() };
                positions[index] = Some(self.classes.len());
                self.classes.push(Class { color: *color, landmarks, ..Class::named(name) });
            }
        }
        for example in self.training.iter_mut().chain(&mut self.held_out) {
            example
                .objects
                .retain_mut(|object| positions[object.class].inspect(|&class| object.class = class).is_some());
        }
    }

    pub(super) fn have_landmarks(&self) -> bool {
        self.classes.iter().any(|class| !class.landmarks.names.is_empty())
    }
}

fn count_classes(examples: &[Example], classes: usize) -> Vec<usize> {
    let mut counts = vec![0; classes];
    for (object, _) in examples.iter().flat_map(Example::targets) {
        counts[object.class] += 1;
    }
    counts
}

pub(super) fn example(dataset: &Dataset, image: &ImageEntry) -> Result<Example> {
    let path = dataset.root.join(&image.path);
    let size = imaging::upright_size(&path)?;
    image.check_size(&dataset.root, size)?;
    let least = LEAST_LANDMARK_BOX * f64::from(size.width.max(size.height));
    let boxed = |object: &Object| {
        let bounds = object.bounds()?;
        let grown = Size::new(bounds.width().max(least), bounds.height().max(least));
        let rect = object.rect.unwrap_or(Rect::from_center_size(bounds.center(), grown)).clipped(&size.into());
        (rect.width() >= 1.0 && rect.height() >= 1.0).then(|| Object { rect: Some(rect), ..object.clone() })
    };
    Ok(Example { path, size, objects: image.objects.iter().filter_map(boxed).collect() })
}

fn split(examples: Vec<(SplitRole, Example)>, classes: usize) -> (Vec<Example>, Vec<Example>) {
    let has = |wanted| examples.iter().any(|(role, example)| *role == wanted && example.targets().next().is_some());
    let has_own = has(SplitRole::Training) && has(SplitRole::Validation);
    let (mut training, mut held_out) = (Vec::new(), Vec::new());
    for (role, example) in examples {
        let name = example.path.file_name().unwrap_or_default().as_encoded_bytes();
        let is_held_out =
            if has_own { role == SplitRole::Validation } else { crc32fast::hash(name).is_multiple_of(HELD_OUT_ONE_IN) };
        if is_held_out { held_out.push(example) } else { training.push(example) }
    }
    if !has_own {
        // A class cannot be learned from boxes that are all held out.
        let counts = count_classes(&training, classes);
        training
            .extend(held_out.extract_if(.., |example| example.targets().any(|(object, _)| counts[object.class] == 0)));
    }
    (training, held_out)
}
