//! Takes followers through a run of frames, which are decoded once for all of them.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use rayon::prelude::*;

use super::follower::{Follower, Key, Sighting};
use crate::geometry::{PixelSize, Rect};
use crate::imaging::{self, Cache, Glance, Picture};
use crate::support::{Error, Progress, Result};

/// For the frames of all the spans that are tracked at once.
const CACHE_BYTES: usize = 512 << 20;
/// The tracker sees no more of an object than this many pixels a side, so frames need be no sharper.
const OBJECT_SIDE: f64 = 40.0;
/// An object that is not known to come back is given up after so many frames without a sight of it.
const LONGEST_LOSS: usize = 20;
/// It has left when less of its box than this is in the picture.
const LEAST_INSIDE: f64 = 0.3;

/// The frames of a span.
pub struct Reel<'a> {
    paths: Vec<PathBuf>,
    pub is_clip: bool,
    /// The share of their full size at which they are needed.
    scale: f64,
    cache: Cache<usize>,
    pub failures: Mutex<BTreeMap<usize, Error>>,
    progress: &'a Progress,
}

/// An object to follow, from its box in the first frame to its box in the last, if it is known to be there.
pub type Errand = (Rect, Option<Rect>);

impl<'a> Reel<'a> {
    /// `smallest` is the area of the smallest object to be followed.
    pub fn new(paths: Vec<PathBuf>, is_clip: bool, smallest: f64, progress: &'a Progress) -> Self {
        let (scale, cache) = (OBJECT_SIDE / smallest.sqrt(), Cache::new(CACHE_BYTES / rayon::current_num_threads()));
        Self { paths, is_clip, scale: scale.min(1.0), cache, failures: Mutex::default(), progress }
    }

    pub fn frame(&self, at: usize) -> Option<Arc<Picture>> {
        let scaled = |side: u32| (f64::from(side) * self.scale).ceil() as u32;
        let wanted = |full: PixelSize| PixelSize::new(scaled(full.width), scaled(full.height));
        let loaded = self.cache.get_or_load(at, || imaging::load_at_least(&self.paths[at], wanted));
        if let Err(error) = &loaded {
            self.failures.lock().insert(at, error.clone());
        }
        loaded.ok()
    }

    /// Each object's sightings, from its label on, and whether the frames ended in a cut. `way` lists the frames, each
    /// with how far along it is, from 0 to 1.
    pub fn follow(&self, way: &[(usize, f64)], errands: &[Errand]) -> Result<(Vec<Vec<Sighting>>, bool)> {
        let mut passes: Vec<_> = errands.iter().map(|&(rect, _)| vec![Sighting { rect, likeness: 1.0 }]).collect();
        let Some(first) = errands.first().and_then(|_| self.frame(way[0].0)) else { return Ok((passes, false)) };
        let last = errands.iter().find_map(|(_, goal)| *goal).and_then(|_| self.frame(way[way.len() - 1].0));
        let start = |&(rect, goal): &Errand| {
            Follower::new(Key { frame: &first, rect }, last.as_ref().zip(goal).map(|(frame, rect)| Key { frame, rect }))
        };
        let mut followers: Vec<Option<Follower>> = errands.iter().map(|_| None).collect();
        let mut cuts = Cuts { last: Glance::at(&first.pixels), usual: self.is_clip.then_some(f64::INFINITY) };
        let bounds = Rect::from(first.full_size);
        let is_over = |pass: &[Sighting], (_, goal): &Errand| {
            let is_out = |seen: &Sighting| seen.rect.intersection_area(&bounds) < LEAST_INSIDE * seen.rect.area();
            goal.is_none() && (pass.last().is_some_and(is_out) || lost_for(pass) >= LONGEST_LOSS)
        };
        for &(at, along) in &way[1..] {
            self.progress.check()?;
            if passes.iter().zip(errands).all(|(pass, errand)| is_over(pass, errand)) {
                break;
            }
            let frame = self.frame(at);
            let is_cut = frame.as_ref().is_some_and(|frame| frame.full_size != first.full_size || cuts.is_cut(frame));
            if is_cut && last.is_none() {
                return Ok((passes, true));
            }
            (&mut passes, &mut followers, errands).into_par_iter().for_each(|(pass, follower, errand)| {
                if !is_over(pass, errand) {
                    let step = |frame: &Arc<Picture>| follower.get_or_insert_with(|| start(errand)).step(frame, along);
                    pass.push(frame.as_ref().map(step).unwrap_or(Sighting { likeness: 0.0, ..pass[pass.len() - 1] }));
                }
            });
        }
        Ok((passes, false))
    }
}

/// For how many frames at its end a pass has not seen its object.
pub fn lost_for(pass: &[Sighting]) -> usize {
    pass.iter().rev().take_while(|seen| seen.is_lost()).count()
}

/// Notices when a frame does not go on from the one before it.
struct Cuts {
    last: Glance,
    /// How unlike the last two frames were. `None` while the images may be no more than numbered photos.
    usual: Option<f64>,
}

impl Cuts {
    /// Photos are seldom as alike as this, and a video's frames seldom less.
    const SAME_SHOT: f64 = 0.15;
    const OTHER_SHOT: f64 = 0.5;

    fn is_cut(&mut self, frame: &Picture) -> bool {
        let before = std::mem::replace(&mut self.last, Glance::at(&frame.pixels));
        let unlikeness = before.unlikeness(&self.last);
        // A fast pan makes every frame unlike the last.
        let limit = self.usual.map_or(Self::SAME_SHOT, |usual| (3.0 * usual).max(Self::OTHER_SHOT));
        self.usual = Some(unlikeness);
        unlikeness > limit
    }
}
