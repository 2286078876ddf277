//! Getting edits onto the disk without ever losing one, or anybody else's.
//!
//! A save first appends its changes to a journal, which makes them safe all at once, and then replaces each file.
//! Whoever opens the dataset meanwhile, or after a crash, reads the files through the journal.

mod backups;
mod files;
mod journal;
mod lock;
mod store;
mod threads;
mod tracking;

pub use files::{Files, decode, read_bytes};
pub use store::{Store, Version};
pub use threads::in_parallel;
pub use tracking::Baselines;
