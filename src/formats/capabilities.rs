//! What a format can hold. Editing, opening and exporting ask this, never which format it is.

use crate::dataset::editing::objects::placed;
use crate::dataset::{Flags, Geometry, Object, Shape};

#[derive(Clone, Debug)]
pub struct Capabilities {
    pub title: &'static str,
    pub is_writable: bool,
    /// Whether its files list their classes, in an order that is theirs to keep.
    pub lists_classes: bool,
    pub has_file_per_image: bool,
    /// Whether the class of an image's objects is the name of its folder.
    pub has_class_folders: bool,
    /// Whether it keeps each video in a folder of numbered frames, so that only a copy can be written in it.
    pub has_sequence_folders: bool,
    /// Whether positions are fractions of the image rather than pixels.
    pub is_in_fractions: bool,
    pub has_whole_pixels: bool,
    /// If not, an export leaves out images whose labels are for another size, since nothing could tell any more.
    pub states_image_size: bool,
    pub flags: Flags,
    pub landmarks: Landmarks,
    pub shapes: Shapes,
    pub needs_splits: Splits,
    /// Names that mean something else to its tools, and so cannot be those of a split's or a class's folder.
    pub reserved_folders: &'static [&'static str],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Landmarks {
    None,
    /// After a box, and known only by their place.
    InRow,
    /// With or without a box, and as many as their class names.
    ByTemplate,
    /// With or without a box, each under its name.
    ByName,
}

/// The geometry that it can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shapes {
    None,
    /// Polygons, masks and oriented boxes, each beside its box.
    WithBox,
    /// The same, each in place of a box.
    ForBox,
    /// Polygons and oriented boxes, each beside its box.
    Corners,
    /// Boxes, oriented boxes or polygons: one kind for a whole dataset, and only boxes if that has landmarks.
    Rows,
    /// Masks beside their boxes. Polygons become masks.
    Pictures,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Splits {
    None,
    Any,
    TrainAndVal,
}

/// A trait of an object that some formats have no place for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Feature {
    Landmarks,
    NoBox,
    Difficult,
    Truncated,
    Crowd,
}

impl Feature {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Landmarks => "landmarks",
            Self::NoBox => "landmarks without a box",
            Self::Difficult => "the difficult flag",
            Self::Truncated => "the truncated flag",
            Self::Crowd => "the crowd flag",
        }
    }
}

impl Capabilities {
    pub const ALL_FLAGS: Flags = Flags { difficult: true, truncated: true, crowd: true };

    /// Those of a format that has boxes in pixels, image sizes, many images to a file, and is only read.
    pub const fn plain(title: &'static str) -> Self {
        Self {
            title,
            is_writable: false,
            lists_classes: false,
            has_file_per_image: false,
            has_class_folders: false,
            has_sequence_folders: false,
            is_in_fractions: false,
            has_whole_pixels: false,
            states_image_size: true,
            flags: Flags { difficult: false, truncated: false, crowd: false },
            landmarks: Landmarks::None,
            shapes: Shapes::None,
            needs_splits: Splits::None,
            reserved_folders: &[],
        }
    }

    /// Whether any folder of images can be in this format, before it has a label file.
    pub fn fits_any_folder(&self) -> bool {
        self.is_writable && self.has_file_per_image && !self.has_class_folders
    }

    /// The features of `object` that it cannot hold.
    pub fn lost(&self, object: &Object) -> impl Iterator<Item = Feature> + use<> {
        let lost = [
            (Feature::Landmarks, self.landmarks == Landmarks::None && placed(object).next().is_some()),
            (Feature::NoBox, matches!(self.landmarks, Landmarks::None | Landmarks::InRow) && object.rect.is_none()),
            (Feature::Difficult, !self.flags.difficult && object.flags.difficult),
            (Feature::Truncated, !self.flags.truncated && object.flags.truncated),
            (Feature::Crowd, !self.flags.crowd && object.flags.crowd),
        ];
        lost.into_iter().filter_map(|(feature, is_lost)| is_lost.then_some(feature))
    }

    /// Whether its tools take a shape for something other than a box.
    pub fn has_shapes_for_boxes(&self) -> bool {
        self.shapes == Shapes::ForBox
    }

    /// Whether it can hold a shape, in some dataset at least.
    pub fn holds(&self, shape: &Shape) -> bool {
        let Some(shape) = shape.parsed() else { return true };
        match (self.shapes, &shape.geometry) {
            (_, Geometry::Other) => shape.text_in(self.title).is_some(),
            (Shapes::None, _) => false,
            (Shapes::Corners | Shapes::Rows, Geometry::Mask(_)) | (Shapes::Pictures, Geometry::OrientedBox(_)) => false,
            _ => true,
        }
    }
}
