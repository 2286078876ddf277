//! The right operand of a transformer's products.

use crate::nn::buffer::Buffer;
use crate::nn::kernels::{self, Finish, Gather, Matrix, Rounded, Target, offsets, padded};

/// How exact products must be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    Floats,
    /// 16-bit integers, where those are quicker. Not for OWL-ViT, some of whose boxes they move by pixels.
    Rounded,
}

/// A matrix in the form that it is multiplied by.
pub struct Packed {
    depth: usize,
    columns: usize,
    data: Buffer,
    /// Of each column, if they are rounded.
    units: Option<Vec<f32>>,
}

impl Packed {
    /// `columns` are a whole number of vectors. `storage` gives the buffer to keep it in.
    pub fn new(row_major: &[f32], columns: usize, precision: Precision, storage: fn(usize) -> Buffer) -> Self {
        let depth = row_major.len() / columns;
        let packed = |row_major: &[f32]| {
            let mut data = storage(row_major.len());
            kernels::pack(row_major, columns, &mut data);
            data
        };
        if precision == Precision::Floats || !kernels::is_rounding_quicker() {
            return Self { depth, columns, data: packed(row_major), units: None };
        }
        let (mut pairs, mut units) = (Buffer::stale(kernels::pair_count(depth) * columns), vec![0.0; columns]);
        kernels::round_columns(row_major, &mut pairs, &mut units);
        Self { depth, columns, data: packed(&pairs), units: Some(units) }
    }

    /// Fills the rows of `target`. Those of `left` lie `pitch` apart, and are padded to whole vectors.
    pub fn multiply(&self, left: &[f32], pitch: usize, target: &mut [f32], finish: &Finish) {
        let (Self { depth, columns, data, .. }, rows) = (self, target.len() / self.columns);
        match &self.units {
            Some(units) => {
                kernels::multiply_rounded(
                    left,
                    [pitch, padded(*depth)],
                    Rounded { pairs: data, units },
                    target,
                    finish,
                );
            }
            None => kernels::multiply(
                Gather { data: left, rows: &offsets(rows, pitch), depth: &offsets(*depth, 1) },
                Matrix::Packed { data, columns: *columns },
                Target { data: target, rows: &offsets(rows, *columns) },
                finish,
            ),
        }
    }
}
