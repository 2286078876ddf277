//! The ways in which a copy can differ from its dataset.

use crate::formats::capabilities::{Capabilities, Feature, Landmarks, Splits};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Loss {
    Unlabelled,
    Unreadable,
    Unfinished,
    UnfinishedKept,
    Excluded,
    WrongSize,
    NoSize,
    NoImageFile,
    NoSplit,
    NoValidation,
    NoTraining,
    Outline,
    Oriented,
    Traced,
    Filled,
    NoMask,
    BoxAsCorners,
    StrayBox,
    Feature(Feature),
    OutsideLandmark,
    OutsideBox,
    Rounded,
    OtherClass,
    ClassName,
}

impl Loss {
    pub fn description(self, format: &Capabilities) -> &'static str {
        match self {
            Self::Unlabelled => "Unlabelled images left out",
            Self::Unreadable => "Images left out because their labels cannot be read",
            Self::Unfinished => "Unfinished images left out",
            Self::UnfinishedKept => "Unfinished images, which may lack labels",
            Self::Excluded => "Excluded images left out",
            Self::WrongSize => "Images left out because their labels state another size",
            Self::NoSize => "Images left out because their size is not known",
            Self::NoImageFile => "Missing image files whose labels are written alone",
            Self::NoSplit => "Images put in train because they have no split",
            Self::NoValidation if format.needs_splits == Splits::TrainAndVal => {
                "Images that serve as both train and val, as there is no val split"
            }
            Self::NoValidation => "Images in no train, val or test list, as there are no splits",
            Self::NoTraining => "Images in val or test that leave none for train",
            Self::Outline => "Polygons, masks and oriented boxes reduced to their enclosing box",
            Self::Oriented => "Shapes replaced by the smallest oriented box around them",
            Self::Traced => "Masks traced as polygons",
            Self::Filled => "Polygons and oriented boxes filled in as masks",
            Self::NoMask => "Plain boxes, which have no outline to make a mask of",
            Self::BoxAsCorners => "Plain boxes written as their four corners",
            Self::StrayBox => "Boxes that miss their shapes, and give way to them",
            Self::Feature(Feature::Landmarks) => "Objects that lose their landmarks",
            Self::Feature(Feature::NoBox) if format.landmarks == Landmarks::InRow => {
                "Objects given a box around their landmarks"
            }
            Self::Feature(Feature::NoBox) => "Objects left out because they have no box",
            Self::Feature(Feature::Difficult) => "Difficult flags dropped",
            Self::Feature(Feature::Truncated) => "Truncated flags dropped",
            Self::Feature(Feature::Crowd) => "Crowd regions that become ordinary objects",
            Self::OutsideLandmark => "Landmarks outside their image written as absent",
            Self::OutsideBox => "Boxes cut to their image, which trainers would otherwise skip",
            Self::Rounded => "Boxes rounded to whole pixels",
            Self::OtherClass => "Boxes left out because a photo can have only one class",
            Self::ClassName => "Class names changed to suit the format",
        }
    }
}
