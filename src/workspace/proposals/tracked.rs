//! Proposals from tracking. Each is of an object of its own, so unlike a model's they may overlap.

use super::{Proposal, is_answered_by};
use crate::dataset::editing::objects::copy_within;
use crate::dataset::{ImageIndex, Object};
use crate::eval::DEFAULT_CONFIDENCE;
use crate::geometry::Rect;
use crate::track::{Tracked, take_labelled};

/// A tracked object is known to be about, so even a guess at its box saves work: it is there to be corrected.
pub const LEAST_TRACKED: f64 = DEFAULT_CONFIDENCE;

/// Those of `tracked` from `least_score` up that are not among the `answers`, which are labels and rejected proposals.
/// Then the `others` that add to them.
pub fn with_tracked(
    mut others: Vec<Proposal>,
    image: ImageIndex,
    tracked: &[Tracked],
    least_score: f64,
    bounds: &Rect,
    answers: &[&[Object]],
) -> Vec<Proposal> {
    if tracked.is_empty() {
        return others;
    }
    let mut open = tracked.to_vec();
    take_labelled(&mut open, &answers.concat());
    let proposal = |found: &Tracked| {
        let object = copy_within(&Object::boxed(found.class, found.rect.rounded()), bounds)?;
        Some(Proposal { rect: object.rect?, object, score: found.score })
    };
    let is_wanted = |found: &&Tracked| found.score >= least_score && found.source.0 != image;
    let proposals: Vec<_> = open.iter().filter(is_wanted).filter_map(proposal).collect();
    others.retain(|other| !proposals.iter().any(|own| is_answered_by(&other.object, &own.object)));
    [proposals, others].concat()
}
