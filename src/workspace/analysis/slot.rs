//! A place for one source: loading it, keeping it right when another dataset opens, and scoring it.

use std::sync::Arc;

use super::source::has_pending_labels;
use super::{Derived, Inputs, Lane, Request, Results, Scope, Source, Stamp};

use crate::report::Settings;
use crate::workspace::{Job, Tick};

#[derive(Default)]
pub struct Slot {
    pub(super) source: Option<Source>,
    pub(super) scorer: Scorer,
    wanted: Option<Request>,
    loading: Option<(Request, Job<Source>)>,
}

impl Slot {
    pub fn source(&self) -> Option<&Source> {
        self.source.as_ref()
    }

    pub fn source_mut(&mut self) -> Option<&mut Source> {
        self.source.as_mut()
    }

    /// The latest scores. They trail the settings by the time that scoring takes.
    pub fn results(&self) -> Option<&Arc<Results>> {
        self.scorer.0.latest()
    }

    pub fn is_loading(&self) -> bool {
        self.wanted.is_some() || self.loading.is_some()
    }

    /// Loads a source in the background. The present one stays if that fails.
    pub fn load(&mut self, request: Request) {
        (self.wanted, self.loading) = (Some(request), None);
    }

    pub fn clear(&mut self) {
        *self = Self::default();
    }

    pub(super) fn install(&mut self, mut source: Source, on_screen: Option<usize>) {
        if let Some(earlier) = self.source.take() {
            source.succeed(earlier, on_screen);
        }
        *self = Self { source: Some(source), ..Self::default() };
    }

    /// Forgets every image. What belongs to one dataset is dropped, unless that same dataset has been read again.
    pub(super) fn change_dataset(&mut self, is_same_folder: bool) {
        self.scorer = Scorer::default();
        // Predictions that are being read are numbered by the old list of images, so they must start again.
        let interrupted = self.loading.take_if(|(request, _)| request.is_for_one_dataset());
        let pending = self.wanted.take().or(interrupted.map(|(request, _)| request));
        self.wanted = pending.filter(|request| is_same_folder || !request.is_for_one_dataset());
        let outlasts =
            |source: &Source| is_same_folder || source.request.as_ref().is_some_and(|r| !r.is_for_one_dataset());
        let Some(source) = self.source.take().filter(outlasts) else { return };
        if source.detector().is_none() && !self.is_loading() {
            self.wanted.clone_from(&source.request);
        }
        self.source = source.afresh();
    }

    /// Tells whether a new source has been installed.
    pub(super) fn poll_loading(&mut self, tick: &Tick) -> bool {
        let can_start = |request: &mut Request| match request {
            Request::Model(..) => true,
            Request::Predictions(..) => !tick.dataset.images.is_empty() && !has_pending_labels(tick.dataset),
        };
        if let Some(request) = self.wanted.take_if(can_start) {
            let name = if matches!(request, Request::Model(..)) { "Loading the model" } else { "Reading predictions" };
            let (dataset, cache, messages) =
                (tick.dataset.clone(), tick.cache_folder.to_owned(), tick.messages.clone());
            let asked = request.clone();
            let job = tick.jobs.spawn(name, move |progress| {
                Lane::OnScreen.run(|| Source::load(asked, &dataset, &cache, &messages, progress))
            });
            self.loading = Some((request, job));
        }
        let Some(loaded) = self.loading.as_ref().and_then(|(_, job)| job.poll()) else { return false };
        self.loading = None;
        tick.messages.or_report(loaded).map(|source| self.install(source, tick.current)).is_some()
    }
}

/// Keeps a source's [`Results`] up to date.
#[derive(Default)]
pub(super) struct Scorer(pub Derived<(Stamp, Settings), Results>);

impl Scorer {
    /// Images that `other` learned from are held out too, so that two models are compared on the same ones.
    pub fn follow(&mut self, source: &Source, other: Option<&Source>, settings: &Settings, scope: &Scope, tick: &Tick) {
        if self.0.collect()
            && let Some(error) = self.0.error()
        {
            tick.messages.error(error);
        }
        let sources = || [Some(source), other].into_iter().flatten();
        if !sources().all(Source::is_ready_to_score) {
            return;
        }
        let source_revision = sources().map(|source| source.revision).sum();
        let stamp = Stamp { dataset_revision: tick.revision, source_revision, scope: scope.clone() };
        let earlier = self.0.latest().cloned();
        self.0.start(tick.jobs, Lane::Interactive, (stamp.clone(), settings.clone()), || {
            let flags: Vec<_> = sources().filter_map(|source| source.trained.latest()).collect();
            let inputs = Inputs {
                stamp,
                dataset: tick.dataset.clone(),
                candidates: source.candidates.clone(),
                is_model: source.detector().is_some(),
                trained: (0..tick.dataset.images.len()).map(|image| flags.iter().any(|flags| flags[image])).collect(),
                pairing: source.pairing.clone(),
                settings: settings.clone(),
            };
            move |_| Ok(Results::new(inputs, earlier.as_deref()))
        });
    }
}
