//! An evaluation's figures as JSON, CSV and plain text.

use serde_json::{Map, Value, json};

use super::sweep::{self, STEPS};
use super::{Evaluation, Figures, fraction_text};
use crate::dataset::ClassIndex;
use crate::eval::errors::ErrorKind;
use crate::eval::{Confusion, Counts, Presence};

const BACKGROUND: &str = "background";
const CONFUSIONS_LISTED: usize = 8;

/// Rows of cells. The first row is the heading, and the first column names each row.
pub(super) struct Table(pub Vec<Vec<String>>);

impl Table {
    fn headed(heading: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> Self {
        Self([heading.iter().map(|cell| (*cell).to_owned()).collect()].into_iter().chain(rows).collect())
    }

    pub fn to_csv(&self) -> Vec<u8> {
        let mut writer = csv::Writer::from_writer(Vec::new());
        for row in &self.0 {
            // A spreadsheet would run a name that starts like a formula. No figure here is negative.
            let inert = |cell: &String| {
                if cell.starts_with(['=', '+', '-', '@', '\t', '\r']) { format!("'{cell}") } else { cell.clone() }
            };
            writer.write_record(row.iter().map(inert)).expect("rows are equally long, and memory cannot fail");
        }
        writer.into_inner().expect("memory cannot fail")
    }

    fn to_text(&self) -> String {
        let width = |column: usize| self.0.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
        let widths: Vec<_> = (0..self.0[0].len()).map(width).collect();
        let line = |row: &Vec<String>| {
            let cells = row.iter().zip(&widths).enumerate().map(|(column, (cell, &width))| {
                if column == 0 { format!("{cell:<width$}") } else { format!("{cell:>width$}") }
            });
            cells.collect::<Vec<_>>().join("  ")
        };
        self.0.iter().map(line).collect::<Vec<_>>().join("\n")
    }
}

impl Evaluation<'_> {
    /// What `lookonce eval` prints.
    pub fn to_text(&self, figures: &Figures) -> String {
        let mut parts = vec![self.class_table(figures, fraction_text).to_text()];
        let rules = &self.settings.rules;
        let optional = [
            (rules.describe_summary(), summary_table(figures)),
            ("Most confused".to_owned(), self.confusion_table(figures).filter(|_| figures.errors.is_some())),
            (format!("Errors by TIDE, IoU {:.2}", rules.iou), error_table(figures)),
            (format!("Best thresholds by {}", rules.describe()), self.sweep_table(figures)),
        ];
        parts.extend(optional.into_iter().filter_map(|(title, table)| Some(format!("{title}\n{}", table?.to_text()))));
        let assumed = match self.gaps().assumed_empty {
            0 => String::new(),
            count => format!(" ({count} without a label file, as background)"),
        };
        parts.push(format!(
            "mAP {} ({}) on {} images{assumed}; counts at confidence {}; NMS: {}",
            fraction_text(figures.mean_average_precision),
            figures.measure,
            self.images.len(),
            self.settings.confidence,
            self.settings.nms.describe(),
        ));
        parts.join("\n\n")
    }

    /// What `lookonce eval --json` prints.
    pub fn to_json(&self, figures: &Figures) -> Value {
        let mut classes = Map::new();
        for &class in self.pairing.live_classes() {
            let own = &figures.classes[class];
            let mut entry = json!({ "ap": own.average_precision });
            if let Some(coco) = own.coco {
                extend(&mut entry, json!({ "ap50": coco.ap50, "ap75": coco.ap75, "ar": coco.ar }));
            }
            extend(&mut entry, counts_json(own.counts));
            entry["images"] = json!(own.presence);
            if let Some(sweep) = &figures.sweep {
                entry["best_ap"] = json!(sweep.best_ap(Some(class)));
                entry["best_f1"] = json!(sweep.best_f1(Some(class)));
            }
            let name = &self.pairing.names()[class];
            classes.insert(if classes.contains_key(name) { format!("{name} ({class})") } else { name.clone() }, entry);
        }
        for name in self.pairing.only_in_model() {
            classes.entry(name).or_insert_with(|| json!({ "ap": null, "labels": 0 }));
        }
        let in_use = figures.matrix.classes_in_use();
        let axis = || in_use.iter().copied().map(Some).chain([None]);
        let row = |labelled| axis().map(|predicted| figures.matrix.count(labelled, predicted)).collect::<Vec<_>>();
        let nms = &self.settings.nms;
        let mut all = json!({
            "map": figures.mean_average_precision,
            "measure": figures.measure,
            "protocol": self.settings.rules.protocol,
            "iou": self.settings.rules.iou,
            "confidence": self.settings.confidence,
            "nms": nms.method,
            "nms_iou": nms.iou,
            "class_nms_iou": Value::from_iter(nms.class_iou.iter().map(|(class, iou)| (self.class_name(Some(*class)), *iou))),
            "nms_sigma": nms.sigma,
            "agnostic": nms.agnostic,
            "max_detections": nms.max_detections,
            "images": self.images.len(),
            "label_gaps": self.gaps(),
            "totals": counts_json(figures.totals),
            "classes": classes,
            "confusion": {
                "rows": "labelled",
                "columns": "predicted",
                "classes": axis().map(|class| self.class_name(class)).collect::<Vec<_>>(),
                "matrix": axis().map(row).collect::<Vec<_>>(),
            },
            "notes": figures.notes,
        });
        if let Some(summary) = &figures.summary {
            all["summary"] =
                summary.figures.iter().map(|(name, value)| (name.as_str(), value.unwrap_or(-1.0))).collect();
        }
        if let Some(errors) = &figures.errors {
            let entry =
                |kind: ErrorKind| json!({ "count": errors.counts[kind as usize], "cost": errors.costs[kind as usize] });
            all["errors"] = ErrorKind::ALL.into_iter().map(|kind| (kind.code(), entry(kind))).collect();
        }
        if let Some(sweep) = &figures.sweep {
            let at = |step| json!({ "nms": sweep::threshold(step), "map": sweep.average_precision(None, step) });
            let curve: Vec<_> = (0..STEPS).map(at).collect();
            all["sweep"] = json!({ "best_ap": sweep.best_ap(None), "best_f1": sweep.best_f1(None), "curve": curve });
        }
        all
    }

