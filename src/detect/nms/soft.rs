//! Soft-NMS at one tolerance after another, in which each overlap is measured once.

use std::ops::Range;

use super::line::Line;
use super::{NmsSettings, best_first};
use crate::dataset::{ClassIndex, Detection};
use crate::geometry::{Rect, RectIndex};

/// If fewer boxes than this can be kept, it is quicker for each to look at its whole chain than to build a tree.
const FEWEST_INDEXED: usize = 1000;
/// Past this many, overlaps are forgotten: thousands of boxes on one spot have millions.
const MOST_NEIGHBOURS: usize = 1 << 21;

/// One image's candidates, and what is known of their overlaps.
pub struct SoftTrials<'a> {
    candidates: &'a [Detection],
    classes: Vec<ClassIndex>,
    best_first: Vec<(f64, u32)>,
    /// Each candidate's chain, position and box, sorted by the first two.
    by_chain: Vec<(usize, u32, Rect)>,
    index: Option<RectIndex>,
    /// For each candidate that has been kept, where its neighbours are.
    measured: Vec<Option<Range<usize>>>,
    /// Positions, each with its overlap.
    neighbours: Vec<(u32, f64)>,
}

impl<'a> SoftTrials<'a> {
    pub fn new(
        candidates: &'a [Detection],
        class_of: impl Fn(ClassIndex) -> ClassIndex,
        settings: &NmsSettings,
    ) -> Self {
        let classes = Vec::from_iter(candidates.iter().map(|candidate| class_of(candidate.class)));
        let rects = || (0..).zip(candidates.iter().map(|candidate| candidate.rect));
        let mut by_chain = Vec::from_iter(rects().map(|(at, rect)| (settings.chain(classes[at as usize]), at, rect)));
        by_chain.sort_by_key(|(chain, ..)| *chain);
        let index = (candidates.len().min(settings.max_detections) >= FEWEST_INDEXED).then(|| RectIndex::new(rects()));
        let (best_first, measured) = (best_first(candidates), vec![None; candidates.len()]);
        Self { candidates, classes, best_first, by_chain, index, measured, neighbours: Vec::new() }
    }

    /// The position, class and score of what [`survivors`](super::survivors) gives. The settings may differ from the first
    /// in their tolerances alone.
    pub fn survivors(&mut self, settings: &NmsSettings) -> Vec<(usize, ClassIndex, f64)> {
        // `None` once a candidate is kept or dropped.
        let mut scores = Vec::from_iter(self.candidates.iter().map(|candidate| Some(candidate.score)));
        let mut line = Line::new(self.best_first.clone());
        let mut kept = Vec::with_capacity(scores.len().min(settings.max_detections));
        while kept.len() < settings.max_detections
            && let Some((score_in_line, position)) = line.next()
        {
            let winner = position as usize;
            let Some(score) = scores[winner] else { continue };
            if score < score_in_line {
                line.requeue(score, position);
                continue;
            }
            scores[winner] = None;
            kept.push((winner, self.classes[winner], score));
            let neighbours = self.measure(winner, settings);
            for &(other, overlap) in &self.neighbours[neighbours] {
                let other = other as usize;
                let Some(score) = scores[other] else { continue };
                let decay = settings.decay(overlap, settings.threshold(self.classes[other]));
                if decay < 1.0 {
                    scores[other] = Some(score * decay).filter(|lowered| *lowered > NmsSettings::SOFT_FLOOR);
                }
            }
        }
        kept
    }

    /// Where those are that overlap a kept box.
    fn measure(&mut self, winner: usize, settings: &NmsSettings) -> Range<usize> {
        if let Some(known) = &self.measured[winner] {
            return known.clone();
        } else if self.neighbours.len() > MOST_NEIGHBOURS {
            self.neighbours.clear();
            self.measured.fill(None);
        }
        let (own, chain) = (&self.candidates[winner], settings.chain(self.classes[winner]));
        let start = self.neighbours.len();
        let mut meet = |other: u32, rect: &Rect| {
            if !own.rect.is_apart(rect) && other as usize != winner {
                self.neighbours.push((other, settings.method.overlap(own, &self.candidates[other as usize])));
            }
        };
        if let Some(index) = &self.index {
            let is_in_chain = |other: &u32| settings.chain(self.classes[*other as usize]) == chain;
            for other in index.touching(&own.rect).into_iter().filter(is_in_chain) {
                meet(other, &self.candidates[other as usize].rect);
            }
        } else {
            let rest = &self.by_chain[self.by_chain.partition_point(|(other, ..)| *other < chain)..];
            for (_, other, rect) in rest.iter().take_while(|(other, ..)| *other == chain) {
                meet(*other, rect);
            }
        }
        self.measured[winner].insert(start..self.neighbours.len()).clone()
    }
}
