//! The report: one HTML page that needs no other file, with its figures beside it as CSV and JSON.

mod charts;
mod crops;

pub(crate) use crops::crop_frame;

use std::path::Path;

use rayon::prelude::*;

use super::sweep::BestF1;
use super::tables::{self, Table};
use super::{Evaluation, Figures, Settings, fraction_text};
use crate::Result;
use crate::detect::nms::Method;
use crate::support::text::escape;
use crate::support::{Progress, write_atomically};

const STYLE: &str = include_str!("style.css");
/// A larger confusion matrix is left to the CSV file.
const MOST_MATRIX_CLASSES: usize = 120;
/// With more classes than this, the sections that list them all start folded.
const MOST_UNFOLDED_CLASSES: usize = 20;

impl Evaluation<'_> {
    /// Writes `report.html`, `report.json`, `classes.csv` and `confusion.csv` into the folder.
    ///
    /// The figures must have been worked out with [`Detail::Errors`](super::Detail::Errors).
    pub fn write_report(&self, figures: &Figures, folder: &Path, progress: &Progress) -> Result<()> {
        let page = self.page(figures, progress)?;
        let exact = |value: Option<f64>| value.map(|value| value.to_string()).unwrap_or_default();
        write_atomically(&folder.join("report.html"), page.as_bytes())?;
        write_atomically(&folder.join("report.json"), format!("{:#}\n", self.to_json(figures)).as_bytes())?;
        write_atomically(&folder.join("classes.csv"), &self.class_table(figures, exact).to_csv())?;
        write_atomically(&folder.join("confusion.csv"), &self.matrix_table(figures).to_csv())
    }

    fn page(&self, figures: &Figures, progress: &Progress) -> Result<String> {
        let dataset_name = self.dataset.root.file_name().unwrap_or_default().to_string_lossy();
        let title = escape(format!("{} on {dataset_name}", self.source));
        let parts =
            [self.headline(figures), self.findings(figures), self.details(figures), self.galleries(figures, progress)?];
        Ok(format!(
            "<!doctype html>\n<html lang=en><meta charset=utf-8><meta name=viewport content=\"width=device-width\">\
             <title>{title}</title><style>{STYLE}</style><h1>{title}</h1>\n{}</html>\n",
            parts.concat()
        ))
    }

    fn headline(&self, figures: &Figures) -> String {
        let (nms, at_confidence) = (&self.settings.nms, format!("at confidence {}", self.settings.confidence));
        let (tolerance, method) = match nms.method {
            Method::Off => ("off".to_owned(), "boxes taken as final".to_owned()),
            _ => (format!("{:.2}", nms.tolerance()), nms.describe()),
        };
        let cards = [
            ("mAP", fraction_text(figures.mean_average_precision), figures.measure.clone()),
            ("Precision", fraction_text(figures.totals.precision()), at_confidence.clone()),
            ("Recall", fraction_text(figures.totals.recall()), at_confidence),
            ("NMS", tolerance, method),
            ("Images", self.images.len().to_string(), format!("with {} labels", figures.totals.labels())),
        ];
        let cards =
            cards.map(|(name, value, detail)| format!("<div>{name}<b>{value}</b><small>{detail}</small></div>"));
        let notes: String = figures.notes.iter().map(|note| format!("<li>{}", escape(note))).collect();
        let summary = tables::summary_table(figures).as_ref().map(table);
        let summary = section("Summary", &self.settings.rules.describe_summary(), summary);
        format!("<div class=cards>{}</div><ul class=caption>{notes}</ul>\n{summary}", cards.concat())
    }

    /// What holds for the classes together, two sections abreast.
    fn findings(&self, figures: &Figures) -> String {
        let Settings { rules, nms, confidence } = self.settings;
        let caption = format!("All classes together, at {} {:.2}.", rules.protocol.overlap_name(), rules.iou);
        let chart = charts::against_confidence(&figures.board, figures.classes.len());
        let mut sections = section("Against the confidence threshold", &caption, Some(chart));
        if let Some((sweep, best)) = figures.sweep.as_ref().and_then(|sweep| Some((sweep, sweep.best_ap(None)?))) {
            let (name, measure) = (nms.method.tolerance_name(), rules.describe());
            let mut caption = format!("{measure}. The best mAP is {:.3}, at {name} {:.2}.", best.ap, best.nms);
            if let Some(BestF1 { nms, confidence, f1 }) = sweep.best_f1(None) {
                caption += &format!(" The best F1 is {f1:.3}, at {nms:.2} and confidence {confidence:.2}.");
            }
            sections += &section("Against the NMS threshold", &caption, Some(charts::against_nms(sweep, name)));
        }
        let caption = format!("At confidence {confidence}. Of equal counts, the surest mistake comes first.");
        sections += &section("Most confused", &caption, self.confusion_table(figures).as_ref().map(table));
        let caption = format!(
            "TIDE's six kinds at IoU {:.2}, over each image's best 100 detections at any confidence.",
            rules.iou
        );
        sections += &section("Errors", &caption, tables::error_table(figures).as_ref().map(table));
        format!("<div class=abreast>{sections}</div>")
    }

    /// The sections with a row or a plot for each class.
    fn details(&self, figures: &Figures) -> String {
        let Settings { rules, confidence, .. } = self.settings;
        let (classes, measure) = (figures.matrix.classes_in_use().len(), rules.describe());
        let open = if classes <= MOST_UNFOLDED_CLASSES { " open" } else { "" };
        let mut sections = String::new();
        let mut add = |heading: &str, caption: String, content: String| {
            sections += &format!(
                "<details{open}><summary>{heading}</summary><p class=caption>{caption}</p>{content}</details>\n"
            );
        };
        let thresholds = format!("{:.2} and confidence {confidence}", rules.iou);
        let caption = format!("AP by {}. Counts at {} {thresholds}.", figures.measure, rules.protocol.overlap_name());
        add("Classes", caption, table(&self.class_table(figures, fraction_text)));
        let caption =
            format!("{measure}. The shaded area is AP, the thin line the raw curve, the dot confidence {confidence}.");
        add("Precision and recall of each class", caption, self.curves(figures));
        if classes <= MOST_MATRIX_CLASSES {
            let caption = format!("Rows are labels and columns predictions, at IoU {thresholds}.");
            add("Confusion matrix", caption, matrix(&self.matrix_table(figures)));
        }
        if let Some(best) = self.sweep_table(figures) {
            add("Best thresholds of each class", format!("{measure}."), table(&best));
        }
        let caption = format!("Is the class anywhere in the image? Counts of images at confidence {confidence}.");
        add("By image", caption, table(&self.presence_table(figures)));
        sections
    }

    fn galleries(&self, figures: &Figures, progress: &Progress) -> Result<String> {
        let galleries = self.exhibits(figures);
        progress
            .begin("Cutting out the worst errors", galleries.iter().map(|gallery| gallery.tiles.len() as u64).sum());
        let shown = |gallery: &crops::Gallery| {
            let tiles = gallery.tiles.par_iter().map(|tile| progress.advance(1).map(|()| self.tile(tile)));
            let tiles = format!("<div class=tiles>{}</div>", tiles.collect::<Result<String>>()?);
            let caption = format!("{}. Labels are solid and detections dashed.", gallery.caption);
            Ok(section(&gallery.title, &caption, Some(tiles)))
        };
        galleries.iter().filter(|gallery| !gallery.tiles.is_empty()).map(shown).collect()
    }

    fn curves(&self, figures: &Figures) -> String {
        let with_labels =
            figures.board.curves().iter().zip(self.pairing.names()).filter(|(curve, _)| curve.labels() > 0);
        let charts = with_labels.map(|(curve, name)| {
            let (chart, ap) = (charts::precision_recall(curve, self.settings.confidence), curve.average_precision());
            format!("<figure><figcaption><b>{}</b> AP {}</figcaption>{chart}</figure>", escape(name), fraction_text(ap))
        });
        format!("<div class=tiles>{}</div>", charts.collect::<String>())
    }
}

