//! From an image to candidates, and from candidates to detections: grids, anchors, models, tiles and NMS.

pub mod anchors;
pub mod grid;
pub mod model;
pub mod nms;
pub mod pairing;
pub mod tiling;
mod training_images;

mod info;

pub use info::{ChannelOrder, Fit, Grid, InputSpec, ModelInfo, Shapes};
pub use training_images::TrainingImages;
