//! Learns from each label as it is made, with the pretrained networks, and finds more like it.

mod fit;
mod screen;
mod search;

use std::collections::HashMap;
use std::sync::Arc;

use super::analysis::{Candidates, Predictor};
use super::open_dataset::Tick;
use super::{Derived, Job, Photo, PhotoVersions, Pool, Same, proposals};
use crate::dataset::{Effect, ImageIndex, Object};
use crate::detect::model::Detector;
use crate::detect::pairing::Pairing;
use crate::detect::tiling::Tiling;
use crate::geometry::{Point, Rect};
use crate::propose::{Encoder, Findings, Guess, Heads, Proposer, Request, Scene, Urgency};
use crate::support::Progress;

/// What the user is about, while they are labelling. At other times the networks rest.
#[derive(Clone, Default, PartialEq)]
pub struct Interest {
    /// The images that they are likely to go to next.
    pub upcoming: Vec<ImageIndex>,
    pub searched: Option<Searched>,
    /// Whether they have taken up a tool that needs the networks.
    pub is_assisted: bool,
}

/// Images whose proposals are wanted all at once.
#[derive(Clone, PartialEq)]
pub struct Searched {
    pub images: Same<[ImageIndex]>,
    /// Whether those count too that are finished, but not reviewed.
    pub with_labelled: bool,
}

type Ingredients = (Same<Heads>, Option<(Same<Detector>, Same<Pairing>)>);

#[derive(Default)]
pub struct Learning {
    pub(super) interest: Option<Interest>,
    is_on: bool,
    is_awake: bool,
    fit: fit::Fit,
    proposer: Option<(Ingredients, Arc<Proposer>)>,
    on_screen: Option<Photo>,
    screen: screen::Screen,
    findings: Derived<(Photo, Same<Scene>, Same<Proposer>), Findings>,
    findings_revision: u64,
    ahead: Option<(Vec<ImageIndex>, Job<()>)>,
    search: search::Search,
}

impl Learning {
    /// Whether the networks are there to be used.
    pub fn is_on(&self) -> bool {
        self.is_on
    }

    /// Whether proposals come from here. Browsing finished images is not worth running the networks for.
    pub fn is_awake(&self) -> bool {
        self.is_awake
    }

    pub fn interest(&self) -> Option<&Interest> {
        self.interest.as_ref()
    }

    /// Whether what is found in the image on screen is yet to come, or about to change.
    pub fn is_looking(&self) -> bool {
        self.is_on && (self.fit.is_fitting() || self.screen.is_looking() || self.findings.making().is_some())
    }

    pub fn is_searching(&self) -> bool {
        self.search.is_running() || self.is_on && self.proposer.is_none() && self.fit.is_fitting()
    }

    /// For the image on screen.
    pub fn findings(&self) -> Option<&Findings> {
        let is_current = self.findings.key().map(|(photo, ..)| photo) == self.on_screen.as_ref();
        self.findings.latest().filter(|_| is_current).map(|findings| &**findings)
    }

    /// The boxes that a click at a point of the image on screen may mean, by size, and the position of the likeliest.
    pub fn boxes_at(&self, point: Point) -> (Vec<Rect>, usize) {
        let (boxes, likeliest) = self.findings().map(|findings| findings.boxes_at(point)).unwrap_or_default();
        (boxes.iter().map(Rect::rounded).collect(), likeliest)
    }

    /// The classes that a box in the image on screen may have, likeliest first. Empty until the image is encoded.
    pub fn guesses(&self, labels: &[Object], rect: &Rect) -> Vec<Guess> {
        let known = self.proposer.as_ref().zip(self.current_scene()).zip(self.findings());
        known
            .map(|(((_, proposer), scene), findings)| proposer.guess(scene, findings, labels, rect))
            .unwrap_or_default()
    }

    /// What the search has found in an image.
    pub fn searched(&self, image: ImageIndex) -> Option<&Candidates> {
        self.search.found(image)
    }

    pub fn search_revision(&self) -> u64 {
        self.search.revision
    }

    /// Changes whenever the [`findings`](Self::findings) do, and when learning is turned on or off.
    pub(super) fn revision(&self) -> Option<u64> {
        self.is_awake.then_some(self.findings_revision)
    }

    /// Whether the user has labelled anything since the dataset was opened.
    pub(super) fn has_edits(&self) -> bool {
        self.fit.has_edits()
    }

    fn current_scene(&self) -> Option<&Arc<Scene>> {
        self.screen.scene(self.on_screen.as_ref()?)
    }

    pub(super) fn note_edit(&mut self, image: ImageIndex) {
        self.fit.note_edit(image);
    }

