//! What the commands that find objects share: loading a model, and gathering and writing its detections.

use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;

use super::progress_bar::with_progress_bar;
use super::warnings::warn_of_left_out;
use crate::dataset::{Class, Dataset, Detection, ImageEntry};
use crate::detect::ModelInfo;
use crate::detect::model::{Detector, ModelSource, Overrides};
use crate::detect::pairing::Pairing;
use crate::detect::tiling::ObjectSizes;
use crate::eval::Confidence;
use crate::imaging::is_image_name;
use crate::report::{Settings, some_names};
use crate::support::wording::with_noun;
use crate::support::{self, AtPath};
use crate::{Error, Result, formats};

/// The candidates that NMS keeps and that reach the confidence, in the pairing's joint classes. Empty masks are left out.
pub fn confident(candidates: &[Detection], settings: &Settings, pairing: &Pairing) -> Vec<Detection> {
    let (_, mut kept) = settings.survivors(candidates, pairing);
    let is_empty = |detection: &Detection| detection.geometry().is_some_and(|geometry| geometry.extent().is_none());
    kept.retain(|detection| detection.score >= settings.of(detection.class) && !is_empty(detection));
    kept
}

/// The detections' classes are the pairing's joint ones.
pub fn write_results(out: &Path, dataset: &Dataset, pairing: &Pairing, detections: &[Vec<Detection>]) -> Result<()> {
    let extras = pairing.only_in_model();
    if !extras.is_empty() && !dataset.classes.is_empty() {
        let names = some_names(extras.iter().map(String::as_str));
        eprintln!("warning: these classes are not the dataset's, and are written under ids of their own: {names}");
    }
    let classes: Vec<_> = dataset.classes.iter().cloned().chain(extras.iter().map(Class::named)).collect();
    formats::write_coco_results(out, dataset, &classes, detections)?;
    let count: usize = detections.iter().map(Vec::len).sum();
    let (found, images) = (with_noun(count, "detection"), with_noun(detections.len(), "image"));
    super::print_result(format!("{found} in {images} written to {}", out.display()))
}

/// An image opens the dataset around it, for its classes and ids, but it alone is meant.
pub fn narrow_to_image(dataset: &mut Dataset, path: &Path) -> Result<()> {
    if !is_image_name(path) || path.is_dir() {
        return Ok(());
    }
    let real = support::canonical(path).at(path)?;
    let is_named = |entry: &&Arc<ImageEntry>| {
        entry.path.file_name() == path.file_name()
            && support::canonical(&dataset.root.join(&entry.path)).is_ok_and(|own| own == real)
    };
    let entry = dataset.images.iter().find(is_named).cloned().unwrap_or_else(|| {
        // The label files do not list it. It goes by its name, since a number could be that of an image which they do.
        let path = real.strip_prefix(&dataset.root).unwrap_or(&real).to_owned();
        Arc::new(ImageEntry { text_id: Some(formats::with_slashes(&path).into()), path, ..ImageEntry::default() })
    });
    dataset.images = vec![entry];
    Ok(())
}

/// Loads the model, and says what had to be assumed about it.
pub fn load_model(model: &ModelSource, overrides: &Overrides) -> Result<Detector> {
    super::forgo_huge_pages();
    let detector = with_progress_bar(|progress| Detector::load_with(model, overrides, progress))?;
    for assumption in &detector.info().assumptions {
        eprintln!("note: {assumption}");
    }
    Ok(detector)
}

/// Says so if the labels show that the model would do better in tiles.
pub fn note_small_objects(dataset: &Dataset, model: &ModelInfo) {
    if model.lacks_tiles(&ObjectSizes::of(dataset.images.iter().map(|image| &**image))) {
        eprintln!(
            "warning: the labelled objects are too small for this model once the photos are shrunk; try --tiles auto"
        );
    }
}

/// Gathers each image's detections from the threads that find them.
pub struct Collector(Mutex<Vec<Option<Result<Vec<Detection>>>>>);

impl Collector {
    pub fn new(images: usize) -> Self {
        Self(Mutex::new(vec![None; images]))
    }

    pub fn put(&self, image: usize, mut detections: Result<Vec<Detection>>) {
        // They are the few that were left of many, and still have the room of all.
        if let Ok(kept) = &mut detections {
            kept.shrink_to_fit();
        }
        self.0.lock()[image] = Some(detections);
    }

    /// Each image's detections, and which images could not be read. Those are warned of, unless all were.
    pub fn finish(self) -> Result<(Vec<Vec<Detection>>, Vec<usize>)> {
        let results = self.0.into_inner();
        let failure = |image: usize| Some((image, results[image].as_ref()?.as_ref().err()?));
        let failures: Vec<_> = (0..results.len()).filter_map(failure).collect();
        if let Some((_, error)) = failures.first().filter(|_| failures.len() == results.iter().flatten().count()) {
            return Err(Error::invalid(format!("the model could not be run on any image: {error}")));
        }
        warn_of_left_out(&Vec::from_iter(failures.iter().map(|(_, error)| *error)));
        let failed = failures.iter().map(|(image, _)| *image).collect();
        Ok((results.into_iter().map(|result| result.and_then(Result::ok).unwrap_or_default()).collect(), failed))
    }
}
