//! A place for one model or predictions file: loading it, pairing its classes, and scoring it.

use std::sync::Arc;

use super::predictor::has_pending_labels;
use super::prepared::Prepared;
use super::{Inputs, LoadRequest, Predictor, Results, ResultsKey, Scope};
use crate::dataset::{Class, ClassIndex, Dataset, ImageIndex};
use crate::detect::pairing::{ClassMap, Pairing};
use crate::report::Settings;
use crate::workspace::open_dataset::Tick;
use crate::workspace::{Derived, Job, Pool};

#[derive(Default)]
pub struct PredictorSlot {
    pub(super) predictor: Option<Predictor>,
    pub(super) class_map: ClassMap,
    /// The choices for the main predictor, which a compared one follows where it has none of its own.
    pub(super) inherited_map: ClassMap,
    pub(super) scorer: Scorer,
    /// What is to take the predictor's place, and the job once that has started.
    loading: Option<(LoadRequest, Option<Job<Predictor>>)>,
    /// Whether that is what the user left the dataset with.
    pub(super) is_restored: bool,
}

impl PredictorSlot {
    pub fn predictor(&self) -> Option<&Predictor> {
        self.predictor.as_ref()
    }

    /// The latest scores. They trail the settings by the time that scoring takes.
    pub fn results(&self) -> Option<&Arc<Results>> {
        self.scorer.results.latest()
    }

    pub fn is_loading(&self) -> bool {
        self.loading.is_some()
    }

    /// The classes that are not paired by their names.
    pub fn class_map(&self) -> &ClassMap {
        &self.class_map
    }

    /// What it holds, or is about to.
    pub fn request(&self) -> Option<&LoadRequest> {
        self.loading.as_ref().map(|(request, _)| request).or(self.predictor().and_then(|own| own.request.as_ref()))
    }

    /// Loads a predictor in the background. The present one stays if that fails.
    pub(in crate::workspace) fn load(&mut self, request: LoadRequest) {
        (self.loading, self.is_restored) = (Some((request, None)), false);
    }

    pub(in crate::workspace) fn restore(&mut self, request: Option<LoadRequest>, class_map: ClassMap) {
        if self.request() != request.as_ref() {
            *self = Self { loading: request.map(|request| (request, None)), ..Self::default() };
        }
        (self.class_map, self.is_restored) = (class_map, self.is_loading());
    }

    pub(in crate::workspace) fn resume(&mut self) {
        if let Some(predictor) = &mut self.predictor {
            predictor.resume();
        }
    }

    pub(super) fn install(&mut self, mut predictor: Predictor, dataset: &Dataset, on_screen: ImageIndex) {
        match self.predictor.take() {
            Some(earlier) if earlier.classes == predictor.classes => predictor.succeed(&earlier, on_screen),
            Some(_) => self.class_map.clear(),
            None => {}
        }
        (self.predictor, self.scorer, self.loading) = (Some(predictor), Scorer::default(), None);
        self.pair(dataset);
    }

    pub(super) fn pair(&mut self, dataset: &Dataset) {
        if let Some(predictor) = &mut self.predictor {
            predictor.pair(dataset, &self.inherited_map.clone().into_iter().chain(self.class_map.clone()).collect());
        }
    }

    /// Ties to a class that has been renamed whatever was paired with it by its `old` name.
    pub(super) fn keep_partners(&mut self, class: ClassIndex, old: &str, dataset: &Dataset) {
        let Some(Predictor { classes, pairing, .. }) = &self.predictor else { return };
        let (by_old_name, new) =
            (Pairing::with_map(classes, &[Class::named(old)], &self.class_map), &dataset.classes[class].name);
        for (index, own) in classes.iter().enumerate() {
            if by_old_name.dataset_class(index).is_some() && pairing.dataset_class(index) == Some(class) {
                self.class_map.insert(own.last_name().to_owned(), Some(new.clone()));
            }
        }
        self.class_map.retain(|own, partner| partner.as_ref() != Some(own));
    }

