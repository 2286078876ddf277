//! Filtering and sorting the list by how the model does on each image.

use std::cmp::Reverse;
use std::sync::Arc;

use crate::dataset::ImageIndex;
use crate::eval::Counts;
use crate::workspace::analysis::{Analysis, Results};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    False,
    Missed,
    Flawless,
    /// Fewer mistakes than the baseline makes.
    Won,
    Lost,
}

impl Outcome {
    pub const ALL: [Self; 5] = [Self::False, Self::Missed, Self::Flawless, Self::Won, Self::Lost];

    pub fn name(self) -> &'static str {
        [
            "With false positives",
            "With missed objects",
            "Without mistakes",
            "Where the first wins",
            "Where the second wins",
        ][self as usize]
    }

    pub fn needs_baseline(self) -> bool {
        matches!(self, Self::Won | Self::Lost)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    Mistakes,
    False,
    Missed,
    Found,
}

impl Order {
    pub const ALL: [Self; 4] = [Self::Mistakes, Self::False, Self::Missed, Self::Found];

    pub fn name(self) -> &'static str {
        ["Most mistakes first", "Most FP first", "Most FN first", "Most TP first"][self as usize]
    }
}

#[derive(Default)]
pub struct Standing {
    pub outcome: Option<Outcome>,
    pub order: Option<Order>,
    /// The main results and the baseline's that the list goes by.
    results: [Option<Arc<Results>>; 2],
}

impl Standing {
    pub fn is_on(&self) -> bool {
        self.outcome.is_some() || self.order.is_some()
    }

    /// Tells whether there are new results to go by. An edit alone brings none, or an image would leave its place
    /// while its labels are being put right.
    pub fn follow(&mut self, analysis: &Analysis) -> bool {
        self.order.take_if(|_| analysis.main.predictor().is_none());
        self.outcome.take_if(|own| {
            analysis.main.predictor().is_none() || own.needs_baseline() && analysis.baseline().is_none()
        });
        let now = [analysis.main.results(), analysis.baseline().map(|(_, other)| other)]
            .map(|own| own.filter(|_| self.is_on()));
        let terms = |results: Option<&Arc<Results>>| {
            results.map(|of| (of.key.predictor_revision, of.key.scope.clone(), of.settings.clone()))
        };
        let is_new = now.map(terms) != self.results.each_ref().map(|own| terms(own.as_ref()));
        if is_new {
            self.results = now.map(|own| own.cloned());
        }
        is_new
    }

    /// Has the next [`follow`](Self::follow) take the latest results.
    pub fn forget(&mut self) {
        self.results = Default::default();
    }

    pub fn apply(&self, images: &mut Vec<ImageIndex>) {
        let counts = |side: usize, image: ImageIndex| *self.results[side].as_ref()?.by_image.get(image)?;
        let lead = |image| Some(counts(1, image)?.mistakes() as isize - counts(0, image)?.mistakes() as isize);
        if let Some(outcome) = self.outcome {
            images.retain(|&image| {
                counts(0, image).is_some_and(|own| match outcome {
                    Outcome::False => own.false_positives > 0,
                    Outcome::Missed => own.false_negatives > 0,
                    Outcome::Flawless => own.mistakes() == 0,
                    Outcome::Won => lead(image).is_some_and(|lead| lead > 0),
                    Outcome::Lost => lead(image).is_some_and(|lead| lead < 0),
                })
            });
        }
        if let Some(order) = self.order {
            let measure = |own: Counts| {
                [own.mistakes(), own.false_positives, own.false_negatives, own.true_positives][order as usize]
            };
            images.sort_by_cached_key(|image| Reverse(counts(0, *image).map(measure)));
        } else if self.outcome.is_some_and(Outcome::needs_baseline) {
            images.sort_by_cached_key(|image| Reverse(lead(*image).map(isize::abs)));
        }
    }
}
