use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use image::RgbImage;
use parking_lot::Mutex;
use rayon::prelude::*;
use sha2::{Digest, Sha256};

use super::onnx::OnnxModel;
use super::prototypes::Prototypes;
use super::slot::Shaping;
use super::source::Loaded;
use super::{CANDIDATE_FLOOR, LandmarkStage, Locator, Model, ModelSource, Overrides, Slot, coding, slot, voting};
use crate::dataset::Detection;
use crate::detect::{ModelInfo, Shapes};
use crate::geometry::PixelSize;
use crate::imaging::{self, Resampling};
use crate::nn::{Graph, Network, Tensor};
use crate::platform::{IS_BROWSER, desktop_only};
use crate::support::{AtPath, Progress, hexadecimal};
use crate::{Error, Result};

/// Raised whenever a model would give other candidates for the same file, so that cached ones are not used.
const CANDIDATES_VERSION: u8 = 4;

/// The pixels of all the inputs that are in a network at once. Each takes some 70 bytes.
const MOST_PIXELS_AT_ONCE: usize = 36 << 20;

/// A model that is ready to run. Threads can share one.
///
/// ```
/// use lookonce::detect::model::{Detector, ModelSource};
/// use lookonce::detect::nms::{self, NmsSettings};
///
/// let detector = Detector::load(&ModelSource::Builtin, &Default::default())?;
/// let candidates = detector.detect(&lookonce::scenes::scene(5, 0).pixels)?;
/// let detections = nms::survivors(&candidates, &NmsSettings::default());
/// assert!(detections.iter().any(|detection| detection.score > 0.5));
/// # Ok::<(), lookonce::Error>(())
/// ```
pub struct Detector {
    engine: Engine,
    pub(super) floor: f32,
    fingerprint: OnceLock<String>,
}

enum Engine {
    /// With a [`Locator`], the network's last output is its input, which the crops are taken from.
    Own(Box<Model>, Network, Option<Locator>),
    Onnx(Box<OnnxModel>),
}

impl Detector {
    /// Reads a model, downloading it first if need be.
    pub fn load(source: &ModelSource, progress: &Progress) -> Result<Self> {
        Self::load_with(source, &Overrides::default(), progress)
    }

    /// Like [`Self::load`], with corrections to what the file says.
    pub fn load_with(source: &ModelSource, overrides: &Overrides, progress: &Progress) -> Result<Self> {
        match source.load(progress)? {
            Loaded::Own(mut model) => {
                model.info.input = overrides.input(model.info.input);
                model.info.tiling = overrides.tiling(model.info.tiling, model.info.input.size)?;
                overrides.rename_classes(&mut model.info)?;
                Self::new(*model)
            }
            Loaded::Onnx(_) if IS_BROWSER => Err(desktop_only()),
            Loaded::Onnx(path) => {
                let locate = |name: &Path| source.file_beside(&path, name, progress);
                Ok(Self::of(Engine::Onnx(OnnxModel::load(&path, &locate, overrides)?.into())))
            }
        }
    }

    /// Prepares a native or Darknet model, unless its parts do not fit each other.
    pub fn new(mut model: Model) -> Result<Self> {
        model.fit_grids()?;
        let (locator, grids) = (model.landmark_stage.as_ref().map(LandmarkStage::prepared), model.graph.outputs.len());
        model.graph.outputs.extend(locator.is_some().then_some(Graph::INPUT));
        let network = Network::new(&model.graph);
        model.graph.outputs.truncate(grids);
        Ok(Self::of(Engine::Own(model.into(), network, locator)))
    }

    fn of(engine: Engine) -> Self {
        Self { engine, floor: CANDIDATE_FLOOR, fingerprint: OnceLock::new() }
    }

    /// Leaves out the candidates that score under `least`, which is quicker than dropping them afterwards.
    ///
    /// NMS keeps the same boxes of the rest, as a box never affects a better one.
    pub fn with_least_score(self, least: f64) -> Self {
        Self { floor: (least as f32).next_down().max(CANDIDATE_FLOOR), ..Self::of(self.engine) }
    }

