//! Runs the pretrained networks once for each image and each name, the most urgent first.

use std::collections::HashMap;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use lru::LruCache;
use parking_lot::Mutex;
use rayon::ThreadPool;

use super::traits::normalise;
use super::{Encoding, Request, Scene};
use crate::detect::tiling::Tile;
use crate::geometry::{PixelSize, Transform};
use crate::imaging::{Picture, Resampling};
use crate::nn::transformer::Precision;
use crate::pretrained::{Dino, Files, NameEncoder, Owl};
use crate::support::{DiskCache, Progress, Turns, Urgency, yielding_pool};
use crate::{Error, Result, imaging};

/// Raised whenever the same image would get another encoding, so that cached ones are not used.
const VERSION: u32 = 2;
/// Room for about 6,000 images.
const DEFAULT_BOUND: u64 = 4_000_000_000;
/// The cache is trimmed whenever this share of its bound has been written.
const TRIM_SHARE: u64 = 32;
/// Enough for the images around the open one, should the disk be full.
const HELD_IN_MEMORY: NonZero<usize> = NonZero::new(16).unwrap();
/// Each may hold a decoded photo.
const MOST_READERS: usize = 8;

/// Turns images into [`Scene`]s. Threads can share one. The networks are loaded when they are first needed.
pub struct Encoder {
    files: Files,
    networks: OnceLock<Result<(Owl, Dino)>>,
    pool: ThreadPool,
    turns: Turns,
    disk: DiskCache,
    /// Tells these networks' encodings from others in the cache.
    maker: String,
    bound: u64,
    /// The bytes that may yet be written before the cache is trimmed.
    allowance: AtomicU64,
    recent: Mutex<LruCache<PathBuf, Arc<Encoding>>>,
    names: Mutex<HashMap<String, Arc<[f32]>>>,
}

/// An image's tiles and the position of one, or `None` for an image without tiles.
type Place<'a> = Option<(&'a [Tile], usize)>;

/// An image that is decoded once for all its tiles, when the first one needs it.
struct Photo<'a> {
    path: &'a Path,
    picture: Option<Picture>,
}

impl Photo<'_> {
    /// A tile as an image of its own, no smaller than `input` unless it is so in the file.
    fn part(&mut self, place: Place, input: PixelSize) -> Result<Picture> {
        let Some((tiles, position)) = place.filter(|(tiles, position)| !tiles[*position].is_whole()) else {
            return imaging::load_at_least(self.path, |_| input);
        };
        let picture = match &mut self.picture {
            Some(picture) => picture,
            empty => empty.insert(imaging::load(self.path)?),
        };
        let (tile, size) = (&tiles[position], PixelSize::from(picture.pixels.dimensions()));
        let region = Transform::between(&tile.image.into(), &size.into()).rect(&tile.region);
        let kept = PixelSize::new(tile.size().width.min(input.width), tile.size().height.min(input.height));
        let pixels = imaging::resize_region(&picture.pixels, &region, kept, Resampling::Bicubic);
        Ok(Picture { pixels, full_size: tile.size(), damage: None })
    }
}

impl Encoder {
    /// An encoder for a batch job, which takes all the processor's time.
    pub fn new(files: Files, cache_folder: &Path) -> Result<Self> {
        // One image does not keep many cores busy, nor any while it is being decoded.
        Self::with_threads(files, cache_folder, (rayon::current_num_threads() / 4).clamp(2, 4), 0)
    }

    /// An encoder that gives way to drawing, and puts all cores to one image so that it is ready soon.
    pub(crate) fn in_background(files: Files, cache_folder: &Path) -> Result<Self> {
        Self::with_threads(files, cache_folder, 1, 5)
    }

