//! Turns examples into an endless stream of varied views.
//!
//! The network is fully convolutional and runs one image at a time, so each view has a size of its own. Most are
//! windows around one object, which teach as much as the whole photo for a fraction of the time.

use fastrand::Rng;
use image::RgbImage;

use super::plan::INPUT_STEP;
use super::{Example, Examples, Plan, knob};
use crate::Result;
use crate::dataset::{Class, Landmark, Object};
use crate::detect::InputSpec;
use crate::geometry::{PixelSize, Rect, Size, Transform};
use crate::imaging::{self, Cache, Resampling};
use crate::nn::Tensor;

const CACHE_BYTES: usize = 900 << 20;
/// Photos are kept this much larger than the input, for the views that zoom in.
const CACHED_ZOOM: f64 = 1.25;
/// An object cut by the window is taught if this much of it shows, and otherwise not punished either.
const LEAST_TAUGHT_SHARE: f64 = 0.5;
const LEAST_IGNORED_SHARE: f64 = 0.15;

/// The random choices that make one view. Cheap to draw, so that a batch can be balanced before it is rendered.
pub struct View {
    example: usize,
    pub size: PixelSize,
    /// Before any mirroring.
    view_from_image: Transform,
    is_mirrored: bool,
    gains: [f32; 3],
    offset: f32,
    saturation: f32,
}

/// A rendered view.
pub struct Sample {
    pub input: Tensor,
    /// In the view's pixels; each has a box.
    pub objects: Vec<Object>,
    /// Where a detection is neither right nor wrong.
    pub ignored: Vec<Rect>,
}

pub struct Views<'a> {
    examples: &'a Examples,
    plan: &'a Plan,
    input: InputSpec,
    may_mirror: bool,
    class_counts: Vec<usize>,
    /// What is left of the present pass over the examples.
    queue: Vec<usize>,
    random: Rng,
    pictures: Cache<usize>,
}

impl<'a> Views<'a> {
    pub fn new(examples: &'a Examples, plan: &'a Plan, input: InputSpec, may_mirror: bool, random: Rng) -> Self {
        let (class_counts, pictures) = (examples.class_counts(), Cache::new(CACHE_BYTES));
        Self { examples, plan, input, may_mirror, class_counts, queue: Vec::new(), random, pictures }
    }

    /// The next view. `strength`, from 0 to 1, scales how far it strays from the photo as detection will see it.
    pub fn draw(&mut self, strength: f64) -> View {
        let index = self.next_example();
        let example = &self.examples.training[index];
        let (zoom, stretch) =
            (self.factor(knob("ZOOM", 0.45) * strength), self.factor(knob("STRETCH", 0.1) * strength));
        let scale = self.plan.scale_of(example) * zoom;
        let scaled = Transform { scale_x: scale * stretch, scale_y: scale / stretch, ..Transform::IDENTITY };
        let (photo, focus) = (scaled.rect(&example.size.into()), self.focus(example).map(|rect| scaled.rect(&rect)));
        let whole = knob("WHOLE", 0.2) + (1.0 - strength) * knob("WHOLE_END", 0.5);
        let focus = focus.filter(|_| self.random.f64() > whole).unwrap_or(photo);
        let (x, width) = self.window(focus.x1, focus.x2, photo.x2);
        let (y, height) = self.window(focus.y1, focus.y2, photo.y2);
        let colour = knob("COLOUR", 1.0) * strength;
        let gain = self.factor(0.3 * colour);
        View {
            example: index,
            size: PixelSize::new(width, height),
            view_from_image: Transform::between(&example.size.into(), &photo.translated(-x, -y)),
            is_mirrored: self.may_mirror && self.random.bool(),
            gains: [(); 3].map(|()| (gain * self.factor(0.08 * colour)) as f32),
            offset: (self.factor(0.1 * colour).ln() * 255.0) as f32,
            saturation: self.factor(0.5 * colour) as f32,
        }
    }

    /// e to a power between ±`spread`.
    fn factor(&mut self, spread: f64) -> f64 {
        ((self.random.f64() * 2.0 - 1.0) * spread).exp()
    }

    /// Every example comes once in a pass, and one with a rare class up to three times.
    fn next_example(&mut self) -> usize {
        if self.queue.is_empty() {
            let usual = self.class_counts.iter().sum::<usize>() as f64 / self.class_counts.len() as f64;
            for (index, example) in self.examples.training.iter().enumerate() {
                let rarest = example.targets().map(|(object, _)| self.class_counts[object.class]).min();
                let repeats = rarest.map_or(1.0, |count| (usual / count as f64).sqrt().clamp(1.0, 3.0));
                self.queue.extend(std::iter::repeat_n(index, (repeats + self.random.f64()) as usize));
            }
            self.random.shuffle(&mut self.queue);
        }
        self.queue.pop().unwrap_or_default()
    }

