//! Layers that only move values between channels.

use crate::nn::{Shape, Tensor, kernels};

pub fn concat(inputs: &[&Tensor]) -> Tensor {
    let channels = inputs.iter().map(|input| input.shape().channels).sum();
    let mut output = to_be_filled(inputs[0].shape().with_channels(channels));
    let mut start = 0;
    for input in inputs {
        paste(&mut output, start, input);
        start += input.shape().channels;
    }
    output
}

pub fn concat_backward(inputs: &[&Tensor], gradient: &Tensor) -> Vec<Tensor> {
    let mut end = 0;
    let part = |input: &&Tensor| {
        end += input.shape().channels;
        slice(gradient, end - input.shape().channels, input.shape().channels)
    };
    inputs.iter().map(part).collect()
}

pub fn slice(input: &Tensor, start: usize, channels: usize) -> Tensor {
    let mut output = to_be_filled(input.shape().with_channels(channels));
    let pitch = output.pitch();
    kernels::copy_rows(&input.data()[start..], input.pitch(), output.data_mut(), pitch, channels);
    output
}

pub fn slice_backward(input: Shape, start: usize, gradient: &Tensor) -> Tensor {
    let mut whole = Tensor::zeros(input);
    paste(&mut whole, start, gradient);
    whole
}

pub fn reorg(stride: usize, input: &Tensor) -> Tensor {
    let Shape { height, width, channels } = input.shape();
    let output = Shape::new(height / stride, width / stride, channels * stride * stride);
    Tensor::from_fn(output, |y, x, channel| {
        let [y, x, channel] = reorg_source(stride, input.shape(), output, [y, x, channel]);
        input.pixel(y, x)[channel]
    })
}

pub fn reorg_backward(stride: usize, input: Shape, gradient: &Tensor) -> Tensor {
    let (mut moved, output) = (Tensor::zeros(input), gradient.shape());
    for (index, pixel) in gradient.pixels().enumerate() {
        for (channel, &value) in pixel.iter().enumerate() {
            let place = [index / output.width, index % output.width, channel];
            let [y, x, channel] = reorg_source(stride, input, output, place);
            moved.pixel_mut(y, x)[channel] = value;
        }
    }
    moved
}

/// Darknet's reorg is no plain space-to-depth: it views its planar input as fewer, larger planes, gathers from those
/// into the input's own shape, and only then reads the result in the output's shape.
fn reorg_source(stride: usize, input: Shape, output: Shape, [y, x, channel]: [usize; 3]) -> [usize; 3] {
    let unflatten = |index: usize| [index / input.width % input.height, index % input.width, index / input.pixels()];
    let [y, x, channel] = unflatten((channel * output.height + y) * output.width + x);
    let planes = input.channels / (stride * stride);
    let (plane, phase) = (channel % planes, channel / planes);
    let (row, column) = (y * stride + phase / stride, x * stride + phase % stride);
    unflatten((plane * input.height * stride + row) * input.width * stride + column)
}

/// Zeroing is needed only for the padding.
fn to_be_filled(shape: Shape) -> Tensor {
    let mut tensor = Tensor::stale(shape);
    if tensor.pitch() != shape.channels {
        tensor.data_mut().fill(0.0);
    }
    tensor
}

fn paste(whole: &mut Tensor, start: usize, part: &Tensor) {
    let pitch = whole.pitch();
    kernels::copy_rows(part.data(), part.pitch(), &mut whole.data_mut()[start..], pitch, part.shape().channels);
}
