//! Finds the score from which a proposal saves more work than it makes.

use std::collections::VecDeque;

use super::{LOWEST_SCORE, SAME_BOX, is_answered_by, propose};
use crate::dataset::{Detection, Object};
use crate::geometry::Rect;

/// Until the user's choices say otherwise, a proposal should be likelier right than wrong.
const FIRST_SCORE: f64 = 0.5;
/// Old outcomes are forgotten, because the model that they judge is being bettered.
const REMEMBERED: usize = 600;
const FEWEST: usize = 20;

/// Remembers how proposals of each score fared on images that the model had not seen.
#[derive(Clone, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Calibration {
    /// Each proposal's score, and the actions that showing it would have saved.
    outcomes: VecDeque<(f64, i32)>,
    least_score: f64,
}

impl Default for Calibration {
    fn default() -> Self {
        Self { outcomes: VecDeque::new(), least_score: FIRST_SCORE }
    }
}

impl Calibration {
    pub fn least_score(&self) -> f64 {
        self.least_score
    }

    /// Compares what a model detected in an image with the labels that the user then gave it.
    pub fn learn(&mut self, detections: &[Detection], bounds: &Rect, labels: &[Object]) {
        for proposal in propose(detections, LOWEST_SCORE, bounds, &[], [].iter()) {
            let is_right = |label: &Object| {
                label.class == proposal.object.class
                    && label.rect.is_some_and(|rect| rect.iou(&proposal.rect) >= SAME_BOX)
            };
            // Drawing over a near miss removes it at no extra cost; any other wrong proposal takes a click.
            let is_near = labels.iter().any(|label| is_answered_by(&proposal.object, label));
            let saved = if labels.iter().any(is_right) { 1 } else { -i32::from(!is_near) };
            self.outcomes.push_back((proposal.score, saved));
        }
        self.outcomes.drain(..self.outcomes.len().saturating_sub(REMEMBERED));
        if self.outcomes.len() >= FEWEST {
            self.least_score = self.most_saving_score().unwrap_or(self.least_score.max(FIRST_SCORE));
        }
    }

    fn most_saving_score(&self) -> Option<f64> {
        let mut outcomes = Vec::from(self.outcomes.clone());
        outcomes.sort_by(|a, b| b.0.total_cmp(&a.0));
        let (mut total, mut most, mut best) = (0, 0, None);
        for (position, &(score, saved)) in outcomes.iter().enumerate() {
            total += saved;
            if total > most {
                // Halfway to the next score, which leaves room for proposals a little less sure than these.
                let next = outcomes.get(position + 1).map_or(LOWEST_SCORE, |&(next, _)| next);
                (most, best) = (total, Some(f64::midpoint(score, next)));
            }
        }
        best
    }
}
