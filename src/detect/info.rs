//! What the rest of the program needs to know about a model, whatever file it came from.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::dataset::Class;
use crate::geometry::{PixelSize, Rect, Size, Transform};

/// A model's classes, input and grids.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ModelInfo {
    pub name: String,
    /// A candidate's class is a position in this list.
    pub classes: Vec<Class>,
    pub input: InputSpec,
    /// Empty if the model's output does not reveal them.
    pub grids: Vec<Grid>,
    /// The file names of the images that the model learned from, if it was trained here.
    pub trained_on: BTreeSet<String>,
    /// Whether the model's output needs no NMS.
    #[serde(skip)]
    pub already_suppressed: bool,
    /// What the file did not say and was guessed, worded for the user.
    #[serde(skip)]
    pub assumptions: Vec<String>,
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
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Fit {
    Stretch,
    LetterboxCentered,
    LetterboxTopLeft,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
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

    pub fn network_from_image(&self, image: PixelSize) -> Transform {
        Transform::between(&image.into(), &self.placement(image))
    }
}