    /// Frees the weights as the file had them, for a detector that is only run: its [`model`](Self::model) and
    /// [`fingerprint`](Self::fingerprint) are of no use afterwards.
    pub(crate) fn only_for_running(mut self) -> Self {
        if let Engine::Own(model, ..) = &mut self.engine {
            for (_, conv) in model.graph.convs_mut() {
                conv.parameters = Default::default();
            }
        }
        self
    }

    pub fn info(&self) -> &ModelInfo {
        match &self.engine {
            Engine::Own(model, ..) => &model.info,
            Engine::Onnx(model) => &model.info,
        }
    }

    /// The graph and weights of a native or Darknet model.
    pub fn model(&self) -> Option<&Model> {
        match &self.engine {
            Engine::Own(model, ..) => Some(model),
            Engine::Onnx(_) => None,
        }
    }

    /// A hash of everything that decides the candidates, fit to be a file name. The first call reads every weight.
    pub fn fingerprint(&self) -> &str {
        self.fingerprint.get_or_init(|| {
            let model = match &self.engine {
                Engine::Own(model, ..) => model.to_bytes(),
                Engine::Onnx(model) => model.identity(),
            };
            let hash = Sha256::new_with_prefix(model).chain_update(self.floor.to_le_bytes());
            hexadecimal(&hash.chain_update([CANDIDATES_VERSION]).finalize()[..16])
        })
    }

    /// The image's candidates: before NMS, unclipped, with the model's own class indices.
    pub fn detect(&self, image: &RgbImage) -> Result<Vec<Detection>> {
        if self.info().tiling.is_some() {
            return self.detect_in_tiles(image, &Progress::default());
        }
        let outputs = self.network().try_run(self.input(image)?)?;
        self.candidates(outputs, image.dimensions().into(), self.floor)
    }

    /// What every cell and anchor predicts, in pixels of the image: by grid, row, column and anchor.
    ///
    /// The image goes in whole; [`Self::inspect_tile`] is for a part.
    pub fn inspect(&self, image: &RgbImage) -> Result<Vec<Slot>> {
        self.slots(&self.network().try_run(self.input(image)?)?, image.dimensions().into(), f32::MIN)
    }

    /// The image as the network takes it.
    pub(crate) fn input(&self, image: &RgbImage) -> Result<Tensor> {
        if image.is_empty() {
            return Err(Error::invalid("the image has no pixels"));
        }
        let (spec, size) = (&self.info().input, PixelSize::from(image.dimensions()));
        let placed = spec.placed_size(size);
        // Our trainer shrinks photos smoothly. From half size down, bilinear sampling skips pixels and looks nothing like it.
        let is_smooth = !self.info().trained_on.is_empty() && size.width / 2 >= placed.width;
        let resampling = if is_smooth { Resampling::Smooth } else { Resampling::Bilinear };
        Ok(spec.tensor(&imaging::resize(image, placed, resampling), &spec.placement(size)))
    }

    /// Decodes at full size, as the models' own frameworks do: a JPEG's reduced scales hold other, smoother pixels.
    fn read_input(&self, path: &Path) -> Result<(PixelSize, Tensor)> {
        let picture = imaging::load(path)?;
        Ok((picture.full_size, self.input(&picture.pixels)?))
    }

