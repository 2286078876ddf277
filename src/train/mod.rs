//! Training a grid-and-anchor detector on a dataset's labels.
//!
//! ```
//! use lookonce::train::{Backbone, Budget, Settings, train};
//!
//! let (folder, progress) = (tempfile::tempdir().unwrap(), Default::default());
//! let dataset = lookonce::scenes::write_dataset(folder.path(), 4, 1, &progress)?;
//! let settings = Settings { budget: Budget::Steps(3), backbone: Backbone::None, ..Settings::default() };
//! let best = train(&dataset, &settings, &progress, |_event| {})?;
//! best.model().save(&folder.path().join("streets.safetensors"))?;
//! # Ok::<(), lookonce::Error>(())
//! ```

#[doc(hidden)]
pub mod classifier;
#[doc(hidden)]
pub mod landmarks;

mod assign;
mod augment;
mod backbone;
mod batch;
mod checkpoint;
mod cuttings;
mod examples;
mod head;
mod loss;
mod optimiser;
mod pace;
mod plan;
mod run;
mod settings;
mod supply;
mod tiles;
mod tilt;
mod view;

pub use backbone::Backbone;
pub use checkpoint::{Checkpoint, Score};
pub use examples::{Example, Examples};
pub use loss::Loss;
pub use plan::Plan;
pub(crate) use plan::share_of_input;
pub use run::{Event, train};
pub use settings::{Assignment, Budget, Settings};
