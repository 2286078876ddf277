//! One image's labels, made ready to be compared with many detections.

use std::ops::Deref;

use super::matching::closest;
use super::overlap::{Target, detected_area};
use super::{Aspect, Protocol, Rules};
use crate::dataset::{Detection, Object};
use crate::geometry::{Rect, RectIndex};

/// Labels by their positions, each with its overlap with one detection.
pub(crate) type Near = Vec<(usize, f64)>;

/// Those outside the rules' slice are ignored.
pub(crate) struct Targets<'a> {
    all: Vec<Target<'a>>,
    rules: &'a Rules,
    index: Option<RectIndex>,
    /// That of each label, if the slice goes by it.
    crowding: Vec<f64>,
}

impl<'a> Deref for Targets<'a> {
    type Target = [Target<'a>];

    fn deref(&self) -> &[Target<'a>] {
        &self.all
    }
}

impl<'a> Targets<'a> {
    pub fn new(objects: &'a [Object], rules: &'a Rules) -> Self {
        let all: Vec<_> = objects.iter().map(|object| Target::new(object, rules.protocol)).collect();
        let extents = (0..).zip(all.iter().map(Target::extent));
        let index = (all.len() >= RectIndex::WORTH_FROM).then(|| RectIndex::new(extents));
        let mut targets = Self { all, rules, index, crowding: Vec::new() };
        let Some(slice) = rules.slice else { return targets };
        if slice.aspect == Aspect::Crowding {
            let crowding = |label: usize| targets.nearest(&targets[label].rect, Some(label)).map_or(0.0, |near| near.1);
            targets.crowding = (0..objects.len()).map(crowding).collect();
        }
        for (label, target) in targets.all.iter_mut().enumerate() {
            target.ignored |= !slice.holds(match slice.aspect {
                Aspect::Size => target.area,
                Aspect::Shape => shape(&target.rect),
                Aspect::Crowding => targets.crowding[label],
            });
        }
        targets
    }

    /// Whether the detection is outside the slice, so that it is no mistake if it finds nothing.
    #[inline]
    pub fn excuses(&self, detection: &Detection) -> bool {
        self.rules.slice.is_some_and(|slice| {
            !slice.holds(match slice.aspect {
                Aspect::Size => detected_area(detection, self.rules.protocol),
                Aspect::Shape => shape(&detection.rect),
                Aspect::Crowding => self.nearest(&detection.rect, None).map_or(0.0, |(label, _)| self.crowding[label]),
            })
        })
    }

    /// Visits in order at least those labels that `rect` touches.
    #[inline]
    pub fn around(&self, rect: &Rect, visit: impl FnMut(usize, &Target)) {
        self.visit(self.index.as_ref(), rect, visit);
    }

    /// Fills `near` with the labels that concern the detection and that it overlaps by at least `least`, the closest last.
    #[inline]
    pub fn find_near(&self, near: &mut Near, detection: &Detection, least: f64) {
        self.find_among(near, detection, least, |_, target| target.concerns(detection.class));
    }

    /// The same among any labels.
    #[inline]
    pub fn find_among(
        &self,
        near: &mut Near,
        detection: &Detection,
        least: f64,
        is_wanted: impl Fn(usize, &Target) -> bool,
    ) {
        // Landmarks may match though the boxes lie apart, and a mask may lie outside its box.
        let index = self.index.as_ref().filter(|_| least > 0.0 && self.rules.protocol != Protocol::CocoKeypoints);
        let mask = detection.shape.as_ref().filter(|_| index.is_some() && self.rules.protocol == Protocol::CocoMasks);
        let extent = mask.and_then(|shape| shape.mask().extent()).unwrap_or(detection.rect);
        near.clear();
        self.visit(index, &extent, |label, target| {
            if is_wanted(label, target) {
                let overlap = target.overlap(detection, self.rules);
                if reaches(overlap, least) {
                    near.push((label, overlap));
                }
            }
        });
        if near.len() > 1 {
            near.sort_by(|a, b| a.1.total_cmp(&b.1));
        }
    }

    /// The label whose box overlaps `rect` most, and their IoU. Crowds are regions and not objects.
    fn nearest(&self, rect: &Rect, except: Option<usize>) -> Option<(usize, f64)> {
        let mut best = None;
        self.around(rect, |label, target| {
            if target.rect.intersection_area(rect) > 0.0 && !target.crowd && Some(label) != except {
                best = closest(best.into_iter().chain([(label, target.rect.iou(rect))]));
            }
        });
        best
    }

    #[inline]
    fn visit(&self, index: Option<&RectIndex>, rect: &Rect, mut visit: impl FnMut(usize, &Target)) {
        if let Some(index) = index {
            for label in index.touching(rect) {
                visit(label as usize, &self.all[label as usize]);
            }
        } else {
            for (label, target) in self.all.iter().enumerate() {
                visit(label, target);
            }
        }
    }
}

/// Those of the [near](Targets::find_near) labels that match at a threshold.
#[inline]
pub(super) fn reaching(near: &[(usize, f64)], threshold: f64) -> &[(usize, f64)] {
    &near[near.iter().filter(|(_, overlap)| !reaches(*overlap, threshold)).count()..]
}

#[inline]
fn reaches(overlap: f64, threshold: f64) -> bool {
    overlap >= threshold.min(1.0 - 1e-10)
}

fn shape(rect: &Rect) -> f64 {
    rect.width() / rect.height().max(f64::MIN_POSITIVE)
}
