//! The filters and statistics behind the window's views. Public only for the tests.

#![doc(hidden)]

mod color;
mod crops;
mod distribution;
mod filter;
mod subset;
mod summary;

pub use color::class_color;
pub use crops::{CropOrder, crops};
pub use distribution::{BINS, Distribution};
pub use filter::{Filter, Status, find_classes};
pub use subset::subset;
pub use summary::Summary;
