//! `lookonce eval`

use std::path::PathBuf;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::dataset_arguments::{DatasetArguments, warn_of};
use super::detect::{Collector, load};
use super::progress_bar::with_progress_bar;
use super::threshold_arguments::{ThresholdArguments, fraction, positive};
use crate::dataset::problems::{Problem, ProblemKind};
use crate::dataset::{Dataset, Detection, ImageIndex};
use crate::detect::model::{ModelSource, Overrides};
use crate::detect::nms::Method;
use crate::detect::pairing::Pairing;
use crate::eval::{Case, Protocol, Rules};
use crate::formats::Unmatched;
use crate::report::sweep::Sweep;
use crate::report::{Detail, Evaluation, Settings};
use crate::workspace::analysis::{CachedDetector, Coverage, Scope};
use crate::{Error, Result, support};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("source").required(true))]
pub struct Arguments {
    #[command(flatten)]
    dataset: DatasetArguments,
    /// COCO results, or a folder with a text file for each image
    #[arg(long, value_name = "PATH", group = "source")]
    predictions: Option<PathBuf>,
    /// builtin, starter, a .safetensors, a Darknet .cfg, an .onnx, or hf:owner/repo/file
    #[arg(long, group = "source")]
    model: Option<ModelSource>,
    /// How detections are matched and AP is measured
    #[arg(long, value_enum, default_value_t)]
    protocol: Protocol,
    /// The least IoU or OKS of a match. With a COCO protocol, any value but 0.5 gives AP at that one threshold
    #[arg(long, value_name = "T", default_value_t = 0.5, value_parser = fraction)]
    iou: f64,
    /// The COCO protocols' cap on detections per image and class [default: 100; 20 for keypoints]
    #[arg(long, value_name = "N")]
    cap: Option<usize>,
    /// OKS's sigma for each landmark, or one for all [default: COCO's for 17 landmarks, otherwise 1 / their number]
    #[arg(long, value_name = "S,S…", value_delimiter = ',', value_parser = positive)]
    sigmas: Vec<f64>,
    /// Also score the images that the model was trained on
    #[arg(long)]
    with_trained: bool,
    /// Add the six kinds of error and the mAP that each costs
    #[arg(long)]
    errors: bool,
    /// Add the best NMS and confidence thresholds, overall and for each class, found without the test split
    #[arg(long)]
    sweep: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Write an HTML page with plots and the worst errors, and CSV and JSON files, into this folder
    #[arg(long, value_name = "DIR")]
    report: Option<PathBuf>,
    /// Run the model on every image, whether or not its candidates are cached
    #[arg(long)]
    no_cache: bool,
    #[command(flatten)]
    thresholds: ThresholdArguments,
    #[command(flatten)]
    overrides: Overrides,
}

/// What a model or a file has to say about a dataset.
struct Findings {
    name: String,
    pairing: Pairing,
    settings: Settings,
    images: Vec<ImageIndex>,
    coverage: Coverage,
    /// For each of the dataset's images.
    detections: Vec<Vec<Detection>>,
    /// Whether `detections` are still the source's own, before NMS and pairing.
    are_raw: bool,
}

pub fn run(arguments: Arguments) -> Result<()> {
    let (opened, predictions) =
        rayon::join(|| arguments.dataset.open(), || arguments.predictions.as_deref().map(Unmatched::read));
    let dataset = opened?.dataset;
    if !dataset.images.iter().any(|image| image.is_scorable()) {
        let unfinished = dataset.images.iter().filter(|image| image.is_unfinished()).count();
        let cause = if unfinished > 0 { format!(", except {unfinished} unfinished") } else { String::new() };
        return Err(Error::file(&arguments.dataset.path, format!("no image has labels to score against{cause}")));
    }
    let mut findings = match (predictions, &arguments.model) {
        (Some(predictions), _) => arguments.read(predictions?, &dataset)?,
        (None, Some(model)) => arguments.detect(model, &dataset)?,
        (None, None) => unreachable!("clap requires one of the two"),
    };
    let sweep = arguments.sweep.then(|| findings.sweep(&dataset)).transpose()?;
    findings.suppress();

    let Findings { name, pairing, settings, images, coverage, detections, .. } = &findings;
    let evaluation = Evaluation { source: name, dataset: &dataset, pairing, settings, images, detections };
    let detail = if arguments.errors || arguments.report.is_some() { Detail::Errors } else { Detail::Scores };
    let figures = coverage.figures(&evaluation, detail, arguments.sweep, sweep);
    for note in &figures.notes {
        eprintln!("note: {note}");
    }
    if let Some(folder) = &arguments.report {
        with_progress_bar(|progress| evaluation.write_report(&figures, folder, progress))?;
        eprintln!("The report is {}", folder.join("report.html").display());
    }
    let text =
        if arguments.json { format!("{:#}", evaluation.to_json(&figures)) } else { evaluation.to_text(&figures) };
    // The process is about to end, which frees half a million boxes faster than dropping them does.
    std::mem::forget((dataset, findings, figures));
    super::print_result(text)
}

