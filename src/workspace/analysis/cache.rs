//! Candidates on disk, so that a model sees an image once, not once per launch.
//!
//! A file is a run of `f64`s: the number of candidates, then for each its [`HEAD`], three for every landmark, and its shape.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;
use rayon::prelude::*;

use crate::dataset::{DetectedShape, Detection, Geometry, Landmark, Origin, Visibility};
use crate::detect::model::Detector;
use crate::geometry::{Mask, Point, Rect};
use crate::support::{DiskCache, Progress};
use crate::{Error, Result};

const DEFAULT_BOUND: u64 = 1 << 30;
/// Class, score, the four corners, grid (−1 if unknown), anchor, column, row, the number of landmarks, and how many numbers
/// the shape takes: none without one, and −1 if it is that of the candidate before.
const HEAD: usize = 12;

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
            let missing = cached.map(|candidates| on_result(position, Ok(candidates))).is_none();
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
        let numbers: Vec<_> = bytes.as_chunks().0.iter().map(|number| f64::from_le_bytes(*number)).collect();
        let candidates = decode(&numbers)?;
        candidates.iter().all(|candidate| candidate.class < self.detector.info().classes.len()).then_some(candidates)
    }

    fn write(&self, entry: Option<&Path>, candidates: &[Detection]) {
        let Some((entry, disk)) = entry.zip(self.disk.as_ref()) else { return };
        let bytes: Vec<u8> = encode(candidates).into_iter().flat_map(f64::to_le_bytes).collect();
        // A dataset too large for the cache keeps its start there, which a second pass would otherwise push out.
        if self.written.fetch_add(bytes.len() as u64, Relaxed) + bytes.len() as u64 <= self.bound {
            disk.write(entry, &bytes);
        }
    }
}

fn encode(candidates: &[Detection]) -> Vec<f64> {
    let mut numbers = vec![candidates.len() as f64];
    let mut last_shape = None;
    for Detection { class, score, rect, landmarks, origin, shape } in candidates {
        let is_repeat = shape.as_ref().zip(last_shape).is_some_and(|(shape, last)| Arc::ptr_eq(shape, last));
        last_shape = shape.as_ref();
        let shape = shape.as_deref().filter(|_| !is_repeat).map(encode_shape).unwrap_or_default();
        let landmarks = landmarks.as_deref().unwrap_or_default();
        numbers.extend([*class as f64, *score, rect.x1, rect.y1, rect.x2, rect.y2]);
        numbers.extend(origin.map_or([-1.0; 4], |o| [o.grid.into(), o.anchor.into(), o.column.into(), o.row.into()]));
        numbers.extend([landmarks.len() as f64, if is_repeat { -1.0 } else { shape.len() as f64 }]);
        numbers.extend(landmarks.iter().flat_map(|l| [l.position.x, l.position.y, f64::from(l.visibility as u8)]));
        numbers.extend(shape);
    }
    numbers
}

/// The image's size and whether it is a mask. Then an oriented box's corners, or a number for each stretch of the mask.
fn encode_shape(DetectedShape { geometry, image_size, .. }: &DetectedShape) -> Vec<f64> {
    let is_mask = matches!(geometry, Geometry::Mask(_));
    let mut numbers = vec![image_size.width.into(), image_size.height.into(), is_mask.into()];
    numbers.extend(geometry.polygons().concat().iter().flat_map(|corner| [corner.x, corner.y]));
    if let Geometry::Mask(mask) = geometry {
        numbers
            .extend(mask.spans().map(|(x, rows)| (u64::from(x) << 32 | u64::from(rows.start << 16 | rows.end)) as f64));
    }
    numbers
}

fn decode_shape(numbers: &[f64]) -> Option<Arc<DetectedShape>> {
    let (&[width, height, is_mask], rest) = numbers.split_first_chunk()?;
    let geometry = if is_mask > 0.0 {
        let span = |packed: u64| ((packed >> 32) as u32, u32::from((packed >> 16) as u16)..u32::from(packed as u16));
        Geometry::Mask(Mask::from_spans(rest.iter().map(|&number| span(number as u64))))
    } else {
        Geometry::OrientedBox(rest.as_chunks().0.first_chunk()?.map(|[x, y]| Point::new(x, y)))
    };
    Some(DetectedShape::new(geometry, (width as u32, height as u32).into(), is_mask > 0.0))
}

fn decode(numbers: &[f64]) -> Option<Vec<Detection>> {
    let (count, mut rest) = numbers.split_first()?;
    let mut candidates = Vec::<Detection>::with_capacity((*count as usize).min(rest.len() / HEAD));
    while let Some((head, tail)) = rest.split_first_chunk::<HEAD>() {
        let [class, score, x1, y1, x2, y2, grid, anchor, column, row, landmarks, shape_len] = *head;
        let (points, shape);
        (points, rest) = tail.split_at_checked((3.0 * landmarks) as usize)?;
        (shape, rest) = rest.split_at_checked(shape_len as usize)?;
        let landmark = |[x, y, visibility]: &[f64; 3]| Landmark {
            position: Point::new(*x, *y),
            visibility: [Visibility::Absent, Visibility::Hidden, Visibility::Visible][(*visibility as usize).min(2)],
        };
        let origin = Origin { grid: grid as u8, anchor: anchor as u8, column: column as u16, row: row as u16 };
        candidates.push(Detection {
            class: class as usize,
            score,
            rect: Rect { x1, y1, x2, y2 },
            landmarks: (!points.is_empty()).then(|| points.as_chunks().0.iter().map(landmark).collect()),
            shape: if shape_len < 0.0 { candidates.last()?.shape.clone() } else { decode_shape(shape) },
            origin: (grid >= 0.0).then_some(origin),
        });
    }
    (rest.is_empty() && candidates.len() as f64 == *count).then_some(candidates)
}
