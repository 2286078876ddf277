//! Turns examples into an endless stream of varied views.
//!
//! The network is fully convolutional and runs one image at a time, so each view has a size of its own. Most are
//! windows around one object, which teach as much as the whole photo for a fraction of the time.

use std::sync::Arc;

use fastrand::Rng;

use super::plan::INPUT_STEP;
use super::view::{Patch, Tint, View};
use super::{Example, Examples, Plan};
use crate::dataset::Object;
use crate::geometry::{PixelSize, Point, Rect, Size, Transform};

// How far each property strays at a strength of 1, as the natural logarithm of a factor.
const ZOOM: f64 = 0.45;
const STRETCH: f64 = 0.1;
const BRIGHTNESS: f64 = 0.3;
const COLOUR_CAST: f64 = 0.08;
const HAZE: f64 = 0.1;
const SATURATION: f64 = 0.5;

/// Whole photos teach what is not an object. Their share grows as the strength falls.
const WHOLE_PHOTO_SHARE: f64 = 0.2;
/// Most cuttings of a sparse photo are empty. For each one with an object, so many of those come up at most.
const EMPTY_CUTTINGS: f64 = 0.3;
/// In pixels, along each axis.
const LEAST_WINDOW: f64 = 160.0;
const LEAST_SURROUNDINGS: f64 = 64.0;
/// For each of two tries.
const PASTE_CHANCE: f64 = 0.35;
/// A pasted object may hide this much of any other.
const MOST_HIDDEN_SHARE: f64 = 0.2;

pub struct Views<'a> {
    examples: Arc<Examples>,
    plan: &'a Plan,
    may_mirror: bool,
    class_counts: Vec<usize>,
    /// What is left of the present pass over the examples.
    queue: Vec<usize>,
    random: Rng,
}

/// An example at a random scale, with its top left corner at the origin.
struct ScaledExample {
    example: usize,
    extent: Rect,
    /// One of its boxes, those of rare classes more often.
    focus: Option<Rect>,
    is_mirrored: bool,
}

impl<'a> Views<'a> {
    pub fn new(examples: Arc<Examples>, plan: &'a Plan, may_mirror: bool, random: Rng) -> Self {
        Self { class_counts: examples.class_counts(), examples, plan, may_mirror, queue: Vec::new(), random }
    }

    /// The next view. `strength`, usually about 1, scales how far it strays from the photo as detection will see it.
    pub fn draw(&mut self, strength: f64) -> View {
        let example = self.next_example();
        let photo = self.photo(example, strength, 1.0);
        let whole = WHOLE_PHOTO_SHARE + (1.0 - strength).max(0.0) / 2.0;
        let focus = photo.focus.filter(|_| self.random.f64() > whole).unwrap_or(photo.extent);
        let (x, width) = self.window(focus.x1, focus.x2, photo.extent.x2);
        let (y, height) = self.window(focus.y1, focus.y2, photo.extent.y2);
        let size = PixelSize::new(width, height);
        let mut view = View { size, patches: vec![self.patch(&photo, Point::new(-x, -y), size.into(), strength)] };
        for _ in 0..2 {
            if self.random.f64() < PASTE_CHANCE * strength {
                let guest = self.guest(&view, strength);
                view.patches.extend(guest);
            }
        }
        view
    }

    /// Another photo's object with a little of its surroundings, where there is room for it. It teaches one more object
    /// for free, and that objects can stand side by side.
    fn guest(&mut self, view: &View, strength: f64) -> Option<Patch> {
        let (example, frame) = (self.random.usize(..self.examples.training.len()), Rect::from(view.size));
        let hosts: Vec<Rect> =
            view.patches.iter().flat_map(|patch| patch.boxes(&self.examples.training[patch.example])).collect();
        [1.0, 1.0, 0.8, 0.8, 0.6, 0.6, 0.45, 0.45].into_iter().find_map(|shrink| {
            let photo = self.photo(example, strength, shrink);
            let focus = photo.focus?;
            let mut margin = |side: f64| self.random.f64() * (0.3 * side + 16.0);
            let (width, height) = (focus.width(), focus.height());
            let [left, top, right, bottom] = [width, height, width, height].map(&mut margin);
            let cut = Rect::new(focus.x1 - left, focus.y1 - top, focus.x2 + right, focus.y2 + bottom);
            let (room_x, room_y) = (frame.x2 - width, frame.y2 - height);
            let shift = Point::new(self.random.f64() * room_x - focus.x1, self.random.f64() * room_y - focus.y1);
            let place = cut.clipped(&photo.extent).translated(shift.x, shift.y).clipped(&frame);
            let is_free = hosts.iter().all(|host| host.intersection_area(&place) <= MOST_HIDDEN_SHARE * host.area());
            (is_free && room_x.min(room_y) > 0.0).then(|| self.patch(&photo, shift, place, strength))
        })
    }

