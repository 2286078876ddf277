//! Label files: a module per format, behind one trait.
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
mod contents;
mod discovery;
mod documents;
mod export;
mod gathering;
mod notes;
mod opening;
mod predictions;
mod revision;
mod rules;
mod sidecar;
mod storage;
mod syntax;
mod unsupported;

mod coco;
mod cvat;
mod flickr32;
mod labelme;
mod read_only;
mod voc;
mod yolo;

#[cfg(feature = "gui")]
pub(crate) use discovery::names::has_extension;
pub(crate) use discovery::names::with_slashes;
pub use export::{ExportPlan, export, write_in_place};
#[doc(hidden)]
pub use export::{formats_in_place, switch_format};
pub(crate) use notes::FOLDER as NOTES_FOLDER;
#[doc(hidden)]
pub use opening::{Listing, list};
pub use opening::{OpenOptions, Opened, open};
pub use predictions::{Predictions, read_predictions, write_coco_results};
pub(crate) use predictions::{Unmatched, check_results_path};
pub use read_only::BoxLayout;
pub use rules::{EditRules, Refusal};
#[doc(hidden)]
pub use storage::Version;
pub(crate) use storage::write_inside;
pub use storage::{InterruptedSave, Store};

use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::dataset::{Dataset, ImageEntry};
use crate::{Error, Result};
use contents::{Contents, Source};

/// A way of storing labels. Where a folder holds several, the first in this order is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
#[value(rename_all = "lower")]
pub enum Format {
    /// One JSON file, or one per split
    Coco,
    /// A text file of fractions per image
    Yolo,
    /// Pascal VOC: an XML file per image
    Voc,
    /// LabelMe and X-AnyLabeling: a JSON file per image
    LabelMe,
    /// CVAT for images 1.1: one XML file
    Cvat,
    /// Photos in classes/jpg, boxes in classes/masks
    FlickrLogos32,
    /// Lists of training and query photos
    FlickrLogos27,
    /// A .gt_data.txt per photo
    FlickrLogos47,
    /// TensorFlow's filename, class, xmin, ymin, xmax, ymax
    Csv,
    /// Apple's JSON list of images
    CreateMl,
    /// Label Studio's JSON and JSON-MIN
    LabelStudio,
    /// The XML of dlib's imglab
    Dlib,
    /// A text file of pixels per image, as the mAP tools have
    Text,
}

impl Format {
    /// The formats that can be saved and exported.
    pub const WRITABLE: [Self; 6] = [Self::Coco, Self::Yolo, Self::Voc, Self::LabelMe, Self::Cvat, Self::FlickrLogos32];

    /// The name that people know it by. [`Display`](fmt::Display) gives the command line's.
    pub fn title(self) -> &'static str {
        self.entry().0
    }

    /// Whether it is one of [`WRITABLE`](Self::WRITABLE).
    pub fn is_writable(self) -> bool {
        Self::WRITABLE.contains(&self)
    }

    /// Whether its files list their classes, in an order that is theirs to keep.
    fn lists_classes(self) -> bool {
        matches!(self, Self::Coco | Self::Yolo | Self::Cvat | Self::FlickrLogos32 | Self::FlickrLogos47)
    }

    /// Whether a folder can be in this format before it has any label file.
    fn has_sidecars(self) -> bool {
        matches!(self, Self::Yolo | Self::Voc | Self::LabelMe)
    }

    fn codec(self) -> &'static dyn LabelFormat {
        self.entry().1
    }

    fn entry(self) -> (&'static str, &'static dyn LabelFormat) {
        match self {
            Self::Coco => ("COCO", &coco::Coco),
            Self::Yolo => ("YOLO", &yolo::Yolo),
            Self::Voc => ("Pascal VOC", &voc::Voc),
            Self::LabelMe => ("LabelMe", &labelme::LabelMe),
            Self::Cvat => ("CVAT XML", &cvat::Cvat),
            Self::FlickrLogos32 => ("FlickrLogos-32", &flickr32::Flickr32),
            Self::FlickrLogos27 => ("Flickr Logos 27", &read_only::Flickr27),
            Self::FlickrLogos47 => ("FlickrLogos-47", &read_only::Flickr47),
            Self::Csv => ("TensorFlow CSV", &read_only::TensorFlowCsv),
            Self::CreateMl => ("CreateML", &read_only::CreateMl),
            Self::LabelStudio => ("Label Studio JSON", &read_only::LabelStudio),
            Self::Dlib => ("dlib XML", &read_only::Dlib),
            Self::Text => ("Text boxes", &read_only::TextBoxes),
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let value = clap::ValueEnum::to_possible_value(self).ok_or(fmt::Error)?;
        formatter.write_str(value.get_name())
    }
}

/// What each format provides.
trait LabelFormat: Sync {
    /// The extensions of its files, in lower case.
    fn extensions(&self) -> &'static [&'static str];

    /// Whether a file with one of those extensions, which begins with `head`, is in this format.
    fn recognises(&self, path: &Path, head: &str) -> bool;

    /// Whether the name alone points to this format, for a file that is too damaged to be recognised.
    fn suspects(&self, _path: &Path) -> bool {
        false
    }

    /// Whether this recognised file stands for a whole dataset rather than for a part of one.
    fn stands_alone(&self, _path: &Path) -> bool {
        false
    }

    /// Finds the images, and their labels unless each image has a file of its own.
    fn list(&self, source: &Source) -> Result<Contents>;

    /// The folder in which an export puts an image.
    fn image_folder(&self, image: &ImageEntry, _dataset: &Dataset) -> PathBuf {
        Path::new("images").join(image.split.as_deref().unwrap_or_default())
    }

    /// New label files for a dataset that the format can hold. One that gives the others their meaning comes first.
    fn create(&self, _dataset: &Dataset, _placement: Placement) -> Result<Vec<NewFile>> {
        Err(Error::invalid("this format can only be read"))
    }
}

/// A path relative to the dataset's root, and the text to put there.
type NewFile = (PathBuf, String);

/// Where the images of a dataset are when its label files are created.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Placement {
    /// In the folders that [`LabelFormat::image_folder`] named.
    Exported,
    /// Wherever the user keeps them.
    InPlace,
}
