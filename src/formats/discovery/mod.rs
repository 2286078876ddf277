//! Finding what a folder holds: its images, its formats, and which labels go with which image.

pub mod left_out;
pub mod locating;
pub mod names;
pub mod pairing;
pub mod uploads;

mod survey;

pub use survey::{Survey, head, identify};
