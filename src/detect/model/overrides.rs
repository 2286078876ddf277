use serde::{Deserialize, Serialize};

use crate::dataset::Class;
use crate::detect::{ChannelOrder, Fit, InputSpec, ModelInfo};
use crate::geometry::PixelSize;
use crate::{Error, Result};

/// The user's corrections to what was read from a model file or assumed about it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Overrides {
    /// For ONNX models only.
    pub layout: Option<OutputLayout>,
    pub fit: Option<Fit>,
    pub channel_order: Option<ChannelOrder>,
    pub scale: Option<f32>,
    pub size: Option<PixelSize>,
    /// One name for each of the model's classes.
    pub classes: Option<Vec<String>>,
}

/// How an ONNX model lays out its boxes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
pub enum OutputLayout {
    /// A row per box: midpoint, size, objectness, class scores
    Yolov5,
    /// A column per box: midpoint, size, class scores, landmarks
    Yolov8,
    /// A row per final box: corners, score, class, landmarks
    EndToEnd,
    /// A row per cell: raw offset and size, objectness, class scores
    Yolox,
}

impl Overrides {
    pub(super) fn input(&self, own: InputSpec) -> InputSpec {
        InputSpec {
            size: self.size.unwrap_or(own.size),
            fit: self.fit.unwrap_or(own.fit),
            channel_order: self.channel_order.unwrap_or(own.channel_order),
            scale: self.scale.unwrap_or(own.scale),
            ..own
        }
    }

    pub(super) fn rename_classes(&self, info: &mut ModelInfo) -> Result<()> {
        let Some(names) = &self.classes else { return Ok(()) };
        if names.len() != info.classes.len() {
            let (given, count) = (names.len(), info.classes.len());
            return Err(Error::invalid(format!("{given} class names were given, but the model has {count} classes")));
        }
        info.classes.iter_mut().zip(names).for_each(|(Class { name, .. }, new)| name.clone_from(new));
        Ok(())
    }
}
