//! A picture whose objects the student can move about.

use std::sync::Arc;

use egui::{ColorImage, Context, TextureHandle, TextureOptions};

use super::photo::LessonPhoto;
use crate::dataset::{Class, ClassIndex, Landmark, Object};
use crate::geometry::{PixelSize, Point, Rect, Size, Transform};
use crate::scenes::{self, CAR, MOTORCYCLE, PEDESTRIAN};
use crate::ui::canvas::CanvasView;
use crate::ui::widgets::paint_texture;

/// As in the textbook, so that a label vector is short enough to read.
const MOST_CLASSES: usize = 3;
const MOST_LANDMARKS: usize = 4;
const MOST_OBJECTS: usize = 12;

#[derive(Clone)]
pub struct MovableObjects {
    pub backdrop: Arc<LessonPhoto>,
    pub classes: Vec<Class>,
    /// Largest first. There is at least one, and all have boxes.
    pub objects: Vec<Object>,
    /// One for each object, unless the objects are part of the backdrop.
    sprites: Vec<TextureHandle>,
}

impl MovableObjects {
    /// A car, a pedestrian and a motorcycle on an empty street.
    pub fn street(ctx: &Context) -> Self {
        let cast = [
            (CAR, 14, Point::new(200.0, 450.0), Size::new(280.0, 100.0)),
            (PEDESTRIAN, 7, Point::new(440.0, 460.0), Size::new(60.0, 130.0)),
            (MOTORCYCLE, 7, Point::new(640.0, 372.0), Size::new(88.0, 72.0)),
        ];
        let cast =
            cast.map(|(class, seed, middle, size)| actor(ctx, class, seed, Rect::from_center_size(middle, size)));
        let (objects, sprites) = cast.into_iter().unzip();
        let backdrop = Arc::new(LessonPhoto::new(ctx, scenes::empty_street(3), scenes::SIZE));
        Self { backdrop, classes: scenes::classes(), objects, sprites }
    }

    /// The largest objects of a real picture, in classes of their own. `None` if it has no box.
    pub fn from_labels(backdrop: Arc<LessonPhoto>, all_classes: &[Class], labels: &[Object]) -> Option<Self> {
        // In whole pixels, the sums that a lesson shows come out as they are written.
        let bounds = |label: &Object| {
            label.bounds().as_ref().map(Rect::rounded).filter(|rect| rect.area() > 0.0 && !label.flags.crowd)
        };
        let mut boxed: Vec<_> = labels.iter().filter_map(|label| Some((label, bounds(label)?))).collect();
        boxed.sort_by(|a, b| b.1.area().total_cmp(&a.1.area()));
        let (mut chosen, mut objects) = (Vec::new(), Vec::new());
        for (label, rect) in boxed.into_iter().take(MOST_OBJECTS) {
            if !chosen.contains(&label.class) && chosen.len() < MOST_CLASSES {
                chosen.push(label.class);
            }
            if let Some(class) = chosen.iter().position(|&class| class == label.class) {
                let landmarks = label.landmarks.iter().take(MOST_LANDMARKS).copied().collect();
                objects.push(Object { landmarks, ..Object::boxed(class, rect) });
            }
        }
        let classes = chosen.iter().map(|&class| all_classes.get(class).cloned()).collect::<Option<_>>()?;
        (!objects.is_empty()).then_some(Self { backdrop, classes, objects, sprites: Vec::new() })
    }

    pub fn rect(&self, object: usize) -> Rect {
        self.objects[object].rect.unwrap_or_default()
    }

    /// "car", or "car 2" where that would not tell it from another.
    pub fn name(&self, object: usize) -> String {
        let class = self.objects[object].class;
        match self.objects[..object].iter().filter(|other| other.class == class).count() {
            0 => self.classes[class].name.clone(),
            earlier => format!("{} {}", self.classes[class].name, earlier + 1),
        }
    }

    /// Paints an object where it now is.
    pub fn paint(&self, view: &CanvasView, object: usize) {
        if let Some(sprite) = self.sprites.get(object) {
            paint_texture(&view.painter, sprite, view.rect_to_screen(&self.rect(object)));
        }
    }
}

fn actor(ctx: &Context, class: ClassIndex, seed: u64, rect: Rect) -> (Object, TextureHandle) {
    // Each is about 1.6 m tall, so this draws it some two and a half times as large as its box: sharp in a close-up.
    let cutout = scenes::cutout(class, seed, rect.height() as f32 * 1.6);
    let size = PixelSize::from(cutout.pixels.dimensions());
    let street_from_cutout = Transform::between(&size.into(), &rect);
    let landmarks = cutout.landmarks.iter().map(|landmark| {
        let Point { x, y } = street_from_cutout.point(landmark.position);
        Landmark::visible(Point::new(x.round(), y.round()))
    });
    let image = ColorImage::from_rgba_premultiplied([size.width as usize, size.height as usize], &cutout.pixels);
    let sprite = ctx.load_texture("lesson", image, TextureOptions::LINEAR);
    (Object { landmarks: landmarks.collect(), ..Object::boxed(class, rect) }, sprite)
}
