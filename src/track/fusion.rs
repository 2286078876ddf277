//! Makes one path of the two that were followed from either end of a span, and scores paths.

use super::follower::Sighting;
use crate::geometry::{Point, Rect, Size};

/// From this IoU on, two passes have found the same thing.
pub const AGREED: f64 = 0.3;
/// The score of an object that is known to be somewhere in a frame, wherever that may be.
const LEAST_SCORE: f64 = 0.25;

/// `share` of the way from one box to another. Sides change by even factors.
fn between(from: &Rect, to: &Rect, share: f64) -> Rect {
    let side = |from: f64, to: f64| from * (to / from).powf(share);
    let size = Size::new(side(from.width(), to.width()), side(from.height(), to.height()));
    Rect::from_center_size(Point::towards(from.center(), to.center(), share), size)
}

/// A box and a score for each frame. `along` rises from 0 to 1, and both passes are in its order: each has the label
/// that it started from at one end, and where it came out at the other.
pub fn fuse(along: &[f64], forward: &[Sighting], backward: &[Sighting]) -> Vec<(Rect, f64)> {
    // A pass drifts further from its label with every frame, and most where it is least sure.
    let doubt = |seen: &Sighting| seen.likeness.clamp(0.2, 1.0).powi(-2);
    let (mut drift, mut other_drift) = (0.0, backward[..along.len() - 1].iter().map(doubt).sum::<f64>());
    let mut shares = vec![0.0];
    for (ahead, behind) in forward[1..].iter().zip(backward) {
        (drift, other_drift) = (drift + doubt(ahead), other_drift - doubt(behind));
        shares.push(drift / (drift + other_drift));
    }

    let mut path: Vec<(Rect, f64)> = Vec::new();
    for (frame, pass) in choose([forward, backward]) {
        let (ahead, behind) = (forward[frame].rect, backward[frame].rect);
        let (own, overlap) = ([forward, backward][pass][frame], ahead.iou(&behind));
        let likeness = own.likeness.clamp(0.0, 1.0);
        let (rect, sureness) = match overlap >= AGREED {
            true => (between(&ahead, &behind, shares[frame]), (likeness * overlap).sqrt()),
            false => (own.rect, 0.3 * likeness),
        };
        if let Some(&(before, _)) = path.last() {
            let seen = path.len() - 1;
            for hidden in seen + 1..frame {
                let share = (along[hidden] - along[seen]) / (along[frame] - along[seen]);
                path.push((between(&before, &rect, share), 0.3 / (hidden - seen).min(frame - hidden) as f64));
            }
        }
        path.push((rect, sureness));
    }
    smooth_sizes(&mut path);
    path.into_iter().map(|(rect, sureness)| (rect, LEAST_SCORE + (1.0 - LEAST_SCORE) * sureness)).collect()
}

/// The cheapest way from label to label, as frames and the pass to trust in each. It may change passes, and leave out
/// frames in which the object is hidden, but a jump costs.
fn choose(passes: [&[Sighting]; 2]) -> Vec<(usize, usize)> {
    const LONGEST_HIDDEN: usize = 100;
    /// A frame with less likeness than this is better left out.
    const WORTHLESS: f64 = 0.4;
    const USUAL_STEP_COST: f64 = 0.1;
    let steps = passes.iter().flat_map(|pass| pass.windows(2)).filter(|two| !two[0].is_lost() && !two[1].is_lost());
    let mut steps: Vec<f64> = steps.map(|two| moved(&two[0].rect, &two[1].rect)).collect();
    steps.sort_by(f64::total_cmp);
    let usual_step = 0.25 + 2.0 * steps.get(steps.len() / 2).unwrap_or(&0.0);

    let last = passes[0].len() - 1;
    // A pass that misses the other label has gone astray somewhere, and is sure of whatever it then follows.
    let arrives = [last, 0].map(|end| passes[0][end].rect.iou(&passes[1][end].rect) >= AGREED);
    let trust = |frame: usize, pass: usize| match arrives[pass] {
        true => 1.0,
        false => 0.8 - 0.4 * [frame, last - frame][pass] as f64 / last as f64,
    };
    let mut best = vec![[(f64::INFINITY, (0, 0)); 2]; last + 1];
    best[0][0].0 = 0.0;
    for (frame, pass) in (1..=last).flat_map(|frame| [(frame, 0), (frame, 1)]) {
        let Sighting { rect, likeness } = passes[pass][frame];
        for (before, other) in (frame.saturating_sub(LONGEST_HIDDEN)..frame).flat_map(|at| [(at, 0), (at, 1)]) {
            let jump = (moved(&passes[other][before].rect, &rect) / usual_step).powi(2) / (frame - before) as f64;
            let cost =
                best[before][other].0 + USUAL_STEP_COST * jump - (likeness.min(1.0) * trust(frame, pass) - WORTHLESS);
            if cost < best[frame][pass].0 {
                best[frame][pass] = (cost, (before, other));
            }
        }
    }
    let mut way = vec![(last, 1)];
    while let Some(&(frame @ 1.., pass)) = way.last() {
        way.push(best[frame][pass].1);
    }
    way.reverse();
    way
}

/// How far apart two boxes are, in their own size.
fn moved(from: &Rect, to: &Rect) -> f64 {
    from.center().distance(to.center()) / (from.area() * to.area()).powf(0.25)
}

/// Takes out the flicker of sizes, which are measured less well than places, but not a quick change.
fn smooth_sizes(path: &mut [(Rect, f64)]) {
    const FLICKER: f64 = 1.01;
    for _ in 0..4 {
        let rects: Vec<Rect> = path.iter().map(|(rect, _)| *rect).collect();
        for (three, (rect, _)) in rects.windows(3).zip(&mut path[1..]) {
            let even = between(rect, &between(&three[0], &three[2], 0.5), 0.5);
            let side = |own: f64, even: f64| even.clamp(own / FLICKER, own * FLICKER);
            let size = Size::new(side(rect.width(), even.width()), side(rect.height(), even.height()));
            *rect = Rect::from_center_size(rect.center(), size);
        }
    }
}

/// The scores of a pass that has no other to be checked against. Its doubts add up as it goes.
pub fn score_alone(pass: &[Sighting]) -> Vec<f64> {
    let mut trust: f64 = 0.9;
    let score = |seen: &Sighting| {
        let likeness = seen.likeness.clamp(0.0, 1.0);
        trust *= 0.99 - 0.1 * (1.0 - likeness).powi(2);
        if seen.is_lost() { likeness / 2.0 } else { likeness.sqrt() * (0.4 + 0.6 * trust) }
    };
    pass.iter().map(score).collect()
}
