//! Which of a dataset's images are learned from.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use parking_lot::Mutex;
use rayon::prelude::*;

use super::samples::Samples;
use super::scene::choose_tiling;
use super::{Encoder, Heads, Request, Scene, Urgency};
use crate::dataset::{Dataset, ImageEntry, ImageIndex, LabelState, Object};
use crate::detect::tiling::{ObjectSizes, Tile, Tiles, Tiling};
use crate::support::Progress;
use crate::{Error, Result};

/// These bound a fit's time and memory. More would teach linear heads little, and the small detector learns from all.
const MOST_IMAGES: usize = 600;
const MOST_LABELS: usize = 3000;
/// Of one image in tiles. Each counts as an image.
const MOST_TILES: usize = 12;

/// The images to learn from, with what the user has said of them. A test split is never among them.
pub struct Examples<'a> {
    dataset: &'a Dataset,
    /// The most telling first.
    images: Vec<(ImageIndex, Said)>,
    /// Those after `images` that the tiles leave no room for.
    spare: Vec<(ImageIndex, Said)>,
    tiling: Option<Tiling>,
}

#[derive(Clone)]
struct Said {
    entry: Arc<ImageEntry>,
    rejected: Vec<Object>,
    is_complete: bool,
}

/// The samples of images that have been learned from, so that a fit reads only those that have changed.
#[derive(Default)]
pub struct Memory(Mutex<HashMap<ImageIndex, Remembered>>);

type Remembered = (Said, Option<Tiling>, Result<Vec<Arc<Samples>>>);

/// Heads that were fitted without running a network on any image.
pub struct Fitted {
    pub heads: Arc<Heads>,
    /// The images that have yet to be encoded.
    pub missing: Vec<Request>,
    /// Why each of the others that was left out could not be used.
    pub failures: Vec<Error>,
}

impl Memory {
    /// The same without the images whose photos have changed. A fit that is under way goes on with the old one.
    pub fn without(&self, images: &[ImageIndex]) -> Self {
        let mut known = self.0.lock().clone();
        known.retain(|image, _| !images.contains(image));
        Self(Mutex::new(known))
    }
}

impl<'a> Examples<'a> {
    /// All labelled images or, of very many, some of each class.
    pub fn of(dataset: &'a Dataset) -> Self {
        Self::while_labelling(dataset, &HashMap::new(), &[], None)
    }

    /// The images that were `edited` lately come first. The `open` one may still be missing labels.
    pub(crate) fn while_labelling(
        dataset: &'a Dataset,
        rejected: &HashMap<ImageIndex, Vec<Object>>,
        edited: &[ImageIndex],
        open: Option<ImageIndex>,
    ) -> Self {
        let rejected_in = |image: ImageIndex| rejected.get(&image).map_or(&[][..], Vec::as_slice);
        let teaches = |image: &ImageIndex| {
            let entry = &dataset.images[*image];
            let has_news = entry.is_complete() || !entry.objects.is_empty() || !rejected_in(*image).is_empty();
            has_news
                && !entry.excluded
                && matches!(entry.state, LabelState::Labelled | LabelState::Unlabelled)
                && !entry.is_test()
        };
        // The last queue is for the images without labels.
        let mut queues = vec![VecDeque::new(); dataset.classes.len() + 1];
        for image in (0..dataset.images.len()).filter(teaches) {
            let objects = &dataset.images[image].objects;
            for class in
                objects.iter().map(|object| object.class).chain(objects.is_empty().then_some(dataset.classes.len()))
            {
                if queues[class].back() != Some(&image) {
                    queues[class].push_back(image);
                }
            }
        }
        let in_turns = std::iter::from_fn(|| {
            queues.retain(|queue| !queue.is_empty());
            (!queues.is_empty()).then(|| Vec::from_iter(queues.iter_mut().filter_map(VecDeque::pop_front)))
        });
        let (mut images, mut is_taken, mut labels) = (Vec::new(), vec![false; dataset.images.len()], 0);
        for image in edited.iter().copied().filter(teaches).chain(in_turns.flatten()) {
            if images.len() == MOST_IMAGES || labels >= MOST_LABELS {
                break;
            }
            if !std::mem::replace(&mut is_taken[image], true) {
                let entry = dataset.images[image].clone();
                let is_complete =
                    entry.is_complete() && (open != Some(image) || entry.reviewed || entry.objects.is_empty());
                labels += entry.objects.len() + rejected_in(image).len();
                images.push((image, Said { entry, rejected: rejected_in(image).to_vec(), is_complete }));
            }
        }
        Self { dataset, images, spare: Vec::new(), tiling: None }.in_tiles(Tiles::Auto)
    }

    /// The same with other tiles than those that the labels suggest.
    pub fn in_tiles(mut self, tiles: Tiles) -> Self {
        self.images.append(&mut self.spare);
        let sizes = ObjectSizes::of(self.images.iter().map(|(_, said)| &*said.entry));
        self.tiling = choose_tiling(tiles, &sizes);
        if self.tiling.is_some() {
            let mut taken = 0;
            (self.images, self.spare) = self.images.into_iter().partition(|(_, said)| {
                taken += (1 + said.entry.objects.len().max(1)).min(MOST_TILES);
                taken <= MOST_IMAGES
            });
        }
        self
    }

