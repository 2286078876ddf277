//! Which detections become proposals: those that repeat no label, nothing that was turned down and no better proposal.

use crate::dataset::editing::objects::{copy_within, set_geometry};
use crate::dataset::{Detection, Geometry, Object};
use crate::geometry::{Point, Rect, RectIndex, polygon};

/// From this IoU on, two boxes of one class are the same object.
pub const SAME_OBJECT: f64 = 0.5;
/// From this IoU on, two boxes are the same object whatever their classes.
pub const SAME_BOX: f64 = 0.7;
/// A box that lies in or around a label is that label's object, boxed worse, from this IoU on. Below, it may be a part.
const SAME_IF_NESTED: f64 = 0.25;

/// An object that the user may accept.
#[derive(Clone, Debug, PartialEq)]
pub struct Proposal {
    pub object: Object,
    pub rect: Rect,
    pub score: f64,
}

/// The proposals among `detections`, which are sorted best first: those that reach `least_score`, cut to `bounds`,
/// but none that repeats one of the `labels`, the `rejected` or a better proposal.
pub fn propose<'a>(
    detections: &[Detection],
    least_score: f64,
    bounds: &Rect,
    labels: &[Object],
    rejected: impl Iterator<Item = &'a Object>,
) -> Vec<Proposal> {
    let proposal = |detection: &Detection| {
        let object = detected(detection, bounds)?;
        Some(Proposal { rect: object.rect?, object, score: detection.score })
    };
    let all = Vec::from_iter(detections.iter().filter(|detection| detection.score >= least_score).filter_map(proposal));
    if all.is_empty() {
        return all;
    }
    // A photo in tiles may have thousands of each, and this runs in every frame.
    let mut others = Vec::from_iter(labels);
    for object in rejected {
        others.push(object);
    }
    let first_proposal = others.len();
    others.extend(all.iter().map(|proposal| &proposal.object));
    let index = RectIndex::new((0..).zip(&others).filter_map(|(at, other)| Some((at, other.bounds()?))));
    // For each of `others` so far. A proposal that is left out rules out no other.
    let mut stands = vec![true; first_proposal];
    for Proposal { object, rect, .. } in &all {
        let rules_out = |at: usize| match stands.get(at) {
            _ if at < labels.len() => is_answered_by(object, others[at]),
            Some(true) => is_repeat(object, others[at]),
            _ => false,
        };
        stands.push(!index.touching(rect).into_iter().any(|at| rules_out(at as usize)));
    }
    all.into_iter().zip(&stands[first_proposal..]).filter_map(|(proposal, stands)| stands.then_some(proposal)).collect()
}

/// The label that a detection would make, cut to `bounds`, unless nothing of it lies there.
pub fn detected(detection: &Detection, bounds: &Rect) -> Option<Object> {
    let mut object = Object::boxed(detection.class, detection.rect.rounded());
    if let Some(geometry) = detection.geometry() {
        set_geometry(&mut object, geometry.clone());
    }
    object.landmarks = detection.landmarks.as_deref().unwrap_or_default().to_vec();
    for point in &mut object.landmarks {
        point.position = point.position.to_tenths();
    }
    copy_within(&object, bounds)
}

/// Whether `new` would label the thing that `old` does.
pub fn is_repeat(new: &Object, old: &Object) -> bool {
    let Some((a, b)) = new.bounds().zip(old.bounds()) else { return false };
    // Slanting things that lie side by side have nearly the same upright box.
    let is_turned = a.intersection_area(&b) > 0.0 && !new.shape.is_box() && !old.shape.is_box();
    let iou = match is_turned.then(|| new.geometry().zip(old.geometry())).flatten() {
        Some((Geometry::OrientedBox(new), Geometry::OrientedBox(old))) => polygon::iou(&new, &old),
        _ if a == b => return true,
        _ => a.iou(&b),
    };
    iou >= if new.class == old.class { SAME_OBJECT } else { SAME_BOX }
}

/// Whether `label` leaves nothing for a proposal to add: it repeats the label, or is a looser or tighter box of it.
pub fn is_answered_by(proposal: &Object, label: &Object) -> bool {
    let Some((a, b)) = proposal.bounds().zip(label.bounds()) else { return false };
    let least = if proposal.class == label.class { SAME_IF_NESTED } else { SAME_OBJECT };
    is_repeat(proposal, label) || a.nesting(&b) > Rect::NESTED && a.iou(&b) >= least
}

/// The proposal that a click at `pointer` is for, when the click tool would otherwise take `likeliest`.
/// As among labels, the smaller box is in front.
pub fn meant_proposal<'a>(
    proposals: impl IntoIterator<Item = &'a Proposal>,
    pointer: Point,
    likeliest: &Rect,
) -> Option<&'a Proposal> {
    let is_in_front =
        |rect: &Rect| rect.contains(pointer) && (rect.iou(likeliest) >= SAME_BOX || rect.area() < likeliest.area());
    proposals
        .into_iter()
        .filter(|proposal| is_in_front(&proposal.rect))
        .min_by(|a, b| a.rect.area().total_cmp(&b.rect.area()))
}
