//! Generated street scenes with exact labels: the built-in sample, and the pictures of the lessons.
//!
//! Cars, pedestrians and motorcycles are labelled, each with four landmarks. Buses, bicycles, shop dummies and
//! street furniture are not, and are there to be mistaken for them. The built-in model learned from easy [`Series`]
//! alone, so the others catch it out as the world catches out a real one.
//!
//! ```
//! use lookonce::scenes;
//!
//! let scene = scenes::scene(1, 0);
//! assert_eq!(scene, scenes::scene(1, 0));
//! assert!(scene.objects.iter().all(|object| object.landmarks.len() == 4));
//! ```

mod building;
mod car;
mod cast;
mod color;
mod dice;
mod figure;
mod furniture;
mod labels;
mod light;
mod person;
mod street;
mod two_wheelers;
mod weather;

use std::path::Path;
use std::sync::Arc;

use image::{RgbImage, RgbaImage};
use tiny_skia::{Pixmap, Transform};

use crate::dataset::{Class, ClassIndex, Dataset, ImageEntry, LabelState, Landmark, LandmarkTemplate, Object};
use crate::geometry::{PixelSize, Point};
use crate::support::{Progress, Result};
use crate::{imaging, platform};
use dice::Dice;
use street::Street;
use weather::Weather;

/// Someone on foot.
pub const PEDESTRIAN: ClassIndex = 0;
/// Any of nine body styles, from a bubble car to a van.
pub const CAR: ClassIndex = 1;
/// A motorcycle or scooter, with its rider if it has one.
pub const MOTORCYCLE: ClassIndex = 2;

/// The size of every scene.
pub const SIZE: PixelSize = PixelSize::new(768, 576);
const WIDTH: f32 = SIZE.width as f32;
const HEIGHT: f32 = SIZE.height as f32;

/// Goes up whenever the built-in sample changes, so that a stored copy of an earlier one is not taken for it.
pub(crate) const EDITION: u32 = 2;
/// The series that the window shows. No built-in model is trained on it.
const SHOWCASE_SERIES: u32 = u32::MAX;
const SHOWCASE_OPENER: u32 = 691;
const SHOWCASE_START: u32 = 80;
const SHOWCASE_LENGTH: u32 = 40;

/// An endless run of scenes. A bare seed stands for a hard one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Series {
    /// Tells it from the others.
    pub seed: u32,
    /// Leaves out bad weather, distant views, buses, and vehicles that turn or look like another class.
    pub is_easy: bool,
}

impl Series {
    /// Scenes like those that the built-in model learned from.
    pub const fn easy(seed: u32) -> Self {
        Self { seed, is_easy: true }
    }
}

impl From<u32> for Series {
    fn from(seed: u32) -> Self {
        Self { seed, is_easy: false }
    }
}

/// A picture and its labels.
#[derive(Clone, Debug, PartialEq)]
pub struct Scene {
    /// [`SIZE`] large.
    pub pixels: RgbImage,
    /// Nearest first.
    pub objects: Vec<Object>,
}

/// One object alone on a transparent ground, which it fills to the edges.
#[doc(hidden)]
pub struct Cutout {
    /// With premultiplied alpha.
    pub pixels: RgbaImage,
    /// In pixels of the cutout.
    pub landmarks: Vec<Landmark>,
}

/// The three classes and their landmark templates. All points are on the side that shows, so a mirror swaps none.
pub fn classes() -> Vec<Class> {
    let chain = [(0, 1), (1, 2), (2, 3)];
    let classes = [
        ("pedestrian", ["head", "hip", "front foot", "back foot"], [(0, 1), (1, 2), (1, 3)]),
        ("car", ["tail light", "rear wheel", "front wheel", "headlight"], chain),
        ("motorcycle", ["seat", "rear wheel", "front wheel", "handlebar"], chain),
    ];
    let class = |(name, points, edges): (&str, [&str; 4], [_; 3])| {
        let names = points.map(String::from).into();
        let landmarks = LandmarkTemplate { names, edges: edges.into(), mirror_pairs: Vec::new() };
        Class { landmarks, ..Class::named(name) }
    };
    classes.map(class).into()
}

/// The scene at `index` in a series. The same two always give the same scene.
pub fn scene(series: impl Into<Series>, index: u32) -> Scene {
    let series = series.into();
    let seed = fastrand::Rng::with_seed(u64::from(series.seed) << 32 | u64::from(index)).u64(..);
    let mut dice = if series.is_easy { Dice::easy(seed) } else { Dice::hard(seed) };
    let (weather, light) = weather::forecast(&mut dice);
    let street = Street::new(&mut dice, light, weather);
    let mut things = cast::populate(&street, &mut dice);
    let objects = labels::label(&mut things);
    let mut pixmap = painted(&street, &mut dice, 1);
    for thing in things.iter().filter(|thing| street.is_wet_at(thing.row)) {
        thing.figure.reflection(thing.row).paint(&mut pixmap, &light, 0.0);
    }
    for thing in things.iter().rev() {
        thing.figure.paint(&mut pixmap, &light, street.haze_at(thing.row));
    }
    weather.fall(&mut dice).paint(&mut pixmap, &light, 0.0);
    Scene { pixels: without_alpha(&pixmap), objects }
}

