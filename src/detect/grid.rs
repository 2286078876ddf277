//! The textbook rule: an object belongs to the cell that holds its midpoint and, within that cell, to the anchor
//! whose shape is most like its own.
//!
//! Boxes and landmarks here are in pixels of the network input, as anchors are.

use std::collections::HashMap;

use super::Grid;
use crate::dataset::{Object, Origin};
use crate::geometry::{Point, Rect, Size, Transform};

/// Grids laid over a network input of some size.
#[derive(Clone, Copy, Debug)]
pub struct Layout<'a> {
    pub input: Size,
    pub grids: &'a [Grid],
}

/// An object that another one keeps out of its cell and anchor. Both are positions in the list of boxes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Collision {
    pub slot: Origin,
    pub kept: usize,
    pub lost: usize,
}

/// What one cell and anchor should output. `None` is an entry that does not count: "don't care".
pub type TargetVector = Vec<Option<f64>>;

/// How many entries of each kind a target vector has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct VectorShape {
    pub classes: usize,
    pub landmarks: usize,
}

impl VectorShape {
    /// The length of one anchor's vector.
    pub fn entries(&self) -> usize {
        5 + self.classes + 2 * self.landmarks
    }

    /// `p_c, b_x, b_y, b_h, b_w, c_1 …`, then `l_1x, l_1y …`.
    pub fn names(&self) -> Vec<String> {
        let fixed = ["p_c", "b_x", "b_y", "b_h", "b_w"].map(String::from);
        let classes = (1..=self.classes).map(|class| format!("c_{class}"));
        let landmarks = (1..=self.landmarks).flat_map(|point| [format!("l_{point}x"), format!("l_{point}y")]);
        fixed.into_iter().chain(classes).chain(landmarks).collect()
    }

    /// The vector of a cell and anchor that owns no object.
    pub fn background(&self) -> TargetVector {
        let mut vector = vec![None; self.entries()];
        vector[0] = Some(0.0);
        vector
    }

    /// The vector for `object` in fractions of `cell`, which is in the object's own coordinates.
    pub fn encode(&self, object: &Object, cell: &Rect) -> TargetVector {
        let Some(rect) = object.bounds() else { return self.background() };
        let cell_from_object = Transform::between(cell, &Size::new(1.0, 1.0).into());
        let (midpoint, size) = (cell_from_object.point(rect.center()), cell_from_object.size(rect.size()));
        let classes = (0..self.classes).map(|class| f64::from(class == object.class));
        let landmarks = (0..self.landmarks).flat_map(|index| {
            let placed = object.landmarks.get(index).filter(|landmark| landmark.is_placed());
            let position = placed.map(|landmark| cell_from_object.point(landmark.position));
            [position.map(|point| point.x), position.map(|point| point.y)]
        });
        let known = [1.0, midpoint.x, midpoint.y, size.height, size.width].into_iter().chain(classes);
        known.map(Some).chain(landmarks).collect()
    }
}

impl Grid {
    /// An S×S grid.
    pub fn square(side: usize, anchors: Vec<Size>) -> Self {
        Self { columns: side, rows: side, anchors }
    }

    /// How many boxes each cell holds.
    pub fn slots_per_cell(&self) -> usize {
        self.anchors.len().max(1)
    }

    pub fn cell_size(&self, input: Size) -> Size {
        Size::new(input.width / self.columns as f64, input.height / self.rows as f64)
    }

    /// The column and row that hold the point. A point outside the input belongs to the nearest cell.
    pub fn cell_at(&self, input: Size, point: Point) -> (usize, usize) {
        let index = |position: f64, side: f64, cells: usize| {
            ((position * cells as f64 / side) as usize).min(cells.saturating_sub(1))
        };
        (index(point.x, input.width, self.columns), index(point.y, input.height, self.rows))
    }

    pub fn cell_rect(&self, input: Size, column: usize, row: usize) -> Rect {
        let cell = self.cell_size(input);
        Rect::from_xywh(column as f64 * cell.width, row as f64 * cell.height, cell.width, cell.height)
    }

    /// The IoU of a shape with each anchor.
    pub fn anchor_ious(&self, shape: Size) -> impl Iterator<Item = f64> {
        self.anchors.iter().map(move |anchor| anchor.iou(shape))
    }
}

impl Layout<'_> {
    /// The grid, cell and anchor that own a box; `None` only without grids. The first anchor wins a tie.
    ///
    /// An anchor-free grid competes with a square four cells wide, so that larger boxes go to coarser grids.
    pub fn owner(&self, rect: &Rect) -> Option<Origin> {
        let mut best: Option<(f64, usize, usize)> = None;
        for (index, grid) in self.grids.iter().enumerate() {
            let stand_in = grid.anchors.is_empty().then(|| {
                let cell = grid.cell_size(self.input);
                Size::new(4.0 * cell.width, 4.0 * cell.height).iou(rect.size())
            });
            for (anchor, iou) in grid.anchor_ious(rect.size()).chain(stand_in).enumerate() {
                if best.is_none_or(|(highest, ..)| iou > highest) {
                    best = Some((iou, index, anchor));
                }
            }
        }
        let (_, grid, anchor) = best?;
        let (column, row) = self.grids[grid].cell_at(self.input, rect.center());
        Some(Origin::new(grid, anchor, column, row))
    }

    /// The cell of a slot.
    pub fn cell_rect(&self, slot: Origin) -> Rect {
        self.grids[usize::from(slot.grid)].cell_rect(self.input, slot.column.into(), slot.row.into())
    }

    /// The boxes of one image that find their slot taken by an earlier one.
    pub fn collisions(&self, rects: impl IntoIterator<Item = Rect>) -> Vec<Collision> {
        let mut holders = HashMap::new();
        let owners = rects.into_iter().enumerate().filter_map(|(index, rect)| Some((index, self.owner(&rect)?)));
        owners
            .filter_map(|(index, slot)| {
                let kept = *holders.entry(slot).or_insert(index);
                (kept != index).then_some(Collision { slot, kept, lost: index })
            })
            .collect()
    }

    /// The position of the first object that belongs to a slot.
    pub fn holder(&self, slot: Origin, objects: &[Object], network_from_image: &Transform) -> Option<usize> {
        let owner = |object: &Object| self.owner(&network_from_image.rect(&object.bounds()?));
        objects.iter().position(|object| owner(object) == Some(slot))
    }

    /// What a slot should output for an image's objects, which are in pixels of that image.
    pub fn target(
        &self,
        slot: Origin,
        objects: &[Object],
        network_from_image: &Transform,
        shape: VectorShape,
    ) -> TargetVector {
        match self.holder(slot, objects, network_from_image) {
            Some(index) => shape.encode(&objects[index], &network_from_image.inverse().rect(&self.cell_rect(slot))),
            None => shape.background(),
        }
    }
}
