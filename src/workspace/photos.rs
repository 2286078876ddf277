//! Notices photos that change on disk while their dataset is open.

use std::collections::HashMap;
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use parking_lot::Mutex;

use super::{Job, Jobs};
use crate::dataset::{Dataset, ImageIndex};
use crate::geometry::PixelSize;
use crate::imaging;
use crate::platform::{Instant, files};

/// How often the photo on screen is looked at while the window is in use. An idle window looks at nothing.
const LOOK_INTERVAL: Duration = Duration::from_secs(1);

/// A photo's file as it was last seen. Whatever is made from its pixels is kept under this key.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Photo {
    pub path: PathBuf,
    version: (u64, u64),
}

/// Tells the current [`Photo`] for a path. Cloning is cheap.
#[derive(Clone, Default)]
pub struct PhotoVersions {
    opening: u64,
    changes: Arc<HashMap<PathBuf, u64>>,
}

impl PhotoVersions {
    pub fn at(&self, path: &Path) -> Photo {
        Photo { path: path.to_owned(), version: (self.opening, self.changes.get(path).copied().unwrap_or(0)) }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum FileState {
    NotSeen,
    Missing,
    Seen { length: u64, modified: SystemTime },
}

/// A photo that has changed, and its size now if it can be read.
type Changed = (ImageIndex, Option<PixelSize>);

#[derive(Default)]
pub struct Photos {
    pub versions: PhotoVersions,
    /// The sizes of photos that have changed, or that their labels were wrong about.
    pub(super) sizes: HashMap<ImageIndex, PixelSize>,
    states: Arc<Mutex<Vec<FileState>>>,
    opened_at: Option<SystemTime>,
    changed: Arc<Mutex<Vec<Changed>>>,
    is_sweep_due: bool,
    sweep: Option<Job<()>>,
    last_look: Option<(ImageIndex, Instant)>,
}

impl Photos {
    /// No two datasets may have the same `opening` number.
    pub(super) fn new(opening: u64) -> Self {
        let versions = PhotoVersions { opening, changes: Arc::default() };
        Self { versions, opened_at: Some(files::now()), is_sweep_due: true, ..Self::default() }
    }

    /// Has every photo looked at, the one on screen first.
    pub(super) fn look_at_all(&mut self) {
        (self.is_sweep_due, self.last_look) = (true, None);
    }

    /// Takes photos for changed that were not there a moment ago, when they may have been asked for.
    pub(super) fn note_returned(&mut self, images: impl Iterator<Item = ImageIndex>) {
        self.changed.lock().extend(images.map(|image| (image, None)));
    }

    /// Starts the looks that are due, and returns the photos that were found changed.
    pub(super) fn poll(&mut self, dataset: &Dataset, current: ImageIndex, jobs: &Jobs) -> Vec<ImageIndex> {
        self.states.lock().resize(dataset.images.len(), FileState::NotSeen);
        let is_recent = self.last_look.is_some_and(|(image, at)| image == current && at.elapsed() < LOOK_INTERVAL);
        if !is_recent {
            // Unclaimed, the job still looks at its one photo, and wakes the window only if that has changed.
            drop(self.start(dataset, current..current + 1, jobs));
            self.last_look = Some((current, Instant::now()));
        }
        if std::mem::take(&mut self.is_sweep_due) {
            self.sweep = Some(self.start(dataset, 0..dataset.images.len(), jobs));
        }
        let mut changed = Vec::new();
        for (image, size) in self.changed.lock().drain(..) {
            changed.push(image);
            if let Some(size) = size {
                self.sizes.insert(image, size);
            }
            *Arc::make_mut(&mut self.versions.changes).entry(dataset.image_path(image)).or_default() += 1;
        }
        changed
    }

    fn start(&self, dataset: &Dataset, images: Range<ImageIndex>, jobs: &Jobs) -> Job<()> {
        let (root, entries) = (dataset.root.clone(), dataset.images[images.clone()].to_vec());
        let (states, changed, waker) = (self.states.clone(), self.changed.clone(), jobs.clone());
        let opened_at = self.opened_at.unwrap_or(SystemTime::UNIX_EPOCH);
        jobs.spawn_unlisted("Looking for changed photos", move |progress| {
            for (image, entry) in images.zip(entries) {
                let path = root.join(&entry.path);
                let now = FileState::of(&path);
                if states.lock()[image].update(now, opened_at) {
                    let size = imaging::upright_size(&path).ok();
                    changed.lock().push((image, size));
                    waker.wake();
                }
                progress.check()?;
            }
            Ok(())
        })
    }
}

impl FileState {
    fn of(path: &Path) -> Self {
        let seen = |file: fs::Metadata| Ok(Self::Seen { length: file.len(), modified: file.modified()? });
        fs::metadata(path).and_then(seen).unwrap_or(Self::Missing)
    }

    /// Takes in a new look, and tells whether what was made from the file may be out of date.
    fn update(&mut self, now: Self, opened_at: SystemTime) -> bool {
        // A file that is out of reach may come back as it was.
        if now == Self::Missing && *self != Self::NotSeen {
            return false;
        }
        match (std::mem::replace(self, now), now) {
            (Self::NotSeen, Self::Seen { modified, .. }) => (opened_at..=files::now()).contains(&modified),
            (Self::NotSeen, _) => false,
            (before, _) => before != now,
        }
    }
}
