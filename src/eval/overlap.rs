//! How alike a detection and a label are, by each protocol's own arithmetic.

use std::sync::OnceLock;

use super::{Protocol, Rules};
use crate::dataset::{ClassIndex, Detection, Geometry, Landmark, Object};
use crate::geometry::{Mask, Point, Rect, polygon};

/// Nose, eyes, ears, shoulders, elbows, wrists, hips, knees and ankles.
const PERSON_SIGMAS: [f64; 17] = [
    0.026, 0.025, 0.025, 0.035, 0.035, 0.079, 0.079, 0.072, 0.072, 0.062, 0.062, 0.107, 0.107, 0.087, 0.087, 0.089,
    0.089,
];

/// A label made ready to be compared with many detections.
pub(crate) struct Target<'a> {
    pub class: ClassIndex,
    pub rect: Rect,
    /// What COCO's size ranges and OKS go by.
    pub area: f64,
    pub crowd: bool,
    /// Neither finding it nor missing it counts.
    pub ignored: bool,
    /// Whether it is a crowd for every class.
    pub is_ignored_region: bool,
    box_area: f64,
    landmarks: &'a [Landmark],
    region: Region,
}

/// What a protocol takes a label to cover.
enum Region {
    Box,
    /// The corners of a turned box, and the upright one around them.
    Turned(Box<([Point; 4], Rect)>),
    /// A shape, and its pixels once a detection has told the size of the image.
    Pixels(Box<(Geometry, OnceLock<Mask>)>),
}

impl<'a> Target<'a> {
    pub fn new(object: &'a Object, protocol: Protocol) -> Self {
        let bounds = object.bounds();
        let rect = bounds.unwrap_or_default();
        let has_shapes = protocol.scores_shapes();
        let geometry = has_shapes.then(|| object.geometry()).flatten().filter(|geometry| *geometry != Geometry::Other);
        // A label whose mask has no pixels cannot be found, but pycocotools counts it.
        let geometry = geometry.or((has_shapes && object.area == Some(0.0)).then(|| Geometry::Mask(Mask::default())));
        let unmeasurable = match protocol {
            Protocol::CocoKeypoints => !object.landmarks.iter().any(Landmark::is_placed),
            Protocol::CocoMasks => geometry.is_none(),
            _ => bounds.is_none(),
        };
        // A box says too little to score a mask by, but a mask inside it may well be right.
        let crowd = object.flags.crowd || (protocol == Protocol::CocoMasks && unmeasurable);
        let (ignored, box_area) = (crowd || object.flags.difficult || unmeasurable, stated_area(&rect));
        let area = object.area.or_else(|| geometry.as_ref().map(Geometry::area)).unwrap_or(box_area);
        let region = match protocol {
            Protocol::CocoMasks => {
                Region::Pixels(Box::new((geometry.unwrap_or_else(|| upright(&rect)), OnceLock::new())))
            }
            Protocol::Obb => {
                let corners = turned_corners(geometry.as_ref(), &rect);
                Region::Turned(Box::new((corners, Rect::enclosing(corners).unwrap_or(rect))))
            }
            _ => Region::Box,
        };
        let (class, is_ignored_region) = (object.class, object.flags.crowd && object.is_of_every_class);
        Self { class, rect, area, crowd, ignored, is_ignored_region, box_area, landmarks: &object.landmarks, region }
    }

    /// Whether it bears on the detections of a class.
    #[inline]
    pub fn concerns(&self, class: ClassIndex) -> bool {
        self.class == class || self.is_ignored_region
    }

    /// The measure that the protocol compares with its threshold.
    #[inline]
    pub fn overlap(&self, detection: &Detection, rules: &Rules) -> f64 {
        match rules.protocol {
            Protocol::CocoKeypoints => self.keypoint_similarity(detection, &rules.sigmas),
            _ if self.crowd => self.coverage(detection),
            Protocol::Coco | Protocol::CocoMasks | Protocol::Obb => self.iou(detection),
            Protocol::Voc | Protocol::Voc07 => whole_pixels(&self.rect).iou(&whole_pixels(&detection.rect)),
        }
    }

    /// That of the masks or turned boxes if the protocol scores those, and otherwise that of the boxes.
    #[inline]
    pub fn iou(&self, detection: &Detection) -> f64 {
        self.areas(detection).map_or(0.0, |[shared, own, detected]| shared / (detected + own - shared))
    }

    /// Whether [`iou`](Self::iou) could reach `threshold`. For boxes it saves nearly every division.
    #[inline]
    pub fn may_reach(&self, detection: &Detection, threshold: f64) -> bool {
        let least_shared = if matches!(self.region, Region::Box) { self.rect.area() * threshold * 0.999 } else { 0.0 };
        self.rect.intersection_area(&detection.rect) > least_shared
    }

    /// A box that a detection must touch to have any IoU with it.
    pub fn extent(&self) -> Rect {
        let rect = self.rect.hull(&match &self.region {
            Region::Box => self.rect,
            Region::Turned(turned) => turned.1,
            Region::Pixels(pixels) => pixels.0.extent().unwrap_or(self.rect),
        });
        whole_pixels(&rect).hull(&rect.translated(-1.0, -1.0))
    }

