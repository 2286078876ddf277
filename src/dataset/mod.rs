//! Images, classes, labels and detections in memory, and the edits that change them. Knows no file format.
//!
//! ```
//! use std::sync::Arc;
//! use lookonce::dataset::{Class, Dataset, Edit, ImageEntry, Object};
//! use lookonce::geometry::Rect;
//!
//! let image = ImageEntry { path: "a.jpg".into(), ..ImageEntry::default() };
//! let classes = Arc::new(vec![Class::named("cat")]);
//! let mut dataset = Dataset { root: "pets".into(), classes, images: vec![Arc::new(image)] };
//!
//! let cat = Object::boxed(0, Rect::new(10.0, 10.0, 60.0, 40.0));
//! let undo = Edit::objects("Draw", &dataset, 0, |objects| objects.push(cat)).apply(&mut dataset);
//! assert_eq!(dataset.labelled().count(), 1);
//! undo.apply(&mut dataset);
//! assert_eq!(dataset.labelled().count(), 0);
//! ```

pub mod editing;
pub mod problems;
pub mod query;

mod class;
mod clips;
mod detection;
mod edit;
mod geometry;
mod image;
mod object;
mod shape;

pub use class::{Class, ClassIndex, LandmarkTemplate, Removal};
pub(crate) use clips::frames_of_learned_clips;
pub use clips::{Frame, Sequence, clips, sequences};
pub use detection::{DetectedShape, Detection, Origin};
pub use edit::{Change, Edit, Effect};
pub use geometry::Geometry;
pub use image::{ImageEntry, ImageIndex, LabelState, SplitRole};
pub use object::{Flags, Landmark, Object, ObjectId, Visibility};
pub use shape::Shape;
pub(crate) use shape::{ParsedShape, ShapeFile};

use std::path::PathBuf;
use std::sync::Arc;

use crate::geometry::PixelSize;
use crate::imaging;

/// A set of images and their labels.
///
/// Cloning is cheap and gives a snapshot that a background job can own. An edit replaces the entries it changes,
/// so [`Arc::ptr_eq`] tells what differs between two snapshots.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Dataset {
    /// The folder that image paths are relative to.
    pub root: PathBuf,
    /// Each keeps its index for good, so one that is removed leaves a placeholder.
    pub classes: Arc<Vec<Class>>,
    /// Each keeps its index while the dataset is open, so one that is removed leaves a placeholder.
    pub images: Vec<Arc<ImageEntry>>,
}

impl Dataset {
    /// Where the image's file is.
    pub fn image_path(&self, image: ImageIndex) -> PathBuf {
        self.root.join(&self.images[image].path)
    }

    /// The size that the image's labels state, or else the one in its file's header.
    pub fn image_size(&self, image: ImageIndex) -> Option<PixelSize> {
        self.images[image].size.or_else(|| imaging::upright_size(&self.image_path(image)).ok())
    }

    /// The positions of the classes that have not been removed.
    pub fn live_classes(&self) -> Vec<ClassIndex> {
        (0..self.classes.len()).filter(|&class| !self.classes[class].is_removed()).collect()
    }

    /// The same labels without the places of removed classes, as a copy is to have them.
    pub fn compacted(mut self) -> Self {
        let live = self.live_classes();
        for image in &mut self.images {
            if image.objects.iter().any(|object| live.get(object.class) != Some(&object.class)) {
                for object in &mut Arc::make_mut(image).objects {
                    object.class = live.partition_point(|&class| class < object.class);
                }
            }
        }
        Self { classes: Arc::new(live.iter().map(|&class| self.classes[class].clone()).collect()), ..self }
    }

    /// A track id above all that are in use.
    pub fn unused_track(&self) -> u32 {
        let objects = self.images.iter().flat_map(|image| &image.objects);
        objects.filter_map(|object| object.track).max().unwrap_or(0).saturating_add(1)
    }

    /// The images that have labels, finished or not, with their indices.
    pub fn labelled(&self) -> impl Iterator<Item = (ImageIndex, &Arc<ImageEntry>)> {
        self.images.iter().enumerate().filter(|(_, image)| image.is_labelled())
    }
}
