use crate::nn::{Tensor, kernels};

pub fn forward(mut input: Tensor, factors: &Tensor) -> Tensor {
    kernels::multiply_rows(input.data_mut(), factors.data());
    input
}

pub fn backward(input: &Tensor, factors: &Tensor, gradient: Tensor) -> [Tensor; 2] {
    let mut of_factors = Tensor::zeros(factors.shape());
    kernels::add_product(of_factors.data_mut(), input.data(), gradient.data());
    [forward(gradient, factors), of_factors]
}
