//! What the rest of the program needs to know about a model, whatever file it came from.

use std::path::Path;

use image::RgbImage;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::TrainingImages;
use super::nms::{Method, NmsSettings};
use super::tiling::{ObjectSizes, Tiling};
use crate::Result;
use crate::dataset::{Class, Dataset};
use crate::geometry::{PixelSize, Rect, Size, Transform};
use crate::nn::{Shape, Tensor, scale_levels};
use crate::support::Progress;

/// A model's classes, input and grids.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ModelInfo {
    pub name: String,
    /// A candidate's class is a position in this list.
    pub classes: Vec<Class>,
    pub input: InputSpec,
    /// Empty if the model's output does not reveal them.
    pub grids: Vec<Grid>,
    /// How an image is cut up, if it does not go in whole.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tiling: Option<Tiling>,
    /// Empty unless the model was trained here.
    #[serde(flatten)]
    pub trained_on: TrainingImages,
    /// Whether the model's output needs no NMS.
    #[serde(skip)]
    pub already_suppressed: bool,
    /// What it tells of an object beside its box and landmarks.
    #[serde(skip)]
    pub shapes: Option<Shapes>,
    /// What the file did not say and was guessed, worded for the user.
    #[serde(skip)]
    pub assumptions: Vec<String>,
}

impl ModelInfo {
    /// A model that has no grids and no history yet.
    pub fn new(name: impl Into<String>, classes: Vec<Class>, input: InputSpec) -> Self {
        let (grids, tiling, trained_on, already_suppressed, shapes, assumptions) = Default::default();
        Self { name: name.into(), classes, input, grids, tiling, trained_on, already_suppressed, shapes, assumptions }
    }

    /// The kind of NMS that its own framework gives it.
    pub fn usual_nms(&self) -> Method {
        match self.shapes {
            _ if self.already_suppressed => Method::Off,
            Some(Shapes::OrientedBoxes) => Method::Probiou,
            Some(Shapes::Masks) | None => Method::default(),
        }
    }

    /// The most detections in one image, unless the user says otherwise.
    pub fn usual_limit(&self) -> usize {
        if self.tiling.is_some() { Tiling::MOST_DETECTIONS } else { NmsSettings::default().max_detections }
    }

    /// The default NMS, of its usual [kind](Self::usual_nms) and with its usual [limit](Self::usual_limit).
    pub fn default_nms(&self) -> NmsSettings {
        NmsSettings { method: self.usual_nms(), max_detections: self.usual_limit(), ..NmsSettings::default() }
    }

    /// Whether it takes images whole, although these objects are too small for that.
    pub(crate) fn lacks_tiles(&self, sizes: &ObjectSizes) -> bool {
        self.tiling.is_none() && sizes.need_tiles(self.input.size.width.max(self.input.size.height))
    }

    /// How many landmarks each box carries: as many as the longest template has.
    pub fn landmarks(&self) -> usize {
        self.classes.iter().map(|class| class.landmarks.names.len()).max().unwrap_or(0)
    }

    /// Whether the model learned from this image file. Reads from the file.
    pub fn was_trained_on(&self, image: &Path) -> bool {
        self.trained_on.contains(image)
    }

    /// The same for each of a dataset's images.
    pub(crate) fn trained_among(&self, dataset: &Dataset, progress: &Progress) -> Result<Vec<bool>> {
        let is_trained = |image| progress.check().map(|()| self.was_trained_on(&dataset.image_path(image)));
        (0..dataset.images.len()).into_par_iter().map(is_trained).collect()
    }
}

/// The kind of shape that a model gives each of its boxes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shapes {
    Masks,
    OrientedBoxes,
}

/// One output grid, laid over the whole network input.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Grid {
    pub columns: usize,
    pub rows: usize,
    /// In pixels of the network input. Empty for an anchor-free model, which has one box per cell.
    pub anchors: Vec<Size>,
}

/// How an image becomes the network's input.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct InputSpec {
    pub size: PixelSize,
    pub fit: Fit,
    /// The grey level, out of 255, around a letterboxed image.
    pub padding: u8,
    pub channel_order: ChannelOrder,
    /// What each 8-bit value is multiplied by.
    pub scale: f32,
    /// What is then subtracted from each channel.
    pub mean: [f32; 3],
}

/// How an image of any shape is placed in the network's input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Fit {
    Stretch,
    LetterboxCentered,
    LetterboxTopLeft,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum ChannelOrder {
    Rgb,
    Bgr,
}

impl InputSpec {
    /// The usual YOLO input: RGB from 0 to 1, centred on grey.
    pub fn letterboxed(size: PixelSize) -> Self {
        let (fit, channel_order) = (Fit::LetterboxCentered, ChannelOrder::Rgb);
        Self { size, fit, padding: 114, channel_order, scale: 1.0 / 255.0, mean: [0.0; 3] }
    }

    /// The network's input for an image that already has the size of its [`Self::placement`].
    pub(crate) fn tensor(&self, placed: &RgbImage, placement: &Rect) -> Tensor {
        let (width, height) = (self.size.width as usize, self.size.height as usize);
        let means = self.mean.repeat(width);
        Tensor::interleaved(Shape::new(height, width, 3), |values| {
            let (mut line, mut rows) = (vec![0; width * 3], placed.chunks_exact(placed.width() as usize * 3));
            for (y, row) in values.chunks_exact_mut(width * 3).enumerate() {
                line.fill(self.padding);
                if let Some(pixels) = (y >= placement.y1 as usize).then(|| rows.next()).flatten() {
                    line[placement.x1 as usize * 3..][..pixels.len()].copy_from_slice(pixels);
                }
                if self.channel_order == ChannelOrder::Bgr {
                    for pixel in line.chunks_exact_mut(3) {
                        pixel.swap(0, 2);
                    }
                }
                scale_levels(row, &line, self.scale, &means);
            }
        })
    }

    /// The whole pixels of the network input that an image of this size covers.
    pub fn placement(&self, image: PixelSize) -> Rect {
        let (input, image) = (Size::from(self.size), Size::from(image));
        let scale = (input.width / image.width).min(input.height / image.height);
        let scaled = |round: fn(f64) -> f64| [image.width, image.height].map(|side| round(side * scale).max(1.0));
        match self.fit {
            Fit::Stretch => input.into(),
            Fit::LetterboxCentered => {
                let [width, height] = scaled(f64::round_ties_even);
                let (left, top) = ((input.width - width) / 2.0, (input.height - height) / 2.0);
                Rect::from_xywh(left.floor(), top.floor(), width, height)
            }
            Fit::LetterboxTopLeft => {
                let [width, height] = scaled(f64::trunc);
                Size::new(width, height).into()
            }
        }
    }

    /// The size that an image is resized to.
    pub fn placed_size(&self, image: PixelSize) -> PixelSize {
        let placement = self.placement(image);
        PixelSize::new(placement.width() as u32, placement.height() as u32)
    }

    pub fn network_from_image(&self, image: PixelSize) -> Transform {
        Transform::between(&image.into(), &self.placement(image))
    }
}
