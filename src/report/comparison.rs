//! Two models, or one under two settings, on the images that both have scored.

use std::cmp::Reverse;

use super::Settings;
use crate::Result;
use crate::dataset::{ClassIndex, ImageIndex};
use crate::eval::intervals::{self, FEWEST_IMAGES, Interval, Intervals};
use crate::eval::{Counts, Scoreboard};
use crate::support::Progress;

/// Wherever there are two of something, the first is of the first model.
#[derive(Clone, Debug)]
pub struct Comparison {
    /// Their scores on the shared images.
    pub boards: [Scoreboard; 2],
    /// How many images those are.
    pub images: usize,
    /// The images on which each makes fewer mistakes, false and missed together, by the widest margin first.
    pub wins: [Vec<ImageIndex>; 2],
    /// The image and position of the labels that each alone finds.
    pub only_found: [Vec<(ImageIndex, usize)>; 2],
    /// The counts over the shared images.
    pub totals: [Counts; 2],
    /// Of the differences, once they have been [resampled](Self::resample).
    pub intervals: Option<Intervals>,
    images_of_classes: Vec<usize>,
}

/// What a difference amounts to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Judgement {
    /// The second's AP is higher in nearly every sample of the images.
    Better,
    /// It is lower in nearly every one.
    Worse,
    /// It is the same in nearly every one.
    Same,
    /// The interval includes 0.
    Unclear,
    /// Too few images have labels for the interval to be trusted.
    TooFewImages,
}

impl Judgement {
    /// A sentence about the second model.
    pub fn sentence(self, second: &str) -> String {
        match self {
            Self::Better => format!("{second} is better, by more than chance."),
            Self::Worse => format!("{second} is worse, by more than chance."),
            Self::Same => format!("{second} scores the same."),
            Self::Unclear => "The difference may be chance.".to_owned(),
            Self::TooFewImages => "There are too few images to tell the difference from chance.".to_owned(),
        }
    }
}

impl Comparison {
    /// The boards must be of one dataset, which has so many `classes`, and by the same rules.
    pub fn of(
        [(first, first_settings), (second, second_settings)]: [(&Scoreboard, &Settings); 2],
        classes: usize,
    ) -> Self {
        let (boards, settings) =
            ([first.shared_with(second), second.shared_with(first)], [first_settings, second_settings]);
        let (images, mut wins, mut only_found) = (boards[0].tie_order(), [vec![], vec![]], [vec![], vec![]]);
        for &image in &images {
            let Some(scores) = boards[0].image(image).zip(boards[1].image(image)).map(<[_; 2]>::from) else { continue };
            let mistakes = [0, 1].map(|side| scores[side].counts(settings[side], classes).mistakes());
            for (side, other) in [(0, 1), (1, 0)] {
                if mistakes[side] < mistakes[other] {
                    wins[side].push((mistakes[other] - mistakes[side], image));
                }
                let finds = |side: usize, label: usize| scores[side].is_found(label, settings[side]);
                let counted = (0..scores[side].labels.len()).filter(|label| !scores[side].labels[*label].ignored);
                let alone = counted.filter(|label| finds(side, *label) && !finds(other, *label));
                only_found[side].extend(alone.map(|label| (image, label)));
            }
        }
        let wins = wins.map(|mut wins| {
            wins.sort_by_key(|(margin, _)| Reverse(*margin));
            wins.into_iter().map(|(_, image)| image).collect()
        });
        let totals = [0, 1].map(|side| boards[side].counts(0..classes, settings[side]));
        let images_of_classes = intervals::images_of_classes(&boards[0]);
        Self { boards, images: images.len(), wins, only_found, totals, intervals: None, images_of_classes }
    }

    /// Works out the paired intervals.
    pub fn resample(mut self, progress: &Progress) -> Result<Self> {
        self.intervals = Some(intervals::paired(&self.boards[0], &self.boards[1], progress)?);
        Ok(self)
    }

    /// The second's AP less the first's: of one class, or with `None` the mean.
    pub fn difference(&self, class: Option<ClassIndex>) -> Option<f64> {
        Some(self.boards[1].average_precision(class)? - self.boards[0].average_precision(class)?)
    }

    /// The interval of that difference, and what it amounts to.
    pub fn judge(&self, class: Option<ClassIndex>) -> Option<(Interval, Judgement)> {
        let interval @ [low, high] = self.intervals.as_ref()?.get(class)?;
        let judgement = if class.map_or(self.images, |class| self.images_of_classes[class]) < FEWEST_IMAGES {
            Judgement::TooFewImages
        } else if low > 0.0 {
            Judgement::Better
        } else if high < 0.0 {
            Judgement::Worse
        } else if low == high {
            Judgement::Same
        } else {
            Judgement::Unclear
        };
        Some((interval, judgement))
    }

    /// The difference, its interval and the verdict, in a line.
    pub fn describe(&self, class: Option<ClassIndex>, second: &str) -> String {
        let name = self.boards[0].rules().ap_name(class.is_none());
        let difference = format!("{name} {}", super::gain_text(self.difference(class)));
        match self.judge(class) {
            Some((interval, judgement)) => {
                let [low, high] = interval.map(Some).map(super::gain_text);
                format!("{} {difference}, with a 95% interval of {low} to {high}.", judgement.sentence(second))
            }
            None => format!("{second}: {difference}."),
        }
    }
}