    fn with_threads(files: Files, cache_folder: &Path, images_at_once: usize, niceness: i32) -> Result<Self> {
        let disk = DiskCache { folder: cache_folder.join("encodings") };
        let [owl, dino] = [&files.owl, &files.dino].map(|file| disk.entry("", file).unwrap_or_default());
        Ok(Self {
            maker: format!(
                "{VERSION} {:?} {:?} {:?}",
                Precision::Rounded.in_effect(),
                owl.file_name(),
                dino.file_name()
            ),
            files,
            networks: OnceLock::new(),
            pool: yielding_pool(niceness)?,
            turns: Turns::new(images_at_once),
            disk,
            bound: DEFAULT_BOUND,
            allowance: AtomicU64::new(0),
            recent: Mutex::new(LruCache::new(HELD_IN_MEMORY)),
            names: Mutex::default(),
        })
    }

    /// Sets how many bytes the cache may hold.
    pub fn with_bound(self, bound: u64) -> Self {
        Self { bound, ..self }
    }

    /// The image's scene, if that needs no network to be run.
    pub fn cached(&self, image: impl Into<Request>) -> Option<Scene> {
        // The first tile that is missing ends the search.
        self.assemble(&image.into(), |_, entry| {
            entry.and_then(|entry| self.look_up(&entry)).map(Some).ok_or(Error::Cancelled)
        })
        .ok()
    }

    /// The scene of those of the image's tiles that have been encoded.
    pub(crate) fn so_far(&self, request: &Request) -> Result<Scene> {
        self.assemble(request, |_, entry| Ok(entry.and_then(|entry| self.look_up(&entry))))
    }

    /// The image's scene. Must not be called from a thread of a rayon pool, since it may wait for its turn.
    pub fn scene(&self, image: impl Into<Request>, urgency: Urgency, progress: &Progress) -> Result<Scene> {
        self.scene_by_tiles(&image.into(), urgency, progress, |_| ())
    }

    /// The same, with a call after each tile that tells how many the image has.
    pub(crate) fn scene_by_tiles(
        &self,
        request: &Request,
        urgency: Urgency,
        progress: &Progress,
        mut on_tile: impl FnMut(usize),
    ) -> Result<Scene> {
        let mut photo = Photo { path: &request.path, picture: None };
        self.assemble(request, |place, entry| {
            let encoding = self.encoding(&mut photo, place, entry, urgency, progress)?;
            on_tile(place.map_or(1, |(tiles, _)| tiles.len()));
            Ok(Some(encoding))
        })
    }

