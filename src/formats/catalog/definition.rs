//! What each format provides.

use std::path::{Path, PathBuf};

use crate::dataset::{Dataset, ImageEntry, ImageIndex};
use crate::formats::capabilities::Capabilities;
use crate::formats::reading::{Contents, ReaderInput};
use crate::formats::saving::NewFile;
use crate::{Error, Result};

pub struct Definition {
    pub capabilities: Capabilities,
    /// Those of its files, in lower case. The first is that of new label files.
    pub extensions: &'static [&'static str],
    /// Whether a file with one of those extensions, which begins with the text, is in this format.
    pub recognises: fn(&Path, &str) -> bool,
    /// Whether the files that it recognises are its own whatever else they resemble, and are kept from the other
    /// formats' readers. `recognises` then gets a whole path, not one from the root.
    pub is_distinctive: bool,
    /// Finds the images, and their labels unless each image has a file of its own.
    pub list: fn(&ReaderInput) -> Result<Contents>,
    /// Whether the name alone points to this format, for a file that is too damaged to be recognised.
    pub suspects: fn(&Path) -> bool,
    /// In a format with a file per image, the extensions of the files that lead to a whole dataset.
    pub index_extensions: &'static [&'static str],
    /// Whether a file stands for a whole dataset even if it is named after an image.
    pub is_never_per_image: bool,
    /// The folder in which an export puts an image.
    pub image_folder: fn(&ImageEntry, &Dataset) -> PathBuf,
    /// New label files for a dataset that the format can hold. One that gives the others their meaning comes first.
    pub create: fn(&Dataset, Placement) -> Result<Vec<NewFile>>,
    /// The pictures of an exported image's masks, which go beside its label file.
    pub pictures: fn(&Dataset, ImageIndex) -> NewPictures,
}

/// The path and the bytes of each.
pub type NewPictures = Vec<(PathBuf, Vec<u8>)>;

impl Definition {
    /// All that a format needs to be read.
    pub const fn new(
        capabilities: Capabilities,
        extensions: &'static [&'static str],
        recognises: fn(&Path, &str) -> bool,
        list: fn(&ReaderInput) -> Result<Contents>,
    ) -> Self {
        Self {
            capabilities,
            extensions,
            recognises,
            is_distinctive: false,
            list,
            suspects: |_| false,
            index_extensions: &[],
            is_never_per_image: false,
            image_folder: |image, _| Path::new("images").join(image.split.as_deref().unwrap_or_default()),
            create: |_, _| Err(Error::invalid("this format can only be read")),
            pictures: |_, _| Vec::new(),
        }
    }

    pub const fn distinctive(self) -> Self {
        Self { is_distinctive: true, ..self }
    }
}

/// Where the images of a dataset are when its label files are created.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Placement {
    /// In the folders that [`Definition::image_folder`] named.
    Exported,
    /// Wherever the user keeps them.
    InPlace,
}
