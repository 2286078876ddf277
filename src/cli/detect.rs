//! `lookonce detect`

use std::path::{Path, PathBuf};

use parking_lot::Mutex;

use super::dataset_arguments::DatasetArguments;
use super::progress_bar::with_progress_bar;
use crate::dataset::{Class, Dataset, Detection};
use crate::detect::ModelInfo;
use crate::detect::model::{Detector, ModelSource, Overrides};
use crate::detect::pairing::Pairing;
use crate::detect::tiling::ObjectSizes;
use crate::eval::{Confidence, Rules};
use crate::report::{Settings, some_names};
use crate::workspace::analysis::ThresholdArguments;
use crate::{Error, Result, formats};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    dataset: DatasetArguments,
    /// builtin, starter, a .safetensors, a Darknet .cfg, an .onnx, or hf:owner/repo/file
    #[arg(long)]
    model: ModelSource,
    /// Where to write the detections, as COCO results
    #[arg(long, value_name = "FILE.json")]
    out: PathBuf,
    #[command(flatten)]
    thresholds: ThresholdArguments,
    #[command(flatten)]
    overrides: Overrides,
}

pub fn run(arguments: Arguments) -> Result<()> {
    formats::check_results_path(&arguments.out)?;
    let mut dataset = arguments.dataset.open()?.dataset;
    narrow_to_image(&mut dataset, &arguments.dataset.path);
    let detector = load(&arguments.model, &arguments.overrides)?;
    note_small_objects(&dataset, detector.info());
    let pairing = arguments.thresholds.pairing(&detector.info().classes, &dataset.classes)?;
    let mut settings = arguments.thresholds.settings(&pairing, detector.info().usual_nms(), Rules::default())?;
    settings.nms.max_detections = arguments.thresholds.limit(detector.info().usual_limit());
    let detector = detector.with_least_score(settings.least()).only_for_running();

    let paths: Vec<_> = (0..dataset.images.len()).map(|image| dataset.image_path(image)).collect();
    let collector = Collector::new(paths.len());
    with_progress_bar(|progress| {
        progress.begin("Detecting", paths.len() as u64);
        detector.detect_files(&paths, progress, |image, candidates| {
            collector.put(image, candidates.map(|(_, candidates)| confident(&candidates, &settings, &pairing)));
        })
    })?;
    write_results(&arguments.out, &dataset, &pairing, &collector.finish()?.0)
}

/// The candidates that NMS keeps and that reach the confidence, in the pairing's joint classes. Empty masks are left out.
pub(super) fn confident(candidates: &[Detection], settings: &Settings, pairing: &Pairing) -> Vec<Detection> {
    let (_, mut kept) = settings.survivors(candidates, pairing);
    let is_empty = |detection: &Detection| detection.geometry().is_some_and(|geometry| geometry.extent().is_none());
    kept.retain(|detection| detection.score >= settings.of(detection.class) && !is_empty(detection));
    kept
}

/// The detections' classes are the pairing's joint ones.
pub(super) fn write_results(
    out: &Path,
    dataset: &Dataset,
    pairing: &Pairing,
    detections: &[Vec<Detection>],
) -> Result<()> {
    let extras = pairing.only_in_model();
    if !extras.is_empty() && !dataset.classes.is_empty() {
        let names = some_names(extras.iter().map(String::as_str));
        eprintln!("warning: these classes are not the dataset's, and are written under ids of their own: {names}");
    }
    let classes: Vec<_> = dataset.classes.iter().cloned().chain(extras.iter().map(Class::named)).collect();
    formats::write_coco_results(out, dataset, &classes, detections)?;
    let count: usize = detections.iter().map(Vec::len).sum();
    super::print_result(format!("{count} detections in {} images written to {}", detections.len(), out.display()))
}

/// An image opens the dataset around it, for its classes and ids, but it alone is meant.
pub(super) fn narrow_to_image(dataset: &mut Dataset, path: &Path) {
    let is_named = |&image: &usize| {
        let own = dataset.image_path(image);
        own.file_name() == path.file_name() && own.canonicalize().ok() == path.canonicalize().ok()
    };
    if let Some(image) = (0..dataset.images.len()).find(is_named) {
        dataset.images = vec![dataset.images.swap_remove(image)];
    }
}

/// Loads the model, and says what had to be assumed about it.
pub(super) fn load(model: &ModelSource, overrides: &Overrides) -> Result<Detector> {
    super::forgo_huge_pages();
    let detector = with_progress_bar(|progress| Detector::load_with(model, overrides, progress))?;
    for assumption in &detector.info().assumptions {
        eprintln!("note: {assumption}");
    }
    Ok(detector)
}

/// Says so if the labels show that the model would do better in tiles.
pub(super) fn note_small_objects(dataset: &Dataset, model: &ModelInfo) {
    if model.lacks_tiles(&ObjectSizes::of(dataset.images.iter().map(|image| &**image))) {
        eprintln!(
            "warning: the labelled objects are too small for this model once the photos are shrunk; try --tiles auto"
        );
    }
}

/// Gathers each image's detections from the threads that find them.
pub(super) struct Collector(Mutex<Vec<Option<Result<Vec<Detection>>>>>);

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

pub(super) fn warn_of_left_out(images: &[&Error]) {
    const MOST_WARNINGS: usize = 10;
    for error in images.iter().take(MOST_WARNINGS) {
        eprintln!("warning: left out: {error}");
    }
    if images.len() > MOST_WARNINGS {
        eprintln!("warning: {} more images were left out", images.len() - MOST_WARNINGS);
    }
}