    /// Asks `get` for each tile that is wanted, with its entry in the cache.
    fn assemble(
        &self,
        request: &Request,
        mut get: impl FnMut(Place<'_>, Option<PathBuf>) -> Result<Option<Arc<Encoding>>>,
    ) -> Result<Scene> {
        let entry = |part: String| self.disk.entry(&format!("{}{part}", self.maker), &request.path);
        // Without tiles the photo need not be opened.
        if request.tiling.is_none()
            && let Some(encoding) = get(None, entry(String::new()))?
        {
            return Ok(Scene::whole(encoding));
        }
        let (tiles, wanted) = request.tiles(imaging::upright_size(&request.path)?)?;
        let mut encodings = vec![None; tiles.len()];
        for position in wanted {
            let tile = &tiles[position];
            let part = if tile.is_whole() { String::new() } else { format!(" {:?}", tile.region.sides()) };
            encodings[position] = get(Some((&tiles, position)), entry(part))?;
        }
        Ok(Scene::new(tiles, encodings))
    }

    /// Calls `on_scene`, from any thread, with the position of each image and its scene, and advances `progress` by one.
    /// Fails only when cancelled, or if the networks cannot be loaded.
    pub fn scenes(
        &self,
        images: &[impl Into<Request> + Clone + Sync],
        urgency: Urgency,
        progress: &Progress,
        on_scene: impl Fn(usize, Result<Scene>) + Sync,
    ) -> Result<()> {
        let next = AtomicUsize::new(0);
        let read = || loop {
            let position = next.fetch_add(1, Relaxed);
            let Some(image) = images.get(position) else { return Ok(()) };
            let scene = self.scene(image.clone(), urgency, progress);
            progress.check()?;
            if let Some(error) = self.failure() {
                return Err(error);
            }
            on_scene(position, scene);
            progress.advance(1)?;
        };
        std::thread::scope(|scope| {
            let readers =
                Vec::from_iter((0..self.pool.current_num_threads().min(MOST_READERS)).map(|_| scope.spawn(read)));
            readers
                .into_iter()
                .try_for_each(|reader| reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        })
    }

    /// Why the networks could not be loaded.
    pub fn failure(&self) -> Option<Error> {
        self.networks.get()?.as_ref().err().cloned()
    }

    /// From the cache, or else made and put there.
    fn encoding(
        &self,
        photo: &mut Photo,
        place: Place,
        entry: Option<PathBuf>,
        urgency: Urgency,
        progress: &Progress,
    ) -> Result<Arc<Encoding>> {
        let known = || self.look_up(entry.as_ref()?);
        if let Some(encoding) = known() {
            return Ok(encoding);
        }
        let _turn = self.turns.wait(urgency, progress)?;
        // The turn before this one may have been for the same image.
        if let Some(encoding) = known() {
            return Ok(encoding);
        }
        // An image that was begun ahead of time is finished, since it is likely the one that the user has just gone to.
        let unstoppable = Progress::default();
        let encoding =
            Arc::new(self.encode(photo, place, if urgency == Urgency::Next { &unstoppable } else { progress })?);
        if let Some(entry) = entry {
            self.store(entry, encoding.clone());
        }
        Ok(encoding)
    }

    fn encode(&self, photo: &mut Photo, place: Place, progress: &Progress) -> Result<Encoding> {
        let load = || self.pool.install(|| Ok((Owl::load(&self.files.owl)?, Dino::load(&self.files.dino)?)));
        let (owl, dino) = self.networks.get_or_init(load).as_ref().map_err(Error::clone)?;
        self.pool.install(|| {
            let picture = photo.part(place, owl.input_size())?;
            let (pixels, grid) = (&picture.pixels, dino.grid(picture.full_size));
            let (sighting, tokens) = (owl.look(pixels, progress)?, dino.look(pixels, grid, progress)?);
            Ok(Encoding::new(pixels, picture.full_size, &sighting, grid, &tokens))
        })
    }

    fn look_up(&self, entry: &PathBuf) -> Option<Arc<Encoding>> {
        let held = self.recent.lock().get(entry).cloned();
        held.or_else(|| Encoding::from_bytes(&self.disk.read(entry)?).map(Arc::new))
    }

    fn store(&self, entry: PathBuf, encoding: Arc<Encoding>) {
        let (bytes, slack) = (encoding.to_bytes(), self.bound / TRIM_SHARE);
        self.disk.write(&entry, &bytes);
        if self.allowance.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(bytes.len() as u64)).is_err() {
            self.allowance.store(slack, Relaxed);
            self.disk.trim(self.bound - slack);
        }
        self.recent.lock().put(entry, encoding);
    }

    /// For each class's name, a unit vector that points the way of the boxes that show such a thing.
    pub(super) fn names(&self, names: &[&str], progress: &Progress) -> Result<Vec<Arc<[f32]>>> {
        let new: Vec<_> = names.iter().filter(|name| !self.names.lock().contains_key(**name)).collect();
        if !new.is_empty() {
            let texts: Vec<_> =
                new.iter().map(|name| format!("a photo of a {}", name.replace(['_', '-'], " "))).collect();
            let embeddings = NameEncoder::load(&self.files)?.embed(&texts, progress)?;
            for (name, mut embedding) in new.into_iter().zip(embeddings) {
                normalise(&mut embedding);
                self.names.lock().insert((*name).to_owned(), embedding.into());
            }
        }
        Ok(names.iter().map(|name| self.names.lock()[*name].clone()).collect())
    }
}
