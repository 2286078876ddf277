//! `lookonce check`

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

use super::dataset_arguments::DatasetArguments;
use super::print_result;
use super::progress_bar::with_progress_bar;
use crate::dataset::problems::{LookAlikes, Problem, ProblemKind, file_problems, label_problems};
use crate::dataset::{Dataset, LabelState};
use crate::formats::Format;
use crate::{Error, Result};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    dataset: DatasetArguments,
    /// Also look for copies of one picture, though resized, recompressed or brightened. This decodes every image
    #[arg(long)]
    near_duplicates: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: Arguments) -> Result<()> {
    let opened = arguments.dataset.open_without_warnings()?;
    let mut found = [opened.problems.clone(), label_problems(&opened.dataset)].concat();
    opened.store.place(&opened.dataset, &mut found);
    found.extend(with_progress_bar(|progress| file_problems(&opened.dataset, progress))?);
    if arguments.near_duplicates {
        with_progress_bar(|progress| LookAlikes::of(&opened.dataset, progress))?.report(&opened.dataset, &mut found);
    }
    let report = Report::new(opened.format, &opened.dataset, found.iter());
    let text = if arguments.json {
        serde_json::to_string_pretty(&report).map_err(Error::invalid)?
    } else {
        report.to_string()
    };
    // Freeing a million labels one by one takes as long as checking them did.
    std::mem::forget(opened);
    print_result(text.trim_end())
}

#[derive(Serialize)]
struct Report<'a> {
    format: Format,
    images: usize,
    unlabelled: usize,
    excluded: usize,
    boxes: usize,
    points: usize,
    /// Shapes that the format has in place of boxes.
    outlines: usize,
    /// Objects with polygons, a mask or an oriented box, whether they count as boxes or as outlines.
    shapes: usize,
    /// The boxes of each class that has any.
    classes: BTreeMap<&'a str, usize>,
    splits: BTreeMap<&'a str, usize>,
    problems: Vec<Row<'a>>,
}

#[derive(Serialize)]
struct Row<'a> {
    file: std::borrow::Cow<'a, str>,
    line: Option<usize>,
    message: &'a str,
    kind: ProblemKind,
    /// The other file of a leak or a near-duplicate.
    #[serde(skip_serializing_if = "Option::is_none")]
    twin: Option<std::borrow::Cow<'a, str>>,
    #[serde(skip)]
    problem: &'a Problem,
}

impl<'a> Report<'a> {
    fn new(format: Format, dataset: &'a Dataset, problems: impl Iterator<Item = &'a Problem>) -> Self {
        let (mut boxes, mut points, mut outlines, mut shapes) = (vec![0; dataset.classes.len()], 0, 0, 0);
        for object in dataset.images.iter().flat_map(|image| &image.objects) {
            let is_outline = !object.shape.is_box() && format.capabilities().has_shapes_for_boxes();
            boxes[object.class] += usize::from(object.rect.is_some() && !is_outline);
            points += object.landmarks.iter().filter(|landmark| landmark.is_placed()).count();
            outlines += usize::from(is_outline);
            shapes += usize::from(!object.shape.is_box());
        }
        let (mut classes, mut splits) = (BTreeMap::new(), BTreeMap::new());
        for (class, count) in dataset.classes.iter().zip(&boxes).filter(|(_, count)| **count > 0) {
            *classes.entry(&*class.name).or_default() += count;
        }
        for split in dataset.images.iter().filter_map(|image| image.split.as_deref()) {
            *splits.entry(split).or_default() += 1;
        }
        let row = |problem: &'a Problem| Row {
            file: problem.file.to_string_lossy(),
            line: problem.line,
            message: &problem.message,
            kind: problem.kind,
            twin: problem.twin.map(|twin| dataset.images[twin].path.to_string_lossy()),
            problem,
        };
        Self {
            format,
            images: dataset.images.len(),
            unlabelled: dataset.images.iter().filter(|image| image.state == LabelState::Unlabelled).count(),
            excluded: dataset.images.iter().filter(|image| image.excluded).count(),
            boxes: boxes.iter().sum(),
            points,
            outlines,
            shapes,
            classes,
            splits,
            problems: problems.map(row).collect(),
        }
    }
}

impl fmt::Display for Report<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "Format      {}", self.format.title())?;
        writeln!(out, "Images      {}", self.images)?;
        let counts = [
            ("Unlabelled", self.unlabelled),
            ("Excluded", self.excluded),
            ("Boxes", self.boxes),
            ("  outlined", self.shapes - self.outlines),
            ("Points", self.points),
            ("Outlines", self.outlines),
        ];
        for (name, count) in counts.into_iter().filter(|(name, count)| *count > 0 || *name == "Boxes") {
            writeln!(out, "{name:<12}{count}")?;
        }
        for (title, table) in [("Images by split", &self.splits), ("Boxes by class", &self.classes)] {
            let Some(width) = table.keys().map(|name| name.chars().count()).max() else { continue };
            writeln!(out, "\n{title}")?;
            for (name, count) in table {
                writeln!(out, "  {name:<0$} {count:>7}", width.min(60))?;
            }
        }
        if self.problems.is_empty() {
            return writeln!(out, "\nNo problems");
        }
        writeln!(out, "\nProblems ({})", self.problems.len())?;
        for row in &self.problems {
            writeln!(out, "  {}", row.problem)?;
        }
        Ok(())
    }
}
