//! `lookonce eval`

use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use rayon::prelude::*;

use super::dataset_arguments::DatasetArguments;
use super::detections::{Collector, load_model, note_small_objects};
use super::progress_bar::with_progress_bar;
use super::warnings::{leave_out_wrong_sizes, warn_of};
use crate::dataset::{Class, Dataset, Detection, ImageIndex};
use crate::detect::model::{Detector, ModelSource, Overrides};
use crate::detect::nms::{Method, NmsSettings};
use crate::detect::pairing::Pairing;
use crate::eval::Case;
use crate::formats::Unmatched;
use crate::report::{Evaluation, Extras, NotWrong, Settings};
use crate::workspace::Decisions;
use crate::workspace::analysis::{self, CachedDetector, Coverage, LoadRequest, ScoringArguments, Second};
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
    /// Add the six kinds of error, the mAP that each costs, and why objects are missed
    #[arg(long)]
    errors: bool,
    /// Add the scores by the objects' size, shape and crowding, the weakest first
    #[arg(long)]
    slices: bool,
    /// Add each image's TP, FP and FN, the most mistakes first
    #[arg(long)]
    by_image: bool,
    /// Add the best thresholds, and the NMS thresholds that hold on other images too, found without the test split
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
    scoring: ScoringArguments,
    #[command(flatten)]
    overrides: Overrides,
}

/// A model or predictions, opened.
struct Source {
    name: String,
    classes: Vec<Class>,
    usual_nms: Method,
    usual_limit: usize,
    /// For each of the dataset's images, whether it learned from it. May be empty.
    trained: Vec<bool>,
    detector: Option<Arc<Detector>>,
    /// Without a detector, those of each of the dataset's images.
    detections: Vec<Vec<Detection>>,
}

/// What a source has to say about a dataset.
struct Findings {
    name: String,
    pairing: Pairing,
    settings: Settings,
    images: Vec<ImageIndex>,
    coverage: Coverage,
    /// For each of the dataset's images, what NMS kept, in the joint classes.
    detections: Vec<Vec<Detection>>,
    /// For each, the source's own candidates if they are needed. They take tens of times the memory.
    candidates: Vec<Vec<Detection>>,
}

pub fn run(arguments: Arguments) -> Result<()> {
    let request = match (&arguments.predictions, &arguments.model) {
        (Some(path), _) => LoadRequest::Predictions(path.clone(), arguments.dataset.options.options().box_layout),
        (None, Some(model)) => LoadRequest::Model(model.clone(), arguments.overrides.clone()),
        (None, None) => unreachable!("clap requires one of the two"),
    };
    let second = arguments.scoring.second(&request)?;
    let (opened, predictions) =
        rayon::join(|| arguments.dataset.open(), || arguments.predictions.as_deref().map(Unmatched::read));
    let dataset = opened?.dataset;
    if !dataset.images.iter().any(|image| image.is_scorable()) {
        let unfinished = dataset.images.iter().filter(|image| image.is_unfinished()).count();
        let cause = if unfinished > 0 { format!(", except {unfinished} unfinished") } else { String::new() };
        return Err(Error::file(&arguments.dataset.path, format!("no image has labels to score against{cause}")));
    }
    let (first, second) =
        arguments.find(Source::open(&request, predictions.transpose()?, &dataset)?, second, &dataset)?;

    let case =
        |&at: &ImageIndex| Some(Case { objects: &dataset.images[at].objects, detections: first.candidates.get(at)? });
    let candidates: Option<Vec<_>> = first.images.iter().map(case).collect();
    let not_wrong = if arguments.report.is_some() { dismissed_suspects(&dataset) } else { None };
    let extras = Extras {
        errors: arguments.errors,
        intervals: arguments.scoring.intervals,
        slices: arguments.slices,
        by_image: arguments.by_image,
        sweep: arguments.sweep,
        aim: arguments.scoring.aim(),
        candidates: candidates.as_deref(),
        compared: second.as_ref().map(|second| second.evaluation(&dataset)),
        not_wrong: not_wrong.as_ref(),
    };
    let extras = if arguments.report.is_some() { extras.for_report() } else { extras };
    let evaluation = first.evaluation(&dataset);
    let mut figures = with_progress_bar(|progress| evaluation.figures(&extras, progress))?;
    first.coverage.annotate(&mut figures, extras.sweep || extras.aim.is_some());
    for note in figures.all_notes() {
        eprintln!("note: {note}");
    }
    if let Some(folder) = &arguments.report {
        with_progress_bar(|progress| evaluation.write_report(&figures, folder, progress))?;
        eprintln!("The report is {}", folder.join("report.html").display());
        // The page has every image, which would bury the rest in a terminal.
        figures.lists_images = arguments.by_image || arguments.json;
    }
    let text =
        if arguments.json { format!("{:#}", evaluation.to_json(&figures)) } else { evaluation.to_text(&figures) };
    // The process is about to end, which frees half a million boxes faster than dropping them does.
    std::mem::forget((dataset, first, second, figures));
    super::print_result(text)
}

/// A report can do without them, so decisions that cannot be read are only warned of.
fn dismissed_suspects(dataset: &Dataset) -> Option<NotWrong> {
    match Decisions::read(&dataset.root) {
        Ok(decisions) => Some(decisions?.not_wrong(dataset)),
        Err(error) => {
            eprintln!("warning: {error}");
            None
        }
    }
}

