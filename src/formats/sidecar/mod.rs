//! What the formats with a label file per image share.

mod read;
mod write;

pub use read::{Labels, SidecarReader, read_all};
pub use write::{SidecarWriter, Sidecars, Subject, create_all};
