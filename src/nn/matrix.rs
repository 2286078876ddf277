//! Tensors as matrices with a row per pixel and a column per channel.

use super::kernels::{self, Finish, Gather, Matrix, Target, offsets};
use super::{Shape, Tensor};

/// The matrix with its singular values brought near one, by Newton–Schulz iteration.
///
/// Each round multiplies it by a polynomial of its Gram matrix. That is the smaller, so the rounds run on it alone.
pub fn orthogonalised(matrix: &Tensor) -> Tensor {
    // A quintic that is steep at zero; it leaves the values between about 0.7 and 1.2.
    const COEFFICIENTS: [f32; 3] = [3.4445, -4.775, 2.0315];
    const ROUNDS: usize = 4;
    let [linear, cubic, quintic] = COEFFICIENTS;
    let is_tall = matrix.shape().pixels() >= matrix.shape().channels;
    let length = |matrix: &Tensor| kernels::dot(matrix.data(), matrix.data()).sqrt() + 1e-20;
    let x = scaled(&if is_tall { matrix.clone() } else { transposed(matrix) }, 1.0 / length(matrix));
    let gram = product(&x, true, &x);
    // A closer bound on the greatest singular value than the matrix's own length, which saves a round.
    let bound = length(&gram);
    let polynomial = |gram: &Tensor| {
        let mut polynomial = scaled(&product(gram, false, gram), quintic);
        kernels::add_scaled(polynomial.data_mut(), gram.data(), cubic);
        for (row, values) in polynomial.pixels_mut().enumerate() {
            values[row] += linear;
        }
        polynomial
    };
    let mut gram = scaled(&gram, 1.0 / bound);
    let mut factor = polynomial(&gram);
    let mut factors = scaled(&factor, 1.0 / bound.sqrt());
    for _ in 1..ROUNDS {
        gram = product(&factor, true, &product(&gram, false, &factor));
        factor = polynomial(&gram);
        factors = product(&factors, false, &factor);
    }
    let x = product(&x, false, &factors);
    let mut result = Tensor::stale(matrix.shape());
    result.data_mut().copy_from_slice(if is_tall { x } else { transposed(&x) }.data());
    result
}

fn scaled(matrix: &Tensor, factor: f32) -> Tensor {
    let mut result = Tensor::zeros(matrix.shape());
    kernels::add_scaled(result.data_mut(), matrix.data(), factor);
    result
}

fn transposed(matrix: &Tensor) -> Tensor {
    let (rows, columns) = (matrix.shape().pixels(), matrix.shape().channels);
    let mut result = Tensor::zeros(Shape::new(1, columns, rows));
    let pitch = result.pitch();
    kernels::transpose(matrix.data(), matrix.pitch(), result.data_mut(), pitch, [rows, columns]);
    result
}

fn product(left: &Tensor, is_left_transposed: bool, right: &Tensor) -> Tensor {
    let (pixels, channels) = (offsets(left.shape().pixels(), left.pitch()), offsets(left.shape().channels, 1));
    let (rows, depth) = if is_left_transposed { (&channels, &pixels) } else { (&pixels, &channels) };
    let mut result = Tensor::stale(Shape::new(1, rows.len(), right.shape().channels));
    kernels::multiply(
        Gather { data: left.data(), rows, depth },
        Matrix::RowMajor { data: right.data(), columns: right.pitch() },
        Target { data: result.data_mut(), rows: &offsets(rows.len(), right.pitch()) },
        &Finish::default(),
    );
    result
}
