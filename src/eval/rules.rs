use serde::{Deserialize, Serialize};

use super::coco::THRESHOLDS;
use super::{Interpolation, Slice};
use crate::dataset::Detection;

/// A published way of matching detections to labels and of measuring AP.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Protocol {
    /// Pascal VOC from 2010: the exact area under the precision envelope
    #[default]
    Voc,
    /// Pascal VOC 2007: the envelope at 11 recalls
    Voc07,
    /// COCO boxes: 101 recalls, averaged over IoU 0.50 to 0.95
    Coco,
    /// COCO landmarks: the same, with object keypoint similarity (OKS) for IoU
    CocoKeypoints,
    /// COCO masks: the same, with the IoU of the pixels that two shapes cover
    CocoMasks,
    /// Oriented boxes: the same, with the exact IoU of two turned boxes and no cap on detections
    Obb,
}

impl Protocol {
    /// In the order of a menu.
    pub const ALL: [Self; 6] = [Self::Voc, Self::Voc07, Self::Coco, Self::CocoKeypoints, Self::CocoMasks, Self::Obb];

    /// A name for menus and reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Voc => "VOC all-point",
            Self::Voc07 => "VOC 11-point",
            Self::Coco => "COCO",
            Self::CocoKeypoints => "COCO keypoints",
            Self::CocoMasks => "COCO masks",
            Self::Obb => "Oriented boxes",
        }
    }

    /// Whether a detection takes the closest label that is free, and AP is averaged over ten thresholds.
    pub fn is_coco(self) -> bool {
        !matches!(self, Self::Voc | Self::Voc07)
    }

    /// The one that scores the shapes of these detections, judging by the first that has one.
    pub fn for_shapes_of<'a>(detections: impl IntoIterator<Item = &'a Detection>) -> Option<Self> {
        const MOST_JUDGED: usize = 100;
        let has_shape = |detection: &&Detection| detection.geometry().is_some_and(|shape| shape.extent().is_some());
        let first = detections.into_iter().take(MOST_JUDGED).find(has_shape)?;
        Some(if first.corners().is_some() { Self::Obb } else { Self::CocoMasks })
    }

    /// Whether it compares masks or oriented boxes.
    pub fn scores_shapes(self) -> bool {
        matches!(self, Self::CocoMasks | Self::Obb)
    }

    /// What the protocol calls the likeness of a detection and a label.
    pub fn overlap_name(self) -> &'static str {
        if self == Self::CocoKeypoints { "OKS" } else { "IoU" }
    }

    /// How it measures the area under the curve.
    pub fn interpolation(self) -> Interpolation {
        match self {
            Self::Voc => Interpolation::AllPoints,
            Self::Voc07 => Interpolation::Sampled(11),
            Self::Coco | Self::CocoKeypoints | Self::CocoMasks | Self::Obb => Interpolation::Sampled(101),
        }
    }
}

/// Everything that decides whether a detection is right.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Rules {
    /// How overlap and AP are measured.
    pub protocol: Protocol,
    /// The least IoU, or OKS, of a match. At 0.5, a COCO protocol's AP is [averaged](Self::is_averaged).
    pub iou: f64,
    /// Replaces COCO's cap on detections per image and class: 100 for boxes and masks, 20 for landmarks.
    pub cap: Option<usize>,
    /// OKS's tolerance for each landmark. If it is empty, COCO's are used for 17 landmarks, and otherwise 1 / count.
    pub sigmas: Vec<f64>,
    /// The only objects that count, if not all do.
    pub slice: Option<Slice>,
}

impl Default for Rules {
    fn default() -> Self {
        Protocol::default().into()
    }
}

impl From<Protocol> for Rules {
    fn from(protocol: Protocol) -> Self {
        Self { protocol, iou: 0.5, cap: None, sigmas: Vec::new(), slice: None }
    }
}

impl Rules {
    /// How many detections of one class in one image are scored, if there is a limit.
    pub fn detections_per_class(&self) -> Option<usize> {
        match self.protocol {
            Protocol::Voc | Protocol::Voc07 => None,
            Protocol::Coco | Protocol::CocoMasks => self.cap.or(Some(100)),
            Protocol::Obb => self.cap,
            Protocol::CocoKeypoints => self.cap.or(Some(20)),
        }
    }

    /// Whether AP is the mean over COCO's ten thresholds. Counts and curves are always at the one.
    pub fn is_averaged(&self) -> bool {
        self.protocol.is_coco() && self.iou == 0.5
    }

    /// The thresholds that AP is the mean over. The first is [`iou`](Self::iou).
    pub fn thresholds(&self) -> &[f64] {
        if self.is_averaged() { &THRESHOLDS } else { std::slice::from_ref(&self.iou) }
    }

    /// What to print beside an AP: "VOC all-point, IoU 0.50", or "COCO, IoU 0.50–0.95, small objects".
    pub fn describe(&self) -> String {
        let range = if self.is_averaged() { "–0.95" } else { "" };
        let slice = self.slice.map(|slice| format!(", {}", slice.describe())).unwrap_or_default();
        format!("{}, {} {:.2}{range}{slice}", self.protocol.name(), self.protocol.overlap_name(), self.iou)
    }

    /// The short name of one class's AP or of their mean: "AP50", "mAP50–95".
    pub fn ap_name(&self, is_mean: bool) -> String {
        let (mean, range) = (if is_mean { "m" } else { "" }, if self.is_averaged() { "–95" } else { "" });
        format!("{mean}{}{range}", self.at_one_threshold())
    }

    /// The short name of the area under one curve: "AP50".
    pub fn at_one_threshold(&self) -> String {
        format!("AP{:.0}", self.iou * 100.0)
    }

    /// What to print beside COCO's summary.
    pub fn describe_summary(&self) -> String {
        self.for_summary().describe()
    }

    /// The rules of COCO's summary: these, or its own for boxes if these are VOC's.
    pub(crate) fn for_summary(&self) -> Self {
        let protocol = if self.protocol.is_coco() { self.protocol } else { Protocol::Coco };
        Self { protocol, iou: 0.5, ..self.clone() }
    }
}
