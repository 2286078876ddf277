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

pub use evaluation::{ClassFigures, Detail, Evaluation, Figures};
pub use extras::{Compared, Extras, NotWrong};
pub use gaps::LabelGaps;
pub(crate) use page::crop_frame;
pub use settings::Settings;

use std::path::{Path, PathBuf};

use crate::eval::Counts;

/// A path in the folder that nothing has yet: the name, numbered if need be, and the ending.
pub(crate) fn unused_path(folder: &Path, name: &str, ending: &str) -> PathBuf {
    let numbered = (2_u64..).map(|number| format!("{name}-{number}{ending}"));
    let mut paths = [format!("{name}{ending}")].into_iter().chain(numbered).map(|name| folder.join(name));
    paths.find(|path| !path.exists()).expect("there are more numbers than files")
}

/// Precision, recall and F1 as lines over so many even steps of the confidence, each where it is defined.
pub(crate) fn against_confidence(steps: u32, counts_at: impl Fn(f64) -> Counts) -> [Vec<[f64; 2]>; 3] {
    let confidences = (0..=steps).map(|step| f64::from(step) / f64::from(steps));
    let samples: Vec<_> = confidences.map(|at| (at, counts_at(at))).collect();
    [Counts::precision, Counts::recall, Counts::f1]
        .map(|measure| samples.iter().filter_map(|(at, counts)| Some([*at, measure(counts)?])).collect())
}

/// A fraction to three places, or "n/a" if it is undefined.
pub(crate) fn fraction_text(value: Option<f64>) -> String {
    value.map_or_else(|| "n/a".to_owned(), |value| format!("{value:.3}"))
}

/// A difference to three places, with its sign.
pub(crate) fn gain_text(value: Option<f64>) -> String {
    value.map_or_else(|| "n/a".to_owned(), |value| format!("{:+.3}", (value * 1000.0).round() / 1000.0 + 0.0))
}

/// "0.412–0.498", or nothing.
pub(crate) fn interval_text(interval: Option<[f64; 2]>) -> String {
    interval.map(|[low, high]| format!("{low:.3}–{high:.3}")).unwrap_or_default()
}

/// A value to two places, or to as many more as tell it from a threshold that it is compared with.
pub(crate) fn apart_from(value: f64, threshold: f64) -> String {
    let places = (2..=4).find(|&places| format!("{value:.places$}") != format!("{threshold:.places$}")).unwrap_or(2);
    format!("{value:.places$}")
}

/// The first few names and how many more there are: "cat, dog and 12 more".
pub(crate) fn some_names<'a>(names: impl ExactSizeIterator<Item = &'a str>) -> String {
    const SHOWN: usize = 8;
    let more = names.len().saturating_sub(SHOWN);
    let shown = names.take(SHOWN).collect::<Vec<_>>().join(", ");
    if more == 0 { shown } else { format!("{shown} and {more} more") }
}
