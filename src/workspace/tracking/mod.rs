//! Keeps the frames around the one on screen tracked from the labels as they are now.

mod ids;
mod plan;

use std::collections::HashMap;
use std::sync::Arc;

use super::learning::Interest;
use super::open_dataset::Tick;
use super::{Derived, Job, Pool};
use crate::dataset::{Effect, ImageEntry, ImageIndex, Sequence};
use crate::track::{Link, Span, SpanResults, Tracked};
use plan::Plan;

/// The dataset's revision, and the image that counts as it was before the user came to it.
type PlanKey = (u64, Option<ImageIndex>);

#[derive(Default)]
pub struct Tracking {
    plan: Derived<PlanKey, Plan>,
    /// The plan's spans that have been tracked, by their first image.
    done: HashMap<ImageIndex, (Arc<Span>, Vec<Link>)>,
    running: Option<(Arc<Span>, Job<SpanResults>)>,
    /// What an edit has outdated stays on show until its span has been tracked again.
    found: Arc<HashMap<ImageIndex, Arc<[Tracked]>>>,
    /// The image on screen, and its entry when the user came to it, while that still counts.
    arrival: Option<(ImageIndex, Option<Arc<ImageEntry>>)>,
    /// The image on screen and the width of the search for which nothing is left to do.
    settled: Option<(ImageIndex, bool)>,
    is_busy: bool,
    has_found: bool,
    revision: u64,
}

impl Tracking {
    /// The frames of the video that an image is from, and its place among them.
    pub fn clip(&self, image: ImageIndex) -> Option<(&Arc<Sequence>, usize)> {
        let (clip, place) = self.plan.latest()?.clip(image)?;
        Some((&clip.sequence, place)).filter(|_| clip.sequence.is_clip || self.has_found)
    }

    /// What has been tracked into an image. It may be from before the last edit.
    pub fn found(&self, image: ImageIndex) -> Option<&Arc<[Tracked]>> {
        self.found.get(&image)
    }

    /// The same, only if it follows from the labels as they are.
    pub fn current(&self, image: ImageIndex) -> Option<&Arc<[Tracked]>> {
        let span = self.plan.latest()?.span(image)?;
        self.found(image).filter(|_| self.is_done(span))
    }

    pub fn has_found(&self) -> bool {
        self.has_found
    }

    /// Whether more is yet to be found.
    pub fn is_busy(&self) -> bool {
        self.is_busy
    }

    /// Whether the frames next to an image are still being tracked.
    pub fn is_busy_at(&self, image: ImageIndex) -> bool {
        self.is_busy
            && self.clip(image).is_some()
            && self.running.as_ref().is_none_or(|(span, _)| span.depends_on(image))
    }

