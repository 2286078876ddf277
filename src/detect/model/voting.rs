//! Box voting (Gidaris and Komodakis, 2015). A dozen slots learn each object, and their mean box fits better than any one.
//!
//! Every weight falls to 0 at its limit, so a rounding error in a score cannot make a box jump.

use super::Slot;
use crate::geometry::Rect;

/// Only the best slots vote, and only they are moved.
pub const MOST_VOTERS: usize = 512;
pub const LEAST_SCORE: f32 = 0.01;
pub const LEAST_IOU: f32 = 0.4;
/// The weight of staying put.
pub const INERTIA: f32 = 1e-6;

struct Voter {
    slot: usize,
    rect: Rect,
    /// The classes that score over the cut, and by how much.
    margins: Vec<(usize, f32)>,
}

/// Moves each good slot's box to the mean of those that overlap it, weighted by overlap and by the scores of shared classes.
pub fn vote(slots: &mut [Slot]) {
    let voters = voters(slots);
    for voter in &voters {
        let (mut shifts, mut total) = ([0.0; 4], f64::from(INERTIA));
        for other in voters.iter().filter(|other| other.rect.intersection_area(&voter.rect) > 0.0) {
            let weight = (voter.rect.iou(&other.rect) - f64::from(LEAST_IOU)).max(0.0) * voter.agreement(other);
            for ((shift, own), other) in shifts.iter_mut().zip(voter.rect.sides()).zip(other.rect.sides()) {
                *shift += weight * (other - own);
            }
            total += weight;
        }
        let [x1, y1, x2, y2] = std::array::from_fn(|edge| voter.rect.sides()[edge] + shifts[edge] / total);
        slots[voter.slot].rect = Rect { x1, y1, x2, y2 };
    }
}

fn voters(slots: &[Slot]) -> Vec<Voter> {
    let best = |slot: &Slot| slot.objectness * slot.class_probabilities.iter().copied().fold(0.0, f32::max);
    let mut ranked: Vec<(usize, f32)> = slots.iter().map(best).enumerate().collect();
    ranked.retain(|&(slot, score)| score > LEAST_SCORE && slots[slot].rect.area().is_finite());
    let mut cut = LEAST_SCORE;
    if ranked.len() >= MOST_VOTERS {
        cut = ranked.select_nth_unstable_by(MOST_VOTERS - 1, |a, b| b.1.total_cmp(&a.1)).1.1;
        ranked.truncate(MOST_VOTERS);
    }
    let voter = |(slot, _): (usize, f32)| {
        let Slot { rect, objectness, ref class_probabilities, .. } = slots[slot];
        let margins = class_probabilities.iter().map(|probability| objectness * probability - cut).enumerate();
        Voter { slot, rect, margins: margins.filter(|&(_, margin)| margin > 0.0).collect() }
    };
    ranked.into_iter().map(voter).collect()
}

impl Voter {
    fn agreement(&self, other: &Self) -> f64 {
        let product = |&(class, margin): &(usize, f32)| {
            other.margins.iter().find(|shared| shared.0 == class).map(|shared| f64::from(margin * shared.1))
        };
        self.margins.iter().filter_map(product).sum()
    }
}