/// Nothing, if there is no content. The heading and the caption must hold none of the user's text.
fn section(heading: &str, caption: &str, content: Option<String>) -> String {
    let section = |content| format!("<section><h2>{heading}</h2><p class=caption>{caption}</p>{content}</section>\n");
    content.map(section).unwrap_or_default()
}

fn table(table: &Table) -> String {
    let row = |(index, cells): (usize, &Vec<String>)| {
        let tag = if index == 0 { "<th>" } else { "<td>" };
        format!("<tr>{}", cells.iter().map(|cell| format!("{tag}{}", escape(cell))).collect::<String>())
    };
    format!("<table>{}</table>", table.0.iter().enumerate().map(row).collect::<String>())
}

/// A table of counts, each cell shaded by its share of the row.
fn matrix(table: &Table) -> String {
    let heading: String = table.0[0].iter().map(|name| format!("<th><span>{}</span>", escape(name))).collect();
    let row = |cells: &Vec<String>| {
        let counts = cells[1..].iter().map(|cell| cell.parse::<f64>().unwrap_or(0.0));
        let total: f64 = counts.clone().sum();
        let cell = |count: f64| match 0.1 + 0.6 * count / total {
            shade if count > 0.0 => format!("<td style=\"background:rgb(59 130 246/{shade:.2})\">{count}"),
            _ => "<td>".to_owned(),
        };
        format!("<tr><th>{}{}", escape(&cells[0]), counts.map(cell).collect::<String>())
    };
    let dense = if table.0.len() > MOST_UNFOLDED_CLASSES { " dense" } else { "" };
    format!("<table class=\"matrix{dense}\"><tr>{heading}{}</table>", table.0[1..].iter().map(row).collect::<String>())
}
