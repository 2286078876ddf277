//! The flags that say what is scored and how. `eval` and the window both take them, and the window copies them.

use std::path::{Path, PathBuf};

use clap::Parser;
use rustc_hash::FxHashMap;

use super::threshold_arguments::{ThresholdArguments, find, fraction, positive};
use super::{Analysis, LoadRequest, Only, Scope};
use crate::dataset::Dataset;
use crate::dataset::query::{Filter, Status};
use crate::detect::model::{ModelSource, Overrides};
use crate::eval::operating::Aim;
use crate::eval::{Protocol, Rules, Slice};
use crate::formats::BoxLayout;
use crate::support::has_extension;
use crate::workspace::open_dataset::Tick;
use crate::{Error, Result};

#[derive(Clone, Debug, Default, PartialEq, clap::Args)]
#[command(next_help_heading = "Scoring")]
pub struct ScoringArguments {
    /// How detections are matched and AP is measured [default: voc]
    #[arg(long)]
    protocol: Option<Protocol>,
    /// The least IoU or OKS of a match. With a COCO protocol, any other value gives AP at that one threshold [default: 0.5]
    #[arg(long, value_name = "T", value_parser = fraction)]
    iou: Option<f64>,
    /// The COCO protocols' cap on detections per image and class [default: 100; 20 for keypoints]
    #[arg(long, value_name = "N")]
    cap: Option<usize>,
    /// OKS's sigma for each landmark, or one for all [default: COCO's for 17 landmarks, otherwise 1 / their number]
    #[arg(long, value_name = "S,S…", value_delimiter = ',', value_parser = positive)]
    sigmas: Vec<f64>,
    /// Score only the small, medium, large, tall, squarish, wide, lone, touching or crowded objects, or those in a
    /// range such as size=10..40, shape=2.. or crowding=..0.2
    #[arg(long)]
    slice: Option<Slice>,
    /// Also score the images that the model was trained on
    #[arg(long)]
    with_trained: bool,
    /// Score only the images whose paths contain this
    #[arg(long, value_name = "TEXT")]
    only_name: Option<String>,
    /// Score only the images that have a label of this class
    #[arg(long, value_name = "CLASS")]
    only_class: Option<String>,
    /// Score only the images of this kind
    #[arg(long, value_name = "STATUS")]
    only_status: Option<Status>,
    /// Score only this image, by its path in the dataset; may be repeated
    #[arg(long, value_name = "PATH")]
    only_image: Vec<PathBuf>,
    /// Give every AP a 95% interval, from resampling the images. The window always does
    #[arg(long)]
    pub intervals: bool,
    /// Compare with a second model or predictions, under the same thresholds but for the classes' own
    #[arg(long, value_name = "MODEL_OR_PREDICTIONS")]
    compare: Option<String>,
    /// A flag of Thresholds or Model overrides, or box-layout, for the second alone; may be repeated. Without
    /// --compare, the first is compared with itself under these
    #[arg(long, value_name = "FLAG[=VALUE]")]
    compare_set: Vec<String>,
    /// Find the lowest confidence that gives this precision, overall and for each class
    #[arg(long, value_name = "P", value_parser = fraction)]
    target_precision: Option<f64>,
    /// Find the highest confidence that gives this recall, overall and for each class
    #[arg(long, value_name = "R", value_parser = fraction, conflicts_with = "target_precision")]
    target_recall: Option<f64>,
    #[command(flatten)]
    pub thresholds: ThresholdArguments,
}

/// What `--compare-set` may set.
#[derive(Parser)]
#[command(no_binary_name = true, disable_help_flag = true)]
struct SecondArguments {
    #[arg(long)]
    box_layout: Option<BoxLayout>,
    #[command(flatten)]
    thresholds: ThresholdArguments,
    #[command(flatten)]
    overrides: Overrides,
}

/// What the first source is compared with.
pub struct Second {
    pub request: LoadRequest,
    /// Whether it is the first again, and so keeps the classes' own thresholds.
    pub is_same: bool,
    pub thresholds: ThresholdArguments,
}

impl ScoringArguments {
    pub fn rules(&self) -> Rules {
        let (usual, sigmas) = (Rules::from(self.protocol.unwrap_or_default()), self.sigmas.clone());
        Rules { iou: self.iou.unwrap_or(usual.iou), cap: self.cap, sigmas, slice: self.slice, ..usual }
    }

