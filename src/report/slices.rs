//! Where a model is weakest: its scores on each of the named slices.

use super::Settings;
use crate::Result;
use crate::dataset::ClassIndex;
use crate::eval::coco::Summary;
use crate::eval::intervals::{Interval, Intervals};
use crate::eval::{Aspect, Case, Counts, Rules, Scoreboard, Slice, mean};
use crate::support::Progress;

/// The scores on each of the [`Slice::PRESETS`].
#[derive(Clone, Debug, PartialEq)]
pub struct Slices(Vec<SliceScores>);

#[derive(Clone, Debug, PartialEq)]
struct SliceScores {
    slice: Slice,
    classes: Vec<(Option<f64>, Counts)>,
    intervals: Option<Intervals>,
}

/// One slice's figures, for one class or for all.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SliceRow {
    /// The objects that they are of.
    pub slice: Slice,
    /// The AP, or the mean over the classes that have labels in the slice.
    pub average_precision: f64,
    /// Its interval, if those were asked for.
    pub interval: Option<Interval>,
    /// That AP less what the same classes average over all three sizes, shapes or crowdings, weighted by their labels.
    /// A slice is thus no stronger for having easy classes, or for leaving out false positives as every slice does.
    pub lead: f64,
    /// At the confidence.
    pub counts: Counts,
}

impl Slices {
    /// The cases' detections are suppressed, and in `classes` classes. Any slice in the settings is set aside.
    pub fn of(
        cases: &[Case],
        classes: usize,
        settings: &Settings,
        intervals: bool,
        progress: &Progress,
    ) -> Result<Self> {
        let score = |(_, slice): (&str, Slice)| {
            progress.check()?;
            let board = Scoreboard::of(cases, classes, &Rules { slice: Some(slice), ..settings.rules.clone() });
            let of_class = |class| (board.average_precision(Some(class)), board.counts([class], settings));
            let intervals = intervals.then(|| Intervals::of(&board, progress)).transpose()?;
            Ok(SliceScores { slice, classes: (0..classes).map(of_class).collect(), intervals })
        };
        Slice::PRESETS.into_iter().map(score).collect::<Result<_>>().map(Self)
    }

    fn usual(&self, class: ClassIndex, aspect: Aspect) -> f64 {
        let own = self.0.iter().filter(|scores| scores.slice.aspect == aspect).map(|scores| scores.classes[class]);
        let sum: f64 = own.clone().map(|(ap, counts)| ap.unwrap_or(0.0) * counts.labels() as f64).sum();
        sum / own.map(|(_, counts)| counts.labels() as f64).sum::<f64>()
    }

    /// Those with labels of the classes, the weakest first.
    pub fn rows(&self, classes: std::ops::Range<ClassIndex>) -> Vec<SliceRow> {
        let row = |scores: &SliceScores| {
            let own = scores.classes.get(classes.clone())?.iter().zip(classes.clone());
            let only = (classes.len() == 1).then_some(classes.start);
            Some(SliceRow {
                slice: scores.slice,
                average_precision: mean(own.clone().filter_map(|((ap, _), _)| *ap))?,
                interval: scores.intervals.as_ref().and_then(|intervals| intervals.get(only)),
                lead: mean(
                    own.clone().filter_map(|((ap, _), class)| Some((*ap)? - self.usual(class, scores.slice.aspect))),
                )?,
                counts: own.map(|((_, counts), _)| *counts).sum(),
            })
        };
        let mut rows: Vec<_> = self.0.iter().filter_map(row).collect();
        rows.sort_by(|a, b| a.lead.total_cmp(&b.lead));
        rows
    }
}

/// The interval of each AP in COCO's [`Summary`], by its name there.
pub fn summary_intervals(
    cases: &[Case],
    classes: usize,
    rules: &Rules,
    progress: &Progress,
) -> Result<Vec<(&'static str, Interval)>> {
    let rules = rules.for_summary();
    let of = |slice| Intervals::of(&Scoreboard::of(cases, classes, &Rules { slice, ..rules.clone() }), progress);
    let Intervals { mean, thresholds, .. } = of(rules.slice)?;
    let mut all = vec![("AP", mean), ("AP50", thresholds[0]), ("AP75", thresholds[5])];
    // A size within another slice is no slice of its own.
    for name in ["AP_small", "AP_medium", "AP_large"].into_iter().filter(|_| rules.slice.is_none()) {
        all.push((name, of(Summary::slice_of(name))?.mean));
    }
    Ok(all.into_iter().filter_map(|(name, interval)| Some((name, interval?))).collect())
}
