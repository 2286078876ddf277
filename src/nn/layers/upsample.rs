use crate::nn::{Shape, Tensor, kernels};

pub fn forward(factor: usize, input: &Tensor) -> Tensor {
    let Shape { height, width, channels } = input.shape();
    let mut output = Tensor::stale(Shape::new(height * factor, width * factor, channels));
    for y in 0..height * factor {
        for x in 0..width * factor {
            output.padded_pixel_mut(y, x).copy_from_slice(input.padded_pixel(y / factor, x / factor));
        }
    }
    output
}

pub fn backward(factor: usize, input: Shape, gradient: &Tensor) -> Tensor {
    let mut summed = Tensor::zeros(input);
    for y in 0..input.height * factor {
        for (x, copies) in gradient.row(y).chunks_exact(factor * gradient.pitch()).enumerate() {
            kernels::add_rows(summed.padded_pixel_mut(y / factor, x), copies);
        }
    }
    summed
}
