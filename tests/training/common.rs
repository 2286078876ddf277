use std::path::{Path, PathBuf};
use std::sync::Arc;

use image::{Rgb, RgbImage};
use lookonce::dataset::{Class, Dataset, ImageEntry, LabelState, Landmark, LandmarkTemplate, Object};
use lookonce::formats::{self, Format};
use lookonce::geometry::{PixelSize, Point, Rect, Transform};
use lookonce::train::{Backbone, Budget, Checkpoint, Settings, train};
use tempfile::TempDir;

pub const SIDE: u32 = 64;

/// Pictures of one red or green block each, in `blocks/` within a temporary home folder.
pub struct Blocks {
    pub home: TempDir,
    pub dataset: Dataset,
}

/// A picture and its label. The block's two landmarks are its top left corner and the middle of its bottom edge.
pub fn block(seed: u64) -> (RgbImage, Object) {
    let mut random = fastrand::Rng::with_seed(seed);
    let (class, width, height) = (seed as usize % 2, random.u32(14..34), random.u32(14..34));
    let (left, top) = (random.u32(..SIDE - width), random.u32(..SIDE - height));
    let pixels = RgbImage::from_fn(SIDE, SIDE, |x, y| {
        let is_inside = (left..left + width).contains(&x) && (top..top + height).contains(&y);
        Rgb(if is_inside { [[230, 30, 30], [30, 220, 40]][class] } else { [random.u8(60..100); 3] })
    });
    let rect = Rect::from_xywh(left.into(), top.into(), width.into(), height.into());
    let landmarks = [Point::new(rect.x1, rect.y1), Point::new(rect.center().x, rect.y2)].map(Landmark::visible).into();
    (pixels, Object { landmarks, ..Object::boxed(class, rect) })
}

impl Blocks {
    pub fn new(count: u64) -> Self {
        let home = tempfile::tempdir().unwrap();
        let root = home.path().join("blocks");
        std::fs::create_dir(&root).unwrap();
        let landmarks = LandmarkTemplate { names: vec!["corner".into(), "foot".into()], ..Default::default() };
        let classes = ["red", "green"].map(|name| Class { landmarks: landmarks.clone(), ..Class::named(name) });
        let entry = |seed: u64| {
            let ((pixels, object), path) = (block(seed), PathBuf::from(format!("{seed}.png")));
            pixels.save(root.join(&path)).unwrap();
            let size = Some(PixelSize::new(SIDE, SIDE));
            Arc::new(ImageEntry {
                path,
                size,
                state: LabelState::Labelled,
                objects: vec![object],
                ..Default::default()
            })
        };
        let images = (0..count).map(entry).collect();
        Self { home, dataset: Dataset { root, classes: Arc::new(classes.into()), images } }
    }

    /// Photos of 2000×500 with twelve blocks each, of about 20 px.
    pub fn in_large_photos(count: u64) -> Self {
        let (mut blocks, size) = (Self::new(count), PixelSize::new(2000, 500));
        for (index, image) in (0..).zip(&mut blocks.dataset.images) {
            let mut random = fastrand::Rng::with_seed(index);
            let mut pixels = RgbImage::from_fn(size.width, size.height, |_, _| Rgb([random.u8(60..100); 3]));
            let place = |column: u32| {
                let (block, mut object) = block(index * 12 + u64::from(column));
                let (left, top) = (column * 165 + random.u32(..100), random.u32(..size.height - SIDE));
                image::imageops::replace(&mut pixels, &block, left.into(), top.into());
                let shift = Transform::shift(left.into(), top.into());
                object.rect = object.rect.map(|rect| shift.rect(&rect));
                for landmark in &mut object.landmarks {
                    landmark.position = shift.point(landmark.position);
                }
                object
            };
            let image = Arc::make_mut(image);
            (image.size, image.objects) = (Some(size), (0..12).map(place).collect());
            pixels.save(blocks.dataset.root.join(&image.path)).unwrap();
        }
        blocks
    }

    pub fn change(&mut self, images: impl IntoIterator<Item = usize>, change: impl Fn(&mut ImageEntry)) {
        images.into_iter().for_each(|image| change(Arc::make_mut(&mut self.dataset.images[image])));
    }

    pub fn set_split(&mut self, images: impl IntoIterator<Item = usize>, split: &str) {
        self.change(images, |image| image.split = Some(split.into()));
    }

    pub fn unlabel(&mut self, images: impl IntoIterator<Item = usize>) {
        self.change(images, |image| (image.state, image.objects) = Default::default());
    }

    /// Writes the labels beside the images.
    pub fn saved(self) -> Self {
        formats::write_in_place(&self.dataset, Format::Coco, &Default::default()).unwrap();
        self
    }

    pub fn home(&self) -> &Path {
        self.home.path()
    }

    pub fn train(&self, settings: &Settings) -> lookonce::Result<Checkpoint> {
        train(&self.dataset, settings, &Default::default(), |_| {})
    }
}

/// From scratch, at the pictures' own size.
pub fn quick(steps: u32) -> Settings {
    Settings { budget: Budget::Steps(steps), backbone: Backbone::None, input_size: Some(SIDE), ..Settings::default() }
}
