//! Getting edits onto the disk without ever losing one, or anybody else's.
//!
//! A save first appends its changes to a journal, which makes them safe all at once, and then replaces each file.
//! Whoever opens the dataset meanwhile, or after a crash, reads the files through the journal.
//! Other tools know nothing of it, so the files are written in an order that keeps them true at every instant.

pub mod backups;
mod content;
mod files;
pub mod folder;
pub mod journal;
mod lock;
pub mod removed;
mod threads;
mod tracking;

pub use {content::*, files::*, lock::*, threads::*, tracking::*};
