//! An evaluation's figures as JSON.

use rustc_hash::FxHashMap;
use serde_json::{Map, Value, json};

use super::comparison::Comparison;
use super::sweep::{self, STEPS, Sweep};
use super::tables::MOST_DENSE_CLASSES;
use super::{Compared, Evaluation, Figures, Settings};
use crate::dataset::ClassIndex;
use crate::detect::nms::NmsSettings;
use crate::eval::Counts;
use crate::eval::errors::{ErrorBreakdown, ErrorKind};
use crate::eval::operating::OperatingPoint;

impl Evaluation<'_> {
    /// What `lookonce eval --json` prints.
    pub fn to_json(&self, figures: &Figures) -> Value {
        let (rules, own) = (&self.settings.rules, figures.classes.len());
        let mut all = json!({ "map": figures.mean_average_precision });
        if let Some(intervals) = &figures.intervals {
            all["interval"] = json!(intervals.mean);
        }
        let slice = rules.slice.map(|slice| slice.to_string());
        extend(
            &mut all,
            json!({ "measure": figures.measure, "protocol": rules.protocol, "iou": rules.iou, "slice": slice }),
        );
        extend(&mut all, self.settings_json(self.settings));
        extend(&mut all, json!({ "images": self.images.len(), "label_gaps": figures.gaps }));
        all["totals"] = counts_json(figures.totals);
        all["classes"] = self.classes_json(figures);
        all["confusion"] = self.confusion_json(figures);
        all["notes"] = json!(figures.all_notes());
        if let Some(summary) = &figures.summary {
            all["summary"] =
                summary.figures.iter().map(|(name, value)| (name.as_str(), value.unwrap_or(-1.0))).collect();
        }
        if !figures.summary_intervals.is_empty() {
            all["summary_intervals"] =
                figures.summary_intervals.iter().map(|(name, ends)| (*name, json!(ends))).collect();
        }
        if let Some(Compared { source, settings, comparison, errors }) = &figures.compared {
            let Comparison { boards: [_, board], images, wins, only_found, totals, .. } = comparison;
            all["difference"] = difference_json(comparison, None);
            all["compared"] = json!({ "source": source, "map": board.mean_average_precision(), "images": images });
            extend(&mut all["compared"], self.settings_json(settings));
            all["compared"]["totals"] = counts_json(totals[1]);
            all["compared"]["wins"] = json!({ "first": wins[0].len(), "second": wins[1].len() });
            all["compared"]["only_found"] = json!({ "first": only_found[0].len(), "second": only_found[1].len() });
            if let Some(errors) = errors {
                all["compared"]["errors"] = errors_json(errors);
            }
        }
        if let Some(errors) = &figures.errors {
            all["errors"] = errors_json(errors);
        }
        if let Some(misses) = &figures.misses {
            let key = |name: &str| name.to_lowercase().replace(' ', "_");
            all["misses"] = misses.tally(None).into_iter().map(|(reason, count)| (key(reason.name()), count)).collect();
        }
        if let Some(slices) = &figures.slices {
            let rows = slices.rows(0..own).into_iter().map(|row| {
                let mut entry = json!({ "map": row.average_precision, "interval": row.interval, "lead": row.lead });
                extend(&mut entry, counts_json(row.counts));
                (row.slice.to_string(), entry)
            });
            all["slices"] = rows.collect();
        }
        if let Some(points) = &figures.operating_points {
            (all["target"], all["operating_point"]) = (json!(points.aim), point_json(points.all));
        }
        if let Some(sweep) = &figures.sweep {
            all["sweep"] = self.sweep_json(sweep);
        }
        if figures.lists_images {
            let entry = |(file, counts, other): (String, Counts, Option<Counts>)| {
                let mut entry = json!({ "file": file });
                extend(&mut entry, json!(counts));
                extend(&mut entry, other.map_or(Value::Null, |other| json!({ "compared": other })));
                entry
            };
            all["by_image"] = self.by_image(figures).into_iter().map(entry).collect();
        }
        all
    }

    fn settings_json(&self, Settings { nms, confidence, class_confidence, .. }: &Settings) -> Value {
        let mut all = json!({ "confidence": confidence, "class_confidence": self.by_name(class_confidence) });
        extend(&mut all, self.nms_json(nms));
        all
    }

    fn nms_json(&self, nms: &NmsSettings) -> Value {
        json!({
            "nms": nms.method,
            "nms_iou": nms.iou,
            "class_nms_iou": self.by_name(&nms.class_iou),
            "nms_sigma": nms.sigma,
            "agnostic": nms.agnostic,
            "max_detections": nms.max_detections,
        })
    }

    fn by_name(&self, thresholds: &std::collections::BTreeMap<ClassIndex, f64>) -> Value {
        let names = self.pairing.names();
        thresholds.iter().filter_map(|(class, threshold)| Some((names.get(*class)?.as_str(), *threshold))).collect()
    }

    fn classes_json(&self, figures: &Figures) -> Value {
        let mut classes = Map::new();
        for &class in self.pairing.live_classes() {
            let own = &figures.classes[class];
            let mut entry = json!({ "ap": own.average_precision });
            if let Some(intervals) = &figures.intervals {
                entry["interval"] = json!(intervals.classes[class]);
            }
            if let Some(coco) = own.coco {
                extend(&mut entry, json!({ "ap50": coco.ap50, "ap75": coco.ap75, "ar": coco.ar }));
            }
            extend(&mut entry, counts_json(own.counts));
            entry["images"] = json!(own.presence);
            if let Some(compared) = &figures.compared {
                entry["difference"] = difference_json(&compared.comparison, Some(class));
            }
            if let Some(points) = &figures.operating_points {
                entry["operating_point"] = point_json(points.classes[class]);
            }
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
        classes.into()
    }

    fn confusion_json(&self, figures: &Figures) -> Value {
        let (matrix, axis) = (&figures.matrix, self.matrix_axis(figures));
        let names: Vec<_> = axis.iter().map(|class| self.class_name(*class)).collect();
        let mut all = json!({ "rows": "labelled", "columns": "predicted", "classes": names });
        if axis.len() <= MOST_DENSE_CLASSES + 1 {
            let row = |labelled: &_| Value::from_iter(axis.iter().map(|predicted| matrix.count(*labelled, *predicted)));
            all["matrix"] = axis.iter().map(row).collect();
        } else {
            let places: FxHashMap<_, _> = axis.into_iter().zip(0..).collect();
            all["cells"] =
                matrix.cells().map(|(row, column, count)| json!([places[&row], places[&column], count])).collect();
        }
        all
    }

    fn sweep_json(&self, sweep: &Sweep) -> Value {
        let at = |step| json!({ "nms": sweep::threshold(step), "map": sweep.average_precision(None, step) });
        let (curve, advice) = (Value::from_iter((0..STEPS).map(at)), sweep.advice());
        json!({
            "recommended": advice.nms.map(|nms| self.nms_json(&nms)),
            "held_out_gain": advice.gain,
            "best_ap": sweep.best_ap(None),
            "best_f1": sweep.best_f1(None),
            "curve": curve,
        })
    }
}

fn difference_json(comparison: &Comparison, class: Option<ClassIndex>) -> Value {
    let mut entry = json!({ if class.is_some() { "ap" } else { "map" }: comparison.difference(class) });
    if comparison.intervals.is_some() {
        let (interval, verdict) = comparison.judge(class).unzip();
        extend(&mut entry, json!({ "interval": interval, "verdict": verdict }));
    }
    entry
}

fn point_json(point: Option<OperatingPoint>) -> Value {
    point.map_or(Value::Null, |OperatingPoint { confidence, counts, held_out }| {
        json!({ "confidence": confidence, "precision": counts.precision(), "recall": counts.recall(), "held_out": held_out })
    })
}

fn errors_json(errors: &ErrorBreakdown) -> Value {
    let entry = |kind: ErrorKind| json!({ "count": errors.counts[kind as usize], "cost": errors.costs[kind as usize] });
    ErrorKind::ALL.into_iter().map(|kind| (kind.code(), entry(kind))).collect()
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