    /// The share of the detection that lies inside this label.
    pub fn coverage(&self, detection: &Detection) -> f64 {
        self.areas(detection).map_or(0.0, |[shared, _, detected]| shared / detected)
    }

    /// The area that the two share, the label's and the detection's, if they share any.
    #[inline]
    fn areas(&self, detection: &Detection) -> Option<[f64; 3]> {
        let Region::Box = self.region else { return self.shape_areas(detection) };
        let shared = self.rect.intersection_area(&detection.rect);
        (shared > 0.0).then(|| [shared, self.box_area, stated_area(&detection.rect)])
    }

    fn shape_areas(&self, detection: &Detection) -> Option<[f64; 3]> {
        match &self.region {
            Region::Box => None,
            Region::Turned(turned) => {
                let ((own, extent), other) = (&**turned, turned_corners(detection.geometry(), &detection.rect));
                let is_near = extent.intersection_area(&Rect::enclosing(other)?) > 0.0;
                let shared = if is_near { polygon::shared_area(own, &other) } else { 0.0 };
                (shared > 0.0).then(|| [shared, polygon::area(&[own]), polygon::area(&[&other])])
            }
            Region::Pixels(pixels) => {
                let size = detection.shape.as_ref().map_or(Mask::LARGEST, |shape| shape.image_size);
                let own = pixels.1.get_or_init(|| pixels.0.to_mask(size));
                let other = match &detection.shape {
                    Some(shape) => shape.mask(),
                    None => &upright(&detection.rect).to_mask(size),
                };
                let shared = own.shared_area(other);
                (shared > 0.0).then(|| [shared, own.area(), other.area()])
            }
        }
    }

    fn keypoint_similarity(&self, detection: &Detection, sigmas: &[f64]) -> f64 {
        let predicted = detection.landmarks.as_deref().unwrap_or_default();
        let count = predicted.len().max(self.landmarks.len());
        let sigmas = if sigmas.is_empty() && count == PERSON_SIGMAS.len() { &PERSON_SIGMAS } else { sigmas };
        let closeness = |slot: usize, distance: f64| {
            let sigma = sigmas.get(slot).or(sigmas.last()).copied().unwrap_or(1.0 / count as f64);
            (-distance.powi(2) / (2.0 * sigma).powi(2) / (self.area + f64::EPSILON) / 2.0).exp()
        };
        let placed = self.landmarks.iter().enumerate().filter(|(_, landmark)| landmark.is_placed());
        let of_placed = super::mean(placed.map(|(slot, landmark)| {
            predicted.get(slot).map_or(0.0, |guess| closeness(slot, guess.position.distance(landmark.position)))
        }));
        // With no landmark to aim at, anything in or near the box is a match, so that it can be ignored.
        let near_box = || {
            let (width, height) = (self.rect.width(), self.rect.height());
            let near = self.rect.translated(-width, -height).hull(&self.rect.translated(width, height));
            super::mean(predicted.iter().enumerate().map(|(slot, Landmark { position, .. })| {
                let dx = (near.x1 - position.x).max(position.x - near.x2).max(0.0);
                let dy = (near.y1 - position.y).max(position.y - near.y2).max(0.0);
                closeness(slot, dx.hypot(dy))
            }))
        };
        of_placed.or_else(near_box).unwrap_or(0.0)
    }
}

impl Rules {
    /// The IoU or OKS of a label and a detection, whatever their classes, as the protocol measures it.
    pub fn overlap(&self, object: &Object, detection: &Detection) -> f64 {
        Target::new(object, self.protocol).overlap(detection, self)
    }
}

/// What COCO's size ranges go by, for a detection that found no label.
#[inline]
pub(super) fn detected_area(detection: &Detection, protocol: Protocol) -> f64 {
    match (&detection.shape, protocol) {
        (Some(shape), Protocol::CocoMasks) if !shape.has_own_box => shape.mask().area(),
        (Some(shape), Protocol::Obb) => shape.geometry.area(),
        _ => stated_area(&detection.rect),
    }
}

fn upright(rect: &Rect) -> Geometry {
    Geometry::OrientedBox(rect.turned_corners(0.0))
}

fn turned_corners(geometry: Option<&Geometry>, rect: &Rect) -> [Point; 4] {
    geometry.and_then(Geometry::to_oriented_box).unwrap_or_else(|| rect.turned_corners(0.0))
}

/// VOC's corners name pixels that are inside the box, so each side is one longer.
fn whole_pixels(rect: &Rect) -> Rect {
    Rect { x2: rect.x2 + 1.0, y2: rect.y2 + 1.0, ..*rect }
}

/// The area from the width and height as a COCO file states them.
///
/// `(x + 32) - x` is not always 32, and the last bit decides cases that lie exactly on a threshold.
#[inline]
fn stated_area(rect: &Rect) -> f64 {
    let stated = |length: f64| {
        let decimal = (length * 1e8 + 0.5) as i64 as f64 / 1e8;
        if (decimal - length).abs() < 1e-11 { decimal } else { length }
    };
    stated(rect.width()) * stated(rect.height())
}
