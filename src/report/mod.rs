//! What follows from putting NMS and scoring together: figures, explanations, sweeps, and pages made without a display.
//!
//! [`Evaluation`] gives what `lookonce eval` prints and writes. [`diagnosis`] tells why each label was found or
//! missed, and [`sweep`] finds the best thresholds:
//!
//! ```
//! use lookonce::dataset::{Class, Detection, Object};
//! use lookonce::detect::pairing::Pairing;
//! use lookonce::eval::Case;
//! use lookonce::geometry::Rect;
//! use lookonce::report::{Settings, diagnosis::Trace, sweep::Sweep};
//!
//! // Two cats, so close that their boxes have an IoU of 0.6.
//! let rects = [0.0, 25.0].map(|x| Rect::from_xywh(x, 0.0, 100.0, 100.0));
//! let objects = rects.map(|rect| Object::boxed(0, rect));
//! let candidates = rects.map(|rect| Detection { score: 0.9, rect, ..Detection::default() });
//! let (case, classes) = (Case { objects: &objects, detections: &candidates }, [Class::named("cat")]);
//! let (pairing, settings) = (Pairing::by_name(&classes, &classes), Settings::default());
//!
//! assert_eq!(Trace::new(case, &pairing, &settings).diagnoses[1].name(), "Suppressed");
//! let sweep = Sweep::of(&[case], &pairing, &settings, &Default::default())?;
//! assert_eq!(sweep.best_ap(None).map(|best| best.nms), Some(0.6));
//! # Ok::<(), lookonce::Error>(())
//! ```

pub mod advice;
pub mod comparison;
pub mod diagnosis;
pub mod misses;
pub mod nms_audit;
pub mod slices;
pub mod sweep;

mod evaluation;
mod extras;
mod gaps;
mod json;
mod page;
mod settings;
mod table;
mod tables;
mod wording;

pub use evaluation::{ClassFigures, Evaluation, Figures};
pub use extras::{Compared, Extras, NotWrong};
pub use gaps::LabelGaps;
pub(crate) use page::crop_frame;
pub use settings::Settings;
pub(crate) use wording::{apart_from, fraction_text, gain_text, interval_text, some_names};

use crate::eval::Counts;

/// Precision, recall and F1 as lines over so many even steps of the confidence, each where it is defined.
pub(crate) fn against_confidence(steps: u32, counts_at: impl Fn(f64) -> Counts) -> [Vec<[f64; 2]>; 3] {
    let confidences = (0..=steps).map(|step| f64::from(step) / f64::from(steps));
    let samples: Vec<_> = confidences.map(|at| (at, counts_at(at))).collect();
    [Counts::precision, Counts::recall, Counts::f1]
        .map(|measure| samples.iter().filter_map(|(at, counts)| Some([*at, measure(counts)?])).collect())
}
