//! Turns examples into an endless stream of varied views.
//!
//! The network is fully convolutional and runs one image at a time, so each view has a size of its own. Most are
//! windows around one object, which teach as much as the whole photo for a fraction of the time.

use std::sync::Arc;

use fastrand::Rng;

use super::plan::INPUT_STEP;
use super::tilt::Tilt;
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
// The same for a tilted photo, as slopes.
const TURN: f64 = 0.25;
const SHEAR: f64 = 0.15;
const TILT_CHANCE: f64 = 0.4;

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

/// How far views stray from the photos as detection will see them.
#[derive(Clone, Copy)]
pub struct Variety {
    /// Usually about 1.
    pub strength: f64,
    /// From none at 0 to their full share at 1.
    pub tilts: f64,
    /// The same for mirror images that teach where objects are, but not their class.
    pub mirrors: f64,
}

impl Variety {
    pub const USUAL: Self = Self { strength: 1.0, tilts: 0.0, mirrors: 0.0 };
}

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

    pub fn draw(&mut self, variety: Variety) -> View {
        let (example, strength) = (self.next_example(), variety.strength);
        let photo = self.photo(example, variety, 1.0);
        let whole = WHOLE_PHOTO_SHARE + (1.0 - strength).max(0.0) / 2.0;
        let focus = photo.focus.filter(|_| self.random.f64() > whole).unwrap_or(photo.extent);
        let (x, width) = self.window(focus.x1, focus.x2, photo.extent.x2);
        let (y, height) = self.window(focus.y1, focus.y2, photo.extent.y2);
        let size = PixelSize::new(width, height);
        let mut view = View { size, patches: vec![self.patch(&photo, Point::new(-x, -y), size.into(), variety)] };
        for _ in 0..2 {
            if self.random.f64() < PASTE_CHANCE * strength {
                let guest = self.guest(&view, variety);
                view.patches.extend(guest);
            }
        }
        view
    }

    /// Another photo's object with a little of its surroundings, where there is room for it. It teaches one more object
    /// for free, and that objects can stand side by side.
    fn guest(&mut self, view: &View, variety: Variety) -> Option<Patch> {
        let (example, frame) = (self.random.usize(..self.examples.training.len()), Rect::from(view.size));
        let hosts: Vec<Rect> =
            view.patches.iter().flat_map(|patch| patch.boxes(&self.examples.training[patch.example])).collect();
        [1.0, 1.0, 0.8, 0.8, 0.6, 0.6, 0.45, 0.45].into_iter().find_map(|shrink| {
            let photo = self.photo(example, variety, shrink);
            let focus = photo.focus?;
            let mut margin = |side: f64| self.random.f64() * (0.3 * side + 16.0);
            let (width, height) = (focus.width(), focus.height());
            let [left, top, right, bottom] = [width, height, width, height].map(&mut margin);
            let cut = Rect::new(focus.x1 - left, focus.y1 - top, focus.x2 + right, focus.y2 + bottom);
            let (room_x, room_y) = (frame.x2 - width, frame.y2 - height);
            let shift = Point::new(self.random.f64() * room_x - focus.x1, self.random.f64() * room_y - focus.y1);
            let place = cut.clipped(&photo.extent).translated(shift.x, shift.y).clipped(&frame);
            let is_free = hosts.iter().all(|host| host.intersection_area(&place) <= MOST_HIDDEN_SHARE * host.area());
            (is_free && room_x.min(room_y) > 0.0).then(|| self.patch(&photo, shift, place, variety))
        })
    }

    fn photo(&mut self, index: usize, Variety { strength, mirrors, .. }: Variety, shrink: f64) -> ScaledExample {
        let (zoom, stretch) = (self.factor(ZOOM * strength), self.factor(STRETCH * strength));
        let example = &self.examples.training[index];
        let scale = self.plan.scale_of(example) * zoom * shrink;
        let is_mirrored = self.random.f64() < if self.may_mirror { 0.5 } else { 0.5 * mirrors };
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

    fn patch(
        &mut self,
        photo: &ScaledExample,
        shift: Point,
        frame: Rect,
        Variety { strength, tilts, .. }: Variety,
    ) -> Patch {
        let mut tilt = Tilt::default();
        if self.random.f64() < TILT_CHANCE * strength * tilts {
            let [turn, shear] = [TURN, SHEAR].map(|spread| self.factor(spread * strength).ln());
            let pivot = photo.focus.unwrap_or(photo.extent).translated(shift.x, shift.y).center();
            tilt = Tilt { pivot, slopes: [shear + turn, shear - turn] };
        }
        let gain = self.factor(BRIGHTNESS * strength);
        let tint = Tint {
            gains: [(); 3].map(|()| (gain * self.factor(COLOUR_CAST * strength)) as f32),
            offset: (self.factor(HAZE * strength).ln() * 255.0) as f32,
            saturation: self.factor(SATURATION * strength) as f32,
        };
        let example = &self.examples.training[photo.example];
        let view_from_image = laid_over(example, &photo.extent.translated(shift.x, shift.y), photo.is_mirrored);
        let is_faithful = self.may_mirror || !photo.is_mirrored;
        Patch { example: photo.example, view_from_image, tilt, frame, tint, is_faithful }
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

#[cfg(test)]
mod tests {
    use image::{Rgb, RgbImage};

    use super::*;
    use crate::dataset::Class;
    use crate::detect::InputSpec;
    use crate::train::pace::Pace;
    use crate::train::view::Renderer;
    use crate::train::{Budget, Settings};

    /// How many of 200 views of one photo are tilted, and how many mirrored, at a `fraction` of a run on so many photos.
    fn distortions(photos: usize, fraction: f64) -> (usize, usize) {
        let (size, rect) = (PixelSize::new(224, 224), Rect::new(30.0, 60.0, 110.0, 120.0));
        let example = Example { path: "photo".into(), size, objects: vec![Object::boxed(0, rect)] };
        let (classes, training) = (vec![Class::named("sign")], vec![example]);
        let examples = Arc::new(Examples { classes, training, held_out: vec![], unlabelled: 0, unreadable: vec![] });
        let photo = RgbImage::from_fn(224, 224, |x, y| {
            Rgb([if rect.contains(Point::new(x.into(), y.into())) { 255 } else { 0 }; 3])
        });
        let plan = Plan::new(&examples, &Settings::default()).unwrap();
        let renderer = Renderer::of_pictures(examples.clone(), InputSpec::letterboxed(size), vec![photo]);
        let variety = Pace::new(Budget::default(), 2, photos, true).variety_at(fraction);
        let (mut views, mut tilted, mut mirrored) = (Views::new(examples, &plan, false, Rng::with_seed(1)), 0, 0);
        for _ in 0..200 {
            let mut view = views.draw(variety);
            view.patches.truncate(1);
            let (patch, sample) = (&view.patches[0], renderer.render(&view).unwrap());
            let Some(object) = sample.objects.first() else { continue };
            let (found, is_mirrored) = (object.rect.unwrap(), patch.view_from_image.scale_x < 0.0);
            let level = |y: f64| sample.input.pixel(y as usize, found.center().x as usize)[0];
            assert!(level(found.center().y) > 0.4, "the box is not on its object");
            assert_eq!(sample.are_faithful, [!is_mirrored]);
            (tilted, mirrored) = (tilted + usize::from(!patch.tilt.is_level()), mirrored + usize::from(is_mirrored));
        }
        (tilted, mirrored)
    }

    #[test]
    fn photos_that_are_seen_often_are_tilted_and_mirrored_without_teaching_their_class() {
        assert!(matches!(distortions(100, 0.5), (60..140, 70..130)));
        assert!(matches!(distortions(100, 0.96), (1.., 0)), "the run ends the right way round");
        assert_eq!(distortions(1000, 0.5), (0, 0));
    }
}
