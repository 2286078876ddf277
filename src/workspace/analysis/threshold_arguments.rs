//! The flags that lie between a model's candidates and its detections.

use std::collections::BTreeMap;

use crate::dataset::{Class, ClassIndex};
use crate::detect::nms::{Method, NmsSettings};
use crate::detect::pairing::{ClassMap, Pairing};
use crate::eval::{DEFAULT_CONFIDENCE, Rules};
use crate::report::Settings;
use crate::{Error, Result};

#[derive(Clone, Debug, Default, PartialEq, clap::Args)]
#[command(next_help_heading = "Thresholds")]
pub struct ThresholdArguments {
    /// The least score of a detection that is written or counted. AP does not depend on it [default: 0.25]
    #[arg(long, visible_alias = "conf", value_name = "C", value_parser = fraction)]
    confidence: Option<f64>,
    /// Another confidence for one class; may be repeated
    #[arg(long, value_name = "CLASS=C", value_parser = class_threshold)]
    class_confidence: Vec<(String, f64)>,
    /// The kind of NMS [default: greedy; off for predictions and end-to-end models, unless another NMS flag is given]
    #[arg(long, value_name = "METHOD")]
    nms: Option<Method>,
    /// Suppress a box that overlaps a better one by more than this [default: 0.45]
    #[arg(long, value_name = "T", value_parser = fraction)]
    nms_iou: Option<f64>,
    /// Another NMS threshold for one class; may be repeated
    #[arg(long, value_name = "CLASS=T", value_parser = class_threshold)]
    class_nms_iou: Vec<(String, f64)>,
    /// The sigma of Gaussian Soft-NMS [default: 0.5]
    #[arg(long, value_name = "S", value_parser = positive)]
    nms_sigma: Option<f64>,
    /// Let boxes of different classes suppress each other
    #[arg(long)]
    agnostic: bool,
    /// The most detections that NMS keeps in one image [default: 300, or 30000 in tiles]
    #[arg(long, value_name = "N")]
    max_detections: Option<usize>,
    /// Pair a model's class with one of the dataset's, or with none if that is left empty; may be repeated
    #[arg(long, value_name = "MODEL_CLASS=CLASS", value_parser = pair)]
    map: Vec<(String, String)>,
}

impl ThresholdArguments {
    pub fn class_map(&self, model: &[Class], dataset: &[Class]) -> Result<ClassMap> {
        let mut map = ClassMap::new();
        for (from, to) in &self.map {
            let from = &model[find([from], model, "--map: the model")?[0]].name;
            let to = find((!to.is_empty()).then_some(to), dataset, "--map: the dataset")?;
            map.insert(from.clone(), to.first().map(|class| dataset[*class].name.clone()));
        }
        Ok(map)
    }

    /// The same for a model whose classes are not known yet, and so must be named exactly.
    pub(super) fn stated_map(&self) -> ClassMap {
        self.map.iter().map(|(from, to)| (from.clone(), Some(to.clone()).filter(|to| !to.is_empty()))).collect()
    }

    /// Whether there is a flag other than those of NMS, or if not `nms` other than `--map`.
    pub(super) fn sets_more_than(&self, nms: bool) -> bool {
        let has_confidence = self.confidence.is_some() || !self.class_confidence.is_empty();
        if nms {
            has_confidence || !self.map.is_empty()
        } else {
            Self { map: Vec::new(), ..self.clone() } != Self::default()
        }
    }

    pub fn pairing(&self, model: &[Class], dataset: &[Class]) -> Result<Pairing> {
        Ok(Pairing::with_map(model, dataset, &self.class_map(model, dataset)?))
    }

    /// `own` is the method that the detections come with. If it is off, a flag of NMS turns it on.
    pub fn settings(&self, pairing: &Pairing, own: Method, rules: Rules) -> Result<Settings> {
        let nms = NmsSettings { method: own, ..Default::default() };
        self.applied_to(Settings { nms, rules, confidence: DEFAULT_CONFIDENCE, ..Settings::default() }, pairing)
    }

    /// The limit on detections, for a model that has this `usual` one.
    pub fn limit(&self, usual: usize) -> usize {
        self.max_detections.unwrap_or(usual)
    }

    /// Any flag of NMS replaces all its settings but the method and the limit.
    pub fn applied_to(&self, mut settings: Settings, pairing: &Pairing) -> Result<Settings> {
        let (usual, classes) = (NmsSettings::default(), Vec::from_iter(pairing.names().iter().map(Class::named)));
        let by_class = |given: &[(String, f64)], owner: &str| -> Result<BTreeMap<_, _>> {
            let found = find(given.iter().map(|(name, _)| name), &classes, owner)?;
            Ok(found.into_iter().zip(given.iter().map(|(_, threshold)| *threshold)).collect())
        };
        let has_number = self.nms_iou.or(self.nms_sigma).is_some() || self.max_detections.is_some();
        if has_number || self.nms.is_some() || self.agnostic || !self.class_nms_iou.is_empty() {
            let method = if settings.nms.method == Method::Off { usual.method } else { settings.nms.method };
            settings.nms = NmsSettings {
                method: self.nms.unwrap_or(self.nms_sigma.map_or(method, |_| Method::SoftGaussian)),
                iou: self.nms_iou.unwrap_or(usual.iou),
                class_iou: by_class(&self.class_nms_iou, "--class-nms-iou: the dataset")?,
                sigma: self.nms_sigma.unwrap_or(usual.sigma),
                agnostic: self.agnostic,
                max_detections: self.limit(settings.nms.max_detections),
            };
        }
        settings.confidence = self.confidence.unwrap_or(settings.confidence);
        settings.class_confidence.extend(by_class(&self.class_confidence, "--class-confidence: the dataset")?);
        Ok(settings)
    }
}

/// The class of each name.
pub(super) fn find<'a>(
    names: impl IntoIterator<Item = &'a String>,
    classes: &[Class],
    owner: &str,
) -> Result<Vec<ClassIndex>> {
    let wanted: Vec<_> = names.into_iter().map(Class::named).collect();
    let pairing = Pairing::by_name(&wanted, if wanted.is_empty() { &[] } else { classes });
    let missing = |at: usize| Error::invalid(format!("{owner} has no class named \"{}\"", wanted[at].name));
    (0..wanted.len()).map(|at| pairing.dataset_class(at).ok_or_else(|| missing(at))).collect()
}

pub fn fraction(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|value| (0.0..=1.0).contains(value)).ok_or("expected a number from 0 to 1")
}

pub(crate) fn positive(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|value: &f64| *value > 0.0 && value.is_finite()).ok_or("expected a number above 0")
}

fn pair(text: &str) -> Result<(String, String), &'static str> {
    text.rsplit_once('=').map(|(name, value)| (name.to_owned(), value.to_owned())).ok_or("expected NAME=VALUE")
}

fn class_threshold(text: &str) -> Result<(String, f64), &'static str> {
    pair(text).and_then(|(name, value)| Ok((name, fraction(&value)?)))
}
