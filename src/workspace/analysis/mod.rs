//! A model's candidates for the open dataset, and the scores that follow from them.

mod cache;
mod cache_format;
mod command_line;
mod correction;
mod gallery;
mod judgements;
mod pass;
mod predictor;
mod prepared;
mod query;
mod reporter;
mod results;
mod scope;
mod scoring_arguments;
mod slot;
mod studies;
mod threshold_arguments;

pub use cache::CachedDetector;
pub use correction::Correction;
pub use gallery::{Exhibit, Gallery};
pub(super) use judgements::Judgements;
pub(crate) use pass::{best_first, candidate_allowance, within_allowance};
pub use predictor::{LoadRequest, Predictor};
pub use query::{MatchKind, Query, QueryContext};
pub use reporter::Reporter;
pub use results::{Candidates, Inputs, Results, ResultsKey};
pub use scope::{Coverage, Only, Scope};
pub use scoring_arguments::{ScoringArguments, Second};
pub use slot::PredictorSlot;
pub use studies::{Finding, Study, Topic};
pub use threshold_arguments::ThresholdArguments;
pub(crate) use threshold_arguments::{fraction, positive};

use std::collections::BTreeMap;
use std::sync::Arc;

use super::open_dataset::Tick;
use crate::dataset::{ClassIndex, Dataset, Detection, Effect, ImageIndex, ObjectId};
use crate::detect::model::Detector;
use crate::detect::nms::{Method, NmsSettings};
use crate::detect::pairing::ClassMap;
use crate::detect::tiling::Tiling;
use crate::eval::operating::Aim;
use crate::geometry::Rect;
use crate::platform::IS_BROWSER;
use crate::report::{NotWrong, Settings};
use slot::Scorer;

#[derive(Default)]
pub struct Analysis {
    pub settings: Settings,
    pub scope: Scope,
    pub attention: Attention,
    /// The suspect labels that the user has dismissed.
    pub not_wrong: Arc<NotWrong>,
    /// The model or predictions on show.
    pub main: PredictorSlot,
    /// Another to compare it with.
    pub compared: PredictorSlot,
    /// Other NMS settings to compare with, and the main predictor's scores under them.
    pinned: Option<(NmsSettings, Scorer)>,
    /// The thresholds of removed classes, in case that is undone.
    shelved_thresholds: [BTreeMap<ClassIndex, f64>; 2],
    /// Those of the command line, until there is a predictor to apply them to.
    pub(super) flags: Option<ScoringArguments>,
    studies: studies::Studies,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Side {
    #[default]
    Main,
    Compared,
}

/// What the user is looking into. Tabs share it, so that a click in one can lead into another.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Attention {
    /// The class that the plots show; `None` for all.
    pub class: Option<ClassIndex>,
    pub subject: Option<(ImageIndex, Subject)>,
    /// What the gallery shows.
    pub query: Option<Query>,
    /// The precision or recall that the user has asked for.
    pub aim: Option<Aim>,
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

impl Analysis {
    pub fn detector(&self) -> Option<&Arc<Detector>> {
        self.main.predictor()?.detector()
    }

    /// Changes whenever the main predictor, its pairing or its candidates do.
    pub fn revision(&self) -> u64 {
        self.main.predictor().map_or(0, |predictor| predictor.revision)
    }

    /// What NMS keeps of an image, best first, in the dataset's classes. Other classes are left out.
    pub fn kept(&self, image: ImageIndex) -> Option<Vec<Detection>> {
        let predictor = self.main.predictor()?;
        Some(self.settings.proposable(predictor.candidates(image)?, predictor.pairing()))
    }

    pub fn pinned(&self) -> Option<&NmsSettings> {
        self.pinned.as_ref().map(|(nms, _)| nms)
    }

    pub fn pinned_results(&self) -> Option<&Arc<Results>> {
        self.pinned.as_ref()?.1.results.latest()
    }

    /// What the second predictor is scored under.
    pub fn compared_settings(&self) -> Option<Settings> {
        let both = [self.main.predictor()?, self.compared.predictor()?];
        Some(self.settings.for_second(both.map(Predictor::usual_nms), both.map(Predictor::usual_limit)))
    }

    /// What the plots compare the main results with, and its name: a second predictor, or else the pinned settings.
    pub fn baseline(&self) -> Option<(&str, &Arc<Results>)> {
        let compared = self.compared.predictor().map(|predictor| predictor.name.as_str()).zip(self.compared.results());
        compared.or(self.pinned_results().map(|results| ("pinned NMS", results)))
    }

    /// What goes on to the next dataset: the general thresholds, and models that suit any images.
    pub(super) fn carried_over(mut self, is_same_folder: bool, dataset: &Dataset) -> Self {
        (self.settings.nms.class_iou, self.settings.class_confidence, self.settings.rules.slice) = Default::default();
        let [main, compared] = [self.main, self.compared].map(|slot| slot.carried_over(is_same_folder));
        let mut next = Self { settings: self.settings, main, compared, ..Self::default() };
        next.pair(dataset);
        next
    }

    pub(super) fn slot_mut(&mut self, side: Side) -> &mut PredictorSlot {
        if side == Side::Main { &mut self.main } else { &mut self.compared }
    }

    /// Shows a model trained here. One that will soon be bettered need not be run on the `whole_dataset`.
    pub(super) fn use_trained(
        &mut self,
        detector: Arc<Detector>,
        whole_dataset: bool,
        dataset: &Dataset,
        on_screen: ImageIndex,
    ) {
        let predictor = Predictor::of_detector(CachedDetector::new(detector, None), whole_dataset);
        self.main.install(predictor, dataset, on_screen);
        self.suit_predictor(false);
    }

