//! Getting edits onto the disk without ever losing one, or anybody else's.
//!
//! A save first appends its changes to a journal, which makes them safe all at once, and then replaces each file.
//! Whoever opens the dataset meanwhile, or after a crash, reads the files through the journal.
//! Other tools know nothing of it, so the files are written in an order that keeps them true at every instant.

mod backups;
mod content;
mod files;
mod folder;
mod journal;
mod lock;
mod store;
mod threads;
mod tracking;

pub use crate::support::text::decode;
pub use files::{Files, read_bytes};
pub use folder::{remove_inside, write_inside};
pub use store::{InterruptedSave, Store, Version};
pub use threads::in_parallel;
pub use tracking::Baselines;
