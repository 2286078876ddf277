//! One loop for every kind of NMS.
//!
//! The textbook loop keeps a box and then visits all that remain. This one takes the best remaining candidate and
//! visits the boxes kept so far, which are few, and so can stop at the limit without touching the rest. Soft-NMS fits
//! because scores only fall: a candidate whose score fell goes back in line, and later meets only the newer boxes.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::kept::{Kept, Link};
use super::{Fate, Method, NmsSettings, Rival, Status, best_first};
use crate::dataset::{ClassIndex, Detection};

/// Yields each candidate's position and fate, in the order they are decided.
pub(super) struct Decisions<'a, F> {
    candidates: &'a [Detection],
    class_of: F,
    settings: &'a NmsSettings,
    /// Those not yet looked at, as (score, position), best first.
    fresh: std::iter::Peekable<std::vec::IntoIter<(f64, u32)>>,
    /// Those that Soft-NMS has lowered, with their state in `lowered`. The bits of a positive score order as it does.
    requeued: BinaryHeap<(u64, Reverse<u32>)>,
    lowered: Vec<Contender>,
    /// The boxes that can suppress others, with their positions among the candidates.
    kept: Kept<u32>,
    detections: usize,
}

#[derive(Clone, Copy, Default)]
struct Contender {
    score: f64,
    rival: Option<Rival>,
    last_met: Option<Link>,
}

impl<'a, F: Fn(ClassIndex) -> ClassIndex> Decisions<'a, F> {
    pub(super) fn new(candidates: &'a [Detection], class_of: F, settings: &'a NmsSettings) -> Self {
        Self {
            candidates,
            class_of,
            settings,
            fresh: best_first(candidates).into_iter().peekable(),
            requeued: BinaryHeap::new(),
            lowered: Vec::new(),
            kept: Kept::with_capacity(candidates.len().min(settings.max_detections)),
            detections: 0,
        }
    }

    fn best_remaining(&mut self) -> Option<(usize, Contender)> {
        let requeued = self.requeued.peek().map(|(bits, position)| (f64::from_bits(*bits), *position));
        let goes_first = |fresh: &(f64, u32)| requeued.is_none_or(|requeued| (fresh.0, Reverse(fresh.1)) > requeued);
        if let Some((score, position)) = self.fresh.next_if(goes_first) {
            return Some((position as usize, Contender { score, ..Contender::default() }));
        }
        let (_, Reverse(position)) = self.requeued.pop()?;
        Some((position as usize, self.lowered[position as usize]))
    }

    /// Lets the kept boxes that the contender has not met act on it, and tells whether they suppress it.
    fn meet_kept(&self, contender: &mut Contender, candidate: &Detection, chain: usize, threshold: f64) -> bool {
        let is_suppressed = self.kept.any_overlapping(candidate.rect, chain, contender.last_met, |winner| {
            let overlap = self.settings.method.overlap(&self.candidates[winner as usize], candidate);
            let decay = self.settings.decay(overlap, threshold);
            if decay >= 1.0 {
                return false;
            }
            if contender.rival.is_none_or(|rival| overlap > rival.overlap) {
                contender.rival = Some(Rival { candidate: winner as usize, overlap });
            }
            if self.settings.method.is_soft() {
                contender.score *= decay;
            }
            !self.settings.method.is_soft() || contender.score <= NmsSettings::SOFT_FLOOR
        });
        contender.last_met = self.kept.last_of(chain);
        is_suppressed
    }
}

impl<F: Fn(ClassIndex) -> ClassIndex> Iterator for Decisions<'_, F> {
    type Item = (usize, Fate);

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let (position, mut contender) = self.best_remaining()?;
            let (candidate, score_in_line) = (&self.candidates[position], contender.score);
            let class = (self.class_of)(candidate.class);
            let chain = self.settings.chain(class);
            let status = if self.settings.method == Method::Off {
                Status::Kept
            } else if self.meet_kept(&mut contender, candidate, chain, self.settings.threshold(class)) {
                if self.settings.method == Method::Probiou {
                    self.kept.push(chain, candidate.rect, position as u32);
                }
                Status::Suppressed
            } else if self.detections >= self.settings.max_detections {
                Status::OverLimit
            } else if contender.score < score_in_line {
                self.lowered.resize(self.candidates.len(), Contender::default());
                self.lowered[position] = contender;
                self.requeued.push((contender.score.to_bits(), Reverse(position as u32)));
                continue;
            } else {
                self.kept.push(chain, candidate.rect, position as u32);
                self.detections += 1;
                Status::Kept
            };
            return Some((position, Fate { status, score: contender.score, rival: contender.rival }));
        }
    }
}
