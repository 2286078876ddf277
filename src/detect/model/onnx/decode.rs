//! Reads the boxes out of an ONNX model's output.

use crate::dataset::{Landmark, Origin, Visibility};
use crate::detect::model::{OutputLayout, Slot};
use crate::detect::{ModelInfo, Shapes};
use crate::geometry::{Point, Rect, Size};

/// How to read one model's output.
pub struct Decoder {
    pub layout: OutputLayout,
    /// The numbers for each landmark: x and y, and perhaps a confidence.
    pub landmark_values: usize,
    /// For each box of the output; empty if the grids are unknown.
    origins: Vec<Origin>,
}

impl Decoder {
    /// Exports list their boxes by grid, anchor, row and column.
    pub fn new(layout: OutputLayout, landmark_values: usize, info: &ModelInfo) -> Self {
        let mut origins = Vec::new();
        for (grid, shape) in (0..).zip(&info.grids) {
            for anchor in 0..shape.slots_per_cell() as u8 {
                for row in 0..shape.rows as u16 {
                    origins.extend((0..shape.columns as u16).map(|column| Origin { grid, anchor, column, row }));
                }
            }
        }
        Self { layout, landmark_values, origins }
    }

    /// How many numbers come before a box's landmarks, angle or mask weights.
    pub fn leading_values(layout: OutputLayout, classes: usize) -> usize {
        match layout {
            OutputLayout::Yolov8 | OutputLayout::Yolov8Rows | OutputLayout::RtDetr => 4 + classes,
            OutputLayout::Yolov5 | OutputLayout::Yolox => 5 + classes,
            OutputLayout::EndToEnd | OutputLayout::RtDetrEndToEnd => 6,
        }
    }

    /// The slots whose objectness is over `floor`, from an output that is `width` values wide.
    pub fn slots(&self, info: &ModelInfo, output: &[f32], width: usize, floor: f32) -> Vec<Slot> {
        let mut slots: Vec<Slot> = if self.layout == OutputLayout::Yolov8 {
            let mut best = vec![0.0; width];
            for scores in output.chunks_exact(width).skip(4).take(info.classes.len()) {
                for (best, &score) in best.iter_mut().zip(scores) {
                    *best = if score > *best { score } else { *best };
                }
            }
            let column = |index: usize| output[index..].iter().step_by(width).copied().collect::<Vec<f32>>();
            let over_floor = (0..width).filter(|&index| best[index] > floor);
            over_floor.map(|index| self.slot(info, index, best[index], &column(index))).collect()
        } else {
            let scores = match self.layout {
                OutputLayout::Yolov8Rows | OutputLayout::RtDetr => info.classes.len(),
                _ => 1,
            };
            let slot = |(index, row): (usize, &[f32])| {
                let objectness = row[4..][..scores].iter().copied().fold(f32::NEG_INFINITY, f32::max);
                (objectness > floor).then(|| self.slot(info, index, objectness, row))
            };
            output.chunks_exact(width).enumerate().filter_map(slot).collect()
        };
        slots.sort_by_key(|slot| slot.origin.map(|origin| (origin.grid, origin.row, origin.column, origin.anchor)));
        slots
    }

    fn slot(&self, info: &ModelInfo, index: usize, objectness: f32, values: &[f32]) -> Slot {
        let (origin, classes) = (self.origins.get(index).copied(), info.classes.len());
        let [a, b, c, d] = [0, 1, 2, 3].map(|entry| f64::from(values[entry]));
        let rect = match (self.layout, origin) {
            (OutputLayout::EndToEnd, _) if info.shapes != Some(Shapes::OrientedBoxes) => Rect::new(a, b, c, d),
            (OutputLayout::Yolox, Some(Origin { grid, column, row, .. })) => {
                let cell = info.grids[usize::from(grid)].cell_size(info.input.size.into());
                let midpoint = Point::new((a + f64::from(column)) * cell.width, (b + f64::from(row)) * cell.height);
                Rect::from_center_size(midpoint, Size::new(c.exp() * cell.width, d.exp() * cell.height))
            }
            (OutputLayout::RtDetr | OutputLayout::RtDetrEndToEnd, _) => {
                let Size { width, height } = info.input.size.into();
                Rect::from_center_size(Point::new(a * width, b * height), Size::new(c * width, d * height))
            }
            _ => Rect::from_center_size(Point::new(a, b), Size::new(c, d)),
        };
        let class_probabilities = match self.layout {
            OutputLayout::EndToEnd | OutputLayout::RtDetrEndToEnd => {
                (0..classes).map(|class| f32::from(class as f32 == values[5])).collect()
            }
            OutputLayout::Yolov8 | OutputLayout::Yolov8Rows | OutputLayout::RtDetr => {
                values[4..][..classes].iter().map(|score| score / objectness.max(f32::MIN_POSITIVE)).collect()
            }
            OutputLayout::Yolov5 | OutputLayout::Yolox => values[5..][..classes].to_vec(),
        };
        let landmark = |point: &[f32]| {
            let is_seen = point.get(2).is_none_or(|&seen| seen >= 0.5);
            let visibility = if is_seen { Visibility::Visible } else { Visibility::Hidden };
            Landmark { position: Point::new(point[0].into(), point[1].into()), visibility }
        };
        let trailing = &values[Self::leading_values(self.layout, classes)..];
        let landmarks = trailing.chunks_exact(self.landmark_values).take(info.landmarks()).map(landmark).collect();
        let shape_values = if info.shapes.is_some() { trailing.to_vec() } else { Vec::new() };
        Slot { origin, objectness, rect, shape_values, class_probabilities, landmarks }
    }
}
