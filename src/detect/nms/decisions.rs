//! One loop for every kind of NMS.
//!
//! The textbook loop keeps a box and then visits all that remain. This one takes the best remaining candidate and
//! visits the boxes kept so far, which are few, and so can stop at the limit without touching the rest. Soft-NMS fits
//! because scores only fall: a candidate whose score fell goes back in line, and later meets only the newer boxes.

use super::kept::{Kept, Link};
use super::line::Line;
use super::{Fate, Method, NmsSettings, Rival, Status, best_first};
use crate::dataset::{ClassIndex, Detection};

/// Yields each candidate's position and fate, in the order they are decided.
pub(super) struct Decisions<'a, F> {
    candidates: &'a [Detection],
    class_of: F,
    settings: &'a NmsSettings,
    line: Line<std::vec::IntoIter<(f64, u32)>>,
    /// The state of those that Soft-NMS has lowered, by position.
    lowered: Vec<Option<Contender>>,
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
            line: Line::new(best_first(candidates)),
            lowered: Vec::new(),
            kept: Kept::with_capacity(candidates.len().min(settings.max_detections)),
            detections: 0,
        }
    }

    fn best_remaining(&mut self) -> Option<(usize, Contender)> {
        let (score, position) = self.line.next()?;
        let lowered = self.lowered.get(position as usize).copied().flatten();
        Some((position as usize, lowered.unwrap_or(Contender { score, ..Contender::default() })))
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
                self.lowered.resize(self.candidates.len(), None);
                self.lowered[position] = Some(contender);
                self.line.requeue(contender.score, position as u32);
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
