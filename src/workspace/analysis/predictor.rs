//! One model or predictions file, and its candidates for the open dataset.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::pass::{self, Pass};
use super::{CachedDetector, Candidates};
use crate::dataset::{Class, Dataset, ImageIndex, LabelState};
use crate::detect::Shapes;
use crate::detect::model::{Detector, ModelSource, Overrides};
use crate::detect::nms::{Method, NmsSettings};
use crate::detect::pairing::{ClassMap, Pairing};
use crate::eval::Protocol;
use crate::formats::{self, BoxLayout};
use crate::platform::{IS_BROWSER, desktop_only};
use crate::report::some_names;
use crate::support::Progress;
use crate::workspace::open_dataset::Tick;
use crate::workspace::{Derived, Messages, Pool};
use crate::{Error, Result};

/// Where candidates come from.
#[derive(Clone, Debug, PartialEq)]
pub enum LoadRequest {
    Model(ModelSource, Overrides),
    Predictions(PathBuf, BoxLayout),
}

impl LoadRequest {
    /// Predictions are of one dataset's images, and the built-in model knows only the sample scenes.
    pub(super) fn is_for_one_dataset(&self) -> bool {
        matches!(self, Self::Predictions(..) | Self::Model(ModelSource::Builtin, _))
    }
}

/// A number that no predictor has had before, so that results of different ones are never mistaken for each other.
fn fresh_revision() -> u64 {
    static LAST: AtomicU64 = AtomicU64::new(0);
    LAST.fetch_add(1, Relaxed) + 1
}

#[derive(Default)]
pub struct Predictor {
    pub name: String,
    /// `None` for a model that was trained here.
    pub request: Option<LoadRequest>,
    pub classes: Vec<Class>,
    pub(super) pairing: Arc<Pairing>,
    pub(super) candidates: Vec<Option<Candidates>>,
    pub(super) revision: u64,
    /// `None` for predictions, whose candidates are all there from the start.
    model: Option<RunningModel>,
}

struct RunningModel {
    detector: Arc<CachedDetector>,
    pass: Pass,
    /// All candidates of the image on screen, even if the dataset is too large for every image to keep them all.
    on_screen: Derived<ImageIndex, Candidates>,
    /// An earlier model's candidates, shown until this one's arrive.
    stand_in: Option<(ImageIndex, Candidates)>,
    /// For each image, whether the model learned from it.
    trained_on: Derived<(), Vec<bool>>,
}

impl RunningModel {
    fn new(detector: Arc<CachedDetector>, pass: Pass) -> Self {
        Self { detector, pass, on_screen: Derived::default(), stand_in: None, trained_on: Derived::default() }
    }
}

impl Predictor {
    pub(super) fn load(
        request: LoadRequest,
        dataset: &Dataset,
        cache: &Path,
        messages: &Messages,
        progress: &Progress,
    ) -> Result<Self> {
        let predictor = match &request {
            LoadRequest::Model(model, overrides) => {
                let detector = Detector::load_with(model, overrides, progress)?;
                Self::of_detector(CachedDetector::new(Arc::new(detector), Some(cache)), true)
            }
            LoadRequest::Predictions(..) if IS_BROWSER => return Err(desktop_only()),
            LoadRequest::Predictions(path, layout) => {
                let formats::Predictions { classes, detections, problems, .. } =
                    formats::read_predictions(path, dataset, *layout)?;
                if let Some(first) = problems.first() {
                    messages.warn(format!("Problems in the predictions: {}. The first: {first}", problems.len()));
                }
                let name = path.file_name().unwrap_or_default().display().to_string();
                let candidates = detections.into_iter().map(|all| Some(pass::best_first(all).into())).collect();
                Self { name, classes, candidates, ..Self::default() }
            }
        };
        Ok(Self { request: Some(request), ..predictor })
    }

    pub(super) fn of_detector(detector: CachedDetector, whole_dataset: bool) -> Self {
        let info = detector.detector().info();
        let (name, classes) = (info.name.clone(), info.classes.clone());
        let model = RunningModel::new(Arc::new(detector), if whole_dataset { Pass::Due } else { Pass::Stopped });
        Self { name, classes, model: Some(model), ..Self::default() }
    }

    /// Shows the boxes of the predictor that this one replaces, until it has its own.
    pub(super) fn succeed(&mut self, earlier: &Self, on_screen: ImageIndex) {
        if let Some(model) = &mut self.model {
            model.stand_in = earlier.candidates(on_screen).map(|candidates| (on_screen, candidates.clone()));
        }
    }

    /// The same model with nothing known of any image, for another dataset. `None` for predictions.
    pub(super) fn afresh(self) -> Option<Self> {
        Some(Self { model: Some(RunningModel::new(self.model?.detector, Pass::Due)), candidates: Vec::new(), ..self })
    }

    /// Has a model look at these images again. A pass that is under way starts anew, since it may have read them.
    pub(super) fn forget(&mut self, images: &[ImageIndex]) {
        let Some(model) = &mut self.model else { return };
        let pass = if matches!(model.pass, Pass::Stopped) { Pass::Stopped } else { Pass::Due };
        *model = RunningModel::new(model.detector.clone(), pass);
        for &image in images {
            if let Some(candidates) = self.candidates.get_mut(image) {
                *candidates = None;
            }
        }
        self.revision = fresh_revision();
    }

    pub fn detector(&self) -> Option<&Arc<Detector>> {
        self.model.as_ref().map(|model| model.detector.detector())
    }

    /// Whether it is the dataset's own model, not one that the user has opened.
    pub fn is_trained_here(&self) -> bool {
        self.request.is_none()
    }