    /// What was said of classes is dropped when one goes, since its number may then stand for another.
    pub(super) fn follow(&mut self, effect: &Effect, images: usize) {
        match effect {
            Effect::Image(image, _) => self.note_edit(*image),
            Effect::ClassRemoved(_) | Effect::ClassDropped(_) => {
                self.fit.drop_heads();
                self.search.forget(0..images);
                (self.proposer, self.findings, self.findings_revision) =
                    (None, Derived::default(), self.findings_revision + 1);
            }
            Effect::ClassAdded(_) | Effect::ClassRenamed(..) => {}
        }
    }

    /// Starts over on images whose photos have changed.
    pub(super) fn forget(&mut self, images: &[ImageIndex]) {
        self.fit.forget(images);
        self.search.forget(images.iter().copied());
    }

    /// `predictor` is the model on show. It joins in if it was trained here.
    pub(super) fn poll(
        &mut self,
        tick: &Tick,
        encoder: Option<&Arc<Encoder>>,
        photos: &PhotoVersions,
        rejected: &HashMap<ImageIndex, Vec<Object>>,
        predictor: Option<&Predictor>,
    ) {
        self.on_screen = tick.current.map(|image| photos.at(&tick.dataset.image_path(image)));
        let Some(encoder) = encoder else {
            let (interest, fit) = (self.interest.take(), std::mem::take(&mut self.fit).without_networks());
            *self = Self { interest, fit, findings_revision: self.findings_revision, ..Self::default() };
            return;
        };
        self.is_on = true;
        let is_to_do = |image: ImageIndex| proposals::is_open(&tick.dataset.images[image], false);
        self.is_awake |= self.interest.as_ref().is_some_and(|interest| {
            interest.is_assisted
                || interest.searched.is_some()
                || self.has_edits()
                || tick.current.is_some_and(is_to_do)
        });
        let Some(interest) = self.interest.clone().filter(|_| self.is_awake) else {
            self.fit.pause();
            self.search.pause();
            self.screen.pause();
            self.ahead = None;
            return;
        };
        self.fit.poll(tick, encoder, rejected);
        self.follow_ingredients(predictor);
        self.look_at_screen(tick, encoder);
        self.look_ahead(tick, encoder, interest.upcoming);
        match interest.searched.zip(self.proposer.as_ref()) {
            Some((searched, (_, proposer))) => self.search.poll(tick, &searched, encoder, proposer),
            None => self.search.pause(),
        }
    }

    fn follow_ingredients(&mut self, predictor: Option<&Predictor>) {
        let Some(heads) = self.fit.heads() else { return };
        let own = predictor.filter(|predictor| predictor.is_trained_here());
        let detector = own.and_then(|own| Some((Same(own.detector()?.clone()), Same(own.pairing().clone()))));
        let ingredients = (Same(heads.clone()), detector.clone());
        if self.proposer.as_ref().is_none_or(|(old, _)| *old != ingredients) {
            let detector = detector.map(|(detector, pairing)| (detector.0, Pairing::clone(&pairing.0)));
            self.proposer = Some((ingredients, Proposer::with_pairing(heads.clone(), detector).into()));
        }
    }

    fn tiling(&self) -> Option<Tiling> {
        self.fit.heads()?.tiling
    }

    fn look_at_screen(&mut self, tick: &Tick, encoder: &Arc<Encoder>) {
        let Some(photo) = self.on_screen.clone() else { return };
        self.screen.follow(tick.jobs, encoder, &photo, self.tiling());
        self.findings_revision += u64::from(self.findings.collect());
        if let Some((scene, (_, proposer))) = self.current_scene().cloned().zip(self.proposer.clone()) {
            let key = (photo.clone(), Same(scene.clone()), Same(proposer.clone()));
            self.findings.start(tick.jobs, Pool::OnScreen, key, || move |_: &_| proposer.find(&scene, &photo.path));
        }
    }

    fn look_ahead(&mut self, tick: &Tick, encoder: &Arc<Encoder>, upcoming: Vec<ImageIndex>) {
        // The image on screen must be first in the queue.
        if self.screen.is_looking() || self.ahead.as_ref().is_some_and(|(images, _)| *images == upcoming) {
            return;
        }
        // One image in tiles is more work than all the usual ones, and must not hold up the examples.
        let (most, urgency) = if self.tiling().is_some() { (1, Urgency::Later) } else { (usize::MAX, Urgency::Next) };
        let request = |&image: &ImageIndex| Request::new(tick.dataset.image_path(image), self.tiling());
        let (requests, encoder) = (Vec::from_iter(upcoming.iter().take(most).map(request)), encoder.clone());
        let encode = move |progress: &Progress| {
            for request in requests {
                // Why an image cannot be read is told when the user gets to it.
                encoder.scene(request, urgency, progress).ok();
                progress.check()?;
            }
            Ok(())
        };
        self.ahead = Some((upcoming, tick.jobs.spawn_unlisted("Looking ahead", encode)));
    }
}
