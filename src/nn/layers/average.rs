use crate::nn::{Shape, Tensor, kernels};

pub fn forward(input: &Tensor) -> Tensor {
    let mut sum = Tensor::zeros(Shape::new(1, 1, input.shape().channels));
    kernels::add_rows(sum.data_mut(), input.data());
    shared_out(&sum, input.shape())
}

pub fn backward(input: Shape, gradient: &Tensor) -> Tensor {
    let share = shared_out(gradient, input);
    let mut spread = Tensor::stale(input);
    for pixel in spread.data_mut().chunks_exact_mut(share.pitch()) {
        pixel.copy_from_slice(share.data());
    }
    spread
}

fn shared_out(total: &Tensor, among: Shape) -> Tensor {
    let mut share = Tensor::zeros(total.shape());
    kernels::add_scaled(share.data_mut(), total.data(), 1.0 / among.pixels() as f32);
    share
}