    fn class_name(&self, class: Option<ClassIndex>) -> &str {
        class.map_or(BACKGROUND, |class| &self.pairing.names()[class])
    }

    /// The classes that were labelled or detected, and their totals.
    pub(super) fn class_table(&self, figures: &Figures, fraction: fn(Option<f64>) -> String) -> Table {
        let row = |name: &str, ap: Option<f64>, counts: Counts| {
            let whole = [counts.labels(), counts.true_positives, counts.false_positives, counts.false_negatives];
            let fractions = [counts.precision(), counts.recall(), counts.f1(), ap].map(fraction);
            [name.to_owned()].into_iter().chain(whole.map(|count| count.to_string())).chain(fractions).collect()
        };
        let in_use =
            self.pairing.names().iter().zip(&figures.classes).filter(|(_, class)| class.counts != Counts::default());
        let rows = in_use.map(|(name, class)| row(name, class.average_precision, class.counts));
        let all = row("all classes", figures.mean_average_precision, figures.totals);
        Table::headed(&["class", "labels", "TP", "FP", "FN", "precision", "recall", "F1", "AP"], rows.chain([all]))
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
        let axis: Vec<_> = figures.matrix.classes_in_use().into_iter().map(Some).chain([None]).collect();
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
            let name = class.map_or("all classes", |class| &self.pairing.names()[class]).to_owned();
            let [ap_at, f1_at, confidence] = [ap.nms, f1.nms, f1.confidence].map(|threshold| format!("{threshold:.2}"));
            Some(vec![name, fraction_text(Some(ap.ap)), ap_at, fraction_text(Some(f1.f1)), f1_at, confidence])
        };
        let at = format!("at {}", self.settings.nms.method.tolerance_name());
        let rows = (0..figures.classes.len()).map(Some).chain([None]).filter_map(row);
        Some(Table::headed(&["class", "best AP", &at, "best F1", &at, "and confidence"], rows))
    }
}

pub(super) fn summary_table(figures: &Figures) -> Option<Table> {
    let (names, values) =
        figures.summary.as_ref()?.figures.iter().map(|(name, value)| (name.clone(), fraction_text(*value))).unzip();
    Some(Table(vec![names, values]))
}

pub(super) fn error_table(figures: &Figures) -> Option<Table> {
    let errors = figures.errors.as_ref()?;
    let row = |kind: ErrorKind| {
        let name = format!("{} ({})", kind.name(), kind.code());
        vec![name, errors.counts[kind as usize].to_string(), fraction_text(Some(errors.costs[kind as usize]))]
    };
    Some(Table::headed(&["error", "count", "mAP lost"], ErrorKind::ALL.map(row)))
}

fn counts_json(counts: Counts) -> Value {
    let mut entry = json!({ "labels": counts.labels() });
    extend(&mut entry, json!(counts));
    extend(&mut entry, json!({ "precision": counts.precision(), "recall": counts.recall(), "f1": counts.f1() }));
    entry
}

fn extend(object: &mut Value, more: Value) {
    if let (Value::Object(object), Value::Object(more)) = (object, more) {
        object.extend(more);
    }
}