    /// Knows nothing of any image. What belongs to one dataset is dropped, unless that same dataset is being read again.
    pub(super) fn carried_over(self, is_same_folder: bool) -> Self {
        let outlasts = |request: Option<&LoadRequest>| {
            is_same_folder || request.is_some_and(|request| !request.is_for_one_dataset())
        };
        let mut loading = self.loading.filter(|(request, _)| outlasts(Some(request)));
        if let Some((LoadRequest::Predictions(..), job)) = &mut loading {
            // They are being numbered by the old list of images.
            *job = None;
        }
        let predictor = self.predictor.filter(|predictor| outlasts(predictor.request.as_ref()));
        let unread =
            predictor.as_ref().filter(|predictor| predictor.detector().is_none()).and_then(|file| file.request.clone());
        Self {
            loading: loading.or(unread.map(|request| (request, None))),
            predictor: predictor.and_then(Predictor::afresh),
            ..Self::default()
        }
    }

    /// Tells whether a new predictor has been installed.
    pub(super) fn poll(&mut self, tick: &Tick) -> bool {
        let loaded = self.poll_loading(tick);
        let is_new = loaded.is_some();
        if let Some(predictor) = loaded {
            self.install(predictor, tick.dataset, tick.current.unwrap_or(0));
        }
        if let Some(predictor) = &mut self.predictor {
            predictor.poll(tick);
        }
        is_new
    }

    fn poll_loading(&mut self, tick: &Tick) -> Option<Predictor> {
        let (request, job) = self.loading.as_mut()?;
        let is_model = matches!(request, LoadRequest::Model(..));
        if job.is_none() && (is_model || !tick.dataset.images.is_empty() && !has_pending_labels(tick.dataset)) {
            let (request, dataset) = (request.clone(), tick.dataset.clone());
            let (cache, messages) = (tick.cache_folder.clone(), tick.messages.clone());
            let name = if is_model { "Loading the model" } else { "Reading predictions" };
            *job = Some(tick.jobs.spawn(name, move |progress| {
                Pool::OnScreen.run(|| Predictor::load(request, &dataset, &cache, &messages, progress))
            }));
        }
        let loaded = job.as_ref()?.poll()?;
        self.loading = None;
        tick.messages.or_report(loaded)
    }
}

/// Keeps a predictor's [`Results`] up to date.
#[derive(Default)]
pub(super) struct Scorer {
    pub results: Derived<(ResultsKey, Settings), Results>,
    /// By the revisions of the dataset and the predictor.
    prepared: Derived<([u64; 2], Settings), Prepared>,
}

impl Scorer {
    /// Images that `other` learned from are held out too, so that two models are compared on the same ones.
    pub fn follow(
        &mut self,
        own: &Predictor,
        other: Option<&Predictor>,
        settings: &Settings,
        scope: &Scope,
        tick: &Tick,
    ) {
        if self.results.collect()
            && let Some(error) = self.results.error()
        {
            tick.messages.error(error);
        }
        self.prepared.collect();
        let both = || [Some(own), other].into_iter().flatten();
        let Some(flags) = both().map(Predictor::trained_on).collect::<Option<Vec<_>>>() else { return };
        let predictor_revision = both().map(|predictor| predictor.revision).sum();
        let key = ResultsKey { dataset_revision: tick.revision, predictor_revision, scope: scope.clone() };
        let earlier = self.results.latest().cloned();
        self.results.start(tick.jobs, Pool::Interactive, (key.clone(), settings.clone()), || {
            let is_trained = |image: ImageIndex| flags.iter().any(|flags| flags.get(image) == Some(&true));
            let inputs = Inputs {
                key,
                dataset: tick.dataset.clone(),
                candidates: own.candidates.clone(),
                is_model: own.detector().is_some(),
                trained: (0..tick.dataset.images.len()).map(is_trained).collect(),
                pairing: own.pairing.clone(),
                settings: settings.clone(),
                prepared: self.prepared.latest().cloned(),
            };
            move |_| Ok(Results::new(inputs, earlier.as_deref()))
        });
        // The first scores come first, and so does a model that is still running.
        if let Some(terms) = Prepared::terms(settings).filter(|_| self.results.key().is_some() && !own.is_detecting()) {
            let earlier = self.prepared.latest().cloned();
            self.prepared.start(tick.jobs, Pool::Study, ([tick.revision, own.revision], terms.clone()), || {
                let (dataset, candidates, pairing) =
                    (tick.dataset.clone(), own.candidates.clone(), own.pairing.clone());
                move |progress: &_| Prepared::new(&dataset, &candidates, (pairing, terms), earlier.as_deref(), progress)
            });
        }
    }
}
