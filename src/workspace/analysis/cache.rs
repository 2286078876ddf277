//! Candidates on disk, so that a model sees an image once, not once per launch.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;
use rayon::prelude::*;

use super::cache_format::{decode, encode};
use crate::dataset::Detection;
use crate::detect::model::Detector;
use crate::support::{DiskCache, Progress};
use crate::{Error, Result};

const DEFAULT_BOUND: u64 = 1 << 30;

/// A detector that looks in the cache first.
pub struct CachedDetector {
    detector: Arc<Detector>,
    disk: Option<DiskCache>,
    bound: u64,
    written: AtomicU64,
}

impl CachedDetector {
    /// Without a folder nothing is cached.
    pub fn new(detector: Arc<Detector>, cache_folder: Option<&Path>) -> Self {
        let disk = cache_folder.map(|folder| DiskCache { folder: folder.join("candidates") });
        Self { detector, disk, bound: DEFAULT_BOUND, written: AtomicU64::new(0) }
    }

    /// Sets how many bytes the cache may hold, for all models together.
    pub fn with_bound(self, bound: u64) -> Self {
        Self { bound, ..self }
    }

    pub fn detector(&self) -> &Arc<Detector> {
        &self.detector
    }

    pub fn detect_file(&self, image: &Path) -> Result<Vec<Detection>> {
        let result = Mutex::new(Err(Error::Cancelled));
        self.run(&[image.to_owned()], &Progress::default(), |_, candidates| *result.lock() = candidates)?;
        result.into_inner()
    }

    /// Calls `on_result`, from any thread, with the position of each path and its candidates.
    pub fn detect_files(
        &self,
        images: &[PathBuf],
        progress: &Progress,
        on_result: impl Fn(usize, Result<Vec<Detection>>) + Sync,
    ) -> Result<()> {
        let outcome = self.run(images, progress, on_result);
        if let Some(disk) = self.disk.as_ref().filter(|_| self.written.load(Relaxed) > 0) {
            disk.trim(self.bound);
        }
        outcome
    }

    fn run(
        &self,
        images: &[PathBuf],
        progress: &Progress,
        on_result: impl Fn(usize, Result<Vec<Detection>>) + Sync,
    ) -> Result<()> {
        progress.begin("Reading cached candidates", images.len() as u64);
        let look_up = |(position, image): (usize, &PathBuf)| {
            let entry = self.entry(image);
            let cached = entry.as_deref().and_then(|entry| self.read(entry));
            let missing = cached.is_none();
            if let Some(candidates) = cached {
                on_result(position, Ok(candidates));
            }
            progress.advance(1).map(|()| missing.then_some((position, entry))).transpose()
        };
        let missing: Vec<_> = images.par_iter().enumerate().filter_map(look_up).collect::<Result<_>>()?;
        let paths: Vec<_> = missing.iter().map(|(position, _)| images[*position].clone()).collect();
        progress.begin("Detecting", paths.len() as u64);
        self.detector.detect_files(&paths, progress, |index, found| {
            let ((position, entry), candidates) = (&missing[index], found.map(|(_, candidates)| candidates));
            if let Ok(candidates) = &candidates {
                self.write(entry.as_deref(), candidates);
            }
            on_result(*position, candidates);
        })
    }

    fn entry(&self, image: &Path) -> Option<PathBuf> {
        self.disk.as_ref()?.entry(&[env!("CARGO_PKG_VERSION"), self.detector.fingerprint()].concat(), image)
    }

    fn read(&self, entry: &Path) -> Option<Vec<Detection>> {
        let bytes = self.disk.as_ref()?.read(entry)?;
        let candidates = decode(&bytes)?;
        candidates.iter().all(|candidate| candidate.class < self.detector.info().classes.len()).then_some(candidates)
    }

    fn write(&self, entry: Option<&Path>, candidates: &[Detection]) {
        let Some((entry, disk)) = entry.zip(self.disk.as_ref()) else { return };
        let bytes = encode(candidates);
        // A dataset too large for the cache keeps its start there, which a second pass would otherwise push out.
        if self.written.fetch_add(bytes.len() as u64, Relaxed) + bytes.len() as u64 <= self.bound {
            disk.write(entry, &bytes);
        }
    }
}
