//! What follows from putting NMS and scoring together: figures, explanations, sweeps, and pages made without a display.

pub mod diagnosis;
pub mod sweep;

mod evaluation;
mod page;
mod settings;
mod tables;

pub use evaluation::{ClassFigures, Detail, Evaluation, Figures};
pub(crate) use page::crop_frame;
pub use settings::Settings;

use std::path::{Path, PathBuf};

/// A path in the folder that nothing has yet: the name, numbered if need be, and the ending.
pub(crate) fn unused_path(folder: &Path, name: &str, ending: &str) -> PathBuf {
    let numbered = (2_u64..).map(|number| format!("{name}-{number}{ending}"));
    let mut paths = [format!("{name}{ending}")].into_iter().chain(numbered).map(|name| folder.join(name));
    paths.find(|path| !path.exists()).expect("there are more numbers than files")
}

/// A fraction to three places, or "n/a" if it is undefined.
pub(crate) fn fraction_text(value: Option<f64>) -> String {
    value.map_or_else(|| "n/a".to_owned(), |value| format!("{value:.3}"))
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
