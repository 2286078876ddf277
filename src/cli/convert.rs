//! `lookonce convert`

use std::path::{Path, PathBuf};

use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::dataset_arguments::DatasetArguments;
use super::print_result;
use super::progress_bar::with_progress_bar;
use super::warnings::warn_of;
use crate::dataset::Dataset;
use crate::dataset::editing::classes;
use crate::dataset::query::{Filter, Status, subset};
use crate::formats::{ExportOptions, ExportPlan, Format, ShapeChoice};
use crate::support::wording::with_noun;
use crate::{Error, Result};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    dataset: DatasetArguments,
    /// The format of the copy
    #[arg(long, value_name = "FORMAT", value_parser = writable_format(), ignore_case = true)]
    to: Format,
    /// A new or empty folder
    #[arg(long, value_name = "DIR", required_unless_present = "dry_run")]
    out: Option<PathBuf>,
    /// What becomes of polygons, masks and oriented boxes
    #[arg(long, value_enum, value_name = "KIND", default_value_t, ignore_case = true)]
    shapes: ShapeChoice,
    /// Copy only this class; may be given several times. Images without it are copied as background
    #[arg(long, value_name = "NAME")]
    class: Vec<String>,
    /// Copy only the images that are marked as reviewed
    #[arg(long)]
    reviewed: bool,
    /// Copy only the images that have this text in their path
    #[arg(long, value_name = "TEXT")]
    name: Option<String>,
    /// Also copy unfinished images, which other tools will take as fully labelled
    #[arg(long)]
    with_unfinished: bool,
    /// Only say what the copy would lack
    #[arg(long)]
    dry_run: bool,
}

pub(super) fn writable_format() -> impl TypedValueParser<Value = Format> {
    PossibleValuesParser::new(Format::exportable().filter_map(|format| format.to_possible_value()))
        .try_map(|name| Format::from_str(&name, true))
}

impl Arguments {
    fn part_of(&self, dataset: &Dataset) -> Result<Dataset> {
        let (name, status) = (self.name.clone().unwrap_or_default(), self.reviewed.then_some(Status::Reviewed));
        let find = |name: &String| {
            classes::find(&dataset.classes, name)
                .ok_or_else(|| Error::invalid(format!("the dataset has no class named {name:?}")))
        };
        let classes: Vec<_> = self.class.iter().map(find).collect::<Result<_>>()?;
        let takes = |class| classes.is_empty() || classes.contains(&class);
        Ok(subset(dataset, 0..dataset.images.len(), &Filter { name, status, ..Filter::default() }, takes))
    }
}

pub fn run(arguments: Arguments) -> Result<()> {
    let (dataset, out) = (arguments.part_of(&arguments.dataset.open()?.dataset)?, arguments.out.as_deref());
    let options = ExportOptions { with_unfinished: arguments.with_unfinished, shapes: arguments.shapes };
    let plan = copy(&dataset, arguments.to, options, out, arguments.dry_run)?;
    if let Some(kind) = plan.kind_of_rows().filter(|_| options.shapes == ShapeChoice::Keep) {
        eprintln!("note: the rows are {kind}; --shapes boxes writes plain boxes");
    }
    Ok(())
}

/// Says what the copy lacks, and writes it.
pub(super) fn copy(
    dataset: &Dataset,
    to: Format,
    options: ExportOptions,
    out: Option<&Path>,
    dry_run: bool,
) -> Result<ExportPlan> {
    let plan = with_progress_bar(|progress| ExportPlan::with_options(dataset, to, options, progress))?;
    warn_of(plan.problems());
    for (what, count) in plan.losses() {
        eprintln!("warning: {what}: {count}");
    }
    if !options.with_unfinished && dataset.images.iter().any(|image| image.is_unfinished() && !image.objects.is_empty())
    {
        eprintln!("note: --with-unfinished copies the unfinished images that have objects too");
    }
    if let Some(out) = out {
        plan.check(out)?;
        if plan.is_in_source(out) {
            eprintln!("warning: {} is inside the dataset, which will list the copies as further images", out.display());
        }
        if !dry_run {
            with_progress_bar(|progress| plan.write(out, progress))?;
        }
    }
    let verb = if dry_run { "Would write" } else { "Wrote" };
    let place = out.map(|out| format!(" to {}", out.display())).unwrap_or_default();
    let (images, objects, title) = (plan.image_count(), plan.object_count(), to.title());
    let (images, objects) = (with_noun(images, "image"), with_noun(objects, "object"));
    print_result(format!("{verb} {images} with {objects}{place} as {title}"))?;
    Ok(plan)
}