    /// One of the example's boxes, those of rare classes more often.
    fn focus(&mut self, example: &Example) -> Option<Rect> {
        let draw =
            |(object, rect): (&Object, Rect)| (-self.random.f64().ln() * self.class_counts[object.class] as f64, rect);
        example.targets().map(draw).min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, rect)| rect)
    }

    /// The start and length, along one axis, of a window that holds `from..to` with some of its surroundings.
    fn window(&mut self, from: f64, to: f64, photo: f64) -> (f64, u32) {
        let step = self.plan.strides().fold(INPUT_STEP as usize, usize::max) as f64;
        let wanted =
            ((to - from) * (1.0 + self.random.f64() * 0.5) + knob("CONTEXT", 64.0)).max(knob("LEAST_WINDOW", 160.0));
        let len = (wanted.min(photo).min(self.plan.input_size.into()) / step).ceil() * step;
        let ordered = |a: f64, b: f64| (a.min(b), a.max(b));
        let (holding, inside) = (ordered(from, to - len), ordered(0.0, photo - len));
        // A little beyond the photo, so that objects at its edge do not always meet the grid in the same way.
        let (least, most) = ordered(holding.0.max(inside.0 - step / 2.0), holding.1.min(inside.1 + step / 2.0));
        (least + self.random.f64() * (most - least), len as u32)
    }

    pub fn render(&self, view: &View) -> Result<Sample> {
        let example = &self.examples.training[view.example];
        let side = (f64::from(self.plan.input_size) * CACHED_ZOOM) as u32;
        let picture = self
            .pictures
            .get_or_load(view.example, || imaging::load_within(&example.path, PixelSize::new(side, side)))?;
        let (frame, photo) = (Rect::from(view.size), view.view_from_image.rect(&example.size.into()));
        let shown = photo.clipped(&frame);
        let (x, y) = (shown.x1.round().min(frame.x2 - 1.0), shown.y1.round().min(frame.y2 - 1.0));
        let size = PixelSize::new((shown.x2 - x).round().max(1.0) as u32, (shown.y2 - y).round().max(1.0) as u32);
        let mut placement = Rect::from_xywh(x, y, size.width.into(), size.height.into());
        let region = Transform::between(&photo, &PixelSize::from(picture.pixels.dimensions()).into()).rect(&placement);
        let mut pixels = imaging::resize_region(&picture.pixels, &region, size, Resampling::Bilinear);
        view.recolour(&mut pixels);
        let mut view_from_image = view.view_from_image;
        if view.is_mirrored {
            image::imageops::flip_horizontal_in_place(&mut pixels);
            placement = placement.translated(frame.x2 - placement.x2 - placement.x1, 0.0);
            (view_from_image.scale_x, view_from_image.offset.x) =
                (-view_from_image.scale_x, frame.x2 - view_from_image.offset.x);
        }
        let input = InputSpec { size: view.size, ..self.input }.tensor(&pixels, &placement);
        let mut sample = Sample { input, objects: Vec::new(), ignored: Vec::new() };
        for object in &example.objects {
            sample.admit(object, &self.examples.classes[object.class], &view_from_image, view.size.into());
        }
        Ok(sample)
    }
}

impl View {
    fn recolour(&self, pixels: &mut RgbImage) {
        // In 1/256ths. Whole numbers keep this far quicker than the network's first layer.
        let own = self.gains.map(|gain| (gain * self.saturation * 256.0) as i32);
        let grey = self.gains.map(|gain| (gain * (1.0 - self.saturation) * 256.0 / 4.0) as i32);
        let offset = (self.offset * 256.0) as i32;
        for pixel in pixels.as_chunks_mut::<3>().0 {
            let levels = pixel.map(i32::from);
            let luma = levels[0] + 2 * levels[1] + levels[2];
            for channel in 0..3 {
                pixel[channel] =
                    ((levels[channel] * own[channel] + luma * grey[channel] + offset) >> 8).clamp(0, 255) as u8;
            }
        }
    }
}

impl Sample {
    fn admit(&mut self, object: &Object, class: &Class, view_from_image: &Transform, view: Size) {
        let (frame, whole) = (Rect::from(view), view_from_image.rect(&object.rect.unwrap_or_default()));
        let rect = whole.clipped(&frame);
        let share = rect.area() / whole.area();
        if object.flags.crowd || share < LEAST_TAUGHT_SHARE {
            self.ignored.extend((object.flags.crowd || share > LEAST_IGNORED_SHARE).then_some(rect));
            return;
        }
        let mut landmarks = Vec::new();
        if object.landmarks.iter().any(Landmark::is_placed) {
            let moved =
                |landmark: &Landmark| Landmark { position: view_from_image.point(landmark.position), ..*landmark };
            let within =
                |landmark: Landmark| if frame.contains(landmark.position) { landmark } else { Landmark::default() };
            landmarks.extend(object.landmarks.iter().map(moved).map(within));
            landmarks.resize(class.landmarks.names.len(), Landmark::default());
            for &(left, right) in &class.landmarks.mirror_pairs {
                if view_from_image.scale_x < 0.0 && left.max(right) < landmarks.len() {
                    landmarks.swap(left, right);
                }
            }
        }
        self.objects.push(Object { landmarks, ..Object::boxed(object.class, rect) });
    }
}