    /// Runs every file on all cores, advancing `progress` by one for each. Fails only when cancelled.
    ///
    /// `on_result` gets each file's position in `paths` and its upright size and candidates, on the worker's thread
    /// and in no fixed order.
    pub fn detect_files(
        &self,
        paths: &[PathBuf],
        progress: &Progress,
        on_result: impl Fn(usize, Result<(PixelSize, Vec<Detection>)>) + Sync,
    ) -> Result<()> {
        if self.info().tiling.is_some() {
            return self.detect_files_in_tiles(paths, progress, on_result);
        }
        let (workers, best) = self.workers_and_batch();
        let next = Mutex::new(0);
        let last_round = paths.len() - paths.len() % (workers * best);
        let take_batch = || {
            let mut next = next.lock();
            let len = if *next < last_round { best } else { (paths.len() - last_round).div_ceil(workers) };
            let batch = *next..paths.len().min(*next + len);
            *next = batch.end;
            (!batch.is_empty()).then_some(batch)
        };
        let work = |_| {
            while let Some(batch) = take_batch() {
                progress.check()?;
                let mut loaded = Vec::new();
                let inputs = batch.clone().filter_map(|index| {
                    let (size, input) =
                        self.read_input(&paths[index]).map_err(|error| on_result(index, Err(error))).ok()?;
                    loaded.push((index, size));
                    Some(input)
                });
                let outputs = match paths.len() {
                    1 => inputs.map(|input| self.network().try_run(input)).collect(),
                    _ => self.network().try_run_batch(inputs),
                };
                for ((index, size), outputs) in loaded.into_iter().zip(outputs) {
                    let candidates =
                        outputs.and_then(|outputs| self.candidates(outputs, size, self.floor)).at(&paths[index]);
                    on_result(index, candidates.map(|candidates| (size, candidates)));
                }
                progress.advance(batch.len() as u64)?;
            }
            Ok(())
        };
        self.on_its_threads(|| (0..workers).into_par_iter().try_for_each(work))
    }

    /// How many threads may run the network, and on how many images each.
    pub(super) fn workers_and_batch(&self) -> (usize, usize) {
        let PixelSize { width, height } = self.info().input.size;
        let at_once = (MOST_PIXELS_AT_ONCE / (width as usize * height as usize)).max(1);
        let workers = rayon::current_num_threads().min(at_once);
        (workers, self.network().best_batch().min(at_once / workers))
    }

    pub(super) fn on_its_threads<T: Send>(&self, run: impl FnOnce() -> T + Send) -> T {
        match self.engine {
            Engine::Own(..) => run(),
            // `rten` runs only on its own threads; starting there saves handing every image over and back.
            Engine::Onnx(_) => rten::thread_pool().run(run),
        }
    }

    pub(super) fn network(&self) -> &Network {
        match &self.engine {
            Engine::Own(_, network, _) => network,
            Engine::Onnx(model) => &model.body,
        }
    }

    pub(super) fn candidates(&self, outputs: Vec<Tensor>, image: PixelSize, floor: f32) -> Result<Vec<Detection>> {
        let ModelInfo { classes, input, shapes, .. } = self.info();
        let shaping = match (shapes, outputs.last()) {
            (Some(Shapes::Masks), Some(last)) => {
                Shaping::Mask(Prototypes::new(last, input.size, &input.placement(image), image))
            }
            (Some(Shapes::OrientedBoxes), _) => Shaping::Turn,
            _ => Shaping::None,
        };
        Ok(slot::candidates(&self.slots(&outputs, image, floor)?, classes, floor, &shaping, image))
    }

    fn slots(&self, outputs: &[Tensor], image: PixelSize, floor: f32) -> Result<Vec<Slot>> {
        let slots = match &self.engine {
            Engine::Own(model, _, locator) => {
                let least = if model.box_voting { floor.min(voting::LEAST_SCORE) } else { floor };
                let mut slots = coding::slots(&model.info, &model.codings, outputs, least);
                if model.box_voting {
                    voting::vote(&mut slots);
                    slots.retain(|slot| slot.objectness > floor);
                }
                if let Some((locator, input)) = locator.as_ref().zip(outputs.last()) {
                    locator.refine(input, &model.info.classes, &mut slots);
                }
                slots
            }
            Engine::Onnx(model) => model.slots(outputs, floor)?,
        };
        let image_from_network = self.info().input.network_from_image(image).inverse();
        Ok(slots.into_iter().map(|slot| slot.transformed(&image_from_network)).collect())
    }
}
