//! Non-maximum suppression, with a fate for every candidate.
//!
//! ```
//! use lookonce::dataset::Detection;
//! use lookonce::detect::nms::{self, NmsSettings, Status};
//! use lookonce::geometry::Rect;
//!
//! let candidate = |x, score| Detection { score, rect: Rect::from_xywh(x, 0.0, 10.0, 10.0), ..Detection::default() };
//! let outcome = nms::suppress(&[candidate(0.0, 0.6), candidate(1.0, 0.9)], &NmsSettings::default());
//! assert_eq!(outcome.kept, [1]);
//! assert_eq!(outcome.fates[0].status, Status::Suppressed);
//! assert_eq!(outcome.fates[0].rival.unwrap().candidate, 1);
//! ```

mod decisions;
mod gaussian;
mod kept;
mod line;
mod many;
mod settings;
mod soft;

pub(crate) use many::{SurvivorTable, survivors_at};
pub use settings::{Method, NmsSettings};
pub(crate) use soft::SoftTrials;

use crate::dataset::{ClassIndex, Detection};
use decisions::Decisions;

/// What became of one candidate.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Fate {
    /// Whether it was kept, and if not why.
    pub status: Status,
    /// The score afterwards. Only Soft-NMS changes it.
    pub score: f64,
    /// The box that suppressed this one or, in Soft-NMS, took most off its score.
    pub rival: Option<Rival>,
}

/// Whether a candidate became a detection.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Status {
    /// It is a detection.
    #[default]
    Kept,
    /// It lost to its [`Rival`].
    Suppressed,
    /// It would have been kept, but the image already had its most detections.
    OverLimit,
}

/// The box that a candidate lost to. Only under [`Method::Probiou`] may it have been suppressed itself.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rival {
    /// A position in the list of candidates.
    pub candidate: usize,
    /// What was compared with the threshold: see [`Method::overlap`].
    pub overlap: f64,
}

/// The whole result of NMS on one image.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outcome {
    /// One for each candidate, in the candidates' order.
    pub fates: Vec<Fate>,
    /// The positions of the kept candidates in the order they were chosen, which is by falling final score.
    pub kept: Vec<usize>,
}

/// Decides the fate of every candidate. Of two with equal scores, the earlier goes first.
pub fn suppress(candidates: &[Detection], settings: &NmsSettings) -> Outcome {
    let mut outcome = Outcome { fates: vec![Fate::default(); candidates.len()], kept: Vec::new() };
    for (candidate, fate) in Decisions::new(candidates, |class| class, settings) {
        outcome.fates[candidate] = fate;
        if fate.status == Status::Kept {
            outcome.kept.push(candidate);
        }
    }
    outcome
}

/// The detections that NMS keeps, by falling score. Quicker than [`suppress`], as it stops at the limit.
pub fn survivors(candidates: &[Detection], settings: &NmsSettings) -> Vec<Detection> {
    survivors_as(candidates, |class| class, settings).map(|(_, detection)| detection).collect()
}

/// Like [`survivors`], in the classes that `class_of` gives, and each with its position among the candidates.
pub(crate) fn survivors_as<'a>(
    candidates: &'a [Detection],
    class_of: impl Fn(ClassIndex) -> ClassIndex + Copy,
    settings: &'a NmsSettings,
) -> impl Iterator<Item = (usize, Detection)> {
    let kept = Decisions::new(candidates, class_of, settings).filter(|(_, fate)| fate.status == Status::Kept);
    kept.take(settings.limit()).map(move |(position, fate)| {
        let candidate = &candidates[position];
        (position, Detection { class: class_of(candidate.class), score: fate.score, ..candidate.clone() })
    })
}

/// Each candidate's score and position, by falling score and the earlier first among equals.
fn best_first(candidates: &[Detection]) -> Vec<(f64, u32)> {
    let mut order: Vec<_> = candidates.iter().map(|candidate| candidate.score).zip(0..).collect();
    order.sort_by(|a, b| b.0.total_cmp(&a.0));
    order
}
