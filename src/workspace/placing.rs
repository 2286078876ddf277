//! Proposes landmarks for the selected boxes that have none. They become labels only when accepted.

use std::sync::Arc;

use super::open_dataset::Tick;
use super::{Derived, Job, Photo, PhotoVersions, Pool, Same, Selection};
use crate::dataset::editing::objects::placed;
use crate::dataset::{Class, Dataset, ImageIndex, Landmark, Object};
use crate::detect::model::Detector;
use crate::geometry::Rect;
use crate::support::{Progress, yielding_pool};
use crate::train::landmarks::{Placer, usual_landmarks};
use crate::{Result, imaging};

/// What landmarks are proposed for.
#[derive(Clone, PartialEq)]
struct Request {
    photo: Photo,
    objects: Vec<Object>,
    classes: Same<Vec<Class>>,
    /// For each object, whether a network knows its class. A later one does not move points that the user is looking at.
    are_known: Vec<bool>,
}

#[derive(Default)]
pub struct Placing {
    /// What has been learned from the labels, for the classes that the model does not know.
    learned: Option<Arc<Placer>>,
    learning: Option<Job<Option<Placer>>>,
    /// The revision that learning last began at.
    learned_at: Option<u64>,
    request: Option<Request>,
    /// For each of a request's objects.
    proposed: Derived<Request, Vec<Vec<Landmark>>>,
}

impl Placing {
    /// The landmarks that are proposed for an object of the image on screen.
    pub fn proposed_for(&self, object: &Object) -> Option<&[Landmark]> {
        let (made, wanted) = (self.proposed.key()?, self.request.as_ref()?);
        let is_current =
            made.photo == wanted.photo && made.classes == wanted.classes && wanted.objects.contains(object);
        let position = made.objects.iter().position(|own| own == object).filter(|_| is_current)?;
        Some(&self.proposed.latest()?[position][..]).filter(|landmarks| landmarks.iter().any(Landmark::is_placed))
    }

    pub(super) fn poll(
        &mut self,
        tick: &Tick,
        selection: &Selection,
        detector: Option<&Arc<Detector>>,
        photos: &PhotoVersions,
    ) {
        if let Some(learned) = Job::take_finished(&mut self.learning).and_then(|end| tick.messages.or_report(end)?) {
            self.learned = Some(Arc::new(learned));
        }
        self.proposed.collect();
        let (dataset, classes) = (tick.dataset, &tick.dataset.classes);
        let is_bare = |object: &&Object| {
            classes.get(object.class).is_some_and(|class| !class.landmarks.names.is_empty())
                && object.rect.is_some_and(|rect| rect.area() > 0.0 && !object.flags.crowd)
                && placed(object).next().is_none()
        };
        let bare = |image: ImageIndex| {
            let selected = selection.objects().iter().filter_map(|&at| dataset.images[image].objects.get(at));
            Vec::from_iter(selected.filter(is_bare).cloned())
        };
        self.request = None;
        let Some((image, objects)) = tick.current.map(|image| (image, bare(image))) else { return };
        if objects.is_empty() {
            return;
        }
        let model_knows = |object: &Object| {
            let model = detector.and_then(|detector| detector.model());
            model.is_some_and(|model| Placer::model_knows(model, &classes[object.class]))
        };
        if !objects.iter().all(model_knows) {
            self.learn(tick);
        }
        let is_learned = |object: &Object| self.learned.as_ref().is_some_and(|own| own.knows(&classes[object.class]));
        let request = Request {
            photo: photos.at(&dataset.image_path(image)),
            are_known: objects.iter().map(|object| model_knows(object) || is_learned(object)).collect(),
            classes: Same(classes.clone()),
            objects,
        };
        self.proposed.abandon_unless(&request).start(tick.jobs, Pool::OnScreen, request.clone(), || {
            let (dataset, request) = (dataset.clone(), request.clone());
            let (detector, learned) = (detector.cloned(), self.learned.clone());
            move |progress: &Progress| {
                let of_model = detector.and_then(|detector| Placer::of_model(detector.model()?));
                propose(&dataset, &request, [of_model.as_ref(), learned.as_deref()], progress)
            }
        });
        self.request = Some(request);
    }

    fn learn(&mut self, tick: &Tick) {
        if self.learning.is_none() && self.learned_at.replace(tick.revision) != Some(tick.revision) {
            let (dataset, earlier) = (tick.dataset.clone(), self.learned.clone());
            self.learning = Some(tick.jobs.spawn_unlisted("Learning the landmarks", move |progress| {
                yielding_pool(3)?.install(|| Placer::learn(&dataset, earlier.as_deref(), progress))
            }));
        }
    }
}

/// By the first of `placers` that knows an object's class, or else as the class's landmarks usually lie in their box.
fn propose(
    dataset: &Dataset,
    request: &Request,
    placers: [Option<&Placer>; 2],
    progress: &Progress,
) -> Result<Vec<Vec<Landmark>>> {
    let picture = imaging::load(&request.photo.path)?;
    let (bounds, mut all) = (Rect::from(picture.full_size), Vec::new());
    for object in &request.objects {
        progress.check()?;
        let (class, rect) = (&dataset.classes[object.class], object.rect.unwrap_or_default());
        let mut landmarks = match placers.into_iter().flatten().find(|placer| placer.knows(class)) {
            Some(placer) => placer.place(&picture, &rect),
            None => usual_landmarks(dataset, object.class, &rect),
        };
        landmarks.truncate(class.landmarks.names.len());
        for landmark in &mut landmarks {
            *landmark = match landmark.is_placed() && bounds.contains(landmark.position) {
                true => Landmark { position: landmark.position.to_tenths(), ..*landmark },
                false => Landmark::default(),
            };
        }
        all.push(landmarks);
    }
    Ok(all)
}
