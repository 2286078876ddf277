//! What a format can hold. Editing, opening and exporting ask this, never which format it is.

use crate::dataset::editing::objects::placed;
use crate::dataset::{BoxRole, Flags, Object};
use crate::geometry::PixelSize;

/// How far outside its image, as a fraction, Ultralytics lets a point be.
const ROW_OVERHANG: f64 = 0.01;

#[derive(Debug)]
pub struct Capabilities {
    pub title: &'static str,
    pub is_writable: bool,
    /// Whether its files list their classes, in an order that is theirs to keep.
    pub lists_classes: bool,
    pub has_file_per_image: bool,
    /// Whether the class of an image's objects is the name of its folder.
    pub has_class_folders: bool,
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

/// The geometry that it can be given. Shapes that were read from it, it always holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shapes {
    None,
    PolygonsWithBox,
    OnePolygonWithBox,
    OnePolygonForBox,
    /// As the last, but inside the image, for all of its objects or none, and in a dataset without landmarks.
    OnePolygonPerRow,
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

    /// The positions of the objects whose shapes it cannot hold. None is written in place of a box that was stated.
    pub fn lost_shapes(&self, objects: &[Object], size: Option<PixelSize>, set_has_landmarks: bool) -> Vec<usize> {
        let is_held = |object: &Object| {
            let is_inside = object.rect.zip(size).is_some_and(|(rect, size)| rect.is_within(size.into(), ROW_OVERHANG));
            let can_replace_box = object.shape.box_role() != Some(BoxRole::Stated) && placed(object).next().is_none();
            match self.shapes {
                _ if object.shape.text_in(self.title).is_some() => true,
                Shapes::None => false,
                Shapes::PolygonsWithBox => object.geometry().is_some_and(|geometry| !geometry.polygons().is_empty()),
                Shapes::OnePolygonWithBox => object.only_polygon().is_some(),
                Shapes::OnePolygonForBox => can_replace_box && object.only_polygon().is_some(),
                Shapes::OnePolygonPerRow => can_replace_box && is_inside && object.only_polygon().is_some(),
            }
        };
        // Trainers skip a file that mixes polygons and boxes, and a row with landmarks has no room for a polygon.
        let holds_none = self.shapes == Shapes::OnePolygonPerRow && (set_has_landmarks || !objects.iter().all(is_held));
        (0..objects.len()).filter(|&at| !objects[at].shape.is_box() && (holds_none || !is_held(&objects[at]))).collect()
    }
}
