//! The report: one HTML page that needs no other file, with its figures beside it as CSV and JSON.

mod charts;
mod crops;

pub use crops::crop_frame;

use std::path::Path;

use quick_xml::escape::escape;

use super::tables::{self, Table};
use super::{Evaluation, Figures, fraction_text};
use crate::Result;
use crate::eval::errors::ErrorKind;
use crate::support::{Progress, write_atomically};

const STYLE: &str = include_str!("style.css");
/// A larger confusion matrix is left to the CSV file.
const MOST_MATRIX_CLASSES: usize = 120;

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
        let (rules, confidence) = (&self.settings.rules, self.settings.confidence);
        let dataset_name = self.dataset.root.file_name().unwrap_or_default().to_string_lossy();
        let title = escape(format!("{} on {dataset_name}", self.source));
        let mut body = self.headline(figures);
        let mut section = |heading: &str, caption: &str, content: Option<String>| {
            if let Some(content) = content.filter(|content| !content.is_empty()) {
                body += &format!("<h2>{}</h2><p class=caption>{}</p>{content}\n", escape(heading), escape(caption));
            }
        };
        let counted = format!("{}; counts at confidence {confidence}.", rules.describe());
        section("Summary", &rules.describe_summary(), tables::summary_table(figures).as_ref().map(table));
        let classes = table(&self.class_table(figures, fraction_text));
        section("Classes", &format!("AP: {}. Counts: {counted}", figures.measure), Some(classes));
        let caption = format!(
            "{}. The shaded area is AP, the thin line the raw curve, the dot confidence {confidence}.",
            rules.describe()
        );
        section("Precision and recall", &caption, Some(self.curves(figures)));
        section(
            "Against confidence",
            &counted,
            Some(charts::against_confidence(&figures.board, figures.classes.len())),
        );
        let sweep =
            figures.sweep.as_ref().zip(self.sweep_table(figures)).map(|(sweep, best)| {
                charts::against_nms(sweep, self.settings.nms.method.tolerance_name()) + &table(&best)
            });
        section("Against the NMS threshold", &rules.describe(), sweep);
        let caption =
            format!("Rows are labels and columns predictions, at confidence {confidence} and IoU {}.", rules.iou);
        let fits = figures.matrix.classes_in_use().len() <= MOST_MATRIX_CLASSES;
        section("Confusion matrix", &caption, fits.then(|| matrix(&self.matrix_table(figures))));
        let caption = format!("Is the class anywhere in the image? Counts of images at confidence {confidence}.");
        section("By image", &caption, Some(table(&self.presence_table(figures))));
        let caption = format!("TIDE's six kinds at IoU {}, and the mAP that fixing each alone would gain.", rules.iou);
        section("Errors", &caption, tables::error_table(figures).as_ref().map(table));
        if let Some(errors) = &figures.errors {
            for (kind, gallery) in ErrorKind::ALL.into_iter().zip(self.worst_errors(errors, progress)?) {
                let caption = format!("{}. Labels are solid and detections dashed.", kind.explanation());
                section(&format!("Worst errors: {}", kind.name().to_lowercase()), &caption, Some(gallery));
            }
        }
        Ok(format!(
            "<!doctype html>\n<html lang=en><meta charset=utf-8><meta name=viewport content=\"width=device-width\">\
             <title>{title}</title><style>{STYLE}</style><h1>{title}</h1>\n{body}</html>\n"
        ))
    }

    fn headline(&self, figures: &Figures) -> String {
        let at_confidence = format!("at confidence {}", self.settings.confidence);
        let cards = [
            ("mAP", fraction_text(figures.mean_average_precision), figures.measure.clone()),
            ("Precision", fraction_text(figures.totals.precision()), at_confidence.clone()),
            ("Recall", fraction_text(figures.totals.recall()), at_confidence),
            ("Images", self.images.len().to_string(), format!("with {} labels", figures.totals.labels())),
        ];
        let cards =
            cards.map(|(name, value, detail)| format!("<div>{name}<b>{value}</b><small>{detail}</small></div>"));
        let notes: String = figures.notes.iter().map(|note| format!("<li>{}", escape(note))).collect();
        format!("<div class=cards>{}</div><ul class=caption>{notes}</ul>\n", cards.concat())
    }

    fn curves(&self, figures: &Figures) -> String {
        let with_labels =
            figures.board.curves().iter().zip(self.pairing.names()).filter(|(curve, _)| curve.labels() > 0);
        let charts = with_labels.map(|(curve, name)| {
            let (chart, ap) = (charts::precision_recall(curve, self.settings.confidence), curve.average_precision());
            format!("<figure>{chart}<figcaption><b>{}</b> AP {}</figcaption></figure>", escape(name), fraction_text(ap))
        });
        format!("<div class=tiles>{}</div>", charts.collect::<String>())
    }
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
    format!(
        "<div class=wide><table class=matrix><tr>{heading}{}</table></div>",
        table.0[1..].iter().map(row).collect::<String>()
    )
}
