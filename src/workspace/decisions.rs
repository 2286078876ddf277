//! `.lookonce/decisions.json`: what the user has decided about a dataset, other than its labels.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::analysis::{LoadRequest, PredictorSlot, Scope};
use super::proposals::Calibration;
use super::{Job, Jobs, OpenDataset, Services};
use crate::dataset::editing::classes;
use crate::dataset::{ClassIndex, Dataset, Geometry, ImageIndex, Object, Shape};
use crate::detect::model::{ModelSource, Overrides};
use crate::detect::nms::NmsSettings;
use crate::detect::pairing::ClassMap;
use crate::eval::suspects::Suspicion;
use crate::formats::{BoxLayout, NOTES_FOLDER, with_slashes, write_inside};
use crate::geometry::{Point, Rect};
use crate::platform::Instant;
use crate::report::{NotWrong, Settings};
use crate::support::{AtPath, canonical};
use crate::{Error, Result};

/// Version 1 lacks the classes' confidences, the slice and `not_wrong`, which then take their defaults.
/// Version 2 has only upright boxes among the `rejected`.
const VERSION: u32 = 3;
/// A slider makes many decisions in a row.
const PAUSE: Duration = Duration::from_millis(400);

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Decisions {
    version: u32,
    /// The names that the class numbers below stood for.
    classes: Vec<String>,
    main: Choice,
    compared: Choice,
    thresholds: Settings,
    pinned_nms: Option<NmsSettings>,
    scope: Scope,
    /// For each image, the class and place of the proposals that were turned down.
    rejected: BTreeMap<String, Vec<(ClassIndex, Place)>>,
    /// For each image, the suspect labels that were dismissed.
    not_wrong: BTreeMap<String, Vec<Suspicion>>,
    least_score: Option<f64>,
    learnt_score: Calibration,
    keep_training: Option<bool>,
}

/// As much of an object's shape as tells whether a proposal repeats it.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
enum Place {
    Sides([f64; 4]),
    Corners([[f64; 2]; 4]),
}

impl Place {
    fn of(object: &Object) -> Option<Self> {
        match object.geometry() {
            Some(Geometry::OrientedBox(corners)) => Some(Self::Corners(corners.map(|corner| [corner.x, corner.y]))),
            _ => Some(Self::Sides(object.bounds()?.sides())),
        }
    }

    fn object(&self, class: ClassIndex) -> Object {
        match *self {
            Self::Sides([x1, y1, x2, y2]) => Object::boxed(class, Rect::new(x1, y1, x2, y2)),
            Self::Corners(corners) => {
                let geometry = Geometry::OrientedBox(corners.map(|[x, y]| Point::new(x, y)));
                Object { class, rect: geometry.extent(), shape: Shape::new(geometry), ..Object::default() }
            }
        }
    }
}

/// A model or predictions. A path in the dataset is relative to its root, so that it still holds in a copy.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Choice {
    model: Option<String>,
    overrides: Overrides,
    predictions: Option<String>,
    box_layout: BoxLayout,
    pairing: ClassMap,
}

impl Choice {
    fn of(slot: &PredictorSlot, root: &Path) -> Self {
        let stated = |path: &Path| {
            let path = std::path::absolute(path).unwrap_or_default();
            // The root is canonical, and the way to it may have been a link, a mapped drive or another spelling.
            let real = canonical(&path).ok().filter(|real| real.starts_with(root) && !path.starts_with(root));
            let path = real.unwrap_or(path);
            with_slashes(&path.strip_prefix(root).map_or(path.clone(), |inner| Path::new(".").join(inner)))
        };
        let choice = Self { pairing: slot.class_map().clone(), ..Self::default() };
        match slot.request().cloned() {
            Some(LoadRequest::Model(ModelSource::File(path), overrides)) => {
                Self { model: Some(stated(&path)), overrides, ..choice }
            }
            Some(LoadRequest::Model(model, overrides)) => Self { model: Some(model.to_string()), overrides, ..choice },
            Some(LoadRequest::Predictions(path, box_layout)) => {
                Self { predictions: Some(stated(&path)), box_layout, ..choice }
            }
            None => choice,
        }
    }

