//! Tracks from two frames whose objects are known through the frames between them.

use super::follower::Sighting;
use super::fusion::{fuse, score_alone};
use super::pairing::{Pair, Pairs, is_one_object};
use super::passes::{Reel, lost_for};
use super::{Link, SAME_BOX, Tracked};
use crate::Result;
use crate::geometry::Rect;

/// Arrays of two hold what belongs to the first frame, and then to the last.
pub struct Stretch<'a> {
    pub reel: &'a Reel<'a>,
    /// Its first frame's place on the reel.
    pub first: usize,
    /// For each frame, how far along it is, from 0 to 1.
    pub along: Vec<f64>,
    pub known: [&'a [Tracked]; 2],
    /// Whether there are no other objects than those.
    pub is_complete: [bool; 2],
    pub bounds: Rect,
}

/// A pair's passes from either end, both in the order of the frames.
type Guided = (Pair, [Vec<Sighting>; 2]);

impl Stretch<'_> {
    /// Each frame's objects other than the known ones, and which of those are the same.
    pub fn track(&self) -> Result<(Vec<Vec<Tracked>>, Vec<Link>)> {
        // To know the object at the other end helps, so a pair is first tried where there is no choice.
        let mut pairs = Pairs::by_id(self.known);
        let likely = if self.reel.is_clip { pairs.without_rivals(self.known) } else { Vec::new() };
        let mut guided = self.follow_pairs(&[&pairs.0[..], &likely].concat())?;
        guided.retain(|(pair, passes)| !likely.contains(pair) || is_one_object(passes));
        pairs.0 = guided.iter().map(|(pair, _)| *pair).collect();

        let (ahead, behind) = rayon::join(|| self.follow_unpaired(0, &pairs), || self.follow_unpaired(1, &pairs));
        let ((ahead, is_cut_ahead), (behind, is_cut_behind)) = (ahead?, behind?);
        let alone = [ahead, behind];
        pairs.add_by_passes(self.known, &alone, self.along.len());
        if !is_cut_ahead && !is_cut_behind {
            pairs.add_lost(self.known, &alone, &self.bounds);
        }
        guided.extend(self.follow_pairs(&pairs.0[guided.len()..])?);

        let mut found = vec![Vec::new(); self.along.len()];
        for pair in &guided {
            self.add_pair(&mut found, pair);
        }
        for (end, passes) in alone.iter().enumerate() {
            for (object, pass) in passes.iter().enumerate().filter(|(object, _)| !pairs.has(end, *object)) {
                self.add_alone(&mut found, end, self.known[end][object], pass);
            }
        }
        Ok((found, pairs.0.iter().map(|pair| [0, 1].map(|end| self.known[end][pair[end]].source)).collect()))
    }

    /// The frames from one end to the other, each with how far along that way it is.
    fn way(&self, end: usize) -> Vec<(usize, f64)> {
        let forward = (self.first..self.first + self.along.len()).zip(self.along.iter().copied());
        if end == 0 { forward.collect() } else { forward.rev().map(|(at, along)| (at, 1.0 - along)).collect() }
    }

    fn follow_pairs(&self, pairs: &[Pair]) -> Result<Vec<Guided>> {
        let from = |end: usize| {
            let errand = |pair: &Pair| (self.known[end][pair[end]].rect, Some(self.known[1 - end][pair[1 - end]].rect));
            self.reel.follow(&self.way(end), &Vec::from_iter(pairs.iter().map(errand)))
        };
        let (ahead, behind) = rayon::join(|| from(0), || from(1));
        let passes = ahead?.0.into_iter().zip(behind?.0);
        Ok(pairs
            .iter()
            .zip(passes)
            .map(|(&pair, (ahead, behind))| (pair, [ahead, behind.into_iter().rev().collect()]))
            .collect())
    }

    /// A pass for each object of one end, empty if it is paired, and whether a cut ended them.
    fn follow_unpaired(&self, end: usize, pairs: &Pairs) -> Result<(Vec<Vec<Sighting>>, bool)> {
        let unpaired = Vec::from_iter((0..self.known[end].len()).filter(|&object| !pairs.has(end, object)));
        let errands: Vec<_> = unpaired.iter().map(|&object| (self.known[end][object].rect, None)).collect();
        let (passes, is_cut) = self.reel.follow(&self.way(end), &errands)?;
        let mut all = vec![Vec::new(); self.known[end].len()];
        for (object, pass) in unpaired.into_iter().zip(passes) {
            all[object] = pass;
        }
        Ok((all, is_cut))
    }

    fn add_pair(&self, found: &mut [Vec<Tracked>], ([earlier, later], [forward, backward]): &Guided) {
        let (earlier, later, count) = (self.known[0][*earlier], self.known[1][*later], found.len());
        // They are short only if a labelled frame has stopped being readable.
        if forward.len() == count && backward.len() == count {
            for (at, (rect, score)) in
                fuse(&self.along, forward, backward).into_iter().enumerate().take(count - 1).skip(1)
            {
                let score = score.min(earlier.score + (later.score - earlier.score) * self.along[at]);
                found[at].extend(self.within(Tracked { track: earlier.track.or(later.track), rect, score, ..earlier }));
            }
        }
    }

    fn add_alone(&self, found: &mut [Vec<Tracked>], end: usize, label: Tracked, pass: &[Sighting]) {
        let seen = &pass[..pass.len() - lost_for(pass)];
        // If it is still followed in a frame that is known to be without it, the pass has gone astray on the way.
        let is_astray = seen.len() == found.len() && self.is_complete[1 - end];
        for ((&Sighting { rect, .. }, score), (at, along)) in
            seen.iter().zip(score_alone(seen)).zip(self.way(end)).skip(1)
        {
            let score = label.score.min(if is_astray { score * (1.0 - along) } else { score });
            let others = &mut found[at - self.first];
            if score > 0.0 && others.iter().all(|other| other.rect.iou(&rect) < SAME_BOX) {
                others.extend(self.within(Tracked { rect, score, ..label }));
            }
        }
    }

    fn within(&self, object: Tracked) -> Option<Tracked> {
        let rect = object.rect.clipped(&self.bounds);
        (rect.width() >= 1.0 && rect.height() >= 1.0).then_some(Tracked { rect, ..object })
    }
}
