//! What a gallery can be asked to show.

use std::sync::Arc;

use super::{Results, Side};
use crate::dataset::ClassIndex;
use crate::eval::Slice;
use crate::eval::errors::ErrorKind;
use crate::report::NotWrong;
use crate::report::misses::Reason;

/// Classes are the joint table's. `None` is the background in a matrix cell, and elsewhere all the dataset's classes.
#[derive(Clone, Debug, PartialEq)]
pub enum Query {
    /// Some rows and columns of the confusion matrix.
    Confusion {
        labelled: Vec<Option<ClassIndex>>,
        predicted: Vec<Option<ClassIndex>>,
    },
    /// The pairs of the matrix within these classes that are of one class, or those that are of two.
    Folded {
        classes: Vec<Option<ClassIndex>>,
        are_right: bool,
    },
    Matches(Option<ClassIndex>, MatchKind),
    /// The detections from a point of the curve onwards.
    FromScore(Option<ClassIndex>, f64),
    /// Whole images, by whether the class is labelled in them and whether it is detected.
    Presence {
        class: ClassIndex,
        labelled: bool,
        detected: bool,
    },
    /// This and the rest are of the [`QueryContext`]'s class.
    Error(ErrorKind),
    Missed(Reason),
    /// The labels of a slice, or else those that count now: the missed first, and then the worst fitted.
    Objects(Option<Slice>),
    /// The labels that one side finds and the other does not.
    OnlyFound(Side),
    Suspects,
    LostToNms,
    Duplicates,
}

/// What a [`Query`] is asked in.
#[derive(Clone, Default)]
pub struct QueryContext {
    /// The class that the user has chosen, if any.
    pub class: Option<ClassIndex>,
    /// It must be [comparable](Results::is_comparable).
    pub baseline: Option<Arc<Results>>,
    pub not_wrong: Arc<NotWrong>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MatchKind {
    TruePositive,
    FalsePositive,
    FalseNegative,
}

impl Query {
    /// `chosen` is the [`QueryContext`]'s class.
    pub fn title(&self, names: &[String], chosen: Option<ClassIndex>) -> String {
        let name = |class: ClassIndex| names.get(class).map_or("?", String::as_str);
        let of = |class: &Option<ClassIndex>| class.map(|class| format!(": {}", name(class))).unwrap_or_default();
        let group =
            |classes: &[Option<ClassIndex>]| if let [Some(class)] = classes { name(*class) } else { "other classes" };
        match self {
            Self::Confusion { labelled, predicted } => match (&labelled[..], &predicted[..]) {
                ([None], _) => format!("Background taken for {}", group(predicted)),
                (_, [None]) => format!("Missed: {}", group(labelled)),
                _ => format!("Labelled {}, predicted {}", group(labelled), group(predicted)),
            },
            Self::Folded { are_right: true, .. } => "Other classes, predicted rightly".to_owned(),
            Self::Folded { are_right: false, .. } => "Other classes, taken for each other".to_owned(),
            Self::Matches(class, MatchKind::TruePositive) => format!("True positives{}", of(class)),
            Self::Matches(class, MatchKind::FalsePositive) => format!("False positives{}", of(class)),
            Self::Matches(class, MatchKind::FalseNegative) => format!("Missed{}", of(class)),
            Self::FromScore(class, score) => format!("Scores from {score:.2} down{}", of(class)),
            Self::Presence { class, labelled, detected } => {
                let (has, seen) =
                    (if *labelled { "with" } else { "without" }, if *detected { "detected" } else { "not detected" });
                format!("Images {has} {}, {seen}", name(*class))
            }
            Self::Error(kind) => format!("Errors: {}{}", kind.name().to_lowercase(), of(&chosen)),
            Self::Missed(reason) => format!("Missed, {}{}", reason.name().to_lowercase(), of(&chosen)),
            Self::Objects(slice) => {
                let objects = slice.map_or("objects".to_owned(), |slice| slice.describe());
                format!("The {objects}, worst first{}", of(&chosen))
            }
            Self::OnlyFound(Side::Main) => format!("Found only by the first{}", of(&chosen)),
            Self::OnlyFound(Side::Compared) => format!("Found only by the second{}", of(&chosen)),
            Self::Suspects => format!("Labels worth a second look{}", of(&chosen)),
            Self::LostToNms => format!("True objects that NMS removed{}", of(&chosen)),
            Self::Duplicates => format!("Duplicates that NMS let through{}", of(&chosen)),
        }
    }
}
