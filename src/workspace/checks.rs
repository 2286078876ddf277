//! Keeps the list of the dataset's problems up to date: the same list as `lookonce check` prints.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::open_dataset::Tick;
use super::{Derived, Pool};
use crate::dataset::problems::{Problem, file_problems, label_problems};
use crate::dataset::{Dataset, Effect, ImageIndex};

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
    /// For a revision of the dataset and a key of `files`.
    findings: Derived<(u64, Option<u64>), Findings>,
}

impl Checks {
    pub(super) fn set_found_on_reading(&mut self, problems: Vec<Problem>) {
        self.found_on_reading = Some(problems.into());
    }

    pub(super) fn follow(&mut self, effect: &Effect, dataset: &Dataset) {
        if let Effect::Image(image, before) = effect {
            let now = &dataset.images[*image];
            let is_resized = before.size.zip(now.size).is_some_and(|(old, new)| old != new);
            if is_resized || (&before.split, before.is_removed()) != (&now.split, now.is_removed()) {
                self.look_again();
            }
        }
    }

    pub(super) fn look_again(&mut self) {
        self.file_changes += 1;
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
    pub fn key(&self) -> Option<(u64, Option<u64>)> {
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
        self.findings.follow(tick.jobs, Pool::Interactive, (tick.revision, self.files.key().copied()), || {
            let (dataset, on_reading, in_files) =
                (tick.dataset.clone(), found_on_reading.clone(), self.files.latest().cloned());
            move |_: &_| {
                let mut problems = [&on_reading[..], in_files.as_deref().map_or(&[], Vec::as_slice)].concat();
                problems.extend(label_problems(&dataset));
                problems.sort_by_key(|problem| problem.kind);
                Ok(Findings { images: problems.iter().filter_map(|problem| problem.image).collect(), problems })
            }
        });
    }
}
