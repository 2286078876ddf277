//! A view of the training photos, and how it becomes the network's input and targets.

use std::sync::Arc;

use image::{Rgb, RgbImage};

use super::tilt::Tilt;
use super::{Budget, Example, Examples};
use crate::Result;
use crate::dataset::{Class, Landmark, Object};
use crate::detect::InputSpec;
use crate::geometry::{PixelSize, Point, Rect, Transform};
use crate::imaging::{self, Cache, Picture, Resampling};
use crate::nn::Tensor;

/// For a run of a minute or more. A shorter one comes back to few of many photos, and gets less in proportion.
const CACHE_BYTES: f64 = (800 << 20) as f64;
/// Photos are kept this much larger than the input, for the views that zoom in.
pub const CACHED_ZOOM: f64 = 1.25;
/// An object cut by its frame is taught if this much of it shows, and otherwise not punished either.
const LEAST_TAUGHT_SHARE: f64 = 0.5;
const LEAST_IGNORED_SHARE: f64 = 0.15;

/// The random choices that make one input. Cheap to draw, so that a batch can be balanced before it is rendered.
pub struct View {
    pub size: PixelSize,
    /// Each is laid over those before it.
    pub patches: Vec<Patch>,
}

/// The part of one example that shows in a frame within the view.
pub struct Patch {
    pub example: usize,
    /// A negative `scale_x` mirrors.
    pub view_from_image: Transform,
    /// It follows `view_from_image`.
    pub tilt: Tilt,
    pub frame: Rect,
    pub tint: Tint,
    /// Whether the objects still have their class and landmarks, which a mirror image of text has not.
    pub is_faithful: bool,
}

pub struct Tint {
    pub gains: [f32; 3],
    pub offset: f32,
    pub saturation: f32,
}

/// A rendered view.
pub struct Sample {
    pub input: Tensor,
    /// In the view's pixels; each has a box.
    pub objects: Vec<Object>,
    /// For each object, whether its class and landmarks are to be learned.
    pub are_faithful: Vec<bool>,
    /// Where a detection is neither right nor wrong.
    pub ignored: Vec<Rect>,
}

/// How much memory a run may take for decoded photos.
pub fn picture_bytes(budget: Budget) -> usize {
    (CACHE_BYTES * (budget.nominal_seconds() / 60.0).clamp(0.25, 1.0)) as usize
}

/// Renders views, keeping as many decoded photos as fit its bound.
pub struct Renderer {
    examples: Arc<Examples>,
    input: InputSpec,
    pictures: Cache<usize>,
}

impl Renderer {
    pub fn new(examples: Arc<Examples>, input: InputSpec, budget: Budget) -> Self {
        Self { examples, input, pictures: Cache::new(picture_bytes(budget)) }
    }

    /// For examples whose pictures are all at hand.
    pub fn of_pictures(examples: Arc<Examples>, input: InputSpec, all: Vec<RgbImage>) -> Self {
        let pictures = Cache::new(usize::MAX);
        for (index, (pixels, example)) in all.into_iter().zip(&examples.training).enumerate() {
            pictures.insert(index, Arc::new(Picture { pixels, full_size: example.size, damage: None }));
        }
        Self { examples, input, pictures }
    }

    /// Frees the pictures' memory.
    pub fn clear(&mut self) {
        self.pictures = Cache::new(0);
    }

    pub fn render(&self, view: &View) -> Result<Sample> {
        let mut canvas = RgbImage::from_pixel(view.size.width, view.size.height, Rgb([self.input.padding; 3]));
        let (mut objects, mut are_faithful, mut ignored) = (Vec::new(), Vec::new(), Vec::new());
        for patch in &view.patches {
            self.paint(patch, &mut canvas)?;
            for object in &self.examples.training[patch.example].objects {
                let whole = patch.rect(&object.rect.unwrap_or_default());
                let rect = whole.clipped(&patch.frame);
                let share = rect.area() / whole.area();
                if !object.flags.crowd && share >= LEAST_TAUGHT_SHARE {
                    let landmarks = patch.landmarks(object, &self.examples.classes[object.class]);
                    objects.push(Object { landmarks, ..Object::boxed(object.class, rect) });
                    are_faithful.push(patch.is_faithful);
                } else if object.flags.crowd || share > LEAST_IGNORED_SHARE {
                    ignored.push(rect);
                }
            }
        }
        let input = InputSpec { size: view.size, ..self.input }.tensor(&canvas, &view.size.into());
        Ok(Sample { input, objects, are_faithful, ignored })
    }

