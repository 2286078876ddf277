//! The right operand of a transformer's products.

use crate::nn::buffer::Buffer;
use crate::nn::kernels::{self, Finish, Gather, Matrix, Merge, Rounded, Rounder, Sums, Target, offsets};

/// How exact products must be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    Floats,
    /// 8-bit integers, where those are quicker.
    Rounded,
}

impl Precision {
    /// What it comes to on this processor.
    pub fn in_effect(self) -> Self {
        if self.rounder().is_some() { Self::Rounded } else { Self::Floats }
    }

    fn rounder(self) -> Option<&'static dyn Rounder> {
        kernels::rounder().filter(|_| self == Self::Rounded)
    }
}

/// A matrix in the form that it is multiplied by.
pub enum Packed {
    Floats { data: Buffer, columns: usize },
    Rounded(Rounded, &'static dyn Rounder),
}

impl Packed {
    /// `columns` are a whole number of vectors. `storage` gives the buffer to keep it in.
    pub fn new(row_major: &[f32], columns: usize, precision: Precision, storage: fn(usize) -> Buffer) -> Self {
        if let Some(rounder) = precision.rounder() {
            return Self::Rounded(rounder.round(row_major, columns, storage), rounder);
        }
        let mut data = storage(row_major.len());
        kernels::pack(row_major, columns, &mut data);
        Self::Floats { data, columns }
    }

    /// The rows of `left` lie `pitch` apart.
    pub fn multiply(&self, left: &[f32], pitch: usize, sums: Sums) {
        match *self {
            Self::Rounded(ref right, rounder) => rounder.multiply(left, pitch, right, sums),
            Self::Floats { ref data, columns } => {
                let Sums { target, bias, is_added } = sums;
                let rows = target.len() / columns;
                let merge = if is_added { Merge::AddBeforeActivation } else { Merge::Overwrite };
                kernels::multiply(
                    Gather { data: left, rows: &offsets(rows, pitch), depth: &offsets(data.len() / columns, 1) },
                    Matrix::Packed { data, columns },
                    Target { data: target, rows: &offsets(rows, columns) },
                    &Finish { bias, merge, ..Finish::default() },
                );
            }
        }
    }
}
