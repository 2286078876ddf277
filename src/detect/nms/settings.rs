use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::gaussian::probiou;
use crate::dataset::{ClassIndex, Detection};
use crate::geometry::polygon;

/// Darknet's default for the power of the distance term in DIoU-NMS.
const DIOU_EXPONENT: f64 = 0.6;

/// How a kept box treats the lower-scored ones that overlap it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    /// Drop a box whose IoU with a kept one is over the threshold
    #[default]
    Greedy,
    /// Multiply its score by 1 − IoU instead of dropping it
    SoftLinear,
    /// Multiply its score by exp(−IoU² / sigma), whatever the IoU
    SoftGaussian,
    /// Like greedy, but boxes whose centres lie apart count as overlapping less
    Diou,
    /// As Ultralytics does for oriented boxes: compare them as Gaussians, and let dropped boxes drop others too
    Probiou,
    /// Keep every box, as for predictions that are already suppressed
    Off,
}

impl Method {
    /// In the order of a menu.
    pub const ALL: [Self; 6] =
        [Self::Greedy, Self::SoftLinear, Self::SoftGaussian, Self::Diou, Self::Probiou, Self::Off];

    /// A name for menus and reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Greedy => "Greedy",
            Self::SoftLinear => "Soft, linear",
            Self::SoftGaussian => "Soft, Gaussian",
            Self::Diou => "DIoU",
            Self::Probiou => "ProbIoU",
            Self::Off => "Off",
        }
    }

    /// What [`NmsSettings::tolerance`] is with this method.
    pub fn tolerance_name(self) -> &'static str {
        if self == Self::SoftGaussian { "NMS sigma" } else { "NMS IoU" }
    }

    /// Whether it lowers scores, and drops a box only once its score is next to nothing.
    pub fn is_soft(self) -> bool {
        matches!(self, Self::SoftLinear | Self::SoftGaussian)
    }

    /// The IoU of the boxes, turned if they are oriented. DIoU takes a term for their distance off it.
    #[inline]
    pub fn overlap(self, a: &Detection, b: &Detection) -> f64 {
        let corners = |of: &Detection| of.corners().copied().unwrap_or_else(|| of.rect.turned_corners(0.0));
        if self == Self::Probiou {
            return probiou(&corners(a), &corners(b));
        }
        let is_turned = a.corners().or(b.corners()).is_some();
        let iou = if is_turned { polygon::iou(&corners(a), &corners(b)) } else { a.rect.iou(&b.rect) };
        let (a, b) = (&a.rect, &b.rect);
        if self != Self::Diou || iou == 0.0 {
            return iou;
        }
        iou - (a.center().distance(b.center()) / a.hull(b).diagonal()).powf(2.0 * DIOU_EXPONENT)
    }
}

/// All that decides what NMS keeps. The default is greedy, per class, at an IoU of 0.45.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct NmsSettings {
    /// The kind of NMS.
    pub method: Method,
    /// A box is suppressed when its overlap with a kept one is strictly greater than this.
    pub iou: f64,
    /// Takes the place of `iou` for candidates of these classes.
    pub class_iou: BTreeMap<ClassIndex, f64>,
    /// The width of Gaussian Soft-NMS's decay.
    pub sigma: f64,
    /// Whether boxes of different classes suppress each other.
    pub agnostic: bool,
    /// Per image. Not applied when the method is [`Method::Off`].
    pub max_detections: usize,
}

impl Default for NmsSettings {
    fn default() -> Self {
        Self {
            method: Method::Greedy,
            iou: 0.45,
            class_iou: BTreeMap::new(),
            sigma: 0.5,
            agnostic: false,
            max_detections: 300,
        }
    }
}

impl NmsSettings {
    /// Soft-NMS drops a box once it has lowered its score to this.
    pub const SOFT_FLOOR: f64 = 0.001;

    /// The class's own threshold, or else the general one.
    pub fn threshold(&self, class: ClassIndex) -> f64 {
        self.class_iou.get(&class).copied().unwrap_or(self.iou)
    }

    /// The method's one number: sigma for Gaussian Soft-NMS, and otherwise the threshold. More keeps more boxes.
    pub fn tolerance(&self) -> f64 {
        if self.method == Method::SoftGaussian { self.sigma } else { self.iou }
    }

    /// The tolerance for one class, or the general one.
    pub fn tolerance_of(&self, class: Option<ClassIndex>) -> f64 {
        class.filter(|_| self.method != Method::SoftGaussian).map_or(self.tolerance(), |class| self.threshold(class))
    }

    /// Sets the tolerance for one class, or for those without their own. Sigma is for all. NMS is turned on if it was off.
    pub fn set_tolerance(&mut self, class: Option<ClassIndex>, tolerance: f64) {
        if self.method == Method::Off {
            self.method = Method::default();
        }
        match class.filter(|_| self.method != Method::SoftGaussian) {
            Some(class) => drop(self.class_iou.insert(class, tolerance)),
            None => *self = self.with_general_tolerance(tolerance),
        }
    }

    /// These settings with one [`tolerance`](Self::tolerance) for all classes.
    pub fn with_tolerance(&self, tolerance: f64) -> Self {
        let (iou, sigma) =
            if self.method == Method::SoftGaussian { (self.iou, tolerance) } else { (tolerance, self.sigma) };
        Self { iou, sigma, class_iou: BTreeMap::new(), ..*self }
    }

    /// These settings with another [`tolerance`](Self::tolerance) for the classes that have none of their own.
    pub fn with_general_tolerance(&self, tolerance: f64) -> Self {
        Self { class_iou: self.class_iou.clone(), ..self.with_tolerance(tolerance) }
    }

    /// What to print beside a figure: "Greedy, IoU 0.45, agnostic".
    pub fn describe(&self) -> String {
        let tolerance = match self.method {
            Method::Off => return self.method.name().to_owned(),
            Method::SoftGaussian => format!("sigma {:.2}", self.sigma),
            _ if self.class_iou.is_empty() => format!("IoU {:.2}", self.iou),
            _ => format!("IoU {:.2} or the class's own", self.iou),
        };
        format!("{}, {tolerance}{}", self.method.name(), if self.agnostic { ", agnostic" } else { "" })
    }

    /// Classes with the same number suppress each other.
    pub(super) fn chain(&self, class: ClassIndex) -> usize {
        if self.agnostic { 0 } else { class }
    }

    pub(crate) fn limit(&self) -> usize {
        if self.method == Method::Off { usize::MAX } else { self.max_detections }
    }

    /// What the score of a box is multiplied by when it overlaps a kept one this much.
    pub(super) fn decay(&self, overlap: f64, threshold: f64) -> f64 {
        match self.method {
            Method::Greedy | Method::Diou | Method::Probiou if overlap > threshold => 0.0,
            Method::SoftLinear if overlap > threshold => 1.0 - overlap,
            Method::SoftGaussian => (-overlap * overlap / self.sigma).exp(),
            _ => 1.0,
        }
    }
}
