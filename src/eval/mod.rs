//! Scoring detections against labels.
//!
//! [`ImageScore`] matches one image. A [`Scoreboard`] holds those of a dataset and a [`Curve`] per class, and can be
//! updated an image at a time. [`coco`] gives COCO's summary, [`errors`] what each kind of mistake costs,
//! [`intervals`] how far an AP can be trusted, and [`operating`] the confidence for a wanted precision or recall.
//! Detections must already be suppressed, and in the labels' classes.
//!
//! ```
//! use lookonce::dataset::{Detection, Object};
//! use lookonce::eval::{Case, Rules, Scoreboard};
//! use lookonce::geometry::Rect;
//!
//! let (left, right) = (Rect::new(0.0, 0.0, 10.0, 10.0), Rect::new(20.0, 0.0, 30.0, 10.0));
//! let objects = [Object::boxed(0, left), Object::boxed(0, right)];
//! let detections = [Detection { score: 0.9, rect: left, ..Detection::default() }];
//! let scores = Scoreboard::of(&[Case { objects: &objects, detections: &detections }], 1, &Rules::default());
//! assert_eq!(scores.mean_average_precision(), Some(0.5));
//! ```

pub mod coco;
pub mod errors;
pub mod intervals;
pub mod operating;
pub mod suspects;

pub(crate) mod ranking;
pub(crate) mod rescored;
pub(crate) mod subsets;
pub(crate) mod targets;
pub(crate) mod weighing;

mod confusion;
mod counts;
mod curve;
mod matching;
mod overlap;
mod presence;
mod rematching;
mod rules;
mod scoreboard;
mod slice;

pub use confusion::{Confusion, ConfusionMatrix};
pub use counts::Counts;
pub use curve::{Curve, CurvePoint, Interpolation, Ranked};
pub use matching::{ImageScore, Outcomes, ScoredDetection, ScoredLabel, Verdict};
pub use presence::Presence;
pub(crate) use rematching::Overlaps;
pub use rules::{Protocol, Rules};
pub use scoreboard::Scoreboard;
pub use slice::{Aspect, Slice};

use crate::dataset::{ClassIndex, Dataset, Detection, ImageIndex, Object};

/// The default score from which a detection is drawn, written and counted in the confusion matrix. AP ignores it.
pub const DEFAULT_CONFIDENCE: f64 = 0.25;

/// The least score that is counted. A number is one for all classes.
pub trait Confidence: Copy {
    /// That of one class.
    fn of(self, class: ClassIndex) -> f64;

    /// The lowest of any class.
    fn least(self) -> f64;
}

impl Confidence for f64 {
    fn of(self, _: ClassIndex) -> f64 {
        self
    }

    fn least(self) -> f64 {
        self
    }
}

/// One image's labels and detections. Of equal scores, that in the earlier case ranks first.
#[derive(Clone, Copy, Debug, Default)]
pub struct Case<'a> {
    /// The labels.
    pub objects: &'a [Object],
    /// In any order.
    pub detections: &'a [Detection],
}

/// The dataset's images in the order that breaks ties in score: by id where they have ids, as pycocotools does.
pub fn tie_order(dataset: &Dataset) -> Vec<ImageIndex> {
    let mut order: Vec<_> = (0..dataset.images.len()).collect();
    order.sort_by_key(|image| dataset.images[*image].id);
    order
}

/// The mean of the values, if there are any.
pub(crate) fn mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.into_iter().fold((0.0, 0_u32), |(sum, count), value| (sum + value, count + 1));
    (count > 0).then(|| sum / f64::from(count))
}

/// The positions of the ones, from the lowest.
fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        lowest
    })
}
