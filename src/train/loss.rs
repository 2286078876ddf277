//! How wrong the grids are about one sample, and the gradient of that.

use std::f64::consts::PI;
use std::ops::{Add, Div};

use super::view::Sample;
use super::{Assignment, assign};
use crate::dataset::{Landmark, Origin, Visibility};
use crate::detect::grid::Layout;
use crate::detect::model::{Coding, SlotLayout};
use crate::detect::{Grid, ModelInfo};
use crate::geometry::{Rect, Size};
use crate::nn::Tensor;

const CODING: Coding = Coding::NATIVE;
const LABEL_SMOOTHING: f32 = 0.05;

// Against objectness, which weighs 1.
const BOX_WEIGHT: f64 = 4.0;
const CLASS_WEIGHT: f32 = 0.5;
const LANDMARK_WEIGHT: f64 = 24.0;
const VISIBILITY_WEIGHT: f32 = 0.4;

/// The parts of the loss, each already weighted.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Loss {
    pub boxes: f64,
    pub objectness: f64,
    pub classes: f64,
    pub landmarks: f64,
}

impl Loss {
    pub fn total(&self) -> f64 {
        self.boxes + self.objectness + self.classes + self.landmarks
    }

    fn combined(self, other: Self, combine: impl Fn(f64, f64) -> f64) -> Self {
        Self {
            boxes: combine(self.boxes, other.boxes),
            objectness: combine(self.objectness, other.objectness),
            classes: combine(self.classes, other.classes),
            landmarks: combine(self.landmarks, other.landmarks),
        }
    }
}

impl Add for Loss {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.combined(other, f64::add)
    }
}

impl Div<f64> for Loss {
    type Output = Self;

    fn div(self, divisor: f64) -> Self {
        self.combined(self, |part, _| part / divisor)
    }
}

/// One sample's loss, summed over its slots.
pub struct Judgement {
    pub loss: Loss,
    /// How many slots had an object to predict.
    pub positives: usize,
    /// For each grid.
    pub gradients: Vec<Tensor>,
}

pub fn judge(info: &ModelInfo, assignment: Assignment, sample: &Sample, outputs: &[&Tensor]) -> Judgement {
    let resized = |(grid, output): (&Grid, &&Tensor)| Grid {
        columns: output.shape().width,
        rows: output.shape().height,
        ..grid.clone()
    };
    let (grids, view) = (info.grids.iter().zip(outputs).map(resized).collect::<Vec<_>>(), sample.input.shape());
    let (layout, slot_layout) =
        (Layout { input: Size::new(view.width as f64, view.height as f64), grids: &grids }, SlotLayout::of(info));
    let rects: Vec<Rect> = sample.objects.iter().filter_map(|object| object.rect).collect();
    let positives = assign::positives(&layout, &rects, assignment);
    let mut gradients: Vec<Tensor> = outputs.iter().map(|output| Tensor::zeros(output.shape())).collect();
    let (mut loss, mut next_positive) = (Loss::default(), positives.iter().peekable());
    for (index, grid) in grids.iter().enumerate() {
        for (position, (pixel, slopes)) in outputs[index].pixels().zip(gradients[index].pixels_mut()).enumerate() {
            let (column, row) = (position % grid.columns, position / grid.columns);
            let cell = grid.cell_rect(layout.input, column, row);
            let slots = pixel.chunks_exact(slot_layout.entries()).zip(slopes.chunks_exact_mut(slot_layout.entries()));
            for (anchor, (raw, slopes)) in slots.enumerate() {
                let origin = Origin::new(index, anchor, column, row);
                let mut slot = LearningSlot { raw, slopes, cell, anchor: grid.anchors[anchor], layout: slot_layout };
                match next_positive.next_if(|(claimed, _)| *claimed == origin) {
                    Some(&(_, object)) => {
                        loss = loss + slot.learn_place(&rects[object]);
                        if sample.are_faithful[object] {
                            loss.classes += slot.learn_class(sample.objects[object].class);
                            loss.landmarks += slot.learn_landmarks(&sample.objects[object].landmarks, &rects[object]);
                        }
                    }
                    None if sample.ignored.iter().any(|region| region.contains(cell.center())) => {}
                    None => loss.objectness += slot.learn_objectness(0.0),
                }
            }
        }
    }
    Judgement { loss, positives: positives.len(), gradients }
}

/// One cell and anchor: its numbers, and where their gradient goes.
struct LearningSlot<'a> {
    raw: &'a [f32],
    slopes: &'a mut [f32],
    cell: Rect,
    anchor: Size,
    layout: SlotLayout,
}

