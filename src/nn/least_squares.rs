//! Ridge regression in closed form: one pass over the rows, and no steps to tune.

use super::buffer::Buffer;
use super::kernels::{self, Finish, Gather, Matrix, Target, dot, offsets, padded};

/// Rows that are multiplied together. They stay in a core's own cache.
const BATCH: usize = 96;
/// The columns of the triangle that one product covers.
const STRIP: usize = 96;

/// The weighted sum of each row's product with itself, Σ w·x·xᵀ.
pub struct Gram {
    width: usize,
    /// Only what lies on and below the diagonal is complete.
    sums: Vec<f32>,
    /// Rows that are not in the sums yet, each times the root of its weight.
    waiting: Vec<f32>,
}

impl Gram {
    pub fn new(width: usize) -> Self {
        Self { width, sums: vec![0.0; width * padded(width)], waiting: Vec::new() }
    }

    pub fn add(&mut self, row: &[f32], weight: f32) {
        let (start, pitch) = (self.waiting.len(), padded(self.width));
        self.waiting.resize(start + pitch, 0.0);
        kernels::add_scaled(&mut self.waiting[start..], row, weight.sqrt());
        if self.waiting.len() == BATCH * pitch {
            self.settle();
        }
    }

    /// Adds all of another's rows, their weights multiplied by `factor`.
    pub fn add_all(&mut self, other: &mut Self, factor: f32) {
        other.settle();
        kernels::add_scaled(&mut self.sums, &other.sums, factor);
    }

    fn settle(&mut self) {
        let (pitch, rows) = (padded(self.width), self.waiting.len() / padded(self.width));
        let (depth, channels, targets) = (offsets(rows, pitch), offsets(self.width, 1), offsets(self.width, pitch));
        for first in (0..self.width).step_by(STRIP).take_while(|_| rows > 0) {
            let columns = STRIP.min(pitch - first);
            let (mut strip, mut packed) = (Buffer::stale(rows * columns), Buffer::stale(rows * columns));
            kernels::copy_rows(&self.waiting[first..], pitch, &mut strip, columns, columns);
            kernels::pack(&strip, columns, &mut packed);
            kernels::multiply(
                Gather { data: &self.waiting, rows: &channels[first..], depth: &depth },
                Matrix::Packed { data: &packed, columns },
                Target { data: &mut self.sums[first..], rows: &targets[first..] },
                &Finish::ACCUMULATE,
            );
        }
        self.waiting.clear();
    }

    /// Prepares to minimise Σ w·(y − x·β)² + Σ ((β − guess) / spread)². A spread of 0 leaves a column out.
    pub fn with_spreads(mut self, spreads: Vec<f32>) -> Ridge {
        self.settle();
        let (pitch, mut factor) = (padded(self.width), Vec::<Vec<f32>>::with_capacity(self.width));
        // Cholesky's factor of the identity plus the sums, in units of the spreads.
        for (index, sums) in self.sums.chunks_exact(pitch).enumerate() {
            let scaled = |column: usize| sums[column] * spreads[index] * spreads[column];
            let mut row = Vec::with_capacity(index + 1);
            for (column, above) in factor.iter().enumerate() {
                row.push((scaled(column) - dot(&row, &above[..column])) / above[column]);
            }
            // Only rounding could take it below 1.
            row.push((1.0 + scaled(index) - dot(&row, &row)).max(1.0).sqrt());
            factor.push(row);
        }
        Ridge { factor, spreads }
    }
}

pub struct Ridge {
    factor: Vec<Vec<f32>>,
    spreads: Vec<f32>,
}

impl Ridge {
    /// The best β, given Σ w·y·x. Where `guess` ends before the row does, the rest of it is 0.
    pub fn solve(&self, moments: &[f32], guess: &[f32]) -> Vec<f32> {
        let mut values = Vec::with_capacity(self.spreads.len());
        for (index, (row, spread)) in self.factor.iter().zip(&self.spreads).enumerate() {
            let pull = guess.get(index).filter(|_| *spread > 0.0).map_or(0.0, |guess| guess / spread);
            values.push((moments[index] * spread + pull - dot(&values, &row[..index])) / row[index]);
        }
        for (index, row) in self.factor.iter().enumerate().rev() {
            let value = values[index] / row[index];
            kernels::add_scaled(&mut values[..index], row, -value);
            values[index] = value * self.spreads[index];
        }
        values
    }
}
