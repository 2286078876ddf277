use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::Shape;

/// How a convolution or a pooling slides over its input. Pairs are (y, x).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Window {
    pub size: [usize; 2],
    pub stride: [usize; 2],
    pub dilation: [usize; 2],
    pub padding_before: [usize; 2],
    pub padding_after: [usize; 2],
}

impl Window {
    /// The largest size, stride, dilation or padding.
    pub const LIMIT: usize = 256;

    /// A square window that stays inside its input.
    pub const fn valid(size: usize) -> Self {
        Self { size: [size; 2], stride: [1; 2], dilation: [1; 2], padding_before: [0; 2], padding_after: [0; 2] }
    }

    /// A square window, padded so that an odd one keeps its input's size.
    pub const fn same(size: usize) -> Self {
        Self { padding_before: [size / 2; 2], padding_after: [size / 2; 2], ..Self::valid(size) }
    }

    pub const fn with_stride(self, stride: usize) -> Self {
        Self { stride: [stride; 2], ..self }
    }

    /// How many input pixels one output pixel reads.
    pub fn taps(&self) -> usize {
        self.size[0] * self.size[1]
    }

    pub(super) fn is_sound(&self) -> bool {
        let steps = [self.size, self.stride, self.dilation].concat();
        steps.iter().all(|step| (1..=Self::LIMIT).contains(step)) && self.paddings().all(|side| side <= Self::LIMIT)
    }

    pub(super) fn is_padded(&self) -> bool {
        self.paddings().any(|side| side > 0)
    }

    fn paddings(&self) -> impl Iterator<Item = usize> {
        self.padding_before.into_iter().chain(self.padding_after)
    }

    /// How many pixels the window spans along an axis.
    pub(super) fn extent(&self, axis: usize) -> usize {
        (self.size[axis] - 1) * self.dilation[axis] + 1
    }

    pub(super) fn padded_len(&self, axis: usize, len: usize) -> usize {
        self.padding_before[axis] + len + self.padding_after[axis]
    }

    /// The output has no pixels if the window does not fit.
    pub(super) fn output_shape(&self, input: Shape, channels: usize) -> Shape {
        let len = |axis: usize, len: usize| {
            self.padded_len(axis, len).checked_sub(self.extent(axis)).map_or(0, |room| room / self.stride[axis] + 1)
        };
        Shape::new(len(0, input.height), len(1, input.width), channels)
    }

    /// The input positions, padding left out, that an undilated window covers at an output position.
    pub(super) fn covered(&self, axis: usize, position: usize, len: usize) -> Range<usize> {
        let (start, before) = (position * self.stride[axis], self.padding_before[axis]);
        start.saturating_sub(before)..(start + self.size[axis]).saturating_sub(before).min(len)
    }
}
