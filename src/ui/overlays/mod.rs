//! Overlays that more than one tab paints on the canvas.

mod labels;

pub use labels::{class_name, label, label_box, label_tag, labels, landmarks};
