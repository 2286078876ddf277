//! An evaluation's figures as tables, for the page, the CSV files and the terminal.

use std::cmp::Reverse;

use super::table::Table;
use super::{Compared, Evaluation, Figures, fraction_text, gain_text, interval_text};
use crate::dataset::ClassIndex;
use crate::detect::nms::Method;
use crate::eval::errors::ErrorKind;
use crate::eval::{Confusion, Counts, Presence};
use crate::support::wording::with_noun;

/// A confusion matrix of more classes than this is given by its cells that are not 0.
pub(super) const MOST_DENSE_CLASSES: usize = 500;

const BACKGROUND: &str = "background";
const CONFUSIONS_LISTED: usize = 8;

/// How a fraction is written: to three places, or in full.
type Fraction = fn(Option<f64>) -> String;

impl Evaluation<'_> {
    /// What `lookonce eval` prints.
    pub fn to_text(&self, figures: &Figures) -> String {
        let mut parts = vec![self.class_table(figures, fraction_text).to_text()];
        let rules = &self.settings.rules;
        let aim = figures.operating_points.as_ref().map(|points| points.aim).unwrap_or_default();
        let optional = [
            (rules.describe_summary(), summary_table(figures)),
            ("Most confused".to_owned(), self.confusion_table(figures).filter(|_| figures.errors.is_some())),
            (format!("Errors by TIDE, IoU {:.2}", rules.iou), error_table(figures)),
            ("Why objects are missed".to_owned(), miss_table(figures)),
            ("Slices, the weakest first".to_owned(), slice_table(figures)),
            ("By image, the most mistakes first".to_owned(), figures.lists_images.then(|| self.image_table(figures))),
            (format!("Confidence for a {} of {}", aim.name(), aim.value()), self.operating_table(figures)),
            (format!("Best thresholds on these images by {}", rules.describe()), self.sweep_table(figures)),
            ("Comparison".to_owned(), self.comparison_table(figures)),
        ];
        parts.extend(optional.into_iter().filter_map(|(title, table)| Some(format!("{title}\n{}", table?.to_text()))));
        parts.extend(figures.compared.as_ref().map(|other| other.comparison.describe(None, &other.source)));
        parts.extend(self.advice_text(figures));
        let assumed = match figures.gaps.assumed_empty {
            0 => String::new(),
            count => format!(" ({count} without a label file, as background)"),
        };
        let interval = figures.intervals.as_ref().map(|own| format!("; 95% interval {}", interval_text(own.mean)));
        parts.push(format!(
            "mAP {} ({}{}) on {}{assumed}; counts at {}; NMS: {}",
            fraction_text(figures.mean_average_precision),
            figures.measure,
            interval.unwrap_or_default(),
            with_noun(self.images.len(), "image"),
            self.settings.describe_confidence(),
            self.settings.nms.describe(),
        ));
        parts.join("\n\n")
    }

    pub(super) fn advice_text(&self, figures: &Figures) -> Option<String> {
        let measure = self.settings.rules.ap_name(true);
        Some(figures.sweep.as_ref()?.advice().describe(&self.settings.nms, self.pairing.names(), &measure))
    }

    pub(super) fn class_name(&self, class: Option<ClassIndex>) -> &str {
        class.map_or(BACKGROUND, |class| &self.pairing.names()[class])
    }

    fn row_name(&self, class: Option<ClassIndex>) -> String {
        class.map_or("all classes", |class| &self.pairing.names()[class]).to_owned()
    }

    /// The classes that were labelled or detected, and then `None` for all, each as a row of its name alone.
    fn class_rows(&self, figures: &Figures) -> (Vec<Option<ClassIndex>>, Table) {
        let in_use = (0..figures.classes.len()).filter(|class| figures.classes[*class].counts != Counts::default());
        let classes: Vec<_> = in_use.map(Some).chain([None]).collect();
        let table = Table::headed(&["class"], classes.iter().map(|class| vec![self.row_name(*class)]));
        (classes, table)
    }

    pub(super) fn class_table(&self, figures: &Figures, fraction: Fraction) -> Table {
        let ((classes, mut table), settings) = (self.class_rows(figures), self.settings);
        let counts = |class: Option<ClassIndex>| class.map_or(figures.totals, |class| figures.classes[class].counts);
        table.add("labels", &classes, |class| counts(class).labels().to_string());
        table.add("TP", &classes, |class| counts(class).true_positives.to_string());
        table.add("FP", &classes, |class| counts(class).false_positives.to_string());
        table.add("FN", &classes, |class| counts(class).false_negatives.to_string());
        table.add("precision", &classes, |class| fraction(counts(class).precision()));
        table.add("recall", &classes, |class| fraction(counts(class).recall()));
        table.add("F1", &classes, |class| fraction(counts(class).f1()));
        table.add("AP", &classes, |class| {
            fraction(class.map_or(figures.mean_average_precision, |class| figures.classes[class].average_precision))
        });
        if let Some(intervals) = &figures.intervals {
            for (end, name) in ["95% from", "to"].into_iter().enumerate() {
                table.add(name, &classes, |class| fraction(intervals.get(class).map(|ends| ends[end])));
            }
        }
        if let Some(Compared { comparison, .. }) = &figures.compared {
            table.add("compared AP", &classes, |class| fraction(comparison.boards[1].average_precision(class)));
            table.add("difference", &classes, |class| fraction(comparison.difference(class)));
            for (end, name) in ["95% from", "to"].into_iter().enumerate().filter(|_| comparison.intervals.is_some()) {
                let name = format!("diff. {name}");
                table.add(&name, &classes, |class| fraction(comparison.judge(class).map(|(ends, _)| ends[end])));
            }
        }
        if !settings.nms.class_iou.is_empty() && settings.nms.method != Method::Off {
            table.add(settings.nms.method.tolerance_name(), &classes, |c| settings.nms.tolerance_of(c).to_string());
        }
        if !settings.class_confidence.is_empty() {
            table.add("confidence", &classes, |class| settings.confidence_of(class).to_string());
        }
        table
    }

    /// The classes that have a threshold of their own, if any has.
    pub(super) fn threshold_table(&self) -> Option<Table> {
        let (settings, nms) = (self.settings, &self.settings.nms);
        let has_own =
            |class: &ClassIndex| nms.class_iou.contains_key(class) || settings.class_confidence.contains_key(class);
        let row = |class: ClassIndex| {
            let tolerance =
                if nms.method == Method::Off { "off".into() } else { nms.tolerance_of(Some(class)).to_string() };
            vec![self.class_name(Some(class)).to_owned(), tolerance, settings.confidence_of(Some(class)).to_string()]
        };
        let rows = (0..self.pairing.names().len()).filter(has_own).map(row);
        Some(Table::headed(&["class", nms.method.tolerance_name(), "confidence"], rows))
            .filter(|table| table.0.len() > 1)
    }

    pub(super) fn operating_table(&self, figures: &Figures) -> Option<Table> {
        let (points, (classes, mut table)) = (figures.operating_points.as_ref()?, self.class_rows(figures));
        let counts = |class| points.get(class).map(|point| point.counts).unwrap_or_default();
        table.add("confidence", &classes, |class| {
            points.get(class).map_or("none".into(), |at| at.confidence.to_string())
        });
        table.add("detections", &classes, |class| counts(class).detections().to_string());
        table.add("precision", &classes, |class| fraction_text(counts(class).precision()));
        table.add("recall", &classes, |class| fraction_text(counts(class).recall()));
        let held_out = format!("held-out {}", points.aim.name());
        table.add(&held_out, &classes, |class| fraction_text(points.get(class).and_then(|point| point.held_out)));
        Some(table)
    }

    pub(super) fn comparison_table(&self, figures: &Figures) -> Option<Table> {
        let Compared { source, settings, comparison, .. } = figures.compared.as_ref()?;
        let row = |name: &str, cell: &dyn Fn(usize) -> String| vec![name.to_owned(), cell(0), cell(1)];
        let (settings, totals) = ([self.settings, settings], comparison.totals);
        let rows = [
            row(&self.settings.rules.ap_name(true), &|side| {
                fraction_text(comparison.boards[side].mean_average_precision())
            }),
            row("precision", &|side| fraction_text(totals[side].precision())),
            row("recall", &|side| fraction_text(totals[side].recall())),
            row("images with fewer mistakes", &|side| comparison.wins[side].len().to_string()),
            row("objects that only it finds", &|side| comparison.only_found[side].len().to_string()),
            row("NMS", &|side| settings[side].nms.describe()),
            row("counts at", &|side| settings[side].describe_confidence()),
        ];
        Some(Table::headed(&["", self.source, source], rows))
    }

    /// Each scored image's path, its counts and those of the compared model, the most mistakes first.
    pub(super) fn by_image(&self, figures: &Figures) -> Vec<(String, Counts, Option<Counts>)> {
        let classes = figures.classes.len();
        let row = |&image: &usize| {
            let other =
                |other: &Compared| Some(other.comparison.boards[1].image(image)?.counts(&other.settings, classes));
            let counts = figures.board.image(image)?.counts(self.settings, classes);
            let file = crate::formats::with_slashes(&self.dataset.images[image].path);
            Some((file, counts, figures.compared.as_ref().and_then(other)))
        };
        let mut rows: Vec<_> = self.images.iter().filter_map(row).collect();
        rows.sort_by_key(|(_, counts, _)| Reverse(counts.mistakes()));
        rows
    }

    pub(super) fn image_table(&self, figures: &Figures) -> Table {
        let heading = ["image", "TP", "FP", "FN", "compared TP", "compared FP", "compared FN"];
        let heading = &heading[..if figures.compared.is_some() { 7 } else { 4 }];
        let cells = |counts: Counts| {
            [counts.true_positives, counts.false_positives, counts.false_negatives].map(|n| n.to_string())
        };
        let rows = self.by_image(figures).into_iter().map(|(file, counts, other)| {
            [file]
                .into_iter()
                .chain(cells(counts))
                .chain(other.map(cells).unwrap_or_default())
                .take(heading.len())
                .collect()
        });
        Table::headed(heading, rows)
    }

    pub(super) fn matrix_axis(&self, figures: &Figures) -> Vec<Option<ClassIndex>> {
        figures.matrix.classes_in_use().into_iter().map(Some).chain([None]).collect()
    }

    pub(super) fn presence_table(&self, figures: &Figures) -> Table {
        let in_use =
            self.pairing.names().iter().zip(&figures.classes).filter(|(_, class)| class.counts != Counts::default());
        let rows = in_use.map(|(name, class)| {
            let Presence { counts, true_negatives } = class.presence;
            let counts = [counts.true_positives, counts.false_positives, counts.false_negatives, true_negatives];
            [name.clone()].into_iter().chain(counts.map(|count| count.to_string())).collect()
        });
        Table::headed(&["class", "TP", "FP", "FN", "TN"], rows)
    }

    pub(super) fn matrix_table(&self, figures: &Figures) -> Table {
        let axis = self.matrix_axis(figures);
        if axis.len() > MOST_DENSE_CLASSES + 1 {
            let row = |(row, column, count): (_, _, u32)| {
                vec![self.class_name(row).to_owned(), self.class_name(column).to_owned(), count.to_string()]
            };
            return Table::headed(&["labelled", "predicted", "count"], figures.matrix.cells().map(row));
        }
        let heading: Vec<_> =
            ["labelled \\ predicted"].into_iter().chain(axis.iter().map(|c| self.class_name(*c))).collect();
        let row = |labelled: &Option<ClassIndex>| {
            let counts = axis.iter().map(|predicted| figures.matrix.count(*labelled, *predicted).to_string());
            [self.class_name(*labelled).to_owned()].into_iter().chain(counts).collect()
        };
        Table::headed(&heading, axis.iter().map(row))
    }

    /// The pairs of classes that are confused most, if any are.
    pub(super) fn confusion_table(&self, figures: &Figures) -> Option<Table> {
        let (names, pairs) = (self.pairing.names(), figures.matrix.confusions());
        let row = |pair: &Confusion| {
            let name = format!("{} → {}", names[pair.labelled], names[pair.predicted]);
            vec![name, pair.count.to_string(), format!("{:.2}", pair.top_score)]
        };
        let heading = ["labelled → predicted", "count", "top score"];
        (!pairs.is_empty()).then(|| Table::headed(&heading, pairs.iter().take(CONFUSIONS_LISTED).map(row)))
    }

    pub(super) fn sweep_table(&self, figures: &Figures) -> Option<Table> {
        let sweep = figures.sweep.as_ref()?;
        let row = |class: Option<ClassIndex>| {
            let (ap, f1) = (sweep.best_ap(class)?, sweep.best_f1(class)?);
            let name = self.row_name(class);
            let [ap_at, f1_at, confidence] = [ap.nms, f1.nms, f1.confidence].map(|threshold| format!("{threshold:.2}"));
            Some(vec![name, fraction_text(Some(ap.ap)), ap_at, fraction_text(Some(f1.f1)), f1_at, confidence])
        };
        let at = format!("at {}", self.settings.nms.method.tolerance_name());
        let rows = (0..figures.classes.len()).map(Some).chain([None]).filter_map(row);
        Some(Table::headed(&["class", "best AP", &at, "best F1", &at, "and confidence"], rows))
    }
}

