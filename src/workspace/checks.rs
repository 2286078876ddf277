//! Keeps the list of the dataset's problems up to date: the same list as `lookonce check` prints.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use super::open_dataset::Tick;
use super::{Derived, Pool};
use crate::dataset::problems::{LookAlikes, Problem, file_problems, label_problems};
use crate::dataset::{Dataset, Effect, ImageIndex};

/// A revision of the dataset, and the keys of the look into the files and of the comparison.
pub type FindingsKey = (u64, Option<u64>, Option<(usize, usize)>);

/// The problems at one revision of the dataset.
#[derive(Default)]
pub struct Findings {
    /// Sorted by kind.
    pub problems: Vec<Problem>,
    pub images: BTreeSet<ImageIndex>,
}

#[derive(Default)]
pub struct Checks {
    found_on_reading: Option<Arc<[Problem]>>,
    /// Looking into every image file takes a while, so it waits until someone asks. It is repeated when images change
    /// splits, sizes or files, which is what the key counts.
    files: Derived<u64, Vec<Problem>>,
    wants_files: bool,
    file_changes: u64,
    /// Comparing the images takes longer still. The key is how many there are, and how many of `changed_photos`.
    look_alikes: Derived<(usize, usize), LookAlikes>,
    wants_look_alikes: bool,
    changed_photos: Vec<ImageIndex>,
    /// The label files without a photo that the user has set aside.
    pub(super) set_aside: BTreeSet<PathBuf>,
    findings: Derived<FindingsKey, Findings>,
}

impl Checks {
    pub(super) fn set_found_on_reading(&mut self, problems: Vec<Problem>) {
        self.found_on_reading = Some(problems.into());
    }

    pub(super) fn follow(&mut self, effect: &Effect, dataset: &Dataset) {
        if let Effect::Image(image, before) = effect {
            let now = &dataset.images[*image];
            let is_resized = before.size.zip(now.size).is_some_and(|(old, new)| old != new);
            if is_resized
                || (&before.split, before.excluded, before.is_removed()) != (&now.split, now.excluded, now.is_removed())
            {
                self.look_again();
            }
        }
    }

    pub(super) fn look_again(&mut self) {
        self.file_changes += 1;
    }

    /// To be told of photos that have changed on disk.
    pub(super) fn forget(&mut self, images: &[ImageIndex]) {
        self.changed_photos.extend(images);
        self.look_again();
    }

    /// Has the images compared with each other, from now on.
    pub(super) fn include_look_alikes(&mut self) {
        self.wants_look_alikes = true;
    }

    pub fn includes_look_alikes(&self) -> bool {
        self.wants_look_alikes
    }

    /// Which images look alike, unless they are still being compared.
    pub fn look_alikes(&self) -> Option<&Arc<LookAlikes>> {
        self.look_alikes.latest().filter(|_| self.look_alikes.making().is_none())
    }

    /// How far the comparison has come, while it is under way.
    pub fn comparing_progress(&self) -> Option<f64> {
        self.look_alikes.progress().map(|progress| progress.fraction().unwrap_or(0.0))
    }

    /// Has the image files looked into as well.
    pub(super) fn include_files(&mut self) {
        self.wants_files = true;
    }

    pub fn includes_files(&self) -> bool {
        self.wants_files
    }

    /// How far the look into the image files has come, while it is under way.
    pub fn file_progress(&self) -> Option<f64> {
        self.files.progress().map(|progress| progress.fraction().unwrap_or(0.0))
    }

    pub fn findings(&self) -> Option<&Arc<Findings>> {
        self.findings.latest()
    }

    /// Changes whenever the findings do.
    pub fn key(&self) -> Option<FindingsKey> {
        self.findings.key().copied()
    }

    pub fn count(&self) -> usize {
        self.findings().map_or(0, |findings| findings.problems.len())
    }

    pub(super) fn poll(&mut self, tick: &Tick) {
        let Some(found_on_reading) = &self.found_on_reading else { return };
        if self.wants_files {
            self.files.abandon_unless(&self.file_changes).follow(tick.jobs, Pool::Study, self.file_changes, || {
                let dataset = tick.dataset.clone();
                move |progress: &_| file_problems(&dataset, progress)
            });
        }
        if self.wants_look_alikes {
            self.look_alikes.collect();
            let (earlier, seen) = (self.look_alikes.latest().cloned(), self.look_alikes.key().map_or(0, |key| key.1));
            self.look_alikes.start(
                tick.jobs,
                Pool::Dataset,
                (tick.dataset.images.len(), self.changed_photos.len()),
                || {
                    let (dataset, changed) = (tick.dataset.clone(), self.changed_photos[seen..].to_vec());
                    move |progress: &_| earlier.unwrap_or_default().updated(&dataset, &changed, progress)
                },
            );
        }
        let key = (tick.revision, self.files.key().copied(), self.look_alikes.key().copied());
        self.findings.follow(tick.jobs, Pool::Interactive, key, || {
            let (look_alikes, set_aside) = (self.look_alikes.latest().cloned(), self.set_aside.clone());
            let (dataset, on_reading, in_files) =
                (tick.dataset.clone(), found_on_reading.clone(), self.files.latest().cloned());
            move |_: &_| {
                let mut problems = [&on_reading[..], in_files.as_deref().map_or(&[], Vec::as_slice)].concat();
                let is_removed = |image: ImageIndex| dataset.images[image].is_removed();
                problems.retain(|problem| !problem.image.is_some_and(is_removed) && !set_aside.contains(&problem.file));
                problems.extend(label_problems(&dataset));
                if let Some(look_alikes) = look_alikes {
                    look_alikes.report(&dataset, &mut problems);
                }
                problems.sort_by_key(|problem| problem.kind);
                Ok(Findings { images: problems.iter().filter_map(|problem| problem.image).collect(), problems })
            }
        });
    }
}
