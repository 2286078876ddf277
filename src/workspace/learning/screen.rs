//! The scene of the image on screen. One in tiles takes a minute, so it is handed over as it grows.

use std::sync::Arc;

use crate::detect::tiling::Tiling;
use crate::propose::{Encoder, Request, Scene, Urgency};
use crate::support::Progress;
use crate::workspace::{Derived, Job, Jobs, Photo, Pool};

/// How many times a scene in tiles is handed over before it is whole.
const STAGES: u64 = 6;

#[derive(Default)]
pub struct Screen {
    /// Its key ends with the stage.
    scene: Derived<(Photo, Option<Tiling>, u64), Scene>,
    /// The image whose tiles have been asked for.
    tiled: Option<(Photo, Tiling)>,
    /// Encodes those, until it ends or is cancelled.
    job: Option<Job<()>>,
}

impl Screen {
    pub fn scene(&self, photo: &Photo) -> Option<&Arc<Scene>> {
        self.scene.latest().filter(|_| self.scene.key().is_some_and(|(of, ..)| of == photo))
    }

    pub fn is_looking(&self) -> bool {
        self.scene.making().is_some() || self.job.is_some()
    }

    pub fn pause(&mut self) {
        (self.tiled, self.job) = (None, None);
    }

    pub fn follow(&mut self, jobs: &Jobs, encoder: &Arc<Encoder>, photo: &Photo, tiling: Option<Tiling>) {
        let (request, wanted) =
            (Request::new(photo.path.clone(), tiling), tiling.map(|tiling| (photo.clone(), tiling)));
        if self.tiled != wanted {
            self.job = wanted.is_some().then(|| encode_tiles(jobs, encoder.clone(), request.clone()));
            self.tiled = wanted;
        }
        self.job.take_if(|job| job.poll().is_some());
        let stage_of = |job: &Job<()>| (job.progress().fraction().unwrap_or(0.0) * STAGES as f64) as u64;
        let stage = self.job.as_ref().map_or(u64::MAX, stage_of);
        let key = (photo.clone(), tiling, stage);
        self.scene.abandon_unless(&key).follow(jobs, Pool::Own, key, || {
            let encoder = encoder.clone();
            move |progress: &_| match tiling {
                Some(_) => encoder.so_far(&request),
                None => encoder.scene(request, Urgency::Now, progress),
            }
        });
    }
}

fn encode_tiles(jobs: &Jobs, encoder: Arc<Encoder>, request: Request) -> Job<()> {
    let name = "Looking at the tiles";
    jobs.spawn(name, move |progress: &Progress| {
        let count = |tiles: usize| {
            if progress.fraction().is_none() {
                progress.begin(name, tiles as u64);
            }
            // The next tile notices a cancellation.
            progress.advance(1).ok();
        };
        // They take turns with the examples, without which there is nothing to look for.
        encoder.scene_by_tiles(&request, Urgency::Example, progress, count).map(drop)
    })
}