    pub fn aim(&self) -> Option<Aim> {
        self.target_precision.map(Aim::Precision).or(self.target_recall.map(Aim::Recall))
    }

    /// Over all splits.
    pub fn scope(&self, dataset: &Dataset) -> Result<Scope> {
        let class = find(&self.only_class, &dataset.classes, "--only-class: the dataset")?.pop();
        let filter =
            Filter { name: self.only_name.clone().unwrap_or_default(), class, split: None, status: self.only_status };
        let mut only = Only { filter, picked: None };
        if !self.only_image.is_empty() {
            let all: FxHashMap<_, _> = dataset.images.iter().map(|entry| &entry.path).zip(0..).collect();
            let find = |path| all.get(path).copied().ok_or_else(|| Error::file(path, "is not an image of the dataset"));
            only.picked = Some(self.only_image.iter().map(find).collect::<Result<_>>()?);
        }
        Ok(Scope { split: None, with_trained: self.with_trained, only: (only != Only::default()).then_some(only) })
    }

    pub fn second(&self, first: &LoadRequest) -> Result<Option<Second>> {
        if self.compare.is_none() && self.compare_set.is_empty() {
            return Ok(None);
        }
        let flags = self.compare_set.iter().map(|flag| format!("--{}", flag.trim_start_matches('-')));
        let SecondArguments { box_layout, thresholds, overrides } =
            SecondArguments::try_parse_from(flags).map_err(|error| {
                let text = error.to_string();
                Error::invalid(format!(
                    "--compare-set: {}",
                    text.lines().next().unwrap_or_default().trim_start_matches("error: ")
                ))
            })?;
        let layout = if let LoadRequest::Predictions(_, layout) = first { *layout } else { BoxLayout::default() };
        let layout = box_layout.unwrap_or(layout);
        let request = match (self.compare.as_deref().map(str::parse).transpose()?, first.clone()) {
            (Some(ModelSource::File(path)), _) if holds_predictions(&path) => LoadRequest::Predictions(path, layout),
            (Some(model), _) => LoadRequest::Model(model, overrides),
            (None, LoadRequest::Predictions(path, _)) => LoadRequest::Predictions(path, layout),
            (None, LoadRequest::Model(model, _)) if overrides != Overrides::default() => {
                LoadRequest::Model(model, overrides)
            }
            (None, same) => same,
        };
        Ok(Some(Second { request, is_same: self.compare.is_none(), thresholds }))
    }
}

/// A folder may hold a model, or text files of boxes.
fn holds_predictions(path: &Path) -> bool {
    let is_model = |path: &Path| has_extension(path, &ModelSource::EXTENSIONS);
    !path.read_dir().map_or_else(|_| is_model(path), |files| files.flatten().any(|file| is_model(&file.path())))
}

impl Analysis {
    /// Sets what `eval` would for the same flags, in place of what was remembered. Names of classes need the predictor.
    pub(super) fn obey(&mut self, flags: &ScoringArguments, tick: &Tick) -> Result<()> {
        let Some(main) = self.main.predictor() else { return Ok(()) };
        let (usual_nms, limit, request) = (main.usual_nms(), main.usual_limit(), main.request.clone());
        self.set_class_map(flags.thresholds.class_map(&main.classes, &tick.dataset.classes)?, tick.dataset);
        let pairing = self.main.predictor().map(|main| main.pairing().clone()).unwrap_or_default();
        self.settings = flags.thresholds.settings(&pairing, usual_nms, flags.rules())?;
        self.settings.nms.max_detections = flags.thresholds.limit(limit);
        (self.attention.aim, self.compared, self.pinned) = (flags.aim(), Default::default(), None);
        let Some(second) = request.as_ref().map(|first| flags.second(first)).transpose()?.flatten() else {
            return Ok(());
        };
        let is_pin = Some(&second.request) == request.as_ref() && second.is_same;
        if is_pin {
            self.pin(Some(second.thresholds.applied_to(self.settings.clone(), &pairing)?.nms));
        } else {
            self.compared.load(second.request);
            self.compared.class_map = second.thresholds.stated_map();
        }
        if second.thresholds.sets_more_than(is_pin) {
            tick.messages
                .warn("The window compares a second model or other NMS settings, so part of --compare-set is unused.");
        }
        Ok(())
    }
}
