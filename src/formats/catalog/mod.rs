//! The formats: a module for each, and the table that lists them.

mod definition;
mod toolkit;

pub mod coco;
mod create_ml;
mod csv;
mod cvat;
mod dlib;
mod dota;
mod flickr27;
mod flickr32;
mod flickr47;
mod image_sets;
mod kitti;
mod label_studio;
mod labelme;
mod makesense;
mod mot;
mod open_images;
mod text_boxes;
mod top_logo;
mod via;
mod visdrone;
mod voc;
mod wider_face;
pub mod yolo;

pub use definition::{Definition, NewPictures, Placement};

use std::fmt;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::capabilities::Capabilities;
use crate::support::has_extension;

macro_rules! formats {
    ($($(#[$help:meta])* $name:ident => $module:ident,)*) => {
        /// A way of storing labels. Where a folder holds several, the first in this order is taken.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, clap::ValueEnum)]
        #[serde(rename_all = "lowercase")]
        #[value(rename_all = "lower")]
        pub enum Format {
            $($(#[$help])* $name,)*
        }

        const TABLE: &[(Format, Definition)] = &[$((Format::$name, $module::FORMAT),)*];
        const WRITABLE_COUNT: usize = 0 $(+ $module::FORMAT.capabilities.is_writable as usize)*;
    };
}

formats! {
    /// One JSON file, or one per split
    Coco => coco,
    /// A text file of fractions per image
    Yolo => yolo,
    /// Pascal VOC: an XML file per image
    Voc => voc,
    /// LabelMe and X-AnyLabeling: a JSON file per image
    LabelMe => labelme,
    /// CVAT for images 1.1: one XML file
    Cvat => cvat,
    /// Photos in classes/jpg, boxes in classes/masks
    FlickrLogos32 => flickr32,
    /// Lists of training and query photos
    FlickrLogos27 => flickr27,
    /// A .gt_data.txt per photo
    FlickrLogos47 => flickr47,
    /// TensorFlow's filename, class, xmin, ymin, xmax, ymax
    Csv => csv,
    /// Apple's JSON list of images
    CreateMl => create_ml,
    /// Label Studio's JSON and JSON-MIN
    LabelStudio => label_studio,
    /// The XML of dlib's imglab
    Dlib => dlib,
    /// A text file of oriented boxes per image
    Dota => dota,
    /// KITTI's objects: a text file per image
    Kitti => kitti,
    /// VisDrone's photos: a text file per image
    VisDrone => visdrone,
    /// MOTChallenge: a folder per video, with img1 and gt/gt.txt
    Mot => mot,
    /// WIDER FACE's lists, and RetinaFace's with landmarks
    WiderFace => wider_face,
    /// The CSV files of Open Images' boxes
    OpenImages => open_images,
    /// The VGG Image Annotator's project, JSON or CSV
    Via => via,
    /// The CSV of makesense.ai
    Makesense => makesense,
    /// Photos in jpg, boxes in masks
    TopLogo10 => top_logo,
    /// A text file of pixels per image, as the mAP tools have
    Text => text_boxes,
}

impl Format {
    /// The formats that can be saved in place.
    pub const WRITABLE: [Self; WRITABLE_COUNT] = {
        let (mut formats, mut count, mut row) = ([Self::FOR_NEW_LABELS; WRITABLE_COUNT], 0, 0);
        while count < WRITABLE_COUNT {
            formats[count] = TABLE[row].0;
            count += TABLE[row].1.capabilities.is_writable as usize;
            row += 1;
        }
        formats
    };

    /// That of a folder which has no labels yet.
    pub(super) const FOR_NEW_LABELS: Self = Self::LabelMe;

    /// The name that people know it by. [`Display`](fmt::Display) gives the command line's.
    pub fn title(self) -> &'static str {
        self.capabilities().title
    }

    /// Whether it is one of [`WRITABLE`](Self::WRITABLE).
    pub fn is_writable(self) -> bool {
        self.capabilities().is_writable
    }

    /// The formats that a copy can be made in.
    pub fn exportable() -> impl Iterator<Item = Self> + Clone {
        TABLE.iter().map(|(format, _)| *format).filter(|format| format.is_exportable())
    }

    pub(super) fn is_exportable(self) -> bool {
        self.is_writable() || self.capabilities().has_sequence_folders
    }

    pub(crate) fn capabilities(self) -> &'static Capabilities {
        &self.definition().capabilities
    }

    pub(super) fn definition(self) -> &'static Definition {
        &TABLE[self as usize].1
    }

    /// The formats that have files with this one's extension, in order of preference.
    pub(super) fn by_extension(file: &Path) -> impl Iterator<Item = Self> + Clone {
        TABLE.iter().filter(|(_, definition)| has_extension(file, definition.extensions)).map(|(format, _)| *format)
    }
}

impl fmt::Display for Format {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let value = clap::ValueEnum::to_possible_value(self).ok_or(fmt::Error)?;
        formatter.write_str(value.get_name())
    }
}
