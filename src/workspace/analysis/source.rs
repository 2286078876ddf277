//! One model or predictions file, and its candidates for the open dataset.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::pass::{self, Pass};
use super::{CachedDetector, Candidates, Derived, Lane};
use crate::dataset::{Class, Dataset, Detection, ImageIndex, LabelState};
use crate::detect::model::{Detector, ModelSource, Overrides};
use crate::detect::pairing::{ClassMap, Pairing};
use crate::formats::{self, BoxLayout};
use crate::report::some_names;
use crate::support::Progress;
use crate::workspace::{Job, Messages, Tick};
use crate::{Error, Result};

/// Where candidates come from.
#[derive(Clone, Debug, PartialEq)]
pub enum Request {
    Model(ModelSource, Overrides),
    Predictions(PathBuf, BoxLayout),
}

impl Request {
    /// Predictions are of one dataset's images, and the built-in model knows only the sample scenes.
    pub(super) fn is_for_one_dataset(&self) -> bool {
        matches!(self, Self::Predictions(..) | Self::Model(ModelSource::Builtin, _))
    }
}

/// A number that no source has had before, so that results of different sources are never mistaken for each other.
fn fresh_revision() -> u64 {
    static LAST: AtomicU64 = AtomicU64::new(0);
    LAST.fetch_add(1, Relaxed) + 1
}

#[derive(Default)]
pub struct Source {
    pub name: String,
    /// `None` for a model that is being trained here.
    pub request: Option<Request>,
    pub classes: Vec<Class>,
    pub(super) revision: u64,
    pub(super) pairing: Arc<Pairing>,
    pub(super) candidates: Vec<Option<Candidates>>,
    pub(super) trained: Derived<(), Vec<bool>>,
    /// Whether to start on the images that have no candidates yet.
    pub(super) pass_is_due: bool,
    map: ClassMap,
    paired_with: Option<Arc<Vec<Class>>>,
    detector: Option<Arc<CachedDetector>>,
    pass: Option<Pass>,
    has_tried_all: bool,
    failures: Vec<Error>,
    /// All candidates of the image on screen, even if the dataset is too large for every image to keep them all.
    on_screen: Derived<ImageIndex, Candidates>,
    /// An earlier model's candidates, shown until this one's arrive.
    stand_in: Option<(ImageIndex, Candidates)>,
}

impl Source {
    pub(super) fn load(
        request: Request,
        dataset: &Dataset,
        cache: &Path,
        messages: &Messages,
        progress: &Progress,
    ) -> Result<Self> {
        let source = match &request {
            Request::Model(model, overrides) => {
                let detector = Detector::load_with(model, overrides, progress)?;
                Self::of_detector(CachedDetector::new(Arc::new(detector), Some(cache)))
            }
            Request::Predictions(path, layout) => {
                let predictions = formats::read_predictions(path, dataset, *layout)?;
                if let Some(first) = predictions.problems.first() {
                    messages.warn(format!(
                        "Problems in the predictions: {}. The first: {first}",
                        predictions.problems.len()
                    ));
                }
                Self {
                    name: path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
                    classes: predictions.classes,
                    candidates: predictions
                        .detections
                        .into_iter()
                        .map(|all| Some(pass::best_first(all).into()))
                        .collect(),
                    ..Self::default()
                }
            }
        };
        Ok(Self { request: Some(request), ..source })
    }

    pub(super) fn of_detector(detector: CachedDetector) -> Self {
        let info = detector.detector().info();
        let (name, classes) = (info.name.clone(), info.classes.clone());
        Self { name, classes, detector: Some(Arc::new(detector)), pass_is_due: true, ..Self::default() }
    }

    /// Takes over from the source that this one replaces, if that had the same classes.
    pub(super) fn succeed(&mut self, earlier: Self, on_screen: Option<ImageIndex>) {
        if earlier.classes == self.classes {
            self.stand_in = on_screen.and_then(|image| Some((image, earlier.candidates(image)?.clone())));
            self.map = earlier.map;
        }
    }

    pub fn detector(&self) -> Option<&Arc<Detector>> {
        self.detector.as_deref().map(CachedDetector::detector)
    }

    /// Whether its detections are taken to need no NMS until the user says otherwise.
    pub fn is_suppressed(&self) -> bool {
        self.detector().is_none_or(|detector| detector.info().already_suppressed)
    }

    pub fn pairing(&self) -> &Arc<Pairing> {
        &self.pairing
    }

    pub fn class_map(&self) -> &ClassMap {
        &self.map
    }

    pub fn set_class_map(&mut self, map: ClassMap) {
        (self.map, self.paired_with) = (map, None);
    }

    pub fn candidates(&self, image: ImageIndex) -> Option<&Candidates> {
        let whole = self.on_screen.latest().filter(|_| self.on_screen.key() == Some(&image)).map(|whole| &**whole);
        let stand_in = self.stand_in.as_ref().filter(|(of, _)| *of == image).map(|(_, candidates)| candidates);
        whole.or(self.candidates.get(image)?.as_ref()).or(stand_in)
    }

    /// Why the image on screen has no candidates, if it never will.
    pub fn failure(&self, image: ImageIndex) -> Option<&Error> {
        self.on_screen.error().filter(|_| self.on_screen.key() == Some(&image))
    }

    pub fn is_detecting(&self) -> bool {
        self.pass.is_some() || self.pass_is_due
    }

    /// Whether there are images that the model has not been tried on and is not about to be.
    pub fn is_stopped(&self) -> bool {
        self.detector.is_some() && !self.is_detecting() && !self.has_tried_all
    }

