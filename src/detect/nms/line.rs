//! The order in which NMS decides on candidates, whose scores may fall while they wait.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::iter::Peekable;

/// Yields each candidate's score in line and its position: the best first, and the earlier among equals.
pub(super) struct Line<I: Iterator> {
    /// Those not yet looked at, best first.
    fresh: Peekable<I>,
    /// Those that Soft-NMS has lowered. The bits of a positive score order as it does.
    requeued: BinaryHeap<(u64, Reverse<u32>)>,
}

impl<I: Iterator<Item = (f64, u32)>> Line<I> {
    pub fn new(best_first: impl IntoIterator<IntoIter = I>) -> Self {
        Self { fresh: best_first.into_iter().peekable(), requeued: BinaryHeap::new() }
    }

    pub fn requeue(&mut self, score: f64, position: u32) {
        self.requeued.push((score.to_bits(), Reverse(position)));
    }
}

impl<I: Iterator<Item = (f64, u32)>> Iterator for Line<I> {
    type Item = (f64, u32);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let requeued = self.requeued.peek().map(|(bits, position)| (f64::from_bits(*bits), *position));
        let goes_first = |fresh: &(f64, u32)| requeued.is_none_or(|requeued| (fresh.0, Reverse(fresh.1)) > requeued);
        let fresh = self.fresh.next_if(goes_first);
        fresh.or_else(|| self.requeued.pop().map(|(bits, Reverse(position))| (f64::from_bits(bits), position)))
    }
}
