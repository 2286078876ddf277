//! `lookonce outline`

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::convert::{copy, writable_format};
use super::dataset_arguments::DatasetArguments;
use super::progress_bar::with_progress_bar;
use super::warnings::warn_of_left_out;
use crate::dataset::editing::objects::ObjectAddress;
use crate::dataset::{Dataset, Geometry, ImageEntry, Object};
use crate::formats::{ExportOptions, ExportPlan, Format, ShapeChoice};
use crate::outline::{Form, Outliner};
use crate::pretrained::Source;
use crate::support::wording::with_noun;
use crate::{Error, Result};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    dataset: DatasetArguments,
    /// A new or empty folder
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The format of the copy
    #[arg(long, value_name = "FORMAT", default_value = "coco", value_parser = writable_format(), ignore_case = true)]
    to: Format,
    /// Give oriented boxes instead of polygons
    #[arg(long)]
    oriented: bool,
    /// Also outline the objects that already have a shape
    #[arg(long)]
    replace: bool,
    /// Also copy unfinished images, which other tools will take as fully labelled
    #[arg(long)]
    with_unfinished: bool,
}

pub fn run(arguments: Arguments) -> Result<()> {
    let (form, shapes) = if arguments.oriented {
        (Form::OrientedBox, ShapeChoice::Oriented)
    } else {
        (Form::Polygon, ShapeChoice::Keep)
    };
    let (to, options) = (arguments.to, ExportOptions { with_unfinished: arguments.with_unfinished, shapes });
    let mut dataset = arguments.dataset.open()?.dataset;
    // Outlining may take hours, so whatever can be refused is refused now.
    with_progress_bar(|progress| ExportPlan::with_options(&dataset, to, options, progress))?.check(&arguments.out)?;
    let objects = due(&dataset, &arguments);
    if objects.is_empty() {
        eprintln!("note: there is no box without a shape; --replace outlines the others anew");
    } else {
        outline(&mut dataset, &objects, form)?;
    }
    copy(&dataset, to, options, Some(&arguments.out), false)?;
    Ok(())
}

fn due(dataset: &Dataset, arguments: &Arguments) -> BTreeSet<ObjectAddress> {
    let is_due = |object: &Object| object.rect.is_some() && (arguments.replace || !has_outline(object));
    let mut objects = BTreeSet::new();
    let is_copied = |entry: &ImageEntry| entry.is_complete() || arguments.with_unfinished && entry.is_unfinished();
    for (image, entry) in dataset.labelled().filter(|(_, entry)| is_copied(entry)) {
        objects.extend((0..entry.objects.len()).filter(|&at| is_due(&entry.objects[at])).map(|at| (image, at)));
    }
    objects
}

fn has_outline(object: &Object) -> bool {
    object.geometry().is_some_and(|geometry| geometry.extent().is_some())
}

fn outline(dataset: &mut Dataset, objects: &BTreeSet<ObjectAddress>, form: Form) -> Result<()> {
    let source = Source::from_environment();
    if let megabytes @ 1.. = source.missing_sam_megabytes() {
        eprintln!("note: downloading SAM 2.1 from Hugging Face, once: {megabytes} MB");
    }
    let outliner = Outliner::new(&with_progress_bar(|progress| source.fetch_sam(progress))?)?;
    let mut outlined = with_progress_bar(|progress| outliner.outline_boxes(dataset, objects, form, progress));
    warn_of_left_out(&Vec::from_iter(&outlined.left_out));
    if outlined.boxes.is_empty() {
        return Err(Error::invalid("no image could be outlined"));
    }
    let (found, mut rectangles) = (outlined.counts().0, 0);
    // Trainers of masks refuse a dataset in which some boxes have none.
    for one in outlined.boxes.values_mut().flatten().filter(|one| one.geometry.is_none() && !has_outline(&one.object)) {
        one.geometry = one.object.rect.map(|rect| Geometry::of_polygons([rect.turned_corners(0.0).into()]));
        rectangles += 1;
    }
    eprintln!("note: outlined {found} of {}", with_noun(objects.len(), "box"));
    if rectangles > 0 {
        eprintln!("warning: crowds, and boxes that no outline fills, whose shape is the box itself: {rectangles}");
    }
    outlined.edit(dataset).apply(dataset);
    Ok(())
}
