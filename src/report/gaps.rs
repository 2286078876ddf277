//! The images whose labels do not say all that is in them, and what scoring makes of those.

use serde::Serialize;

use crate::dataset::{Dataset, ImageIndex};

/// How many images scoring leaves out for their labels' sake, or takes on trust.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct LabelGaps {
    /// Left out: they have no labels, or none that can be read.
    pub unlabelled: usize,
    /// Left out: they may lack labels.
    pub unfinished: usize,
    /// Left out: the user has excluded them.
    pub excluded: usize,
    /// Scored as background: a split names them, but they have no label file.
    pub assumed_empty: usize,
}

impl LabelGaps {
    /// Counts those left out of `offered`, and those taken on trust among `scored`.
    pub fn of(dataset: &Dataset, offered: impl IntoIterator<Item = ImageIndex>, scored: &[ImageIndex]) -> Self {
        let assumed_empty = scored.iter().filter(|&&image| dataset.images[image].is_assumed_empty()).count();
        let mut gaps = Self { assumed_empty, ..Self::default() };
        for entry in offered.into_iter().map(|image| &dataset.images[image]) {
            if entry.excluded {
                gaps.excluded += 1;
            } else if entry.is_unfinished() {
                gaps.unfinished += 1;
            } else if !entry.is_scorable() && !entry.is_removed() {
                gaps.unlabelled += 1;
            }
        }
        gaps
    }

    /// A sentence for each count that is not 0.
    pub fn notes(&self) -> Vec<String> {
        let counts = [
            ("Images left out because they have no readable labels", self.unlabelled),
            ("Images left out because they are unfinished", self.unfinished),
            ("Images left out because they are excluded", self.excluded),
            ("Images scored as background because they are in a split but have no label file", self.assumed_empty),
        ];
        counts.into_iter().filter(|(_, count)| *count > 0).map(|(what, count)| format!("{what}: {count}.")).collect()
    }
}
