//! The open dataset with its history, autosave and background jobs.

pub mod analysis;
pub mod saving;
pub mod training;
