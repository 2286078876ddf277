use std::ops::Range;

use crate::nn::buffer::Buffer;
use crate::nn::{Shape, Tensor, Window, kernels};

/// Every position of the window must cover at least one real pixel.
pub fn is_sound(window: &Window) -> bool {
    let covers = |axis: usize| window.padding_before[axis].max(window.padding_after[axis]) < window.size[axis];
    window.is_sound() && window.dilation == [1; 2] && covers(0) && covers(1)
}

pub fn forward(window: &Window, input: &Tensor) -> Tensor {
    let mut output = Tensor::stale(window.output_shape(input.shape(), input.shape().channels));
    Pooler::new(window, input.shape(), 0..output.shape().height, output.data_mut()).take(0, input.data());
    output
}

/// Fills some rows of the output from the input's rows as they come, so that those need not be kept.
pub struct Pooler<'a> {
    /// What each of those rows covers, and each column.
    rows: Vec<Range<usize>>,
    columns: Vec<Range<usize>>,
    input_row_len: usize,
    /// One row of the input, pooled along itself.
    line: Buffer,
    output: &'a mut [f32],
}

impl<'a> Pooler<'a> {
    pub fn new(window: &Window, input: Shape, rows: Range<usize>, output: &'a mut [f32]) -> Self {
        let (width, pitch) = (window.output_shape(input, 0).width, kernels::padded(input.channels));
        Self {
            rows: rows.map(|y| window.covered(0, y, input.height)).collect(),
            columns: (0..width).map(|x| window.covered(1, x, input.width)).collect(),
            input_row_len: input.width * pitch,
            line: Buffer::stale(width * pitch),
            output,
        }
    }

    pub fn needed_rows(&self) -> Range<usize> {
        self.rows[0].start..self.rows[self.rows.len() - 1].end
    }

    /// Takes the input's rows from `first` on. They must come in order.
    pub fn take(&mut self, first: usize, values: &[f32]) {
        for (y, row) in (first..).zip(values.chunks_exact(self.input_row_len)) {
            kernels::greatest_pixels(row, &self.columns, &mut self.line);
            let finished = self.rows.partition_point(|covered| covered.end <= y);
            let open = self.rows.iter().zip(self.output.chunks_exact_mut(self.line.len())).skip(finished);
            for (covered, pooled) in open.take_while(|(covered, _)| covered.start <= y) {
                match covered.start == y {
                    true => pooled.copy_from_slice(&self.line),
                    false => kernels::keep_greater(pooled, &self.line),
                }
            }
        }
    }
}

/// The first of equal maxima takes the gradient.
pub fn backward(window: &Window, input: &Tensor, output: &Tensor, gradient: &Tensor) -> Tensor {
    let mut routed = Tensor::zeros(input.shape());
    let mut unclaimed = vec![0.0; input.pitch()];
    for y in 0..output.shape().height {
        for x in 0..output.shape().width {
            unclaimed.copy_from_slice(gradient.padded_pixel(y, x));
            for row in window.covered(0, y, input.shape().height) {
                for column in window.covered(1, x, input.shape().width) {
                    let values = input.padded_pixel(row, column).iter().zip(output.padded_pixel(y, x));
                    let gradients = routed.padded_pixel_mut(row, column).iter_mut().zip(&mut unclaimed);
                    for ((value, greatest), (routed, unclaimed)) in values.zip(gradients) {
                        let claimed = if value == greatest { *unclaimed } else { 0.0 };
                        *routed += claimed;
                        *unclaimed -= claimed;
                    }
                }
            }
        }
    }
    routed
}