impl LearningSlot<'_> {
    fn learn_place(&mut self, rect: &Rect) -> Loss {
        // Objectness learns how well the box fits, so that NMS keeps the best fitting one.
        let fit = CODING.rect(self.raw, &self.cell, self.anchor).iou(rect);
        Loss { boxes: self.learn_box(rect), objectness: self.learn_objectness(fit as f32), ..Loss::default() }
    }

    fn learn_objectness(&mut self, target: f32) -> f64 {
        let (loss, slope) = cross_entropy(self.raw[SlotLayout::OBJECTNESS], target);
        self.slopes[SlotLayout::OBJECTNESS] = slope;
        loss.into()
    }

    /// Complete IoU. Only a few dozen slots have a box to learn, so its slope is taken by central differences.
    fn learn_box(&mut self, truth: &Rect) -> f64 {
        const STEP: f32 = 1.0 / 256.0;
        let loss_with = |entry: usize, change: f32| {
            let mut raw = [self.raw[0], self.raw[1], self.raw[2], self.raw[3]];
            raw[entry] += change;
            BOX_WEIGHT * complete_iou_loss(&CODING.rect(&raw, &self.cell, self.anchor), truth)
        };
        for entry in 0..4 {
            self.slopes[entry] = (loss_with(entry, STEP) - loss_with(entry, -STEP)) as f32 / (2.0 * STEP);
        }
        loss_with(0, 0.0)
    }

    fn learn_class(&mut self, class: usize) -> f64 {
        let probabilities = CODING.class_probabilities(&self.raw[self.layout.class_range()]);
        for (index, (slope, probability)) in
            self.slopes[self.layout.class_range()].iter_mut().zip(&probabilities).enumerate()
        {
            let target =
                f32::from(index == class) * (1.0 - LABEL_SMOOTHING) + LABEL_SMOOTHING / probabilities.len() as f32;
            *slope = CLASS_WEIGHT * (probability - target);
        }
        (-CLASS_WEIGHT * probabilities[class].max(1e-9).ln()).into()
    }

    /// The distance as a share of the box's diagonal, and whether each landmark is placed and visible.
    fn learn_landmarks(&mut self, landmarks: &[Landmark], rect: &Rect) -> f64 {
        let (position_weight, state_weight) =
            (LANDMARK_WEIGHT / landmarks.len() as f64, VISIBILITY_WEIGHT / landmarks.len() as f32);
        let raws = self.raw[self.layout.landmark_range()].chunks_exact(SlotLayout::PER_LANDMARK);
        let slopes = self.slopes[self.layout.landmark_range()].chunks_exact_mut(SlotLayout::PER_LANDMARK);
        let mut loss = 0.0;
        for ((raw, slopes), truth) in raws.zip(slopes).zip(landmarks) {
            let states =
                [Some(truth.is_placed()), truth.is_placed().then_some(truth.visibility == Visibility::Visible)];
            for (entry, state) in (2..).zip(states.into_iter().flatten()) {
                let (entropy, slope) = cross_entropy(raw[entry], state.into());
                slopes[entry] = state_weight * slope;
                loss += f64::from(state_weight * entropy);
            }
            if truth.is_placed() {
                let (found, diagonal) = (Coding::landmark(raw, &self.cell, self.anchor).position, rect.diagonal());
                let distance = found.distance(truth.position).hypot(0.01 * diagonal);
                let pull = position_weight / (distance * diagonal);
                slopes[0] = (pull * (found.x - truth.position.x) * self.anchor.width) as f32;
                slopes[1] = (pull * (found.y - truth.position.y) * self.anchor.height) as f32;
                loss += position_weight * distance / diagonal;
            }
        }
        loss
    }
}

/// Binary cross-entropy above its least value for this target, and its slope.
fn cross_entropy(logit: f32, target: f32) -> (f32, f32) {
    let probability = Coding::sigmoid(logit);
    let part = |wanted: f32, given: f32| if wanted > 0.0 { wanted * (wanted / given.max(1e-9)).ln() } else { 0.0 };
    (part(target, probability) + part(1.0 - target, 1.0 - probability), probability - target)
}

/// 1 − IoU, plus terms for the distance between the midpoints and the difference in shape (Zheng et al., 2020).
fn complete_iou_loss(found: &Rect, truth: &Rect) -> f64 {
    let missed = 1.0 - found.iou(truth);
    let distance = (found.center().distance(truth.center()) / found.hull(truth).diagonal()).powi(2);
    let shape = (2.0 / PI * (found.width().atan2(found.height()) - truth.width().atan2(truth.height()))).powi(2);
    missed + distance + shape * shape / (missed + shape + 1e-9)
}
