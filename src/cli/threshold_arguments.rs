//! The flags that lie between a model's candidates and its detections.

use crate::dataset::Class;
use crate::detect::nms::{Method, NmsSettings};
use crate::detect::pairing::{ClassMap, Pairing};
use crate::eval::{DEFAULT_CONFIDENCE, Rules};
use crate::report::Settings;
use crate::{Error, Result};

#[derive(clap::Args)]
#[command(next_help_heading = "Thresholds")]
pub struct ThresholdArguments {
    /// The least score of a detection that is written or counted. AP does not depend on it
    #[arg(long, visible_alias = "conf", value_name = "C", default_value_t = DEFAULT_CONFIDENCE, value_parser = fraction)]
    confidence: f64,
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
    /// The most detections that NMS keeps in one image [default: 300]
    #[arg(long, value_name = "N")]
    max_detections: Option<usize>,
    /// Pair a model's class with one of the dataset's, or with none if that is left empty; may be repeated
    #[arg(long, value_name = "MODEL_CLASS=CLASS", value_parser = pair)]
    map: Vec<(String, String)>,
}

impl ThresholdArguments {
    pub fn pairing(&self, model: &[Class], dataset: &[Class]) -> Result<Pairing> {
        let mut map = ClassMap::new();
        for (from, to) in &self.map {
            let from = &model[find(from, model, "--map: the model")?].name;
            let to = (!to.is_empty()).then(|| find(to, dataset, "--map: the dataset")).transpose()?;
            map.insert(from.clone(), to.map(|class| dataset[class].name.clone()));
        }
        Ok(Pairing::with_map(model, dataset, &map))
    }

    /// `own` is the method that the detections come with. If it is off, a flag of NMS turns it on.
    pub fn settings(&self, pairing: &Pairing, own: Method, rules: Rules) -> Result<Settings> {
        let usual = NmsSettings::default();
        let asks_for_nms =
            self.nms_iou.is_some() || self.agnostic || self.max_detections.is_some() || !self.class_nms_iou.is_empty();
        let implied = match self.nms_sigma {
            Some(_) => Method::SoftGaussian,
            None if own == Method::Off && asks_for_nms => usual.method,
            None => own,
        };
        let classes: Vec<_> = pairing.names().iter().map(Class::named).collect();
        let class_of = |name: &str| find(name, &classes, "--class-nms-iou: the dataset");
        let class_iou = self.class_nms_iou.iter().map(|(name, iou)| Ok((class_of(name)?, *iou)));
        let nms = NmsSettings {
            method: self.nms.unwrap_or(implied),
            iou: self.nms_iou.unwrap_or(usual.iou),
            class_iou: class_iou.collect::<Result<_>>()?,
            sigma: self.nms_sigma.unwrap_or(usual.sigma),
            agnostic: self.agnostic,
            max_detections: self.max_detections.unwrap_or(usual.max_detections),
        };
        Ok(Settings { nms, rules, confidence: self.confidence })
    }
}

fn find(name: &str, classes: &[Class], owner: &str) -> Result<usize> {
    let found = Pairing::by_name(&[Class::named(name)], classes).dataset_class(0);
    found.ok_or_else(|| Error::invalid(format!("{owner} has no class named \"{name}\"")))
}

pub fn fraction(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|value| (0.0..=1.0).contains(value)).ok_or("expected a number from 0 to 1")
}

pub fn positive(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|value: &f64| *value > 0.0 && value.is_finite()).ok_or("expected a number above 0")
}

fn pair(text: &str) -> Result<(String, String), &'static str> {
    text.rsplit_once('=').map(|(name, value)| (name.to_owned(), value.to_owned())).ok_or("expected NAME=VALUE")
}

fn class_threshold(text: &str) -> Result<(String, f64), &'static str> {
    pair(text).and_then(|(name, value)| Ok((name, fraction(&value)?)))
}
