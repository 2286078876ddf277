//! The report: one HTML page that needs no other file, with its figures beside it as CSV and JSON.

mod charts;
mod crops;
mod galleries;

pub(crate) use crops::crop_frame;

use std::path::Path;

use super::sweep::BestF1;
use super::table::Table;
use super::tables;
use super::{Evaluation, Figures, Settings, fraction_text, interval_text};
use crate::Result;
use crate::detect::nms::Method;
use crate::support::text::escape;
use crate::support::{Progress, write_atomically};

const STYLE: &str = include_str!("style.css");
/// A larger confusion matrix is left to the CSV file.
const MOST_MATRIX_CLASSES: usize = 120;
/// With more classes than this, the sections that list them all start folded.
const MOST_UNFOLDED_CLASSES: usize = 20;
/// The rest are left to the CSV files.
const MOST_CURVES: usize = 200;
const MOST_IMAGES: usize = 30;

impl Evaluation<'_> {
    /// Writes `report.html`, `report.json`, `classes.csv`, `images.csv` and `confusion.csv` into the folder.
    ///
    /// The figures must have been worked out with [`Extras::errors`](super::Extras::errors).
    pub fn write_report(&self, figures: &Figures, folder: &Path, progress: &Progress) -> Result<()> {
        let page = self.page(figures, progress)?;
        let exact = |value: Option<f64>| value.map(|value| value.to_string()).unwrap_or_default();
        write_atomically(&folder.join("report.html"), page.as_bytes())?;
        write_atomically(&folder.join("report.json"), format!("{:#}\n", self.to_json(figures)).as_bytes())?;
        write_atomically(&folder.join("classes.csv"), &self.class_table(figures, exact).to_csv())?;
        write_atomically(&folder.join("images.csv"), &self.image_table(figures).to_csv())?;
        write_atomically(&folder.join("confusion.csv"), &self.matrix_table(figures).to_csv())
    }

    fn page(&self, figures: &Figures, progress: &Progress) -> Result<String> {
        let dataset_name = self.dataset.root.file_name().unwrap_or_default().to_string_lossy();
        let title = escape(format!("{} on {dataset_name}", self.source));
        let parts = [
            self.headline(figures),
            self.findings(figures),
            self.details(figures),
            self.gallery_sections(figures, progress)?,
        ];
        Ok(format!(
            "<!doctype html>\n<html lang=en><meta charset=utf-8><meta name=viewport content=\"width=device-width\">\
             <title>{title}</title><style>{STYLE}</style><h1>{title}</h1>\n{}</html>\n",
            parts.concat()
        ))
    }

    fn headline(&self, figures: &Figures) -> String {
        let (nms, at_confidence) = (&self.settings.nms, format!("at {}", self.settings.describe_confidence()));
        let interval = figures.intervals.as_ref().map(|own| format!("<br>95% interval {}", interval_text(own.mean)));
        let name = self.settings.rules.ap_name(true);
        let (tolerance, method) = match nms.method {
            Method::Off => ("off".to_owned(), "boxes taken as final".to_owned()),
            _ => (format!("{:.2}", nms.tolerance()), nms.describe()),
        };
        let cards = [
            (
                name.as_str(),
                fraction_text(figures.mean_average_precision),
                figures.measure.clone() + &interval.unwrap_or_default(),
            ),
            ("Precision", fraction_text(figures.totals.precision()), at_confidence.clone()),
            ("Recall", fraction_text(figures.totals.recall()), at_confidence),
            ("NMS", tolerance, method),
            ("Images", self.images.len().to_string(), format!("with {} labels", figures.totals.labels())),
        ];
        let cards =
            cards.map(|(name, value, detail)| format!("<div>{name}<b>{value}</b><small>{detail}</small></div>"));
        let notes: String = figures.all_notes().iter().map(|note| format!("<li>{}", escape(note))).collect();
        let summary = tables::summary_table(figures).as_ref().map(table);
        let summary = section("Summary", &self.settings.rules.describe_summary(), summary);
        let verdict = figures.compared.as_ref().map(|other| escape(other.comparison.describe(None, &other.source)));
        let comparison = self.comparison_table(figures).as_ref().map(table);
        let comparison = section("Comparison", &verdict.unwrap_or_default(), comparison);
        format!("<div class=cards>{}</div><ul class=caption>{notes}</ul>\n{comparison}{summary}", cards.concat())
    }

    /// What holds for the classes together, two sections abreast.
    fn findings(&self, figures: &Figures) -> String {
        let (Settings { rules, nms, .. }, confidence) = (self.settings, self.settings.describe_confidence());
        let caption = format!("All classes together, at {} {:.2}.", rules.protocol.overlap_name(), rules.iou);
        let chart = charts::against_confidence(&figures.board, figures.classes.len());
        let mut sections = section("Against the confidence threshold", &caption, Some(chart));
        if let Some((sweep, best)) = figures.sweep.as_ref().and_then(|sweep| Some((sweep, sweep.best_ap(None)?))) {
            let (name, measure) = (nms.method.tolerance_name(), rules.describe());
            let advice = escape(self.advice_text(figures).unwrap_or_default());
            let mut caption = format!(
                "{advice} On these images the best mAP is {:.3} ({measure}), at {name} {:.2}.",
                best.ap, best.nms
            );
            if let Some(BestF1 { nms, confidence, f1 }) = sweep.best_f1(None) {
                caption += &format!(" The best F1 is {f1:.3}, at {nms:.2} and confidence {confidence:.2}.");
            }
            sections += &section("Against the NMS threshold", &caption, Some(charts::against_nms(sweep, name)));
        }
        let caption = format!("At {confidence}. Of equal counts, the surest mistake comes first.");
        sections += &section("Most confused", &caption, self.confusion_table(figures).as_ref().map(table));
        let caption = format!(
            "TIDE's six kinds at IoU {:.2}, over each image's best 100 detections at any confidence.",
            rules.iou
        );
        sections += &section("Errors", &caption, tables::error_table(figures).as_ref().map(table));
        sections += &section(
            "Why objects are missed",
            &format!("At {confidence}."),
            tables::miss_table(figures).as_ref().map(table),
        );
        let caption = "The other classes have the general ones.";
        sections += &section("Class thresholds", caption, self.threshold_table().as_ref().map(table));
        let caption = "The weakest first. The lead is how far its classes score over their average for all sizes, shapes or crowdings.";
        let slices = section("Slices", caption, tables::slice_table(figures).as_ref().map(table));
        format!("<div class=abreast>{sections}</div>{slices}")
    }

    /// The sections with a row or a plot for each class.
    fn details(&self, figures: &Figures) -> String {
        let (rules, confidence) = (&self.settings.rules, self.settings.describe_confidence());
        let (classes, measure) = (figures.matrix.classes_in_use().len(), rules.describe());
        let open = if classes <= MOST_UNFOLDED_CLASSES { " open" } else { "" };
        let mut sections = String::new();
        let mut add = |heading: &str, caption: String, content: String| {
            sections += &format!(
                "<details{open}><summary>{heading}</summary><p class=caption>{caption}</p>{content}</details>\n"
            );
        };
        let thresholds = format!("{:.2} and {confidence}", rules.iou);
        let caption = format!("AP by {}. Counts at {} {thresholds}.", figures.measure, rules.protocol.overlap_name());
        add("Classes", caption, table(&self.class_table(figures, fraction_text)));
        let caption = format!(
            "At {} {:.2}. The blue area is AP, the thin line the raw curve, and the dot {confidence}.",
            rules.protocol.overlap_name(),
            rules.iou
        );
        let caption = caption + if figures.bands.is_some() { " The grey band is the 95% interval." } else { "" };
        let caption = caption + if figures.compared.is_some() { " The dashed line is the compared model." } else { "" };
        add("Precision and recall of each class", caption, self.curves(figures));
        if classes <= MOST_MATRIX_CLASSES {
            let caption = format!("Rows are labels and columns predictions, at IoU {thresholds}.");
            add("Confusion matrix", caption, matrix(&self.matrix_table(figures)));
        }
        if let Some(best) = self.sweep_table(figures) {
            let caption = format!("{measure}. These fit these images, and with few labels will not hold on others.");
            add("Best thresholds of each class", caption, table(&best));
        }
        if let Some((points, rows)) = figures.operating_points.as_ref().zip(self.operating_table(figures)) {
            let caption = "The last column is what half of the images give at the confidence found on the other half.";
            add(
                &format!("Confidence for a {} of {}", points.aim.name(), points.aim.value()),
                caption.into(),
                table(&rows),
            );
        }
        let mut worst = self.image_table(figures);
        worst.0.truncate(MOST_IMAGES + 1);
        add("Images with the most mistakes", format!("At {confidence}. All are in images.csv."), table(&worst));
        let caption = format!("Is the class anywhere in the image? Counts of images at {confidence}.");
        add("By image", caption, table(&self.presence_table(figures)));
        sections
    }

    fn gallery_sections(&self, figures: &Figures, progress: &Progress) -> Result<String> {
        let galleries = self.galleries(figures);
        let tiles = Vec::from_iter(galleries.iter().flat_map(|gallery| &gallery.tiles));
        progress.begin("Cutting out the worst errors", tiles.len() as u64);
        let mut tiles = self.tiles(&tiles, progress)?.into_iter();
        let shown = |gallery: &galleries::Gallery| {
            let tiles =
                format!("<div class=tiles>{}</div>", String::from_iter(tiles.by_ref().take(gallery.tiles.len())));
            let caption = format!("{}. Labels are solid and detections dashed.", gallery.caption);
            section(&gallery.title, &caption, Some(tiles))
        };
        Ok(galleries.iter().filter(|gallery| !gallery.tiles.is_empty()).map(shown).collect())
    }

    fn curves(&self, figures: &Figures) -> String {
        let curves = figures.board.curves();
        let mut classes: Vec<_> = (0..curves.len()).filter(|class| curves[*class].labels() > 0).collect();
        classes.sort_by_key(|class| std::cmp::Reverse(curves[*class].labels()));
        let name = self.settings.rules.at_one_threshold();
        let charts = classes.into_iter().take(MOST_CURVES).map(|class| {
            let band = figures.bands.as_ref().map(|bands| bands.get(Some(class))).unwrap_or_default();
            let other = figures.compared.as_ref().map(|other| &*other.comparison.boards[1].curves()[class]);
            let chart =
                charts::precision_recall(&curves[class], &band, other, self.settings.confidence_of(Some(class)));
            let (class, ap) = (escape(self.class_name(Some(class))), fraction_text(curves[class].average_precision()));
            format!("<figure><figcaption><b>{class}</b> {name} {ap}</figcaption>{chart}</figure>")
        });
        format!("<div class=tiles>{}</div>", charts.collect::<String>())
    }
}

/// Nothing, if there is no content. The heading and the caption are HTML.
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
