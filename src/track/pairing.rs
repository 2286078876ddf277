//! Tells which object of one labelled frame is which of the next.

use super::Tracked;
use super::follower::Sighting;
use super::fusion::AGREED;
use crate::geometry::Rect;

/// A position among the earlier objects, and one among the later.
pub type Pair = [usize; 2];

/// Whether two passes, in the same order, see one thing in most frames.
pub fn is_one_object([forward, backward]: &[Vec<Sighting>; 2]) -> bool {
    let is_agreed = |(a, b): &(&Sighting, &Sighting)| !a.is_lost() && !b.is_lost() && a.rect.iou(&b.rect) >= AGREED;
    3 * forward.iter().zip(backward).filter(is_agreed).count() > 2 * forward.len()
}

/// Each object is in one pair at most.
#[derive(Default)]
pub struct Pairs(pub Vec<Pair>);

impl Pairs {
    pub fn by_id(ends: [&[Tracked]; 2]) -> Self {
        let mut pairs = Self::default();
        for pair @ [earlier, _] in pairs.open(ends) {
            if ends[0][earlier].track.is_some() && ends[1][pair[1]].track.is_some() {
                pairs.add(pair);
            }
        }
        pairs
    }

    pub fn has(&self, end: usize, object: usize) -> bool {
        self.0.iter().any(|pair| pair[end] == object)
    }

    fn add(&mut self, pair: Pair) {
        if !self.has(0, pair[0]) && !self.has(1, pair[1]) {
            self.0.push(pair);
        }
    }

    /// The pairs that may yet be made: of one class, and not told apart by their ids.
    fn open(&self, ends: [&[Tracked]; 2]) -> Vec<Pair> {
        let free = |end: usize| Vec::from_iter((0..ends[end].len()).filter(|&object| !self.has(end, object)));
        let (earlier, later) = (free(0), free(1));
        let may_be_one = |&[earlier, later]: &Pair| {
            let (earlier, later) = (&ends[0][earlier], &ends[1][later]);
            earlier.class == later.class && earlier.track.zip(later.track).is_none_or(|(a, b)| a == b)
        };
        earlier.iter().flat_map(|&a| later.iter().map(move |&b| [a, b])).filter(may_be_one).collect()
    }

    /// The pairs that may be made of objects that have no other choice.
    pub fn without_rivals(&self, ends: [&[Tracked]; 2]) -> Vec<Pair> {
        let open = self.open(ends);
        let choices = [0, 1].map(|end| {
            let mut counts = vec![0; ends[end].len()];
            for pair in &open {
                counts[pair[end]] += 1;
            }
            counts
        });
        open.into_iter().filter(|&[earlier, later]| choices[0][earlier] == 1 && choices[1][later] == 1).collect()
    }

    /// Pairs those whose passes went the same way for a quarter of the frames. Each pass starts at its own end, and may stop short of the other.
    pub fn add_by_passes(&mut self, ends: [&[Tracked]; 2], passes: &[Vec<Vec<Sighting>>; 2], frames: usize) {
        let agreement = |[earlier, later]: Pair| {
            let (forward, backward) = (&passes[0][earlier], &passes[1][later]);
            let overlap = |at: usize| Some(forward.get(at)?.rect.iou(&backward.get(frames - 1 - at)?.rect));
            let overlaps: Vec<f64> = (0..frames).map(|at| overlap(at).unwrap_or(0.0)).collect();
            let stretch = frames.div_ceil(4);
            let best = overlaps.windows(stretch).map(|part| part.iter().sum::<f64>()).fold(0.0, f64::max);
            (best / stretch as f64 >= AGREED).then(|| overlaps.iter().sum::<f64>())
        };
        let mut agreed: Vec<_> =
            self.open(ends).into_iter().filter_map(|pair| Some((agreement(pair)?, pair))).collect();
        agreed.sort_by(|a, b| b.0.total_cmp(&a.0));
        for (_, pair) in agreed {
            self.add(pair);
        }
    }

    /// Pairs what is left, the nearest first, unless a pass went out of the picture: an object does not just vanish.
    pub fn add_lost(&mut self, ends: [&[Tracked]; 2], passes: &[Vec<Vec<Sighting>>; 2], bounds: &Rect) {
        let has_left = |pass: &[Sighting]| {
            pass.last().is_some_and(|last| last.rect.intersection_area(bounds) < 0.95 * last.rect.area())
        };
        let mut lost = self.open(ends);
        lost.retain(|&[earlier, later]| !has_left(&passes[0][earlier]) && !has_left(&passes[1][later]));
        let distance = |&[a, b]: &Pair| ends[0][a].rect.center().distance(ends[1][b].rect.center());
        lost.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
        for pair in lost {
            self.add(pair);
        }
    }
}
