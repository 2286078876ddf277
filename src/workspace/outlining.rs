//! Keeps SAM's views of the image on screen ready, and outlines boxes in the background.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use super::open_dataset::Tick;
use super::{Derived, Job, Photo, PhotoVersions, Pool, Pretrained, Workspace};
use crate::Error;
use crate::dataset::editing::objects::ObjectAddress;
use crate::dataset::{Dataset, ImageIndex};
use crate::geometry::Rect;
use crate::outline::{Form, Outlined, Outliner, View};
use crate::support::wording::with_noun;
use crate::support::{Progress, Urgency};

/// How long a zoomed view must stay before it is looked at.
const STEADY_AFTER: Duration = Duration::from_millis(150);

/// Where the user is pointing at things to outline.
#[derive(Clone, Copy, PartialEq)]
pub struct Focus {
    pub image: ImageIndex,
    /// The part of it to look at closely, if they have zoomed in.
    pub region: Option<Rect>,
    /// The image that they are likely to go to next.
    pub next: Option<ImageIndex>,
}

#[derive(Default)]
pub struct Outlining {
    pub(super) focus: Option<Focus>,
    on_screen: Option<Photo>,
    whole: Derived<Photo, Arc<View>>,
    close: Derived<(Photo, Rect), Arc<View>>,
    ahead: Option<(Photo, Job<Arc<View>>)>,
    /// Boxes that wait for the network, each lot with the dataset as it was when they were asked for.
    due: Vec<(Dataset, BTreeSet<ObjectAddress>, Form)>,
    running: Vec<Job<Outlined>>,
}

impl Outlining {
    pub fn focus(&self) -> Option<Focus> {
        self.focus
    }

    /// Those of the image on screen, the closest first. None until all of it has been looked at.
    pub fn views(&self) -> Vec<Arc<View>> {
        let Some(whole) = self.whole.latest().filter(|_| self.whole.key() == self.on_screen.as_ref()) else {
            return Vec::new();
        };
        let is_wanted = |(photo, _): &(Photo, Rect)| {
            Some(photo) == self.on_screen.as_ref() && self.focus.is_some_and(|focus| focus.region.is_some())
        };
        let close = self.close.latest().filter(|_| self.close.key().is_some_and(is_wanted));
        close.into_iter().chain([whole]).map(|view| Arc::<View>::clone(view)).collect()
    }

    /// Whether a closer view is on its way.
    pub fn is_looking_closer(&self) -> bool {
        self.close.making().is_some()
    }

    /// Why the image on screen could not be looked at.
    pub fn failure(&self) -> Option<&Error> {
        self.whole.error().filter(|_| self.whole.key() == self.on_screen.as_ref())
    }

    pub(super) fn ask(&mut self, dataset: &Dataset, objects: BTreeSet<ObjectAddress>, form: Form) {
        self.due.push((dataset.clone(), objects, form));
    }

    pub(super) fn poll(&mut self, tick: &Tick, sam: &Pretrained<Outliner>, photos: &PhotoVersions) {
        let photo = |image: ImageIndex| photos.at(&tick.dataset.image_path(image));
        self.on_screen = tick.current.map(photo);
        let Some(outliner) = sam.ready() else {
            if !sam.is_on()
                && !std::mem::take(&mut self.due).is_empty()
                && let Some(error) = sam.failure()
            {
                tick.messages.error(format!("Nothing was outlined. {error}"));
            }
            return;
        };
        for (dataset, objects, form) in self.due.drain(..) {
            let outliner = outliner.clone();
            let outline = move |progress: &_| Ok(outliner.outline_boxes(&dataset, &objects, form, progress));
            self.running.push(tick.jobs.spawn("Outlining", outline));
        }
        let Some((focus, on_screen)) = self.focus.zip(self.on_screen.clone()) else {
            (self.whole, self.close, self.ahead) = Default::default();
            return;
        };
        let look = |photo: &Photo, region: Option<Rect>, urgency| {
            let (outliner, path) = (outliner.clone(), photo.path.clone());
            move |progress: &Progress| {
                if region.is_some() {
                    std::thread::sleep(STEADY_AFTER);
                }
                outliner.view(&path, region, urgency, progress)
            }
        };
        self.whole.abandon_unless(&on_screen);
        self.whole.follow(tick.jobs, Pool::Own, on_screen.clone(), || look(&on_screen, None, Urgency::Now));
        match focus.region.filter(|_| tick.current == Some(focus.image) && self.whole.making().is_none()) {
            Some(region) => {
                let key = (on_screen.clone(), region);
                self.close.abandon_unless(&key);
                self.close.follow(tick.jobs, Pool::Own, key, || look(&on_screen, Some(region), Urgency::Now));
            }
            None => self.close.abandon(),
        }
        // What is on screen must not wait for the next image, unless that is the one which the user has just gone to.
        let is_busy = self.whole.making().is_some() || self.is_looking_closer();
        let next = focus.next.filter(|_| !is_busy).map(photo);
        self.ahead.take_if(|(ahead, _)| Some(&*ahead) != next.as_ref() && self.whole.making() != Some(ahead));
        if let Some(next) = next.filter(|_| self.ahead.is_none()) {
            let job = tick.jobs.spawn_unlisted("Looking ahead", look(&next, None, Urgency::Next));
            self.ahead = Some((next, job));
        }
    }
}

impl Workspace {
    /// Makes the step for each lot of boxes that has been outlined, or stopped.
    pub(super) fn follow_outlines(&mut self) {
        let mut ended = Vec::new();
        self.open.outlining.running.retain(|job| job.poll().map(|outcome| ended.push(outcome)).is_none());
        for outcome in ended {
            let Some(mut outlined) = self.messages().or_report(outcome) else { continue };
            outlined.follow(&self.dataset);
            let (found, missed) = outlined.counts();
            if self.apply(outlined.edit(&self.dataset), Vec::new()) && outlined.boxes.len() > 1 {
                self.messages().note(format!("Outlined {}. Ctrl+Z takes it back.", with_noun(found, "box")));
            }
            if missed > 0 {
                self.messages()
                    .warn(format!("Left as they were, being crowds or boxes that no outline fills: {missed}"));
            }
            if let [first, others @ ..] = &outlined.left_out[..] {
                self.messages().warn(format!("Images not outlined: {}. {first}", 1 + others.len()));
            }
        }
    }
}
