//! Writing a dataset in another format: as a complete copy, or in place among its images.

mod frames;
mod losses;
mod naming;
mod plan;
mod shapes;

pub use plan::{ExportOptions, ExportPlan};
pub use shapes::ShapeChoice;

use std::fs;
use std::path::Path;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use plan::find_problems;

use super::Format;
use super::catalog::Placement;
use super::notes::Notes;
use super::paths::{folder_of, is_embedded, split_of_folder};
use super::saving::NewFile;
use super::storage::{folder, read_bytes};
use crate::dataset::{Dataset, ImageEntry};
use crate::support::{AtPath, Progress, entries_of};
use crate::{Error, Result};

/// Copies the finished images and their labels into `out`, which must be empty or not exist.
///
/// [`ExportPlan`] tells beforehand what the copy will lack.
pub fn export(dataset: &Dataset, format: Format, out: &Path, progress: &Progress) -> Result<()> {
    ExportPlan::of(dataset, format, false, progress)?.write(out, progress)
}

impl ExportPlan {
    /// Fails if [`write`](Self::write) would refuse to start.
    pub fn check(&self, out: &Path) -> Result<()> {
        if out.is_file() {
            return Err(Error::file(out, "is a file; choose a new folder"));
        }
        if out.exists() && fs::read_dir(out).at(out)?.next().is_some() {
            return Err(Error::file(out, "is not empty; choose a new folder"));
        }
        if self.dataset.images.is_empty() {
            return Err(Error::invalid("there are no labelled images left to export"));
        }
        Ok(())
    }

    /// Whether `out` is under the dataset's own folder, where the copies would join the dataset.
    pub(crate) fn is_in_source(&self, out: &Path) -> bool {
        folder::real_path(&std::path::absolute(out).unwrap_or_default()).starts_with(&self.dataset.root)
    }

    /// Makes the copy. After a failure, `out` is as it was.
    pub fn write(&self, out: &Path, progress: &Progress) -> Result<()> {
        self.check(out)?;
        let existed = out.exists();
        fs::create_dir_all(out).at(out)?;
        self.fill(out, progress).inspect_err(|_| {
            // The first failure is the one to report.
            for entry in entries_of(out) {
                let _ = fs::remove_dir_all(entry.path()).or_else(|_| fs::remove_file(entry.path()));
            }
            let _ = (!existed).then(|| fs::remove_dir(out));
        })
    }

    fn fill(&self, out: &Path, progress: &Progress) -> Result<()> {
        let copy = naming::placed(&self.dataset, self.format, out);
        let mut files = (self.format.definition().create)(&copy, Placement::Exported)?;
        files.push((Notes::path(), notes_for(&copy, Notes::default()).into_text()));
        let paths = copy.images.iter().map(|image| &image.path).chain(files.iter().map(|(file, _)| file));
        let folders: FxHashSet<_> = paths.map(|path| folder_of(path)).collect();
        for folder in folders {
            fs::create_dir_all(out.join(folder)).at(out.join(folder))?;
        }
        progress.begin("Exporting", (copy.images.len() + files.len()) as u64);
        (0..copy.images.len()).into_par_iter().try_for_each(|image| {
            let (from, to) = (self.dataset.image_path(image), copy.image_path(image));
            if from.is_file() {
                fs::copy(&from, &to)
                    .map_err(|error| Error::file(&to, format!("cannot be copied from {}: {error}", from.display())))?;
            }
            for (file, bytes) in (self.format.definition().pictures)(&copy, image) {
                fs::write(out.join(&file), bytes).at(out.join(file))?;
            }
            progress.advance(1)
        })?;
        files.par_iter().try_for_each(|(file, text)| {
            fs::write(out.join(file), text).at(out.join(file)).and_then(|()| progress.advance(1))
        })
    }
}

/// Notes for new label files. Any split that a file might give is overridden where the dataset differs.
fn notes_for(dataset: &Dataset, mut notes: Notes) -> Notes {
    let doubtful = |image: &std::sync::Arc<ImageEntry>| match (&image.split, split_of_folder(&image.path)) {
        (None, None) => None,
        _ => Some("?".into()),
    };
    notes.update(dataset, &[], &Vec::from_iter(dataset.images.iter().map(doubtful)));
    notes
}

fn files_in_place(dataset: &Dataset, plan: &ExportPlan) -> Result<Vec<NewFile>> {
    let format = plan.format;
    let mut images = dataset.images.iter().filter(|image| !image.is_removed());
    let is_stray = |path: &Path| path.starts_with("..") || path.is_absolute() || !dataset.root.join(path).is_file();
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
        for turn in <[_; 2]>::from(files.split_at(files.len().min(1))) {
            turn.par_iter().try_for_each(|file| write(file).and_then(|()| progress.advance(1)))?;
        }
        write(&(Notes::path(), notes_for(dataset, notes).into_text()))
    };
    write_all().inspect_err(|_| {
        // The first file goes last, and only if the others could be removed.
        let _ = files.iter().rev().try_for_each(|(file, _)| folder::remove_inside(&dataset.root, file));
    })
}