/// A scene of the built-in sample. The first has few objects, a pedestrian before a car in one cell, and a bicycle
/// that the built-in model takes for a motorcycle.
#[doc(hidden)]
pub fn showcase_scene(index: u32) -> Scene {
    scene(SHOWCASE_SERIES, if index == 0 { SHOWCASE_OPENER } else { SHOWCASE_START + index })
}

/// A street at noon with nothing in it, twice as wide and high as a scene so that it bears a closer look.
#[doc(hidden)]
pub fn empty_street(seed: u64) -> RgbImage {
    let mut dice = Dice::easy(seed);
    without_alpha(&painted(&Street::new(&mut dice, light::NOON, Weather::Fair), &mut dice, 2))
}

/// An object of a class at noon, facing right.
#[doc(hidden)]
pub fn cutout(class: ClassIndex, seed: u64, pixels_per_metre: f32) -> Cutout {
    let mut dice = Dice::easy(seed);
    let figure = match class {
        PEDESTRIAN => person::pedestrian(&mut dice, Weather::Fair),
        CAR => car::car(&mut dice, &light::NOON),
        _ => two_wheelers::motorcycle(&mut dice, &light::NOON, true),
    };
    let figure = figure.transformed(Transform::from_scale(pixels_per_metre, -pixels_per_metre));
    let bounds = figure.bounds();
    let figure = figure.transformed(Transform::from_translate(-bounds.x1 as f32, -bounds.y1 as f32));
    let [width, height] = [bounds.width(), bounds.height()].map(|side| (side.ceil() as u32).max(1));
    let mut pixmap = Pixmap::new(width, height).expect("the size is not zero");
    figure.paint(&mut pixmap, &light::NOON, 0.0);
    Cutout {
        pixels: RgbaImage::from_raw(width, height, pixmap.take()).expect("a pixmap has four bytes for each pixel"),
        landmarks: figure.landmarks.iter().map(|&(x, y)| Landmark::visible(Point::new(x.into(), y.into()))).collect(),
    }
}

/// Writes the first `count` pictures of a series into `folder`. Their labels are in the result, not on disk.
pub fn write_dataset(folder: &Path, count: u32, series: impl Into<Series>, progress: &Progress) -> Result<Dataset> {
    let series = series.into();
    let named_scene = |index| (format!("scene-{}-{index:05}.png", series.seed), scene(series, index));
    platform::run_unpaused(write_scenes(folder, count, progress, named_scene))
}

/// As [`write_dataset`], for the built-in sample.
#[doc(hidden)]
pub fn showcase(folder: &Path, progress: &Progress) -> Result<Dataset> {
    platform::run_unpaused(showcase_in_slices(folder, progress))
}

pub(crate) async fn showcase_in_slices(folder: &Path, progress: &Progress) -> Result<Dataset> {
    let named_scene = |index| (format!("street-{:02}.png", index + 1), showcase_scene(index));
    write_scenes(folder, SHOWCASE_LENGTH, progress, named_scene).await
}

async fn write_scenes(
    folder: &Path,
    count: u32,
    progress: &Progress,
    named_scene: impl Fn(u32) -> (String, Scene) + Sync,
) -> Result<Dataset> {
    progress.begin("Drawing scenes", count.into());
    let images = platform::map_in_slices(0..count, |index| {
        let (name, Scene { pixels, objects }) = named_scene(index);
        imaging::save(&pixels, &folder.join(&name))?;
        progress.advance(1)?;
        let state = LabelState::Labelled;
        Ok(Arc::new(ImageEntry { path: name.into(), size: Some(SIZE), state, objects, ..ImageEntry::default() }))
    });
    Ok(Dataset { root: folder.to_owned(), classes: Arc::new(classes()), images: images.await? })
}

fn painted(street: &Street, dice: &mut Dice, zoom: u32) -> Pixmap {
    let mut pixmap = Pixmap::new(SIZE.width * zoom, SIZE.height * zoom).expect("the size is not zero");
    street.paint(&mut pixmap, dice);
    pixmap
}

fn without_alpha(pixmap: &Pixmap) -> RgbImage {
    let rgba = RgbaImage::from_raw(pixmap.width(), pixmap.height(), pixmap.data().to_vec());
    image::DynamicImage::ImageRgba8(rgba.expect("a pixmap has four bytes for each pixel")).into_rgb8()
}
