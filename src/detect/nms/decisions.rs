//! One loop for every kind of NMS.
//!
//! The textbook loop keeps a box and then visits all that remain. This one takes the best remaining candidate and
//! visits the boxes kept so far, which are few, and so can stop at the limit without touching the rest. Soft-NMS fits
//! because scores only fall: a candidate whose score fell goes back in line, and later meets only the newer boxes.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::{Fate, Method, NmsSettings, Rival, Status};
use crate::dataset::{ClassIndex, Detection};
use crate::geometry::Rect;

/// The end of a chain of kept boxes.
const END: u32 = u32::MAX;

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
    kept: Vec<KeptBox>,
    /// For each class, the first and last of its boxes in `kept`.
    chains: Vec<(u32, u32)>,
}

struct KeptBox {
    rect: Rect,
    candidate: u32,
    next_of_class: u32,
}

#[derive(Clone, Copy, Default)]
struct Contender {
    score: f64,
    rival: Option<Rival>,
    last_met: Option<u32>,
}

impl<'a, F: Fn(ClassIndex) -> ClassIndex> Decisions<'a, F> {
    pub(super) fn new(candidates: &'a [Detection], class_of: F, settings: &'a NmsSettings) -> Self {
        let mut fresh: Vec<_> = candidates.iter().map(|candidate| candidate.score).zip(0..).collect();
        fresh.sort_by(|a, b| b.0.total_cmp(&a.0));
        Self {
            candidates,
            class_of,
            settings,
            fresh: fresh.into_iter().peekable(),
            requeued: BinaryHeap::new(),
            lowered: Vec::new(),
            kept: Vec::with_capacity(candidates.len().min(settings.max_detections)),
            chains: Vec::new(),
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
    fn meet_kept(&self, contender: &mut Contender, rect: &Rect, chain: usize, threshold: f64) -> bool {
        let mut link = match contender.last_met {
            Some(last) => self.kept[last as usize].next_of_class,
            None => self.chains.get(chain).map_or(END, |(first, _)| *first),
        };
        while let Some(kept) = self.kept.get(link as usize) {
            contender.last_met = Some(link);
            link = kept.next_of_class;
            // One branch, not four: which side a box lies on cannot be predicted.
            let other = &kept.rect;
            if (other.x1 >= rect.x2) | (other.x2 <= rect.x1) | (other.y1 >= rect.y2) | (other.y2 <= rect.y1) {
                continue;
            }
            let overlap = self.settings.method.overlap(other, rect);
            let decay = self.settings.decay(overlap, threshold);
            if decay < 1.0 {
                if contender.rival.is_none_or(|rival| overlap > rival.overlap) {
                    contender.rival = Some(Rival { candidate: kept.candidate as usize, overlap });
                }
                if !self.settings.method.is_soft() {
                    return true;
                }
                contender.score *= decay;
                if contender.score <= NmsSettings::SOFT_FLOOR {
                    return true;
                }
            }
        }
        false
    }

    fn keep(&mut self, position: usize, chain: usize) {
        let link = self.kept.len() as u32;
        self.kept.push(KeptBox {
            rect: self.candidates[position].rect,
            candidate: position as u32,
            next_of_class: END,
        });
        if self.chains.len() <= chain {
            self.chains.resize(chain + 1, (END, END));
        }
        let (first, last) = &mut self.chains[chain];
        match self.kept.get_mut(*last as usize) {
            Some(previous) => previous.next_of_class = link,
            None => *first = link,
        }
        *last = link;
    }
}

impl<F: Fn(ClassIndex) -> ClassIndex> Iterator for Decisions<'_, F> {
    type Item = (usize, Fate);

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let (position, mut contender) = self.best_remaining()?;
            let (candidate, score_in_line) = (&self.candidates[position], contender.score);
            let class = (self.class_of)(candidate.class);
            let chain = if self.settings.agnostic { 0 } else { class };
            let status = if self.settings.method == Method::Off {
                Status::Kept
            } else if self.meet_kept(&mut contender, &candidate.rect, chain, self.settings.threshold(class)) {
                Status::Suppressed
            } else if self.kept.len() >= self.settings.max_detections {
                Status::OverLimit
            } else if contender.score < score_in_line {
                self.lowered.resize(self.candidates.len(), Contender::default());
                self.lowered[position] = contender;
                self.requeued.push((contender.score.to_bits(), Reverse(position as u32)));
                continue;
            } else {
                self.keep(position, chain);
                Status::Kept
            };
            return Some((position, Fate { status, score: contender.score, rival: contender.rival }));
        }
    }
}