    /// The NMS that it gets until the user says otherwise. Predictions are taken to have been through it.
    pub fn usual_nms(&self) -> Method {
        self.detector().map_or(Method::Off, |detector| detector.info().usual_nms())
    }

    /// The same for the limit on detections, which is higher in tiles.
    pub fn usual_limit(&self) -> usize {
        self.detector().map_or(NmsSettings::default().max_detections, |detector| detector.info().usual_limit())
    }

    /// The protocol that scores its shapes, if it gives any.
    pub fn shape_protocol(&self) -> Option<Protocol> {
        let Some(detector) = self.detector() else {
            return Protocol::for_shapes_of(self.candidates.iter().flatten().flat_map(|all| all.iter()));
        };
        Some(match detector.info().shapes? {
            Shapes::Masks => Protocol::CocoMasks,
            Shapes::OrientedBoxes => Protocol::Obb,
        })
    }

    pub fn pairing(&self) -> &Arc<Pairing> {
        &self.pairing
    }

    pub(super) fn pair(&mut self, dataset: &Dataset, map: &ClassMap) {
        (self.pairing, self.revision) =
            (Arc::new(Pairing::with_map(&self.classes, &dataset.classes, map)), fresh_revision());
    }

    pub fn candidates(&self, image: ImageIndex) -> Option<&Candidates> {
        let held = self.candidates.get(image).and_then(Option::as_ref);
        let Some(RunningModel { on_screen, stand_in, .. }) = &self.model else { return held };
        let whole = on_screen.latest().filter(|_| on_screen.key() == Some(&image)).map(|whole| &**whole);
        whole.or(held).or(stand_in.as_ref().filter(|(of, _)| *of == image).map(|(_, candidates)| candidates))
    }

    /// Why the image on screen has no candidates, if it never will.
    pub fn failure(&self, image: ImageIndex) -> Option<&Error> {
        self.model.as_ref().filter(|model| model.on_screen.key() == Some(&image))?.on_screen.error()
    }

    pub fn is_detecting(&self) -> bool {
        matches!(self.model, Some(RunningModel { pass: Pass::Due | Pass::Running { .. }, .. }))
    }

    /// Whether there are images that the model has not been tried on and is not about to be.
    pub fn is_stopped(&self) -> bool {
        matches!(self.model, Some(RunningModel { pass: Pass::Stopped, .. }))
    }

    /// Goes on with the images that have no candidates.
    pub(super) fn resume(&mut self) {
        if let Some(RunningModel { pass: pass @ (Pass::Stopped | Pass::Complete), .. }) = &mut self.model {
            *pass = Pass::Due;
        }
    }

    /// How many candidates each image keeps for the plots, if that has left any out.
    pub fn allowance(&self) -> Option<usize> {
        let allowance = pass::candidate_allowance(self.candidates.len(), self.detector()?.info());
        let is_cut = |candidates: &Candidates| candidates.len() >= allowance;
        self.candidates.iter().flatten().take(100).any(is_cut).then_some(allowance)
    }

    /// For each image, whether the model learned from it. Until that is known no score may be shown.
    pub(super) fn trained_on(&self) -> Option<&[bool]> {
        let Some(RunningModel { trained_on, .. }) = &self.model else { return Some(&[]) };
        trained_on.key().map(|()| trained_on.latest().map_or(&[][..], |flags| flags))
    }

    /// Names the dataset's classes that have no partner, if there are any.
    pub fn unpaired_note(&self) -> Option<String> {
        let (names, unpaired) = (self.pairing.names(), self.pairing.only_in_dataset());
        let list = some_names(unpaired.iter().map(|class| names[*class].as_str()));
        (!unpaired.is_empty()).then(|| format!("{} has no class for {list}.", self.name))
    }

    pub(super) fn poll(&mut self, tick: &Tick) {
        self.candidates.resize(tick.dataset.images.len(), None);
        let Some(RunningModel { detector, pass, on_screen, trained_on, .. }) = &mut self.model else { return };
        let (candidates, info) = (&mut self.candidates, detector.detector().info());
        let allowance = pass::candidate_allowance(tick.dataset.images.len(), info);
        let mut has_news = trained_on.collect();
        if on_screen.collect()
            && let (Some(&image), Some(whole)) = (on_screen.key(), on_screen.latest())
            && candidates[image].is_none()
        {
            (candidates[image], has_news) = (Some(pass::within_allowance(whole, allowance, info)), true);
        }
        let is_whole = |image: &ImageIndex| candidates[*image].as_ref().is_some_and(|held| held.len() < allowance);
        if let Some(image) = tick.current.filter(|image| !is_whole(image)) {
            on_screen.start(tick.jobs, Pool::OnScreen, image, || {
                let (detector, path) = (detector.clone(), tick.dataset.image_path(image));
                move |_| detector.detect_file(&path).map(|all| pass::best_first(all).into())
            });
        }
        let is_screen_served =
            tick.current.is_none_or(|image| candidates[image].is_some() || on_screen.key() == Some(&image));
        if matches!(pass, Pass::Due) && is_screen_served && !has_pending_labels(tick.dataset) {
            *pass = Pass::start(detector, candidates, tick);
        }
        has_news |= pass.collect(candidates, &self.name, tick.messages);
        trained_on.start(tick.jobs, Pool::Interactive, (), || {
            let (detector, dataset) = (detector.detector().clone(), tick.dataset.clone());
            move |progress| detector.info().trained_among(&dataset, progress)
        });
        if has_news {
            self.revision = fresh_revision();
        }
    }
}

pub(super) fn has_pending_labels(dataset: &Dataset) -> bool {
    dataset.images.iter().any(|image| image.state == LabelState::Pending)
}