    /// Goes on with the images that have no candidates.
    pub fn resume(&mut self) {
        self.pass_is_due = self.detector.is_some() && self.pass.is_none();
    }

    /// How many candidates each image keeps for the plots, if that has left any out.
    pub fn allowance(&self) -> Option<usize> {
        let allowance = pass::candidate_allowance(self.candidates.len());
        let is_cut = |candidates: &Candidates| candidates.len() >= allowance;
        (self.detector.is_some() && self.candidates.iter().flatten().take(100).any(is_cut)).then_some(allowance)
    }

    /// The same model with nothing known of any image, for another dataset. `None` for predictions.
    pub(super) fn afresh(self) -> Option<Self> {
        let Self { name, request, classes, detector, .. } = self;
        Some(Self { name, request, classes, detector: Some(detector?), pass_is_due: true, ..Self::default() })
    }

    pub(super) fn poll(&mut self, tick: &Tick) {
        self.candidates.resize(tick.dataset.images.len(), None);
        self.pair(&tick.dataset.classes);
        if let Some(detector) = self.detector.clone() {
            self.follow_screen(&detector, tick);
            self.follow_pass(&detector, tick);
            self.find_trained(&detector, tick);
        }
    }

    fn pair(&mut self, classes: &Arc<Vec<Class>>) {
        let earlier = self.paired_with.replace(classes.clone());
        if earlier.as_ref().is_some_and(|earlier| Arc::ptr_eq(earlier, classes)) {
            return;
        }
        // A class that is renamed keeps its partner.
        if let Some(earlier) = earlier.filter(|earlier| earlier.len() == classes.len()) {
            for (model_class, class) in self.classes.iter().enumerate() {
                if let Some(partner) = self.pairing.dataset_class(model_class)
                    && !classes[partner].is_removed()
                    && classes.iter().all(|class| class.name != earlier[partner].name)
                {
                    self.map.insert(class.name.clone(), Some(classes[partner].name.clone()));
                }
            }
        }
        self.pairing = Arc::new(Pairing::with_map(&self.classes, classes, &self.map));
        self.revision = fresh_revision();
    }

    fn follow_screen(&mut self, detector: &Arc<CachedDetector>, tick: &Tick) {
        let allowance = pass::candidate_allowance(self.candidates.len());
        if self.on_screen.collect()
            && let (Some(&image), Some(whole)) = (self.on_screen.key(), self.on_screen.latest())
            && self.candidates[image].is_none()
        {
            self.candidates[image] = Some(pass::within_allowance(whole, allowance));
            self.revision = fresh_revision();
        }
        let is_whole = |image: &ImageIndex| self.candidates[*image].as_ref().is_some_and(|held| held.len() < allowance);
        if let Some(image) = tick.current.filter(|image| !is_whole(image)) {
            self.on_screen.start(tick.jobs, Lane::OnScreen, image, || {
                let (detector, path) = (detector.clone(), tick.dataset.image_path(image));
                move |_| detector.detect_file(&path).map(|all: Vec<Detection>| pass::best_first(all).into())
            });
        }
    }

    fn follow_pass(&mut self, detector: &Arc<CachedDetector>, tick: &Tick) {
        let is_screen_served =
            tick.current.is_none_or(|image| self.candidates[image].is_some() || self.failure(image).is_some());
        if self.pass_is_due && is_screen_served && !has_pending_labels(tick.dataset) {
            let missing: Vec<_> =
                (0..self.candidates.len()).filter(|image| self.candidates[*image].is_none()).collect();
            self.has_tried_all = missing.is_empty();
            self.pass = (!missing.is_empty()).then(|| Pass::start(detector.clone(), missing, tick));
            self.pass_is_due = false;
        }
        let Some(pass) = &self.pass else { return };
        let outcome = Job::poll(&pass.job);
        for (image, candidates) in pass.arrivals.try_iter() {
            match candidates {
                Ok(candidates) => {
                    self.candidates[image].get_or_insert(candidates);
                    self.revision = fresh_revision();
                }
                Err(error) => self.failures.push(error),
            }
        }
        if let Some(outcome) = outcome {
            self.pass = None;
            self.has_tried_all = tick.messages.or_report(outcome).is_some();
            let failures: Vec<_> = self.failures.drain(..).map(|error| error.to_string()).collect();
            if let Some(first) = failures.first() {
                tick.messages.warn(format!(
                    "Images that {} could not be run on: {}. The first: {first}",
                    self.name,
                    failures.len()
                ));
            }
        }
    }

    fn find_trained(&mut self, detector: &Arc<CachedDetector>, tick: &Tick) {
        if self.trained.collect() {
            self.revision = fresh_revision();
        }
        self.trained.start(tick.jobs, Lane::Interactive, (), || {
            let (detector, dataset) = (detector.detector().clone(), tick.dataset.clone());
            move |progress| detector.info().trained_among(&dataset, progress)
        });
    }

    /// Whether it is known which images the model learned from. Until then no score may be shown.
    pub(super) fn is_ready_to_score(&self) -> bool {
        self.detector.is_none() || self.trained.key().is_some()
    }

    /// Names the dataset's classes that have no partner, if there are any.
    pub fn unpaired_note(&self) -> Option<String> {
        let (names, unpaired) = (self.pairing.names(), self.pairing.only_in_dataset());
        let list = some_names(unpaired.iter().map(|class| names[*class].as_str()));
        (!unpaired.is_empty()).then(|| format!("{} has no class for {list}.", self.name))
    }
}

pub(super) fn has_pending_labels(dataset: &Dataset) -> bool {
    dataset.images.iter().any(|image| image.state == LabelState::Pending)
}
