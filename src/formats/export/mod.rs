//! Writing a dataset in another format: as a complete copy, or in place among its images.

mod frames;
mod in_place;
mod losses;
mod naming;
mod plan;
mod shapes;

pub use in_place::{formats_in_place, switch_format, write_in_place};
#[cfg(feature = "gui")]
pub(crate) use naming::safe as safe_name;
pub use plan::{ExportOptions, ExportPlan};
pub use shapes::ShapeChoice;

use std::fs;
use std::path::Path;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::Format;
use super::catalog::Placement;
use super::notes::Notes;
use super::paths::{folder_of, split_of_folder};
use super::storage::folder;
use crate::dataset::{Dataset, ImageEntry};
use crate::support::{AtPath, Progress, entries_of};
use crate::{Error, Result};

/// Copies the finished images and their labels into `out`, which must be empty or not exist.
///
/// [`ExportPlan`] tells beforehand what the copy will lack.
pub fn export(dataset: &Dataset, format: Format, out: &Path, progress: &Progress) -> Result<()> {
    ExportPlan::with_options(dataset, format, ExportOptions::default(), progress)?.write(out, progress)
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
            if !existed {
                let _ = fs::remove_dir(out);
            }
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
