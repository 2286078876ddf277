//! How a grid's raw numbers become boxes, classes and landmarks.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::Slot;
use crate::dataset::{Landmark, Origin, Visibility};
use crate::detect::ModelInfo;
use crate::geometry::{Point, Rect, Size};
use crate::nn::Tensor;

/// The functions that one grid's numbers pass through.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Coding {
    /// How many cells wide the range of a midpoint is, centred on its own cell.
    pub midpoint_range: f32,
    pub size: SizeCoding,
    pub classes: ClassCoding,
}

/// What an anchor's side is multiplied by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SizeCoding {
    /// eᵗ
    Exponential,
    /// (2·σ(t))², which cannot pass 4.
    Squared,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ClassCoding {
    Sigmoid,
    Softmax,
}

/// The order of one anchor's numbers: x, y, width, height, objectness, the classes, then for each landmark
/// x, y, whether it is placed and whether it is visible.
#[derive(Clone, Copy, Debug)]
pub struct SlotLayout {
    pub classes: usize,
    pub landmarks: usize,
}

impl SlotLayout {
    pub const OBJECTNESS: usize = 4;
    pub const PER_LANDMARK: usize = 4;

    pub fn of(info: &ModelInfo) -> Self {
        Self { classes: info.classes.len(), landmarks: info.landmarks() }
    }

    pub fn class_range(&self) -> Range<usize> {
        Self::OBJECTNESS + 1..Self::OBJECTNESS + 1 + self.classes
    }

    pub fn landmark_range(&self) -> Range<usize> {
        self.class_range().end..self.entries()
    }

    pub fn entries(&self) -> usize {
        self.class_range().end + Self::PER_LANDMARK * self.landmarks
    }
}

impl Coding {
    /// What lookonce trains.
    pub const NATIVE: Self = Self { midpoint_range: 2.0, size: SizeCoding::Squared, classes: ClassCoding::Softmax };

    pub fn sigmoid(value: f32) -> f32 {
        1.0 / (1.0 + (-value).exp())
    }

    /// The box that a slot's first four numbers describe, in the units of `cell` and `anchor`.
    pub fn rect(&self, raw: &[f32], cell: &Rect, anchor: Size) -> Rect {
        let offset = |value: f32| f64::from((Self::sigmoid(value) - 0.5) * self.midpoint_range);
        let factor = |value: f32| match self.size {
            SizeCoding::Exponential => f64::from(value).exp(),
            SizeCoding::Squared => f64::from(2.0 * Self::sigmoid(value)).powi(2),
        };
        let Point { x, y } = cell.center();
        let midpoint = Point::new(x + offset(raw[0]) * cell.width(), y + offset(raw[1]) * cell.height());
        Rect::from_center_size(midpoint, Size::new(factor(raw[2]) * anchor.width, factor(raw[3]) * anchor.height))
    }

    pub fn class_probabilities(&self, raw: &[f32]) -> Vec<f32> {
        if self.classes == ClassCoding::Sigmoid {
            return raw.iter().copied().map(Self::sigmoid).collect();
        }
        let greatest = raw.iter().copied().fold(f32::MIN, f32::max);
        let mut shares: Vec<f32> = raw.iter().map(|value| (value - greatest).exp()).collect();
        let total: f32 = shares.iter().sum();
        for share in &mut shares {
            *share /= total;
        }
        shares
    }

    /// A landmark's first two numbers are its offset from the cell's centre, in anchor sizes.
    pub fn landmark(raw: &[f32], cell: &Rect, anchor: Size) -> Landmark {
        let Point { x, y } = cell.center();
        let position = Point::new(x + f64::from(raw[0]) * anchor.width, y + f64::from(raw[1]) * anchor.height);
        let visibility = match (raw[2] > 0.0, raw[3] > 0.0) {
            (false, _) => Visibility::Absent,
            (true, false) => Visibility::Hidden,
            (true, true) => Visibility::Visible,
        };
        Landmark { position, visibility }
    }
}

/// The slots whose objectness is over `floor`, in pixels of the network input: by grid, row, column and anchor.
pub(super) fn slots(info: &ModelInfo, codings: &[Coding], outputs: &[Tensor], floor: f32) -> Vec<Slot> {
    let (layout, mut slots) = (SlotLayout::of(info), Vec::new());
    // Most slots are far under the floor, which shows without the cost of a sigmoid.
    let hopeless = (floor.max(0.0) / 2.0).ln();
    for (index, ((grid, coding), output)) in info.grids.iter().zip(codings).zip(outputs).enumerate() {
        for (position, pixel) in output.pixels().enumerate() {
            let (column, row) = (position % grid.columns, position / grid.columns);
            for (anchor, (raw, &shape)) in pixel.chunks_exact(layout.entries()).zip(&grid.anchors).enumerate() {
                let logit = raw[SlotLayout::OBJECTNESS];
                if logit > hopeless
                    && let objectness = Coding::sigmoid(logit)
                    && objectness > floor
                {
                    let cell = grid.cell_rect(info.input.size.into(), column, row);
                    let points = raw[layout.landmark_range()].chunks_exact(SlotLayout::PER_LANDMARK);
                    slots.push(Slot {
                        origin: Some(Origin::new(index, anchor, column, row)),
                        objectness,
                        rect: coding.rect(raw, &cell, shape),
                        shape_values: Vec::new(),
                        class_probabilities: coding.class_probabilities(&raw[layout.class_range()]),
                        landmarks: points.map(|raw| Coding::landmark(raw, &cell, shape)).collect(),
                    });
                }
            }
        }
    }
    slots
}
