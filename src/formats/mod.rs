//! Label files: a module per format, and the reading, saving and exporting that they share.
//!
//! [`open`] finds a dataset's format and reads it. Saving never writes a file anew: it patches the text that was
//! read, so whatever was not edited keeps its bytes.
//!
//! ```
//! use lookonce::dataset::Edit;
//! use lookonce::formats::{self, Format, OpenOptions, Opened};
//! use lookonce::support::Progress;
//! # let home = tempfile::tempdir().unwrap();
//! # let (pets, copy) = (home.path().join("pets"), home.path().join("copy"));
//! # lookonce::imaging::save(&image::RgbImage::new(100, 50), &pets.join("a.png"))?;
//! # std::fs::write(pets.join("a.txt"), "0 0.5 0.5 0.2 0.2\n0 0.1 0.1 0.01 0.02\n").unwrap();
//!
//! let Opened { mut dataset, mut store, format, .. } = formats::open(&pets, &OpenOptions::default(), &Progress::default())?;
//! assert_eq!(format, Format::Yolo);
//!
//! let edit = Edit::objects("Delete specks", &dataset, 0, |objects| {
//!     objects.retain(|object| object.rect.is_none_or(|rect| rect.area() > 4.0));
//! });
//! assert!(store.rules().check(&dataset, &edit).is_ok());
//! edit.apply(&mut dataset);
//! store.save(&dataset)?;
//! assert_eq!(std::fs::read_to_string(pets.join("a.txt")).unwrap(), "0 0.5 0.5 0.2 0.2\n");
//!
//! formats::export(&dataset, Format::Coco, &copy, &Progress::default())?;
//! assert!(copy.join("annotations.json").is_file());
//! # Ok::<(), lookonce::Error>(())
//! ```

pub(crate) mod archive;
mod capabilities;
mod catalog;
mod export;
mod mask_forms;
mod notes;
mod opening;
mod paths;
mod predictions;
mod reading;
mod saving;
mod shapes;
mod storage;
mod syntax;
mod track_ids;

pub use catalog::Format;
#[cfg(feature = "gui")]
pub(crate) use export::safe_name;
pub use export::{ExportOptions, ExportPlan, ShapeChoice, export, write_in_place};
#[doc(hidden)]
pub use export::{formats_in_place, switch_format};
#[doc(hidden)]
pub use opening::{Listing, list};
pub use opening::{OpenOptions, Opened, open};
pub(crate) use paths::{NOTES_FOLDER, with_slashes};
pub use predictions::{Predictions, read_predictions, write_coco_results};
pub(crate) use predictions::{Unmatched, check_results_path};
pub use reading::BoxLayout;
pub use saving::{EditRules, InterruptedSave, Refusal, Store};
#[doc(hidden)]
pub use saving::{EditsSoFar, Version};
pub(crate) use storage::folder::write_inside;