pub(super) fn summary_table(figures: &Figures) -> Option<Table> {
    let summary = &figures.summary.as_ref()?.figures;
    let (names, values) = summary.iter().map(|(name, value)| (name.clone(), fraction_text(*value))).unzip();
    let interval = |name: &str| figures.summary_intervals.iter().find(|(own, _)| *own == name).map(|(_, ends)| *ends);
    let intervals = summary.iter().map(|(name, _)| interval_text(interval(name))).collect();
    Some(Table([names, values].into_iter().chain(figures.intervals.is_some().then_some(intervals)).collect()))
}

pub(super) fn miss_table(figures: &Figures) -> Option<Table> {
    let tally = figures.misses.as_ref()?.tally(None).into_iter().filter(|(_, count)| *count > 0);
    Some(Table::headed(
        &["reason", "objects"],
        tally.map(|(reason, count)| vec![reason.name().into(), count.to_string()]),
    ))
}

pub(super) fn slice_table(figures: &Figures) -> Option<Table> {
    let rows = figures.slices.as_ref()?.rows(0..figures.classes.len());
    let mut table =
        Table::headed(&["objects"], rows.iter().map(|row| vec![format!("{} ({})", row.slice, row.slice.range())]));
    table.add("labels", &rows, |row| row.counts.labels().to_string());
    table.add("mAP", &rows, |row| fraction_text(Some(row.average_precision)));
    if figures.intervals.is_some() {
        table.add("95% interval", &rows, |row| interval_text(row.interval));
    }
    table.add("lead", &rows, |row| gain_text(Some(row.lead)));
    table.add("precision", &rows, |row| fraction_text(row.counts.precision()));
    table.add("recall", &rows, |row| fraction_text(row.counts.recall()));
    Some(table)
}

pub(super) fn error_table(figures: &Figures) -> Option<Table> {
    let compared = figures.compared.as_ref().and_then(|compared| compared.errors.as_ref());
    let mut table =
        Table::headed(&["error"], ErrorKind::ALL.map(|kind| vec![format!("{} ({})", kind.name(), kind.code())]));
    let sides = [("", Some(figures.errors.as_ref()?)), ("compared ", compared)];
    for (side, errors) in sides {
        let Some(errors) = errors else { continue };
        table.add(&format!("{side}count"), &ErrorKind::ALL, |kind| errors.counts[kind as usize].to_string());
        table.add(&format!("{side}mAP lost"), &ErrorKind::ALL, |kind| fraction_text(Some(errors.costs[kind as usize])));
    }
    Some(table)
}
