//! An object-detection workbench: label images, train a detector on them, see why it predicts what it does,
//! and measure it.
//!
//! Modules are layered. Each imports only from the groups listed before its own:
//! `geometry`, `support` → `nn`, `imaging` → `dataset` → `formats`, `detect`, `eval`, `scenes` →
//! `train`, `report` → `workspace` → `ui`, `cli`.

pub mod geometry;
pub mod support;

pub mod imaging;
pub mod nn;

pub mod dataset;

pub mod detect;
pub mod eval;
pub mod formats;
pub mod scenes;

pub mod report;
pub mod train;

#[doc(hidden)]
pub mod workspace;

#[doc(hidden)]
pub mod cli;
#[cfg(feature = "gui")]
#[doc(hidden)]
pub mod ui;

pub use support::{Error, Result};
