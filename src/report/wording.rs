//! How figures and lists of names are written, in reports, the window and messages alike.

/// A fraction to three places, or "n/a" if it is undefined.
pub fn fraction_text(value: Option<f64>) -> String {
    value.map_or_else(|| "n/a".to_owned(), |value| format!("{value:.3}"))
}

/// A difference to three places, with its sign.
pub fn gain_text(value: Option<f64>) -> String {
    value.map_or_else(|| "n/a".to_owned(), |value| format!("{:+.3}", (value * 1000.0).round() / 1000.0 + 0.0))
}

/// "0.412–0.498", or nothing.
pub fn interval_text(interval: Option<[f64; 2]>) -> String {
    interval.map(|[low, high]| format!("{low:.3}–{high:.3}")).unwrap_or_default()
}

/// A value to two places, or to as many more as tell it from a threshold that it is compared with.
pub fn apart_from(value: f64, threshold: f64) -> String {
    let places = (2..=4).find(|&places| format!("{value:.places$}") != format!("{threshold:.places$}")).unwrap_or(2);
    format!("{value:.places$}")
}

/// The first few names and how many more there are: "cat, dog and 12 more".
pub fn some_names<'a>(names: impl ExactSizeIterator<Item = &'a str>) -> String {
    const SHOWN: usize = 8;
    let more = names.len().saturating_sub(SHOWN);
    let shown = names.take(SHOWN).collect::<Vec<_>>().join(", ");
    if more == 0 { shown } else { format!("{shown} and {more} more") }
}
