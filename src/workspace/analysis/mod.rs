//! A model's candidates for the open dataset, and the scores that follow from them.
//!
//! The image on screen is taken through NMS and matching at once, by [`Analysis::trace`]. The whole dataset is scored
//! in the background, into [`Results`].

mod cache;
mod command_line;
mod correction;
mod derived;
mod forgetting;
mod gallery;
mod pass;
mod results;
mod slot;
mod source;
mod studies;

pub use cache::CachedDetector;
pub use correction::Correction;
pub use derived::{Derived, Lane, Same};
pub use gallery::{Exhibit, Gallery, Outcome, Query};
pub use results::{Candidates, Coverage, Inputs, Results, Scope, Stamp};
pub use slot::Slot;
pub use source::{Request, Source};
pub use studies::Study;

use std::cell::RefCell;
use std::path::PathBuf;
use std::sync::Arc;

use super::Tick;
use crate::dataset::{ClassIndex, Dataset, Detection, ImageEntry, ImageIndex};
use crate::detect::model::{Detector, ModelSource, Overrides};
use crate::detect::nms::{Method, NmsSettings};
use crate::detect::pairing::Pairing;
use crate::eval::Case;
use crate::formats::BoxLayout;
use crate::geometry::Rect;
use crate::report::Settings;
use crate::report::diagnosis::Trace;
use slot::Scorer;

#[derive(Default)]
pub struct Analysis {
    pub settings: Settings,
    pub scope: Scope,
    pub attention: Attention,
    /// The model or predictions on show.
    pub main: Slot,
    /// Another to compare it with.
    pub second: Slot,
    /// Other NMS settings to compare with, and the main source's scores under them.
    pinned: Option<(NmsSettings, Scorer)>,
    /// The generation and folder of the dataset that the candidates are for.
    dataset: Option<(u64, PathBuf)>,
    on_screen: Option<ImageIndex>,
    /// The table that the classes in `settings` refer to.
    pairing: Arc<Pairing>,
    /// The last two traces: one for the settings in force and one for the pinned.
    traces: RefCell<Vec<(TraceKey, Arc<Trace>)>>,
    studies: RefCell<studies::Studies>,
}

/// What the user is looking into. Tabs share it, so that a click in one can lead into another.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Attention {
    /// The class that the plots show; `None` for all.
    pub class: Option<ClassIndex>,
    pub subject: Option<(ImageIndex, Subject)>,
    /// What the gallery shows.
    pub query: Option<Query>,
}

/// A box that is being explained.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Subject {
    Label(usize),
    /// Named by its joint class and its box, which outlast its position in any list.
    Candidate(ClassIndex, Rect),
}

impl Subject {
    pub fn of(candidate: &Detection) -> Self {
        Self::Candidate(candidate.class, candidate.rect)
    }
}

type TraceKey = (Same<ImageEntry>, Same<[Detection]>, Same<Pairing>, Settings);

impl Analysis {
    /// The built-in model knows only the sample scenes, and so is unloaded when another dataset opens.
    pub fn load_model(&mut self, model: ModelSource) {
        self.main.load(Request::Model(model, Overrides::default()));
    }

    pub fn load_predictions(&mut self, path: impl Into<PathBuf>, layout: BoxLayout) {
        self.main.load(Request::Predictions(path.into(), layout));
    }

    /// Shows a model trained here. One that will soon be bettered need not be run on the `whole_dataset`.
    pub fn use_trained(&mut self, detector: Arc<Detector>, whole_dataset: bool) {
        let mut source = Source::of_detector(CachedDetector::new(detector, None));
        source.pass_is_due = whole_dataset;
        self.main.install(source, self.on_screen);
        self.suit_source();
    }

    pub fn unload(&mut self) {
        *self = Self { settings: self.settings.clone(), dataset: self.dataset.take(), ..Self::default() };
    }

    pub fn detector(&self) -> Option<&Arc<Detector>> {
        self.main.source()?.detector()
    }

    /// Changes whenever the main source or its candidates do.
    pub fn revision(&self) -> u64 {
        self.main.source().map_or(0, |source| source.revision)
    }

    /// What NMS keeps of an image, best first, in the dataset's classes. Other classes are left out.
    pub fn kept(&self, image: ImageIndex) -> Option<Vec<Detection>> {
        let source = self.main.source()?;
        let (_, mut kept) = self.settings.survivors(source.candidates(image)?, &source.pairing);
        kept.retain(|detection| detection.class < source.pairing.dataset_classes());
        Some(kept)
    }

