//! Whether a class is anywhere in an image: a question that, unlike those about boxes, has true negatives.

use serde::Serialize;

use super::{Confidence, Counts, ImageScore, Scoreboard};
use crate::dataset::ClassIndex;

/// Counts of images, by whether one class is labelled in them and whether it is detected.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Presence {
    /// The images in which it is labelled, detected or both.
    #[serde(flatten)]
    pub counts: Counts,
    /// Those in which it is neither.
    #[serde(rename = "tn")]
    pub true_negatives: usize,
}

impl Presence {
    /// One for each class.
    pub fn of_classes(scores: &Scoreboard, confidence: impl Confidence) -> Vec<Self> {
        #[derive(Clone, Default)]
        struct Images {
            count: usize,
            last: Option<usize>,
        }
        let note = |images: &mut Images, image| images.count += usize::from(images.last.replace(image) != Some(image));
        let mut classes = vec![<[Images; 3]>::default(); scores.curves().len()];
        for (image, score) in scores.images() {
            for label in &score.labels {
                note(&mut classes[label.class][0], image);
            }
            for (_, detection) in score.confident(confidence) {
                let [labelled, rightly, wrongly] = &mut classes[detection.class];
                note(if labelled.last == Some(image) { rightly } else { wrongly }, image);
            }
        }
        let all = scores.images().count();
        let presence = |[labelled, rightly, wrongly]: [Images; 3]| Self {
            counts: Counts::new(rightly.count, wrongly.count, labelled.count),
            true_negatives: all - labelled.count - wrongly.count,
        };
        classes.into_iter().map(presence).collect()
    }
}

impl ImageScore {
    /// Whether the class is labelled anywhere in the image, and whether it is detected anywhere.
    pub(crate) fn presence(&self, class: ClassIndex, confidence: impl Confidence) -> (bool, bool) {
        let labelled = self.labels.iter().any(|label| label.class == class);
        (labelled, self.confident(confidence).any(|(_, detection)| detection.class == class))
    }
}
