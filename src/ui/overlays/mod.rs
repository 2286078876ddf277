//! Overlays that more than one tab paints on the canvas.

mod labels;
mod shapes;

pub use labels::{class_name, label, label_box, label_tag, labels, landmarks};
pub use shapes::{detection, region, rings, tag_place};
