//! Images, classes, labels and detections in memory, and the edits that change them. Knows no file format.

pub mod editing;
pub mod problems;
pub mod query;

mod class;
mod detection;
mod edit;
mod image;
mod object;
mod outline;

pub use class::{Class, ClassIndex, LandmarkTemplate};
pub use detection::{Detection, Origin};
pub use edit::{Change, Edit};
pub use image::{ImageEntry, ImageIndex, LabelState};
pub use object::{Flags, Landmark, Object, Shape, Visibility};
pub(crate) use outline::Outline;
pub use outline::OutlineSource;

use std::path::PathBuf;
use std::sync::Arc;

/// A set of images and their labels.
///
/// Cloning is cheap and gives a snapshot that a background job can own. An edit replaces the entries it changes,
/// so [`Arc::ptr_eq`] tells what differs between two snapshots.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Dataset {
    /// The folder that image paths are relative to.
    pub root: PathBuf,
    pub classes: Arc<Vec<Class>>,
    /// In a fixed order: an image keeps its index while the dataset is open.
    pub images: Vec<Arc<ImageEntry>>,
}

impl Dataset {
    /// Where the image's file is.
    pub fn image_path(&self, image: ImageIndex) -> PathBuf {
        self.root.join(&self.images[image].path)
    }

    /// The images that may be trained on or scored, with their indices.
    pub fn labelled(&self) -> impl Iterator<Item = (ImageIndex, &Arc<ImageEntry>)> {
        self.images.iter().enumerate().filter(|(_, image)| image.is_labelled())
    }
}