    pub(super) fn unload(&mut self, side: Side) {
        match side {
            Side::Main => {
                *self = Self { settings: self.settings.clone(), not_wrong: self.not_wrong.clone(), ..Self::default() }
            }
            Side::Compared => self.compared = PredictorSlot::default(),
        }
    }

    pub(super) fn pin(&mut self, nms: Option<NmsSettings>) {
        self.pinned = nms.map(|nms| (nms, Scorer::default()));
    }

    pub(super) fn set_class_map(&mut self, map: ClassMap, dataset: &Dataset) {
        self.main.class_map = map;
        self.pair(dataset);
    }

    /// Pairs the predictors' classes with the dataset's anew, which renumbers those that have no partner.
    pub(super) fn pair(&mut self, dataset: &Dataset) {
        self.main.pair(dataset);
        self.compared.inherited_map.clone_from(&self.main.class_map);
        self.compared.pair(dataset);
        (self.attention.query, self.studies) = Default::default();
    }

    /// Keeps thresholds and partners with their classes.
    pub(super) fn follow(&mut self, effects: &[Effect], dataset: &Dataset) {
        for effect in effects {
            for (in_force, shelved) in self.settings.class_thresholds().into_iter().zip(&mut self.shelved_thresholds) {
                match effect {
                    Effect::ClassAdded(class) => in_force.extend(shelved.remove_entry(class)),
                    Effect::ClassRemoved(class) => shelved.extend(in_force.remove_entry(class)),
                    Effect::ClassDropped(class) => drop(in_force.remove(class)),
                    Effect::ClassRenamed(..) | Effect::Image(..) => {}
                }
            }
            match effect {
                Effect::ClassAdded(_) | Effect::ClassRemoved(_) | Effect::ClassDropped(_) => {}
                Effect::ClassRenamed(class, old) => {
                    self.main.keep_partners(*class, old, dataset);
                    self.compared.keep_partners(*class, old, dataset);
                }
                Effect::Image(image, before) if before.is_removed() => self.forget(&[*image]),
                Effect::Image(image, before) => {
                    // The label that is being explained may have moved up, or gone.
                    let subject = &mut self.attention.subject;
                    if let Some((_, Subject::Label(label))) = subject.filter(|(of, _)| of == image) {
                        let id = before.objects.get(label).map_or(ObjectId::NONE, |object| object.id);
                        *subject = dataset.images[*image].position(id).map(|at| (*image, Subject::Label(at)));
                    }
                }
            }
        }
        if effects.iter().any(|effect| !matches!(effect, Effect::Image(..))) {
            self.attention.class.take_if(|class| dataset.classes.get(*class).is_none_or(|own| own.is_removed()));
            self.pair(dataset);
        }
    }

    /// Has the models look at these images again.
    pub(super) fn forget(&mut self, images: &[ImageIndex]) {
        for predictor in self.main.predictor.iter_mut().chain(&mut self.compared.predictor) {
            predictor.forget(images);
        }
    }

    pub(super) fn poll(&mut self, tick: &Tick) {
        if self.main.poll(tick) {
            self.suit_predictor(tick.summary.shapes > 0);
        }
        if !IS_BROWSER
            && let Some(flags) = self.flags.take_if(|_| self.main.predictor().is_some() && !self.main.is_loading())
        {
            tick.messages.or_report(self.obey(&flags, tick));
        }
        if self.compared.inherited_map != self.main.class_map {
            self.pair(tick.dataset);
        }
        self.compared.poll(tick);
        self.studies.collect();
        let (Some(main), compared) = (&self.main.predictor, self.compared.predictor.as_ref()) else { return };
        self.main.scorer.follow(main, compared, &self.settings, &self.scope, tick);
        if let Some((nms, scorer)) = &mut self.pinned {
            scorer.follow(main, compared, &Settings { nms: nms.clone(), ..self.settings.clone() }, &self.scope, tick);
        }
        if let Some((compared, settings)) = compared.zip(self.compared_settings()) {
            self.compared.scorer.follow(compared, Some(main), &settings, &self.scope, tick);
        }
    }

    /// Turns NMS off for detections that have been through it, and on again for a model's raw candidates, unless the
    /// settings were restored together with the predictor. Likewise has shapes scored where both it and the labels have them.
    fn suit_predictor(&mut self, labels_have_shapes: bool) {
        let (method, is_restored) = (&mut self.settings.nms.method, std::mem::take(&mut self.main.is_restored));
        let is_special = |method: Method| matches!(method, Method::Off | Method::Probiou);
        if let Some(usual) = self.main.predictor().map(Predictor::usual_nms)
            && !is_restored
            && (is_special(usual) || is_special(*method))
        {
            *method = usual;
        }
        let limit = &mut self.settings.nms.max_detections;
        if let Some(main) = self.main.predictor().filter(|_| !is_restored)
            && [NmsSettings::default().max_detections, Tiling::MOST_DETECTIONS].contains(limit)
        {
            *limit = main.usual_limit();
        }
        let protocol = &mut self.settings.rules.protocol;
        let fitting = self.main.predictor().and_then(Predictor::shape_protocol).filter(|_| labels_have_shapes);
        if !is_restored && (fitting.is_some() || protocol.scores_shapes()) {
            *protocol = fitting.unwrap_or_default();
        }
        self.pin(self.pinned().cloned());
        self.studies = studies::Studies::default();
    }
}
