//! Proposals for many images, found in the background for as long as somebody is looking at them.

use std::sync::Arc;
use std::sync::mpsc::Receiver;

use rayon::prelude::*;

use super::Searched;
use crate::Result;
use crate::dataset::{Detection, ImageIndex};
use crate::propose::{Encoder, Proposer, Scene, Urgency};
use crate::support::Progress;
use crate::workspace::analysis::Candidates;
use crate::workspace::open_dataset::Tick;
use crate::workspace::proposals::{LOWEST_SCORE, is_open};
use crate::workspace::{Job, Pool, Same};

/// How many detections are held for a whole dataset: 120 MB.
const BUDGET: usize = 1_500_000;

type Arrival = (ImageIndex, Result<Candidates>);

#[derive(Default)]
pub struct Search {
    /// What an earlier proposer found stays until the present one has got to that image.
    found: Vec<Option<Candidates>>,
    pub revision: u64,
    started_for: Option<(Searched, Same<Proposer>)>,
    running: Option<(Job<()>, Receiver<Arrival>)>,
    /// Whether the user has cancelled, after which only images that are already encoded are looked at.
    is_cut_short: bool,
}

impl Search {
    pub fn found(&self, image: ImageIndex) -> Option<&Candidates> {
        self.found.get(image)?.as_ref()
    }

    pub fn is_running(&self) -> bool {
        self.running.is_some()
    }

    pub fn forget(&mut self, images: impl IntoIterator<Item = ImageIndex>) {
        for image in images {
            if let Some(found) = self.found.get_mut(image) {
                *found = None;
            }
        }
        (self.started_for, self.running, self.revision) = (None, None, self.revision + 1);
    }

    pub fn pause(&mut self) {
        (self.started_for, self.running, self.is_cut_short) = (None, None, false);
    }

    pub fn poll(&mut self, tick: &Tick, searched: &Searched, encoder: &Arc<Encoder>, proposer: &Arc<Proposer>) {
        self.found.resize(tick.dataset.images.len(), None);
        self.collect(tick);
        let wanted = Some((searched.clone(), Same(proposer.clone())));
        if self.started_for != wanted {
            self.started_for = wanted;
            self.start(tick, searched, encoder.clone(), proposer.clone());
        }
    }

    fn collect(&mut self, tick: &Tick) {
        let Some((job, arrivals)) = &self.running else { return };
        let end = job.poll();
        for (image, found) in arrivals.try_iter() {
            // An image that cannot be read has nothing to propose.
            let found = found.inspect_err(|error| tick.messages.warn(format!("Left out of the search: {error}")));
            (self.found[image], self.revision) = (Some(found.unwrap_or_default()), self.revision + 1);
        }
        if let Some(end) = end {
            (self.is_cut_short, self.running) = (self.is_cut_short || end.is_err(), None);
        }
    }

    fn start(&mut self, tick: &Tick, searched: &Searched, encoder: Arc<Encoder>, proposer: Arc<Proposer>) {
        let best = |image: ImageIndex| Some(self.found(image)?.first().map_or(0.0, |best| best.score));
        let images =
            searched.images.0.iter().filter(|&&image| is_open(&tick.dataset.images[image], searched.with_labelled));
        let mut images: Vec<_> = images.map(|&image| (image, best(image))).collect();
        let (dataset, is_cut_short, (outbox, arrivals)) =
            (tick.dataset.clone(), self.is_cut_short, tick.jobs.channel());
        let name = "Searching the images";
        let search = move |progress: &Progress| {
            // What was best before is likely to be on show.
            images.sort_by(|a, b| b.1.unwrap_or(0.0).total_cmp(&a.1.unwrap_or(0.0)));
            let deliver = |image: ImageIndex, scene: Result<Scene>| {
                let kept = |all: Vec<Detection>| {
                    all.into_iter()
                        .take_while(|found| found.score >= LOWEST_SCORE)
                        .take(BUDGET / images.len())
                        .collect()
                };
                let found = scene.and_then(|scene| proposer.find(&scene, &dataset.image_path(image)));
                outbox.send((image, found.map(|found| kept(found.detections))));
            };
            let request = |image: ImageIndex| proposer.request(&dataset.image_path(image));
            progress.begin(name, images.len() as u64);
            let look_up = |&(image, best): &(ImageIndex, Option<f64>)| {
                let cached = encoder.cached(request(image));
                let is_due = cached.is_none();
                if let Some(scene) = cached {
                    deliver(image, Ok(scene));
                }
                progress.advance((!is_due).into()).map(|()| is_due.then_some((best.is_some(), image))).transpose()
            };
            let mut due: Vec<_> =
                Pool::Dataset.run(|| images.iter().par_bridge().filter_map(look_up).collect::<Result<_>>())?;
            // Those that have been searched before, and have since left the cache, come last.
            due.sort_unstable();
            let requests: Vec<_> = due.iter().filter(|_| !is_cut_short).map(|&(_, image)| request(image)).collect();
            encoder.scenes(&requests, Urgency::Later, progress, |position, scene| deliver(due[position].1, scene))
        };
        self.running = Some((tick.jobs.spawn(name, search), arrivals));
    }
}