    /// Changes whenever what has been found does.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    fn is_done(&self, span: &Span) -> bool {
        self.done.contains_key(&first_image(span))
    }

    pub(super) fn follow(&mut self, effect: &Effect) {
        if !matches!(effect, Effect::Image(..)) {
            // Outdated results could have a class that is gone.
            (self.found, self.running, self.settled) = Default::default();
            self.done.clear();
        }
    }

    /// Starts over on the spans of images whose photos have changed.
    pub(super) fn forget(&mut self, images: &[ImageIndex]) {
        self.done.retain(|_, (span, _)| !images.iter().any(|&image| span.depends_on(image)));
        (self.running, self.settled) = (None, None);
    }

    /// Nothing is tracked without an `interest`, which is to say outside the Label tab.
    pub(super) fn poll(&mut self, tick: &Tick, interest: Option<&Interest>) {
        let Some(image) = tick.current else { return };
        self.collect(tick);
        let is_planned = self.follow_plan(tick, image);
        let wanted = interest.map(|interest| (image, interest.searched.is_some()));
        if is_planned && self.settled != wanted {
            self.settled = wanted;
            let next = wanted.and_then(|(image, is_searching)| self.next_span(image, is_searching));
            // Only the span on screen is worth interrupting another for.
            let is_urgent = |span: &Arc<Span>| span.depends_on(image);
            self.running.take_if(|(span, _)| next.as_ref().is_none_or(is_urgent) && next.as_ref() != Some(span));
            if let Some(span) = next.filter(|_| self.running.is_none()) {
                let (pool, own) = (if is_urgent(&span) { Pool::Study } else { Pool::Dataset }, span.clone());
                let job = tick.jobs.spawn_unlisted("Tracking", move |progress| pool.run(|| own.track(progress)));
                self.running = Some((span, job));
            }
        }
        self.is_busy = self.running.is_some() || !is_planned && self.clip(image).is_some();
    }

    fn collect(&mut self, tick: &Tick) {
        let Some(results) = self.running.as_ref().and_then(|(_, job)| job.poll()) else { return };
        let Some((span, _)) = self.running.take() else { return };
        let results = tick.messages.or_report(results).unwrap_or_default();
        // An unfinished image's own labels are among what is found, and do not show it to be a frame.
        let is_followed =
            |(image, objects): &(ImageIndex, Vec<Tracked>)| objects.iter().any(|object| object.source.0 != *image);
        self.has_found |= results.found.iter().any(is_followed);
        Arc::make_mut(&mut self.found).extend(results.found.into_iter().map(|(image, all)| (image, all.into())));
        self.done.insert(first_image(&span), (span, results.links));
        (self.settled, self.revision) = (None, self.revision + 1);
    }

    /// Returns whether the plan is that of the labels as they are.
    fn follow_plan(&mut self, tick: &Tick, image: ImageIndex) -> bool {
        let entry = &tick.dataset.images[image];
        let has_span = self.plan.latest().is_some_and(|plan| plan.span(image).is_some());
        let is_awaited = has_span && !self.found.contains_key(&image);
        self.arrival.take_if(|(left, _)| *left != image);
        let (_, before) = self.arrival.get_or_insert_with(|| (image, Some(entry.clone())));
        // A box that is drawn before the frame's proposals have come must not keep the others from coming. The wait is
        // over for good once it ends: the plan depends on it, and it on the plan.
        before.take_if(|before| before != entry && !is_awaited);
        let held = before.clone().filter(|before| before != entry);
        let key = (tick.revision, held.as_ref().map(|_| image));
        if self.plan.collect()
            && let Some(plan) = self.plan.latest()
        {
            let is_planned = |span: &Arc<Span>| plan.span(first_image(span)) == Some(span);
            self.done.retain(|_, (span, _)| is_planned(span));
            self.running.take_if(|(span, _)| !is_planned(span));
            if self.found.keys().any(|&image| plan.span(image).is_none()) {
                Arc::make_mut(&mut self.found).retain(|&image, _| plan.span(image).is_some());
            }
            (self.settled, self.revision) = (None, self.revision + 1);
        }
        self.plan.start(tick.jobs, Pool::Own, key, || {
            let mut dataset = tick.dataset.clone();
            if let Some(held) = held {
                dataset.images[image] = held;
            }
            move |_: &_| Ok(Plan::of(&dataset))
        });
        self.plan.key() == Some(&key)
    }

    /// The nearest span of the clip on screen that is not done, or in a search that of any clip.
    fn next_span(&self, image: ImageIndex, is_searching: bool) -> Option<Arc<Span>> {
        let plan = self.plan.latest()?;
        let distance = |span: &&Arc<Span>| span.images().map(|other| other.abs_diff(image)).min();
        let own = plan.clip(image).into_iter().flat_map(|(clip, _)| &clip.spans);
        // Numbered photos are tried where the user is, and no further unless they turn out to be frames.
        let is_video = self.clip(image).is_some();
        let own = own.filter(|span| !self.is_done(span) && (is_video || span.depends_on(image))).min_by_key(distance);
        let clips = plan.clips.iter().filter(|clip| is_searching && (clip.sequence.is_clip || self.has_found));
        own.or_else(|| clips.flat_map(|clip| &clip.spans).find(|span| !self.is_done(span))).cloned()
    }
}

fn first_image(span: &Span) -> ImageIndex {
    span.images().next().unwrap_or_default()
}
