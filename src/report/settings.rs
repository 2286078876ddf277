use crate::dataset::Detection;
use crate::detect::nms::{self, NmsSettings};
use crate::detect::pairing::Pairing;
use crate::eval::{Case, DEFAULT_CONFIDENCE, ImageScore, Rules};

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
}

impl Default for Settings {
    fn default() -> Self {
        Self { nms: NmsSettings::default(), rules: Rules::default(), confidence: DEFAULT_CONFIDENCE }
    }
}

impl Settings {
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