    /// The fate of each of an image's candidates and labels. Asking again costs nothing.
    pub fn trace(&self, dataset: &Dataset, image: ImageIndex, settings: &Settings) -> Option<Arc<Trace>> {
        let (source, entry) = (self.main.source()?, dataset.images.get(image)?);
        let (candidates, pairing) = (source.candidates(image)?, &source.pairing);
        let mut traces = self.traces.borrow_mut();
        let key = (Same(entry.clone()), Same(candidates.clone()), Same(pairing.clone()), settings.clone());
        let trace = match traces.iter().position(|(known, _)| *known == key) {
            Some(known) => traces.remove(known).1,
            None => Arc::new(Trace::new(Case { objects: &entry.objects, detections: candidates }, pairing, settings)),
        };
        traces.truncate(1);
        traces.insert(0, (key, trace.clone()));
        Some(trace)
    }

    pub fn pinned(&self) -> Option<&NmsSettings> {
        self.pinned.as_ref().map(|(nms, _)| nms)
    }

    pub fn pinned_results(&self) -> Option<&Arc<Results>> {
        self.pinned.as_ref()?.1.0.latest()
    }

    pub fn pin(&mut self, nms: Option<NmsSettings>) {
        self.pinned = nms.map(|nms| (nms, Scorer::default()));
    }

    /// What the plots compare the main results with, and its name: a second source, or else the pinned settings.
    pub fn baseline(&self) -> Option<(&str, &Arc<Results>)> {
        let second = self.second.source().map(|source| source.name.as_str()).zip(self.second.results());
        second.or(self.pinned_results().map(|results| ("pinned NMS", results)))
    }

    pub fn poll(&mut self, tick: &Tick) {
        self.on_screen = tick.current;
        self.follow_dataset(tick);
        if self.main.poll_loading(tick) {
            self.suit_source();
        }
        self.second.poll_loading(tick);
        [&mut self.main, &mut self.second]
            .into_iter()
            .filter_map(Slot::source_mut)
            .for_each(|source| source.poll(tick));
        self.follow_classes();

        let (Some(main), second) = (&self.main.source, self.second.source.as_ref()) else { return };
        self.main.scorer.follow(main, second, &self.settings, &self.scope, tick);
        if let Some((nms, scorer)) = &mut self.pinned {
            scorer.follow(main, second, &Settings { nms: nms.clone(), ..self.settings.clone() }, &self.scope, tick);
        }
        if let Some(second) = second {
            let mut settings = self.settings.clone();
            if second.is_suppressed() != main.is_suppressed() {
                settings.nms.method = default_method(second);
            }
            self.second.scorer.follow(second, Some(main), &settings, &self.scope, tick);
        }
    }

    fn follow_dataset(&mut self, tick: &Tick) {
        if self.dataset.as_ref().is_some_and(|(generation, _)| *generation == tick.generation) {
            return;
        }
        let earlier = self.dataset.replace((tick.generation, tick.dataset.root.clone())).map(|(_, root)| root);
        let is_same_folder = earlier.is_none_or(|root| root == tick.dataset.root || root.as_os_str().is_empty());
        self.main.change_dataset(is_same_folder);
        self.second.change_dataset(is_same_folder);
        self.pin(None);
        (self.scope, self.attention, self.studies) = Default::default();
    }

    /// Turns NMS off for detections that have been through it, and on again for a model's raw candidates.
    fn suit_source(&mut self) {
        let method = &mut self.settings.nms.method;
        if let Some(source) = self.main.source().filter(|source| source.is_suppressed() || *method == Method::Off) {
            *method = default_method(source);
        }
        self.pin(self.pinned().cloned());
        self.studies = RefCell::default();
    }

    /// Keeps what refers to a class with that class when the table changes.
    fn follow_classes(&mut self) {
        let Some(pairing) = self.main.source().map(Source::pairing).filter(|new| !Arc::ptr_eq(new, &self.pairing))
        else {
            return;
        };
        let new_class = |class: ClassIndex| {
            let name = self.pairing.names().get(class)?;
            pairing.names().iter().position(|other| other == name)
        };
        let moved = |(class, iou)| Some((new_class(class)?, iou));
        if pairing.names() != self.pairing.names() {
            self.attention.class =
                self.attention.class.and_then(new_class).filter(|class| *class < pairing.dataset_classes());
            (self.attention.query, self.studies) = Default::default();
        }
        for nms in [&mut self.settings.nms].into_iter().chain(self.pinned.as_mut().map(|(nms, _)| nms)) {
            nms.class_iou = std::mem::take(&mut nms.class_iou).into_iter().filter_map(moved).collect();
        }
        self.pairing = pairing.clone();
    }
}

fn default_method(source: &Source) -> Method {
    if source.is_suppressed() { Method::Off } else { Method::default() }
}