    fn paint(&self, patch: &Patch, canvas: &mut RgbImage) -> Result<()> {
        let example = &self.examples.training[patch.example];
        let side = (f64::from(self.input.size.width) * CACHED_ZOOM) as u32;
        let load = || imaging::load_within(&example.path, PixelSize::new(side, side));
        let picture = self.pictures.get_or_load(patch.example, load)?;
        let mut place =
            patch.view_from_image.rect(&example.size.into()).clipped(&patch.tilt.source_of(&patch.frame)).rounded();
        let size = PixelSize::new(place.width() as u32, place.height() as u32);
        let picture_from_image =
            Transform::between(&example.size.into(), &PixelSize::from(picture.pixels.dimensions()).into());
        let region = picture_from_image.rect(&patch.view_from_image.inverse().rect(&place));
        let mut pixels = imaging::resize_region(&picture.pixels, &region, size, Resampling::Bilinear);
        if patch.view_from_image.scale_x < 0.0 {
            image::imageops::flip_horizontal_in_place(&mut pixels);
        }
        if !patch.tilt.is_level() {
            let corner = Point::new(place.x1, place.y1);
            place = patch.frame.rounded();
            pixels = patch.tilt.pixels(&pixels, corner, &place, Rgb([self.input.padding; 3]));
        }
        let canvas_width = canvas.width() as usize;
        let rows = canvas.as_chunks_mut().0.chunks_exact_mut(canvas_width).skip(place.y1 as usize);
        for (to, from) in rows.zip(pixels.as_chunks().0.chunks_exact(pixels.width().max(1) as usize)) {
            patch.tint.apply(from, &mut to[place.x1 as usize..]);
        }
        Ok(())
    }
}

impl Patch {
    /// The parts of the example's boxes that show.
    pub fn boxes(&self, example: &Example) -> impl Iterator<Item = Rect> {
        example.targets().map(|(_, rect)| self.rect(&rect).clipped(&self.frame))
    }

    fn rect(&self, rect: &Rect) -> Rect {
        self.tilt.rect(&self.view_from_image.rect(rect))
    }

    /// Empty for an object whose landmarks nobody has placed, which teaches nothing about them.
    fn landmarks(&self, object: &Object, class: &Class) -> Vec<Landmark> {
        if !object.landmarks.iter().any(Landmark::is_placed) {
            return Vec::new();
        }
        let shown = |landmark: &Landmark| {
            let position = self.tilt.point(self.view_from_image.point(landmark.position));
            if self.frame.contains(position) { Landmark { position, ..*landmark } } else { Landmark::default() }
        };
        let mut landmarks: Vec<Landmark> = object.landmarks.iter().map(shown).collect();
        landmarks.resize(class.landmarks.names.len(), Landmark::default());
        for &(left, right) in &class.landmarks.mirror_pairs {
            if self.view_from_image.scale_x < 0.0 && left.max(right) < landmarks.len() {
                landmarks.swap(left, right);
            }
        }
        landmarks
    }
}

impl Tint {
    fn apply(&self, source: &[[u8; 3]], target: &mut [[u8; 3]]) {
        // In 1/256ths. Whole numbers keep this far quicker than the network's first layer.
        let own = self.gains.map(|gain| (gain * self.saturation * 256.0) as i32);
        let grey = self.gains.map(|gain| (gain * (1.0 - self.saturation) * 256.0 / 4.0) as i32);
        let offset = (self.offset * 256.0) as i32;
        for (to, from) in target.iter_mut().zip(source) {
            let levels = from.map(i32::from);
            let luma = levels[0] + 2 * levels[1] + levels[2];
            for channel in 0..3 {
                to[channel] =
                    ((levels[channel] * own[channel] + luma * grey[channel] + offset) >> 8).clamp(0, 255) as u8;
            }
        }
    }
}