    fn photo(&mut self, index: usize, strength: f64, shrink: f64) -> ScaledExample {
        let (zoom, stretch) = (self.factor(ZOOM * strength), self.factor(STRETCH * strength));
        let example = &self.examples.training[index];
        let (scale, is_mirrored) = (self.plan.scale_of(example) * zoom * shrink, self.may_mirror && self.random.bool());
        let Size { width, height } = example.size.into();
        let extent = Rect::new(0.0, 0.0, width * scale * stretch, height * scale / stretch);
        let photo_from_image = laid_over(example, &extent, is_mirrored);
        let draw =
            |(object, rect): (&Object, Rect)| (-self.random.f64().ln() * self.class_counts[object.class] as f64, rect);
        let focus = example.targets().map(draw).min_by(|a, b| a.0.total_cmp(&b.0));
        ScaledExample {
            example: index,
            extent,
            focus: focus.map(|(_, rect)| photo_from_image.rect(&rect)),
            is_mirrored,
        }
    }

    fn patch(&mut self, photo: &ScaledExample, shift: Point, frame: Rect, strength: f64) -> Patch {
        let gain = self.factor(BRIGHTNESS * strength);
        let tint = Tint {
            gains: [(); 3].map(|()| (gain * self.factor(COLOUR_CAST * strength)) as f32),
            offset: (self.factor(HAZE * strength).ln() * 255.0) as f32,
            saturation: self.factor(SATURATION * strength) as f32,
        };
        let example = &self.examples.training[photo.example];
        let view_from_image = laid_over(example, &photo.extent.translated(shift.x, shift.y), photo.is_mirrored);
        Patch { example: photo.example, view_from_image, frame, tint }
    }

    /// e to a power between ±`spread`.
    fn factor(&mut self, spread: f64) -> f64 {
        ((self.random.f64() * 2.0 - 1.0) * spread).exp()
    }

    /// Every example comes once in a pass, and one with a rare class up to three times.
    fn next_example(&mut self) -> usize {
        if self.queue.is_empty() {
            let usual = self.class_counts.iter().sum::<usize>() as f64 / self.class_counts.len() as f64;
            let (all, filled) = (self.examples.training.len(), self.examples.with_targets());
            let of_empty = if self.plan.has_cuttings() {
                (EMPTY_CUTTINGS * filled as f64 / (all - filled) as f64).min(1.0)
            } else {
                1.0
            };
            for (index, example) in self.examples.training.iter().enumerate() {
                let rarest = example.targets().map(|(object, _)| self.class_counts[object.class]).min();
                let repeats = rarest.map_or(of_empty, |count| (usual / count as f64).sqrt().clamp(1.0, 3.0));
                self.queue.extend(std::iter::repeat_n(index, (repeats + self.random.f64()) as usize));
            }
            self.random.shuffle(&mut self.queue);
        }
        self.queue.pop().unwrap_or_default()
    }

    /// The start and length, along one axis, of a window that holds `from..to` with some of its surroundings.
    fn window(&mut self, from: f64, to: f64, photo: f64) -> (f64, u32) {
        let step = self.plan.strides().fold(INPUT_STEP as usize, usize::max) as f64;
        let wanted = ((to - from) * (1.0 + self.random.f64() * 0.5) + LEAST_SURROUNDINGS).max(LEAST_WINDOW);
        let len = (wanted.min(photo).min(self.plan.view_side.into()) / step).ceil() * step;
        let ordered = |a: f64, b: f64| (a.min(b), a.max(b));
        let (holding, inside) = (ordered(from, to - len), ordered(0.0, photo - len));
        // A little beyond the photo, so that objects at its edge do not always meet the grid in the same way.
        let (least, most) = ordered(holding.0.max(inside.0 - step / 2.0), holding.1.min(inside.1 + step / 2.0));
        (least + self.random.f64() * (most - least), len as u32)
    }
}

fn laid_over(example: &Example, place: &Rect, is_mirrored: bool) -> Transform {
    let (x1, x2) = if is_mirrored { (place.x2, place.x1) } else { (place.x1, place.x2) };
    Transform::between(&example.size.into(), &Rect { x1, x2, ..*place })
}
