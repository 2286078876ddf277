//! What the formats' readers share: finding what a folder holds, and which labels go with which image.

mod box_layout;
mod class_table;
mod contents;
mod documents;
pub mod left_out;
mod locating;
mod named_objects;
mod pairing;
mod sidecars;
mod survey;
pub mod uploads;

pub use {
    box_layout::*, class_table::*, contents::*, documents::*, locating::*, named_objects::*, pairing::*, sidecars::*,
    survey::*,
};
