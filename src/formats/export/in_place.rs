//! Writing new label files among a dataset's own images, as when it goes on in another format.

use std::path::Path;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::plan::find_problems;
use super::{ExportPlan, ShapeChoice, notes_for};
use crate::dataset::Dataset;
use crate::formats::Format;
use crate::formats::catalog::Placement;
use crate::formats::notes::Notes;
use crate::formats::paths::is_embedded;
use crate::formats::saving::NewFile;
use crate::formats::storage::{folder, read_bytes};
use crate::support::Progress;
use crate::{Error, Result};

fn files_in_place(dataset: &Dataset, plan: &ExportPlan) -> Result<Vec<NewFile>> {
    let format = plan.format;
    let mut images = dataset.images.iter().filter(|image| !image.is_removed());
    let is_stray = |path: &Path| path.starts_with("..") || path.has_root() || !dataset.root.join(path).is_file();
    if format.capabilities().has_class_folders {
        let title = format.title();
        return Err(Error::invalid(format!("{title} needs its images in folders of its own; export a copy instead")));
    }
    if let Some(image) = images.clone().find(|image| format.capabilities().has_file_per_image && is_stray(&image.path))
    {
        return Err(Error::file(&image.path, format!("is not in the dataset's folder, as {} needs", format.title())));
    }
    if let Some(image) = images.find(|image| is_embedded(&image.path)) {
        return Err(Error::file(&image.path, "is only inside its label file; export a copy instead"));
    }
    let files = (format.definition().create)(&plan.dataset, Placement::InPlace)?;
    // Names that differ only in case are one file on Windows and macOS.
    let mut taken = FxHashSet::default();
    // What an interrupted attempt left is no obstacle.
    let is_free = |(file, text): &NewFile| {
        read_bytes(&dataset.root.join(file)).is_ok_and(|found| found.is_none_or(|found| found == text.as_bytes()))
    };
    match files.iter().find(|new| !taken.insert(new.0.as_os_str().to_ascii_lowercase()) || !is_free(new)) {
        Some((file, _)) => Err(Error::file(dataset.root.join(file), "is in the way, and is never overwritten")),
        None => Ok(files),
    }
}

/// Each format that a dataset could go on in, with what that would lose, or why it cannot.
pub fn formats_in_place(dataset: &Dataset) -> Vec<(Format, Result<ExportPlan>)> {
    let formats = Format::WRITABLE.into_iter().filter(|format| !format.capabilities().has_class_folders);
    let problems = find_problems(dataset, &Progress::default());
    let offer = |format| {
        let plan = ExportPlan::in_place(dataset, format, ShapeChoice::Keep, problems.clone()?)?;
        files_in_place(dataset, &plan).map(|_| plan)
    };
    formats.map(|format| (format, offer(format))).collect()
}

/// Writes label files for images that are already under the dataset's root. No label file is overwritten.
pub fn write_in_place(dataset: &Dataset, format: Format, progress: &Progress) -> Result<()> {
    write_new_labels(dataset, None, format, progress)
}

/// Makes an open dataset go on in another format. The old label files stay, but are no longer read.
pub fn switch_format(dataset: &Dataset, old: Format, new: Format, progress: &Progress) -> Result<()> {
    write_new_labels(dataset, Some(old), new, progress)
}

fn write_new_labels(dataset: &Dataset, old: Option<Format>, format: Format, progress: &Progress) -> Result<()> {
    let plan = ExportPlan::in_place(dataset, format, ShapeChoice::Keep, find_problems(dataset, progress)?)?;
    let files = files_in_place(dataset, &plan)?;
    let (mut notes, _) = Notes::load(&dataset.root)?;
    let write = |(file, text): &NewFile| folder::write_inside(&dataset.root, file, text.as_bytes());
    if old.is_some() {
        // Until the last new file is there, a crash must leave the old format in charge.
        notes.format = old;
        write(&(Notes::path(), notes.clone().into_text()))?;
    }
    (notes.format, notes.superseded) = (Some(format), old);
    progress.begin("Writing labels", files.len() as u64);
    let write_all = || {
        // The first file gives the others their meaning, so it is there before any of them.
        let (first, others) = files.split_at(files.len().min(1));
        for turn in [first, others] {
            turn.par_iter().try_for_each(|file| write(file).and_then(|()| progress.advance(1)))?;
        }
        write(&(Notes::path(), notes_for(dataset, notes).into_text()))
    };
    write_all().inspect_err(|_| {
        // The first file goes last, and only if the others could be removed.
        let _ = files.iter().rev().try_for_each(|(file, _)| folder::remove_inside(&dataset.root, file));
    })
}
