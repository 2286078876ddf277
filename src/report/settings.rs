use std::collections::BTreeMap;

use crate::dataset::{ClassIndex, Detection};
use crate::detect::nms::{self, Method, NmsSettings};
use crate::detect::pairing::Pairing;
use crate::eval::{Case, Confidence, DEFAULT_CONFIDENCE, ImageScore, Rules};

/// Every threshold between a model's candidates and its scores.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(default)]
pub struct Settings {
    /// Its classes are those of the [`Pairing`]'s joint table.
    pub nms: NmsSettings,
    /// What makes a detection right.
    pub rules: Rules,
    /// Decides what is drawn and counted, but not AP.
    pub confidence: f64,
    /// Takes the place of `confidence` for these classes. A `&Settings` is the [`Confidence`] that heeds both.
    pub class_confidence: BTreeMap<ClassIndex, f64>,
}

impl Default for Settings {
    fn default() -> Self {
        let (nms, rules) = Default::default();
        Self { nms, rules, confidence: DEFAULT_CONFIDENCE, class_confidence: BTreeMap::new() }
    }
}

impl Confidence for &Settings {
    #[inline]
    fn of(self, class: ClassIndex) -> f64 {
        self.class_confidence.get(&class).copied().unwrap_or(self.confidence)
    }

    fn least(self) -> f64 {
        self.class_confidence.values().copied().fold(self.confidence, f64::min)
    }
}

impl Settings {
    /// The confidence for one class, or the general one.
    pub fn confidence_of(&self, class: Option<ClassIndex>) -> f64 {
        class.map_or(self.confidence, |class| self.of(class))
    }

    /// Sets the confidence for one class, or for those without their own.
    pub fn set_confidence(&mut self, class: Option<ClassIndex>, confidence: f64) {
        match class {
            Some(class) => *self.class_confidence.entry(class).or_default() = confidence,
            None => self.confidence = confidence,
        }
    }

    /// What to print beside a count: "confidence 0.25".
    pub fn describe_confidence(&self) -> String {
        let own = if self.class_confidence.is_empty() { "" } else { " or the class's own" };
        format!("confidence {}{own}", self.confidence)
    }

    /// Each class's own NMS threshold, and each one's own confidence.
    pub fn class_thresholds(&mut self) -> [&mut BTreeMap<ClassIndex, f64>; 2] {
        [&mut self.nms.class_iou, &mut self.class_confidence]
    }

    /// Those for a second source, given the usual NMS and limit of the first and of it. Class thresholds were chosen
    /// for the first alone.
    pub(crate) fn for_second(&self, [first, second]: [Method; 2], limits: [usize; 2]) -> Self {
        let mut settings = self.clone();
        for thresholds in settings.class_thresholds() {
            thresholds.clear();
        }
        if first != second {
            settings.nms.method = second;
        }
        if settings.nms.max_detections == limits[0] {
            settings.nms.max_detections = limits[1];
        }
        settings
    }

    /// The candidates that NMS keeps, best first: their positions, and themselves in the joint classes.
    pub fn survivors(&self, candidates: &[Detection], pairing: &Pairing) -> (Vec<usize>, Vec<Detection>) {
        let most = candidates.len().min(self.nms.max_detections);
        let mut kept = (Vec::with_capacity(most), Vec::with_capacity(most));
        kept.extend(nms::survivors_as(candidates, |class| pairing.joint_class(class), &self.nms));
        kept
    }

    /// Those of the survivors whose classes the dataset has.
    pub(crate) fn proposable(&self, candidates: &[Detection], pairing: &Pairing) -> Vec<Detection> {
        let (_, mut kept) = self.survivors(candidates, pairing);
        kept.retain(|detection| detection.class < pairing.dataset_classes());
        kept
    }

    /// Suppresses and matches a case whose detections are a model's candidates, in its own classes.
    /// Also gives the position of each scored detection among the candidates.
    pub fn score(&self, raw: Case, pairing: &Pairing) -> (Vec<usize>, ImageScore) {
        let (kept, detections) = self.survivors(raw.detections, pairing);
        (kept, ImageScore::new(Case { detections: &detections, ..raw }, &self.rules))
    }
}