impl Source {
    /// Predictions may have been `read` already.
    fn open(request: &LoadRequest, read: Option<Unmatched<'_>>, dataset: &Dataset) -> Result<Self> {
        match request {
            LoadRequest::Predictions(path, layout) => {
                let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
                let predictions = read.map_or_else(|| Unmatched::read(path), Ok)?.match_to(dataset, *layout)?;
                warn_of(&predictions.problems);
                let (classes, detections) = (predictions.classes, predictions.detections);
                let usual_limit = NmsSettings::default().max_detections;
                Ok(Self {
                    name,
                    classes,
                    usual_nms: Method::Off,
                    usual_limit,
                    trained: Vec::new(),
                    detector: None,
                    detections,
                })
            }
            LoadRequest::Model(model, overrides) => {
                let detector = load_model(model, overrides)?;
                let info = detector.info();
                let (name, classes, usual_nms) = (info.name.clone(), info.classes.clone(), info.usual_nms());
                let trained = info.trained_among(dataset, &Default::default())?;
                note_small_objects(dataset, info);
                let usual_limit = info.usual_limit();
                Ok(Self {
                    name,
                    classes,
                    usual_nms,
                    usual_limit,
                    trained,
                    detector: Some(detector.into()),
                    detections: Vec::new(),
                })
            }
        }
    }
}

impl Arguments {
    /// Images that either source learned from are held out of both, so that they are compared on the same ones.
    fn find(&self, first: Source, second: Option<Second>, dataset: &Dataset) -> Result<(Findings, Option<Findings>)> {
        let second =
            second.map(|second| Source::open(&second.request, None, dataset).map(|own| (own, second))).transpose()?;
        let both = || [Some(&first), second.as_ref().map(|(source, _)| source)].into_iter().flatten();
        let (images, coverage) =
            self.scoring.scope(dataset)?.select(dataset, |at| both().any(|own| own.trained.get(at) == Some(&true)));
        if images.is_empty() {
            return Err(Error::invalid("no image with labels passes the --only flags"));
        } else if (self.sweep || self.scoring.aim().is_some()) && !coverage.can_tune() {
            return Err(Error::invalid(
                "there are only test images, and thresholds chosen on those would flatter their score; sweep a validation split",
            ));
        }
        let chosen = (images, coverage);
        let thresholds = &self.scoring.thresholds;
        let mut map = thresholds.class_map(&first.classes, &dataset.classes)?;
        let pairing = Pairing::with_map(&first.classes, &dataset.classes, &map);
        // A sweep needs some NMS to vary.
        let method = if self.sweep && first.usual_nms == Method::Off { Method::default() } else { first.usual_nms };
        let mut settings = thresholds.settings(&pairing, method, self.scoring.rules())?;
        settings.nms.max_detections = thresholds.limit(first.usual_limit);
        let second = second.map(|(mut source, Second { is_same, thresholds, .. })| {
            map.extend(thresholds.class_map(&source.classes, &dataset.classes)?);
            let (pairing, mut settings) =
                (Pairing::with_map(&source.classes, &dataset.classes, &map), settings.clone());
            if is_same {
                source.name += " with other settings";
            } else {
                settings =
                    settings.for_second([first.usual_nms, source.usual_nms], [first.usual_limit, source.usual_limit]);
            }
            let settings = thresholds.applied_to(settings, &pairing)?;
            self.findings(source, (pairing, settings), chosen.clone(), false, dataset)
        });
        let keeps_candidates = self.sweep || self.errors || self.report.is_some();
        let second = second.transpose()?;
        Ok((self.findings(first, (pairing, settings), chosen, keeps_candidates, dataset)?, second))
    }

    fn findings(
        &self,
        Source { name, detector, mut detections, .. }: Source,
        (pairing, settings): (Pairing, Settings),
        (mut images, mut coverage): (Vec<ImageIndex>, Coverage),
        keeps_candidates: bool,
        dataset: &Dataset,
    ) -> Result<Findings> {
        let Some(detector) = detector else {
            let candidates = if keeps_candidates { detections.clone() } else { Vec::new() };
            detections.par_iter_mut().for_each(|detections| match settings.nms.method {
                Method::Off => pairing.apply(detections),
                _ => *detections = settings.survivors(detections, &pairing).1,
            });
            return Ok(Findings { name, pairing, settings, images, coverage, detections, candidates });
        };
        coverage.wrong_size = leave_out_wrong_sizes(dataset, &mut images)?;
        let paths: Vec<_> = images.iter().map(|image| dataset.image_path(*image)).collect();
        let cache = support::cache_folder().filter(|_| !self.no_cache);
        let collector = Collector::new(dataset.images.len());
        let candidates = Mutex::new(vec![Vec::new(); if keeps_candidates { dataset.images.len() } else { 0 }]);
        let info = detector.info();
        // A sweep needs them all. For the reasons of misses, the best will do.
        let allowance = if self.sweep { usize::MAX } else { analysis::candidate_allowance(dataset.images.len(), info) };
        with_progress_bar(|progress| {
            CachedDetector::new(detector.clone(), cache.as_deref()).detect_files(&paths, progress, |at, all| {
                let suppress = |all: Vec<Detection>| {
                    let (_, kept) = settings.survivors(&all, &pairing);
                    if keeps_candidates {
                        let best = analysis::within_allowance(&analysis::best_first(all), allowance, info).to_vec();
                        candidates.lock()[images[at]] = best;
                    }
                    kept
                };
                collector.put(images[at], all.map(suppress));
            })
        })?;
        let (detections, failed) = collector.finish()?;
        images.retain(|image| failed.binary_search(image).is_err());
        coverage.count_scored(dataset, &images);
        coverage.waiting = failed.len();
        Ok(Findings { name, pairing, settings, images, coverage, detections, candidates: candidates.into_inner() })
    }
}

impl Findings {
    fn evaluation<'a>(&'a self, dataset: &'a Dataset) -> Evaluation<'a> {
        let Self { name, pairing, settings, images, detections, .. } = self;
        Evaluation { source: name, dataset, pairing, settings, images, detections }
    }
}
