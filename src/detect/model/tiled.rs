//! Running a detector on the tiles of an image.

use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use image::RgbImage;
use rayon::prelude::*;

use super::slot::best_of;
use super::{CANDIDATE_FLOOR, Detector, Slot};
use crate::dataset::Detection;
use crate::detect::tiling::{self, LEAST_PIECE_SHARE, Merged, Tile};
use crate::geometry::PixelSize;
use crate::support::{AtPath, Progress};
use crate::{Result, imaging};

/// For all tiles of one image together. Each may keep its share, and no fewer than [`FEWEST_TILE_CANDIDATES`].
const MOST_CANDIDATES: usize = 500_000;
const FEWEST_TILE_CANDIDATES: usize = 200;
/// One photo is decoded while the tiles of another keep the other cores busy. More would only take memory.
const PHOTOS_AT_ONCE: usize = 2;

impl Detector {
    /// The tiles that an image of this size is run in. Without a tiling, the whole image is the only one.
    pub fn tiles(&self, image: PixelSize) -> Result<Vec<Tile>> {
        Tile::all(self.info().tiling, image, self.info().input.size)
    }

    /// Like [`Self::inspect`], for one of the image's [tiles](Self::tiles).
    pub fn inspect_tile(&self, image: &RgbImage, tile: &Tile) -> Result<Vec<Slot>> {
        if tile.is_whole() || tile.image != image.dimensions().into() {
            return self.inspect(image);
        }
        let image_from_tile = tile.tile_from_image().inverse();
        Ok(self.inspect(&tile.pixels(image))?.into_iter().map(|slot| slot.transformed(&image_from_tile)).collect())
    }

    /// The candidates of the image's [tiles](Self::tiles), and how they were merged.
    pub fn merge_tiles(&self, image: &RgbImage, progress: &Progress) -> Result<Merged> {
        let tiles = self.tiles(image.dimensions().into())?;
        let allowance = (MOST_CANDIDATES / tiles.len()).max(FEWEST_TILE_CANDIDATES);
        // A piece under the floor may complete one that is over it.
        let floor = (self.floor * LEAST_PIECE_SHARE as f32).max(CANDIDATE_FLOOR);
        let run = |batch: &[Tile]| {
            progress.check()?;
            let input = |tile: &Tile| if tile.is_whole() { self.input(image) } else { self.input(&tile.pixels(image)) };
            let outputs = self.network().try_run_batch(batch.iter().map(input).collect::<Result<Vec<_>>>()?);
            let placed = |(tile, outputs): (&Tile, Result<_>)| {
                let mut candidates = best_of(self.candidates(outputs?, tile.size(), floor)?, allowance);
                tile.place(&mut candidates);
                Ok(candidates)
            };
            batch.iter().zip(outputs).map(placed).collect::<Result<Vec<_>>>()
        };
        let (workers, batch) = self.workers_and_batch();
        let batch = batch.min(tiles.len().div_ceil(workers));
        // Splitting no further than this bounds how many are in the network at once.
        let least = if workers < rayon::current_num_threads() { tiles.len().div_ceil(batch * workers) } else { 1 };
        let found =
            self.on_its_threads(|| tiles.par_chunks(batch).with_min_len(least).map(run).collect::<Result<Vec<_>>>())?;
        Ok(tiling::merge(&tiles, found.into_iter().flatten().collect(), self.info().usual_nms()))
    }

    pub(super) fn detect_in_tiles(&self, image: &RgbImage, progress: &Progress) -> Result<Vec<Detection>> {
        let mut candidates = self.merge_tiles(image, progress)?.candidates;
        candidates.retain(|candidate| candidate.score > self.floor.into());
        Ok(best_of(candidates, MOST_CANDIDATES))
    }

    pub(super) fn detect_files_in_tiles(
        &self,
        paths: &[PathBuf],
        progress: &Progress,
        on_result: impl Fn(usize, Result<(PixelSize, Vec<Detection>)>) + Sync,
    ) -> Result<()> {
        let next = AtomicUsize::new(0);
        let work = |_| loop {
            let index = next.fetch_add(1, Relaxed);
            let Some(path) = paths.get(index) else { return Ok(()) };
            let found = imaging::load(path)
                .and_then(|picture| Ok((picture.full_size, self.detect_in_tiles(&picture.pixels, progress).at(path)?)));
            progress.check()?;
            on_result(index, found);
            progress.advance(1)?;
        };
        self.on_its_threads(|| (0..PHOTOS_AT_ONCE).into_par_iter().try_for_each(work))
    }
}