    fn restore(self, slot: &mut PredictorSlot, root: &Path) {
        let path = |stated: &Path| root.join(stated).components().collect();
        let request = match self.model.and_then(|model| model.parse().ok()) {
            Some(ModelSource::File(file)) => Some(LoadRequest::Model(ModelSource::File(path(&file)), self.overrides)),
            // The dataset may be somebody else's, and nothing is downloaded unasked.
            Some(model) => model.is_at_hand().then_some(LoadRequest::Model(model, self.overrides)),
            None => self.predictions.map(|file| LoadRequest::Predictions(path(file.as_ref()), self.box_layout)),
        };
        slot.restore(request, self.pairing);
    }
}

impl Decisions {
    pub fn of(open: &OpenDataset) -> Self {
        let OpenDataset { dataset, analysis, proposals, .. } = open;
        let placed = |object: &Object| Some((object.class, Place::of(object)?));
        let path = |image: ImageIndex| with_slashes(&dataset.images[image].path);
        let rejected = proposals
            .rejected
            .iter()
            .filter(|(_, objects)| !objects.is_empty())
            .map(|(&image, objects)| (path(image), objects.iter().filter_map(placed).collect()));
        Self {
            version: VERSION,
            classes: dataset.classes.iter().map(|class| class.name.clone()).collect(),
            main: Choice::of(&analysis.main, &dataset.root),
            compared: Choice::of(&analysis.compared, &dataset.root),
            thresholds: analysis.settings.clone(),
            pinned_nms: analysis.pinned().cloned(),
            scope: Scope { only: None, ..analysis.scope.clone() },
            rejected: rejected.collect(),
            not_wrong: analysis.not_wrong.iter().map(|(image, all)| (path(*image), all.clone())).collect(),
            least_score: proposals.fixed_score,
            learnt_score: proposals.calibration.clone(),
            keep_training: open.training.keep_training_choice(),
        }
    }

    /// `None` if nothing has been decided about the dataset at `root`.
    pub fn read(root: &Path) -> Result<Option<Self>> {
        let path = root.join(file());
        let Some(bytes) = path.is_file().then(|| std::fs::read(&path).at(&path)).transpose()? else { return Ok(None) };
        let stated: serde_json::Value = serde_json::from_slice(&bytes).at(&path)?;
        if stated["version"].as_u64() > Some(VERSION.into()) {
            return Err(Error::file(path, "was written by a newer lookonce, so it is neither used nor changed"));
        }
        Self::deserialize(stated).map(Some).at(path)
    }

    pub fn restore(mut self, open: &mut OpenDataset) {
        let OpenDataset { dataset, analysis, proposals, training, .. } = open;
        let now: Vec<_> = (0..self.classes.len()).map(|class| self.class_now(class, dataset)).collect();
        let now = |class: ClassIndex| now.get(class).copied().flatten();
        analysis.not_wrong = self.not_wrong(dataset).into();
        for own in self.pinned_nms.iter_mut().map(|nms| &mut nms.class_iou).chain(self.thresholds.class_thresholds()) {
            *own = own.iter().filter_map(|(&class, &threshold)| Some((now(class)?, threshold))).collect();
        }
        self.main.restore(&mut analysis.main, &dataset.root);
        self.compared.restore(&mut analysis.compared, &dataset.root);
        analysis.pair(dataset);
        analysis.pin(self.pinned_nms);
        self.scope.split.take_if(|split| !open.summary.images_by_split.contains_key(split));
        (analysis.settings, analysis.scope) = (self.thresholds, self.scope);
        let images = dataset.images.iter().take(if self.rejected.is_empty() { 0 } else { usize::MAX });
        let images: HashMap<_, _> = images.map(|entry| with_slashes(&entry.path)).zip(0..).collect();
        let object = |(class, place): &(ClassIndex, Place)| place.object(now(*class).unwrap_or(usize::MAX));
        let rejected =
            self.rejected.iter().filter_map(|(path, all)| Some((*images.get(path)?, all.iter().map(object).collect())));
        (proposals.rejected, proposals.fixed_score) = (rejected.collect(), self.least_score);
        proposals.calibration = self.learnt_score;
        if let Some(keeps) = self.keep_training {
            training.set_keep_training(keeps);
        }
    }

