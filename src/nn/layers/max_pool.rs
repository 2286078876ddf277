use crate::nn::buffer::Buffer;
use crate::nn::{Tensor, Window, kernels};

/// Every position of the window must cover at least one real pixel.
pub fn is_sound(window: &Window) -> bool {
    let covers = |axis: usize| window.padding_before[axis].max(window.padding_after[axis]) < window.size[axis];
    window.is_sound() && window.dilation == [1; 2] && covers(0) && covers(1)
}

pub fn forward(window: &Window, input: &Tensor) -> Tensor {
    let mut output = Tensor::stale(window.output_shape(input.shape(), input.shape().channels));
    pool_rows(window, input.data(), input.shape().width, input.pitch(), output.shape().width, output.data_mut());
    output
}

/// Pools down the rows and then along them, each in long runs.
pub fn pool_rows(window: &Window, input: &[f32], width: usize, pitch: usize, output_width: usize, output: &mut [f32]) {
    let row_len = width * pitch;
    let mut line = Buffer::stale(window.padded_len(1, width) * pitch);
    let mut pooled = Buffer::stale(line.len() - (window.size[1] - 1) * pitch);
    line.fill(f32::NEG_INFINITY);
    for (y, output_row) in output.chunks_exact_mut(output_width * pitch).enumerate() {
        let rows = window.covered(0, y, input.len() / row_len);
        let inside = &mut line[window.padding_before[1] * pitch..][..row_len];
        greatest_of(inside, rows.map(|row| &input[row * row_len..]));
        greatest_of(&mut pooled, (0..window.size[1]).map(|x| &line[x * pitch..]));
        for (to, from) in output_row.chunks_exact_mut(pitch).zip(pooled.chunks(window.stride[1] * pitch)) {
            to.copy_from_slice(&from[..pitch]);
        }
    }
}

fn greatest_of<'a>(greatest: &mut [f32], runs: impl Iterator<Item = &'a [f32]>) {
    for (index, run) in runs.enumerate() {
        match index {
            0 => greatest.copy_from_slice(&run[..greatest.len()]),
            _ => kernels::keep_greater(greatest, run),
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