    /// Only the tiles that have labels are learned from, those of each class in turn.
    fn request(&self, position: usize) -> Request {
        let (image, Said { entry, rejected, .. }) = &self.images[position];
        let (mut objects, mut turns) = (Vec::new(), HashMap::<_, usize>::new());
        for object in entry.objects.iter().chain(rejected) {
            let turn = turns.entry(object.class).or_default();
            objects.push((*turn, object));
            *turn += 1;
        }
        objects.sort_by_key(|(turn, _)| *turn);
        let rects = objects.iter().filter_map(|(_, object)| object.bounds()).collect();
        let around = self.tiling.map(|_| (rects, MOST_TILES));
        Request { path: self.dataset.image_path(*image), tiling: self.tiling, around }
    }

    /// Fits heads, after encoding the images that need it. Also says why each image that was left out could not be used.
    pub fn learn(&self, encoder: &Encoder, progress: &Progress) -> Result<(Arc<Heads>, Vec<Error>)> {
        let (memory, requests) = (Memory::default(), Vec::from_iter((0..self.images.len()).map(|at| self.request(at))));
        progress.begin("Looking at the examples", requests.len() as u64);
        encoder
            .scenes(&requests, Urgency::Example, progress, |position, scene| self.remember(&memory, position, scene))?;
        let Fitted { heads, failures, .. } = self.learn_from_cached(&memory, encoder, progress)?;
        Ok((heads, failures))
    }

    pub(crate) fn learn_from_cached(&self, memory: &Memory, encoder: &Encoder, progress: &Progress) -> Result<Fitted> {
        let samples = |(position, (image, said)): (usize, &(ImageIndex, Said))| {
            let known = || {
                let is_current = |old: &Said| {
                    Arc::ptr_eq(&old.entry, &said.entry)
                        && (old.is_complete, &old.rejected) == (said.is_complete, &said.rejected)
                };
                memory
                    .0
                    .lock()
                    .get(image)
                    .filter(|(old, tiling, _)| is_current(old) && *tiling == self.tiling)
                    .map(|(.., samples)| samples.clone())
            };
            known().or_else(|| {
                self.remember(memory, position, Ok(encoder.cached(self.request(position))?));
                known()
            })
        };
        let (mut images, mut missing, mut failures) = (Vec::new(), Vec::new(), Vec::new());
        for (position, samples) in
            self.images.par_iter().enumerate().map(samples).collect::<Vec<_>>().into_iter().enumerate()
        {
            match samples {
                Some(Ok(samples)) => images.extend(samples),
                Some(Err(error)) => failures.push(error),
                None => missing.push(self.request(position)),
            }
        }
        memory.0.lock().retain(|image, _| self.images.iter().any(|(used, _)| used == image));
        let (live, mut names) = (self.dataset.live_classes(), vec![None; self.dataset.classes.len()]);
        let texts: Vec<_> = live.iter().map(|&class| self.dataset.classes[class].name.as_str()).collect();
        for (&class, name) in live.iter().zip(encoder.names(&texts, progress)?) {
            names[class] = Some(name);
        }
        let mut heads = Heads::fit(&images, &names);
        heads.unseen_share = missing.len() as f64 / self.images.len().max(1) as f64;
        heads.tiling = self.tiling;
        Ok(Fitted { heads: heads.into(), missing, failures })
    }

    fn remember(&self, memory: &Memory, position: usize, scene: Result<Scene>) {
        let (image, said) = &self.images[position];
        let samples = scene.and_then(|scene| {
            said.entry.check_size(&self.dataset.root, scene.size())?;
            let of_tile = |(position, tile): (usize, &Tile)| {
                let seen = scene.tile(position)?;
                let [objects, rejected] =
                    [&said.entry.objects, &said.rejected].map(|all| tile.labels(all, tile.size()));
                Some(Arc::new(Samples::of(&seen, &objects, &rejected, said.is_complete)))
            };
            Ok(scene.tiles.iter().enumerate().filter_map(of_tile).collect())
        });
        memory.0.lock().insert(*image, (said.clone(), self.tiling, samples));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dataset::Class;
    use crate::geometry::{PixelSize, Rect};

    #[test]
    fn without_tiles_there_is_room_for_the_images_that_tiles_would_leave_out() {
        let entry = ImageEntry {
            size: Some(PixelSize::new(4000, 3000)),
            state: LabelState::Labelled,
            objects: vec![Object::boxed(0, Rect::new(0.0, 0.0, 20.0, 20.0)); MOST_TILES],
            ..ImageEntry::default()
        };
        let images = Vec::from_iter(std::iter::repeat_n(Arc::new(entry), 60));
        let dataset = Dataset { classes: vec![Class::named("ant")].into(), images, ..Dataset::default() };
        let examples = Examples::of(&dataset);
        assert_eq!(examples.images.len(), MOST_IMAGES / MOST_TILES);
        assert_eq!(examples.in_tiles(Tiles::Off).images.len(), 60);
    }
}
