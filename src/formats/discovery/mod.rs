//! Finding what a folder holds: its images, its formats, and which labels go with which image.

pub mod locating;
pub mod names;
pub mod pairing;

mod survey;

pub use survey::{Survey, head, identify};