    /// The dismissed suspects, in the dataset's images and classes as they are now.
    pub fn not_wrong(&self, dataset: &Dataset) -> NotWrong {
        let now = |old: &Suspicion| {
            let class = (old.class < self.classes.len()).then(|| self.class_now(old.class, dataset))??;
            Some(Suspicion { class, ..*old })
        };
        let images = dataset.images.iter().enumerate().filter(|_| !self.not_wrong.is_empty());
        let dismissed =
            images.filter_map(|(image, entry)| Some((image, self.not_wrong.get(&with_slashes(&entry.path))?)));
        dismissed.map(|(image, all)| (image, all.iter().filter_map(now).collect())).collect()
    }

    /// Where a class is now: under its name or, if a command has renamed it since, at its number.
    fn class_now(&self, class: ClassIndex, dataset: &Dataset) -> Option<ClassIndex> {
        let (name, own) = (&self.classes[class], dataset.classes.get(class).filter(|own| !own.is_removed()));
        let is_same = own.is_some_and(|own| own.name == *name);
        let renamed = || own.is_some_and(|own| !self.classes.contains(&own.name)).then_some(class);
        is_same.then_some(class).or_else(|| classes::find(&dataset.classes, name)).or_else(renamed)
    }
}

fn file() -> PathBuf {
    Path::new(NOTES_FOLDER).join("decisions.json")
}

/// Keeps the file up to date, from the user's first decision on: browsing writes nothing. The default never writes.
#[derive(Default)]
pub struct DecisionsFile {
    /// The dataset's root, and what need not be written there again.
    known: Option<(PathBuf, Decisions)>,
    has_decided: bool,
    due_at: Option<Instant>,
    writing: Option<Job<()>>,
}

impl DecisionsFile {
    pub fn new(root: &Path, at_opening: Decisions) -> Self {
        Self { known: Some((root.to_owned(), at_opening)), ..Self::default() }
    }

    /// To be told of each command. Even going to another image may teach the proposals' score.
    pub fn notice(&mut self, is_decision: bool) {
        self.has_decided |= is_decision;
        if self.has_decided && self.known.is_some() {
            self.due_at.get_or_insert(Instant::now() + PAUSE);
        }
    }

    pub fn is_due(&mut self, services: &Services) -> bool {
        if let Some(Err(error)) = Job::take_finished(&mut self.writing) {
            services.messages.warn(format!("Models and thresholds will not be remembered for this dataset. {error}"));
            self.known = None;
        }
        let Some(wait) = self.due_at.map(|due_at| due_at.saturating_duration_since(Instant::now())) else {
            return false;
        };
        if !wait.is_zero() {
            services.jobs.wake_after(wait);
        }
        wait.is_zero() && self.writing.is_none()
    }

    pub fn write(&mut self, decisions: Decisions, jobs: &Jobs) {
        self.due_at = None;
        let Some((root, known)) = self.known.as_mut().filter(|(_, known)| self.has_decided && *known != decisions)
        else {
            return;
        };
        known.clone_from(&decisions);
        let (root, earlier) = (root.clone(), self.writing.take());
        self.writing = Some(jobs.spawn_unlisted("Saving the thresholds", move |_| {
            earlier.map(Job::wait);
            write_inside(&root, &file(), &serde_json::to_vec(&decisions).at(file())?)
        }));
    }

    pub fn wait(&mut self) {
        self.writing.take().map(Job::wait);
    }
}