impl Arguments {
    fn rules(&self) -> Rules {
        Rules { protocol: self.protocol, iou: self.iou, cap: self.cap, sigmas: self.sigmas.clone() }
    }

    fn read(&self, predictions: Unmatched<'_>, dataset: &Dataset) -> Result<Findings> {
        let name = predictions.path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let predictions = predictions.match_to(dataset, self.dataset.options.options().box_layout)?;
        warn_of(&predictions.problems);
        let pairing = self.thresholds.pairing(&predictions.classes, &dataset.classes)?;
        let settings = self.thresholds.settings(&pairing, self.nms_for(Method::Off), self.rules())?;
        let (images, coverage) = Scope::default().select(dataset, |_| false);
        Ok(Findings { name, pairing, settings, images, coverage, detections: predictions.detections, are_raw: true })
    }

    /// A sweep needs some NMS to vary.
    fn nms_for(&self, own: Method) -> Method {
        if self.sweep && own == Method::Off { Method::default() } else { own }
    }

    fn detect(&self, model: &ModelSource, dataset: &Dataset) -> Result<Findings> {
        let detector = Arc::new(load(model, &self.overrides)?);
        let info = detector.info();
        let pairing = self.thresholds.pairing(&info.classes, &dataset.classes)?;
        let settings = self.thresholds.settings(&pairing, self.nms_for(info.usual_nms()), self.rules())?;
        let scope = Scope { split: None, with_trained: self.with_trained };
        let is_trained = info.trained_among(dataset, &Default::default())?;
        let (mut images, mut coverage) = scope.select(dataset, |image| is_trained[image]);
        coverage.wrong_size = leave_out_wrong_sizes(dataset, &mut images)?;

        let paths: Vec<_> = images.iter().map(|image| dataset.image_path(*image)).collect();
        let cache = support::cache_folder().filter(|_| !self.no_cache);
        let collector = Collector::new(dataset.images.len());
        with_progress_bar(|progress| {
            CachedDetector::new(detector.clone(), cache.as_deref()).detect_files(&paths, progress, |at, candidates| {
                // Only a sweep needs the candidates, which take tens of times the memory.
                let suppress =
                    |all: Vec<Detection>| if self.sweep { all } else { settings.survivors(&all, &pairing).1 };
                collector.put(images[at], candidates.map(suppress));
            })
        })?;
        let (detections, failed) = collector.finish()?;
        images.retain(|image| failed.binary_search(image).is_err());
        coverage.count_scored(dataset, &images);
        coverage.waiting = failed.len();
        Ok(Findings { name: info.name.clone(), pairing, settings, images, coverage, detections, are_raw: self.sweep })
    }
}

/// Warns of each image whose labels state another size than it has, and returns their number. Fails if that is all.
pub(super) fn leave_out_wrong_sizes(dataset: &Dataset, images: &mut Vec<ImageIndex>) -> Result<usize> {
    let problem = |&image: &ImageIndex| {
        let entry = &dataset.images[image];
        let problem = Problem::from_error(ProblemKind::WrongSize, &entry.path, entry.wrong_size(&dataset.root)?);
        Some(Problem { image: Some(image), message: problem.message + ", so it is left out", ..problem })
    };
    let problems: Vec<_> = images.par_iter().filter_map(problem).collect();
    warn_of(&problems);
    let wrong: FxHashSet<_> = problems.iter().filter_map(|problem| problem.image).collect();
    images.retain(|image| !wrong.contains(image));
    if images.is_empty() && !wrong.is_empty() {
        return Err(Error::invalid("every image has another size than its labels state"));
    }
    Ok(wrong.len())
}

impl Findings {
    fn sweep(&self, dataset: &Dataset) -> Result<Sweep> {
        if !self.coverage.can_tune() {
            return Err(Error::invalid(
                "there are only test images, and thresholds chosen on those would flatter their score; sweep a validation split",
            ));
        }
        let case = |&at: &ImageIndex| Case { objects: &dataset.images[at].objects, detections: &self.detections[at] };
        let raw: Vec<_> = self.images.iter().filter(|image| !dataset.images[**image].is_test()).map(case).collect();
        with_progress_bar(|progress| Sweep::of(&raw, &self.pairing, &self.settings, progress))
    }

    fn suppress(&mut self) {
        if self.are_raw {
            self.detections.par_iter_mut().for_each(|detections| match self.settings.nms.method {
                Method::Off => self.pairing.apply(detections),
                _ => *detections = self.settings.survivors(detections, &self.pairing).1,
            });
        }
    }
}
