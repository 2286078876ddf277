//! Filters and statistics over a dataset.

mod color;
mod filter;
mod summary;

pub use color::class_color;
pub use filter::{Filter, Status, find_classes};
pub use summary::Summary;
