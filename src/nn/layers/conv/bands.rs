//! Walks a convolution's input in padded bands of rows that stay in cache.

use std::ops::Range;

use super::PreparedConv;
use crate::nn::buffer::Buffer;
use crate::nn::kernels::{Gather, Merge, Target, padded};
use crate::nn::{Shape, Tensor, Window};

/// About a third of a second-level cache.
const BAND_FLOATS: usize = 64 << 10;
/// Fewer pixels would not repay a pass over the weights.
const FEWEST_BAND_PIXELS: usize = 96;

/// Takes a band's data, the offset in it of each window's corner, and its output rows.
type BandVisitor<'a> = dyn FnMut(&[f32], &[u32], Range<usize>) + 'a;

pub struct Bands<'a> {
    window: &'a Window,
    input: &'a Tensor,
    /// A dense convolution whose output is the real input. It is computed band by band and never stored whole.
    expand: Option<&'a PreparedConv>,
    /// That of the real input.
    shape: Shape,
    pub pitch: usize,
    pub row_len: usize,
    pub output_width: usize,
}

impl<'a> Bands<'a> {
    pub fn new(window: &'a Window, input: &'a Tensor, expand: Option<&'a PreparedConv>) -> Self {
        let pitch = expand.map_or(input.pitch(), |expand| padded(expand.outputs));
        let shape = expand.map_or(input.shape(), |expand| expand.output_shape(input.shape()));
        let row_len = window.padded_len(1, shape.width) * pitch;
        Self { window, input, expand, shape, pitch, row_len, output_width: window.output_shape(shape, 0).width }
    }

    /// Visits the bands that yield these rows. `output_pitch` helps to choose how many rows a band has.
    pub fn for_each(&self, rows: Range<usize>, output_pitch: usize, visit: &mut BandVisitor<'_>) {
        let (stride, extent) = (self.window.stride[0], self.window.extent(0));
        let fitting = BAND_FLOATS / (stride * self.row_len + self.output_width * output_pitch);
        let wanted = fitting.max(FEWEST_BAND_PIXELS.div_ceil(self.output_width));
        let band_rows = rows.len().div_ceil((rows.len() / wanted).max(1));
        let corners = self.pixel_offsets(band_rows, self.output_width, self.window.stride);
        let is_copied = self.window.is_padded() || self.expand.is_some();
        let mut band = Buffer::stale(if is_copied { ((band_rows - 1) * stride + extent) * self.row_len } else { 0 });
        let mut held = 0_usize..0;
        for first in rows.clone().step_by(band_rows) {
            let outputs = first..rows.end.min(first + band_rows);
            let needed = first * stride..(outputs.end - 1) * stride + extent;
            let data = if is_copied {
                let kept = held.end.saturating_sub(needed.start);
                band.copy_within((held.len() - kept) * self.row_len..held.len() * self.row_len, 0);
                self.fill(needed.start + kept..needed.end, &mut band[kept * self.row_len..]);
                held = needed;
                &band[..]
            } else {
                &self.input.data()[needed.start * self.row_len..]
            };
            visit(data, &corners[..outputs.len() * self.output_width], outputs);
        }
    }

    fn pixel_offsets(&self, rows: usize, columns: usize, [down, across]: [usize; 2]) -> Vec<u32> {
        let mut all = Vec::with_capacity(rows * columns);
        for row in 0..rows {
            let (start, step) = ((row * down * self.row_len) as u32, (across * self.pitch) as u32);
            all.extend((0..columns as u32).map(|column| start + column * step));
        }
        all
    }

    /// Writes these rows of the padded input to the start of `band`.
    fn fill(&self, rows: Range<usize>, band: &mut [f32]) {
        let (shape, [top, left]) = (self.shape, self.window.padding_before);
        let inside = left * self.pitch..(left + shape.width) * self.pitch;
        let real = rows.start.max(top)..rows.end.min(top + shape.height);
        for (row, values) in rows.clone().zip(band.chunks_exact_mut(self.row_len)) {
            if !real.contains(&row) {
                values.fill(0.0);
                continue;
            }
            values[..inside.start].fill(0.0);
            values[inside.end..].fill(0.0);
            if self.expand.is_none() {
                values[inside.clone()].copy_from_slice(self.input.row(row - top));
            }
        }
        if let Some(expand) = self.expand.filter(|_| !real.is_empty()) {
            let sources = Bands::new(&expand.window, self.input, None);
            let depth = expand.depth_offsets(sources.row_len, sources.pitch);
            sources.for_each(real.start - top..real.end - top, 0, &mut |data, corners, part| {
                let target = Target {
                    data: &mut band[(part.start + top - rows.start) * self.row_len + inside.start..],
                    rows: &self.pixel_offsets(part.len(), shape.width, [1, 1]),
                };
                expand.apply(Gather { data, rows: corners, depth: &depth }, target, Merge::Overwrite);
            });
        }
    }
}
