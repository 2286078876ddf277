//! An object-detection workbench: label images, train a detector on them, see why it predicts what it does,
//! and measure it.
//!
//! | To | Start at |
//! |---|---|
//! | Open, edit, save or convert labels | [`formats`], [`dataset`] |
//! | Run a model and suppress its boxes | [`detect::model::Detector`], [`detect::nms`] |
//! | Score detections | [`eval`]; [`report`] joins NMS to scoring |
//! | Train a detector | [`mod@train`] |
//! | Find more objects like a few labelled ones | [`propose`] |
//! | Outline an object from a click or a box | [`outline`] |
//! | Get a video's frames, and follow objects through them | [`video`], [`track`] |
//!
//! This scores the built-in model on generated scenes, as it would any model on any dataset:
//!
//! ```
//! use lookonce::detect::model::{Detector, ModelSource};
//! use lookonce::detect::{nms, pairing::Pairing};
//! use lookonce::eval::{Case, Rules, Scoreboard};
//! use lookonce::scenes::{self, Series};
//!
//! let (folder, progress) = (tempfile::tempdir().unwrap(), Default::default());
//! let dataset = scenes::write_dataset(folder.path(), 4, Series::easy(7), &progress)?;
//! let detector = Detector::load(&ModelSource::Builtin, &progress)?;
//! let pairing = Pairing::by_name(&detector.info().classes, &dataset.classes);
//!
//! let mut found = Vec::new();
//! for image in 0..dataset.images.len() {
//!     let picture = lookonce::imaging::load(&dataset.image_path(image))?;
//!     let mut detections = nms::survivors(&detector.detect(&picture.pixels)?, &Default::default());
//!     pairing.apply(&mut detections);
//!     found.push(detections);
//! }
//! let pairs = dataset.images.iter().zip(&found);
//! let cases: Vec<Case> = pairs.map(|(image, detections)| Case { objects: &image.objects, detections }).collect();
//! let scores = Scoreboard::of(&cases, pairing.names().len(), &Rules::default());
//! assert!(scores.mean_average_precision() > Some(0.8));
//! # Ok::<(), lookonce::Error>(())
//! ```

pub mod geometry;
#[doc(hidden)]
pub mod platform;
pub mod support;

pub mod imaging;
#[doc(hidden)]
pub mod nn;

pub mod dataset;

pub mod detect;
pub mod eval;
pub mod formats;
pub mod pretrained;
pub mod scenes;
pub mod track;
pub mod video;

pub mod outline;
pub mod propose;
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
